"""An OpenCL device for `replay.child`, which can also say what the driver and the hook printed."""

import os
import signal
import tempfile
import threading
from pathlib import Path

import pyopencl as cl

from clfixer.replay import opencl_device
from clfixer.replay.launch import Build, CannotRun


class Device(opencl_device.Device):
    def __init__(self, names):
        """Takes the first platform that has the earliest of the names."""
        os.setpgrp()
        platforms = [each.name for each in cl.get_platforms()]
        self._name = next(name for name in names if name in platforms)
        super().__init__(platforms.index(self._name))
        self._log = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115  It lasts as long as the process.
        os.dup2(self._log.fileno(), 2)
        if self._name == "clvk":
            # The hook's probes come before the first build, and clvk complains of them.
            self.build(Build(Path.cwd(), b"kernel void k(global int *a) { *a = 1; }", ""))

    def name(self):
        return self._name

    def try_build(self, build):
        """Whether it built, and what was printed meanwhile."""
        start, error = self._log.tell(), ""
        # The time limit ends only this process, and would leave a clspv that hangs running.
        timer = threading.Timer(signal.getitimer(signal.ITIMER_REAL)[0] - 1, os.killpg, (0, signal.SIGALRM))
        timer.start()
        try:
            self.build(build)
        except CannotRun as reason:
            error = str(reason)
        finally:
            timer.cancel()
        self._log.seek(start)
        return not error, self._log.read().decode(errors="replace") + error
