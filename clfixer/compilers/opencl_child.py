"""Run as a script, in a process of its own: the only code that loads an OpenCL driver.

Usage: opencl_child.py RESULT survey | RESULT build PLATFORM_NUMBER SOURCE OPTIONS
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
        device = pyopencl.get_platforms()[int(platform_number)].get_devices()[0]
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


if __name__ == "__main__":
    result, action, *arguments = sys.argv[1:]
    Path(result).write_text(json.dumps(survey() if action == "survey" else build(*arguments)))
