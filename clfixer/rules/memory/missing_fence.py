"""A barrier orders only the memory that its flags name, so loads from other memory may get stale values."""

from collections.abc import Iterator

from clfixer.analysis.concurrency.races import races
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.frontend import Kind, Node, Unit
from clfixer.frontend.builtins.work_items import FENCES
from clfixer.rules.memory._races import race_notes
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target


def check(unit: Unit, target: Target) -> Iterator[Report]:
    firsts = {(each.barrier, each.space): each for each in reversed(unit.analysis(races))}
    for (barrier, space), race in firsts.items():
        if barrier:
            flag = FENCES[space].flag
            what = f"work-items pass {space} memory across this barrier, which orders it only with `{flag}`"
            yield Report(barrier.span, "warning", what, race_notes(race), _fix(unit, barrier, flag))


def _fix(unit: Unit, barrier: Node, flag: str) -> Fix | None:
    flags = barrier.arguments[0]
    top = flags.written
    for span, nodes, _ in unit.spellings.of(flags):
        # Where a macro repeats the text, it may be something other than a barrier's flags.
        users = (node.parent for node in nodes)
        if all(user and user.kind == Kind.CALL and user.name == barrier.name for user in users):
            edits: tuple[Edit, ...] = (Edit.after(span, b" | " + flag.encode()),)
            if span.code == b"0":
                edits = (Edit(span, flag.encode()),)
            elif top.kind in (Kind.CONDITIONAL, Kind.ASSIGN) or top.operator in ("&&", "||"):
                edits = (Edit.before(span, b"("), Edit.after(span, b") | " + flag.encode()))
            return Fix(f"add `{flag}`", edits, is_local=True, basis=Basis.SYNTAX)
    return None


RULE = Rule("missing-fence", check, fixable=True)
