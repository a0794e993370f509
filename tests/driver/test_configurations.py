"""`portable` under several versions and without fp64, and what `#if` hides."""

import re
import subprocess
from contextlib import closing

import pytest

import clfixer
from clfixer.cli import main
from clfixer.driver import differences
from clfixer.driver.inspection import Inspection
from clfixer.driver.settings import Settings
from clfixer.frontend.builtins.versions import FP64_NAMES, LATER_NAMES, VERSION_MACROS
from clfixer.frontend.prefilter import prefilters_off
from clfixer.frontend.program import Program
from clfixer.targets import load_target

KERNEL = "kernel void k(global float *v)\n{\n%s\n}\n"
ARRAYS = "static int a(int p[2]) { return p[0]; }\nstatic int b(int *p) { return a(p) + a(p); }\n"
ARRAYS += KERNEL % "int p[2] = {1, 2}; v[0] = b(p);"
DOUBLES = KERNEL % "double d = v[0];\ndouble2 e = d;\nv[1] = e.x;"
PRAGMA = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"


def summary(source, **keywords):
    findings = clfixer.check(source, **keywords).findings
    return [(each.rule, each.severity, each.line) for each in findings]


def notes(source):
    return [note.message for each in clfixer.check(source).findings for note in each.notes]


def test_a_fault_of_another_version_is_one_warning_that_names_it():
    assert summary(ARRAYS) == [("array-parameter", "warning", 1)]
    assert "only when built as OpenCL C 3.0" in notes(ARRAYS)


@pytest.mark.parametrize(
    ("source", "rule"),
    [
        (
            "typedef int pair[2]; typedef pair two;\n" + ARRAYS.replace("int p[2])", "two p)"),
            "array-parameter",
        ),
        (
            "typedef int pair[2];\n#define TWO pair\n" + ARRAYS.replace("int p[2])", "TWO p)"),
            "array-parameter",
        ),
        ("int a(int p[2], int *q) { p = q; return *p; }" + KERNEL % "", "pointer-cast"),
        ("int b(int **q) { return **q; } int a(int p[2]) { return b(&p); }" + KERNEL % "", "pointer-cast"),
        ("int a(int p[2]); int a(int *p) { return *p; }" + KERNEL % "", "syntax-error"),
    ],
)
def test_every_way_that_an_array_parameter_meets_a_generic_pointer_is_seen(source, rule):
    assert summary(source, std="CL1.2") == []
    assert [each[:2] for each in summary(source)] == [(rule, "warning")]


def test_an_old_style_function_may_be_called_with_too_few_arguments():
    source = "void f(a, b) int a[2], b[2]; { *a = *b; }\n" + KERNEL % "int p[2] = {1}; f(p); v[0] = *p;"
    assert summary(source) == []


def test_options_pin_the_version():
    assert summary(ARRAYS, std="CL1.2") == []
    assert summary(ARRAYS, std="CL3.0") == [("array-parameter", "error", 1)]


def test_the_target_file_chooses_the_views(tmp_path):
    (tmp_path / "t.toml").write_text('other_versions = ["CL2.0"]\n')
    assert summary(ARRAYS, target="nvidia") == []
    assert summary(ARRAYS, target=str(tmp_path / "t.toml")) == [("array-parameter", "warning", 1)]


def test_an_error_of_the_default_view_says_where_it_is_none():
    source = KERNEL % "float *p = v; *p = 1;"
    assert summary(source) == [("address-space-mismatch", "error", 3)]
    assert notes(source) == ["no error when built as OpenCL C 3.0"]


def test_a_fault_of_every_view_is_reported_once():
    assert summary("const int n = 1;\n" + KERNEL % "v[0] = n + missing;") == [
        ("program-scope-variable", "error", 1),
        ("syntax-error", "error", 4),
    ]


def test_code_for_another_version_is_checked():
    source = KERNEL % "#if __OPENCL_C_VERSION__ >= 200\nfloat x; v[0] = x;\n#else\nv[0] = 0;\n#endif"
    assert summary(source) == [("uninitialized-variable", "warning", 4)]
    assert clfixer.check(source).unchecked == ()


