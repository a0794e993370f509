"""Picks the next form for the driver, in a worker, and spells its options as that driver takes them."""

import hashlib
import shlex

from clfixer.core import clvk_shell
from clfixer.core.options import BuildOptions
from clfixer.core.results import Include
from clfixer.driver import forms
from clfixer.frontend import Program
from clfixer.intercept import repair
from clfixer.intercept.advice import advise, did_not_build, likely_cause, refusal, unfixed
from clfixer.intercept.jobs import Ask, Offer
from clfixer.intercept.rejections import Ticket
from clfixer.intercept.signatures import packed_signatures
from clfixer.lowering import NARROW_SIZES


def next_offer(program: Program, ask: Ask) -> tuple[Offer | None, tuple[Include, ...]]:
    """With the headers that were read. None if no form is left."""
    if not ask.tickets:
        compilers = repair.compilers(program, ask.settings, ask.seconds) if ask.tools else []
        form = forms.first_that_compiles(program, ask.settings, compilers)
        return _offer(program, form, ask), form.result.includes
    if ask.tickets[-1].number >= forms.ORIGINAL:
        return None, ()
    if ask.on_clvk:
        later = forms.forms(program, ask.settings, ask.tickets[-1].number + 1)
    else:
        # What clspv would get wrong does not concern another driver, nor do the forms that avoid it.
        later = iter([forms.original(program, next(forms.forms(program, ask.settings)))])
    tried = {each.digest for each in ask.tickets}
    untried = (form for form in later if _digest(form.program) not in tried)
    return next(((_offer(program, form, ask), form.result.includes) for form in untried), (None, ()))


def _offer(program: Program, form: forms.Form, ask: Ask) -> Offer:
    findings = form.result.findings
    does_parse = all(each.rule != "syntax-error" for each in findings)
    ticket = Ticket(form.number, _digest(form.program), likely_cause(findings), does_parse)
    advice = advise(program.path, form.result)._replace(form=ticket.packed())
    source, options, printing = form.program.source, form.program.options, form.result.printing
    stands_in = not ask.on_clvk and forms.is_for_clspv(program, ask.settings)
    is_misread = forms.is_for_clspv(program, ask.settings) and not clvk_shell.survives(ask.options)
    for_target = _spelled(options, program, ask.options, is_misread=is_misread)
    own = _spelled(options.at_level(None), program, ask.options) if stands_in else for_target
    if ask.on_clvk and (faults := forms.reasons_to_refuse(form)):
        return Offer(refusal(did_not_build(program.path, likely_cause(faults))), source, for_target)
    is_given = (source, own) == (program.source, ask.options)
    if ask.tickets and (is_given or form.number == forms.ORIGINAL):
        advice = advice._replace(if_built=advice.if_rejected)
    if printing and NARROW_SIZES in printing.assumptions.intersection(ask.settings.checked):
        advice = unfixed(program.path, "its fix needs a 32-bit `size_t`, and this device's has 64 bits")
    elif not is_given or (ask.on_clvk and ask.tickets):
        # The application's own program is spared, or its log would name the faults that are cured.
        signatures = packed_signatures(printing) if printing and printing.signatures else None
        advice = advice._replace(source=source, options=own, signatures=signatures)
    if form.number == forms.ORIGINAL and not ask.on_clvk:
        return Offer(advice)
    return Offer(advice, source, for_target)


def _spelled(options: BuildOptions, program: Program, given: str, *, is_misread: bool = False) -> str:
    """`options` are the program's, but for macros, folders and level. The given text stays if it can."""
    if options == program.options and not is_misread:
        return given
    own = BuildOptions.parse(given)
    folders = own.include_dirs if options.include_dirs else ()
    wanted = own._replace(macros=options.macros, include_dirs=folders).at_level(options.level)
    if wanted.at_level(None) == own and not is_misread:
        return f"{given} -O{wanted.level}".lstrip() if wanted.level else given
    # This is the one way to quote a folder that survives clvk, which splits at blanks and adds quotes.
    return " ".join(w if shlex.quote(w) == w else f'{w[:2]}"{w[2:]}"' for w in wanted.words())


def _digest(program: Program) -> str:
    return hashlib.sha256(ascii(program.options).encode() + program.source).hexdigest()
