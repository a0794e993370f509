"""Tells what kind of thing a name is in all builds, where `#if` and `-D` choose among its definitions.

A macro that the host sets is taken to stay a number or a number type if it is one today. If it is a
function's name it may become any other, and if it is empty or names a variable, any code.
"""

from collections.abc import Set
from itertools import accumulate

from clfixer.analysis.syntax.source_text import macros_with
from clfixer.analysis.syntax.statement_index import StatementIndex
from clfixer.core.lazy import LazyTable, lazy
from clfixer.frontend import Kind, Unit, lexer
from clfixer.frontend.builtins.families import NUMBER_TYPES, vector_types
from clfixer.frontend.conditions import Conditions
from clfixer.frontend.statements import Statement, opens_declaration

_TYPE_WORDS = frozenset(map(str.encode, (*NUMBER_TYPES, *vector_types(*NUMBER_TYPES), "signed", "unsigned")))


class Alternatives:
    """Get it with `unit.analysis`."""

    def __init__(self, unit: Unit) -> None:
        self._unit, self._macros = unit, unit.macros.definitions
        self._index = unit.analysis(StatementIndex)
        self._number_types: dict[bytes, bool] = dict.fromkeys(_TYPE_WORDS - self._macros.keys(), True)
        self.is_number = LazyTable(self._is_number)
        """Whether a macro is always arithmetic on numbers and on other macros, which need their own test."""
        unit.scratch.append(vars(self))

    def is_number_type(self, name: bytes) -> bool:
        """Whether it always stands for a scalar or a vector, with no qualifier."""
        if name not in self._number_types:
            self._number_types[name] = False  # For a cycle.
            texts = [lexer.token_texts(each.body) for each in self._macros.get(name, ())]
            if any(node.kind == Kind.TYPEDEF for node in self._index.named(name, ())):
                mentions = self._index.mentions(name)
                texts += [each.texts[1:-2] for each, at in mentions if _defines_type(each, at, name)]
            is_each = (each and all(map(self.is_number_type, each)) for each in texts)
            self._number_types[name] = bool(texts) and all(is_each)
        return self._number_types[name]

    @lazy
    def pasting(self) -> Set[bytes]:
        """The macros that use `##`, by which a number can choose a name."""
        return self._unit.macros.leading_to(macros_with(self._unit, lambda texts: b"##" in texts))

    @lazy
    def declaring(self) -> Set[bytes]:
        """The macros that may declare a name for the text after their use."""
        return self._unit.macros.leading_to(macros_with(self._unit, _leaves_declaration))

    @lazy
    def unbalanced(self) -> Set[bytes]:
        """The macros that open or close a block, so that the text does not show what controls what."""
        return macros_with(self._unit, lambda texts: texts.count(b"{") != texts.count(b"}"))

    @lazy
    def any_function(self) -> list[bytes]:
        """The macros by which the host may call any function."""
        given = (name for name in self._macros if not self.is_number[name] and self._may_be_given(name))
        return [name for name in given if not self.is_number_type(name)]

    @lazy
    def any_code(self) -> list[bytes]:
        """Those by which it may use any variable or macro too."""
        return [name for name in self.any_function if self._is_code(name)]

    def _may_be_given(self, macro: bytes) -> bool:
        """An input, or a macro that only one branch defines although the code around that branch uses it."""
        conditions = self._unit.analysis(Conditions)
        if macro in conditions.all_inputs:
            return True
        branch, *others = {each.span and conditions.branch_at(*each.span[:2]) for each in self._macros[macro]}
        if others or not branch or not conditions.inputs[branch]:
            return False
        around = {None, *branch.chain()} - {branch}
        return any(conditions.branch_at(*place) in around for place in self._index.places(macro))

    def _is_code(self, macro: bytes) -> bool:
        scopes = {self._index.scope(statement) for statement, _ in self._index.mentions(macro)}
        for each in self._macros[macro]:
            words = lexer.words_in(each.replacement) - each.parameters
            named = (node for word in words for scope in scopes for node in self._index.named(word, scope))
            if not each.replacement or b";" in each.replacement or any(node.owner for node in named):
                return True
        return False

    def _is_number(self, macro: bytes) -> bool:
        for each in self._macros.get(macro, ()):
            texts = lexer.token_texts(each.body) if each.body or each.span else [b"1"]  # `-DN` gives 1.
            names = set(filter(lexer.WORD.fullmatch, texts))
            has_operand = any(map(lexer.WORD_OR_NUMBER.search, texts)) and (not names or len(texts) > 1)
            if not has_operand or each.body.startswith(b"(") or not names <= self._macros.keys():
                return False
            if each.span and not _is_one_operand(texts):
                return False
        return True


def _defines_type(statement: Statement, at: int, name: bytes) -> bool:
    """By `typedef`, or else as in `struct T {`, `} T;` and `using T =`."""
    texts = statement.texts
    is_typedef = b"typedef" in texts and texts[1:2] != [name]
    after = statement.neighbours(at)[1]
    ends_record = texts[0] == name and after in (b",", b"[", b"__attribute__")
    return name in texts and (is_typedef or ends_record or after in (b"{", b";", b"="))


def _leaves_declaration(texts: list[bytes]) -> bool:
    """Whether it has one outside the blocks that it closes itself."""
    blocks = [opens_declaration(texts)]
    for at, text in enumerate(texts, 1):
        if text == b"{":
            blocks.append(False)
        elif text == b"}" and blocks[1:]:
            blocks.pop()
        blocks[-1] |= text in (b";", b"{", b"}") and opens_declaration(texts[at : at + 2])
    return any(blocks)


def _is_one_operand(texts: list[bytes]) -> bool:
    """Otherwise, as in `8 + 1`, the operators round the macro's use may regroup it."""
    depths = accumulate((text == b"(") - (text == b")") for text in texts)
    outer = [text for text, depth in zip(texts, depths, strict=True) if not depth and text != b")"]
    return all(map(lexer.WORD_OR_NUMBER.search, outer[texts[0] in (b"-", b"+") :]))
