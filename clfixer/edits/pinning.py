"""Makes a copy that rests on today's macros refuse to build with others, so that it cannot ignore them."""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Iterable
from typing import NamedTuple

from clfixer.frontend import Program, Unit, lexer
from clfixer.frontend.builtins.names import is_builtin_name
from clfixer.frontend.conditions import Conditions

# The names that compilers, drivers and their headers define.
_PREDEFINED = re.compile(
    rb"""(?x) _[_A-Z] | cl(es)?_ | as_ | CLK_ | CL_VERSION_ | ATOMIC_(VAR|FLAG)_ | POCL_
    | HIP_ | FP_(FAST|ILOGB)
    | (FLT|DBL|HALF|U?(S?CHAR|SHRT|INT|LONG))_(MAX|MIN|BIT|DIG|MANT_DIG|RADIX|EPSILON)(_(10_)?EXP)?$
    | M_(E|LOG2E|LOG10E|LN2|LN10|PI|PI_[24]|[12]_PI|2_SQRTPI|SQRT2|SQRT1_2)(_[FH])?$
    | (CUDA(RT)?_VERSION|VULKAN|NULL|NAN|INFINITY|MAXFLOAT|HUGE_VALF?|inline|kernel_exec)$"""
)
_INTEGER = re.compile(rb"-?(\d+|0[xX][\da-fA-F]+)[uUlL]*")
_REFUSAL = b"clfixer wrote this copy for %s: fix the original again with your options"
# `#if` compares only integers, but a recent clang can compare any two expansions. `-Werror` must let it.
_BEFORE_ASSERTIONS = (
    b"#if defined(__clang__) && __clang_major__ >= 10",
    b"#pragma clang diagnostic push",
    b'#pragma clang diagnostic ignored "-Weverything"',
    b"#define clfixer_quoted(x) #x",
    b"#define clfixer_text(x) clfixer_quoted(x)",
)
_AFTER_ASSERTIONS = (b"#pragma clang diagnostic pop", b"#endif")


class _Value(NamedTuple):
    """What a macro is in one build."""

    head: bytes
    """Its name, with its parameters."""
    text: bytes | None
    """None if it is not defined."""

    @property
    def is_integer(self) -> bool:
        return b"(" not in self.head and bool(_INTEGER.fullmatch(self.text or b""))

    @property
    def is_quotable(self) -> bool:
        """Whether it can stand as a macro's argument, and leaves the text after it as it is."""
        text = b"(%s)" % (self.text or b"")
        code = lexer.blank_comments(text)
        is_closed = lexer.closing_bracket(code, 0) == len(code)
        return is_closed and b"..." not in self.head and not re.search(rb"[#\r\n]", text)


def is_set_by_device(unit: Unit, macro: bytes) -> bool:
    """Such a macro is not pinned, since a copy is also run on reference devices."""
    is_predefined = _PREDEFINED.match(macro) or is_builtin_name(macro.decode("utf-8", "replace"))
    return bool(is_predefined) and _given(unit.program, macro) is None


def is_set_by_prelude(unit: Unit, macro: bytes) -> bool:
    """Such a macro cannot be pinned: the tests come after the prelude, too late to see the host's value."""
    conditions = unit.analysis(Conditions)
    early = [each for each in conditions.settings_of(macro) if each and conditions.is_in_prelude(each.file)]
    is_given = all(_given(each, macro) for each in unit.program.builds())
    return any(not (is_given and conditions.is_skipped(conditions.branch_at(*each[:2]))) for each in early)


def pinned(source: bytes, unit: Unit, macros: Iterable[bytes]) -> bytes:
    """The source after tests that the macros have the values that they had for `unit`."""
    own = (each for each in macros if not (is_set_by_device(unit, each) or is_set_by_prelude(unit, each)))
    values = {macro: _values(unit, macro) for macro in sorted(own)}
    if not values:
        return source
    lines = [line for each in values.items() for line in _condition(*each)]
    if assertions := [line for each in values.items() for line in _assertion(*each)]:
        lines += [*_BEFORE_ASSERTIONS, *assertions, *_AFTER_ASSERTIONS]
    mark = BOM_UTF8 if source.startswith(BOM_UTF8) else b""
    newline = b"\r\n" if b"\r\n" in source else b"\n"
    return mark + newline.join([*lines, b"#line 1", source.removeprefix(mark)])


def _values(unit: Unit, macro: bytes) -> list[_Value]:
    """The program may be built with several sets of options, and each set's value must pass."""
    values = []
    for option in (_given(each, macro) for each in unit.program.builds()):
        head, has_text, text = (option or macro).partition(b"=")
        texts = [text if has_text else b"1"] if option else [None, *_default(unit, macro)]
        values += [_Value(head, each) for each in texts]
    return list(dict.fromkeys(values))


def _condition(macro: bytes, values: list[_Value]) -> list[bytes]:
    tests = [b"!defined(%s)" % macro for each in values if each.text is None]
    defined = [each for each in values if each.text is not None]
    if all(each.is_integer for each in defined):
        tests += [b"(defined(%s) && (%s + 0) == %s)" % (macro, macro, each.text) for each in defined]
    else:
        tests.append(b"defined(%s)" % macro)
    # An `#if` that cannot be evaluated counts as false.
    return [b"#if " + b" || ".join(tests), b"#else", b"#error " + _refusal(macro, values), b"#endif"]


def _assertion(macro: bytes, values: list[_Value]) -> list[bytes]:
    defined = [each for each in values if each.text is not None]
    # To `#if`, any name is 0.
    is_told_apart = all(each.is_integer and (each.text or b"").strip(b"-0xXuUlL") for each in defined)
    if is_told_apart or not all(each.is_quotable for each in defined):
        return []
    tests = b" || ".join(
        b"!__builtin_strcmp(clfixer_text((%s)), clfixer_text((%s)))" % each for each in defined
    )
    return [b"#ifdef " + macro, b'_Static_assert(%s, "%s");' % (tests, _refusal(macro, values)), b"#endif"]


def _refusal(macro: bytes, values: list[_Value]) -> bytes:
    def described(value: _Value) -> bytes:
        if value.text is None:
            return b"a build without " + macro
        return b"%s=%s" % value if value.is_integer else b"its value of " + macro

    return _REFUSAL % b" or ".join(dict.fromkeys(map(described, values)))


def _given(program: Program, macro: bytes) -> bytes | None:
    """The text of its `-D` option. The last `-D` or `-U` counts."""
    options = map(os.fsencode, reversed(program.options.macros))
    last = next((each for each in options if lexer.WORD.findall(each, 2)[:1] == [macro]), b"")
    return last[2:] if last.startswith(b"-D") else None


def _default(unit: Unit, macro: bytes) -> list[bytes]:
    """The integer that an `#ifndef` gives it, if the program cannot tell that from the same by `-D`."""
    code = b"\n".join(file.code for file in unit.files)
    name = re.escape(macro)
    pattern = rb"#\s*ifndef\s+%s\s*#\s*define\s+%s\s+(%s)\s*#\s*endif" % (name, name, _INTEGER.pattern)
    tests = re.findall(rb"(?:def|defined|define)[\s(]+%s\b" % name, code)
    found = re.search(pattern, code)
    return [found[1]] if found and len(tests) == 2 else []
