from collections.abc import Iterator

from clfixer.analysis.pointers import conversions_at, drops_const, keeps_pointee, pointee
from clfixer.frontend.tree import Kind, Node, TypeKind
from clfixer.frontend.unit import Unit
from clfixer.rules._adding_const import add_const
from clfixer.rules._rule import Remark, Report, Rule
from clfixer.rules._warnings import driver_severity, warnings_of
from clfixer.targets import Target

_OPTION = "-Wincompatible-pointer-types-discards-qualifiers"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    seen: set[Node] = set()
    for diagnostic in warnings_of(unit, _OPTION):
        dropping = [each for each in conversions_at(unit, diagnostic) if _drops_only_const(each)]
        if not dropping:
            # `volatile`, or a qualifier behind a second pointer.
            note = Remark(
                "not fixed: only a `const` on what the pointer itself points to can be carried along"
            )
            yield Report(diagnostic.span, driver_severity(unit), diagnostic.message, (note,))
        for conversion in dropping:
            if conversion not in seen:
                seen.add(conversion)
                fix, notes = add_const(unit, conversion)
                message = f"this points to `const`, which is lost by {_receiver(conversion)}"
                yield Report(conversion.span, driver_severity(unit), message, notes, fix)


def _drops_only_const(conversion: Node) -> bool:
    kinds = pointee(conversion.type).kind, pointee(conversion.operand.type).kind
    return drops_const(conversion) and (keeps_pointee(conversion) or TypeKind.VOID in kinds)


def _receiver(conversion: Node) -> str:
    parent = conversion.parent
    if parent and parent.kind == Kind.CALL:
        return f"passing it to `{parent.name}`"
    if parent and parent.kind == Kind.RETURN:
        return "returning it"
    named = parent.children[0].bare if parent and parent.kind == Kind.ASSIGN else parent
    return f"storing it in `{named.name}`" if named and named.name else "storing it"


RULE = Rule("dropped-const", check, fixable=True)
