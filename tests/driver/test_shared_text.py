"""A file that is fixed alone, and then built with text that clfixer never saw."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from command import PI, clfixer, findings, put
from running import run_kernel

import clfixer as api
from clfixer.driver import pipeline
from clfixer.driver.settings import Settings
from clfixer.driver.sharing import NO_OTHER_USERS
from clfixer.frontend.program import Program

pytestmark = pytest.mark.usefixtures("project")
INPUT = np.random.default_rng(0).integers(0, 2**32, 16, dtype=np.uint32)
SPHERE = "typedef struct { float4 c; uint r; } S; kernel void p(global S *s) { s[get_global_id(0)].r = 1; }"
TWO_SPHERES = "S two[2] = {(float4)1, 2, (float4)3, 4}; out[i] = two[1].r + x;"

# The shared text, its use in the same file, and its use elsewhere.
SILENT = {
    "argument's range": (
        "static uint third(uint v) { ulong w = v; return w * w / 3; }",
        "out[i] = third(x % 100);",
        "out[i] = third(x);",
    ),
    "signature": (
        "ulong third(ulong v) { return v * v / 3; }",
        "out[i] = third(x % 100);",
        "out[i] = third(x) >> 9;",
    ),
    "macro's type": (
        "#define MUL(a, b) ((ulong)(a) * (b))",
        "out[i] = MUL(x, x);",
        "out[i] = MUL(x, x) >> 9;",
    ),
    "padding between": (
        "typedef struct { uint a; uint b __attribute__((aligned(16))); } S;"
        "kernel void p(global S *s) { s[get_global_id(0)].b = 1; }",
        "",
        "S s = {x, 5}; out[i] = s.b;",
    ),
    "padding after": (SPHERE, "", TWO_SPHERES),
}
LOUD = {
    "const member": (
        "typedef struct { global uint *p; } V;",
        "V v; v.p = in; out[i] = *v.p;",
        "V v; v.p = out; v.p[i] = x;",
    ),
    "const result": (
        "static global uint *at(global const uint *p, uint n) { return p + n; }",
        "out[i] = *at(in, i);",
        "*at(out, i) = x;",
    ),
    "const in a macro": (
        "#define AT(p, n) (((global uint *)(p))[n])",
        "out[i] = AT(in, i);",
        "AT(out, i) = x;",
    ),
    "pun in a macro": (
        "#define BITS(v) (*(uint *)&(v))",
        "float f = x; out[i] = BITS(f);",
        "float2 f = x; out[i] = BITS(f);",
    ),
    "subscript in a macro": (
        "#define FIRST(v) v[0]",
        "uint2 v = x; out[i] = FIRST(v);",
        "out[i] = FIRST(in);",
    ),
    "division in a macro": (
        "#define FIFTH(v) ((v) / 5u)",
        "out[i] = FIFTH(x % 25u);",
        "uint a[FIFTH(10)] = {x, 1}; out[i] = a[0];",
    ),
}


def function(head, body):
    start = "uint i = get_global_id(0), x = in[i];"
    return f"{head}(global uint *out, global const uint *in) {{ {start} {body} }}\n"


def result(source):
    return run_kernel(source, "k", [np.zeros_like(INPUT), INPUT], len(INPUT), 1)[0].tolist()


def assert_others_are_unharmed(case, head, role=None):
    shared, own, other = case
    part, rest = f"{shared}\n{function(head, own)}", function("kernel void k", other)
    program, settings = Program(part.encode(), "a.cl"), Settings.create(["portable", "clvk-v3d"])
    assert pipeline.check(program, settings).findings
    fixed = pipeline.fix(program.shared(role) if role else program, settings)
    assert result(fixed.source + rest) == result(part + rest)


@pytest.mark.parametrize("case", SILENT.values(), ids=SILENT)
def test_a_file_with_kernels_keeps_its_results_for_others(case):
    assert_others_are_unharmed(case, "kernel void own")


@pytest.mark.parametrize("case", LOUD.values(), ids=LOUD)
@pytest.mark.parametrize("role", ["prelude", "header"])
def test_a_known_part_still_builds_with_others(case, role):
    assert_others_are_unharmed(case, "kernel void own", role)


@pytest.mark.parametrize("name", [name for name in LOUD if name != "division in a macro"])
def test_a_file_without_kernels_still_builds_with_others(name):
    assert_others_are_unharmed(LOUD[name], "void own")


def test_a_withheld_fix_states_its_assumption_and_is_made_in_a_copy():
    shared, own, _ = SILENT["argument's range"]
    put("a.cl", f"{shared}\n{function('kernel void k', own)}".encode())
    (left,) = findings("fix", *PI, "--select", "int64", "a.cl")
    assert NO_OTHER_USERS in str(left["fix"])
    assert clfixer("fix", *PI, "--select", "int64", "--output-dir", "out", "a.cl").returncode == 0
    assert "uint w" in Path("out/a.cl").read_text()


def test_a_copy_does_not_include_the_copy_that_was_fixed_alone():
    shared, own, _ = SILENT["argument's range"]
    part, rest = (
        f"{shared}\n{function('kernel void own', own)}",
        function("kernel void k", "out[i] = third(x);"),
    )
    put("src/a.cl", part.encode())
    put("src/b.cl", b'#include "a.cl"\n' + rest.encode())
    put("clfixer.toml", b'[[overrides]]\npaths = ["src/a.cl"]\ntargets = ["clvk-v3d"]')
    clfixer("fix", "-I", "src", "--output-dir", "out", "src")
    assert "uint w" in Path("out/src/a.cl").read_text()
    copy = Path("out/src/b.cl").read_text()
    assert result(copy.replace('#include "a.cl"', Path("out/src/a.cl").read_text())) == result(part + rest)


def test_a_helper_is_narrowed_in_place_if_that_holds_for_any_caller():
    helper = "static uint mixed(uint v) { ulong w = v; return w * w + 1; }\n"
    path = put("a.cl", (helper + function("kernel void own", "out[i] = mixed(x % 100);")).encode())
    assert findings("fix", *PI, "a.cl") == []
    rest = function("kernel void k", "out[i] = mixed(x);")
    assert result(path.read_text() + rest) == result(helper + rest)


@pytest.mark.parametrize("head", ["void own", "kernel void own"])
def test_a_namesake_of_a_builtin_is_not_renamed_under_its_other_callers(head):
    source = "static uint rotate(uint v, uint n) { return v + n; }\n" + function(
        head, "*out = rotate(x, 1u);"
    )
    path = put("a.cl", source.encode())
    put("b.cl", b'#include "a.cl"\n' + function("kernel void k", "*out = rotate(x, 2u);").encode())
    assert "builtin-redefined" in {each["rule"] for each in findings("fix", "a.cl")}
    assert path.read_text() == source


@pytest.mark.parametrize("case", [*SILENT.values(), *LOUD.values()], ids=[*SILENT, *LOUD])
@pytest.mark.parametrize("head", ["void own", "kernel void own"])
def test_check_offers_only_what_fix_then_does(head, case):
    shared, own, _ = case
    source = f"{shared}\n{function(head, own)}"
    path = put("a.cl", source.encode())
    targets = ("--target", "portable", *PI)
    offered = b" fixable with `clfixer fix`." in clfixer("check", *targets, "a.cl").stdout
    clfixer("fix", *targets, "a.cl")
    assert offered == (path.read_text() != source)


@pytest.mark.parametrize("use", ["ALSO(FIRST);", "ALSO(1 + FIRST);"])
def test_text_that_a_kernel_prints_is_left_alone(use):
    macros = """#define SHOW(e) printf(#e " = %u\\n", e)
