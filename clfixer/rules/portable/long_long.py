import re
from collections.abc import Iterator

from clfixer.analysis.syntax.inactive_code import is_skipped
from clfixer.edits.edit import Edit, Fix
from clfixer.frontend import lexer
from clfixer.frontend.search import Prefilter, finder
from clfixer.frontend.tree import Kind, Node, Span
from clfixer.frontend.unit import Unit
from clfixer.rules.clang_errors import report
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

_TYPE = rb"long(?<!\wlong)\s+(?=(?:(?:unsigned|signed|int)\s+)*long\b)"
# Two patterns, since one that starts with fixed text is many times faster.
_ENDINGS = [finder(each + rb"[uU]?\b") for each in (b"ll", b"LL")]
# A suffix that stands alone is there to be pasted.
_NUMBER = re.compile(rb"\b(?:\d\w*|[uU]?)[lL]\Z")
_LONGEST_NUMBER = 70
_ASSUMPTION = "64 bits are meant, as in C on the host"


def _suffixes(code: bytes, start: int, end: int) -> list[int]:
    endings = sorted(at for find in _ENDINGS for at in find(code, start, end))
    words = {at: code[max(at - _LONGEST_NUMBER, 0) : at + 1] for at in endings}
    return [at for at, text in words.items() if _NUMBER.search(text)]


_SUFFIX = Prefilter(_suffixes, loosely=_suffixes)


def check(unit: Unit, target: Target) -> Iterator[Report]:
    types = list(_types(unit))
    found = unit.search(_SUFFIX) if unit.may_contain(_SUFFIX) else []
    nodes = (node for node in found if node.kind == Kind.INTEGER)
    literals = {node.spelled_at: node for node in nodes if node.type.size == 16 and _is_computed_with(node)}
    suffixes = {node: _suffix(node) for node in literals.values()}
    # One fix for all, so that no prototype is left to disagree with its definition.
    edits = tuple(Edit(span, b"") for span in (*types, *filter(None, suffixes.values())))
    fix = Fix("write `long` and `L`", edits, _ASSUMPTION)
    for span in types:
        yield report(span, "warning", "`long long` is reserved for 128 bits in OpenCL C; `long` has 64", fix)
    for node, suffix in suffixes.items():
        message = "the suffix `LL` makes this arithmetic 128 bits wide in OpenCL C; `L` gives 64"
        yield report(
            node.span, "warning", message, fix if suffix else "not fixed: a build option or `##` writes it"
        )


def _types(unit: Unit) -> Iterator[Span]:
    """The first `long` of each."""
    for file in unit.files:
        for match in re.finditer(_TYPE, file.code) if b"long" in file.code else ():
            span = Span(file, *match.span())
            if not is_skipped(unit, span) and not _is_in_idle_macro(unit, span):
                yield span


def _is_in_idle_macro(unit: Unit, span: Span) -> bool:
    directive = span.file.directive_at(span.start)
    if directive is None:
        return False
    names = unit.macros.leading_to(set(lexer.WORD.findall(directive.rest)[:1]))
    return not any(node.span.find(names) for node in unit.declarations)


def _is_computed_with(literal: Node) -> bool:
    """A literal that is narrowed at once leaves no trace."""
    node = literal
    while node.parent and (node.parent.kind == Kind.PAREN or node.parent.operator in ("-x", "~x")):
        node = node.parent
    return not (
        node.parent and node.parent.kind in (Kind.IMPLICIT, Kind.CAST) and node.parent.type.size != 16
    )


def _suffix(literal: Node) -> Span | None:
    """The first `L`."""
    file, start = literal.spelled_at
    found = re.compile(rb"\d\w*?(?=ll|LL)").match(file.code, start) if file and not file.system else None
    return Span(file, found.end(), found.end() + 1) if file and found else None


RULE = Rule("long-long", check, fixable=True)
