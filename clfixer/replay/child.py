"""Runs a device in a process of its own, because drivers crash and kernels hang.

As a script, it serves the calls that come on standard input.
"""

import math
import os
import pickle
import resource
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any

from clfixer.compilers.process import TIME_LIMIT_VARIABLE
from clfixer.replay.launch import CannotRun


class Crashed(CannotRun):
    """The process died or ran out of time."""


class TimedOut(Crashed):
    """Another try would take as long."""


class Child:
    """The `Device(choice)` of a module. Its process starts on the first call, and again after a crash."""

    def __init__(
        self,
        module: str,
        choice: object,
        seconds: float,
        environment: Mapping[str, str] | None = None,
        launcher: Sequence[str] = (),
    ) -> None:
        self._device, self._seconds = (module, choice), math.ceil(seconds)
        self._environment, self._launcher = environment, launcher
        self._process: subprocess.Popen[bytes] | None = None

    def call(self, method: str, *arguments: object) -> Any:
        if self._process is None:
            command, pipe = [*self._launcher, sys.executable, "-P", __file__], subprocess.PIPE
            self._process = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=self._environment
            )
        process = self._process
        assert process.stdin and process.stdout
        try:
            pickle.dump((self._device, self._seconds, method, arguments), process.stdin)
            process.stdin.flush()
            answer = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            status = process.wait()
            self.close()
            if status == -signal.SIGALRM:
                raise TimedOut(f"did not finish in {self._seconds} s ({TIME_LIMIT_VARIABLE})") from None
            cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            raise Crashed(f"crashed ({cause})") from None
        if isinstance(answer, CannotRun):
            raise answer
        return answer

    def close(self) -> None:
        if self._process:
            with suppress(BrokenPipeError), self._process:
                self._process.kill()
        self._process = None


def _serve() -> None:
    requests, answers = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # A kernel's printf must not get in among the answers.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    device = None
    while requests.peek():
        (module, choice), seconds, method, arguments = pickle.load(requests)
        # An unhandled SIGALRM ends the process even inside a driver, and even if the parent is gone.
        signal.alarm(seconds)
        try:
            device = device or import_module(module).Device(choice)
            answer = getattr(device, method)(*arguments)
        except Exception as error:
            answer = CannotRun(str(error).strip() or type(error).__name__)
        signal.alarm(0)
        pickle.dump(answer, answers)
        answers.flush()


if __name__ == "__main__":
    _serve()
