"""Which fixes are made in place, and that the file's other builds then compute what they did."""

import numpy as np
import pytest
from kernels import edited, kernel, outputs

import clfixer
from clfixer.core.options import BuildOptions
from clfixer.driver import pipeline
from clfixer.driver.settings import Settings
from clfixer.frontend import Program

REAL = "#ifdef A\ntypedef float real;\n#else\ntypedef int real;\n#endif\n"
BYTES = "#ifdef A\ntypedef uchar4 T;\n#else\ntypedef uint T;\n#endif\n"
NUMBER = "#ifdef A\n#define N 7\n#else\n#define N 5\n#endif\n"
LOOP = "#ifdef A\n#define LOOP for (int j = 0; j < 2; j++)\n#else\n#define LOOP\n#endif\n"
WALK = "global const uint *p = in + i; for (uint k = 0; k < (x & 7); k++) { out[i] += *p; p += %s; }"
PAIR = "typedef struct { uint a, b; %s } Pair; @ local Pair p[64];"


def under(text):
    return f"\n#ifdef A\n{text}\n#endif\n"


SAFE = [
    ("narrowed-division", NUMBER + "@ out[i] = (x & 255) / N;"),
    ("narrowed-division", REAL + "@ out[i] = (real)((x & 255) / 5);"),
    ("narrowed-division", REAL + "@ real m = x & 255; out[i] = m / 5;"),
    ("narrowed-division", under("#define D y % 7 + 1\n#else\n#define D 5") + "@ out[i] = (x & 255) / (D);"),
    ("narrowed-division", NUMBER + "@ uint a = x & 255, b = y % N + 1; out[i] = a / b;"),
    ("int64", NUMBER + "@ x %= N; out[i] = (ulong)x * y >> 32;"),
    ("int64", under("x >>= 3;") + "ulong h = x; h *= 31; out[i] = (uint)h;"),
    ("int64", NUMBER + "@ ulong a = x % 1000; y = a * a / 7; out[i] = N;"),
    ("walked-pointer", NUMBER + "@" + WALK % "N"),
    ("walked-pointer", BYTES + "@" + WALK % "1; T t = (T)p[1]; out[i] += as_uint(t)"),
    ("walked-pointer", LOOP + "@ LOOP { y = 0;" + WALK % 1 + "}"),
]
UNSAFE = [
    ("narrowed-division", BYTES + "@ T a = x, b = y, m = 15; b &= m; b++; a = (clamp(a, 1u, 9u) & m) / b;"),
    ("narrowed-division", BYTES + "@ T a = x, b = y, m = 15; a &= m; b &= m; b++; a = a / b;"),
    ("int64", "\n#ifndef A\nx &= 255;\n#endif\n out[i] = (ulong)x * x / 3;"),
    ("int64", under("#define N 0.5f\n#else\n#define N 2") + "@ long a = s; a *= N; out[i] = a;"),
    ("int64", "ulong a = x;" + under("a = a * a >> 32;") + "out[i] = a;"),
    ("int64", "ulong f(uint a) {" + under("return a * 1e3f;") + "return a; } @ out[i] = f(x);"),
    ("int64", under("typedef float W;\n#else\ntypedef ulong W;") + "@ W a = x; out[i] = a * 3;"),
    ("walked-pointer", under("#define T(p) y = *p\n#else\n#define T(p)") + "@" + WALK % "1; T(p)"),
    ("walked-pointer", WALK % 1 + under("out[i] = *p;")),
    ("struct-copy", PAIR % under("uint c;") + "p[x] = p[y];"),
]


@pytest.mark.parametrize(("rule", "body"), SAFE)
def test_a_fix_that_suits_every_build_is_made(rule, body):
    result = edited(kernel(body), [rule])
    assert result.changed and not result.findings
    for option in ("#undef A\n", "#define A\n"):
        assert np.array_equal(*(outputs([option + each]) for each in (kernel(body), result.source)))


@pytest.mark.parametrize(("rule", "body"), UNSAFE)
def test_another_names_the_macro_that_it_rests_on(rule, body):
    assert not edited(kernel(body), [rule]).changed
    findings = clfixer.check(kernel(body), target="clvk-v3d", select=[rule]).findings
    assert findings and all("`A`" in each.fix.assumption for each in findings)


@pytest.mark.parametrize(
    ("above", "members", "below", "is_safe"),
    [
        (NUMBER, "float4 a; float r;", "out[1] = N;", True),
        (NUMBER, "float4 a; float r, z[N];", "", False),
        (NUMBER, "float4 a; float z[N - 1]; float r;", "", False),
        (under("#define T float2\n#else\n#define T float4"), "T a; float r;", "", False),
        ("", "float4 a;" + under("float z;") + "float r;", "", False),
        ("", "float4 a; float r;", under("Ball two[2] = {(float4)(1), 2, (float4)(3), 4};"), False),
        (
            "",
            "float4 a; float r;",
            "typedef struct { Ball b; int q; } W;" + under("W w = {(float4)(1), 2, 3};"),
            False,
        ),
        (NUMBER + "struct Z { float z[N - 1]; };", "float4 a; struct Z z; float r;", "", False),
    ],
)
def test_padding_is_written_out_only_for_one_layout(above, members, below, is_safe):
    source = f"{above}typedef struct {{ {members} }} Ball;\n"
    source += f"kernel void k(global Ball *b, global float *out) {{ *out = b[get_global_id(0)].r; {below} }}"
    assert clfixer.check(source, target="clvk-v3d", select=["struct-padding"]).findings
    assert edited(source, ["struct-padding"]).changed == is_safe


def test_a_hidden_zero_does_not_spoil_a_later_proof():
    source = edited(kernel("ulong a = x & 255; out[i] = a * a / 3;"), ["narrowed-division"]).source
    assert "clfixer_zero" in source
    assert "ulong" not in edited(source, ["int64"]).source


@pytest.mark.parametrize(
    ("includes", "options", "other", "is_refused"),
    [
        ('#ifndef A\n#include "one.h"\n#endif\n#include "one.h"\n', "", "-DA", True),
        ("#include A\n", "'-DA=\"one.h\"'", "'-DA=\"two.h\"'", True),
        ('#include "one.h"\n#ifndef A\n#include "one.h"\n#endif\n', "", "-DA", False),
        ('#ifndef A\n#include "one.h"\n#endif\n', "", "-DA", False),
    ],
)
def test_a_copy_refuses_builds_that_would_include_otherwise(tmp_path, includes, options, other, is_refused):
    (tmp_path / "one.h").write_text("#pragma once\n#define ONE 1\n")
    source = includes + kernel("out[i] = x + y + s;")
    program = Program(source.encode(), str(tmp_path / "k.cl"), BuildOptions.parse(options))
    copy = pipeline.fix(program, Settings.create(["clvk"]), inline_headers=True).source
    assert "#include" not in copy
    assert clfixer.verify(copy, options=options, target="clvk").passed
    assert clfixer.verify(copy, options=other, target="clvk").passed != is_refused
