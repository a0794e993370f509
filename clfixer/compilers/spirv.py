"""Just enough of a SPIR-V reader to list capabilities and trace instructions to their source."""

from array import array
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cached_property
from itertools import count, groupby
from typing import NamedTuple

from clfixer.compilers.diagnostics import Position, Site, kernels_by_function, sites_in_function

NO_KERNEL = "the program has no kernel, and clvk rejects such a module"

_HEADER_WORDS = 5
_WORKGROUP_STORAGE = 4


class Op(IntEnum):
    STRING = 7
    LINE = 8
    ENTRY_POINT = 15
    CAPABILITY = 17
    TYPE_INT = 21
    TYPE_FLOAT = 22
    TYPE_VECTOR = 23
    TYPE_ARRAY = 28
    TYPE_RUNTIME_ARRAY = 29
    TYPE_STRUCT = 30
    TYPE_POINTER = 32
    CONSTANT_TRUE = 41
    CONSTANT_FALSE = 42
    FUNCTION = 54
    FUNCTION_END = 56
    FUNCTION_CALL = 57
    PTR_ACCESS_CHAIN = 67
    IMAGE_WRITE = 99
    SELECT = 169
    PHI = 245
    LABEL = 248
    BRANCH_CONDITIONAL = 250
    NO_LINE = 317


class Capability(IntEnum):
    Shader = 1
    Float16 = 9
    Float64 = 10
    Int64 = 11
    Int16 = 22
    Int8 = 39
    Sampled1D = 43
    Image1D = 44
    SampledBuffer = 46
    ImageBuffer = 47
    ImageQuery = 50
    StorageImageReadWithoutFormat = 55
    StorageImageWriteWithoutFormat = 56
    GroupNonUniform = 61
    GroupNonUniformVote = 62
    GroupNonUniformArithmetic = 63
    GroupNonUniformBallot = 64
    GroupNonUniformShuffle = 65
    VariablePointersStorageBuffer = 4441
    VariablePointers = 4442
    RoundingModeRTE = 4467
    ShaderNonUniform = 5301
    VulkanMemoryModel = 5345
    PhysicalStorageBufferAddresses = 5347
    DotProductInputAll = 6016
    DotProductInput4x8Bit = 6017
    DotProductInput4x8BitPacked = 6018
    DotProduct = 6019
    GroupNonUniformRotateKHR = 6026


_DOT_PRODUCTS = range(4450, 4456)
_OPCODES: dict[int, Sequence[int]] = {
    Capability.StorageImageWriteWithoutFormat: (Op.IMAGE_WRITE,),
    Capability.GroupNonUniformVote: range(333, 337),
    Capability.GroupNonUniformBallot: range(337, 345),
    Capability.GroupNonUniformShuffle: range(345, 347),
    Capability.GroupNonUniformArithmetic: range(349, 365),
    Capability.GroupNonUniformRotateKHR: (4431,),
    Capability.DotProductInputAll: _DOT_PRODUCTS,
    Capability.DotProductInput4x8Bit: _DOT_PRODUCTS,
    Capability.DotProductInput4x8BitPacked: _DOT_PRODUCTS,
    Capability.DotProduct: _DOT_PRODUCTS,
}
"""The instructions that need each capability."""
_SCALARS: dict[int, tuple[int, int]] = {
    Capability.Float16: (Op.TYPE_FLOAT, 16),
    Capability.Float64: (Op.TYPE_FLOAT, 64),
    Capability.Int64: (Op.TYPE_INT, 64),
    Capability.Int16: (Op.TYPE_INT, 16),
    Capability.Int8: (Op.TYPE_INT, 8),
}
_PARTS_OF_TYPES: dict[int, slice] = {
    **dict.fromkeys((Op.TYPE_VECTOR, Op.TYPE_ARRAY, Op.TYPE_RUNTIME_ARRAY), slice(1, 2)),
    Op.TYPE_STRUCT: slice(1, None),
    Op.TYPE_POINTER: slice(2, 3),
}


class Instruction(NamedTuple):
    number: int
    """Counts from 1, as spirv-val does."""
    opcode: int
    operands: "array[int]"
    function: int
    position: Position | None


