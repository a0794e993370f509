"""Checks a module that clspv built without complaint, since it may still be invalid or wrong."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from clfixer.compilers import eight_bit, index_terms
from clfixer.compilers.clvk_capabilities import supported_capabilities
from clfixer.compilers.diagnostics import CompilerError, Position, Site
from clfixer.compilers.llvm_ir import Dumps, LlvmIr
from clfixer.compilers.process import Outcome
from clfixer.compilers.spirv import Capability, Module
from clfixer.targets import Target

_VALIDATION_ERROR = re.compile(r"error: (?:line )?(\d+): (.*)")
_SAME_WIDTH = "different bit width"


class Problem(NamedTuple):
    kind: str
    """A key that finds the same problem in a build with debug information."""
    message: str
    sites: list[Site]
    notes: tuple[str, ...] = ()


def problems(target: Target, module: Module, ir: LlvmIr, validation: Outcome) -> list[Problem]:
    found = [_invalid(module, ir, validation)] if validation.status else []
    found += _capabilities(target, module, ir)
    if not validation.status and (sites := module.loops_that_never_repeat()):
        message = "a loop has lost its branch back, so the SPIR-V is valid but runs that loop only once"
        found.append(Problem("loop", message, sites, ("see `clfixer rules loop-exit`",)))
    # In an invalid module, leftover 8-bit values are usually the cause that was just reported.
    if not target.int8 and not validation.status:
        found += _wrong_results(target, ir)
    return found


def dropped_terms(dumps: Dumps) -> list[Problem]:
    sites = [site for pair in dumps.simplifications() for site in index_terms.dropped(*pair)]
    message = "a term of an index is dropped, so the kernel reads or writes the wrong element"
    return [Problem("term", message, sites, ("see `clfixer rules dropped-index-term`",))] if sites else []


def errors_of(problem: Problem, sites: list[Site]) -> list[CompilerError]:
    """One error at each kernel's first site. Kernels with the same first site get one between them."""
    first: dict[str, Position | None] = {}
    for site in sorted(sites, key=lambda site: not site.exact):
        for kernel in site.kernels:
            first[kernel] = first.get(kernel) or site.position
    kernels_at: dict[Position | None, list[str]] = {}
    for kernel, position in first.items():
        kernels_at.setdefault(position, []).append(kernel)
    notes = tuple((note, None) for note in problem.notes)
    return [
        CompilerError(f"clspv: in {_naming(kernels)}, {problem.message}", position, notes)
        for position, kernels in kernels_at.items()
    ] or [CompilerError(f"clspv: {problem.message}", None, notes)]


def _naming(kernels: list[str]) -> str:
    return ("kernel " if len(kernels) == 1 else "kernels ") + ", ".join(f"`{name}`" for name in kernels)


def _invalid(module: Module, ir: LlvmIr, validation: Outcome) -> Problem:
    error = _VALIDATION_ERROR.search(validation.output)
    if error is None:
        reason = validation.breakdown or f"failed: {' '.join(validation.output.split())}"
        return Problem("validator", f"the SPIR-V was not validated, as spirv-val {reason}", [])
    message = f"the SPIR-V is invalid: {error[2].strip()}"
    quoted = validation.output.splitlines()[1:2]
    notes = tuple(f"spirv-val rejects `{line.strip()}`" for line in quoted if line)
    sites = [module.site_of(int(error[1]))]
    # This comes of a narrowed division, but may carry the line of the code that uses the quotient.
    if _SAME_WIDTH in message and (divisions := _divisions(ir, 8)):
        sites, notes = divisions, (*notes, _narrowing_note(8))
    # Ids differ from one compilation to the next.
    return Problem(re.sub(r"\d+", "", message), message, sites, notes)


def _capabilities(target: Target, module: Module, ir: LlvmIr) -> Iterator[Problem]:
    names = {each.value: each.name for each in Capability}
    for capability in sorted(module.capabilities - supported_capabilities(target)):
        if name := names.get(capability):
            message = f"the SPIR-V needs the {name} capability, which {target.name} lacks"
        else:
            message = f"the SPIR-V needs capability {capability}, which clvk does not know and so refuses"
        divisions = _divisions(ir, 16) if capability == Capability.Int16 else []
        notes = (_narrowing_note(16),) if divisions else ()
        if capability == Capability.StorageImageWriteWithoutFormat:
            notes = ("every write to an image needs it; see `clfixer rules image-write`",)
        yield Problem(name or str(capability), message, divisions + module.uses_of(capability), notes)


def _wrong_results(target: Target, ir: LlvmIr) -> Iterator[Problem]:
    lack = f"{target.name} has no 8-bit integers, so the SPIR-V is valid but computes wrong results"
    if sites := ir.sites(eight_bit.addresses_bytes):
        note = "clspv gives each byte 4 bytes; the optimiser can address by bytes where the source does not"
        yield Problem("bytes", f"a buffer is addressed by bytes; {lack}", sites, (note,))
    if sites := ir.sites(eight_bit.miscomputes):
        note = "clspv does it in 32 bits, with no wrap-around and no sign, and reverses constant vectors"
        yield Problem("arithmetic", f"8-bit arithmetic is left; {lack}", sites, (note,))


def _divisions(ir: LlvmIr, bits: int) -> list[Site]:
    return ir.sites(re.compile(rf"= [su](?:div|rem) (?:exact )?(?:<\d+ x )?i{bits}\b").search)


def _narrowing_note(bits: int) -> str:
    return f"the optimiser does a division in {bits} bits; see `clfixer rules narrowed-division`"
