"""Finds a pointer that is given where one to another address space is expected, which no driver builds."""

import re
from collections.abc import Iterator

from clfixer.analysis.syntax.pointer_types import is_pointer
from clfixer.edits.edit import Fix
from clfixer.edits.qualifiers import for_any_number_type, pointing_into
from clfixer.frontend import Diagnostic, Kind, Node, TypeKind, Unit
from clfixer.frontend.builtins.families import stores_through_pointer
from clfixer.frontend.builtins.names import is_builtin_name
from clfixer.rules.diagnostics import declared_at, errors_with, explained, quoted_name, receiving_parameter
from clfixer.rules.operands import refused_arguments, refused_at
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

_VERBS = {"passing": "passed", "initializing": "assigned", "assigning": "assigned", "returning": "returned"}
# A type in a message of clang's: as written, and then perhaps without its typedefs.
_TYPE = r"(?<!aka )'([^']*)'(?: \(aka '([^']*)'\))?"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for error in errors_with(unit, "non-overlapping address spaces"):
        message = "these two pointers are in different address spaces"
        yield explained(error, message, "choose between the values, not the pointers")
    for error in errors_with(unit, "no matching function"):
        name = quoted_name(error)
        for arguments in refused_arguments(unit, error) if is_builtin_name(name) else ():
            pointers = (each.type for each in arguments if is_pointer(each.type))
            spaces = [each.element.space or each.space or "private" for each in pointers]
            if wanted := _wanted_by_builtin(name, spaces):
                advice = "not fixed: declare the data in such an address space, or copy it there"
                yield explained(error, f"`{name}` takes only {wanted}", advice)
    for error in errors_with(unit, "changes address space of pointer"):
        verb = error.message.partition(" ")[0]
        types = [plain or written for written, plain in re.findall(_TYPE, error.message)]
        if verb not in _VERBS or len(types) != 2:
            continue  # pointer-cast reports casts.
        have, want = map(_space, reversed(types) if verb == "initializing" else types)
        receiver = _receiver(unit, error, verb)
        if (have, want) == ("generic", "private") and receiver and receiver.type.kind == TypeKind.ARRAY:
            continue  # array-parameter reports this.
        message = f"a pointer to {have} memory is {_VERBS[verb]} where one to {want} memory is expected"
        is_single = all(each.count("*") <= 1 for each in types)
        fix = _fix(unit, receiver, have) if receiver and is_single else None
        advice = "not fixed: give both the same address space; a function needs one copy for each space"
        yield explained(error, message, fix or advice)


def _wanted_by_builtin(name: str, spaces: list[str]) -> str | None:
    """Which pointers the function takes; None if those into these spaces will do."""
    if name.startswith("atom"):
        return "a pointer to global or local memory" if {*spaces[:1]} - {"global", "local"} else None
    if name.startswith("async_"):
        is_wrong = len(spaces) == 2 and sorted(spaces) != ["global", "local"]
        return "one pointer to global and one to local memory" if is_wrong else None
    if name == "prefetch":
        return "a pointer to global memory" if {*spaces} - {"global"} else None
    is_wrong = stores_through_pointer(name) and "constant" in spaces
    return "a pointer to memory that is not constant" if is_wrong else None


def _space(type: str) -> str:
    """What a pointer type in a message points into."""
    found = re.search(r"__(global|local|constant|generic|private)\b", type.partition("*")[0])
    return found[1] if found else "private"


def _receiver(unit: Unit, error: Diagnostic, verb: str) -> Node | None:
    """The parameter, variable or function whose pointer has the wrong space."""
    if verb == "passing":
        return receiving_parameter(unit, error)
    if verb == "initializing":
        return declared_at(unit, error.span)
    if verb == "returning":
        return next((node for node in unit.nodes_at(error.span) if node.kind == Kind.FUNCTION), None)
    assignments = refused_at(unit, error)
    place = assignments[0].children[0].bare if len(assignments) == 1 else None
    while place and place.kind == Kind.SUBSCRIPT:
        place = place.children[0].bare
    return place.declaration if place and place.kind in (Kind.NAME, Kind.MEMBER) else None


def _fix(unit: Unit, receiver: Node, space: str) -> Fix | None:
    """If another use needs another space, clang rejects the result, and the fix is dropped."""
    if space not in ("global", "local", "constant"):
        return None
    edits = pointing_into(unit, receiver, space)
    return Fix.of_all(
        f"make `{receiver.name}` point to {space} memory", edits, basis=unit.analysis(for_any_number_type)
    )


RULE = Rule("address-space-mismatch", check, fixable=True)
