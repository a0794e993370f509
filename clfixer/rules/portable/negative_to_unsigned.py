from collections.abc import Iterator

from clfixer.analysis.values.signs import negative_source
from clfixer.edits.edit import Edit, Fix, Remark
from clfixer.frontend.search import Prefilter
from clfixer.frontend.tree import Kind, Node, TypeKind
from clfixer.frontend.unit import Unit
from clfixer.rules.operands import own_text
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

_OPTIONS = ("-Wfloat-conversion", "-Wliteral-conversion", "-Wfloat-overflow-conversion")
_TYPE = rb"\s*+(?:u(?:int|char|short|long|nsigned[\w ]*)|size_t%s)\s*"
_CONVERT = Prefilter.pattern(
    rb"convert_u(?:int|char|short|long)\d*(?:_rt[enpz])?\b", loosely=rb"convert_(?:u|\b)"
)
_NAMES = {1: "uchar", 2: "ushort", 4: "uint", 8: "ulong"}
_ASSUMPTION = "a negative value is meant to give 0, and not to wrap round"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for node in dict.fromkeys(_candidates(unit)):
        is_call = node.kind == Kind.CALL and node.name.startswith("convert_u") and "_sat" not in node.name
        if not (is_call or node.kind in (Kind.CAST, Kind.IMPLICIT)) or not node.children:
            continue
        to, value = node.type.scalar, node.operand
        if to.kind != TypeKind.INTEGER or to.signed or value.type.scalar.kind != TypeKind.FLOAT:
            continue
        if source := negative_source(unit, value):
            message = "a float that may be negative becomes unsigned: some devices wrap round, some give 0"
            notes = (Remark("it may become negative here", source.span),) * (
                not node.span.encloses(source.span)
            )
            yield Report(node.span, "warning", message, notes, _fix(unit, node))


def _candidates(unit: Unit) -> Iterator[Node]:
    for warning in unit.warnings(*_OPTIONS):
        if "to 'u" in warning.message or "'unsigned" in warning.message:
            yield from unit.nodes_at(warning.span)
    aliases = "".join(
        f"|{node.name}"
        for node in unit.declarations
        if node.kind == Kind.TYPEDEF and node.type.kind == TypeKind.INTEGER and not node.type.signed
    )
    type = _TYPE % aliases.encode()
    yield from unit.search(Prefilter.pattern(rb"\(%s\)" % type, loosely=rb"[(,](?:%s[,)]|\s*u\s*##)" % type))
    if unit.may_contain(_CONVERT):
        yield from unit.search(_CONVERT)


def _fix(unit: Unit, node: Node) -> Fix | None:
    description = "convert with saturation"
    if node.kind == Kind.CALL:
        name = unit.spellings.plain(node.children[0])
        stem, rounds, mode = node.name.partition("_rt")
        return name and Fix(description, (Edit(name, f"{stem}_sat{rounds}{mode}".encode()),), _ASSUMPTION)
    whole, value = own_text(unit, node), own_text(unit, node.operand)
    if not whole or not value or not whole.encloses(value) or node.type.kind == TypeKind.VECTOR:
        return None
    opening, closing = (
        ("", b"") if node.operand.kind == Kind.PAREN and value.text[:1] == b"(" else ("(", b")")
    )
    call = Edit(
        whole._replace(end=value.start), f"convert_{_NAMES.get(node.type.size)}_sat{opening}".encode()
    )
    return Fix(description, (call, Edit.after(value, closing)), _ASSUMPTION)


RULE = Rule("negative-to-unsigned", check, fixable=True, warnings=_OPTIONS)
