"""Replaces `goto`, and cases inside other statements, with a variable that says where control is going.

`jump` is 0 while statements run. A `goto` sets it to its label's number, and statements are skipped up to
that label. A cycle becomes a `do` loop. No code is copied, so each barrier stays one barrier.
"""

from collections.abc import Iterable
from functools import cache
from itertools import count

from clfixer.frontend.builtins import work_items
from clfixer.lowering.emulation.control_flow import jumps
from clfixer.lowering.emulation.control_flow.basic_blocks import BasicBlock, BasicBlocks
from clfixer.lowering.emulation.control_flow.flattening import Flattener
from clfixer.lowering.emulation.control_flow.ordering import Order, blocks_in
from clfixer.lowering.emulation.control_flow.variables import split
from clfixer.lowering.ir import build, features
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.features import Feature
from clfixer.lowering.ir.nodes import Code, Function, Variable
from clfixer.lowering.ir.types import INT
from clfixer.lowering.rewriter import Pass

LABEL = Feature("label", lambda contents: bool(contents.nodes(ir.Label)))
NESTED_CASE = Feature(
    "nested case",
    lambda contents: any(map(jumps.has_nested_case, contents.nodes(ir.Switch))),
)

Targets = frozenset[int]
"""Values of `jump`."""
Lowered = tuple[list[Code], Targets]
"""Statements, and the jumps that may be under way after them."""
_NONE = Targets()


