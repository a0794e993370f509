"""Targets: what a class of devices can do, read from TOML."""

from clfixer.targets.loader import builtin_targets, load_target, target_names
from clfixer.targets.target import Target

__all__ = ["Target", "builtin_targets", "load_target", "target_names"]
