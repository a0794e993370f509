"""Indexes the nodes and types of each function, so that features can be looked up without a walk each."""

from itertools import filterfalse
from typing import TypeVar, cast

from clfixer.core.lazy import lazy
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import Code, Function, Global
from clfixer.lowering.ir.types import Type

C = TypeVar("C", bound=Code)


class Contents:
    """What one function or program-scope variable holds, until a pass changes it."""

    def __init__(self, owner: Function | Global) -> None:
        self.function = owner if isinstance(owner, Function) else None
        self._nodes = [owner.body if isinstance(owner, Function) else owner.declaration]
        for code in self._nodes:
            self._nodes += code.children
        self._kinds = set(map(type, self._nodes))

    def nodes(self, kind: type[C]) -> list[C]:
        kinds = {each for each in self._kinds if issubclass(each, kind)}
        return cast(list[C], [each for each in self._nodes if each.__class__ in kinds] if kinds else [])

    @lazy
    def types(self) -> list[Type]:
        """Those of its values and signature, and those that they hold or point to."""
        # A literal's type needs no support: a `double` is converted at once, and a string goes to `printf`.
        typed = filterfalse(is_string, self._nodes) if ir.String in self._kinds else self._nodes
        # By identity, since hashing a type is slow.
        found = {id(each.type): each.type for each in typed if each.__class__ is not ir.Float}
        pending = [*found.values(), *(self.function.signature if self.function else ())]
        for type in pending:
            found[id(type)] = type
            inner = [each.type for each in type.definition.fields] if type.definition else [type.inner]
            pending += [each for each in inner if each and id(each) not in found]
        return list(found.values())


def is_string(code: Code) -> bool:
    return is_string(code.operand) if isinstance(code, ir.Conversion) else isinstance(code, ir.String)
