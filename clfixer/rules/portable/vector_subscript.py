import re
from collections.abc import Iterator

from clfixer.edits.edit import Edit, Fix
from clfixer.frontend import lexer
from clfixer.frontend.search import Prefilter, finder
from clfixer.frontend.tree import Kind, Node, Span, TypeKind
from clfixer.frontend.unit import Unit
from clfixer.rules.clang_errors import device_severity, report
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

# For the text backwards, where a bracket is followed by what it applies to.
_SUBSCRIPTED = re.compile(rb"\[\s*(\w+(?:\s*(?:\.|>-))?|\S)")
_POINTER_OR_ARRAY = re.compile(rb"(?:\*\s*|restrict\s+|\*\s*const\s+)\Z")
_BRACKETS = finder(rb"\[")
_LOOK_BACK = 16


def check(unit: Unit, target: Target) -> Iterator[Report]:
    if target.vector_subscripts:
        return
    vectors = {
        node.name.encode()
        for node in unit.declarations
        if node.kind == Kind.VARIABLE and node.type.kind == TypeKind.VECTOR
    }
    prefilter = Prefilter(
        lambda code, start, end: _doubtful_brackets(code, start, end, vectors), loosely=_BRACKETS
    )
    for node in unit.search(prefilter):
        if node.kind == Kind.SUBSCRIPT and node.children[0].type.kind == TypeKind.VECTOR:
            message = "a subscript on a vector is an extension of clang's, which other compilers refuse"
            advice = (
                "not fixed: name the component, as in `.s0`; for a run-time index, `vstoren` into an array"
            )
            yield report(node.span, device_severity(target), message, _fix(unit, node) or advice)


def _doubtful_brackets(code: bytes, start: int, end: int, vectors: set[bytes]) -> list[int]:
    """Each `[`, leaving out those after a name that the function first mentions as a pointer or an array."""
    if code.find(b"[", start, end) < 0:
        return []
    backwards = code[start:end][::-1]
    doubtful = {
        each
        for each in set(_SUBSCRIPTED.findall(backwards))
        if code[end - 1] != ord("}") or each[::-1] in vectors or not _is_array(code, each[::-1], start, end)
    }
    matches = _SUBSCRIPTED.finditer(backwards) if doubtful else ()
    return sorted(end - 1 - match.start() for match in matches if match[1] in doubtful)


def _is_array(code: bytes, name: bytes, start: int, end: int) -> bool:
    first = next(lexer.mentions(code, name, start, end), None) if name[0] in lexer.WORD_BYTES else None
    return first is not None and (
        code.startswith(b"[", first + len(name))
        or _POINTER_OR_ARRAY.search(code, max(first - _LOOK_BACK, 0), first) is not None
    )


def _fix(unit: Unit, subscript: Node) -> Fix | None:
    vector, index = subscript.children
    file, at = index.spelled_at
    lane = index.constant
    if index.kind != Kind.INTEGER or file is None or lane is None or lane >= vector.type.count:
        return None
    opening = len(file.code[:at].rstrip()) - 1
    rest = re.compile(rb"\w+\s*\]").match(file.code, at)
    if rest is None or file.code[opening] != ord("["):
        return None
    directive = file.directive_at(at)
    if directive and unit.is_hidden_in_skipped_code(lexer.WORD.findall(directive.rest)[0].decode()):
        return None  # That code may give the macro an array.
    return Fix(f"write `.s{lane:x}`", (Edit(Span(file, opening, rest.end()), b".s%x" % lane),))


RULE = Rule("vector-subscript", check, fixable=True)
