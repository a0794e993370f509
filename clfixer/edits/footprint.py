"""The one guard that keeps a safe fix right in every build: it finds the inputs that a fix rests on.

clang shows one build, so this follows names through the text of all branches, and errs towards more.

The search is over a graph of *steps*. Each method that returns `_Steps` is a kind of step, and yields what it
rests on in turn: `(method, *arguments)` for another step, or the name of an input. It goes two ways:

- forwards, from edited text to all that uses what changes: `_edited`, `_changed`, `_uses`;
- backwards, from a statement to what gives it its meaning: `_statement`, `_name`, `_declaration`, `_writes`.

The fix's `Basis` says how far. Inputs turn up where a step meets a `-D` macro, or text under an `#if`.
"""

from collections.abc import Callable, Iterable, Iterator, Set
from typing import Any

from clfixer.analysis.dataflow.def_use import changing_uses
from clfixer.analysis.syntax.alternatives import Alternatives
from clfixer.analysis.syntax.closure import Reachable, closure
from clfixer.analysis.syntax.possible_writes import possible_writes
from clfixer.analysis.syntax.rivals import conditional_rivals, rival_macros
from clfixer.analysis.syntax.source_text import macro_at, whole_text
from clfixer.analysis.syntax.statement_index import StatementIndex
from clfixer.core.lazy import LazyTable
from clfixer.edits.edit import Basis, Fix
from clfixer.frontend import CodeFile, Kind, Node, Span, Unit, lexer
from clfixer.frontend.conditions import Branch, Conditions
from clfixer.frontend.statements import Statement

_JUMPS = (b"return", b"break", b"continue", b"goto", b"case", b"default")
_INFERRING = frozenset({b"auto", b"__auto_type", b"decltype", b"typeof", b"__typeof", b"__typeof__"})
_TYPES = (Kind.TYPEDEF, Kind.RECORD)
_OBJECTS = (Kind.VARIABLE, Kind.PARAMETER)

_Step = tuple[Callable[..., Iterable[Any]], *tuple[Any, ...]]
_Steps = Iterator[_Step | bytes]


def inputs_of(unit: Unit, fix: Fix, finding: Span) -> frozenset[bytes]:
    """The macros that another build may set otherwise, and thereby change something that the fix rests on."""
    conditions = unit.analysis(Conditions)
    if not conditions.has_other_builds:
        return frozenset()
    if unit.analysis(StatementIndex).has_header_in_function:
        return conditions.all_inputs
    branches = (conditions.branch_at(span.file, span.start) for span, _ in fix.edits)
    home = frozenset[Branch].intersection(*(frozenset(each.chain() if each else ()) for each in branches))
    return unit.analysis(_footprints)[home].inputs(fix, finding)


def _footprints(unit: Unit) -> "dict[frozenset[Branch], _Footprint]":
    return LazyTable(lambda home: _Footprint(unit, home))


def _searches(unit: Unit) -> dict[_Step, list[Any]]:
    """What `search(unit, *arguments)` yields. It is the same for all homes."""
    table = LazyTable[_Step, list[Any]](lambda call: list(call[0](unit, *call[1:])))
    unit.scratch.append(table)
    return table


