"""Finding the text and the operands of expressions, also of those that clang refused."""

from clfixer.edits.edit import Edit
from clfixer.frontend import lexer
from clfixer.frontend.tree import Kind, Node, Span, Type, TypeKind
from clfixer.frontend.unit import Diagnostic, Unit
from clfixer.rules.clang_warnings import quoted_name
from clfixer.targets import Target

_NUMBER_TYPES = {"cl_khr_fp64": 8, "cl_khr_fp16": 2}
_TIGHT = (Kind.NAME, Kind.INTEGER, Kind.LITERAL, Kind.PAREN, Kind.CALL, Kind.SUBSCRIPT, Kind.MEMBER)


def is_float(type: Type, size: int) -> bool:
    return type.scalar.kind == TypeKind.FLOAT and type.scalar.size == size


def refused_at(unit: Unit, error: Diagnostic) -> list[Node]:
    """The refused operations with sound operands that an error may be about. A macro may hold several."""
    return [
        node
        for node in unit.nodes_at(error.span)
        if node.kind == Kind.OTHER
        and len(node.children) > 1
        and all(child.type.identity != "<dependent type>" for child in node.children)
    ]


def refused_arguments(unit: Unit, error: Diagnostic) -> list[list[Node]]:
    """Of each call of the function that the error names."""
    name = quoted_name(error).encode()
    calls = ((node.children[0].spelled_at, node.arguments) for node in refused_at(unit, error))
    return [found for (file, at), found in calls if file and Span.of_token(file, at).text == name]


def missing_number_type(unit: Unit, error: Diagnostic, target: Target) -> str | None:
    """The extension for an operand's type, if the target lacks it: then no built-in takes that operand."""
    types = [operand.type for node in refused_at(unit, error) for operand in node.children]
    needed = (name for name, size in _NUMBER_TYPES.items() if any(is_float(each, size) for each in types))
    return next(filter(target.lacks, needed), None)


def own_text(unit: Unit, node: Node) -> Span | None:
    """Like `Spellings.only`, which cannot follow macros through a function that has errors."""
    if span := unit.spellings.only(node):
        return span
    span = node.span
    code = span.code
    is_balanced = code.count(b"(") == code.count(b")") and code.count(b"[") == code.count(b"]")
    if not is_balanced or b"#" in code or span.start != node.start:
        return None
    # A macro at either end may reach beyond the expression, unless it is a single value.
    ends = {word[0] for word in lexer.WORD.finditer(code) if not word.start() or word.end() == len(code)}
    return span if all(_is_value(unit, word) for word in ends) else None


def _is_value(unit: Unit, word: bytes) -> bool:
    for definition in unit.macros.definitions.get(word, ()):
        body = definition.body.strip()
        tokens = lexer.tokens(body, 0, len(body))
        is_bracketed = body.startswith(b"(") and lexer.closing_bracket(body, 0) == len(body)
        is_number = len(tokens) == 1 + body.startswith(b"-") and not lexer.WORD.match(tokens[-1].text)
        if definition.body.startswith(b"(") or not (is_bracketed or is_number):
            return False
    return True


def casting(unit: Unit, node: Node, type_name: str) -> list[Edit] | None:
    span = own_text(unit, node)
    if span is None:
        return None
    if node.kind in _TIGHT:
        return [Edit.before(span, f"({type_name})".encode())]
    return [Edit.before(span, f"({type_name})(".encode()), Edit.after(span, b")")]
