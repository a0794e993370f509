"""Kernel arguments that hold what the device cannot name, passed as plain bits of the same size."""

from clfixer.frontend.tree import Kind, TypeKind
from clfixer.lowering.ir import build
from clfixer.lowering.ir.nodes import Code, Function, Module, Unsupported, Variable
from clfixer.lowering.ir.rewriter import Rewriter
from clfixer.lowering.ir.types import BOOL, UINT, Type, array, integer, pointer, struct, vector
from clfixer.targets import Target


def is_awkward(type: Type, target: Target) -> bool:
    """Whether the host's layout of the type would not survive on the target."""
    lacks_small = not (target.int8 and target.int16)
    return any(
        (lacks_small and (0 < part.bits < 32 or part == BOOL))
        or (part.definition and (part.record.is_union or (lacks_small and _has_own_layout(part))))
        for part in type.parts()
    )


def _has_own_layout(type: Type) -> bool:
    return bool(type.record.attributes) or any(field.attributes for field in type.record.fields)


class Arguments(Rewriter):
    def __init__(self, module: Module, target: Target) -> None:
        super().__init__(module)
        self._target = target

    def visit(self, code: Code) -> Code:
        return code

    def enter(self, function: Function) -> None:
        if not function.is_kernel:
            return
        for index, parameter in enumerate(function.parameters):
            type = parameter.type
            if any(part.is_pointer for part in (type.element if type.is_pointer else type).parts()):
                raise Unsupported(f"the pointer inside the argument `{parameter.name}`")
            if is_awkward(type, self._target):
                function.parameters[index] = carrier = Variable(parameter.name, _carrier(type.size))
                parameter.name += "_value"
                self.prologue.append(build.declare(parameter, self._unpacked(build.name(carrier), type)))

    def _unpacked(self, carrier: Code, type: Type) -> Code:
        if type.size % 4:
            # clspv packs such an argument into words only beside a global offset. Asking for it is enough.
            ask = build.call("get_global_offset", UINT, build.number(0, UINT))
            self.prologue.append(Code(Kind.CAST, build.NOTHING.type, [ask]))
        parts = build.members_of(carrier) if carrier.type.definition else [carrier]
        unit = parts[0].type
        if unit.kind == TypeKind.OTHER:
            unit = integer(unit.size, False)
            parts = [build.convert(self.opaque(Code(Kind.CAST, UINT, [part])), unit) for part in parts]
        if len(parts) == 1 and not type.is_aggregate:
            return build.reinterpret(parts[0], type)
        bits = Variable("bits", array(unit, len(parts)))
        self.prologue.append(build.declare(bits, Code(Kind.INITIALIZERS, bits.type, parts)))
        return build.dereference(Code(Kind.CAST, pointer(type, "private"), [build.decayed(build.name(bits))]))


def _carrier(size: int) -> Type:
    if size in (4, 8, 16):
        return vector(UINT, size // 4)
    step = next(each for each in (4, 2, 1) if size % each == 0)
    # Of a kind that later passes leave alone: clvk checks each argument's size.
    unit = UINT if step == 4 else Type(TypeKind.OTHER, integer(step, False).name, step)
    return (
        unit if size == step else struct("clfixer_bits", [(f"part{at}", unit) for at in range(size // step)])
    )
