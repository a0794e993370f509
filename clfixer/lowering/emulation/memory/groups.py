"""Points-to analysis by unification: pointers that can hold the same address share a group of objects."""

from collections import defaultdict
from dataclasses import dataclass, field
from enum import Enum, auto

from clfixer.frontend import COMPARISONS, TypeKind
from clfixer.frontend.builtins.families import BUFFER_ALIGNMENT
from clfixer.lowering.ir import build
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.features import is_null, is_pun
from clfixer.lowering.ir.nodes import Code, Function, Module, Unsupported, Variable
from clfixer.lowering.ir.types import Type

RELATIONS = COMPARISONS | {"-"}


@dataclass(eq=False)
class Root:
    """A variable, or the buffer that a kernel's argument points to."""

    variable: Variable
    owner: Function | None
    type: Type
    space: str
    is_buffer: bool = False
    is_const: bool = False


class Use(Enum):
    """What the program does with a group."""

    ADDRESSED = auto()
    PUNNED = auto()
    COMPUTED = auto()
    """A pointer is chosen or reassigned, or there is an access that clspv cannot do on the object's type."""
    EXPOSED = auto()
    """A pointer is converted to or from an integer."""
    FROM_INTEGER = auto()
    NULL = auto()
    VOLATILE = auto()
    ATOMIC = auto()
    BY_LANE = auto()
    """Less than a whole element may be written, or is passed to a built-in."""
    INDEXED = auto()
    """It is indexed by a value that is not a literal."""
    TOLD_APART = auto()
    """An address is compared with one in another object, in a way that offsets cannot answer."""


@dataclass(eq=False)
class Group:
    roots: list[Root] = field(default_factory=list)
    uses: set[Use] = field(default_factory=set)
    types: set[Type] = field(default_factory=set)
    """What its pointers point to."""
    merged_into: "Group | None" = None

    def find(self) -> "Group":
        group = self
        while group.merged_into:
            group = group.merged_into
        return group


def _keeps_object(code: ir.Binary) -> bool:
    """Whether an address stays in its object. A mask that leaves only its alignment says nothing of that."""
    mask = build.explicit(code.children[1])
    is_low_bits = isinstance(mask, ir.Integer) and 0 <= mask.value < BUFFER_ALIGNMENT
    return code.operator in ("+", "-", "|") or (code.operator == "&" and not is_low_bits)


def _uses_only(value: Code, variable: Variable) -> bool:
    """Whether the value comes from that variable and constants alone, as in `at = at / 4 * 4`."""
    return not any(
        isinstance(each, ir.Call) or (isinstance(each, ir.Name) and each.variable is not variable)
        for each in value.walk()
    )


