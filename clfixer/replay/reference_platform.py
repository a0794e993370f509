"""Finds the reference for `run --compare`, before the program starts."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from clfixer.compilers.opencl import OpenCl, child_environment, find_platform
from clfixer.core.errors import ClfixerError
from clfixer.targets import Target

_DRIVER_LISTS = ("OCL_ICD_VENDORS", "OCL_ICD_FILENAMES")
"""People set these so that a program sees one driver only, which hides the reference as well."""


class ReferencePlatform(NamedTuple):
    opencl: OpenCl
    hidden: tuple[str, ...]
    """The variables that its process must not have."""

    @classmethod
    def find(cls, name: str | None) -> "ReferencePlatform":
        for module in ("numpy", "pyopencl"):
            if find_spec(module) is None:
                raise ClfixerError(f"--compare needs {module}: `pip install {module}`")
        # Under an outer `clfixer run`, the reference would get fixed source.
        unhooked = ("CLFIXER_SOCKET",)
        try:
            return cls._without(unhooked, name)
        except ClfixerError as error:
            if any(each in os.environ for each in _DRIVER_LISTS):
                with suppress(ClfixerError):
                    return cls._without((*unhooked, *_DRIVER_LISTS), name)
            reason = str(error).replace("--platform NAME", "--reference NAME")
            raise ClfixerError(f"--compare needs a reference device: {reason}") from None

    @classmethod
    def _without(cls, hidden: tuple[str, ...], name: str | None) -> "ReferencePlatform":
        with _hiding(hidden):
            return cls(find_platform(Target("", platform=name or "")), hidden)

    def environment(self, folder: Path) -> dict[str, str]:
        with _hiding(self.hidden):
            return child_environment(folder, self.opencl.platform.embedded)


@contextmanager
def _hiding(names: tuple[str, ...]) -> Iterator[None]:
    kept = {name: os.environ.pop(name) for name in names if name in os.environ}
    try:
        yield
    finally:
        os.environ.update(kept)
