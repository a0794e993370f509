"""Which forms of a program the hook offers, to clvk and to a driver that stands in for it."""

import os
import re
import shlex
import sys
from array import array
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from command import PI, clfixer
from hooked import KERNEL, build, in_scratch_folder, remarks  # noqa: F401

from clfixer import replay
from clfixer.core.clvk_shell import survives
from clfixer.driver.settings import Settings
from clfixer.intercept.builds import Builds
from clfixer.intercept.config import Config
from clfixer.intercept.jobs import Job
from clfixer.lowering.ir.printer.programs import BANNER

VERSION = "CLVK on Vulkan v1.2.230 driver 92286982"
CLVK = ["V3D 4.2", "Broadcom", f"OpenCL 3.0 {VERSION}", f"3.0 {VERSION}", "FULL_PROFILE", "cl_arm_printf"]
CLVK_LIMITS = [32, 16384, 256, 65536, 8, 1024, 16, 4]
PLAIN = "kernel void k(global float *p) { p[get_global_id(0)] *= 2; }"
BYTES = "kernel void k(global uchar *p) { p[get_global_id(0)] += 1; }"
SHADER, ENTRY_POINT = [2 << 16 | 17, 1], [4 << 16 | 15, 5, 1, ord("k")]
INT64_LOG = b"Device does not support SPIR-V capability 11 (spv::CapabilityInt64)."


def server(target="clvk-v3d"):
    return Builds(Config(Settings.create([target]), True, False, True, None, None, os.getpid()), 120)


def clvk_request(source, options="", variable=b""):
    device = [*map(str.encode, CLVK), *(each.to_bytes(8, sys.byteorder) for each in CLVK_LIMITS), b""]
    given = {"request": "build", "source": source, "options": options, "folder": os.getcwd(), "attached": ""}
    request = defaultdict(list, {name: [text.encode()] for name, text in given.items()})
    request |= {"device-info": device, "clspv-options": [variable]}
    return request


def reply_to(builds, request):
    answer = builds.answer(request)
    return dict(answer.finish(answer.task()) if isinstance(answer, Job) else answer)


def replies(builds, source, options="", *, binary=b"", log=INT64_LOG, variable=b"", is_attached=True):
    """What the shim is told, as long as it reports that clvk has refused the latest form."""
    request = clvk_request(source, options, variable)
    if not is_attached:
        del request["attached"]
    while True:
        reply = reply_to(builds, request)
        yield reply
        if "form" not in reply:
            return
        request["rejected"].append(reply["form"])
        request["rejected-log"].append(log)
        request["rejected-binary"].append(binary)
        log = b"a later form's fault"


def start_on_clvk(source, *refusals):
    """The last reply of a start in which clvk refuses a form with each of these logs, and takes the next."""
    Path("libclvk.so").open("a").close()
    builds, request = server(), clvk_request(source)
    request |= {"driver-library": [b"libclvk.so"], "takes-binary": [b""]}
    reply = reply_to(builds, request)
    for log in refusals if "binary" not in reply else ():
        for name, value in ("rejected", reply["form"]), ("rejected-log", log), ("rejected-binary", b""):
            request[name].append(value)
        reply = reply_to(builds, request)
    if "keep" in reply:
        built = {"built": reply["keep"], "built-form": reply["form"], "built-binary": b"", "built-log": b""}
        builds.answer(request | {name: [value] for name, value in built.items()})
    return reply


@pytest.mark.parametrize(("log", "cached"), [(INT64_LOG, [False, True, True]), (b"", [False, False, True])])
def test_a_later_form_is_not_kept_at_once_if_clspv_may_have_been_killed(log, cached):
    assert ["binary" in start_on_clvk(PLAIN, log) for _ in cached] == cached


@pytest.mark.parametrize(("header", "is_kept"), [("../elsewhere.h", False), ("{}/here.h", True)])
def test_no_binary_is_kept_where_clvk_reads_headers_itself(header, is_kept):
    Path("here.h").touch()
    source = f'#include "{header.format(os.getcwd())}"\n{PLAIN}'
    assert ["binary" in start_on_clvk(source) for _ in range(2)] == [False, is_kept]


def test_macros_in_clvks_configuration_count():
    Path("clvk.conf").write_text("clspv_options = -DN=1\nclspv_options = -DN=12345\n")
    source = "#ifndef N\n#define N 0\n#endif\nkernel void k(global int *p) { *p = N; }"
    assert b"12345" in start_on_clvk(source)["source"]


def fixed_dump():
    (path,) = Path("dump/fixed").glob("*.cl")
    return path.read_text(), shlex.split(path.with_suffix(".options").read_text())


@pytest.mark.parametrize(
    ("options", "variable", "expected"),
    [
        ("", b"", b"-O0"),
        ("-D N=2  -cl-mad-enable", b"", b"-D N=2  -cl-mad-enable -O0"),
        ("-O3", b"", b"-O3"),
        ("-D N=2", b"-w -O1", b"-D N=2"),
        ("-O=1", b"", b"-O=1"),
        ("-DN=(1<<4) -I 'a b'", b"", b"-O0"),
        ("-DN=3 -Ia(1)", b"", b"-DN=3 -O0"),
        ("-DA=1\n-D B='22'\n", b"", b"-DA=1 -DB=22 -O0"),
    ],
)
def test_clvk_gets_a_lowered_program_and_no_optimiser_unless_the_user_says(options, variable, expected):
    reply = next(replies(server(), PLAIN, options, variable=variable))
    assert b"Printed by clfixer" in reply["source"]
    assert reply["options"] == expected
    assert not {"remark", "if_built"} & reply.keys()


