"""What a rule is, and what it reports."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from clfixer.analysis.syntax.obstacle import Obstacle
from clfixer.core.findings import Severity
from clfixer.core.language import OPENCL, Language
from clfixer.edits.edit import Fix
from clfixer.frontend import Diagnostic, Kind, Node, Span, Unit
from clfixer.lowering import Lowering
from clfixer.targets import Target

_HERE = Path(__file__).parent

Cure = Fix | Obstacle | str | None
"""A fix, what stands in the way of one, or what the user can do."""


class Remark(NamedTuple):
    """A note of a report. It becomes a `Note` when its span is turned into a line and column."""

    message: str
    span: Span | None = None


class Report(NamedTuple):
    """What a rule says of one place. It is valid while the parse is; users get a `Finding` made from it."""

    span: Span
    severity: Severity
    message: str
    """What will go wrong. It names no target, so that targets can share a report."""
    notes: tuple[Remark, ...] = ()
    """The steps that lead to the cause, and the reason if there is no fix."""
    fix: Fix | None = None
    explains: Diagnostic | None = None
    """An error of clang's that this report replaces, so that it is not also a `syntax-error`."""
    lowering: Lowering | None = None
    """The whole-program cure, for when there is no `fix` or it cannot be applied."""
    from_level: int = 0
    """As `Rule.from_level`, for a fault that needs a higher level than the rule's others."""

    # Rules leave these out, and the driver fills them in.
    rule: str = ""
    unit: Unit = Unit()
    targets: tuple[str, ...] = ()

    @property
    def identity(self) -> tuple[str, str, int, int, str]:
        """Equal for reports of one fault from two parses of the same text."""
        return self.rule, self.span.file.path, self.span.start, self.span.end, self.message

    def with_note(self, message: str) -> "Report":
        return self._replace(notes=(*self.notes, Remark(message)))

    def without_fix(self, reason: str) -> "Report":
        return self.with_note(f"not fixed: {reason}")._replace(fix=None)


def report(span: Span, severity: Severity, message: str, cure: Cure, *notes: Remark) -> Report:
    """A cure that is no fix becomes the last note."""
    if isinstance(cure, Obstacle):
        notes += (Remark(f"not fixed: {cure.reason}", cure.span),)
    elif isinstance(cure, str):
        notes += (Remark(cure),)
    return Report(span, severity, message, notes, cure if isinstance(cure, Fix) else None)


def line_of(span: Span) -> tuple[str, int]:
    """The path and the line. Unlike a span, they are equal in two parses of one text."""
    return span.file.path, span.file.line_of(span.start)


def shown_at(node: Node) -> Span:
    """Where to point the user: at the name of a declaration, or at all of anything else."""
    return node.name_span if node.kind in (Kind.VARIABLE, Kind.PARAMETER, Kind.FUNCTION) else node.span


def severity_of(certainty: str) -> Severity:
    """An error if the fault is sure to survive the optimiser (`yes`), and a warning if it only may."""
    return "error" if certainty == "yes" else "warning"


class Rule(NamedTuple):
    name: str
    check: Callable[[Unit, Target], Iterable[Report]]
    fixable: bool = False
    default: bool = True
    warnings: tuple[str, ...] = ()
    """The `-W` options whose diagnostics it reads."""
    languages: tuple[Language, ...] = OPENCL
    compiler: Literal["opencl", "clspv"] | None = None
    """It runs only for targets with this compiler."""
    without: tuple[str, ...] = ()
    """It runs only for targets where one of these keys is false."""
    miscompiles: bool = False
    """Whether clspv may compute wrong results from a program with this fault, or hang on it."""
    from_level: int = 0
    """The lowest `-O` level at which clspv has this fault. Below it the driver does not run the rule."""

    def applies_to(self, target: Target) -> bool:
        has_all = self.without and all(getattr(target, key) for key in self.without)
        return not has_all and self.compiler in (None, target.compiler)

    def page(self) -> str:
        # A wheel carries the pages in the package; a checkout has them at its top.
        folder = _HERE / "pages" if (_HERE / "pages").is_dir() else _HERE.parents[1] / "rules"
        return (folder / f"{self.name}.md").read_text(encoding="utf-8")

    def summary(self) -> str:
        """The first paragraph of the page."""
        return " ".join(self.page().split("\n\n")[1].split())