#define ALSO(e) SHOW(e)
#define FIRST (((global uint *)in)[0])
"""
    source = macros + function("kernel void k", use)
    assert api.fix(source.replace("#e", '"e"'), select="pointer-cast").changed
    left = api.fix(source, select="pointer-cast")
    assert not left.changed
    assert "makes a string of this text" in left.findings[0].notes[-1].message


def test_padding_takes_no_value_from_a_list_without_inner_braces():
    source = SPHERE + function("kernel void k", TWO_SPHERES)
    assert result(api.fix(source, target="clvk-v3d").source) == result(source)


@pytest.mark.parametrize("std", ["CL1.1", "CL1.2"])
def test_files_that_were_fixed_apart_can_be_included_together(std):
    parts = {"a.cl": function("kernel void own", "out[i] = x % 25u / 5u;")}
    parts["b.cl"] = function("kernel void k", "out[i] = x % 49u / 7u;")
    for name, text in parts.items():
        put(name, text.encode())
        assert findings("fix", *PI, "--std", std, name) == []
        assert "clfixer_zero" in Path(name).read_text()
    assert result("".join(Path(name).read_text() for name in parts)) == result("".join(parts.values()))


@pytest.mark.parametrize("case", LOUD.values(), ids=LOUD)
def test_an_includer_that_was_not_given_is_found(case):
    shared, own, other = case
    part, rest = f"{shared}\n{function('kernel void own', own)}", function("kernel void k", other)
    subprocess.run(["git", "init", "-q"], check=True)
    put("alone/a.cl", part.encode())
    put("lib/a.cl", part.encode())
    put("app/b.cl", b'#include "../lib/a.cl"\n' + rest.encode())
    clfixer("fix", "--target", "portable", *PI, "alone/a.cl", "lib/a.cl")
    assert Path("alone/a.cl").read_text() != part
    assert result(Path("lib/a.cl").read_text() + rest) == result(part + rest)


def test_a_copy_claims_no_fix_in_a_header_that_it_does_not_inline():
    put("vulkan.h", b"inline int triple(int x) { long wide = x; return (int)(wide * 3); }\n")
    source = '#ifdef VULKAN\n#include "vulkan.h"\n#else\n#define triple\n#endif\n'
    source += "kernel void k(global int *a) { a[0] = triple(a[1]); }\n"
    both = api.fix(source, path="k.cl", target=["portable", "clvk-v3d"], select="int64")
    assert (both.changed, both.fixed) == (False, ())
    assert [(each.rule, each.path) for each in both.findings if each.line == 1] == [("int64", "vulkan.h")]
    alone = api.fix(source, path="k.cl", target="clvk-v3d", select="int64")
    assert alone.fixed and not alone.findings and "long" not in alone.source
