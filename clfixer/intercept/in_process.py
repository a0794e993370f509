"""`clfixer.hook`, which loads the shim into a Python process that is running already."""

import ctypes
import os
import sys
from collections.abc import Mapping
from contextlib import ExitStack

from clfixer.driver.settings import Names, Settings, Targets
from clfixer.intercept.config import Config
from clfixer.intercept.session import Session, start
from clfixer.targets import Target


class Hook(ExitStack):
    """Active from its creation until `close`, the end of a `with` block or the end of the process.

    After that, builds are left alone. Programs that were built keep their fixes.
    """

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.callback(os.close, session.lifeline)
        self._attach(session)
        changes = session.changes_to(os.environ)
        self.callback(_update_environment, {name: os.environ.get(name) for name in changes})
        _update_environment(changes)
        # pyopencl reads its variable once, on import.
        if (pyopencl := sys.modules.get("pyopencl")) and changes["PYOPENCL_NO_CACHE"] == "1":
            switch = "_PYOPENCL_NO_CACHE"
            self.callback(setattr, pyopencl, switch, getattr(pyopencl, switch, False))
            setattr(pyopencl, switch, True)

    def _attach(self, session: Session) -> None:
        # Global, so that libraries loaded later bind to it.
        shim = ctypes.CDLL(session.shim, ctypes.RTLD_GLOBAL)
        shim.clfixer_session.restype = shim.clfixer_attach.restype = ctypes.c_void_p
        shim.clfixer_attach.argtypes = [ctypes.c_void_p]
        before = shim.clfixer_attach(shim.clfixer_session(os.fsencode(session.address), session.seconds))
        self.callback(shim.clfixer_attach, before)
        shim.clfixer_rebind()


def hook(
    target: Targets = (),
    *,
    select: Names | None = None,
    extend_select: Names = (),
    ignore: Names = (),
    unsafe: bool = False,
    dump: str | os.PathLike[str] | None = None,
    as_target: bool = False,
    cache: bool = True,
    local_memory: int | None = None,
) -> Hook:
    """Fix every OpenCL program that this process, or a child of it, builds from now on.

    The arguments are the options of `clfixer run`. Without `target`, fixes are for the device itself.
    """
    targets = [target] if isinstance(target, str | Target) else list(target)
    settings = Settings.create(targets, select, extend_select, ignore, unsafe)
    folder = None if dump is None else os.fspath(dump)
    return Hook(start(Config(settings, bool(targets), as_target, cache, folder, local_memory=local_memory)))


def _update_environment(changes: Mapping[str, str | None]) -> None:
    for name, value in changes.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
