from collections.abc import Iterator

from clfixer.analysis.syntax.declarations import is_complete_program, written_start
from clfixer.analysis.syntax.reachability import live_functions
from clfixer.edits.edit import Edit, Fix
from clfixer.edits.qualifiers import find_word, redeclarations, removal, specifiers
from clfixer.frontend import lexer
from clfixer.frontend.tree import Node, Span
from clfixer.frontend.unit import Unit
from clfixer.rules.clang_errors import report
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

_FIRST_VERSION_WITH_STATIC = 120


def check(unit: Unit, target: Target) -> Iterator[Report]:
    if "-fgnu89-inline" in target.parse_options:
        return
    for function in unit.functions:
        if not function.is_inline or function.storage or function.is_kernel:
            continue
        declarations = redeclarations(unit, function)
        # In C99 one declaration without `inline`, or with `extern`, makes this a real definition.
        if any(each.storage or not _says_inline(unit, each) for each in declarations):
            continue
        if any(each.name in ("always_inline", "gnu_inline") for each in function.attributes):
            continue
        if function in unit.analysis(live_functions):
            message = f"`{function.name}` is `inline` but not `static`, so it may have no body to link to"
            yield report(function.name_span, "warning", message, _cure(unit, declarations))


def _says_inline(unit: Unit, function: Node) -> bool:
    """clang takes a declaration for inline also if only an earlier one says so."""
    span = specifiers(function) if function.is_inline else None
    if span is None:
        return function.is_inline
    spellings = unit.macros.leading_to({b"inline", b"__inline", b"__inline__"})
    return not spellings.isdisjoint(lexer.WORD.findall(span.code))


def _cure(unit: Unit, declarations: list[Node]) -> Fix | str:
    heads = [head for each in declarations if (head := _head(unit, each))]
    if len(heads) < len(declarations):
        return "not fixed: a macro decides its linkage; write `static inline` there"
    if unit.program.options.version >= _FIRST_VERSION_WITH_STATIC:
        return Fix("add `static`", tuple(Edit.before(head, b"static ") for head in heads), is_local=True)
    word = find_word(heads[-1], "inline")
    if word and is_complete_program(unit):
        return Fix("remove `inline`, since OpenCL C 1.1 has no `static`", (removal(word),))
    return "not fixed: OpenCL C 1.1 has no `static`; remove `inline`"


def _head(unit: Unit, function: Node) -> Span | None:
    """Where `static` can go, up to the name."""
    if start := written_start(function):
        head = start._replace(end=function.name_span.start)
        is_open = unit.macros.leading_to({b"static", b"extern"}).isdisjoint(lexer.WORD.findall(head.code))
        return head if is_open and not head.file.directives_in(head.start, head.end) else None
    file, offset = function.spelled_at
    word = Span.of_token(file, offset) if file else None
    directive = file.directive_at(offset) if file else None
    # In a macro that writes whole functions, and not in one that only stands for the keyword.
    is_whole = word and directive and b"{" in word.file.code[offset : directive.end]
    return word if word and is_whole and word.text == b"inline" else None


RULE = Rule("inline-without-static", check, fixable=True)
