import os
import signal

from clfixer.core.errors import ClfixerError
from clfixer.driver.workers import Failure, Limits, map_isolated

LIMITS = Limits(seconds=60, memory_bytes=4 << 30)


def refuse():
    raise ClfixerError("refused")


def test_each_kind_of_failure_costs_its_own_item():
    tasks = [
        lambda: os.kill(os.getpid(), signal.SIGKILL),
        refuse,
        lambda: 1 // 0,
        lambda: len(bytes(5 << 30)),
        lambda: b"x" * 1_000_000,
    ]
    killed, refused, bug, greedy, large = map_isolated(lambda task: task(), tasks, jobs=1, limits=LIMITS)
    assert killed == Failure("the analysis crashed (Killed)")
    assert refused == Failure("refused")
    assert "ZeroDivisionError" in bug.reason and "test_workers.py" in bug.reason
    assert greedy == Failure("it takes too much memory")
    assert large == b"x" * 1_000_000


def test_results_keep_their_order_and_workers_are_reused():
    results = map_isolated(lambda item: (item, os.getpid()), range(50), jobs=3, limits=LIMITS)
    assert [item for item, _ in results] == list(range(50))
    assert len({pid for _, pid in results} - {os.getpid()}) == 3
