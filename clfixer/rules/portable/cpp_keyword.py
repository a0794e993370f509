"""Finds a name that is a keyword in C++, for which clvk writes a warning into the build log."""

from collections.abc import Iterator

from clfixer.analysis.syntax.declarations import is_complete_program
from clfixer.analysis.syntax.source_text import macros_with
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.edits.qualifiers import fresh_name
from clfixer.frontend import Kind, Prefilter, Span, Unit, lexer
from clfixer.rules.rule import Report, Rule, report
from clfixer.targets import Target

# Those for which clang gives `-Wc++-keyword`. Its warning would miss a name that a macro writes.
_NAMES = """
    and and_eq asm bitand bitor catch char8_t char16_t char32_t class co_await co_return co_yield compl
    concept const_cast consteval constinit decltype delete dynamic_cast explicit export friend mutable
    namespace new noexcept not not_eq operator or or_eq protected public reinterpret_cast requires
    static_cast template this throw try typeid typename using virtual wchar_t xor xor_eq
"""
_KEYWORDS = frozenset(_NAMES.split())
_USES = (Kind.NAME, Kind.MEMBER, Kind.CALL, Kind.IMPLICIT, Kind.SWIZZLE, Kind.OTHER)
_KEYWORD = Prefilter.word(*_KEYWORDS)


def check(unit: Unit, target: Target) -> Iterator[Report]:
    declared: dict[str, Span] = {}
    for root in unit.declarations if unit.may_contain(_KEYWORD) else ():
        for node in unit.search(_KEYWORD, root):
            if node.name in _KEYWORDS and node.kind not in _USES:
                declared.setdefault(node.name, node.name_span)
    for name, span in declared.items():
        yield report(span, "warning", f"the name `{name}` is a keyword in C++", _cure(unit, name))


def _cure(unit: Unit, name: str) -> Fix | str:
    """Every use of the word in the file changes, so each still means what it did."""
    word = name.encode()
    exported = [] if is_complete_program(unit) else [n for n in unit.declarations if n.storage != "static"]
    visible = [*unit.kernels, *(each for kernel in unit.kernels for each in kernel.parameters), *exported]
    if any(name in (node.name, *node.type.spelling.split()) for node in visible):
        return "not fixed: the host or another file knows this name"
    if any(word in lexer.words_in(file.code) for file in unit.files[1:]):
        return "not fixed: a header uses the name"
    is_in_macros = word in unit.macros.definitions or word in lexer.words_in(unit.macros.option_text)
    if is_in_macros or macros_with(unit, lambda body: b"#" in body or b"##" in body):
        return "not fixed: a macro or a build option may spell the name"
    new = fresh_name(unit, name + "_")
    spans = (Span.of_token(unit.main, offset) for offset in lexer.mentions(unit.main.code, word))
    return Fix(f"rename it to `{new}`", tuple(Edit(span, new.encode()) for span in spans), basis=Basis.SYNTAX)


RULE = Rule("cpp-keyword", check, fixable=True, default=False)