def test_each_form_differs_and_the_original_comes_last():
    *offers, original, end = replies(server(), PLAIN)
    forms = [(each["source"], each["options"]) for each in offers]
    assert len(set(forms)) == len(forms) >= 3
    assert (original["source"], original["options"]) == (PLAIN.encode(), b"")
    assert b"the driver gets the original" in original["if_built"]
    assert INT64_LOG in end["failure"] and b"later" not in end["failure"]


def test_an_original_that_computes_wrongly_is_never_offered():
    *offers, end = replies(server(), BYTES)
    assert offers and all(b"uchar *p" not in each["source"] for each in offers)
    assert end["failure"].count(b"\n") == 1 and b"small-integer" not in end["failure"]


def test_no_form_has_an_option_that_clvks_shell_would_misread():
    *offers, _ = replies(server(), PLAIN, "-DN=(1<<4) -I 'a b'")
    assert {each["options"].partition(b" -O")[0] for each in offers} >= {b'-I"a b"'}
    assert all(survives(each["options"].decode()) for each in offers)


@pytest.mark.parametrize(
    ("options", "variable", "value"), [("-D N='5'", b"", b"53"), ("-DN='5'", b"", b"5"), ("", b"-DN=7", b"7")]
)
def test_macros_have_the_values_that_clspv_would_get(options, variable, value):
    source = "#ifndef N\n#define N 1\n#endif\nkernel void k(global int *p) { *p = N; }"
    printed = next(replies(server(), source, options, variable=variable))["source"]
    assert re.findall(rb"= (\d+)u?;", printed) == [value]


def test_a_program_that_hangs_clspv_and_cannot_be_lowered_is_refused():
    source = """typedef struct { float4 v; } S;
        kernel void k(global S *s, global ulong *out, int x) {
            int ones[4] = {[0 ... 3] = x++};
            global char *bytes = (global char *)(s + ones[x]);
            *out = *(global ulong *)(bytes + x);
        }"""
    (reply,) = replies(server(), source)
    assert b"clspv never finishes" in reply["remark"]
    assert reply["source"].strip() == b"#error " + reply["remark"].strip()


@pytest.mark.parametrize(
    ("words", "reason"),
    [([], b"clspv crashes"), (SHADER, b"has no kernel"), ([*SHADER, *ENTRY_POINT], b"invalid SPIR-V")],
)
def test_a_refusal_without_a_log_is_explained_by_the_module_and_fails_in_the_driver(words, reason):
    binary = array("I", [0x07230203, 0, 0, 0, 0, *words]).tobytes()
    *_, end = replies(server(), BYTES, binary=binary, log=b"source.cl:1:2: warning: unused\n")
    assert reason in end["remark"] and end["source"].startswith(b"#error")


def test_a_device_with_bytes_is_also_offered_a_form_without_them():
    first, second, *_ = replies(server("clvk-v3d-pi5"), BYTES)
    assert b"uchar *p" in first["source"] and b"uchar *p" not in second["source"]


def test_a_refused_module_is_remembered_since_clvk_validates_it_only_once():
    source = PLAIN.replace("2", "3")
    assert "known-rejected" not in next(replies(server(), source))
    list(replies(server(), source, binary=b"module"))
    assert next(replies(server(), source))["known-rejected"] == b"module"


@pytest.mark.parametrize(("own", "level"), [("", "-O0"), ("-O1", "-O1")])
def test_a_stand_in_builds_without_the_option_that_the_dump_has(own, level):
    outcomes, stderr = build(f"k.cl -DX=1 {own}", options=[*PI, "--dump", "dump"])
    assert (outcomes, remarks(stderr), fixed_dump()[1]) == (["right"], [], ["-DX=1", level])
    assert clfixer("verify", *PI, "dump/fixed").returncode == 0


@pytest.mark.parametrize("head", ["", BANNER.decode()], ids=["printed", "not printed again"])
def test_a_macro_that_clvks_shell_would_misread_goes_into_the_source(head):
    Path("k.cl").write_text(head + KERNEL.replace("/ 5u", "/ DIVISOR"))
    outcomes, stderr = build("k.cl -DDIVISOR=(1u<<2|1u)", options=[*PI, "--dump", "dump"])
    text, options = fixed_dump()
    assert (outcomes, remarks(stderr), options) == (["right"], [], ["-O0"])
    arguments = [np.arange(64, dtype=np.uint32), np.zeros(64, np.uint32)]
    assert replay.compare(KERNEL, text, "k", arguments, 64, options="-O0").matches


@pytest.mark.parametrize("where", ["its only kernel", "one of two kernels"])
def test_what_cannot_be_lowered_is_said_even_if_no_rule_objects(where):
    odd = "kernel void odd(global int *p) { int t[4] = {[0 ... 3] = p[1]++}; *p = t[*p & 3]; }"
    reply = next(replies(server(), odd if where == "its only kernel" else f"{PLAIN}\n{odd}"))
    assert b"is not wholly lowered" in reply["if_built"] and b"cannot lower" in reply["if_built"]


def test_a_printed_copy_draws_no_line():
    printed = next(replies(server(), PLAIN))["source"].decode()
    assert "if_built" not in next(replies(server(), printed))


def test_the_line_names_the_fault_that_stops_lowering():
    *_, end = replies(server(), "kernel void k(global float *p, long at,\ndouble x) { p[at] = x; }")
    assert b":2:" in end["failure"] and b"cl_khr_fp64" in end["failure"]


@pytest.mark.parametrize(
    "other", ["", "kernel void other(global int *p, global int *q) { *p = q ? *q : 0; }"]
)
def test_a_kernel_that_needs_padding_and_cannot_have_it_is_refused_and_not_built_wrong(other):
    (reply,) = replies(server(), BYTES + other, is_attached=False)
    assert reply["source"].startswith(b"#error") and b"--unsafe fixes it" in reply["remark"]
