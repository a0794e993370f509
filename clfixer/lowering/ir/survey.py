"""Indexes the nodes and types of each function, so that features can be looked up without a walk each."""

from collections.abc import Iterable
from typing import TypeVar, cast

from clfixer.core.lazy import LazyTable, lazy
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import Code, Function, Global
from clfixer.lowering.ir.types import Type

C = TypeVar("C", bound=Code)


class Contents:
    """What one function or program-scope variable holds."""

    def __init__(self, owner: Function | Global, survey: "Survey") -> None:
        self.function = owner if isinstance(owner, Function) else None
        self._root = owner.body if isinstance(owner, Function) else owner.declaration
        self._survey = survey

    def nodes(self, kind: type[C]) -> list[C]:
        kinds = {each for each in self._kinds if issubclass(each, kind)}
        return cast(list[C], [each for each in self._nodes if each.__class__ in kinds] if kinds else [])

    @lazy
    def statements(self) -> list[Code]:
        """Without those inside an expression."""
        found = [self._root]
        for code in found:
            found += [child for child in code.children if isinstance(child, ir.Statement)]
        return found

    @lazy
    def types(self) -> list[Type]:
        """Those of its values and signature, and those that they hold or point to."""
        # A literal's type needs no support: a `double` is converted at once, and a string goes to `printf`.
        typed = (
            [each for each in self._nodes if not is_string(each)] if ir.String in self._kinds else self._nodes
        )
        types = [each.type for each in typed if each.__class__ is not ir.Float]
        # By identity, since hashing a type is slow.
        found = dict(zip(map(id, types), types, strict=True))
        pending = [*found.values(), *(self.function.signature if self.function else ())]
        for type in pending:
            found[id(type)] = type
            inner = [each.type for each in type.definition.fields] if type.definition else [type.inner]
            pending += [each for each in inner if each and id(each) not in found]
        return list(found.values())

    @property
    def loop_depth(self) -> int:
        """The deepest nest of loops without an opaque test before them, through calls too."""
        return self._survey.loop_depths[self.function] if self.function else 0

    @lazy
    def _nodes(self) -> list[Code]:
        found = [self._root]
        for code in found:
            found += code.children
        return found

    @lazy
    def _kinds(self) -> set[type[Code]]:
        return set(map(type, self._nodes))


class Survey(dict[Function | Global, Contents]):
    """Fills itself on demand. Whoever changes a function must `forget` it."""

    def __init__(self) -> None:
        self.loop_depths = LazyTable(self._loop_depth)

    def __missing__(self, owner: Function | Global) -> Contents:
        contents = self[owner] = Contents(owner, self)
        return contents

    def forget(self, changed: Iterable[Function | Global]) -> None:
        self.loop_depths.clear()
        for each in changed:
            self.pop(each, None)

    def _loop_depth(self, function: Function) -> int:
        calls_loops = any(self.loop_depths[each.function] for each in self[function].nodes(ir.FunctionCall))

        def depth(code: Code, is_tested: bool = False) -> int:
            if isinstance(code, ir.Statement):
                is_test = isinstance(code, ir.If) and any(
                    isinstance(each, ir.FreshZero) for each in code.operand.children
                )
                inner = max([depth(child, is_test) for child in code.children], default=0)
                return inner + (isinstance(code, ir.Loop) and not is_tested)
            calls = (each for each in code.walk() if isinstance(each, ir.FunctionCall))
            return max((self.loop_depths[each.function] for each in calls), default=0) if calls_loops else 0

        return depth(function.body)


def is_string(code: Code) -> bool:
    return is_string(code.operand) if isinstance(code, ir.Conversion) else isinstance(code, ir.String)