def test_doubles_that_nothing_announces_are_one_warning():
    assert summary(DOUBLES) == [("unsupported-extension", "warning", 3)]


@pytest.mark.parametrize(
    "above",
    [
        PRAGMA,
        f"#ifdef cl_khr_fp64\n{PRAGMA}#endif\n",
        f"#if __OPENCL_C_VERSION__ < 120\n{PRAGMA}#endif\n",
        "#ifndef cl_khr_fp64\n#error needs doubles\n#endif\n",
    ],
)
def test_a_stated_need_for_doubles_is_no_fault(above):
    assert summary(above + DOUBLES) == []


def test_the_way_without_doubles_is_checked():
    source = f"#ifdef cl_khr_fp64\n{PRAGMA}typedef double real;\n#else\ntypedef flaot real;\n#endif\n"
    assert summary(source + KERNEL % "v[0] = (real)1;") == [("syntax-error", "warning", 5)]


UNSET = "float x; v[0] = x;"
OLD_ONLY = "int first(int p[2]) { return *p; }\nint pass(int *p) { return first(p); }\n"


@pytest.mark.parametrize(
    ("source", "options"),
    [
        (f"#define V __OPENCL_C_VERSION__\n#if V >= 200\n{UNSET}\n#endif", ""),
        (f"#if V >= 200\n{UNSET}\n#endif", "-DV=__OPENCL_C_VERSION__"),
        (f"#define JOIN(a, b) a##b\n#if JOIN(__OPENCL_C_, VERSION__) > 120\n{UNSET}\n#endif", ""),
        (f"#if __OPENCL_C_\\\nVERSION__ / 200\n{UNSET}\n#endif", ""),
        (f"#if __OPENCL_C_VERSION__ < 120 + 100\n#else\n{UNSET}\n#endif", ""),
        (f"#if 0\n#if 1\n#endif\n#elif defined cl_khr_subgroups\n{UNSET}\n#endif", ""),
        ("local float t[__OPENCL_C_VERSION__ * 50]; t[(int)v[1]] = 1; v[0] = t[(int)v[2]];", ""),
        ("float x = 1, *p = &x; OWN float *q = p; v[0] = *q;", "-DOWN=private"),
        ("float x = 1, *p = &x; __typeof__(&x) q = p; v[0] = *q;", ""),
        ("#define JOIN(a, b) a##b\nJOIN(dou, ble) d = v[0]; v[1] = d;", ""),
        ("v[0] = convert_double_rte(v[1]);", ""),
        ("v[0] = as_long(1.0) >> 32;", ""),
        ("float t[sizeof(1.0) - 5]; t[0] = 1; v[0] = t[0];", ""),
        ("float t[sizeof(ONE) - 5]; t[0] = 1; v[0] = t[0];", "-DONE=1e0"),
        ("float t[sizeof(DBL_MIN) - 5]; t[0] = 1; v[0] = t[0];", ""),
        ("float t[(int)16777217. - 16777217]; t[0] = 1; v[0] = t[0];", ""),
        ("local float t[40000 / sizeof(0x1p0)]; t[(int)v[1]] = 1; v[0] = t[(int)v[2]];", ""),
        ("v[0] = select(1.0, 2.0, (long)v[1]);", ""),
        ("float x = 1, *p = &x; __typeof_unqual__(&x) q = p; v[0] = *q;", ""),
        ("float x = 1, *p = &x; float __attribute__((__opencl_private__)) *q = p; v[0] = *q;", ""),
        ("int MAX_WORK_DIM = v[1]; v[0] = MAX_WORK_DIM;", ""),
        ("@#define PAIR(name) int name[2]\n" + OLD_ONLY.replace("int p[2]", "PAIR(p)"), ""),
        ("@" + OLD_ONLY.replace("[2]", "<:2:>"), ""),
        ("@int to_global(int a) { return a; }\n", ""),
        ("#if __OPENCL_C_VERSION__ >= 200\ndouble d = v[0]; v[1] = d;\n#endif", ""),
        ("float x = 1, *p = &x;\n#ifndef cl_khr_fp64\nprivate float *q = p; v[0] = *q;\n#endif", ""),
        ("#define JOIN(a, b) a##b\nv[0] = as_long(JOIN(1, e3));", ""),
        ("#define JOIN(a, b) a##b\nv[0] = as_long(JOIN(1, .));", ""),
        ("v[0] = as_long(.5);", ""),
        ("v[0] = as_long(__DBL_MAX__);", ""),
        ("_Complex z = 1; v[0] = z;", ""),
        ("local float t[((int)16777219. - 16777219) * 9000 + 1]; t[(int)v[1]] = 1; v[0] = *t;", ""),
        (f"#if __has_feature(blocks)\n{UNSET}\n#endif", ""),
        ("@constant int bit_reverse[2] = {0, 1};\n", ""),
        ("extern constant int ctz; v[0] = ctz;", ""),
        ("@typedef int F(int p[2]);\nF first;\nint pass(int *p) { return first(p); }\n", ""),
    ],
)
def test_no_spelling_hides_a_fault_of_another_configuration(source, options):
    source = source[1:] + KERNEL % "" if source[0] == "@" else KERNEL % source
    keywords = {"options": options, "ignore": ["double-literal", "builtin-redefined", "missing-barrier"]}
    findings = clfixer.check(source, **keywords).findings
    assert any("only when built" in note.message for each in findings for note in each.notes)
    with prefilters_off():
        assert clfixer.check(source, **keywords).findings == findings


