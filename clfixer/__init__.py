"""A linter and portability rewriter for GPU kernel source."""

from importlib import import_module
from typing import TYPE_CHECKING

from clfixer.core.errors import ClfixerError
from clfixer.core.findings import Finding, FixSummary, Location, Note
from clfixer.core.results import CheckResult, Compilation, FixResult, VerifyResult
from clfixer.version import VERSION as __version__

__all__ = [
    "CheckResult",
    "ClfixerError",
    "Compilation",
    "Finding",
    "FixResult",
    "FixSummary",
    "Location",
    "Note",
    "VerifyResult",
    "__version__",
    "check",
    "fix",
    "hook",
    "verify",
]

_LAZY = {"check": "api", "fix": "api", "verify": "api", "hook": "intercept.in_process"}

if TYPE_CHECKING:
    from clfixer.api import check, fix, verify
    from clfixer.intercept.in_process import hook
else:
    # Every command imports this module, and most have no use for these.
    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"clfixer.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return __all__