class Module:
    def __init__(self, binary: bytes) -> None:
        self._instructions = list(decode(array("I", binary[: len(binary) // 4 * 4])))
        self.capabilities = {each.operands[0] for each in self._all(Op.CAPABILITY)}
        self.kernels = {each.operands[1]: string(each.operands[2:]) for each in self._all(Op.ENTRY_POINT)}
        calls: dict[int, list[int]] = {}
        for call in self._all(Op.FUNCTION_CALL):
            calls.setdefault(call.function, []).append(call.operands[2])
        self._kernels_of = kernels_by_function(self.kernels, calls)

    def site_of(self, number: int) -> Site:
        return self._sites[number - 1] if 0 < number <= len(self._sites) else Site()

    def uses_of(self, capability: int) -> list[Site]:
        if capability == Capability.VariablePointers:
            opcodes = (Op.SELECT, Op.PHI, Op.PTR_ACCESS_CHAIN, Op.FUNCTION_CALL)
            pointers = [each.operands for each in self._all(Op.TYPE_POINTER)]
            # A choice among buffers needs the capability too, but one in local memory always does.
            local = {operands[0] for operands in pointers if operands[1] == _WORKGROUP_STORAGE}
            candidates = self._all(*opcodes)
            found = _typed(candidates, local) or _typed(candidates, {operands[0] for operands in pointers})
        elif capability in _SCALARS:
            found = _typed(self._instructions, self._types_holding(*_SCALARS[capability]))
        else:
            found = self._all(*_OPCODES.get(capability, ()))
        return [self.site_of(each.number) for each in found]

    def loops_that_never_repeat(self) -> list[Site]:
        """Those whose branch back LLVM's structuriser has lost.

        It leaves a constant there, and a flag at the top that only the first iteration can find true.
        """
        true, false = (
            {each.operands[1] for each in self._all(op)} for op in (Op.CONSTANT_TRUE, Op.CONSTANT_FALSE)
        )
        block, flags, found = 0, set(), []
        for each in self._all(Op.LABEL, Op.PHI, Op.BRANCH_CONDITIONAL):
            operands = each.operands
            if each.opcode == Op.LABEL:
                block = operands[0]
            elif each.opcode == Op.PHI:
                incoming = zip(operands[2::2], operands[3::2], strict=True)
                flags |= {(source, block) for value, source in incoming if value in false}
            # `flags` has only the blocks so far, so an edge that is in it goes back.
            elif operands[0] in true and (block, operands[2]) in flags:
                found.append(self.site_of(each.number))
        return found

    def _types_holding(self, opcode: int, bits: int) -> set[int]:
        types = {each.operands[0] for each in self._all(opcode) if each.operands[1] == bits}
        for each in self._all(*_PARTS_OF_TYPES):
            if types.intersection(each.operands[_PARTS_OF_TYPES[each.opcode]]):
                types.add(each.operands[0])
        return types

    def _all(self, *opcodes: int) -> list[Instruction]:
        return [each for each in self._instructions if each.opcode in opcodes]

    @cached_property
    def _sites(self) -> list[Site]:
        sites = []
        for function, body in groupby(self._instructions, lambda each: each.function):
            sites += sites_in_function(self._kernels_of.get(function, ()), [each.position for each in body])
        return sites


def _typed(instructions: list[Instruction], types: set[int]) -> list[Instruction]:
    """Those whose result has one of the types. Inside a function, that is the first operand."""
    return [each for each in instructions if each.function and each.operands and each.operands[0] in types]


def decode(words: "array[int]") -> Iterator[Instruction]:
    strings: dict[int, str] = {}
    function, position = 0, None
    start, numbers = _HEADER_WORDS, count(1)
    while start < len(words):
        length, opcode = divmod(words[start], 1 << 16)
        operands = words[start + 1 : start + length]
        start += max(length, 1)
        match opcode:
            case Op.STRING:
                strings[operands[0]] = string(operands[1:])
            case Op.LINE:
                # Line 0 marks code that the optimiser merged from several lines.
                position = Position(strings.get(operands[0], ""), *operands[1:3]) if operands[1] else None
            case Op.NO_LINE:
                position = None
            case Op.FUNCTION:
                function = operands[1]
            case Op.FUNCTION_END:
                function, position = 0, None
        yield Instruction(next(numbers), opcode, operands, function, position)


def string(words: "array[int]") -> str:
    return words.tobytes().partition(b"\0")[0].decode("utf-8", "replace")
