"""Work that the server hands to a worker."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from clfixer.driver.settings import Settings
from clfixer.intercept.advice import Advice
from clfixer.intercept.rejections import Ticket
from clfixer.intercept.wire import Reply
from clfixer.rules import load_rule


class Ask(NamedTuple):
    """All that an offer depends on, apart from the program."""

    settings: Settings
    options: str
    """As the application spelled them."""
    on_clvk: bool
    """Whether the driver is the target's own. If not, it stands in."""
    tickets: tuple[Ticket, ...]
    tools: object
    """What identifies the compile test, if one takes clvk's place."""
    seconds: int


class Offer(NamedTuple):
    advice: Advice
    source: bytes | None = None
    """What the target's driver gets. None: the original, with the application's options."""
    options: str = ""


class Job(NamedTuple):
    task: Callable[[], Any]
    """Runs in a worker, because libclang can crash or hang and other builds must go on."""
    finish: Callable[[Any], Reply]
    """Gets the task's result, or a `Failure`."""


@cache
def load_analyses(rules: tuple[str, ...], *, with_lowering: bool = False) -> None:
    """In the server, so that its workers share them. A start that the cache answers never needs them."""
    import_module("clfixer.intercept.offers")
    for rule in rules:
        load_rule(rule)
    if with_lowering:
        import_module("clfixer.driver.repair.curing")
        import_module("clfixer.lowering.pass_manager").registry()
