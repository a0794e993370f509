"""Targets: what a class of devices can do, read from TOML."""

import tomllib
from pathlib import Path
from typing import NamedTuple

from clfixer.errors import ClfixerError

FOLDER = Path(__file__).parent


class Target(NamedTuple):
    name: str
    description: str = ""
    size_t_bits: int = 64
    int8: bool = True
    int16: bool = True
    int64: bool = True
    fp16: bool = True
    fp64: bool = True
    variable_pointers: bool = True
    local_memory_bytes: int = 32768
    local_memory_enforced: bool = True
    """False where going past the limit is not known to fail, which makes it a warning."""
    local_memory_remedy: str = ""
    work_group_size: int = 256
    attributes: tuple[str, ...] = ()
    """Attributes that the target honours although clang does not know them."""
    parse_options: tuple[str, ...] = ()
    """Build options that the driver adds to every program."""
    compiler: str = "opencl"


def load_target(name: str) -> Target:
    """A built-in target by name, or a user's by the path of its TOML file."""
    path = Path(name) if name.endswith(".toml") else FOLDER / f"{name}.toml"
    if not path.is_file():
        raise ClfixerError(f"unknown target {name!r}")
    fields = tomllib.loads(path.read_text())
    return Target(path.stem, **{k: tuple(v) if isinstance(v, list) else v for k, v in fields.items()})
