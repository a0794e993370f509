"""What the rules about data passed between work-items share."""

from typing import TYPE_CHECKING

from clfixer.analysis.concurrency.traffic import Traffic
from clfixer.edits.edit import Remark
from clfixer.frontend.unit import Unit

if TYPE_CHECKING:
    from clfixer.analysis.concurrency.races import Exchange

_VERBS = {"read": "reads", "atomic": "updates"}


def exchanges(unit: Unit) -> "list[Exchange]":
    """Get it with `unit.analysis(exchanges)`."""
    traffic = Traffic(unit)
    suspects = [function for function in traffic.users if not traffic.is_in_order(function)]
    buffers = {
        function: names for function in unit.functions if (names := traffic.buffers_read_back(function))
    }
    if not suspects and not buffers:
        return []
    from clfixer.analysis.concurrency.races import find_exchanges

    return find_exchanges(unit, [*suspects, *buffers], traffic.users, buffers)


def variable_name(exchange: "Exchange") -> str:
    base = exchange.later.address.base
    return base.name if base else ""


def story(exchange: "Exchange") -> tuple[Remark, ...]:
    """Who touches the memory first, and who then."""
    accesses = exchange.earlier, exchange.later
    who = ["one work-item", "another"]
    if exchange.example:
        is_reader_first = accesses[0].how == "read" or accesses[1].how in ("write", "update")
        ids = exchange.example[::-1] if is_reader_first else exchange.example
        who = [f"work-item {each[0] if len(each) == 1 else each}" for each in ids]
    first, then = (_VERBS.get(access.how, "writes") for access in accesses)
    return (
        Remark(f"{who[0]} {first} `{variable_name(exchange)}` here", accesses[0].path[-1].span),
        Remark(
            f"then {who[1]} {then} {'the same element' if exchange.example else 'it'} here",
            accesses[1].path[-1].span,
        ),
    )
