"""A short run of the fuzzer, and what long runs have found."""

import socket
import struct
import subprocess
import sys

import pytest
from command import ROOT

import clfixer
from clfixer.compilers import build_log
from clfixer.compilers.process import Outcome
from clfixer.intercept import wire


@pytest.mark.parametrize(("what", "count", "reached"), [("parsers", 500, "read"), ("kernels", 100, "fixed")])
def test_seeded_run_finds_no_fault(what, count, reached):
    command = [sys.executable, ROOT / "benchmarks/fuzz.py", what, f"--count={count}"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and reached in done.stdout, done.stdout + done.stderr


def test_build_log_with_an_endless_line_number():
    assert build_log.failure("driver", Outcome(1, ""), f"k.cl:{'9' * 5000}:1: error: no")


@pytest.mark.parametrize("message", [b"", struct.pack("=Q", 2**64 - 1), struct.pack("=Q4s", 4, b"name")])
def test_malformed_message_is_a_broken_connection(message):
    ours, theirs = socket.socketpair()
    with ours, pytest.raises(ConnectionError):
        with theirs:
            theirs.sendall(message)
        wire.receive(ours)


def test_hidden_code_that_opens_with_a_spliced_line():
    assert clfixer.check("\\\n#ifdef WIDE\ntypedef long T;\n#endif\n").unchecked
