"""Which pointers can lead to which objects. Pointers that can meet share a group."""

from dataclasses import dataclass, field

from clfixer.frontend.tree import COMPARISONS, Kind, TypeKind
from clfixer.lowering.ir import build
from clfixer.lowering.ir.nodes import Code, Function, Module, Unsupported, Variable
from clfixer.lowering.ir.types import Type

_BUFFER_ALIGNMENT = 128


@dataclass(eq=False)
class Root:
    """A variable, or the buffer that a kernel's argument points to."""

    variable: Variable
    owner: Function | None
    type: Type
    space: str
    is_buffer: bool = False
    is_const: bool = False


class Use:
    ADDRESSED = "addressed"
    PUNNED = "punned"
    COMPUTED = "computed"
    """A pointer is chosen or reassigned, or there is an access that clspv cannot do on the object's type."""
    EXPOSED = "exposed"
    """To or from an integer."""
    FROM_INTEGER = "from integer"
    NULL = "null"
    VOLATILE = "volatile"
    ATOMIC = "atomic"
    BY_LANE = "by lane"
    """Less than a whole element may be written, or is passed to a built-in."""
    INDEXED = "indexed"
    """By a value that is not a literal."""
    TOLD_APART = "told apart"
    """Compared with an address in another object, in a way that offsets cannot answer."""


@dataclass(eq=False)
class Group:
    roots: list[Root] = field(default_factory=list)
    uses: set[str] = field(default_factory=set)
    types: set[Type] = field(default_factory=set)
    """What its pointers point to."""
    merged_into: "Group | None" = None

    def find(self) -> "Group":
        group = self
        while group.merged_into:
            group = group.merged_into
        return group


def is_null(code: Code) -> bool:
    while code.is_cast:
        code = code.operand
    return code.kind == Kind.INTEGER and code.value == 0


def _is_low_bits(code: Code) -> bool:
    """Those say how an address is aligned, and not in which object it lies."""
    mask = build.explicit(code.children[1])
    return code.text == "&" and mask.kind == Kind.INTEGER and 0 <= mask.value < _BUFFER_ALIGNMENT


def _uses_only(value: Code, variable: Variable) -> bool:
    """As in `address = address / 4 * 4`."""
    return not any(
        each.kind == Kind.CALL or (each.kind == Kind.NAME and each.variable is not variable)
        for each in value.walk()
    )


def _shape(type: Type) -> object:
    """Equal for types that stay alike in memory. A small integer's sign decides how it is widened."""
    return (type.bits, type.count) if type.bits >= 32 else type


