"""Makes a copy that rests on today's macros refuse to build with others, so that it cannot ignore them."""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator

from clfixer.frontend import Unit, lexer
from clfixer.frontend.builtins.names import is_builtin_name

# The names that compilers, drivers and their headers define.
_PREDEFINED = re.compile(
    rb"_[_A-Z]|cl_|CLK?_|FP_|M_|(FLT|DBL|HALF|U?(S?CHAR|SHRT|INT|LONG))_|HUGE_VAL|POCL_|HIP_|CUDA(RT)?_VERSION"
    rb"|(VULKAN|NULL|NAN|INFINITY|MAXFLOAT)$"
)
_INTEGER = re.compile(rb"-?(\d+|0[xX][\da-fA-F]+)[uUlL]*")
_QUOTING = [b"#define clfixer_quoted(x) #x", b"#define clfixer_text(x) clfixer_quoted(x)"]
_ADVICE = b"clfixer wrote this copy for %s: fix the original again with your options"


def can_pin(unit: Unit, macro: bytes) -> bool:
    """A device's own macros are not pinned, since a copy is also run on reference devices."""
    is_predefined = _PREDEFINED.match(macro) or is_builtin_name(macro.decode("utf-8", "replace"))
    return not is_predefined or _given(unit, macro) is not None


def pinned(source: bytes, unit: Unit, macros: Iterable[bytes]) -> bytes:
    """The source after tests that the macros have the values that they had for `unit`."""
    lines = [line for macro in sorted(macros) if can_pin(unit, macro) for line in _tests(unit, macro)]
    if not lines:
        return source
    quoting = _QUOTING if any(b"clfixer_text" in line for line in lines) else []
    mark = BOM_UTF8 if source.startswith(BOM_UTF8) else b""
    newline = b"\r\n" if b"\r\n" in source else b"\n"
    return mark + newline.join([*quoting, *lines, b"#line 1", source.removeprefix(mark)])


def _tests(unit: Unit, macro: bytes) -> Iterator[bytes]:
    option = _given(unit, macro)
    if option is None:
        default = _default(unit, macro)
        other = b" && (%s + 0) != %s" % (macro, default) if default else b""
        yield from _refusal(b"defined(%s)%s" % (macro, other), b"a build without " + macro)
        return
    head, has_value, value = option.partition(b"=")
    value = value if has_value else b"1"
    if head == macro and _INTEGER.fullmatch(value):
        condition = b"!defined(%s) || (%s + 0) != %s" % (macro, macro, value)
        yield from _refusal(condition, macro + b"=" + value)
        return
    yield from _refusal(b"!defined(%s)" % macro, b"a build with " + macro)
    # `#if` compares only integers, but clang can compare the expansions of any two texts.
    parameters = head.removeprefix(macro).replace(b"...", b"__VA_ARGS__")
    if _is_closed(value) and b"__VA_" not in parameters:
        texts = b"clfixer_text((%s%s)), clfixer_text((%s))" % (macro, parameters, value)
        message = b"#error " + _ADVICE % (b"another value of " + macro)
        yield from (b"#ifdef __clang__", b'_Static_assert(!__builtin_strcmp(%s), "%s");' % (texts, message))
        yield b"#endif"


def _is_closed(value: bytes) -> bool:
    """Whether it can stand as a macro's argument, and leaves the text after it as it is."""
    code = lexer.blank_comments(b"(%s)" % value)
    return lexer.closing_bracket(code, 0) == len(code) and not re.search(rb"[#\r\n]", value)


def _refusal(condition: bytes, build: bytes) -> list[bytes]:
    return [b"#if " + condition, b"#error " + _ADVICE % build, b"#endif"]


def _given(unit: Unit, macro: bytes) -> bytes | None:
    """The text of its `-D` option. The last `-D` or `-U` counts."""
    options = map(os.fsencode, reversed(unit.program.options.macros))
    last = next((each for each in options if lexer.WORD.findall(each, 2)[:1] == [macro]), b"")
    return last[2:] if last.startswith(b"-D") else None


def _default(unit: Unit, macro: bytes) -> bytes | None:
    """The integer that an `#ifndef` gives it, if the program cannot tell that from the same by `-D`."""
    code = b"\n".join(file.code for file in unit.files)
    name = re.escape(macro)
    pattern = rb"#\s*ifndef\s+%s\s*#\s*define\s+%s\s+(%s)\s*#\s*endif" % (name, name, _INTEGER.pattern)
    tests = re.findall(rb"(?:def|defined|define)[\s(]+%s\b" % name, code)
    found = re.search(pattern, code)
    return found[1] if found and len(tests) == 2 else None