def test_an_earlier_version_gets_every_rule(tmp_path):
    (tmp_path / "t.toml").write_text('other_versions = ["CL1.1"]\n')
    assert summary(DOUBLES, target=str(tmp_path / "t.toml")) == [("missing-pragma", "warning", 3)]


def test_what_one_include_of_a_header_skips_another_may_read(tmp_path):
    (tmp_path / "a.h").write_text("#ifdef WIDE\ndouble wide(void) { return 1; }\n#endif\n#define WIDE\n")
    source = '#include "a.h"\n#include "a.h"\n' + KERNEL % ""
    assert summary(source, path=tmp_path / "k.cl") == [("unsupported-extension", "warning", 2)]


def predefined(*options):
    """The macros, types and constants that clang has for an empty program."""

    def output(*more):
        command = ["clang-22", "-xcl", "--target=spir64", *options, *more, "-"]
        return subprocess.run(command, input="", capture_output=True, text=True, check=True).stdout

    macros = re.findall(r"#define (\w+)(.*)", output("-E", "-dM"))
    tree = output("-fsyntax-only", "-Xclang", "-ast-dump")
    return {*macros, *re.findall(r"(?:Typedef|EnumConstant)Decl .*? (\w+)( )'", tree)}


@pytest.mark.parametrize("std", ["CL2.0", "CL3.0"])
def test_the_tables_have_every_name_in_which_clangs_configurations_differ(std):
    later = predefined(f"-cl-std={std}")
    changed = {name for name, _ in later ^ predefined("-cl-std=CL1.2")}
    assert {"queue_t", "cl_khr_subgroups"} <= changed <= {*LATER_NAMES, *VERSION_MACROS}
    narrow = predefined(f"-cl-std={std}", "-Xclang", "-cl-ext=-cl_khr_fp64,-__opencl_c_fp64")
    assert {"double4", "cl_khr_fp64"} <= {name for name, _ in later ^ narrow} <= set(FP64_NAMES)


def test_every_function_that_a_later_version_adds_is_known():
    def functions(std):
        command = ["clang-22", "-xcl", "--target=spir64", f"-cl-std={std}", "-cl-no-stdinc", "-fsyntax-only"]
        command += ["-include", "opencl-c.h", "-Xclang", "-ast-dump", "-"]
        tree = subprocess.run(command, input="", capture_output=True, text=True, check=True).stdout
        return set(re.findall(r"FunctionDecl .*? (\w+) '", tree))

    added = (functions("CL2.0") | functions("CL3.0")) - functions("CL1.2")
    assert "ctz" in added
    assert [name for name in added if not differences._LATER_FUNCTION.match(name)] == []


