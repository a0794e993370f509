"""Makes a copy that rests on today's macros refuse to build with others, so that it cannot ignore them."""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator

from clfixer.frontend import Program, Unit, lexer
from clfixer.frontend.builtins.names import is_builtin_name

# The names that compilers, drivers and their headers define.
_PREDEFINED = re.compile(
    rb"_[_A-Z]|cl_|CLK?_|FP_|M_|(FLT|DBL|HALF|U?(S?CHAR|SHRT|INT|LONG))_|HUGE_VAL|POCL_|HIP_|CUDA(RT)?_VERSION"
    rb"|(VULKAN|NULL|NAN|INFINITY|MAXFLOAT)$"
)
_INTEGER = re.compile(rb"-?(\d+|0[xX][\da-fA-F]+)[uUlL]*")
_QUOTING = [b"#define clfixer_quoted(x) #x", b"#define clfixer_text(x) clfixer_quoted(x)"]
_REFUSAL = b"#error clfixer wrote this copy for %s: fix the original again with your options"


def can_pin(unit: Unit, macro: bytes) -> bool:
    """A device's own macros are not pinned, since a copy is also run on reference devices."""
    is_predefined = _PREDEFINED.match(macro) or is_builtin_name(macro.decode("utf-8", "replace"))
    return not is_predefined or _given(unit.program, macro) is not None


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
    """The program may be built with several sets of options, and each set's value must pass."""
    accepted, comparisons, shown = [], [], []
    for option in dict.fromkeys(_given(each, macro) for each in unit.program.builds()):
        head, has_value, value = (option or b"").partition(b"=")
        value = value if has_value else _default(unit, macro) if option is None else b"1"
        is_integer = _INTEGER.fullmatch(value) and head in (macro, b"")
        accepted += [b"!defined(%s)" % macro] * (option is None)
        if is_integer:
            accepted.append(b"(defined(%s) && (%s + 0) == %s)" % (macro, macro, value))
        elif option:
            accepted.append(b"defined(%s)" % macro)
        if option and _is_closed(value) and b"..." not in head:
            comparisons.append(b"!__builtin_strcmp(clfixer_text((%s)), clfixer_text((%s)))" % (head, value))
        described = b"%s=%s" % (macro, value) if is_integer else b"its value of " + macro
        shown.append(described if option else b"a build without " + macro)
    refusal = _REFUSAL % b" or ".join(shown)
    is_text = b"defined(%s)" % macro in accepted
    # An `#if` that cannot be evaluated counts as false.
    tests = [each for each in accepted if not (is_text and b"==" in each)]
    yield from (b"#if " + b" || ".join(tests), b"#else", refusal, b"#endif")
    if is_text and comparisons:
        # `#if` compares only integers, but clang can compare the expansions of any two texts.
        yield b"#if defined(%s) && defined(__clang__)" % macro
        yield from (b'_Static_assert(%s, "%s");' % (b" || ".join(comparisons), refusal), b"#endif")


def _is_closed(value: bytes) -> bool:
    """Whether it can stand as a macro's argument, and leaves the text after it as it is."""
    code = lexer.blank_comments(b"(%s)" % value)
    return lexer.closing_bracket(code, 0) == len(code) and not re.search(rb"[#\r\n]", value)


def _given(program: Program, macro: bytes) -> bytes | None:
    """The text of its `-D` option. The last `-D` or `-U` counts."""
    options = map(os.fsencode, reversed(program.options.macros))
    last = next((each for each in options if lexer.WORD.findall(each, 2)[:1] == [macro]), b"")
    return last[2:] if last.startswith(b"-D") else None


def _default(unit: Unit, macro: bytes) -> bytes:
    """The integer that an `#ifndef` gives it, if the program cannot tell that from the same by `-D`."""
    code = b"\n".join(file.code for file in unit.files)
    name = re.escape(macro)
    pattern = rb"#\s*ifndef\s+%s\s*#\s*define\s+%s\s+(%s)\s*#\s*endif" % (name, name, _INTEGER.pattern)
    tests = re.findall(rb"(?:def|defined|define)[\s(]+%s\b" % name, code)
    found = re.search(pattern, code)
    return found[1] if found and len(tests) == 2 else b""
