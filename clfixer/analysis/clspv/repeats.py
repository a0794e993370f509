"""Divisions that a generator wrote hundreds of times, found from the text so that one stands for all."""

import re
from functools import cache, partial

from clfixer.analysis.dataflow.def_use import is_never_changed
from clfixer.frontend import lexer
from clfixer.frontend.tree import Node
from clfixer.frontend.unit import Unit

# From the bracket of `(1*me + 0)/5`. What stands before it must bind less tightly than the division.
_DIVISION = re.compile(rb"(?:(?<=[(\[,=])|(?<=[^+]\+ )|(?<== ))\([\w +*]+\)[/%]\d+(?![\w.\[(])")
_TEST = re.compile(rb"[<>]|==|!=")
_STATEMENT_END = re.compile(rb"[;{]")


def group_repeats(unit: Unit, function: Node, signs: list[int]) -> dict[int, list[int]]:
    """Division signs by offset, each with the later ones that surely have the same operands.

    Those of unsigned parameters by a power of two, which are shifts and masks, may be left out.
    """
    file, start, end = function.span
    if file.directives_in(start, end):
        return {sign: [] for sign in signs}
    code = file.code
    is_steady = cache(partial(_steady_parameter, unit, function))
    groups: dict[int, list[int]] = {}
    first: dict[bytes, int | None] = {}
    shifts: set[bytes | None] = set()
    for sign in signs:
        match = _DIVISION.match(code, code.rfind(b"(", start, sign)) if code[sign - 1] == ord(")") else None
        text = match[0] if match and match.end() > sign else None
        if text and text not in first:
            first[text] = sign if all(map(is_steady, lexer.WORD.findall(text))) else None
            if first[text] and _is_shift(function, text):
                shifts.add(text)
        if text in shifts:
            continue
        leader = first[text] if text else None
        if leader is None or leader == sign:
            groups[sign] = []
        else:
            groups[leader].append(sign)
    return groups


def _is_shift(function: Node, text: bytes) -> bool:
    dividend, _, divisor = text.rpartition(b")")
    if divisor[1:2] == b"0" or int(divisor[1:20]).bit_count() != 1:
        return False
    names = {word.decode("utf-8", "replace") for word in lexer.WORD.findall(dividend)}
    types = {each.name: each.type for each in function.parameters if each.name in names}
    return all(
        name in types and types[name].integer_bits >= 32 and not types[name].scalar.signed for name in names
    )


def _steady_parameter(unit: Unit, function: Node, word: bytes) -> bool:
    """Whether it names a parameter that nothing in the body changes, compares or hides."""
    name = word.decode("utf-8", "replace")
    if not any(parameter.name == name for parameter in function.parameters):
        return False
    file, start, end = function.span
    for test in _TEST.finditer(file.code, start, end):
        around = file.code.rfind(b";", start, test.start()) + 1 or start
        stop = _STATEMENT_END.search(file.code, test.end(), end)
        if any(lexer.mentions(file.code, word, around, stop.start() if stop else end)):
            return False
    changed = (not is_never_changed(unit, each) for each in function.parameters if each.name == name)
    return b"switch" not in function.span.code and not any(changed)
