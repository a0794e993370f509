from collections.abc import Iterator

from clfixer.edits.edit import Edit, Fix
from clfixer.edits.qualifiers import find_word, removal, specifiers
from clfixer.frontend.search import Prefilter
from clfixer.frontend.tree import Kind, Node, TypeKind
from clfixer.frontend.unit import Unit
from clfixer.rules.clang_errors import device_severity, errors_with, report
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

_ERRORS = (
    "non-kernel function variable cannot be declared in constant",
    "variables in the constant address space can only be declared",
    "variable in constant address space must be initialized",
    "initializer element is not a compile-time constant",
)
_CONSTANT = Prefilter.word("constant", "__constant")
# Each work-item may get its own copy of a private table.
_MOST_PRIVATE_BYTES = 256


def check(unit: Unit, target: Target) -> Iterator[Report]:
    errors = errors_with(unit, *_ERRORS)
    for function in unit.functions if errors else () if target.kernel_scope_constants else unit.kernels:
        for node in unit.search(_CONSTANT, function):
            if node.kind != Kind.DECLARATION:
                continue
            for variable in node.children:
                if variable.kind != Kind.VARIABLE or variable.type.space != "constant" or variable.storage:
                    continue
                name = variable.name_span
                own = [each for each in errors if each.span == name or variable.span.encloses(each.span)]
                for error in own:
                    message = (
                        f"`{variable.name}` cannot be `constant` here: that is an address space, not `const`"
                    )
                    yield report(name, "error", message, _cure(unit, variable, is_legal=False), error)
                if not own and not target.kernel_scope_constants and variable.type.kind != TypeKind.OTHER:
                    message = (
                        f"some compilers refuse a `constant` variable such as `{variable.name}` in a kernel"
                    )
                    yield report(name, device_severity(target), message, _cure(unit, variable, is_legal=True))


def _cure(unit: Unit, variable: Node, *, is_legal: bool) -> Fix | str:
    span = specifiers(variable)
    word = find_word(span, "constant", "__constant") if span and b"*" not in span.code else None
    if (
        not (span and word and variable.initializer)
        or (is_legal and variable.type.size > _MOST_PRIVATE_BYTES)
        or unit.is_hidden_in_skipped_code(variable.name, variable.owner)
    ):
        return "not fixed: write `const`, or move it to program scope"
    return Fix("write `const`", (removal(word) if find_word(span, "const") else Edit(word, b"const"),))


RULE = Rule("constant-in-function", check, fixable=True)
