"""Passes kernel arguments that the device cannot name as plain bits of the same size, and unpacks them."""

from clfixer.analysis.clspv.faulty_builtins import ARGUMENT_ALIGNMENT, argument_bytes
from clfixer.frontend import TypeKind
from clfixer.lowering import PADDED_ARGUMENTS
from clfixer.lowering.ir import build, features
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import Code, Function, Unsupported, Variable
from clfixer.lowering.ir.packing import word_count
from clfixer.lowering.ir.types import UINT, VOID, Type, array, integer, pointer, struct, vector, word_struct
from clfixer.lowering.passes.image_writes import SHAPE, is_written_image
from clfixer.lowering.rewriter import Pass

_BUILTIN_PUSH_BYTES = 96
"""The most that the offsets and sizes of a launch take of the push constants."""


def _may_be_misread(type: Type) -> bool:
    """Whether clspv may read such an argument from the wrong place, whatever the device has."""
    has_small_member = type.definition is not None and features.needs_bytes(type)
    return type.alignment > ARGUMENT_ALIGNMENT or has_small_member


MISREAD_ARGUMENT = features.Feature("misread argument", features.a_kernel_argument(_may_be_misread))


class KernelArguments(Pass):
    needs_any = removes = (
        features.SMALL_ARGUMENT,
        features.UNION_ARGUMENT,
        features.POINTER_IN_ARGUMENT,
        MISREAD_ARGUMENT,
    )
    needs_absent = features.UNPREPARED
    introduces = (
        *(features.SMALL_INTEGER, features.POINTER_PUN),
        *(features.AGGREGATE, features.AGGREGATE_COPY, features.LARGE_COPY),
    )

    def enter(self, function: Function) -> None:
        lacks_small = not features.has_small_integers(self.target)
        fits = self._fits_push_constants(function)
        for index, parameter in enumerate(function.parameters):
            type = parameter.type
            if features.holds_pointer(type):
                raise Unsupported(f"the pointer inside the argument `{parameter.name}`")
            if (
                features.holds_union(type)
                or _may_be_misread(type)
                or (lacks_small and features.needs_bytes(type))
            ):
                if type.size % 4 and type.size > self.target.parameter_bytes:
                    raise Unsupported(f"the argument `{parameter.name}`, which is too large for the device")
                may_pad = self.plan.padded_arguments and (type.size > 2 or not fits)
                size = 4 * word_count(type.size) if may_pad else type.size
                if size != type.size:
                    self.module.assumptions.add(PADDED_ARGUMENTS)
                function.parameters[index] = carrier = Variable(parameter.name, _carrier(size))
                parameter.name += "_value"
                self.prologue.append(build.declare(parameter, self._unpacked(ir.Name(carrier), type)))

    def _fits_push_constants(self, kernel: Function) -> bool:
        """Only there does clspv pack small integers into words. Elsewhere the device must have them."""
        types = [each.type for each in kernel.parameters]
        values = [each for each in types if not each.is_pointer]
        if self.plan.new_arguments:
            # Later passes may add a flag for each buffer, and a shape for each image that is written.
            values += [UINT for each in types if each.is_pointer]
            values += [SHAPE for each in types if is_written_image(each)]
        return argument_bytes(values) <= self.target.push_constant_bytes - _BUILTIN_PUSH_BYTES

    def _unpacked(self, carrier: Code, type: Type) -> Code:
        if carrier.type.size % 4:
            # clspv packs such an argument into words only in a kernel that asks for the global offset.
            ask = build.call("get_global_offset", UINT, build.number(0, UINT))
            self.prologue.append(ir.Cast(VOID, ask))
        parts = build.members_of(carrier) if carrier.type.definition else [carrier]
        if parts[0].type.innermost.kind == TypeKind.OTHER and parts[0].type.is_aggregate:
            parts = build.members_of(parts[0])
        unit = parts[0].type
        if unit.is_aggregate:
            return build.dereference(ir.Cast(pointer(type, "private"), build.address(carrier)))
        if unit.kind == TypeKind.OTHER:
            unit = integer(unit.size, False)
            parts = [build.convert(self.opaque(ir.Cast(UINT, part)), unit) for part in parts]
        if len(parts) == 1 and not type.is_aggregate and unit.size == type.size:
            return build.reinterpret(parts[0], type)
        bits = Variable("bits", array(unit, len(parts)))
        self.prologue.append(build.declare(bits, ir.Initializers(bits.type, *parts)))
        return build.dereference(ir.Cast(pointer(type, "private"), build.decayed(ir.Name(bits))))


def _carrier(size: int) -> Type:
    if size in (4, 8, 16):
        return vector(UINT, size // 4)
    if size > features.LARGEST_SPLIT_COPY and size % 4 == 0:
        return word_struct(size)
    step = next(each for each in (4, 2, 1) if size % each == 0)
    # clvk checks each argument's size. As `OTHER`, a small integer is not widened by later passes.
    unit = UINT if step == 4 else Type(TypeKind.OTHER, integer(step, False).name, step)
    # Such a struct can start in the middle of a word. clspv then misreads members, but not elements.
    small = [("parts", array(unit, size // step))]
    parts = [(f"part{at}", unit) for at in range(size // step)] if step == 4 else small
    return unit if size == step else struct("clfixer_bits", parts)