class _Footprint:
    """For the fixes whose edits all lie in the branches `home`. Those are taken wherever the edits count."""

    def __init__(self, unit: Unit, home: frozenset[Branch]) -> None:
        self._index, self._unit, self._home = unit.analysis(StatementIndex), unit, home
        self._conditions = unit.analysis(Conditions)
        self._alternatives = unit.analysis(Alternatives)
        self._searches = unit.analysis(_searches)
        self._returning = unit.token_sources.spelling({b"return"})
        self._reachable = Reachable[_Step](lambda step: step[0](*step[1:]))
        self._branch_inputs = LazyTable(self._inputs_of_branch)
        unit.scratch.append(vars(self))

    def inputs(self, fix: Fix, finding: Span) -> frozenset[bytes]:
        steps: list[_Step] = []
        basis, within = fix.basis, fix.within
        for span, text in fix.edits:
            is_within = within and within.encloses(span) and not macro_at(*span[:2])
            steps.append((self._expression, within, basis) if is_within else (self._edited, span, basis))
            for scope in map(self._index.scope, self._index.at(*span)):
                steps += [(self._name, word, scope, basis) for word in _names_in(text)]
        for statement in self._index.at(*finding[:2]):
            steps.append((self._expression, within, basis) if within else (self._statement, statement, basis))
        return self._reachable.names_from(steps)

    def _edited(self, span: Span, basis: Basis) -> _Steps:
        """Text that changes its meaning, and with it all that it declares."""
        file, start, _ = span
        if macro := macro_at(file, start):
            yield self._uses, macro, None, basis
            return
        for statement in self._index.at(*span):
            yield self._statement, statement, basis, start
            for head in statement.controllers:
                yield from self._place_inputs(file, head.start) or ()
            for record in self._index.records_around(statement):
                whole = (*self._index.at(*record.span), *self._index.at(file, record.span.end))
                yield from ((self._edited, Span(file, each.start, each.start), basis) for each in whole)
                yield self._declaration, record, basis
            for node in self._index.declared(statement):
                initializer = node.initializer if node.kind == Kind.VARIABLE else None
                if not initializer or start < initializer.start:
                    yield self._changed, node, basis

    def _changed(self, node: Node, basis: Basis) -> _Steps:
        """A declaration that an edit touches."""
        name, owner = node.name.encode(), node.owner
        yield from ((self._rivals, name, each) for each in {None, owner})
        yield from self._used(self._alternatives.any_code, owner) if owner else ()
        if basis > Basis.SYNTAX:
            yield self._uses, name, owner, basis
            yield self._declaration, node, basis
            if owner and node.kind == Kind.PARAMETER:
                yield self._uses, owner.name.encode(), None, basis

    def _uses(self, name: bytes, function: Node | None, basis: Basis) -> _Steps:
        """Of something that changes. A macro or a type passes the change on to what it declares."""
        declarations = self._index.declarations[function].get(name, ())
        is_passed_on = not declarations or any(each.kind in _TYPES for each in declarations)
        for statement, at in self._mentions(name, function):
            if is_passed_on and not self._place_inputs(statement.file, at):
                yield self._edited, Span(statement.file, at, at), basis
            else:
                yield self._statement, statement, basis, at
        yield self._unread_text, function
        if any(each.kind == Kind.FUNCTION for each in declarations):
            yield from self._used(self._alternatives.any_function, None)

    def _statement(self, statement: Statement, basis: Basis, focus: int | None = None) -> _Steps:
        """For `CONSTANTS`, numbers in subscripts do not count, except in the one at the offset `focus`."""
        scope = self._index.scope(statement)
        yield from self._own_inputs(statement)
        is_in_one_branch = not statement.file.directives_in(statement.start, statement.end)
        if is_in_one_branch and self._is_left_out(statement.file, statement.start):
            return
        if any(token.text == b"sizeof" for token in statement.tokens) and basis == Basis.CONSTANTS:
            focus, basis = None, Basis.VALUES
        for token, subscript in statement.subscripts():
            is_aside = basis == Basis.CONSTANTS and subscript and (focus or 0) not in subscript
            if lexer.WORD.match(token.text):
                yield self._name, token.text, scope, Basis.DECLARATIONS if is_aside else basis
        if basis > Basis.SYNTAX and not self._returning.isdisjoint(statement.texts):
            # The value is converted to the function's type.
            heads = (head for each in scope for head in self._index.at(*each.name_span[:2]))
            yield from ((self._declared_type, each, min(basis, Basis.DECLARATIONS)) for each in heads)
        if basis == Basis.VALUES:
            yield from ((self._statement, each, basis) for each in statement.controllers)
            yield from ((self._reaching, each) for each in scope)

    def _expression(self, span: Span, basis: Basis) -> _Steps:
        """Of the rest of its statement only the macros count that may take it as an argument."""
        for statement in self._index.at(*span):
            yield from self._own_inputs(statement)
            names = _names_in(span.code) | self._index.macros_at(statement, span.start)
            yield from ((self._name, name, self._index.scope(statement), basis) for name in names)

    def _reaching(self, function: Node) -> _Steps:
        """What decides whether and how a function's statements run: its head, its jumps and its calls."""
        jumps = (each for word in _JUMPS for each, _ in self._mentions(word, function))
        calls = (each for each, _ in self._mentions(function.name.encode(), None))
        own_head = self._index.at(*function.name_span[:2])
        yield from ((self._statement, each, Basis.VALUES) for each in jumps)
        yield from (
            (self._declared_type if each in own_head else self._statement, each, Basis.VALUES)
            for each in calls
        )
        if any(any(self._mentions(each, function)) for each in self._alternatives.unbalanced):
            yield self._declaration, function, Basis.VALUES
        yield self._unread_text, function if function.is_kernel else None

    def _name(self, word: bytes, scope: tuple[Node, ...], basis: Basis) -> _Steps:
        """What a word means there: as a macro, by each of its definitions, and as a declared name."""
        definitions = self._unit.macros.definitions.get(word, ())
        if basis <= Basis.USES and self._alternatives.is_number_type(word):
            return
        is_exact = basis > Basis.DECLARATIONS or not self._alternatives.is_number[word]
        if is_exact:
            yield from self._macro_inputs(word)
        for each in definitions:
            if each.span and is_exact and self._is_left_out(*each.span[:2]):
                continue
            if each.span is None or self._place_inputs(*each.span[:2]) is not None:
                names = _names_in(each.replacement) - each.parameters
                if b"##" in each.replacement:
                    names.update(self._unit.token_sources.pasted_by(word, self._known_names(scope)))
                yield from ((self._name, name, scope, basis) for name in names)
                yield from self._pieces(names)
        if basis > Basis.SYNTAX:
            yield from ((self._rivals, word, each) for each in (None, *scope))
            found = self._index.named(word, scope)
            yield from ((self._declaration, node, basis) for node in found if node.kind != Kind.FIELD)

    def _macro_inputs(self, macro: bytes) -> Iterator[bytes]:
        """Itself if `-D` sets it, and those that choose among its `#define`s."""
        if None in self._conditions.settings_of(macro):
            yield macro
        for file, start, _ in self._conditions.deciders_of(macro):
            yield from self._place_inputs(file, start) or ()

    def _pieces(self, words: Iterable[bytes]) -> Iterator[bytes]:
        """Beside a macro that pastes, even a number or a number type chooses a name."""
        macros = self._unit.macros.definitions
        used = macros.keys() & words
        if not used.isdisjoint(self._alternatives.pasting):
            inner = closure(
                used, lambda name: (w for each in macros.get(name, ()) for w in _names_in(each.body))
            )
            yield from (each for name in inner for each in self._macro_inputs(name))

    def _declaration(self, node: Node, basis: Basis) -> _Steps:
        """Its type, and its initialiser or body too where the basis takes in their values."""
        whole = node.parent if node.kind == Kind.ENUMERATOR and node.parent else node
        text = whole_text(whole)
        if node.kind == Kind.FUNCTION and node.body and basis < Basis.VALUES:
            text = text._replace(end=node.body.start + 1)
        is_constant = basis == Basis.CONSTANTS and (
            node.kind == Kind.ENUMERATOR or (node.kind == Kind.VARIABLE and _is_folded(node))
        )
        type_basis = min(basis, Basis.DECLARATIONS) if node.kind in _OBJECTS else basis
        for statement in self._index.at(*text):
            is_inferred = not _INFERRING.isdisjoint(statement.texts)
            if is_inferred and basis == Basis.DECLARATIONS:
                yield self._statement, statement, Basis.CONSTANTS  # Another number may have another type.
            elif basis == Basis.VALUES or is_constant or is_inferred:
                yield self._statement, statement, basis
            else:
                yield self._declared_type, statement, type_basis
        if basis == Basis.VALUES and node.kind in _OBJECTS and node.owner:
            yield self._writes, node

    def _declared_type(self, statement: Statement, basis: Basis) -> _Steps:
        """A declaration, without its initialisers, and without what its own name leads to."""
        yield from self._own_inputs(statement)
        own = {node.name.encode() for node in self._index.declared(statement)}
        for token in statement.declaring_tokens():
            if lexer.WORD.match(token.text):
                is_own = token.text in own and token.text not in self._unit.macros.definitions
                yield self._name, token.text, self._index.scope(statement), Basis.SYNTAX if is_own else basis

    def _writes(self, variable: Node) -> _Steps:
        """The tree shows those of this build, and the text those of others."""
        for use in changing_uses(self._unit, variable):
            yield from ((self._statement, each, Basis.VALUES) for each in self._index.at(*use.span[:2]))
        yield from self._in_other_builds(self._searches[possible_writes, variable])

    def _rivals(self, name: bytes, function: Node | None) -> _Steps:
        for statement, at in self._searches[conditional_rivals, name, function]:
            yield from self._place_inputs(statement.file, at) or ()
        yield from self._in_other_builds(self._searches[rival_macros, name, function])

    def _in_other_builds(self, suspects: list[tuple[Statement, Set[bytes]]]) -> _Steps:
        """Statements that matter only if another build has them, or expands their macros otherwise."""
        for statement, macros in suspects:
            yield from self._own_inputs(statement)
            yield from ((self._name, each, (), Basis.SYNTAX) for each in macros)

    def _used(self, macros: list[bytes], function: Node | None) -> Iterator[bytes]:
        """Those that stand as code in the function, or anywhere. At program scope a qualifier does not."""
        for name in macros:
            uses = self._mentions(name, function)
            if any(not each.is_at_top or (not function and each.has_line_alone(at)) for each, at in uses):
                yield name

    def _unread_text(self, function: Node | None) -> Iterator[bytes]:
        """What may mention anything: a header that this build leaves out, or code that the host supplies."""
        yield from self._used(self._alternatives.any_code, function)
        for span in self._conditions.skipped_includes:
            if function is None or function.span.encloses(span):
                yield from self._place_inputs(*span[:2]) or ()

    def _own_inputs(self, statement: Statement) -> Iterator[bytes]:
        """Those of the branches that its tokens are in, and of the names that it pastes together."""
        yield from self._pieces(statement.texts)
        directives = statement.file.directives_in(statement.start, statement.end)
        for at in (statement.start, *(each.end for each in directives)):
            yield from self._place_inputs(statement.file, at) or ()

    def _place_inputs(self, file: CodeFile, offset: int) -> frozenset[bytes] | None:
        """Those that decide whether the text is built with the edits. None if it never is."""
        return self._branch_inputs[self._conditions.branch_at(file, offset)]

    def _is_left_out(self, file: CodeFile, offset: int) -> bool:
        """Such text stays out as long as its branch's inputs stay the same, so what it names adds nothing."""
        branch = self._conditions.branch_at(file, offset)
        return bool(self._branch_inputs[branch]) and self._conditions.is_skipped(branch)

    def _inputs_of_branch(self, branch: Branch | None) -> frozenset[bytes] | None:
        others = [each for each in branch.chain() if each not in self._home] if branch else []
        if others and (self._conditions.is_dead(others[0]) or any(map(others[-1].excludes, self._home))):
            return None
        return frozenset[bytes]().union(*(self._conditions.inputs[each] for each in others))

    def _mentions(self, name: bytes, function: Node | None) -> Iterator[tuple[Statement, int]]:
        """Those that some build has together with the edits."""
        for statement, at in self._index.mentions(name, function):
            if self._place_inputs(statement.file, at) is not None:
                yield statement, at

    def _known_names(self, scope: tuple[Node, ...]) -> set[bytes]:
        declared = (self._index.declarations[function] for function in (None, *scope))
        return set(self._unit.macros.definitions).union(*declared)


def _names_in(code: bytes) -> set[bytes]:
    return {text for text in lexer.token_texts(code) if lexer.WORD.fullmatch(text)}


def _is_folded(variable: Node) -> bool:
    """Whether clang may use its initialiser as a constant."""
    return variable.type.const or variable.type.space == "constant"
