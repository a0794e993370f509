"""Writes the IR as OpenCL C."""
