"""Words a race for `missing-barrier` and `missing-fence`, which explain it alike."""

from clfixer.analysis.concurrency.witnesses import Race
from clfixer.rules.rule import Remark

_VERBS = {"read": "reads", "atomic": "updates"}


def variable_name(race: Race) -> str:
    base = race.later.address.base
    return base.name if base else ""


def race_notes(race: Race) -> tuple[Remark, ...]:
    """Who touches the memory first, and who then."""
    who = ["one work-item", "another"]
    if race.witness:
        is_reader_first = race.earlier.how == "read" or race.later.how in ("write", "update")
        ids = race.witness[::-1] if is_reader_first else race.witness
        who = [f"work-item {each[0] if len(each) == 1 else each}" for each in ids]
    first, then = (_VERBS.get(access.how, "writes") for access in (race.earlier, race.later))
    what = "the same element" if race.witness else "it"
    notes = f"{who[0]} {first} `{variable_name(race)}` here", f"then {who[1]} {then} {what} here"
    return Remark(notes[0], race.earlier.path[-1].span), Remark(notes[1], race.later.path[-1].span)
