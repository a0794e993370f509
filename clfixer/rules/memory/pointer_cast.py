"""Finds a pointer cast that reads data as another type, or at an address that may be misaligned for it."""

import re
from collections.abc import Iterator

from clfixer.analysis.pointers.alignment import Addresses, HostAddresses
from clfixer.analysis.syntax.obstacle import Obstacle
from clfixer.analysis.syntax.pointer_types import (
    base_pointer,
    conversions_at,
    drops_const,
    is_conversion,
    is_pointer,
    keeps_pointee,
    pointee,
)
from clfixer.analysis.syntax.type_layout import is_alike, is_raw
from clfixer.analysis.syntax.type_mentions import pointer_casts
from clfixer.core.language import EVERY_LANGUAGE
from clfixer.edits.adding_const import add_const
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.edits.qualifiers import space_word
from clfixer.edits.typed_access import typed_access
from clfixer.frontend import Kind, Node, Type, TypeKind, Unit
from clfixer.rules.diagnostics import driver_severity, errors_with
from clfixer.rules.memory import _cpp_casts
from clfixer.rules.memory._address_spaces import refusal, through_integer
from clfixer.rules.rule import Cure, Report, Rule, report
from clfixer.targets import Target

_IMPLICIT = ("-Wincompatible-pointer-types", "-Wpointer-sign", "-Wpointer-type-mismatch")
_PLAIN_CAST = re.compile(rb"\([\w\s]+\*\s*\)")
_QUALIFIER = re.compile(r"\b(?:const|volatile|__global|__local|__constant|__private|__generic) ")


def check(unit: Unit, target: Target) -> Iterator[Report]:
    is_opencl = unit.program.language == "opencl"
    if is_opencl:
        yield from (refusal(unit, error) for error in errors_with(unit, "changes address space of"))
        implicit = (node for each in unit.warnings(*_IMPLICIT) for node in conversions_at(unit, each))
        for conversion in dict.fromkeys(implicit):
            yield from _implicit(unit, conversion)
    for cast in unit.analysis(pointer_casts):
        if is_conversion(cast) if is_opencl else _cpp_casts.is_checkable(cast):
            yield from _explicit(unit, target, cast, is_opencl)
        elif is_opencl:
            yield from through_integer(cast)


def _explicit(unit: Unit, target: Target, cast: Node, is_opencl: bool) -> Iterator[Report]:
    fault = (_type_fault(unit, cast) or _alignment_fault(unit, cast)) if is_opencl else _cpp_fault(unit, cast)
    message = f"this cast {'drops `const` and ' * drops_const(cast)}{fault}"
    if fault and is_opencl:
        # Without 8-bit integers, clspv fails on a `vloadn` of bytes as it does on the cast.
        fix = typed_access(unit, cast) if target.int8 or pointee(cast.operand.type).scalar.size > 1 else None
        note = "not fixed: no `vloadn`, `vstoren` or `as_type` is certain to mean the same here"
        yield report(cast.span, "warning", message, fix or note)
    elif fault:
        yield Report(cast.span, "warning", message)
    elif drops_const(cast):
        change = "" if keeps_pointee(cast) else f" and turns {_change(cast)}"
        yield report(cast.span, "warning", f"this cast drops `const`{change}", add_const(unit, cast.operand))


def _cpp_fault(unit: Unit, cast: Node) -> str | None:
    fault = None if _cpp_casts.is_customary(cast) else _type_fault(unit, cast)
    if not fault and (excess := _cpp_casts.misalignment(unit, cast)):
        return f"turns {_change(cast)} at {excess} bytes past a multiple of {pointee(cast.type).alignment}"
    return fault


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
    need = f"turns {_change(cast)}, which needs an address that is a multiple of {want.alignment}"
    return f"{need}; this one is only known to be a multiple of {known}" if known < want.alignment else None


def _implicit(unit: Unit, conversion: Node) -> Iterator[Report]:
    have, want = pointee(conversion.operand.type), pointee(conversion.type)
    parent = conversion.parent
    if keeps_pointee(conversion) or parent is None or parent.kind == Kind.BINARY:
        return
    cure: Cure = "not fixed: only the author knows which type is right"
    if TypeKind.VOID in (have.kind, want.kind):
        # clang gives `?:` the type `void *` if its arms point to different types.
        arms = [arm.written.type for arm in parent.children[1:]] if parent.kind == Kind.CONDITIONAL else []
        names = {_name(pointee(arm)): None for arm in arms if is_pointer(arm)}
        if len(names) == 2 and "void" not in names and conversion is parent.children[-1]:
            message = f"the arms of this `?:` point to `{'` and to `'.join(names)}`"
            yield report(parent.span, driver_severity(unit), message, cure)
        return
    base = base_pointer(conversion.operand)
    if base.kind == Kind.CAST and is_conversion(base) and not keeps_pointee(base):
        # Another cast on top would hide that the first one is wrong.
        cure = Obstacle(f"after this cast, offsets count in `{_name(have)}`", base)
    elif is_alike(have, want) or is_raw(have) or is_raw(want):
        cure = _written_cast(unit, conversion)
    message = f"this turns {_change(conversion)} without a cast, which some compilers refuse"
    yield report(conversion.span, driver_severity(unit), message, cure)


def _written_cast(unit: Unit, conversion: Node) -> Fix | str:
    want, value = conversion.type.element, conversion.operand.written
    span = unit.spellings.only(value)
    if not span or is_pointer(want) or not re.fullmatch(r"[\w ]+", want.spelling):
        return "not fixed: a macro writes this value, or the type has no plain name"
    outer = unit.spellings.only(value.bare) if value.bare.kind == Kind.CAST else None
    old = _PLAIN_CAST.match(outer.code) if outer else None
    # The cast keeps a `const` that the conversion drops, so that dropped-const still reports it.
    type = b"const " * drops_const(conversion) + _spelled(unit, want, old[0] if old else b"")
    cast = b"(%s *)" % type
    if outer and old:
        edit = Edit(outer._replace(end=outer.start + old.end()), cast)
        return Fix("cast to the type that receives it", (edit,), basis=Basis.DECLARATIONS)
    edits: tuple[Edit, ...] = (Edit.before(span, cast),)
    if value.kind in (Kind.BINARY, Kind.ASSIGN, Kind.CONDITIONAL):
        edits = (Edit.before(span, cast + b"("), Edit.after(span, b")"))
    return Fix("write the cast out", edits, basis=Basis.DECLARATIONS)


def _spelled(unit: Unit, type: Type, old_cast: bytes) -> bytes:
    """With the address space as the cast that it replaces, or else the file, writes it."""
    space = type.space.encode()
    written = re.search(rb"\b(?:__)?%s " % space, old_cast)
    word = written[0] if written else space_word(unit, type.space) + b" "
    is_default = type.space == ("generic" if unit.program.options.version >= 200 else "private")
    return type.spelling.encode().replace(b"__%s " % space, b"" if is_default else word)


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
