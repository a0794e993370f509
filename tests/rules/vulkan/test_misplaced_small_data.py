"""Each kind of finding is held against what clspv's module computes, before and after the fix."""

import pytest
from lowered import ITEMS, words

import clfixer
from clfixer import replay

PI_5 = "clvk-v3d-pi5"
PACKED = "typedef struct __attribute__((packed))"
TABLE = "constant S t[2] = {{1, 2, 3}, {6, 7, 8}};"
LOOK_UP = "out[i] = t[in[i] & 1].a + t[in[i] & 1].b * t[i & 1].c;"


def kernel(head, element, body):
    arguments = f"global const {element} *in, global {element} *out"
    return f"{head} kernel void k({arguments}) {{ uint i = get_global_id(0); {body} }}"


def reported(source, target=PI_5):
    return any(each.rule == "misplaced-small-data" for each in clfixer.check(source, target=target).findings)


def is_right(source, built):
    verdict = replay.compare(source, built, "k", [words(512), words(512, 1)], ITEMS, target=PI_5)
    assert verdict.actual, verdict.reason
    return verdict.matches


@pytest.mark.parametrize(
    ("head", "element", "body"),
    [
        ("", "uint", "out[i] = ((global const uchar *)(in + i))[in[i] & 3];"),
        ("", "uchar", "global const uchar *r = in + i * 16; out[i] = r[i & 3] + *(global int *)(r + 8);"),
        (
            "",
            "uchar",
            "global uchar *r = out + i * 16; vstore_half(i * .5f, i & 1, (global half *)r);"
            "*(global int *)(r + 8) = 1;",
        ),
        (
            "",
            "uint",
            "local uint t[256]; local uint *own = t + get_local_id(0) * 4;"
            "*own = in[i]; ((local ushort *)own)[in[i] & 1] = i; out[i] = *own;",
        ),
        (PACKED + "{ int v; char c; } S;", "S", "out[i].v = in[i].v ^ in[i].c;"),
        ("typedef struct { int a; uchar b; float c; } S;" + TABLE, "uint", LOOK_UP),
    ],
)
def test_a_wrong_kernel_is_reported_and_cured(head, element, body):
    source = kernel(head, element, body)
    assert not is_right(source, source)
    fixed = clfixer.fix(source, target=PI_5, unsafe=True)
    assert "misplaced-small-data" in [each.rule for each in fixed.fixed]
    assert is_right(source, fixed.source)
    assert not reported(source, "clvk-v3d")


@pytest.mark.parametrize(
    ("head", "element", "body"),
    [
        ("", "uint", "out[i] = in[i] + ((global const uchar *)in)[i * 5];"),
        ("", "uint", "out[i] = ((global const uchar *)(in + i))[1];"),
        ("", "uchar", "global const uchar *row = in + i * 16; out[i] = row[i & 3];"),
        ("", "uchar", "out[i] = ((global const ushort *)(in + i * 16))[i & 1];"),
        (PACKED + "{ int v; short c, d; } S;", "S", "out[i].v = in[i].v ^ in[i].c;"),
        ("typedef struct { int a; uchar b; float c; } S;", "S", "out[i].c = in[i].b;"),
        ("typedef struct { int a; short b; char c; } S;" + TABLE, "uint", LOOK_UP),
    ],
)
def test_what_clspv_gets_right_is_not_reported(head, element, body):
    assert not reported(kernel(head, element, body))
