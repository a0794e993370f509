"""Fixes kernels as a running program builds them.

The C shim in `shim/` sits in the program and carries each build to one server process, which decides.
"""