class Groups:
    def __init__(self, module: Module) -> None:
        self.reassigned: set[Variable] = set()
        self._objects: dict[Variable, Group] = {}
        self._targets: dict[Variable | Function | str, Group] = {}
        self._integers: dict[Variable, Group] = {}
        self._has_addresses = False
        self._relations: list[Code] = []
        self._handed_on: list[Code] = []
        """Integers that leave their function, where they can no longer be followed."""
        self._untraced: set[Variable] = set()
        """Those that may be given a value which is not known to be an address."""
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
        # Last, when it is known where each side can lead.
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
        """Of a variable, a function's result, or all pointers to an address space that are kept in memory."""
        if holder not in self._targets:
            self._targets[holder] = Group()
        return self._targets[holder].find()

    def of_variable(self, variable: Variable) -> Group | None:
        group = self._objects.get(variable)
        return group.find() if group else None

    def of_place(self, place: Code) -> Group | None:
        """The group of the object that the place lies in; None for a value."""
        kind = place.kind
        if kind == Kind.NAME:
            return self.of_variable(place.variable)
        if kind in (Kind.MEMBER, Kind.SWIZZLE) or place.is_lane:
            return self.of_place(place.operand)
        return self.of_pointer(place.operand) if kind == Kind.SUBSCRIPT or place.text == "*x" else None

    def of_pointer(self, code: Code) -> Group | None:
        """None for null and for strings."""
        kind, children = code.kind, code.children
        if kind == Kind.NAME:
            return self.target(code.variable)
        if code.is_cast:
            given = code.operand.type
            if given.kind == TypeKind.ARRAY:
                return self.of_place(code.operand)
            return self.of_pointer(code.operand) if given.is_pointer else self._of_address(code.operand)
        if kind == Kind.UNARY and code.text == "&x":
            return self.of_place(code.operand)
        if kind == Kind.BINARY:
            return self.of_pointer(children[code.text == "," or not children[0].type.is_pointer])
        if kind == Kind.CONDITIONAL:
            return self.of_pointer(children[1]) or self.of_pointer(children[2])
        if kind == Kind.ASSIGN:
            return self.of_pointer(code.operand)
        if code.function:
            return self.target(code.function)
        if kind in (Kind.CALL, Kind.STATEMENT_VALUE):
            raise Unsupported(f"the pointer that `{code.text or '({ })'}` returns")
        return self.target(code.type.space)

    def _of_address(self, integer: Code) -> Group | None:
        if integer.kind == Kind.NAME:
            group = self._integers.get(integer.variable)
            return group.find() if group else None
        if integer.is_cast:
            operand = integer.operand
            return self.of_pointer(operand) if operand.type.is_pointer else self._of_address(operand)
        if integer.kind == Kind.BINARY and integer.text in ("+", "-", "&", "|") and not _is_low_bits(integer):
            left, right = map(self._of_address, integer.children)
            return None if left and right else left or right
        return None

    def _declare(self, variable: Variable) -> None:
        root = Root(variable, self._function, variable.type, variable.space)
        self._objects[variable] = Group(
            [root], {Use.VOLATILE} if "volatile" in variable.qualifiers else set()
        )

    def _add_buffer(self, parameter: Variable) -> None:
        type, group = parameter.type, self.target(parameter)
        group.roots.append(
            Root(parameter, self._function, type.element, type.space, True, "const" in type.qualifiers)
        )
        self._note(group, type)

    def _note(self, group: Group | None, pointer: Type, *uses: str) -> None:
        if group:
            group.uses.update(uses, [Use.ADDRESSED], [Use.VOLATILE] * ("volatile" in pointer.qualifiers))
            group.types.add(pointer.element)

    def _join(self, group: Group | None, value: Code, *uses: str) -> None:
        other = self.of_pointer(value)
        if group and other and other is not group:
            group.roots += other.roots
            group.uses |= other.uses
            group.types |= other.types
            other.merged_into = group
        self._note(group or other, value.type, *uses, *[Use.NULL] * (not (group and other)))

    def _scan(self, code: Code) -> None:
        if code.kind == Kind.VARIABLE:
            self._declare(code.variable)
        for child in code.children:
            if child.children or child.kind == Kind.VARIABLE:
                self._scan(child)
        if self._has_addresses and (code.function or code.kind == Kind.RETURN):
            self._handed_on += (child for child in code.children if child.type.bits)
        if code.is_write:
            self._write(code)
        elif code.kind == Kind.CALL:
            self._call(code)
        elif code.kind == Kind.SUBSCRIPT and not code.is_lane and code.children[1].kind != Kind.INTEGER:
            self._note(self.of_pointer(code.operand), code.operand.type, Use.INDEXED)
        elif code.kind == Kind.VARIABLE and code.children:
            self._store(code.variable, code.operand)
        elif code.type.is_pointer or any(child.type.is_pointer for child in code.children):
            self._flow(code)
        elif (
            self._has_addresses
            and code.kind == Kind.BINARY
            and (code.text in COMPARISONS or code.text == "-")
        ):
            self._relations.append(code)

    def _relate(self, code: Code) -> None:
        """A comparison or difference of pointers, or of integers that may be addresses."""
        are_pointers = code.operand.type.is_pointer
        left, right = map(self.of_pointer if are_pointers else self._of_address, code.children)
        if left and right:
            if are_pointers:
                # They meet only if the host passes one buffer twice.
                have_buffers = all(any(root.is_buffer for root in each.roots) for each in (left, right))
                is_unknown = left is not right and have_buffers
            else:
                # As an integer, an address does not say which object it is in.
                is_unknown = left is not right or (len(left.roots) > 1 and code.text in ("==", "!="))
            if is_unknown:
                left.uses.add(Use.TOLD_APART)
        if are_pointers:
            self._join(left, code.children[1], *[Use.COMPUTED] * (code.text not in COMPARISONS))

    def _store(self, variable: Variable, value: Code, is_update: bool = False) -> None:
        if variable.type.is_pointer:
            self._join(self.target(variable), value)
            return
        group = self._of_address(value) if self._has_addresses and variable.type.bits else None
        if group and self._integers.setdefault(variable, group).find() is not group:
            raise Unsupported(f"`{variable.name}`, which holds addresses in several objects")
        if not (group or is_update or _uses_only(value, variable)):
            self._untraced.add(variable)

    def _write(self, code: Code) -> None:
        place = code.operand
        if place.kind == Kind.NAME:
            self.reassigned.add(place.variable)
        if code.type.is_pointer:
            self._join(self.of_pointer(place), code.children[1], Use.COMPUTED)
        elif place.kind == Kind.NAME and code.kind == Kind.ASSIGN:
            self._store(place.variable, code.children[1], is_update=code.text != "=")
        elif (place.kind == Kind.SWIZZLE or place.is_lane) and (group := self.of_place(place)):
            group.uses.add(Use.BY_LANE)

    def _call(self, code: Code) -> None:
        for index, argument in enumerate(code.children):
            if not argument.type.is_pointer:
                continue
            if code.function:
                self._join(self.target(code.function.parameters[index]), argument)
            else:
                uses = [Use.BY_LANE, Use.ATOMIC] if code.text.startswith("atom") else [Use.BY_LANE]
                if argument.type.element.bits == 64 or argument.type.element.name == "half":
                    uses.append(Use.COMPUTED)  # No built-in will load or store what these become.
                self._note(self.of_pointer(argument), argument.type, *uses)

    def _flow(self, code: Code) -> None:
        kind, children = code.kind, code.children
        if code.is_cast:
            self._cast(code)
        elif kind == Kind.UNARY and code.text == "&x":
            self._note(self.of_pointer(code), code.type)
            if code.operand.type.is_pointer:
                self._join(self.target(code.operand.type.space), code.operand)
            if code.operand.kind == Kind.NAME:
                self.reassigned.add(code.operand.variable)
                self._untraced.add(code.operand.variable)
        elif kind == Kind.CONDITIONAL:
            self._join(self.of_pointer(children[1]), children[2], Use.COMPUTED)
        elif kind == Kind.BINARY and code.text != "," and all(each.type.is_pointer for each in children):
            self._relations.append(code)
        elif kind == Kind.BINARY and code.type.is_pointer and code.text != ",":
            self._note(self.of_pointer(code), code.type, Use.INDEXED)
        elif kind == Kind.RETURN and self._function:
            self._join(self.target(self._function), code.operand, Use.COMPUTED)
        elif kind == Kind.INITIALIZERS:
            for child in children:
                if child.type.is_pointer:
                    self._join(self.target(child.type.space), child, Use.COMPUTED)

    def _cast(self, code: Code) -> None:
        given, type = code.operand.type, code.type
        if given.kind == TypeKind.ARRAY:
            self._note(self.of_pointer(code), type)
        elif given.is_pointer and type.is_pointer:
            is_pun = _shape(given.element) != _shape(type.element)
            self._note(self.of_pointer(code), type, *[Use.PUNNED] * is_pun)
        elif type.bits:
            self._has_addresses = True
            self._note(self.of_pointer(code.operand), given, Use.EXPOSED)
        elif type.is_pointer and not is_null(code):
            group = self.of_pointer(code)
            if group is None:
                raise Unsupported("a pointer made from an integer of unknown origin")
            self._note(group, type, Use.EXPOSED, Use.FROM_INTEGER)
