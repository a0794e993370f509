"""The 8-bit instructions that clspv gets right under `-int8=0`. Any other counts as wrong.

It keeps an `i8` in a 32-bit word. It masks a value on its way down from 32 bits and writes constants without
their sign, so all is well while the upper 24 bits stay zero and nothing reads bit 7 as a sign. A `<4 x i8>`
is packed into one word, which only copies and bitwise operations survive.
The list follows `GenerateInstruction` in its lib/SPIRVProducerPass.cpp.
"""

import re

# Global, constant and uniform buffers, and push constants: the host lays these out.
_SHARED_POINTER = r"ptr\ addrspace\([1269]\)"
_BYTE_ACCESS = re.compile(
    rf"""
      \b(?:load|store)\ (?:atomic\ |volatile\ )*i8\b[^,]*,\ {_SHARED_POINTER}
    | \bgetelementptr\ (?:[a-z]+\ )*(?:{{\ )?(?:\[\d+\ x\ )*i8\]*(?:\ }})?,\ {_SHARED_POINTER}
    """,
    re.VERBOSE,
)
_BYTE_TYPE = re.compile(r"(?<![-\w$.%@!])i8(?![-\w$.:])")
_FLAGS = r"(?:(?:nuw|nsw|nneg|exact|disjoint|samesign)\ )*"
_EXACT = re.compile(
    rf"""\s*(?:%\S+\ =\ )?(?:
      # Copies, and operations on each bit by itself.
      (?:alloca|load|store|getelementptr|phi|ret|freeze|extractvalue|insertvalue|and|or|xor)\b
    | select\ (?:[a-z]+\ )*i1\b
      # clspv shifts and masks the lanes of a packed word itself, and has dot products for one.
    | (?:extractelement|insertelement|shufflevector)\ <4\ x\ i8>
    | bitcast\ .*<4\ x\ i8>
    | (?:tail\ )?call\ [^@]*@_Z\d+(?:arm_)?dot(?:_acc(?:_sat)?)?Dv4_[ch]
      # Scalars that are read without a sign, and whose result cannot pass 255.
    | (?:udiv|urem|lshr|zext|uitofp|icmp\ {_FLAGS}(?:eq|ne|u[lg][te]))\ {_FLAGS}i8\b
    | (?:add|sub|mul|shl)\ nuw\ {_FLAGS}i8\b
    | (?:tail\ )?call\ [^@]*@(?:llvm\.u(?:min|max)\.i8|_Z3m(?:in|ax)hh)\(
      # Conversions that mask, that choose between two constants, or whose value fits.
    | trunc\ {_FLAGS}i(?:8|32)\b
    | [sz]ext\ i1\b
    | (?:trunc\ nuw|fptoui)\ .*\ to\ i8\b
      # clspv's accessors of resources, and debug records.
    | (?:tail\ )?call\ [^@]*@_Z\d+clspv\.
    | \#dbg_
    )""",
    re.VERBOSE,
)
_CONSTANT = re.compile(r"<i8 (\S+), i8 (\S+), i8 (\S+), i8 ([-\w]+)>")
_UNUSED = ("poison", "undef")
_SHUFFLE = re.compile(r"= shufflevector <(\d+) x i8>.*<\d+ x i32> <(.*)>")


def addresses_bytes(instruction: str) -> bool:
    return "i8" in instruction and bool(_BYTE_ACCESS.search(instruction))


def miscomputes(instruction: str) -> bool:
    has_bytes = "i8" in instruction and _BYTE_TYPE.search(instruction) is not None
    return has_bytes and (
        not _EXACT.match(instruction) or _moves_a_lane_down(instruction) or _reverses_a_constant(instruction)
    )


def _reverses_a_constant(instruction: str) -> bool:
    """clspv packs a constant's lanes in the wrong order, so it must read the same from both ends."""
    for lanes in _CONSTANT.findall(instruction):
        packed = ["0" if lane in _UNUSED else lane for lane in reversed(lanes)]
        if any(lane not in (*_UNUSED, actual) for lane, actual in zip(lanes, packed, strict=True)):
            return True
    return False


def _moves_a_lane_down(instruction: str) -> bool:
    """clspv gets such a shuffle wrong: it shifts by a negative amount. An unused lane counts as the last."""
    shuffle = _SHUFFLE.search(instruction)
    if shuffle is None:
        return False
    sources = (int(word) if word.isdecimal() else -1 for word in re.findall(r"i32 (\w+)", shuffle[2]))
    return any(source % int(shuffle[1]) > lane for lane, source in enumerate(sources))
