"""Turns asynchronous copies into loops, so that their accesses are lowered like any others."""

from clfixer.frontend.builtins.families import ASYNC_COPIES
from clfixer.lowering.ir import build, features
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import Code
from clfixer.lowering.ir.types import INT, UINT, VOID, Type, vector
from clfixer.lowering.rewriter import Retyper, Steps

_LOCAL_AND_GLOBAL_FENCE = 3


class AsyncCopies(Retyper):
    needs_any = removes = (features.ASYNC_COPY,)
    needs_absent = features.UNPREPARED
    introduces = (
        *(features.COMMA_STATEMENT, features.DEEP_LOOP_NEST),
        *(features.SMALL_STORE, features.ASSIGNED_POINTER, features.POINTER_PUN),
    )
    # Functions that only hand an `event_t` on must change with the others.
    is_module_wide = True

    def replacement(self, type: Type) -> Type | None:
        return INT if type.name == "event_t" else None

    def visit(self, code: Code) -> Code:
        code = self.descend(code)
        if not isinstance(code, ir.BuiltinCall) or code.name not in features.ASYNC_BUILTINS:
            return code
        if code.name in ASYNC_COPIES:
            return self._copy(code)
        effects = [each for each in code.children if not each.is_pure]
        barrier = build.call("barrier", VOID, build.number(_LOCAL_AND_GLOBAL_FENCE, UINT))
        return build.sequence(effects, build.NOTHING if code.name == "prefetch" else barrier)

    def _copy(self, call: Code) -> Code:
        steps: Steps = []
        target, source, *sizes, event = (self.held(each, steps) for each in call.children)
        index = self.temporary(UINT)
        strided = build.binary(index, "*", sizes[1]) if sizes[1:] else index
        to, of = (index, strided) if target.type.space == "local" else (strided, index)
        item, items = build.number(0, UINT), build.number(1, UINT)
        for dimension in (2, 1, 0):
            axis = build.number(dimension, UINT)
            size, position = (build.call(name, UINT, axis) for name in ("get_local_size", "get_local_id"))
            item = build.binary(build.binary(item, "*", size), "+", position)
            items = build.binary(items, "*", size)
        copy = build.assign(_element(target, to), _element(source, of))
        return build.sequence([*steps, build.loop(index, item, sizes[0], items, copy)], event)


def _element(pointer: Code, index: Code) -> Code:
    """OpenCL C copies vectors of three lanes as vectors of four."""
    type = pointer.type.element
    if type.count == 3:
        pointer = ir.Cast(pointer.type.with_element(vector(type.scalar, 4)), pointer)
    return build.subscript(pointer, index)
