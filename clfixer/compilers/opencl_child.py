"""Run as a script, in a process of its own: the only code that loads an OpenCL driver.

Usage: opencl_child.py RESULT ACTION ARGUMENT..., where ACTION is one of the public functions here.
"""

import json
import sys
from pathlib import Path
from typing import Any

import pyopencl


def survey() -> list[dict[str, str]]:
    try:
        platforms = pyopencl.get_platforms()
    except pyopencl.Error:  # The loader's way of saying that there are none.
        return []
    return [{"name": each.name, "vendor": each.vendor, "version": each.version} for each in platforms]


def build(platform_number: str, source: str, options: str) -> dict[str, Any]:
    log = ""
    try:
        device = _device(platform_number)
        # pyopencl.Program would add a cache, its own include folder and options from the environment.
        program: Any = pyopencl._cl._Program(pyopencl.Context([device]), Path(source).read_bytes())
        try:
            program._build(options.encode(), [device])
        finally:
            log = program.get_build_info(device, pyopencl.program_build_info.LOG)
        program.all_kernels()
    except pyopencl.Error as error:
        return {"built": False, "log": log, "error": str(error).splitlines()[0]}
    return {"built": True, "log": log}


def describe(platform_number: str, *queries: str) -> dict[str, Any]:
    device = _device(platform_number)
    facts: dict[str, Any] = dict.fromkeys(queries)
    for query in queries:
        if query != "opencl_c_features":
            value = getattr(device, query)
            facts[query] = value.strip() if isinstance(value, str) else value
        elif device.version >= "OpenCL 3":
            facts[query] = [feature.name for feature in device.opencl_c_features]
    return facts


def binaries(platform_number: str, *sources: str) -> list[str]:
    """In hexadecimal; empty for a source that does not build."""
    device = _device(platform_number)
    found = []
    for source in sources:
        program: Any = pyopencl._cl._Program(pyopencl.Context([device]), Path(source).read_bytes())
        try:
            program._build(b"", [device])
            found.append(program.get_info(pyopencl.program_info.BINARIES)[0].hex())
        except pyopencl.Error:
            found.append("")
    return found


def _device(platform_number: str) -> Any:
    return pyopencl.get_platforms()[int(platform_number)].get_devices()[0]


if __name__ == "__main__":
    result, action, *arguments = sys.argv[1:]
    actions: dict[str, Any] = {each.__name__: each for each in (survey, build, describe, binaries)}
    Path(result).write_text(json.dumps(actions[action](*arguments)))
