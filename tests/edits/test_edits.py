import re
from codecs import BOM_UTF8

import pytest
from hypothesis import given
from hypothesis import strategies as st
from kernels import edited, kernel, outputs, passes_on_pi
from pycparser import c_ast, c_generator, c_parser

import clfixer
from clfixer.driver import pipeline
from clfixer.driver.fixing import Fixer
from clfixer.driver.settings import Settings
from clfixer.edits.edit import Edit, Fix
from clfixer.frontend.program import Program
from clfixer.frontend.tree import Span
from clfixer.rules.vulkan import narrowed_division

PI = {"target": "clvk-v3d", "select": ["narrowed-division"]}
SETTINGS = Settings.create(["clvk-v3d"], PI["select"])
SOURCE = kernel("uint m = x % 25;\n\tout[i] = m / 5; // a fifth")
HELPER = re.compile(rb"(static )?int clfixer_zero_\w+\(void\) \{.*?\} ?")


def undone(data):
    return re.sub(rb"\(m - (\(uint\))?clfixer_zero_\w+\(\)\)", b"m", HELPER.sub(b"", data))


SAVED = {
    "plain": SOURCE.encode(),
    "crlf": SOURCE.replace("\n", "\r\n").encode(),
    "cr": SOURCE.replace("\n", "\r").encode(),
    "byte-order mark": BOM_UTF8 + SOURCE.lstrip().encode(),
    "latin-1": "/* \xe9\xff */".encode("latin-1") + SOURCE.encode(),
    "gbk": "// 中文\n".encode("gbk") + SOURCE.encode(),
    "no final newline": SOURCE.strip().encode(),
    "directives first": b"#define A 1\n#if A\n\n#endif\n" + SOURCE.lstrip().encode(),
    "continued directive": b"#define A \\\n\n" + SOURCE.lstrip().encode(),
    "include guard": b"#ifndef K\n#define K\n" + SOURCE.encode() + b"#endif\n",
}


@pytest.mark.parametrize("data", SAVED.values(), ids=SAVED)
def test_every_byte_outside_a_fix_is_kept_and_no_line_moves(data):
    result = clfixer.fix(data, **PI)
    assert result.changed
    assert result.findings == ()
    assert undone(result.data) == data


def test_the_helper_gets_lines_of_its_own_only_if_all_code_is_conditional():
    source = f"#if 1\n{SOURCE}#endif\nkernel void broken(global int *out) {{ *out = missing; }}\n"
    result = clfixer.fix(source, **PI)
    assert result.source.split("\n")[1:3] == ["#line 1", "#if 1"]
    assert [finding.line for finding in result.findings] == [source.count("\n")]


def test_a_driver_reports_the_users_line_after_a_fix():
    source = SOURCE + "kernel void wide(global ulong *out) { *out *= *out; }\n"
    result = clfixer.fix(source, **PI)
    assert {finding.line for finding in clfixer.verify(result.source, target="clvk-v3d").findings} == {
        source.count("\n")
    }


def test_opencl_1_1_gets_no_static_function():
    result = clfixer.fix(SOURCE, std="CL1.1", **PI)
    assert result.findings == ()
    assert "static" not in result.source


def test_the_helpers_name_clashes_with_nothing():
    one = clfixer.fix(SOURCE, **PI).source
    other = clfixer.fix(SOURCE.replace(" k(", " other("), **PI).source
    assert passes_on_pi(one + other)
    name = re.search(r"clfixer_zero_\w+", one)[0]
    result = clfixer.fix(SOURCE, defines={name: 1}, **PI)
    assert result.findings == ()
    assert name not in result.source


def test_a_new_name_is_found_where_macros_could_paste_any():
    source = """#define JOIN(a, b, c) a##b##c
        kernel void k(global int *p, global int *out, int offset)
        { for (int JOIN(a, _, b) = 0; a_b < offset; a_b++) { out[a_b] = *p; p += a_b; } }"""
    assert "p_offset_ += a_b" in edited(source, ["walked-pointer"]).source


def test_a_later_fix_uses_the_helper_that_is_there():
    edited = clfixer.fix(SOURCE, **PI).source.replace("// a fifth", "out[i] += m % 3;")
    result = clfixer.fix(edited, **PI)
    assert len(result.fixed) == 1
    assert len(HELPER.findall(result.data)) == 1


def test_a_fix_that_would_not_parse_is_withheld_and_the_others_are_made(monkeypatch):
    def one_bad_fix(unit, division):
        if division.operator == "%":
            return Fix("break it", (Edit(Span(unit.main, division.start, division.start), b"]"),))
        return real_fix(unit, division)

    real_fix = narrowed_division._fix
    monkeypatch.setattr(narrowed_division, "_fix", one_bad_fix)
    result = edited(kernel("uint m = x % 25;\nout[i] = m % 7;\nout[i] += m / 5;"), PI["select"])
    assert len(result.fixed) == 1
    assert "out[i] = m % 7;" in result.source
    assert any("clang would reject" in note.message for note in result.findings[0].notes)