class Gotos(Pass):
    needs_any = removes = (LABEL, NESTED_CASE)
    needs_absent = (features.DOUBLE,)
    introduces = (
        *(features.BARE_CONDITION, features.ASSIGNED_POINTER, features.AGGREGATE_COPY, features.LARGE_COPY),
        *(features.EARLY_EXIT, features.DEEP_LOOP_NEST),
    )

    def run(self, functions: list[Function]) -> None:
        self._is_convergent_call = cache(lambda callee: self._is_convergent(callee.body))
        super().run(functions)

    def visit(self, code: Code) -> Code:
        if self.function is None or code is not self.function.body:
            return code
        variable = Variable("jump", INT)
        self.declarations.append(build.declare(variable, build.number(0)))
        self._jump, self._flattener = ir.Name(variable), Flattener(self, code)
        self._numbers: dict[str | BasicBlock | None, int] = {}
        self._unused_numbers = count(1)
        return self._body(self._flattener.body)

    def _statement(self, code: Code, near: Targets) -> Lowered:
        """`near` are the labels in the innermost loop or switch. A jump to any other starts with `break`."""
        if not any(isinstance(each, (ir.Goto, ir.Label)) for each in code.walk()):
            return [code], _NONE
        if isinstance(code, ir.Goto):
            return self._goto(self._numbers[code.label], near, code.line)
        if isinstance(code, ir.Block):
            statements, pending = self._sequence(code, near)
            return [code.but(children=statements)], pending
        if isinstance(code, ir.Declaration):
            # Where jumps may be pending, declarations have been flattened.
            return [code.but(children=self._each(code.children, near))], _NONE
        if isinstance(code, (ir.Case, ir.Default)):
            first, *rest = self._each(code.children[-1:], near)
            return [code.but(children=[*code.children[:-1], first]), *rest], _NONE
        if isinstance(code, ir.If):
            arms = [self._sequence(arm, near) for arm in code.children[1:]]
            children = [self._expression(code.operand), *(ir.Block(*each) for each, _ in arms)]
            return [code.but(children=children)], _NONE.union(*(pending for _, pending in arms))
        if not isinstance(code, (ir.Loop, ir.Switch)):
            return [self._expression(code)], _NONE
        body = code.children[code.statement_slots[-1]]
        changed = code.mapped(lambda each: self._body(each) if each is body else self._expression(each))
        pending = self._targets(jumps.exits(code))
        if pending and near.isdisjoint(pending):
            return [changed, self._break_if_jumping()], _NONE
        return [changed], pending

    def _expression(self, code: Code) -> Code:
        if isinstance(code, ir.StatementValue) and (jumps.gotos(code) or jumps.labels(code)):
            block, value = code.operand.children
            return code.but(children=[ir.Block(self._body(block), value)])
        return code.mapped(self._expression)

    def _body(self, code: Code) -> Code:
        """That of a function, loop or switch."""
        statements, pending = self._sequence(code, _NONE)
        is_left = pending and jumps.exits(code)
        return ir.Block(*statements, *[self._break_if_jumping()] if is_left else ()).but(line=code.line)

    def _each(self, statements: Iterable[Code], near: Targets) -> list[Code]:
        """For statements after which no jump is pending."""
        return [new for each in statements for new in self._statement(each, near)[0]]

    def _sequence(self, code: Code, near: Targets) -> Lowered:
        statements = jumps.statements_of(code)
        if not jumps.labels(code) and near.isdisjoint(self._targets(jumps.exits(code))):
            return self._each(statements, near), _NONE
        flat = (part for each in statements for part in self._flattener.flattened(each))
        graph = BasicBlocks(flat, self._is_convergent)
        self._hoist(graph)
        # In the new order, so that the blocks of a loop have a range of numbers.
        numbers = dict(zip(blocks_in(graph.order), self._unused_numbers, strict=False))
        self._numbers |= {graph.blocks[at]: number for at, number in numbers.items()}
        self._numbers |= {name: numbers[at] for name, at in graph.labelled.items() if at in numbers}
        result, pending = self._placed(graph, graph.order, near.union(numbers.values()), Targets({0}))
        return result, pending - {0, *numbers.values()}

    def _placed(self, graph: BasicBlocks, order: Order, near: Targets, pending: Targets) -> Lowered:
        """The blocks one after another. Here `pending` also has 0, if control can come with no jump."""
        result: list[Code] = []
        for item in order:
            if isinstance(item, int):
                statements, pending = self._basic_block(graph.blocks[item], near, pending)
            else:
                statements, pending = self._cycle(graph, item, pending)
            result += statements
        return result, pending

    def _basic_block(self, block: BasicBlock, near: Targets, pending: Targets) -> Lowered:
        statements = self._each(block.statements[:-1], near)
        last, begun = self._statement(block.statements[-1], near) if block.statements else ([], _NONE)
        if block.detour:
            detour, also = self._goto(self._numbers[block.detour], near)
            last += self._guarded(detour, begun | {0})
            begun |= also
        elif block.falls_through:
            begun |= {0}
        number = self._numbers[block]
        return self._guarded(statements + last, pending, number), pending - {0, number} | begun

    def _cycle(self, graph: BasicBlocks, order: Order, pending: Targets) -> Lowered:
        blocks = [graph.blocks[at] for at in blocks_in(order)]
        edges = {self._numbers[each]: self._targets([*each.exits, each.detour]) for each in blocks}
        inside = Targets(edges)
        back = {
            target for source, targets in edges.items() for target in targets & inside if target <= source
        }
        body, pending = self._placed(graph, order, inside, pending | back)
        loop = ir.Do(ir.Block(*body), self._is_between(min(back), max(back)))
        return [loop], pending.union(*edges.values()) - inside

    def _hoist(self, graph: BasicBlocks) -> None:
        """Declare the variables that blocks share in the first, which no guard encloses."""
        shared, declarations = graph.shared_variables(), []
        for block in graph.blocks:
            statements: list[Code] = []
            for each in block.statements:
                if isinstance(each, ir.Definition) and each.variable in shared:
                    declaration, stores = split(self, each)
                    declarations.append(declaration)
                    statements += stores
                elif isinstance(each, ir.Definition):
                    statements.append(ir.Declaration(each).but(line=each.line))
                else:
                    statements.append(each)
            block.statements = statements
        first = graph.blocks[0]
        at = len(first.statements) - bool(first.exits or not first.falls_through)
        first.statements[at:at] = declarations

    def _goto(self, number: int, near: Targets, line: int = 0) -> Lowered:
        start = build.assign(self._jump, build.number(number)).but(line=line)
        return ([start], Targets({number})) if number in near else ([start, ir.Break()], _NONE)

    def _guarded(self, statements: list[Code], pending: Targets, number: int | None = None) -> list[Code]:
        """The statements of the block with that number, skipped by the jumps that go elsewhere."""
        arrive = build.assign(self._jump, build.number(0))
        if pending <= {0, number}:
            return [arrive, *statements] if number in pending else statements
        if number is not None and 0 not in pending:
            return [ir.If(self._test("==", number), ir.Block(arrive, *statements))]
        arrival: list[Code] = (
            [ir.If(self._test("==", number), arrive)] if number and number in pending else []
        )
        return [*arrival, ir.If(self._test("==", 0), ir.Block(*statements))] if statements else arrival

    def _targets(self, labels: Iterable[str | BasicBlock | None]) -> Targets:
        """A label that nothing reaches has no number."""
        return Targets(self._numbers[each] for each in labels if each in self._numbers)

    def _test(self, operator: str, number: int) -> Code:
        # Opaque, or else the optimiser threads the jumps together again.
        return build.binary(self._jump, operator, build.binary(self.fresh_zero(), "+", number))

    def _is_between(self, low: int, high: int) -> Code:
        if low == high:
            return self._test("==", low)
        return build.binary(self._test(">=", low), "&", self._test("<=", high))

    def _break_if_jumping(self) -> Code:
        return ir.If(self._test("!=", 0), ir.Break())

    def _is_convergent(self, code: Code) -> bool:
        return any(
            (isinstance(each, ir.BuiltinCall) and _is_collective(each.name))
            or (isinstance(each, ir.FunctionCall) and self._is_convergent_call(each.function))
            for each in code.walk()
        )


def _is_collective(name: str) -> bool:
    builtin = work_items.named(name)
    return builtin is not None and builtin.convergence is not None
