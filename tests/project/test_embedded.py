"""Kernels in Python and C++ source."""

import ast
import subprocess

import pytest
from command import NARROWED, PI, clfixer, findings, places, put
from hypothesis import given
from hypothesis import strategies as st

import clfixer as api
from clfixer.core.source import spliced
from clfixer.driver.settings import Settings
from clfixer.frontend.program import Program
from clfixer.project.embedded import find_literals, hosts

pytestmark = pytest.mark.usefixtures("project")
KERNEL = NARROWED.decode()
ON_PI = Settings.create(["clvk-v3d"], ["narrowed-division"])
# The only place for a helper is a line of its own.
GUARDED = f"#if 1\n{KERNEL}#endif"


def python(literal, then=""):
    return f"import pyopencl as cl\né = cl.Program(context, {literal}){then}\n"


def value(source):
    return ast.parse(source).body[1].value.args[1].value


LITERALS = [
    '"""{}"""'.format,
    "r'''{}'''".format,
    lambda text: '"""\\\n' + text.replace("uint", r"\x75int") + '"""',
    repr,
    lambda text: "(" + "  # it's kept\n".join(map(repr, text.splitlines(keepends=True))) + ")",
]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("kernel", [KERNEL, GUARDED])
@pytest.mark.parametrize("spell", LITERALS)
def test_finding_and_fix_land_in_the_python_literal(spell, kernel, newline):
    source = python(spell(kernel)).replace("\n", newline)
    file = Program(source.encode(), "host.py")
    [finding] = hosts.check(file, ON_PI).findings
    assert source.splitlines()[finding.line - 1][finding.column - 1 :][: finding.location.length] == "me / 5u"
    result = hosts.fix(file, ON_PI)
    assert value(result.source) == api.fix(kernel, target="clvk-v3d").source != kernel
    assert result.source.count("it's kept") == source.count("it's kept")
    assert result.source.count("\n") == result.source.count(newline)


@given(st.text("ab \n\\\"'é", max_size=12), st.text("ab \n\\\"'é", max_size=12))
def test_any_new_text_is_escaped(old, new):
    source = python(f"{KERNEL!r} {old!r}").encode()
    [literal], _ = find_literals("host.py", source)
    edits = literal.on_host(literal.changes_for((KERNEL + new).encode()))
    assert value(spliced(source, edits)) == KERNEL + new


def test_fix_that_the_literal_cannot_hold_is_withheld():
    source = python(f'r"#if 1" "\\n" {KERNEL!r} "#endif"')
    result = hosts.fix(Program(source.encode(), "host.py"), ON_PI)
    [finding] = result.findings
    assert not result.changed and not finding.fix and "literal" in finding.notes[-1].message


def test_each_literal_of_a_file_is_fixed_with_its_own_options():
    named = KERNEL.replace("/ 5u", "/ N")
    source = (
        f'SOURCE = """{KERNEL}"""\n' + python("SOURCE") + python(f'"""{named}"""', '.build(["-D", "N=5u"])')
    )
    put("host.py", source.encode())
    put("plain.py", b"print()")
    assert places("check", *PI, ".") == [("host.py", line, "narrowed-division") for line in (4, 13)]
    assert {line for _, line, _ in places("verify", *PI, ".")} == {4, 13}
    done = clfixer("fix", *PI, ".", "--verify", "--unsafe")
    assert (
        done.returncode == 0 and b"Fixed 2 findings in 1 file" in done.stdout and b"2 passed" in done.stdout
    )


@pytest.mark.parametrize(
    ("name", "source", "reason"),
    [
        ("h.py", python('"kernel void k(global %s *p) {}" % name'), "template"),
        ("h.py", python('f"kernel void k(global {name} *p) {{}}"'), "template"),
        ("h.py", python('"kernel void k(global {} *p) {{}}".format(name)'), "template"),
        ("h.py", python('Template("kernel void k(global ${name} *p) {}").render()'), "template"),
        ("h.py", python('types + "kernel void k(global real *p) {}"'), "joined"),
        ("h.py", 's = "kernel void k(global real *p) {"\ns += "}"\n' + python("s"), "as it is"),
        ("h.py", python("open(name).read()"), "no kernel"),
        ("h.cpp", 'auto s = fmt::format(R"(kernel void k(global {} *p) {{}})", name);', "template"),
        ("h.cpp", 'auto s = R"(kernel void k(global %s *p) {})";', "template"),
        ("h.cpp", 'auto s = R"(kernel void k(global ${T} *p) {})";', "template"),
        ("h.cpp", 'auto s = types + R"(kernel void k(global real *p) {})";', "joined"),
    ],
)
def test_what_is_not_a_whole_kernel_is_said_to_be_skipped(name, source, reason):
    result = hosts.check(Program(source.encode(), name), ON_PI)
    [note] = result.skipped
    assert reason in note.message and not result.findings


