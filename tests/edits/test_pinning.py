"""A copy that rests on a macro's value builds with that value, and stops with any other."""

import pyopencl as cl
import pytest
from running import build

import clfixer
from clfixer.core.options import BuildOptions
from clfixer.driver import pipeline
from clfixer.driver.settings import Settings
from clfixer.edits.pinning import pinned
from clfixer.frontend import Program
from clfixer.frontend.parser import parse
from clfixer.targets import load_target

PRINTED = """
#ifndef GAIN
#define GAIN 2
#endif
kernel void k(global uint *out, uint n)
{
    ushort s = 0;
    for (uint i = 0; i < n; i++)
        s += (T)out[i] * GAIN + SCALE(OFFSET);
#ifdef NEGATE
    s = -s;
#endif
    out[0] = s;
}
"""
GIVEN = {"T": "=uint", "OFFSET": "=16", "SCALE(a)": "=a*0.5f", "UNUSED": "=1"}
EDITED = "kernel void k(global uchar *p) { p[N] = min(p[0], LIMIT); }"


def options(changes):
    return " ".join(f"-D{name}{value}" for name, value in (GIVEN | changes).items() if value is not None)


@pytest.fixture(scope="module")
def copy():
    return clfixer.fix(PRINTED, target="clvk-v3d", options=options({})).source


@pytest.mark.parametrize("changes", [{}, {"GAIN": "=2"}, {"UNUSED": "=2"}, {"OFFSET": "=0x10"}])
def test_the_same_values_build(copy, changes):
    assert "ushort" not in copy
    build(copy, options(changes))


@pytest.mark.parametrize(
    ("name", "value"),
    [("GAIN", "=3"), ("NEGATE", ""), ("OFFSET", "=17"), ("T", "=int"), ("SCALE(a)", "=a*0.25f")],
)
def test_another_value_stops_the_build_and_is_named(copy, name, value):
    with pytest.raises(cl.RuntimeError, match=f"clfixer wrote this copy for .*{name.partition('(')[0]}"):
        build(copy, options({name: value}))


def test_an_edited_copy_pins_only_what_its_fix_rests_on():
    result = clfixer.fix(EDITED, options="-DLIMIT=100 -DN=1")
    assert [each.rule for each in result.fixed] == ["mixed-arguments"]
    build(result.source, "-DLIMIT=100 -DN=1 -DOTHER")
    with pytest.raises(cl.RuntimeError, match="LIMIT=100"):
        build(result.source, "-DLIMIT=300 -DN=1")


def test_a_warning_is_not_worth_a_copys_other_builds():
    source = "inline T f(int a) { return a; }\nkernel void k(global int *p) { p[0] = f(p[1]); }"
    result = clfixer.fix(source, options="-DT=size_t")
    assert not result.changed
    assert [each.fix.assumption for each in result.findings] == ["`T` is the same in every build"]


def test_a_copy_accepts_each_set_of_options_that_the_file_is_built_with():
    first, *others = (
        BuildOptions.parse(f"-DN={value} -DT={type}") for value, type in ((4, "int"), (5, "uint"))
    )
    with parse(Program(b"", options=first, variants=tuple(others)), load_target("portable")) as unit:
        source = pinned(b"kernel void k(global T *p) { *p = N; }", unit, [b"N", b"T"])
    build(source, "-DN=4 -DT=int")
    build(source, "-DN=5 -DT=uint")
    for changed in ("-DN=6 -DT=int", "-DN=4 -DT=float"):
        with pytest.raises(cl.RuntimeError, match="clfixer wrote this copy"):
            build(source, changed)


def pin(source, options, macro):
    with parse(Program(source, options=BuildOptions.parse(options)), load_target("portable")) as unit:
        return pinned(source, unit, [macro])


@pytest.mark.parametrize(
    ("macro", "own", "other"),
    [
        ("M_TILE", "", "-DM_TILE=2"),
        ("INT_TYPE", "", "-DINT_TYPE=long"),
        ("N", "-DN=0", "-DN=count"),
        ("N", "-DN=0", "-DN="),
        ("N", "-DN=1.5f -cl-std=CL1.1", "-DN=2.5f"),
    ],
)
def test_another_value_is_refused_whatever_it_and_its_macro_look_like(macro, own, other):
    source = pin(b"kernel void k(global int *p) { *p = 1; }", own, macro.encode())
    build(source, own)
    with pytest.raises(cl.RuntimeError, match=f"clfixer wrote this copy for .*{macro}"):
        build(source, other)


def test_the_tests_draw_no_warning():
    source = pin(b"kernel void k(global T *p) { *p = 1; }", "-DT=int", b"T")
    program = Program(source, options=BuildOptions.parse("-DT=int"))
    with parse(program, load_target("portable"), ["-Wpedantic", "-Wundef"]) as unit:
        assert not unit.diagnostics


@pytest.mark.parametrize(("options", "is_fixed"), [("", False), ("-DLIMIT=100", True)])
def test_a_copy_builds_after_a_prelude_that_gives_a_default(options, is_fixed):
    prelude = b"#ifndef LIMIT\n#define LIMIT (100)\n#endif\n"
    given = BuildOptions.parse(f"-DN=1 {options}")
    program = Program(EDITED.encode(), "/k.cl", given, (("/p.h", prelude),), prelude=("/p.h",))
    result = pipeline.fix(program, Settings.create((), None, (), ()), inline_headers=True)
    assert result.changed == is_fixed
    if is_fixed:
        build(prelude + result.data, f"-DN=1 {options}")


@pytest.mark.parametrize("zero", ["0", "0u", "0x0"])
def test_a_name_does_not_pass_for_zero(zero):
    with parse(Program(b"", options=BuildOptions.parse(f"-DN={zero}")), load_target("portable")) as unit:
        source = pinned(b"kernel void k(global int *p, int n) { *p = N; }", unit, [b"N"])
    build(source, f"-DN={zero}")
    with pytest.raises(cl.RuntimeError, match="clfixer wrote this copy"):
        build(source, "-DN=n")
