"""Lifts the kernels of several translation units into one module, as a linker would join them."""

from collections.abc import Iterator, Sequence

from clfixer.frontend import Kind, Node, Unit, tree
from clfixer.lowering.ir.lifting.hints import Hints
from clfixer.lowering.ir.lifting.modules import ModuleLifter
from clfixer.lowering.ir.lifting.type_lifter import TypeLifter
from clfixer.lowering.ir.nodes import Function, Module, Unsupported, Variable
from clfixer.lowering.ir.types import Type

_Symbol = tuple[str, str]
"""A name, and for an overloaded function its type."""


def lift_linked(units: Sequence[Unit]) -> Module:
    module = Module()
    records: dict[object, Type] = {}
    exported: dict[_Symbol, tuple[_UnitLifter, Node]] = {}
    lifters = {unit: _UnitLifter(unit, module, records, exported) for unit in units}
    for unit, lifter in lifters.items():
        for node in _exports(unit):
            # Several units may hold one `inline` definition, from a header. Any other goes before those.
            _, other = exported.setdefault(_symbol(node), (lifter, node))
            if other is not node and not node.is_inline:
                if not other.is_inline:
                    raise Unsupported(f"`{node.name}`, which two units define")
                exported[_symbol(node)] = lifter, node
    for unit, lifter in lifters.items():
        for kernel in unit.kernels:
            lifter.function(kernel)
    for each in module.globals:
        each.line = 1  # A unit may use it above its definition.
    for function in module.functions:
        # In one source, overloads would compete with those of units that never saw them.
        if "overloadable" in function.attributes and not function.is_kernel:
            function.attributes.remove("overloadable")
            function.name += "_overload"
    return module


def _exports(unit: Unit) -> Iterator[Node]:
    for node in unit.declarations:
        is_definition = (
            node.body if node.kind == Kind.FUNCTION else node.kind == Kind.VARIABLE and node.initializer
        )
        if is_definition and node.storage != "static":
            yield node


def _symbol(node: Node) -> _Symbol:
    is_overloaded = node.kind == Kind.FUNCTION and "overloadable" in Hints(node).attributes()
    return node.name, node.type.identity if is_overloaded else ""


class _UnitLifter(ModuleLifter):
    def __init__(
        self,
        unit: Unit,
        module: Module,
        records: dict[object, Type],
        exported: dict[_Symbol, tuple["_UnitLifter", Node]],
    ) -> None:
        super().__init__(unit)
        self.module, self.types, self._exported = module, _SharedTypes(records), exported

    def function(self, node: Node) -> Function:
        if node.body:
            return super().function(node)
        owner, definition = self._resolved(node)
        return owner.function(definition)

    def variable(self, node: Node) -> Variable:
        if node.storage != "extern":
            return super().variable(node)
        owner, definition = self._resolved(node)
        return ModuleLifter.variable(owner, definition)

    def _resolved(self, node: Node) -> tuple["_UnitLifter", Node]:
        if _symbol(node) not in self._exported:
            raise Unsupported(f"`{node.name}`, which no unit defines")
        return self._exported[_symbol(node)]


class _SharedTypes(TypeLifter):
    """Each unit declares a struct anew. Those with the same tag and members are one type."""

    def __init__(self, records: dict[object, Type]) -> None:
        super().__init__()
        self._shared = records

    def _record(self, type: tree.Type) -> Type:
        own = super()._record(type)
        record = own.record
        members = tuple((each.name, each.type, each.offset, each.qualifiers) for each in record.fields)
        return self._shared.setdefault(
            (record.name, record.is_union, record.alignment, own.size, members), own
        )
