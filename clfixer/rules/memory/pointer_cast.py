"""Finds a pointer cast that reads data as another type, or at an address that may be misaligned for it."""

import re
from collections.abc import Iterator

from clfixer.analysis.pointers.alignment import Addresses, HostAddresses
from clfixer.analysis.syntax.pointer_types import (
    base_pointer,
    conversions_at,
    drops_const,
    is_alike,
    is_conversion,
    is_pointer,
    is_raw,
    keeps_pointee,
    pointee,
)
from clfixer.analysis.syntax.type_mentions import pointer_casts
from clfixer.core.language import EVERY_LANGUAGE
from clfixer.edits.adding_const import add_const
from clfixer.edits.edit import Edit, Fix, Remark
from clfixer.edits.typed_access import is_same_in_every_build, typed_access
from clfixer.frontend.tree import Kind, Node, Type, TypeKind
from clfixer.frontend.unit import Unit
from clfixer.rules.diagnostics import driver_severity
from clfixer.rules.memory import _cpp_casts
from clfixer.rules.memory._address_spaces import refused_conversions, through_integer
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

_IMPLICIT = ("-Wincompatible-pointer-types", "-Wpointer-sign", "-Wpointer-type-mismatch")
_QUALIFIER = re.compile(r"\b(?:const|volatile|__global|__local|__constant|__private|__generic) ")


def check(unit: Unit, target: Target) -> Iterator[Report]:
    if unit.program.language != "opencl":
        for cast in filter(_cpp_casts.is_checkable, unit.analysis(pointer_casts)):
            yield from _in_cpp(unit, cast)
        return
    yield from refused_conversions(unit)
    implicit = (node for each in unit.warnings(*_IMPLICIT) for node in conversions_at(unit, each))
    for conversion in dict.fromkeys(implicit):
        yield from _implicit(unit, conversion)
    for cast in unit.analysis(pointer_casts):
        yield from _explicit(unit, target, cast) if is_conversion(cast) else through_integer(cast)


def _in_cpp(unit: Unit, cast: Node) -> Iterator[Report]:
    fault = None if _cpp_casts.is_customary(cast) else _type_fault(unit, cast)
    if not fault and (excess := _cpp_casts.misalignment(cast)):
        fault = f"turns {_change(cast)} at {excess} bytes past a multiple of {pointee(cast.type).alignment}"
    if fault:
        yield Report(cast.span, "warning", f"this cast {'drops `const` and ' * drops_const(cast)}{fault}")
    elif drops_const(cast):
        yield _dropping_const(unit, cast)


def _dropping_const(unit: Unit, cast: Node) -> Report:
    fix, notes = add_const(unit, cast.operand)
    change = "" if keeps_pointee(cast) else f" and turns {_change(cast)}"
    return Report(cast.span, "warning", f"this cast drops `const`{change}", notes, fix)


def _explicit(unit: Unit, target: Target, cast: Node) -> Iterator[Report]:
    fault = _type_fault(unit, cast) or _alignment_fault(unit, cast)
    loses_const = drops_const(cast)
    if fault:
        # Without 8-bit integers, clspv fails on a `vloadn` of bytes as it does on the cast.
        can_fix = target.int8 or pointee(cast.operand.type).scalar.size > 1
        fix = typed_access(unit, cast) if can_fix else None
        note = Remark("not fixed: no `vloadn`, `vstoren` or `as_type` is certain to mean the same here")
        message = f"this cast {'drops `const` and ' * loses_const}{fault}"
        yield Report(cast.span, "warning", message, () if fix else (note,), fix)
    elif loses_const:
        yield _dropping_const(unit, cast)


def _type_fault(unit: Unit, cast: Node) -> str | None:
    have, want = pointee(cast.operand.type), pointee(cast.type)
    if have.identity == want.identity or is_raw(have) or is_raw(want):
        return None
    if want.is_vector and want.count == 3 and want.size != have.size:
        return f"turns {_change(cast)}, which takes the room of four elements"
    if is_alike(have, want) or (have.size == want.size and _serves_atomics(cast)):
        return None
    sizes = f", of {want.size} bytes and not {have.size}" if want.size != have.size else ""
    return f"reads `{_name(have)}` data as `{_name(want)}`{sizes}"