def test_pyopencl_headers_are_found_and_not_judged():
    kernel = "#include <pyopencl-complex.h>\nkernel void k(global cfloat_t *p) { *p = cfloat_conj(*p); }"
    assert hosts.check(Program(python(repr(kernel)).encode(), "h.py"), Settings.create()).findings == ()


def test_literal_that_is_built_twice_is_checked_for_both():
    builds = "".join(python("SOURCE", f'.build("-DN={n}u")') for n in (4, 5))
    source = f"SOURCE = {KERNEL.replace('/ 5u', '/ N')!r}\n{builds}"
    [finding] = hosts.check(Program(source.encode(), "h.py"), ON_PI).findings
    assert "-DN=5u" in finding.notes[0].message


def test_a_keyword_is_not_said_to_be_a_skipped_kernel():
    source = python(QUOTED) + 'WORDS = ["__global", "__kernel"]\n'
    assert hosts.check(Program(source.encode(), "h.py"), ON_PI).skipped == ()


def test_summary_names_what_was_skipped():
    done = clfixer("check", put("h.py", python('"kernel void k(global %s *p) {}" % name').encode()))
    assert done.returncode == 0 and b"h.py:2: skipped: it is a template" in done.stdout


def test_cpp_program_holds_the_fixed_kernel():
    first, second = KERNEL.split("    out[1]")
    source = f"""#include <cstdio>
// R"(kernel void commented out)"
const char *other = R"(not one)", quote = '"';
const char *source = R"cl({first})cl" // too long for one
R"(    out[1]{second})";
int main() {{ std::fputs(source, stdout); }}
"""
    put("host.cpp", source.encode())
    assert places("check", *PI, ".") == [("host.cpp", 8, "narrowed-division")]
    assert findings("fix", *PI, ".") == []
    subprocess.run(["g++", "host.cpp", "-o", "host"], check=True)
    assert subprocess.check_output("./host") == api.fix(KERNEL, target="clvk-v3d").data


def test_kernel_files_that_are_raw_strings_can_be_preludes():
    put("clfixer.toml", b'prelude = ["common.opencl"]')
    fifth = b"uint fifth(uint x)\n{\n    return x % 25u / 5u;\n}\n"
    put("common.opencl", b'// For #include.\nR"(\ntypedef uint index;\n)"\n\nR"(\n' + fifth + b')"\n')
    put("k.opencl", b'R"(\nkernel void k(global index *out) { out[1] = fifth(out[0]); }\n)"\n')
    assert places("check", *PI, "k.opencl") == [("common.opencl", 9, "narrowed-division")]
    assert places("fix", *PI, ".") == []
    assert clfixer("verify", *PI, "k.opencl").returncode == 0


def test_options_count_when_the_program_is_built_through_a_name():
    program = b'program = pyopencl.Program(context, "kernel void k(global int *p) { *p = N; }")\n'
    put("h.py", program + b'program.build("-DN=3")\nprogram.build(options=["-DN=absent"])\n')
    assert [each["message"] for each in findings("check", "h.py")] == [
        "use of undeclared identifier 'absent'"
    ]


@pytest.mark.parametrize(
    ("name", "alone", "joined"),
    [
        ("h.cpp", 'auto a = R"(%s)";\n', 'auto b = R"(%s)";\nauto both = std::string(a) + b;\n'),
        ("h.py", 'A = "%s"\npyopencl.Program(c, A)\n', 'pyopencl.Program(c, "".join([A, "%s"]))\n'),
    ],
)
def test_function_is_not_narrowed_if_the_host_joins_it_to_other_callers(name, alone, joined):
    first = alone % "static int f(long x) { return x / 3; } kernel void k(global int *p) { *p = f(*p & 3); }"
    second = joined % "kernel void wide(global int *p) { *p = f(5000000000L * *p); }"
    single, both = put(f"a/{name}", first.encode()), put(f"b/{name}", (first + second).encode())
    clfixer("fix", *PI, ".")
    assert b"f(int x)" in single.read_bytes()
    assert both.read_text() == first + second


QUOTED = f'"""{KERNEL}"""'
BRACED = KERNEL.replace("{", "{{").replace("}", "}}")
PERCENT = KERNEL.replace("%", "%%")


