"""The cache of the driver's binaries, and the binaries that programs cache themselves."""

import os
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest
from command import PI, put
from hooked import KERNEL, host, in_scratch_folder, remarks, run, spy_library  # noqa: F401

from clfixer.intercept.devices import CLVK_VERSION, Device
from clfixer.intercept.drivers import identify
from clfixer.intercept.probes import PROBE_FILES, Prober

QUICK = (*PI, "--ignore", "compile-failed")
LOCAL_FIX = (*PI, "--select", "dropped-const")


@pytest.fixture(autouse=True)
def kernel_of_its_own(in_scratch_folder, tmp_path):  # noqa: F811
    """The tests share one cache, since an empty one costs a compile of the shim."""
    Path("k.cl").write_text(f"{KERNEL}// {tmp_path}\n")


def start(*command, line="k.cl -Werror", options=QUICK, **env):
    """The program's last word, how many sources the driver was given, and clfixer's lines."""
    shutil.rmtree("handed", ignore_errors=True)
    Path("handed").mkdir()
    env["LD_PRELOAD"] = spy_library()
    done = run(*command or [host("builder")], stdin=f"{line}\n".encode(), options=options, env=env)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode().split()[-1], len(os.listdir("handed")), remarks(done.stderr)


COMPILED, CACHED = ("right", 1, []), ("right", 0, [])


def test_a_second_start_compiles_nothing_unless_something_has_changed():
    assert [start(), start()] == [COMPILED, CACHED]
    assert start(line="k.cl -Werror -cl-mad-enable") == COMPILED
    assert start(POCL_EXTRA_BUILD_FLAGS="-DOTHER") == COMPILED
    assert start(options=[*QUICK, "--no-cache"]) == COMPILED
    assert start(options=[*QUICK, "--dump", "dump"]) == CACHED
    assert len(list(Path("dump/fixed").glob("*.cl"))) == 1


def test_pocl_is_not_asked_for_the_binary_of_kernels_with_barriers():
    with open("k.cl", "a") as file:
        file.write("kernel void never_launched(void) { barrier(CLK_LOCAL_MEM_FENCE); }")
    assert [start(), start()] == [COMPILED, COMPILED]


def test_a_header_that_only_the_driver_reads_is_in_the_key():
    hidden = '#ifdef POCL_DEVICE_ADDRESS_BITS\n#include "divisor.h"\n#else\n#define DIVISOR 5u\n#endif\n'
    Path("k.cl").write_text(hidden + KERNEL.replace("/ 5u", "/ DIVISOR"))
    put("divisor.h", b"#define DIVISOR 5u\n")
    assert [start(options=LOCAL_FIX), start(options=LOCAL_FIX)] == [COMPILED, CACHED]
    put("divisor.h", b"#define DIVISOR 3u\n")
    assert start(options=LOCAL_FIX) == ("wrong", 1, [])


@pytest.mark.parametrize("line", ["k.cl -DNOW=__TIME__", "dated.cl"])
def test_a_program_that_reads_the_clock_is_compiled_each_time(line):
    put("date.h", b"constant char today[] = __DATE__;\n")
    put("dated.cl", b'#include "date.h"\n' + Path("k.cl").read_bytes())
    assert [start(line=line, options=LOCAL_FIX) for _ in range(2)] == [COMPILED] * 2


def test_nothing_is_kept_where_the_drivers_settings_add_a_folder_of_headers():
    assert [start(POCL_EXTRA_BUILD_FLAGS="-Iextra") for _ in range(2)] == [COMPILED] * 2


def test_forms_that_were_refused_are_not_tried_again():
    trap = "#ifdef POCL_DEVICE_ADDRESS_BITS\n#define const @\n#endif\n"
    Path("k.cl").write_text(Path("k.cl").read_text().replace("{\n", "{\n" + trap))
    outcome, count, said = start(line="k.cl", options=LOCAL_FIX)
    assert (outcome, count, len(said)) == ("right", 2, 1)
    assert start(line="k.cl", options=LOCAL_FIX) == ("right", 0, said)


def test_a_binary_that_the_driver_rejects_is_built_again():
    assert [start(), start(SPY_DAMAGES_BINARIES="1"), start()] == [COMPILED, COMPILED, CACHED]


def test_the_program_api_holds_for_a_cached_binary():
    command = host("program_api"), f"-Werror -DOWN={os.getpid()}", "lifetimes", "bad_calls", "queries"
    assert start(*command, options=LOCAL_FIX)[0] == "queries"
    # The sources are those of two calls with bad arguments, which the driver is left to refuse.
    assert start(*command, options=LOCAL_FIX) == ("queries", 2, [])


PYOPENCL = """
import hashlib, pathlib, pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
build = lambda: cl.Program(context, open("k.cl").read()).build("-cl-kernel-arg-info")
"""
QUERIES = """
program, (device,) = build(), context.devices
kernel, about = program.all_kernels()[0], cl.program_build_info
names = about.STATUS, about.OPTIONS, about.BINARY_TYPE
answers = [program.source, kernel.attributes, *(program.get_build_info(device, each) for each in names)]
answers += [kernel.get_arg_info(0, each) for each in range(0x1196, 0x119B)]
print(hashlib.sha256(repr(answers).encode()).hexdigest())
"""


