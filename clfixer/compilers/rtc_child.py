"""Run as a script, in a process of its own: the only code that loads hiprtc or NVRTC.

Usage: rtc_child.py LIBRARY PREFIX SOURCE OPTION...   It prints the log, and exits with 1 if the build fails.
"""

import ctypes
import os
import sys
from pathlib import Path


def build(path: str, prefix: str, source: str, *options: str) -> bool:
    library = ctypes.CDLL(path)
    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    words = (ctypes.c_char_p * len(options))(*map(os.fsencode, options))
    text = Path(source).read_bytes()
    status = library[f"{prefix}CreateProgram"](ctypes.byref(program), text, b"input", 0, None, None)
    status = status or library[f"{prefix}CompileProgram"](program, len(words), words)
    library[f"{prefix}GetProgramLogSize"](program, ctypes.byref(size))
    log = ctypes.create_string_buffer(size.value + 1)
    library[f"{prefix}GetProgramLog"](program, log)
    sys.stdout.buffer.write(log.value)
    return not status


if __name__ == "__main__":
    sys.exit(0 if build(*sys.argv[1:]) else 1)
