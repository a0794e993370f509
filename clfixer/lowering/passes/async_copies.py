"""Asynchronous copies as loops, so that their accesses are lowered like any others."""

from clfixer.frontend.tree import Kind
from clfixer.lowering.ir import build
from clfixer.lowering.ir.nodes import Code
from clfixer.lowering.ir.rewriter import Retyper, Steps
from clfixer.lowering.ir.types import INT, UINT, VOID, Type

NAMES = frozenset({"async_work_group_copy", "async_work_group_strided_copy", "wait_group_events", "prefetch"})
_LOCAL_AND_GLOBAL_FENCE = 3


class AsyncCopies(Retyper):
    def replacement(self, type: Type) -> Type | None:
        return INT if type.name == "event_t" else None

    def visit(self, code: Code) -> Code:
        code = self.descend(code)
        if code.kind != Kind.CALL or code.text not in NAMES:
            return code
        if code.text.startswith("async"):
            return self._copy(code)
        effects = [each for each in code.children if not each.is_pure]
        barrier = build.call("barrier", VOID, build.number(_LOCAL_AND_GLOBAL_FENCE, UINT))
        return build.sequence(effects, build.NOTHING if code.text == "prefetch" else barrier)

    def _copy(self, call: Code) -> Code:
        steps: Steps = []
        target, source, *sizes, event = (self.held(each, steps) for each in call.children)
        index = self.temporary(UINT)
        strided = build.binary(index, "*", sizes[1]) if sizes[1:] else index
        to, of = (index, strided) if target.type.space == "local" else (strided, index)
        item, items = build.number(0, UINT), build.number(1, UINT)
        for dimension in (2, 1, 0):
            size, position = (
                build.call("get_local_" + what, UINT, build.number(dimension, UINT))
                for what in ("size", "id")
            )
            item = build.binary(build.binary(item, "*", size), "+", position)
            items = build.binary(items, "*", size)
        header = [
            build.assign(index, item),
            build.binary(index, "<", sizes[0]),
            build.assign(index, build.binary(index, "+", items)),
        ]
        copy = build.assign(build.subscript(target, to), build.subscript(source, of))
        loop = Code(Kind.FOR, children=[*header, copy])
        return build.sequence([*steps, Code(Kind.STATEMENT_VALUE, VOID, [build.block([loop])])], event)
