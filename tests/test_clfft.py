"""The main job, on the kernels that clFFT really generates."""

import json
import re

import numpy as np
import pyopencl as cl
import pytest
from command import PI, clfixer
from harvest_clfft import Plan, build_driver, harvest
from hooked import in_scratch_folder, run  # noqa: F401
from running import queue

from clfixer.replay.launch import Build
from clfixer.replay.opencl_device import Device
from clfixer.replay.recording import read_recording, recordings_of

# Between them: 8- and 16-bit divisions, long temporaries, a walked pointer, a repeated condition
# and an invented byte address.
BROKEN = [
    Plan((8000,)),
    Plan((1430,), "planar", in_place=True),
    Plan((64, 64), in_place=True),
    Plan((16384,), "r2c"),
    Plan((27,), "c2r"),
    Plan((30, 20, 14), "r2c"),
    Plan((7, 3, 2), "c2r"),
]
SOUND = [Plan((1024,)), Plan((169,)), Plan((48, 3, 5), in_place=True)]


def flagged(*words):
    done = clfixer(*words, *PI, "--format", "json")
    assert done.returncode in (0, 1), done.stderr.decode()
    return {finding["path"] for finding in json.loads(done.stdout) if finding["severity"] == "error"}


@pytest.mark.parametrize("plan", BROKEN, ids=lambda plan: plan.name)
def test_after_a_plain_fix_every_kernel_passes_the_pis_compile_test(plan):
    kernels = harvest([plan], "kernels")
    assert flagged("verify", *kernels)
    assert not flagged("fix", *kernels)
    assert not flagged("verify", *kernels)
    assert not any(b"max_constant_size" in path.read_bytes() for path in kernels)
    assert clfixer("fix", *PI, "--diff", *kernels).stdout == b""


def test_check_alone_tells_the_broken_kernels_from_the_sound():
    kernels = harvest([*BROKEN[:4], *SOUND], "kernels")
    assert flagged("check", *kernels) == flagged("verify", *kernels)


def test_the_report_on_a_kernel_with_hundreds_of_divisions_fits_on_a_screen():
    (kernel,) = harvest([Plan((720,))], "kernels")
    assert len(json.loads(clfixer("check", *PI, "--format", "json", kernel).stdout)) > 100
    assert clfixer("check", *PI, kernel).stdout.count(b"\n") <= 50


@pytest.mark.parametrize("plan", BROKEN, ids=lambda plan: plan.name)
def test_fixed_kernels_give_the_same_bits(plan, tmp_path):
    # More than any of these layouts reads.
    data = np.random.default_rng(0).standard_normal(4 * np.prod(plan.lengths), np.float32).tobytes()
    command = [build_driver(tmp_path), "run", *plan.arguments]
    untouched = [*PI, "--as-target", "--select", "syntax-error", "--record", "saved"]
    original = run(*command, stdin=data, options=untouched)
    lowered = run(*command, stdin=data, options=[*PI, "--as-target", "--dump", "dump"])
    assert all(b"Printed by" in text and b"max_constant_size" not in text for text in dumps(tmp_path))
    assert lowered.stdout == original.stdout != b""

    sources = {path: path.read_bytes() for path in (tmp_path / "saved").glob("*.cl")}
    assert not flagged("fix", "saved")
    edited = [
        path for path in sources if re.search(rb"clfixer_zero|_offset|size_t t_gx_p", path.read_bytes())
    ]
    assert edited
    device = Device(cl.get_platforms().index(queue().device.platform))
    for path in edited:
        launch = read_recording(recordings_of(str(path))[0])
        before, after = (Build(tmp_path, text, "-w") for text in (sources[path], path.read_bytes()))
        assert device.run(before, launch) == device.run(after, launch)


def dumps(folder):
    return [path.read_bytes() for path in folder.glob("dump/fixed/*.cl")]
