"""The settings for one file, built up in layers: the configuration, its overrides, the command line."""

from typing import NamedTuple

from clfixer.core.findings import Severity
from clfixer.core.options import BuildOptions


class Profile(NamedTuple):
    """None leaves a value to the layers below. Paths are relative to the working directory."""

    targets: tuple[str, ...] | None = None
    select: tuple[str, ...] | None = None
    extend_select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    fail_on: Severity | None = None
    std: str | None = None
    defines: tuple[str, ...] = ()
    define_sets: tuple[tuple[str, ...], ...] | None = None
    include_dirs: tuple[str, ...] = ()
    build_options: tuple[str, ...] = ()
    prelude: tuple[str, ...] | None = None
    baseline: str | None = None

    def builds(self) -> list[BuildOptions]:
        """The options for each set of defines."""
        flags, sets = BuildOptions(flags=self.build_options), self.define_sets or [()]
        return [flags.then(BuildOptions.of(self.defines + own, self.include_dirs, self.std)) for own in sets]

    def then(self, later: "Profile") -> "Profile":
        earlier = self if later.select is None else self._replace(extend_select=(), ignore=())
        given = {key: value for key, value in later._asdict().items() if value is not None}
        return earlier._replace(**given)._replace(
            extend_select=earlier.extend_select + later.extend_select,
            ignore=(*(name for name in earlier.ignore if name not in later.extend_select), *later.ignore),
            defines=earlier.defines + later.defines,
            include_dirs=later.include_dirs + earlier.include_dirs,
            build_options=earlier.build_options + later.build_options,
        )
