"""Words a race for `missing-barrier` and `missing-fence`, which explain it alike."""

from clfixer.analysis.concurrency.witnesses import Race
from clfixer.edits.edit import Remark

_VERBS = {"read": "reads", "atomic": "updates"}


def variable_name(race: Race) -> str:
    base = race.later.address.base
    return base.name if base else ""


def race_notes(race: Race) -> tuple[Remark, ...]:
    """Who touches the memory first, and who then."""
    accesses = race.earlier, race.later
    who = ["one work-item", "another"]
    if race.witness:
        is_reader_first = accesses[0].how == "read" or accesses[1].how in ("write", "update")
        ids = race.witness[::-1] if is_reader_first else race.witness
        who = [f"work-item {each[0] if len(each) == 1 else each}" for each in ids]
    first, then = (_VERBS.get(access.how, "writes") for access in accesses)
    return (
        Remark(f"{who[0]} {first} `{variable_name(race)}` here", accesses[0].path[-1].span),
        Remark(
            f"then {who[1]} {then} {'the same element' if race.witness else 'it'} here",
            accesses[1].path[-1].span,
        ),
    )
