"""Finds a negative float that is made unsigned, which wraps on some devices and gives 0 on others."""

from collections.abc import Iterator

from clfixer.analysis.syntax.source_text import blank_before, token_at
from clfixer.analysis.syntax.type_mentions import type_names
from clfixer.analysis.values.signs import negative_source
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.frontend import Kind, Node, Prefilter, TypeKind, Unit
from clfixer.frontend.builtins.families import UNSIGNED_TYPES, conversions, vector_types
from clfixer.rules.operands import own_text
from clfixer.rules.rule import Remark, Report, Rule
from clfixer.targets import Target

_OPTIONS = ("-Wfloat-conversion", "-Wliteral-conversion", "-Wfloat-overflow-conversion")
_CONVERSIONS = conversions(*UNSIGNED_TYPES, *vector_types(*UNSIGNED_TYPES))
_QUALIFIERS = ("const", "volatile", "private", "__private")
_UNSIGNED = Prefilter.word("unsigned").preceded_by("(", "char", "short", "int", "long", *_QUALIFIERS)
_OTHER_CONVERSIONS = Prefilter.word("convert_u*") | _UNSIGNED
_ASSUMPTION = "a negative value is meant to give 0, and not to wrap round"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for node in dict.fromkeys(_candidates(unit)):
        value = node.operand
        if node.type.scalar.kind != TypeKind.INTEGER or node.type.scalar.signed or not value.type.float_bits:
            continue
        if source := negative_source(unit, value):
            message = "a float that may be negative becomes unsigned: some devices wrap round, some give 0"
            cause = Remark("it may become negative here", source.span)
            notes = () if node.span.encloses(source.span) else (cause,)
            edits = _saturating(unit, node)
            fix = Fix.of_all("convert with saturation", edits, _ASSUMPTION, basis=Basis.DECLARATIONS)
            yield Report(node.span, "warning", message, notes, fix)


def _candidates(unit: Unit) -> Iterator[Node]:
    """Conversions, among them all from a float to an unsigned type. clang warns of the implicit ones."""
    for warning in unit.warnings(*_OPTIONS):
        if "'u" in warning.message:  # It names an unsigned type, if only after "aka".
            yield from (node for node in unit.nodes_at(warning.span) if node.kind == Kind.IMPLICIT)
    aliases = type_names(unit, lambda type: type.kind == TypeKind.INTEGER and not type.signed)
    types = Prefilter.word(*UNSIGNED_TYPES, "size_t", "uintptr_t", *aliases)
    for node in unit.search(types.followed_by(")", "(", *_QUALIFIERS) | _OTHER_CONVERSIONS):
        is_call = node.kind == Kind.CALL and node.name in _CONVERSIONS
        if is_call or (node.kind == Kind.CAST and node.children):
            yield node


def _saturating(unit: Unit, node: Node) -> list[Edit | None]:
    if node.kind == Kind.CALL:
        name = unit.spellings.plain(node.children[0])
        stem, rounds, mode = node.name.partition("_rt")
        return [name and Edit(name, f"{stem}_sat{rounds}{mode}".encode())]
    whole, value = own_text(unit, node), own_text(unit, node.operand)
    if not whole or not value or not whole.encloses(value) or node.type.is_vector:
        return []
    has_brackets = node.operand.kind == Kind.PAREN and token_at(value.file, value.start).text == b"("
    opening, closing = ("", b"") if has_brackets and node.operand.bare.operator != "," else ("(", b")")
    text = blank_before(whole) + f"convert_{node.type.opencl_name}_sat{opening}".encode()
    return [Edit(whole._replace(end=value.start), text), Edit.after(value, closing)]


RULE = Rule("negative-to-unsigned", check, fixable=True, warnings=_OPTIONS)