@pytest.mark.parametrize(
    ("source", "parses"),
    [
        (KERNEL % "float t[2] = {1, 2}; v[0] = t[1] * 0.5f + 1e-3f; // 1.0, double, private", 1),
        (f"#ifdef cl_khr_fp64\n{PRAGMA}#else\n{PRAGMA.replace('khr', 'amd')}#endif\n{DOUBLES}", 1),
        (KERNEL % "#ifdef WIDE\ndouble d;\n#endif", 1),
        (KERNEL % "#ifdef WIDE\n#ifdef A\n#elif cl_khr_fp64\n#endif\n#endif", 1),
        (f"#if __OPENCL_C_VERSION__ < 120\n{PRAGMA}#endif\n{DOUBLES}", 2),
        (KERNEL % "v[0] *= 0.5;", 2),
        (DOUBLES, 2),
        (ARRAYS, 2),
        (f"typedef int pair[2];\n{ARRAYS.replace('a(int p[2])', 'a(pair p)')}", 2),
        (f"static int a(int *p);\n{ARRAYS.replace('a(p) + a(p)', '0')}", 2),
    ],
)
def test_another_parse_is_paid_for_only_where_it_can_differ(source, parses):
    with closing(Inspection(Program(source.encode()), Settings.create())) as inspection:
        assert len(inspection.parses) == parses


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        ("#ifdef FAST\nint a;\n\nint b;\n#endif", [(3, 2)]),
        ("#ifndef FAST\nint a;\n#else\nint b;\n#endif", [(5, 1)]),
        ("#ifdef FAST\n#define N 1\n// a comment\n#endif", []),
        ("#if 0\nint a;\n#endif", []),
        ("#if 1\n#ifdef A\n#endif\n#else\nint a;\n#endif", []),
        ("#ifdef __cplusplus\nint a;\n#endif", []),
        ("#ifdef __OPENCL_VERSION__\n#else\nint a;\n#endif", []),
    ],
)
def test_hidden_code_is_counted(text, hidden):
    result = clfixer.check(KERNEL % text, select=[])
    assert [(each.directive.line, each.lines) for each in result.unchecked] == hidden


def test_an_include_guard_hides_nothing(tmp_path):
    (tmp_path / "a.h").write_text("#ifndef A_H\n#define A_H\ntypedef int A;\n#endif\n")
    source = '#include "a.h"\n#include "a.h"\n' + KERNEL % "#if A_H + 0\n#endif"
    assert clfixer.check(source, path=tmp_path / "k.cl")[::2] == ((), ())


def test_hidden_code_is_a_remark_and_no_failure(tmp_path, capfd):
    (tmp_path / "k.cl").write_text(KERNEL % "#ifdef FAST\nv[0] = 1;\n#endif")
    assert main(["check", str(tmp_path / "k.cl")]) == 0
    assert "`#if` hid 1 line in 1 file" in capfd.readouterr().out


def test_a_target_file_from_a_device_describes_it(tmp_path, capfd):
    from running import queue

    assert main(["targets", "--from-device", "pocl"]) == 0
    (tmp_path / "here.toml").write_text(capfd.readouterr().out)
    target, device = load_target(str(tmp_path / "here.toml")), queue().device
    assert (target.device_type, target.work_group_size) == ("cpu", device.max_work_group_size)
    assert target.fp64 == ("cl_khr_fp64" in device.extensions)
    assert clfixer.verify(KERNEL % "v[0] = 1;", target=target).passed


def test_an_unknown_device_is_refused(capfd):
    assert main(["targets", "--from-device", "no such platform"]) == 2
    assert "no OpenCL platform matches" in capfd.readouterr().err