@pytest.mark.parametrize(
    ("attribute", "compiles"), [("", 0), ("__attribute__((reqd_work_group_size(4, 1, 1))) ", 1)]
)
def test_queries_have_the_same_answers_also_where_pocls_binary_would_lose_one(attribute, compiles):
    Path("k.cl").write_text(attribute + Path("k.cl").read_text())
    script = sys.executable, "-c", PYOPENCL + QUERIES
    first, second = (start(*script, options=LOCAL_FIX) for _ in range(2))
    assert second == (first[0], compiles, [])


def test_the_python_hook_uses_it_too():
    Path("handed").mkdir()
    script = f"import clfixer; clfixer.hook('clvk-v3d', select='dropped-const')\n{PYOPENCL}build(); build()"
    done = subprocess.run(
        [sys.executable, "-c", f"import ctypes; ctypes.CDLL('libOpenCL.so.1', ctypes.RTLD_GLOBAL)\n{script}"],
        env=os.environ | {"LD_PRELOAD": spy_library()},
    )
    assert (done.returncode, len(os.listdir("handed"))) == (0, 1)


SAVE = "pathlib.Path('k.bin').write_bytes(build().binaries[0])\n"
LOAD = "[cl.Program(context, context.devices, [open('k.bin', 'rb').read()]).build() for _ in range(2)]\n"


def said(script, *options):
    done = run(sys.executable, "-c", PYOPENCL + script, options=options)
    assert done.returncode == 0, done.stderr.decode()
    return remarks(done.stderr)


def test_a_binary_that_was_fixed_loads_in_silence_under_the_same_options():
    assert said(SAVE + LOAD, "--no-cache") == said(SAVE) == said(LOAD) == []
    remark, at_exit = said(LOAD, *PI)
    assert "cannot be fixed" in remark and "saw no program built" in at_exit


def test_a_binary_whose_arguments_have_changed_gets_its_mapping_again():
    Path("k.cl").write_text("kernel void k(global int *out, global int *in, long n) { *out = in ? *in : n; }")
    launch = """
import numpy as np
kernel = cl.Program(context, context.devices, [open("k.bin", "rb").read()]).build("-cl-kernel-arg-info").k
queue, out = cl.CommandQueue(context), np.zeros(1, np.int32)
buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, 4)
kernel(queue, (1,), None, buffer, None, np.int64(7))
cl.enqueue_copy(queue, out, buffer)
assert (out[0], kernel.num_args, kernel.get_arg_info(2, cl.kernel_arg_info.TYPE_NAME)) == (7, 3, "long")
"""
    assert said(SAVE, *QUICK) == said(launch, *QUICK) == []


def test_an_unfixed_binary_draws_one_line_also_after_a_fixed_one_was_read():
    subprocess.run([sys.executable, "-c", PYOPENCL + SAVE], check=True, capture_output=True)
    (remark,) = said("build().binaries\n" + LOAD)
    assert "cannot be fixed" in remark


CLVK = Device("V3D 4.2", "Broadcom", CLVK_VERSION, "3.0", "FULL_PROFILE", "", 32, 16384, 256, 65536, 8, 1024)


def clvk(**environment):
    request = defaultdict(list, {"folder": [os.getcwdb()], "driver-library": [b"libclvk.so"]})
    request["driver-variable"] = [f"{name}={value}".encode() for name, value in environment.items()]
    return identify(CLVK, request, use_cache=True)


@pytest.mark.parametrize(
    "file", ["libclvk.so", "built/clspv", "bin/set", "configured", "clvk.conf", "other.conf"]
)
def test_clvk_is_another_driver_when_a_file_of_its_compiler_changes(file):
    put("libclvk.so", b"\0%b/built/clspv\0" % os.getcwdb())
    put("clvk.conf", b"clspv_path = ./configured\n")
    for each in ("built/clspv", "bin/set", "configured", "other.conf"):
        put(each, b"")
    Path("bin/set").chmod(0o700)
    environment = {"CLVK_CLSPV_PATH": "set", "PATH": os.path.abspath("bin"), "CLVK_CONFIG_FILE": "other.conf"}
    before = clvk(**environment)
    assert clvk(**environment, CLVK_LOG=2) == before != clvk(**environment, CLVK_CLSPV_OPTIONS="-O1")
    put(file, Path(file).read_bytes() + b"# changed\n")
    assert clvk(**environment) != before


def test_another_clspv_is_probed_again(tmp_path):
    put("libclvk.so", b"")
    module = tmp_path / "k.spv"
    subprocess.run(["clspv", "k.cl", "-w", "-o", module], check=True)
    gaps = Prober(use_cache=True).missing(CLVK, [module.read_bytes()] * len(PROBE_FILES), clvk())
    assert Prober(use_cache=True).missing(CLVK, [], clvk()) == gaps
    assert Prober(use_cache=True).missing(CLVK, [], clvk(CLVK_CLSPV_PATH="newer")) is None


@pytest.mark.parametrize(
    ("module", "absent"),
    [("cli.launch", ("typer", "clfixer.frontend")), ("intercept.server", ("clfixer.driver.pipeline",))],
)
def test_a_start_that_the_cache_answers_imports_little(module, absent):
    script = f"import sys, clfixer.{module}; print(*sys.modules)"
    assert not set(absent) & set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