def marked(source, finding):
    return source.splitlines()[finding.line - 1][finding.column - 1 :][: finding.location.length]


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("h.py", f"from pyopencl import Program as P\nP(c, {QUOTED})"),
        ("H.PY", f"Program(context=c, src={QUOTED})"),
        ("h.py", f"s = textwrap.dedent({QUOTED}).strip()\nProgram(c, s)"),
        ("h.py", f"Program(c, inspect.cleandoc({QUOTED}))"),
        ("h.py", f"class A:\n  S = {QUOTED}\n  def f(self): Program(c, self.S)"),
        ("h.py", f"class A:\n  def f(self): self.s = {QUOTED}\n  def g(self): Program(c, self.s)"),
        ("h.py", f"s = read()\nProgram(c, s)\ns = {QUOTED}\nProgram(c, s)\ns = None"),
        ("h.py", f"Program(c, {QUOTED.replace('{', '{ Z;')}).build(['-I', here, '-D', 'Z=(void)0', more])"),
        ("h.py", f"Program(c, rb{QUOTED})".replace("{\n", "{ // \\x\n")),
        ("h.cpp", f'auto s = R"({KERNEL})"sv;'),
        ("h.h", f'#define SOURCE R"({KERNEL})"'),
    ],
)
def test_ways_to_hand_over_a_kernel_as_it_is(name, source):
    result = hosts.fix(Program(source.encode(), name), ON_PI)
    assert [marked(source, each) for each in result.fixed] == ["me / 5u"]
    assert "out[1] = (me - " in result.source and not (result.findings or result.skipped)


@pytest.mark.parametrize(
    ("name", "source", "reason"),
    [
        ("h.py", f'Program(c, f"""{BRACED}""")', "template"),
        ("h.py", f'N = 25\nProgram(c, "//{{\\n" f"""{BRACED.replace("25", "{N:d}")}""")', "template"),
        ("h.py", f'Program(c, """{PERCENT.replace("25u", "%d%s")}""" % (25, "u"))', "template"),
        ("h.py", f'N = 25\nS = """{PERCENT.replace("25", "%(n)d")}"""\nS % dict(n=N)', "template"),
        ("h.py", f'"""{BRACED.replace("25u", "{}{end}")}""".format(25, **{{"end": "u"}})', "template"),
        ("h.py", f"Program(c, types + {QUOTED})", "joined"),
        ("h.py", f"s = {QUOTED}\nProgram(c, s)\ns += more\nProgram(c, s)", "joined"),
        ("h.py", f"s = {QUOTED}\nProgram(c, s)\nProgram(c, s.strip().replace('uint', t))", "template"),
        ("h.py", f"s = {QUOTED}\nProgram(c, s)\nif x:\n  s = other\nProgram(c, s).build(o)", "as it is"),
        ("h.py", f"build({QUOTED})", "as it is"),
        ("h.cpp", f'auto s = types + R"({KERNEL})";', "joined"),
    ],
)
def test_kernel_that_the_host_may_change_is_checked_but_not_fixed(name, source, reason):
    file = Program(source.encode(), name)
    checked, fixed = hosts.check(file, ON_PI), hosts.fix(file, ON_PI)
    [finding] = checked.findings
    assert marked(source, finding) == "me / 5u" and not finding.fix and reason in finding.notes[-1].message
    assert (fixed.changed, fixed.findings, checked.skipped) == (False, checked.findings, ())
    assert reason in hosts.verify(file, ()).skipped[0].message


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("h.py", 'a = (a,)\n"kernel void k(global %s *p) {}" % a'),
        ("h.py", '"kernel void k(global %d *p) {}" % "int"'),
        ("h.py", 'print "kernel void"'),
        ("h.cpp", 'auto start = R"(\n__kernel void )";'),
        ("h.cpp", 'auto a = R"(kernel void k(global int *p) {)", b = R"(})";'),
    ],
)
def test_a_fragment_is_no_error_whichever_rules_are_on(name, source):
    result = hosts.check(Program(source.encode(), name), Settings.create(ignore=["syntax-error"]))
    assert len(result.skipped) == 1 and not result.findings


@pytest.mark.parametrize(("encoding", "word"), [("latin-1", "café"), ("gbk", "除以五"), ("utf-8-sig", "é")])
def test_python_source_in_any_encoding_keeps_its_bytes(encoding, word):
    head = f"# coding: {encoding.removesuffix('-sig')}\nname = '{word}'; "
    source = f'{head}Program(c, """// {word}\n{KERNEL}""")'.encode(encoding)
    result = hosts.fix(Program(source, "h.py"), ON_PI)
    assert [(each.line, each.column) for each in result.fixed] == [(6, 14)]
    kernel = ast.parse(result.data).body[1].value.args[1].value
    assert f"// {word}\n" in kernel and "out[1] = (me - " in kernel


def test_folder_search_takes_a_module_that_only_holds_kernels():
    put("kernels.py", f"SOURCE = {(chr(10) + KERNEL.replace('[0]', '[get_global_id(0)]'))!r}".encode())
    assert places("check", *PI, ".") == [("kernels.py", 1, "narrowed-division")]
