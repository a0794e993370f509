"""The pipeline for a file that is, or whose prelude is, host source: one run for each literal."""

from collections.abc import Iterable, Sequence

from clfixer.compilers import Compiler
from clfixer.core.errors import ClfixerError
from clfixer.core.findings import Finding, Note, Replacement
from clfixer.core.options import BuildOptions
from clfixer.core.results import CheckResult, Compilation, FixResult, Include, Unchecked, VerifyResult, joined
from clfixer.core.source import Splice, display, spliced
from clfixer.driver import pipeline
from clfixer.driver.settings import Settings
from clfixer.frontend import Program
from clfixer.frontend.includes import refuse_endless_headers
from clfixer.project.embedded import find_literals, is_host
from clfixer.project.embedded.literal import Literal


def check(file: Program, settings: Settings) -> CheckResult:
    kernels = _Kernels(file)
    results = [_checked(literal, program, settings) for literal, program in kernels.programs]
    whole = joined(CheckResult(()), [*results, kernels.check_doubtful(settings)])
    return whole._replace(includes=kernels.as_on_disk(whole.includes))


def _checked(literal: Literal | None, program: Program, settings: Settings) -> CheckResult:
    result = pipeline.check(program, settings)
    locate = literal.locate if literal else lambda location: location
    unchecked = tuple(Unchecked(locate(directive), lines) for directive, lines in result.unchecked)
    return CheckResult(_placed(result.findings, literal), result.includes, unchecked)


def fix(file: Program, settings: Settings, *, compilers: Sequence[Compiler] = (), **_: object) -> FixResult:
    """Only the file itself is edited. A prelude that is host source is fixed when it is the input."""
    kernels = _Kernels(file)
    doubtful = kernels.check_doubtful(settings)
    results = [FixResult(b"", False, doubtful.findings, includes=doubtful.includes, skipped=doubtful.skipped)]
    data = file.source
    # From the end, so that the literals still to come stay where they were.
    for literal, program in reversed(kernels.programs):
        result, after = pipeline.fix(program, settings, compilers=compilers), literal
        if literal is None:
            data = result.data
        elif rewritten := _rewritten(data, literal, literal.changes_for(result.data)):
            data, after = rewritten
        else:
            result = _withheld(program, settings, compilers)
        left, fixed = _placed(result.findings, after), _placed(result.fixed, literal)
        compilations = _compilations(result.compilations, after)
        results.append(result._replace(findings=left, fixed=fixed, compilations=compilations))
    whole = joined(FixResult(data, data != file.source, ()), results[::-1])
    return whole._replace(includes=kernels.as_on_disk(whole.includes))


def verify(file: Program, compilers: Sequence[Compiler]) -> VerifyResult:
    kernels = _Kernels(file)
    compilations: list[Compilation] = []
    for literal, program in kernels.programs:
        compilations += _compilations(pipeline.verify(program, compilers).compilations, literal)
    return VerifyResult(tuple(compilations), skipped=kernels.skipped(each for each, _ in kernels.doubtful))


class _Kernels:
    """The programs in a file. One has no literal if only its prelude is host source."""

    def __init__(self, file: Program) -> None:
        self._stored = {path: data for path, data in file.headers if is_host(path, data)}
        unwrapped = {path: _unwrapped(path, data) for path, data in self._stored.items()}
        plain = file._replace(headers=tuple((path, unwrapped.get(path, data)) for path, data in file.headers))
        self.programs: list[tuple[Literal | None, Program]] = [(None, plain)]
        self.doubtful: list[tuple[Literal, Program]] = []
        self._unread: list[Note] = []
        if is_host(file.path, file.source):
            literals, self._unread = find_literals(file.path, file.source)
            self.programs = [(each, _program(plain, each)) for each in literals if not each.doubt]
            self.doubtful = [(each, _program(plain, each)) for each in literals if each.doubt]

    def check_doubtful(self, settings: Settings) -> CheckResult:
        """For literals that the host may add text to. One that does not parse is only skipped."""
        rules = tuple(sorted({*settings.rules, "syntax-error"}))
        strict = settings._replace(rules=rules, spells_out_fixes=False)
        findings: list[Finding] = []
        includes: list[Include] = []
        broken = []
        for literal, program in self.doubtful:
            result = _checked(literal, program, strict)
            includes += result.includes
            if any(each.rule == "syntax-error" for each in result.findings):
                broken.append(literal)
            else:
                findings += (_without_fix(each, str(literal.doubt)) for each in result.findings)
        return CheckResult(tuple(findings), tuple(includes), skipped=self.skipped(broken))

    def skipped(self, doubtful: Iterable[Literal]) -> tuple[Note, ...]:
        notes = [*self._unread, *(Note(str(each.doubt), each.start) for each in doubtful)]
        return tuple(sorted(notes, key=lambda note: note.location or ()))

    def as_on_disk(self, includes: Iterable[Include]) -> tuple[Include, ...]:
        """Each once, and a prelude that is host source with its own bytes, not those of its literals."""
        read = {path: self._stored.get(path, data) for path, data in includes}
        return tuple(Include(path, data) for path, data in read.items())