def test_only_local_fixes_are_made_beside_a_syntax_error():
    source = kernel("ulong a = x; out[i] = a * 3 + x % 25 / 5; missing(&a);")
    fixer = Fixer(
        Program(source.encode()), Settings.create(["clvk-v3d"]), lambda path, fix: False, is_copy=False
    )
    left = {fault.rule for fault in fixer.run()}
    fixer.close()
    assert {finding.rule for finding in fixer.fixed} == {"narrowed-division"}
    assert {"int64", "syntax-error"} <= left


@pytest.fixture
def with_header(tmp_path):
    (tmp_path / "inner.h").write_text("#pragma once\n#define FIFTH 5\n")
    (tmp_path / "row.h").write_text('#include "inner.h"\nuint row(uint m) { return m / FIFTH; }')
    source = kernel('#include "row.h" // rows\n#include "inner.h"\n@ out[i] = row(x % 25) + __LINE__;')
    return Program(source.encode(), str(tmp_path / "k.cl"))


def test_an_error_in_a_header_is_also_reported_at_the_include(with_header):
    findings = pipeline.check(with_header, SETTINGS).findings
    assert [(finding.path.rpartition("/")[2], finding.line) for finding in findings] == [
        ("k.cl", 1),
        ("row.h", 2),
    ]


def test_a_header_is_changed_only_where_that_is_allowed(with_header):
    refused = pipeline.fix(with_header, SETTINGS)
    assert (refused.changed, refused.edited_headers) == (False, ())
    assert "--output-dir" in refused.findings[1].notes[-1].message
    allowed = pipeline.fix(with_header, SETTINGS, editable=lambda path: True)
    assert (allowed.changed, allowed.findings) == (False, ())
    assert [header.path.rpartition("/")[2] for header in allowed.edited_headers] == ["row.h"]


def test_a_shared_header_still_serves_its_other_includers(tmp_path):
    (tmp_path / "row.h").write_text("#define ROW(a) ((a) % 25 / 5)\nT row(T a) { return a % 25 / 5; }\n")
    source = kernel('typedef uint T;\n#include "row.h"\n@ out[i] = ROW(x) + row(y);')
    result = pipeline.fix(Program(source.encode(), str(tmp_path / "k.cl")), SETTINGS, editable=bool)
    assert result.findings == ()
    header = result.edited_headers[0].data.decode()
    other = kernel(f"typedef int T;\n{header}@ int t[ROW(20)] = {{row(-10)}}; out[i] = t[0];")
    assert set(outputs([other])[0].view("i4")) == {-2}


def test_a_helper_stays_inside_the_guard_of_a_header_without_code(tmp_path):
    macro = "#if 1\n#define ROW(a) ((a) % 25 / 5)\n#endif\n"
    (tmp_path / "row.h").write_text(f"#ifndef H\n#define H\n{macro}#endif\n")
    source = kernel('#include "row.h"\n#include "row.h"\n@ out[i] = ROW(x);')
    result = clfixer.fix(source, path=tmp_path / "k.cl", **PI)
    assert result.findings == ()
    assert result.source.index("static") < result.source.index(macro[:6])
    assert passes_on_pi(result.source)


def test_an_inlined_header_builds_elsewhere_with_the_same_line_numbers(with_header):
    result = pipeline.fix(with_header, SETTINGS, inline_headers=True)
    assert result.findings == ()
    assert passes_on_pi(result.source)
    line = with_header.source.count(b"\n") + 1
    assert (
        clfixer.check(f"{result.source}#if __LINE__ != {line}\n#error moved\n#endif\n", **PI).findings == ()
    )


class WithoutZeros(c_generator.CGenerator):
    def visit_BinaryOp(self, node):
        right = node.right.expr if isinstance(node.right, c_ast.Cast) else node.right
        if isinstance(right, c_ast.FuncCall):
            return self.visit(node.left)
        return f"({self.visit(node.left)} {node.op} {self.visit(node.right)})"


def meaning(source):
    """The last statement as another parser reads it, fully bracketed, with the subtracted zeros left out."""
    statement = re.search(r"out\[i\] = .*;", source)[0]
    return WithoutZeros().visit(
        c_parser.CParser().parse(f"typedef int uint; void f() {{ {statement} }}").ext[1]
    )


BARE_EXPRESSIONS = st.recursive(
    st.sampled_from(["x % 25", "(y & 255)", "-(s % 9)", "7", "(int)(x & 63)"]),
    lambda inner: (
        st.builds("({})".format, inner)
        | st.builds(
            "{} {} {}".format, inner, st.sampled_from(["/ 3 +", "% 7 *", "/ 5 <<", "-", "&", "/"]), inner
        )
    ),
    max_leaves=6,
)


@given(BARE_EXPRESSIONS)
def test_edits_never_regroup_an_expression(expression):
    source = kernel(f"out[i] = {expression} / 3;")
    assert meaning(clfixer.fix(source, **PI).source) == meaning(source)
