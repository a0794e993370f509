"""The compile test for HIP and CUDA: hiprtc, NVRTC, or clang all the way to an object."""

import os
import re
import sys
from pathlib import Path
from typing import NamedTuple

from clfixer.compilers import build_log
from clfixer.compilers.diagnostics import CompilerError
from clfixer.compilers.hip_tools import HOW_TO_INSTALL, Tool, find_tool
from clfixer.compilers.process import configured_time_limit, run
from clfixer.compilers.verdict import verdict
from clfixer.compilers.workspace import Workspace, temporary_folder
from clfixer.core.errors import ClfixerError
from clfixer.core.language import Language
from clfixer.core.results import Compilation
from clfixer.frontend import CodeFile, Program
from clfixer.frontend.hip.arguments import PRELUDE, CommandLine, devices, is_nvidia
from clfixer.targets import Target

_HERE = Path(__file__).parent
# The run-time compilers have these built in.
_RUNTIME_HEADERS = ("hip/hip_runtime.h", "cuda_runtime.h", "cuda.h", "device_launch_parameters.h")
_HOST_CODE = rb"<<<|\bmain\s*\(|\b(?:hip|cuda)[A-Z]\w+\s*\("
_SYNC_INTRINSIC = rb"\b__(?:\w+_sync|activemask|match_a\w+)\s*\("
_FIRST_HIPRTC_WITH_SYNC = (6, 2)
_NVRTC_ERROR = r"(?m)^(.+)\((\d+)\): (?:catastrophic )?error[^:]*:"


class HipCompiler(NamedTuple):
    target: Target
    tools: tuple[Tool, ...]
    """In order of preference."""
    time_limit: float

    @property
    def name(self) -> str:
        return self.tools[0].title

    def compile(self, program: Program) -> Compilation:
        with temporary_folder() as folder:
            workspace = Workspace(program, folder)
            copies = folder.glob("clfixer-file-*")
            files = [CodeFile("", path.read_bytes(), program.dialect) for path in copies]
            suited = (each for each in self.tools if all(_suits(each, file) for file in files))
            tool = next(suited, self.tools[-1])
            make = _clang_command if tool.name == "clang" else _rtc_command
            (folder / "input.cpp").write_text(f'#include "{workspace.input_name}"\n')
            errors: list[CompilerError] = []
            log = ""
            for device in (built := devices(program.language, self.target)):
                command = [*make(tool, CommandLine(program, device), folder), *workspace.include_options]
                outcome = run(command, folder, self.time_limit, os.environ | {"TMPDIR": str(folder)})
                log += outcome.output
                if outcome.status:
                    text = re.sub(_NVRTC_ERROR, r"\1:\2:0: error:", outcome.output)
                    found = build_log.failure(f"{tool.name} for {device.architecture}", outcome, text)
                    errors = [_placed(each, workspace) for each in found]
                    break
            title = f"{tool.title} for {' and '.join(each.architecture for each in built)}"
            return verdict(title, self.target.name, workspace, errors, log)


def find_hip_compiler(target: Target, language: Language, wanted: str | None) -> HipCompiler:
    """If `wanted` is hiprtc, nvrtc or clang, only that one is used."""
    own = "nvrtc" if is_nvidia(devices(language, target)[0]) else "hiprtc"
    names = [wanted.lower()] if wanted and wanted.lower() in HOW_TO_INSTALL else [own, "clang"]
    if names[0] not in (own, "clang"):
        raise ClfixerError(f"{names[0]} does not compile {language.upper()} for the target {target.name}")
    tools = tuple(filter(None, map(find_tool, names)))
    if not tools:
        choices = " or ".join(HOW_TO_INSTALL[name] for name in names)
        raise ClfixerError(f"compiling {language.upper()} for {target.name} needs {choices}")
    return HipCompiler(target, tools, configured_time_limit())


def _suits(tool: Tool, file: CodeFile) -> bool:
    """A run-time compiler takes neither host code nor a library's headers."""
    has_library = any(each.is_angled and each.name not in _RUNTIME_HEADERS for each in file.includes)
    is_too_old = tool.name == "hiprtc" and tool.version < _FIRST_HIPRTC_WITH_SYNC
    return tool.name == "clang" or not (
        has_library
        or re.search(_HOST_CODE, file.code)
        or (is_too_old and re.search(_SYNC_INTRINSIC, file.code))
    )


def _rtc_command(tool: Tool, line: CommandLine, folder: Path) -> list[str]:
    program = line.program
    for name in _RUNTIME_HEADERS:
        _write(folder / "runtime" / name, b'#ifndef hipThreadIdx_x\n#include "old_names.h"\n#endif\n')
    _write(folder / "runtime" / "old_names.h", Path(PRELUDE, "clfixer", "old_names.h").read_bytes())
    if tool.name == "nvrtc":
        words = ["-default-device", *line.platform_macros]
        words += [f"--pre-include={_HERE}/hip_on_nvidia.h"] * (program.language == "hip")
    else:
        # ROCm 6.2 and 6.3 keep the `*_sync` intrinsics behind this.
        words = ["-DHIP_ENABLE_WARP_SYNC_BUILTINS", *_width_options(line.device)]
    return [
        *(sys.executable, "-P", str(_HERE / "rtc_child.py"), tool.path, tool.name, "input.cpp"),
        *(f"--gpu-architecture={line.device.architecture}", f"-std={program.options.cpp_std or 'c++17'}"),
        *(*words, *program.options.macros, f"-I{folder}/runtime", f"-I{folder}"),
    ]


def _clang_command(tool: Tool, line: CommandLine, folder: Path) -> list[str]:
    for name, text in line.stand_ins:
        _write(folder / "runtime" / os.path.relpath(name, PRELUDE), text)
    # The prelude only declares, so nothing can be linked. Without CUDA's toolkit, clang stops at PTX.
    output = ["-S"] if line.is_nvidia else ["-S", "-Xclang", "-emit-obj", "-DCLFIXER_AS_ROCM"]
    words = [*line.for_clang(), *_width_options(line.device), f"-isystem{folder}/runtime"]
    return [tool.path, *words, *output, "-O1", "-o", "output", "input.cpp"]


def _width_options(device: Target) -> list[str]:
    is_optional = re.match(r"gfx1\d\d\d", device.architecture)
    return ["-mwavefrontsize64"] if is_optional and device.lanes == (64,) else []


def _write(path: Path, text: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text)


def _placed(error: CompilerError, workspace: Workspace) -> CompilerError:
    """An error inside the compiler's own headers belongs where the program leads to it."""
    places = [error.position, *(position for _, position in error.notes)]
    return error._replace(position=next((each for each in places if workspace.locate(each)[0]), None))
