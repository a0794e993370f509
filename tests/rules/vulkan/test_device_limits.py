"""What a Raspberry Pi lacks, as `check` tells it."""

import pytest
from rule_checks import findings

import clfixer

WRITE = "write_imagef(o, (int2)(0), (float4)(1));"
TABLE = "constant int t[2][2] = {{1, 2}, {3, 4}};"


def severities(rule, source, target="clvk-v3d", **options):
    return [each.severity for each in findings(rule, source, target=target, **options)]


def test_an_image_write_counts_where_a_kernel_reaches_it():
    source = f"""#define PUT(kind) write_image##kind(o, (int2)(0), 1)
        void used(write_only image2d_t o) {{ PUT(i); PUT(i); }}
        void unused(write_only image2d_t o) {{ {WRITE} }}
        kernel void k(write_only image2d_t o) {{ if (0) {WRITE} used(o); }}"""
    (finding,) = findings("image-write", source, target="clvk-v3d-pi5")
    assert (finding.line, finding.severity) == (2, "error")
    assert severities("image-write", source, "clvk") == severities("image-write", source, "rusticl-v3d") == []


@pytest.mark.parametrize(("std", "rules"), [("CL3.0", ["image-write"]), ("CL2.0", [])])
def test_a_read_write_image_that_is_only_read(std, rules):
    source = "kernel void k(read_write image2d_t o, global float4 *v) { *v = read_imagef(o, (int2)(0)); }"
    assert [each.rule for each in clfixer.check(source, target="clvk-v3d", std=std).findings] == rules


@pytest.mark.parametrize(
    ("call", "on_a_pi_4"),
    [
        ("get_sub_group_size() + get_num_sub_groups(); sub_group_barrier(CLK_LOCAL_MEM_FENCE)", []),
        ("0 ? sub_group_reduce_add(*v) : 1", []),
        ("sub_group_reduce_add(*v)", ["error"]),
        ("sub_group_any(*v)", ["error"]),
        ("sub_group_shuffle(*v, 1)", ["error"]),
    ],
)
def test_sub_groups(call, on_a_pi_4):
    source = f"kernel void k(global int *v) {{ *v = {call}; }}"
    assert severities("unsupported-extension", source) == on_a_pi_4
    assert severities("unsupported-extension", source, "clvk-v3d-pi5") == []


@pytest.mark.parametrize(
    ("buffers", "body", "expected"),
    [
        (8, "*p0 = t[1][0];", []),
        (8, "*p0 = t[1][*p1];", ["warning"]),
        (8, 'printf("x");', ["warning"]),
        (7, "*p0 = t[*p1][0];", []),
        (7, 'printf("%d", t[*p1][0]);', ["warning"]),
        (24, "", ["warning"]),
        (25, "*p0 = 1;", ["warning"]),
        (24, 'printf("x");' + "".join(f"*p{number} = 1;" for number in range(24)), ["error"]),
    ],
)
def test_buffers_are_counted_as_clvk_binds_them(buffers, body, expected):
    parameters = ", ".join(f"global int *p{number}" for number in range(buffers))
    assert severities("argument-limit", f"{TABLE} kernel void k({parameters}) {{ {body} }}") == expected


@pytest.mark.parametrize(("access", "most"), [("", 16), ("read_only", 16), ("write_only", 4)])
def test_images_are_counted(access, most):
    def source(count):
        return f"kernel void k({', '.join(f'{access} image2d_t i{n}' for n in range(count))}) {{}}"

    assert severities("argument-limit", source(most)) == []
    assert severities("argument-limit", source(most + 1)) == ["warning"]


def test_too_large_a_group_is_an_error():
    source = "__attribute__((reqd_work_group_size(32, 16, 1))) kernel void k(void) {}"
    assert severities("group-size-limit", source) == ["error"]
