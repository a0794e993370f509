"""Finds names that are keywords in C++, which compilers that read OpenCL C as C++ refuse."""

from collections.abc import Iterator

from clfixer.analysis.syntax.declarations import is_complete_program
from clfixer.edits.edit import Edit, Fix, Remark
from clfixer.frontend import lexer
from clfixer.frontend.tree import Span
from clfixer.frontend.unit import Unit
from clfixer.rules.clang_warnings import quoted_name
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

_OPTION = "-Wc++-keyword"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    first_uses: dict[str, Span] = {}
    for diagnostic in unit.warnings(_OPTION):
        first_uses.setdefault(quoted_name(diagnostic), diagnostic.span)
    for name, span in first_uses.items():
        obstacle = _obstacle(unit, name)
        notes = (Remark(f"not fixed: {obstacle}"),) if obstacle else ()
        fix = None if obstacle else _renaming(unit, name)
        yield Report(span, "warning", f"the name `{name}` is a keyword in C++", notes, fix)


def _obstacle(unit: Unit, name: str) -> str | None:
    """Why the word cannot simply be renamed throughout the file."""
    word = name.encode()
    exported = [
        node for node in unit.declarations if node.storage != "static" and not is_complete_program(unit)
    ]
    visible = [*unit.kernels, *(each for kernel in unit.kernels for each in kernel.parameters), *exported]
    if any(name in (node.name, *node.type.spelling.split()) for node in visible):
        return "the host or another file knows this name"
    if any(lexer.find_words(file.code, [word], 0, len(file.code)) for file in unit.files[1:]):
        return "a header uses the name"
    bodies = (each.body for definitions in unit.macros.definitions.values() for each in definitions)
    if (
        word in unit.macros.definitions
        or word in lexer.words_in(unit.macros.option_text)
        or any(b"#" in each for each in bodies)
    ):
        return "a macro or a build option may spell the name"
    return None


def _renaming(unit: Unit, name: str) -> Fix:
    """Every use of the word changes, so each still means what it did."""
    new = name + "_"
    while unit.token_sources.may_have_word(new.encode()):
        new += "_"
    file = unit.main
    spans = (Span.of_token(file, offset) for offset in lexer.mentions(file.code, name.encode()))
    return Fix(f"rename it to `{new}`", tuple(Edit(span, new.encode()) for span in spans))


RULE = Rule("cpp-keyword", check, fixable=True, default=False, warnings=(_OPTION,))
