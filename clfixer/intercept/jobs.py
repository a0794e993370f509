"""Work that the server hands to a worker."""

from collections.abc import Callable
from typing import NamedTuple

from clfixer.driver.workers import Failure
from clfixer.intercept.offers import Offer
from clfixer.intercept.wire import Reply


class Job(NamedTuple):
    task: Callable[[], Offer | None]
    """Runs in a worker, because libclang can crash or hang and other builds must go on."""
    finish: Callable[[Offer | Failure | None], Reply]
