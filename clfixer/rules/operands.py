"""Finds the operands and the text of expressions that clang refused, of which its tree keeps only parts."""

from clfixer.analysis.syntax.source_text import outer_tokens, token_at
from clfixer.edits.edit import Edit
from clfixer.frontend import Diagnostic, Kind, Node, Span, Unit, lexer
from clfixer.rules.diagnostics import quoted_name
from clfixer.targets import Target

_NUMBER_TYPES = {"cl_khr_fp64": 64, "cl_khr_fp16": 16}
_INVALID = "<dependent type>"
_POSTFIX = (Kind.NAME, Kind.INTEGER, Kind.LITERAL, Kind.PAREN, Kind.CALL, Kind.SUBSCRIPT, Kind.MEMBER)


def refused_at(unit: Unit, error: Diagnostic) -> list[Node]:
    """The refused operations with valid operands that an error may be about. A macro may hold several."""
    refused = (node for node in unit.nodes_at(error.span) if node.kind == Kind.OTHER and node.children[1:])
    return [node for node in refused if all(each.type.identity != _INVALID for each in node.children)]


def refused_arguments(unit: Unit, error: Diagnostic) -> list[list[Node]]:
    """Of each refused call of the function that the error names."""
    name = quoted_name(error)
    return [node.arguments for node in refused_at(unit, error) if _may_name(node.children[0].bare, name)]


def _may_name(callee: Node, name: str) -> bool:
    """An unresolved overload has no name in the tree. One that `##` makes has no text either."""
    file, at = callee.spelled_at
    return token_at(file, at).text == name.encode() if file else "<overloaded" in callee.type.identity


def missing_number_type(unit: Unit, error: Diagnostic, target: Target) -> str | None:
    """The extension for an operand's type, if the target lacks it: then no built-in takes that operand."""
    types = [operand.type for node in refused_at(unit, error) for operand in node.children]
    needed = (name for name, bits in _NUMBER_TYPES.items() if any(each.float_bits == bits for each in types))
    return next(filter(target.lacks, needed), None)


def own_text(unit: Unit, node: Node) -> Span | None:
    """Text that is the expression alone. Unlike `Spellings.only`, it may be in a function with errors."""
    if span := unit.spellings.only(node):
        return span
    span = node.span
    outer = next((up for up in node.ancestors() if up.kind != Kind.IMPLICIT), None)
    if span.start != node.start or b"#" in span.code or (node.from_macro and outer and outer.span == span):
        return None
    parts = list(outer_tokens(*span))
    if not parts or parts[-1].end != span.end or parts[-1].text in (b")", b"]", b"}"):
        return None
    # A macro at either end may reach beyond the expression, unless it is a single value.
    last = [token for token in parts if token.text != b"("][-1:]
    return span if all(_is_value(unit, token.text) for token in (parts[0], *last)) else None


def _is_value(unit: Unit, word: bytes) -> bool:
    """Whether the word is no macro, or one without parameters for a number or for text in brackets."""
    for each in unit.macros.definitions.get(word, ()):
        text = each.replacement
        texts = lexer.token_texts(text)
        is_bracketed = texts[:1] == [b"("] and lexer.closing_bracket(text, 0) == len(text)
        is_number = len(texts) == 1 + (texts[:1] == [b"-"]) and not lexer.WORD.match(texts[-1])
        if each.parameters or not (is_bracketed or is_number):
            return False
    return True


def casting(unit: Unit, node: Node, type_name: str) -> list[Edit | None]:
    """The edits that put a cast in front of an expression, for `Fix.of_all`."""
    span = own_text(unit, node)
    if span is None:
        return [None]
    if node.kind in _POSTFIX:
        return [Edit.before(span, f"({type_name})".encode())]
    return [Edit.before(span, f"({type_name})(".encode()), Edit.after(span, b")")]
