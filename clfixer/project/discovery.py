"""Turns the paths that the user gave into source files, searching folders and skipping what is excluded."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from clfixer.core.errors import ClfixerError
from clfixer.core.language import CPP_SUFFIXES, HEADER_SUFFIXES, HIP_SUFFIXES, HOST_SUFFIXES, OPENCL_SUFFIXES
from clfixer.core.paths import is_within, options_path, steps_down
from clfixer.frontend.language_detection import includes_runtime
from clfixer.project import embedded
from clfixer.project.ignored import ignored_by_git
from clfixer.project.intercept_layer import is_by_product

STDIN = "-"
STDIN_FILE_NAME = "stdin.cl"
SOURCE_SUFFIXES = OPENCL_SUFFIXES + HIP_SUFFIXES
_SUFFIXES = SOURCE_SUFFIXES + CPP_SUFFIXES + HOST_SUFFIXES
_LONGEST_HEAD = 16 << 20


def is_source(path: str) -> bool:
    """Whether it is compiled by itself, unlike a header."""
    name = path.lower()
    return name.endswith(SOURCE_SUFFIXES + CPP_SUFFIXES) and not name.endswith(HEADER_SUFFIXES)


def _holds_kernels(path: str) -> bool:
    name = path.lower()
    if name.endswith(CPP_SUFFIXES + HOST_SUFFIXES) and os.path.isfile(path):
        with open(path, "rb") as file:
            head = file.read(_LONGEST_HEAD)
        return (name.endswith(CPP_SUFFIXES) and includes_runtime(head)) or embedded.holds_kernels(path, head)
    # A dangling link is kept, to be reported.
    return name.endswith(SOURCE_SUFFIXES) and (os.path.isfile(path) or not os.path.exists(path))


class Search:
    """Finds the source files under paths, asking git once for each repository."""

    def __init__(
        self,
        excludes: Callable[[str], bool] = lambda path: False,
        warn: Callable[[str], None] = warnings.warn,
        skip_folder: str | None = None,
    ) -> None:
        self._excludes = excludes
        self._skipped = os.path.realpath(skip_folder) if skip_folder else None
        self._ignored = cache(lambda folder: ignored_by_git(folder, warn))
        self._unignored: set[str] = set()
        """The folders that were searched without regard to git."""

    def sources(self, paths: Iterable[str], *, filter_named: bool = False) -> list[str]:
        """Each file once, spelled as given. Exclusions apply to named paths only with `filter_named`."""
        found: dict[str, str] = {}
        for path in paths:
            is_there = path != STDIN and os.path.exists(path)
            is_folder = is_there and os.path.isdir(path)
            is_filtered = filter_named and is_there
            if is_filtered and (self.is_excluded(path) or not (is_folder or _holds_kernels(path))):
                continue
            for source in self._search(path) if is_folder else [path]:
                found.setdefault(_identity(source), source)
        # A shell's `dump/*` names the options along with their kernels.
        companions = {options_path(path) for path in found if is_source(path)}
        sources = [path for identity, path in found.items() if identity not in companions]
        return [path for path in sources if not is_by_product(path)] or sources

    def is_excluded(self, path: str) -> bool:
        # Each parent is tested too: an excluded folder may have a configuration that does not exclude it.
        return any(map(self._excludes, steps_down(os.getcwd(), os.path.abspath(path)) or [path]))

    def reaches(self, top: str, path: str) -> bool:
        """Whether a search of the folder `top` comes across this file. Both paths are real."""
        return is_within(path, top) and all(map(self._filter(top), steps_down(top, path)))

    def walk(self, top: str, *, is_deep: bool = True) -> Iterator[str]:
        keeps = self._filter(top)
        for folder, folders, names in os.walk(top, onerror=_unreadable):
            folders[:] = sorted(name for name in folders if is_deep and keeps(os.path.join(folder, name)))
            paths = (os.path.join(folder, name) for name in sorted(names) if name.lower().endswith(_SUFFIXES))
            yield from (path for path in paths if keeps(path) and _holds_kernels(path))

    def _search(self, folder: str) -> list[str]:
        sources = list(self.walk(folder))
        if not sources:
            # Where git ignores them all, as in a folder of dumps, they are what the user means.
            self._unignored.add(os.path.realpath(folder))
            sources = list(self.walk(folder))
        if not sources:
            kinds = ", ".join(SOURCE_SUFFIXES)
            raise ClfixerError(f"{folder}: no kernel sources ({kinds}) in this folder, or all are excluded")
        return sources

    def _filter(self, top: str) -> Callable[[str], bool]:
        """A test of whether the search of `top` keeps a path, which must start with `top`."""
        heeds_git = os.path.realpath(top) not in self._unignored
        # A user who names an excluded folder wants it searched.
        heeds_exclusions = not self._excludes(top)

        @cache
        def repository(folder: str) -> str:
            if len(folder) <= len(top):
                return top
            is_root = os.path.lexists(os.path.join(folder, ".git"))  # A submodule's is a file.
            return folder if is_root else repository(os.path.dirname(folder))

        def keeps(path: str) -> bool:
            # Hidden files are editors' locks and macOS's `._` files.
            return not (
                os.path.basename(path).startswith(".")
                or (heeds_exclusions and self._excludes(path))
                or (heeds_git and path in self._ignored(repository(os.path.dirname(path))))
                or os.path.exists(os.path.join(path, "pyvenv.cfg"))
                or (self._skipped is not None and os.path.realpath(path) == self._skipped)
            )

        return keeps


def _identity(path: str) -> str:
    """Equal for two spellings of a path. A link differs from its target: its options and headers may."""
    folder, name = os.path.split(path)
    return path if path == STDIN else os.path.join(os.path.realpath(folder), name)


def _unreadable(error: OSError) -> None:
    raise error