def _alignment_fault(unit: Unit, cast: Node) -> str | None:
    have, want = pointee(cast.operand.type), pointee(cast.type)
    if have.kind == TypeKind.VOID or want.alignment <= max(have.alignment, 1):
        return None
    known = unit.analysis(HostAddresses if is_raw(have) else Addresses).alignment(cast.operand)
    if known >= want.alignment:
        return None
    return (
        f"turns {_change(cast)}, which needs an address that is a multiple of {want.alignment}; "
        f"this one is only known to be a multiple of {known}"
    )


def _implicit(unit: Unit, conversion: Node) -> Iterator[Report]:
    have, want = pointee(conversion.operand.type), pointee(conversion.type)
    parent = conversion.parent
    if keeps_pointee(conversion) or parent is None or parent.kind == Kind.BINARY:
        return
    fix, note = None, Remark("not fixed: only the author knows which type is right")
    if TypeKind.VOID in (have.kind, want.kind):
        # clang gives `?:` the type `void *` if its arms point to different types.
        arms = [arm.written.type for arm in parent.children[1:]] if parent.kind == Kind.CONDITIONAL else []
        names = {_name(pointee(arm)): None for arm in arms if is_pointer(arm)}
        if len(names) == 2 and "void" not in names and conversion is parent.children[-1]:
            message = f"the arms of this `?:` point to `{'` and to `'.join(names)}`"
            yield Report(parent.span, driver_severity(unit), message, (note,))
        return
    base = base_pointer(conversion.operand)
    if base.kind == Kind.CAST and is_conversion(base) and not keeps_pointee(base):
        # Another cast on top would hide that the first one is wrong.
        note = Remark(f"not fixed: after this cast, offsets count in `{_name(have)}`", base.span)
    elif is_alike(have, want) or is_raw(have) or is_raw(want):
        fix = _written_cast(unit, conversion)
        note = Remark("not fixed: a macro or a build option has a part in the types or the text")
    message = f"this turns {_change(conversion)} without a cast, which some compilers refuse"
    yield Report(conversion.span, driver_severity(unit), message, () if fix else (note,), fix)


def _written_cast(unit: Unit, conversion: Node) -> Fix | None:
    want, value = conversion.type.element, conversion.operand.written
    span = unit.spellings.only(value)
    if (
        not span
        or is_pointer(want)
        or not re.fullmatch(r"[\w ]+", want.spelling)
        or not is_same_in_every_build(unit, want)
    ):
        return None
    # The cast keeps a `const` that the conversion drops, so that dropped-const still reports it.
    cast = f"({'const ' * drops_const(conversion)}{want.spelling} *)".encode()
    if value.kind in (Kind.BINARY, Kind.ASSIGN, Kind.CONDITIONAL):
        return Fix("write the cast out", (Edit.before(span, cast + b"("), Edit.after(span, b")")))
    return Fix("write the cast out", (Edit.before(span, cast),))


def _serves_atomics(cast: Node) -> bool:
    """There are no atomics for floats, so their bits are exchanged as integers."""
    user = cast.user
    if user and user.kind == Kind.CALL and user.name.startswith(("atomic_", "atom_")):
        return True
    pointers = [cast, cast.operand, *([user] if user and is_pointer(user.type) else [])]
    return any(each.type.element.volatile or "_Atomic" in each.type.element.identity for each in pointers)


def _change(conversion: Node) -> str:
    have, want = pointee(conversion.operand.type), pointee(conversion.type)
    return f"a pointer to `{_name(have)}` into one to `{_name(want)}`"


def _name(type: Type) -> str:
    return _QUALIFIER.sub("", type.spelling)


RULE = Rule("pointer-cast", check, fixable=True, languages=EVERY_LANGUAGE)
