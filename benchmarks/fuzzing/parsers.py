"""Each of clfixer's own readers, with a sound input to start from. Only ClfixerError may come out."""

import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import clfixer
from clfixer.compilers import build_log
from clfixer.compilers.process import Outcome
from clfixer.core.options import BuildOptions
from clfixer.driver.limits import Measure
from clfixer.frontend.program import Program
from clfixer.intercept import wire
from clfixer.project.baseline import Baseline
from clfixer.project.config import Configuration
from clfixer.project.embedded import find_literals
from clfixer.project.inputs import read_program
from clfixer.targets import load_target

ROOT = Path(__file__).resolve().parents[2]
KERNEL = b"kernel void k(global uint *p)\n{\n    p[1] = p[0] % 25u / 5u;\n}\n"
FEW_RULES = {"select": ["narrowed-division", "unused-suppression"], "target": "clvk-v3d"}


def _stored(name: str, data: bytes) -> str:
    Path(name).write_bytes(data)
    return name


def _options(data: bytes) -> None:
    _stored("k.options", data)
    clfixer.check(
        KERNEL, options=read_program(_stored("k.cl", KERNEL), BuildOptions()).options.words(), **FEW_RULES
    )


def _configuration(data: bytes) -> None:
    configuration = Configuration(_stored("settings.toml", data))
    configuration.profile("blas/k.cl")
    configuration.excludes("blas/k.cl")


def _baseline(data: bytes) -> None:
    Baseline(_stored("baseline.json", data)).updated([], lambda path, rule: False)


def _log(data: bytes) -> None:
    assert build_log.failure("driver", Outcome(1, ""), data.decode("utf-8", "replace"))


def _message(data: bytes) -> None:
    ours, theirs = socket.socketpair()
    with ours, theirs, suppress(OSError):
        theirs.sendall(data)
        theirs.shutdown(socket.SHUT_WR)
        wire.receive(ours)


def _sound_message() -> bytes:
    ours, theirs = socket.socketpair()
    with ours, theirs:
        wire.send(theirs, [("request", b"build"), ("source", b"kernel"), ("options", b"-DN=1")])
        return ours.recv(1 << 16)


def _host(name: str) -> Callable[[bytes], None]:
    def read(data: bytes) -> None:
        for literal in find_literals(name, data)[0]:
            literal.locate(literal.start._replace(line=2))
            literal.on_host(literal.changes_for(literal.text.replace(b"5u", b"'\\'")))

    return read


PARSERS: dict[str, tuple[Callable[[bytes], object], bytes]] = {
    "options": (_options, b"-cl-std=CL1.2 -D N=16 -DF(x)='x + 1' -U M -I 'a b' -cl-fast-relaxed-math\n"),
    "configuration": (_configuration, (ROOT / "tests/project/stored/0.1/clfixer.toml").read_bytes()),
    "baseline": (_baseline, (ROOT / "tests/project/stored/0.1/baseline.json").read_bytes()),
    "target": (
        lambda data: load_target(_stored("device.toml", data)),
        b'extends = "clvk"\nint64 = false\nsize_t_bits = 32\nextensions = ["cl_khr_fp16"]\n',
    ),
    "suppression": (
        lambda data: clfixer.check(KERNEL.replace(b"5u;", b"5u; " + data), **FEW_RULES),
        b"/* clfixer: ignore-file[int64] */ // clfixer: ignore[narrowed-division, int64] why",
    ),
    "build log": (
        _log,
        b"error: k.cl:3:14 <Spelling=a.h:1:2>: no\nk.cl:2:1: note: here\n"
        b"k.cl:9:9: error: no\n1 error generated.\n",
    ),
    "hook message": (_message, _sound_message()),
    "python host": (
        _host("host.py"),
        b's = r"""%b"""\ncl.Program(c, s).build(["-DN"])\nProgram(c, %r "\\x41\\N{DIGIT ONE}")\n'
        % (KERNEL, KERNEL.decode()),
    ),
    "c++ host": (_host("host.cpp"), b'f(1\'0, "a", R"x(%b)x" /* b */ u8R"(\n)");\n' % KERNEL),
    "macros": (
        lambda data: Measure(Program(data)),
        b"#define A(x, ...) x B(__VA_ARGS__)\n#define B(y) y##y A\n#define C() B\nint a = A(B(1), C()(2));\n",
    ),
}