def _program(file: Program, literal: Literal) -> Program:
    last = BuildOptions(include_dirs=literal.library_dirs, language="opencl")
    first, *others = dict.fromkeys(
        own.then(build.options).then(last) for own in literal.builds for build in file.builds()
    )
    program = file._replace(source=literal.text, options=first, variants=tuple(others))
    refuse_endless_headers(program)
    return program if literal.is_whole else program.shared(file.shared_as or "prelude")


def _unwrapped(path: str, data: bytes) -> bytes:
    """A prelude's literals, each on the lines that it has in its file."""
    literals, skipped = find_literals(path, data)
    if all(each.doubt for each in literals):
        reason = literals[0].doubt if literals else skipped[0].message
        raise ClfixerError(f"the prelude {path} cannot be used: {reason}")
    text = b""
    for literal in (each for each in literals if not each.doubt):
        for number, line in enumerate(literal.text.split(b"\n"), 1):
            start = literal.locate(literal.start._replace(line=number, column=1))
            text += b"\n" * max(bool(text), start.line - 1 - text.count(b"\n")) + line
    return text


def _rewritten(data: bytes, literal: Literal, changes: list[Splice]) -> tuple[bytes, Literal] | None:
    """The host with the literal changed, if reading it back gives exactly the text that is meant."""
    if not changes:
        return data, literal
    result = spliced(data, literal.on_host(changes))
    try:
        before, after = (find_literals(literal.host.path, each)[0] for each in (data, result))
    except ClfixerError:
        return None
    index = sum(each.start[:3] < literal.start[:3] for each in before)
    wanted = [each.text for each in before]
    wanted[index] = spliced(literal.text, changes)
    return (result, after[index]) if [each.text for each in after] == wanted else None


def _withheld(program: Program, settings: Settings, compilers: Sequence[Compiler]) -> FixResult:
    reason = "the fixed text cannot be written inside this kind of literal"
    checked, verified = pipeline.check(program, settings), pipeline.verify(program, compilers)
    findings = tuple(_without_fix(each, reason) for each in checked.findings + verified.findings)
    return FixResult(program.source, False, findings, (), checked.includes, (), verified.compilations)


def _without_fix(finding: Finding, reason: str) -> Finding:
    notes = (*finding.notes, Note(f"not fixed: {reason}"))
    return finding._replace(fix=None, notes=notes) if finding.fix else finding


def _compilations(compilations: Iterable[Compilation], literal: Literal | None) -> tuple[Compilation, ...]:
    return tuple(each._replace(findings=_placed(each.findings, literal)) for each in compilations)


def _placed(findings: Iterable[Finding], literal: Literal | None) -> tuple[Finding, ...]:
    if literal is None:
        return tuple(findings)
    # A library's headers are not the user's to fix. An error there still shows at the `#include`.
    own = (each for each in findings if not each.path.startswith(literal.library_dirs))
    return tuple(_on_host(each, literal) for each in own)


def _on_host(finding: Finding, literal: Literal) -> Finding:
    fix = finding.fix
    if fix and fix.reach != "input":
        fix = fix._replace(reach="build")
    if fix and fix.replacements:
        fix = fix._replace(replacements=_host_replacements(fix.replacements, literal))
    return finding.relocated(literal.locate)._replace(fix=fix)


def _host_replacements(replacements: Sequence[Replacement], literal: Literal) -> tuple[Replacement, ...]:
    host = literal.host
    if any(each.start.path != host.path for each in replacements):
        return ()
    changes = list(map(literal.change_for, replacements))
    edits = literal.on_host(changes) if _rewritten(host.data, literal, changes) else []
    return tuple(
        Replacement(host.locate(start), host.locate(end), display(text)) for start, end, text in edits
    )