class Groups:
    def __init__(self, module: Module) -> None:
        self.reassigned: set[Variable] = set()
        self._objects: dict[Variable, Group] = {}
        self._targets = defaultdict[Variable | Function | str, Group](Group)
        self._integers: dict[Variable, Group] = {}
        self._has_addresses = False
        self._relations: list[ir.Binary] = []
        self._handed_on: list[Code] = []
        """Integers that leave their function, where they can no longer be followed."""
        self._untraced: set[Variable] = set()
        """Integer variables that may be given a value which is not known to be an address."""
        self._function: Function | None = None
        for each in module.globals:
            self._scan(each.declaration)
        for function in module.functions:
            self._function = function
            for parameter in function.parameters:
                self._declare(parameter)
                self._untraced.add(parameter)
                if function.is_kernel and parameter.type.is_pointer:
                    self._add_buffer(parameter)
            self._scan(function.body)
        # Only now is it known which objects each side of a comparison can point to.
        for relation in self._relations:
            self._relate(relation)
        leaving = {group.find() for code in self._handed_on if (group := self._of_address(code))}
        if sum(len(group.roots) for group in leaving) > 1:
            for group in leaving:
                group.uses.add(Use.TOLD_APART)
        for variable, group in self._integers.items():
            if variable in self._untraced and Use.FROM_INTEGER in group.find().uses:
                raise Unsupported(f"a pointer made from `{variable.name}`, whose origin is not always known")

    def all(self) -> list[Group]:
        return list(dict.fromkeys(each.find() for each in (*self._objects.values(), *self._targets.values())))

    def target(self, holder: Variable | Function | str) -> Group:
        """The group that a variable, a function's result, or any stored pointer to a space points into."""
        return self._targets[holder].find()

    def of_variable(self, variable: Variable) -> Group | None:
        group = self._objects.get(variable)
        return group.find() if group else None

    def of_place(self, place: Code) -> Group | None:
        """The group of the object that the place lies in; None for a value."""
        if isinstance(place, ir.Name):
            return self.of_variable(place.variable)
        if place.is_part:
            return self.of_place(place.operand)
        return self.of_pointer(place.operand) if isinstance(place, (ir.Subscript, ir.Dereference)) else None

    def of_pointer(self, code: Code) -> Group | None:
        """The group that the pointer points into; None for null and for strings."""
        children = code.children
        match code:
            case ir.Name():
                return self.target(code.variable)
            case ir.Conversion():
                given = code.operand.type
                if given.kind == TypeKind.ARRAY:
                    return self.of_place(code.operand)
                return self.of_pointer(code.operand) if given.is_pointer else self._of_address(code.operand)
            case ir.Address():
                return self.of_place(code.operand)
            case ir.Comma():
                return self.of_pointer(children[1])
            case ir.Binary() | ir.Assign():
                return self.of_pointer(children[not children[0].type.is_pointer])
            case ir.Conditional():
                return self.of_pointer(children[1]) or self.of_pointer(children[2])
            case ir.FunctionCall():
                return self.target(code.function)
            case ir.BuiltinCall() | ir.StatementValue():
                name = code.name if isinstance(code, ir.BuiltinCall) else "({ })"
                raise Unsupported(f"the pointer that `{name}` returns")
        return self.target(code.type.space)

    def _of_address(self, integer: Code) -> Group | None:
        if isinstance(integer, ir.Name):
            group = self._integers.get(integer.variable)
            return group.find() if group else None
        if isinstance(integer, ir.Conversion):
            operand = integer.operand
            return self.of_pointer(operand) if operand.type.is_pointer else self._of_address(operand)
        if isinstance(integer, ir.Binary) and _keeps_object(integer):
            left, right = map(self._of_address, integer.children)
            return None if left and right else left or right
        return None

    def _declare(self, variable: Variable) -> None:
        root = Root(variable, self._function, variable.type, variable.space)
        uses = {Use.VOLATILE} if "volatile" in variable.qualifiers else set()
        self._objects[variable] = Group([root], uses)
        if variable.type.is_pointer and uses:
            self.target(variable).uses.add(Use.COMPUTED)  # It stays in memory, where clspv loses its type.

    def _add_buffer(self, parameter: Variable) -> None:
        type, group = parameter.type, self.target(parameter)
        is_const = "const" in type.qualifiers
        group.roots.append(Root(parameter, self._function, type.element, type.space, True, is_const))
        self._note(group, type)

    def _note(self, group: Group | None, pointer: Type, *uses: Use) -> None:
        if group:
            group.uses.update(uses, [Use.ADDRESSED], [Use.VOLATILE] * ("volatile" in pointer.qualifiers))
            group.types.add(pointer.element)

    def _join(self, group: Group | None, value: Code, *uses: Use) -> None:
        other = self.of_pointer(value)
        if group and other and other is not group:
            group.roots += other.roots
            group.uses |= other.uses
            group.types |= other.types
            other.merged_into = group
        self._note(group or other, value.type, *uses, *[Use.NULL] * (not (group and other)))

    def _scan(self, code: Code) -> None:
        if isinstance(code, ir.Definition):
            self._declare(code.variable)
        for child in code.children:
            if child.children or isinstance(child, ir.Definition):
                self._scan(child)
        if self._has_addresses and isinstance(code, (ir.FunctionCall, ir.Return)):
            self._handed_on += (child for child in code.children if child.type.bits)
        if isinstance(code, ir.Write):
            self._write(code)
        elif isinstance(code, ir.Call):
            self._call(code)
        elif isinstance(code, ir.Subscript) and not code.is_lane:
            if not isinstance(code.children[1], ir.Integer):
                self._note(self.of_pointer(code.operand), code.operand.type, Use.INDEXED)
        elif isinstance(code, ir.Definition) and code.children:
            self._store(code.variable, code.operand)
        elif code.type.is_pointer or any(child.type.is_pointer for child in code.children):
            self._flow(code)
        elif self._has_addresses and isinstance(code, ir.Binary) and code.operator in RELATIONS:
            self._relations.append(code)

    def _relate(self, code: ir.Binary) -> None:
        """A comparison or difference of pointers, or of integers that may be addresses."""
        are_pointers = code.operand.type.is_pointer
        left, right = map(self.of_pointer if are_pointers else self._of_address, code.children)
        if left and right:
            if are_pointers:
                # Two buffer arguments are the same object if the host passes one buffer twice.
                have_buffers = all(any(root.is_buffer for root in each.roots) for each in (left, right))
                is_unknown = left is not right and have_buffers
            else:
                # As an integer, an address does not say which object it is in.
                is_unknown = left is not right or (len(left.roots) > 1 and code.operator in ("==", "!="))
            if is_unknown:
                left.uses.add(Use.TOLD_APART)
        if are_pointers:
            self._join(left, code.children[1], *[Use.COMPUTED] * (code.operator not in COMPARISONS))

    def _store(self, variable: Variable, value: Code, is_update: bool = False) -> None:
        if variable.type.is_pointer:
            self._join(self.target(variable), value)
            return
        group = self._of_address(value) if self._has_addresses and variable.type.bits else None
        if group and self._integers.setdefault(variable, group).find() is not group:
            raise Unsupported(f"`{variable.name}`, which holds addresses in several objects")
        if not (group or is_update or _uses_only(value, variable)):
            self._untraced.add(variable)

    def _write(self, code: ir.Write) -> None:
        place = code.operand
        if isinstance(place, ir.Name):
            self.reassigned.add(place.variable)
        if code.type.is_pointer:
            self._join(self.of_pointer(place), code.children[1], Use.COMPUTED)
        elif isinstance(place, ir.Name) and isinstance(code, ir.Assign):
            self._store(place.variable, code.children[1], is_update=code.operator != "=")
        elif (isinstance(place, ir.Swizzle) or place.is_lane) and (group := self.of_place(place)):
            group.uses.add(Use.BY_LANE)

    def _call(self, code: Code) -> None:
        for index, argument in enumerate(code.children):
            if not argument.type.is_pointer:
                continue
            if isinstance(code, ir.FunctionCall):
                self._join(self.target(code.function.parameters[index]), argument)
            elif isinstance(code, ir.BuiltinCall):
                uses = [Use.BY_LANE, Use.ATOMIC] if code.name.startswith("atom") else [Use.BY_LANE]
                if argument.type.element.bits == 64 or argument.type.element.name == "half":
                    uses.append(Use.COMPUTED)  # No built-in loads or stores the types that replace these.
                self._note(self.of_pointer(argument), argument.type, *uses)

    def _flow(self, code: Code) -> None:
        children = code.children
        if isinstance(code, ir.Conversion):
            self._cast(code)
        elif isinstance(code, ir.Address):
            self._note(self.of_pointer(code), code.type)
            if code.operand.type.is_pointer:
                self._join(self.target(code.operand.type.space), code.operand)
            if isinstance(code.operand, ir.Name):
                self.reassigned.add(code.operand.variable)
                self._untraced.add(code.operand.variable)
        elif isinstance(code, ir.Conditional):
            self._join(self.of_pointer(children[1]), children[2], Use.COMPUTED)
        elif isinstance(code, ir.Binary) and all(each.type.is_pointer for each in children):
            self._relations.append(code)
        elif isinstance(code, ir.Binary) and code.type.is_pointer:
            self._note(self.of_pointer(code), code.type, Use.INDEXED)
        elif isinstance(code, ir.Return) and self._function:
            self._join(self.target(self._function), code.operand, Use.COMPUTED)
        elif isinstance(code, ir.Initializers):
            for child in children:
                if child.type.is_pointer:
                    self._join(self.target(child.type.space), child, Use.COMPUTED)

    def _cast(self, code: Code) -> None:
        given, type = code.operand.type, code.type
        if given.kind == TypeKind.ARRAY:
            self._note(self.of_pointer(code), type)
        elif given.is_pointer and type.is_pointer:
            self._note(self.of_pointer(code), type, *[Use.PUNNED] * is_pun(given, type))
        elif type.bits:
            self._has_addresses = True
            self._note(self.of_pointer(code.operand), given, Use.EXPOSED)
        elif type.is_pointer and not is_null(code):
            group = self.of_pointer(code)
            if group is None:
                raise Unsupported("a pointer made from an integer of unknown origin")
            self._note(group, type, Use.EXPOSED, Use.FROM_INTEGER)
