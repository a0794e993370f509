"""Runs `check`, `fix` and `verify` on one program."""
