"""Instructions that clspv gets wrong under `-int8=0`.

It keeps an `i8` in a 32-bit word. It masks a value on its way down from 32 bits and writes constants without
their sign, so all is well while the upper 24 bits stay zero and nothing reads bit 7 as a sign. A `<4 x i8>`
is packed into one word, which only copies and bitwise operations survive.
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
_FLAGS = r"(?:(?:nuw|nsw|exact|samesign)\ )*"
_WRONG_ARITHMETIC = re.compile(
    rf"""
      =\ (?:add|sub|mul|shl)\ (?:nsw\ )?i8\b                       # may carry into the upper bits: no `nuw`
    | =\ (?:sdiv|srem|ashr|icmp\ s[lg][te])\ {_FLAGS}i8\b          # reads the sign
    | =\ (?:add|sub|mul|shl|[su]div|[su]rem|[al]shr|icmp\ {_FLAGS}\w+)\ {_FLAGS}<\d+\ x\ i8>
    | =\ (?:fptosi|trunc\ (?:nsw\ )?i(?:16|64))\ .*\ to\ i8\b      # is not masked
    | \bcall\ [^@]*@(?!_Z\d+clspv\.|llvm\.u(?:min|max)\.i8|_Z3m(?:in|ax)hh)[^(]*\(.*(?<![\w.%])i8\b
    """,
    re.VERBOSE,
)
_SHUFFLE = re.compile(r"= shufflevector <(\d+) x i8>.*<\d+ x i32> <(.*)>")


def addresses_bytes(instruction: str) -> bool:
    return "i8" in instruction and bool(_BYTE_ACCESS.search(instruction))


def miscomputes(instruction: str) -> bool:
    return "i8" in instruction and (
        bool(_WRONG_ARITHMETIC.search(instruction)) or _moves_a_lane_down(instruction)
    )


def _moves_a_lane_down(instruction: str) -> bool:
    """clspv gets such a shuffle wrong: it shifts by a negative amount. An unused lane counts as the last."""
    shuffle = _SHUFFLE.search(instruction)
    if shuffle is None:
        return False
    sources = (int(word) if word.isdecimal() else -1 for word in re.findall(r"i32 (\w+)", shuffle[2]))
    return any(source % int(shuffle[1]) > lane for lane, source in enumerate(sources))
