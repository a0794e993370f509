"""Small random changes to a text."""

import re
from random import Random

TOKEN = re.compile(rb"\w+(?:\.\w*)?|<<=?|>>=?|[-+*/%&|^<>=!]=|&&|\|\||\+\+|--|->|\s+|.", re.DOTALL)
KINDS = [
    b"char uchar short ushort int uint long ulong size_t float double half bool float4 uint2 uchar4 long2",
    b"+ - * / % & | ^ << >> < > == != && ||",
    b"= += -= *= /= %= <<= >>= &= |=",
    b"global local constant private __global __local __constant const volatile restrict",
    b"static inline kernel __kernel extern",
    b"break continue return",
    b"if while",
    b"get_global_id get_local_id get_group_id get_local_size get_global_size",
]
NUMBERS = (
    b"0 1 2 3 5u 25 64 255 256 65535 65536 2147483647 4294967295u 0x100000000 1UL 1LL 1.0 0.5f -1".split()
)
FILLERS = [
    b"/* x */",
    b"// x\n",
    b"\\\n",
    b"\r\n",
    b"\t",
    b"/* \xe9 */",
    b"\n#if 1\n#endif\n",
    b"\n#line 7\n",
]
STATEMENTS = [
    b"barrier(CLK_LOCAL_MEM_FENCE);",
    b"if (get_local_id(0)) return;",
    b"goto end; end:;",
    b"switch (get_local_id(0)) { case 1: break; default:; }",
    b"for (;;) break;",
    b"struct { long a; char b; } pair = {1, 2};",
    b"int unused[3] = {0};",
    b"// clfixer: ignore-next-line[int64]\n",
]
ODD_BYTES = [
    b"\0",
    b"\xff",
    b"\r",
    b"\n",
    b'"',
    b"'",
    b"\\",
    b"[",
    b"]",
    b"{",
    b"-1",
    b"9" * 5000,
    b"\xed\xa0\x80",
]


def damaged(data: bytes, random: Random) -> bytes:
    """With no regard for its grammar."""
    for _ in range(random.randint(1, 3)):
        parts = TOKEN.findall(data) or [b""]
        at = random.randrange(len(parts))
        choices = [b"", random.choice(parts), random.choice(ODD_BYTES), parts[at] * 2, random.randbytes(1)]
        parts[at] = random.choice(choices)
        data = b"".join(parts[: None if random.random() < 0.95 else at])
    return data


def mutated(source: bytes, random: Random) -> bytes:
    """Mostly in ways that leave a kernel able to build, since only those reach the analyses."""
    for _ in range(random.choice([1, 1, 2, 3])):
        change = random.choices([_substitute, _restate, _hide_in_macro, _pad, damaged], [10, 4, 3, 2, 1])[0]
        source = change(source, random) or source
    return source


def _substitute(source: bytes, random: Random) -> bytes:
    parts = TOKEN.findall(source)
    for at in random.sample(range(len(parts)), len(parts)):
        kinds = [NUMBERS] if parts[at][:1].isdigit() else [k.split() for k in KINDS if parts[at] in k.split()]
        if kinds:
            old, new = parts[at], random.choice(kinds[0])
            everywhere = old.isalpha() and random.random() < 0.3
            return b"".join(new if n == at or (everywhere and p == old) else p for n, p in enumerate(parts))
    return source


def _restate(source: bytes, random: Random) -> bytes:
    statements = list(re.finditer(rb"(?m)^[ \t]+[^\n;{}#]+;", source))
    if not statements:
        return source
    old = random.choice(statements)
    forms = [b";%.0b", b"if (get_local_id(0) < 3) { %b }", b"for (int n_ = 0; n_ < 3; n_++) { %b }"]
    forms += [b"do %b while (0);", b"\n#ifndef NOT_SET\n%b\n#endif\n", b"%b " + random.choice(STATEMENTS)]
    return source[: old.start()] + random.choice(forms) % old[0] + source[old.end() :]


def _hide_in_macro(source: bytes, random: Random) -> bytes:
    spans = list(re.finditer(random.choice([rb"\w+", rb"\([^()\n]*\)", rb"\w+ ?[-+*/%] ?\w+"]), source))
    if not spans:
        return source
    old, name = random.choice(spans), b"M%d" % random.randrange(1 << 20)
    definition, use = random.choice([(b" " + old[0], name), (b"(x) x", b"%b(%b)" % (name, old[0]))])
    return b"#define %b%b\n%b %b %b" % (name, definition, source[: old.start()], use, source[old.end() :])


def _pad(source: bytes, random: Random) -> bytes:
    parts = TOKEN.findall(source)
    parts.insert(random.randint(0, len(parts)), random.choice(FILLERS))
    return b"".join(parts)
