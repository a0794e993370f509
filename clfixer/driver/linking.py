"""Joins the units of a program into one source, which can then be lowered like any other."""

from collections.abc import Sequence
from contextlib import ExitStack

from clfixer.core.options import VERSIONS, BuildOptions
from clfixer.driver import pipeline
from clfixer.driver.settings import Settings
from clfixer.frontend import Program, Unit
from clfixer.frontend.parser import parse
from clfixer.lowering import NARROW_SIZES
from clfixer.lowering.ir.lifting.linking import lift_linked
from clfixer.lowering.ir.lifting.pragmas import enabled_extensions
from clfixer.lowering.ir.nodes import Unsupported
from clfixer.lowering.ir.printer.programs import BANNER, print_program
from clfixer.targets import Target

_JOINED = b"/* Joined by clfixer from the units of a program. */"
_DEMANDS = ("-cl-kernel-arg-info", "-cl-fp32-correctly-rounded-divide-sqrt")
"""Options that ask for more. Most others allow something, so they need every unit's consent."""


def joined(parts: Sequence[Program], settings: Settings) -> Program:
    """It has no macros or headers left. Raises `Unsupported` if the units cannot be joined."""
    target = settings.targets[0]
    with ExitStack() as stack:
        units = [_parsed(part, settings, stack) for part in parts]
        source = _printed(units, target)
        if NARROW_SIZES not in settings.guarantees and target.size_t_bits == 32:
            wide = [
                stack.enter_context(parse(each.program, target._replace(size_t_bits=64))) for each in units
            ]
            if any(each.errors for each in wide) or _printed(wide, target) != source:
                raise Unsupported("code that depends on the width of `size_t`, which differs on this device")
    return Program(source, options=_options([part.options for part in parts]))


def _parsed(part: Program, settings: Settings, stack: ExitStack) -> Unit:
    target = settings.targets[0]
    unit = stack.enter_context(parse(part, target))
    if unit.errors:
        mended = pipeline.fix(part, settings, inline_headers=True).data
        unit = stack.enter_context(parse(part._replace(source=mended), target))
    if unit.errors:
        raise Unsupported(f"{part.path}, which clang rejects ({unit.errors[0].message})")
    return unit


def _printed(units: list[Unit], target: Target) -> bytes:
    # The newest version spells types so as to serve the older ones. A unit with kernels keeps its lines.
    main = max(units, key=lambda each: (each.program.options.version, len(each.kernels)))
    extensions = set().union(*map(enabled_extensions, units)).intersection(target.extensions)
    pragmas = "".join(f' _Pragma("OPENCL EXTENSION {name} : enable")' for name in sorted(extensions))
    source = print_program([lift_linked(units)], main, target).source
    return source.replace(BANNER, _JOINED + pragmas.encode(), 1)


def _options(all_options: list[BuildOptions]) -> BuildOptions:
    given = dict.fromkeys(flag for each in all_options for flag in each.flags)
    flags = (flag for flag in given if flag in _DEMANDS or all(flag in each.flags for each in all_options))
    std = max((each.std for each in all_options if each.std), key=VERSIONS.__getitem__, default=None)
    is_older = std is not None and VERSIONS[std] < max(each.version for each in all_options)
    return BuildOptions(std=None if is_older else std, flags=tuple(flags))
