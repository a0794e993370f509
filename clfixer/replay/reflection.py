"""Reads from a clspv module's NonSemantic.ClspvReflection instructions how to bind its arguments."""

from array import array
from enum import IntEnum
from typing import NamedTuple

from clfixer.compilers.spirv import Op, decode, string

_EXTENSION, _IMPORT, _EXTENDED_INSTRUCTION, _CONSTANT = 10, 11, 12, 43


class ClspvOp(IntEnum):
    """The instructions that replay carries out, or that ask nothing of the host."""

    KERNEL = 1
    ARGUMENT_INFO = 2
    STORAGE_BUFFER = 3
    UNIFORM_BUFFER = 4
    VALUE_IN_STORAGE_BUFFER = 5
    VALUE_IN_UNIFORM_BUFFER = 6
    VALUE_IN_PUSH_CONSTANTS = 7
    SAMPLED_IMAGE = 8
    STORAGE_IMAGE = 9
    SAMPLER = 10
    LOCAL_ARRAY = 11
    GROUP_SIZE_IDS = 12
    GLOBAL_OFFSET_IDS = 13
    DIMENSIONS_ID = 14
    GLOBAL_OFFSET = 15
    ENQUEUED_GROUP_SIZE = 16
    GLOBAL_SIZE = 17
    REGION_OFFSET = 18
    GROUP_COUNT = 19
    REGION_GROUP_OFFSET = 20
    CONSTANTS = 21
    LITERAL_SAMPLER = 23
    REQUIRED_GROUP_SIZE = 24
    CHANNEL_ORDER = 30
    CHANNEL_DATA_TYPE = 31
    STORAGE_TEXEL_BUFFER = 34
    UNIFORM_TEXEL_BUFFER = 35
    PRINTF_INFO = 38
    PRINTF_BUFFER = 39
    SAMPLER_MASK = 41
    LOCAL_VARIABLE_SIZE = 42


# The instructions whose first operand is the kernel that they describe.
_OF_ONE_KERNEL = {*range(3, 12), 24, 26, 27, *range(30, 36), 41}


class Record(NamedTuple):
    op: int
    numbers: tuple[int, ...]
    """The operands that are integers, in the specification's order."""
    text: str
    """The first operand that is a string."""


class Reflection(NamedTuple):
    code: bytes
    """The module without these instructions, for which a driver would need an extension."""
    of_kernels: dict[str, list[Record]]
    """For each kernel its own records, and then those of the whole module."""


def reflect(binary: bytes) -> Reflection:
    words = array("I", binary)
    kept = words[:5]
    constants: dict[int, int] = {}
    strings: dict[int, str] = {}
    kernels: dict[int, list[Record]] = {}
    of_module: list[Record] = []
    of_kernels = {}
    instruction_set = None
    for _, opcode, operands, *_ in decode(words):
        if opcode == _IMPORT and string(operands[1:]).startswith("NonSemantic.ClspvReflection."):
            instruction_set = operands[0]
        elif opcode == _EXTENDED_INSTRUCTION and operands[2] == instruction_set:
            _, result, _, op, *ids = operands
            numbers = tuple(constants[each] for each in ids if each in constants)
            text = next((strings[each] for each in ids if each in strings), "")
            if op == ClspvOp.KERNEL:
                of_kernels[text] = kernels[result] = []
            else:
                (kernels[ids[0]] if op in _OF_ONE_KERNEL else of_module).append(Record(op, numbers, text))
        elif opcode != _EXTENSION or string(operands) != "SPV_KHR_non_semantic_info":
            if opcode == _CONSTANT:
                constants[operands[1]] = operands[2]
            elif opcode == Op.STRING:
                strings[operands[0]] = string(operands[1:])
            kept.append(len(operands) + 1 << 16 | opcode)
            kept.extend(operands)
    return Reflection(kept.tobytes(), {name: own + of_module for name, own in of_kernels.items()})
