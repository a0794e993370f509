"""Finds an image qualifier such as `read_only` on a buffer, which only some compilers let pass."""

from collections.abc import Iterator

from clfixer.analysis.syntax.source_text import may_spell, split_at_commas, whole_text
from clfixer.edits.edit import Basis, Fix
from clfixer.edits.removal import word_removal
from clfixer.frontend import Diagnostic, TypeKind, Unit
from clfixer.rules.diagnostics import errors_with, explained
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

_QUALIFIERS = (b"read_only", b"write_only", b"read_write")
_MESSAGE = "`read_only`, `write_only` and `read_write` are for images and pipes, not for buffers or values"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for error in errors_with(unit, "access qualifier can only be used for"):
        advice = "not fixed: a build option or a macro writes it; use `const` for a buffer that is only read"
        yield explained(error, _MESSAGE, _fix(unit, error) or advice)


def _fix(unit: Unit, error: Diagnostic) -> Fix | None:
    definitions = unit.macros.definitions.get(error.span.text, [])
    # A macro that is the bare qualifier may serve images too, so remove this use and keep the macro.
    is_bare = all(each.body.strip().lstrip(b"_") in _QUALIFIERS for each in definitions)
    parameters = (each for function in unit.functions for each in function.parameters)
    images = (whole_text(each) for each in parameters if each.type.kind == TypeKind.OTHER)
    if not is_bare and any(may_spell(unit, each, {error.span.text}) for each in images):
        return None
    word = error.span if is_bare else error.spelled
    # With a `*` it is a buffer in every build. A type's name may stand for an image in another.
    is_buffer = is_bare and any(b"*" in each.code for each in (split_at_commas(*error.span[:2]) or ())[:1])
    basis = Basis.SYNTAX if is_buffer else Basis.DECLARATIONS
    return word and Fix("remove the qualifier", (word_removal(word),), is_local=is_bare, basis=basis)


RULE = Rule("access-qualifier", check, fixable=True)
