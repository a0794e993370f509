"""Starts the server as a process detached from the user's program.

As a script it does so from a new interpreter, for a process that may have threads and so must not fork.
"""

import os
import pickle
import signal
import sys
from collections.abc import Collection
from contextlib import suppress


def detach(arguments: bytes, descriptors: Collection[int]) -> int:
    """The server's process id, or 0. It gets the pickled `arguments`, and no descriptors but these."""
    source, sink = os.pipe()
    # Two forks: `run` becomes the program, whose `wait` must not find a child that it never made.
    if not (child := os.fork()):
        try:
            os.setsid()  # The program's signals are not for the server.
            if server := os.fork():
                os.write(sink, b"%d" % server)
            else:
                _keep_only(descriptors)
                _serve(arguments)
        finally:
            os._exit(0)
    os.close(sink)
    with suppress(ChildProcessError):  # SIGCHLD may be ignored.
        os.waitpid(child, 0)
    with open(source, "rb", buffering=0) as answer:
        return int(answer.read(32) or 0)


def _keep_only(descriptors: Collection[int]) -> None:
    """A reader of the program's pipes waits until no process has them open."""
    for each in set(map(int, os.listdir("/proc/self/fd"))).difference(descriptors):
        with suppress(OSError):  # One was the listing's own.
            os.close(each)
    while (null := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(null, True)
    os.close(null)


def _serve(arguments: bytes) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    sys.path[:] = map(os.path.abspath, sys.path)
    from clfixer.intercept.server import serve

    serve(*pickle.loads(arguments))


if __name__ == "__main__":
    sys.path[:], *job = pickle.load(sys.stdin.buffer)
    print(detach(*job))
