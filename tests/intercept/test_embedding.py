"""`clfixer.hook`, clfixer.h and the examples."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from command import PI, ROOT
from harvesting import compile_c
from hooked import PROGRAMS, dumped, host, in_scratch_folder, remarks, spy_library  # noqa: F401

EXAMPLES = ROOT / "examples"
INCLUDE = f"-I{ROOT / 'clfixer/intercept/include'}"

BUILDS = """
import os, clfixer
def builds():
    import pyopencl as cl
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    try:
        return cl.Program(context, open("k.cl").read()).build("-Werror")
    except cl.RuntimeError:
        return None
"""


def python(*arguments):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_block_covers_only_itself_in_a_process_that_uses_pyopencl_already():
    script = """
assert not builds()
before = dict(os.environ)
with clfixer.hook():
    program = builds()
    with clfixer.hook(ignore="dropped-const"):
        assert not builds()
    assert builds()
assert not builds()
assert program.k.num_args == 2 and dict(os.environ) == before
"""
    python("-c", BUILDS + script)


def test_a_call_covers_what_is_loaded_and_started_afterwards():
    script = f"""
import subprocess
clfixer.hook()
assert builds()
subprocess.run({host("builder")!r}, input=b"k.cl -Werror")
"""
    assert python("-c", BUILDS + script).endswith("right\n")


def test_a_library_that_opens_the_loader_itself():
    opencv = ROOT / "corpus/drivers/use_opencv.py"
    script = f"import clfixer, runpy; clfixer.hook(dump='dump'); runpy.run_path({str(opencv)!r})"
    subprocess.run([sys.executable, "-c", script, "add"], capture_output=True, check=True)
    assert dumped()


def test_the_hook_example():
    assert python(EXAMPLES / "hook_pyopencl.py", "dump") == "pyopencl: right\nclFFT: right\n"
    assert {name.partition("-")[0]: changed for name, changed in dumped().items()} == {
        "digits": True,
        "fft_fwd": True,
    }


def test_the_python_bake_example():
    assert python(EXAMPLES / "bake.py") == "fixed line 4: narrowed-division\nright\n"


@pytest.fixture(scope="module")
def bake(tmp_path_factory):
    return compile_c(EXAMPLES / "bake.c", tmp_path_factory.mktemp("bake"), INCLUDE, "-ldl")


def test_the_c_bake_example(bake):
    Path("handed").mkdir()
    spy = {"LD_PRELOAD": spy_library()}
    done = subprocess.run([bake, *PI], capture_output=True, env=os.environ | spy)
    assert (done.stdout, done.stderr) == (b"right\n", b"")
    (handed,) = Path("handed").iterdir()
    assert "me / RADIX" not in handed.read_text()


@pytest.mark.parametrize(("options", "is_fixed"), [([], False), (["--unsafe"], True)])
def test_the_header_pads_no_buffer_and_so_needs_unsafe_for_byte_stores(options, is_fixed, tmp_path):
    example = (EXAMPLES / "bake.c").read_text().replace("global uint *x", "global uchar *x")
    Path("bytes.c").write_text(example)
    program = compile_c(tmp_path / "bytes.c", tmp_path, INCLUDE, "-ldl")
    words = [*PI, "--ignore", "compile-failed", "--dump", "dump", *options]
    done = subprocess.run([program, *words], capture_output=True)
    (fixed,) = Path("dump/fixed").glob("*.cl")
    assert ("global uchar *x" not in fixed.read_text()) == is_fixed
    assert (b"--unsafe fixes it" in done.stderr) != is_fixed


def test_the_c_bake_example_where_clfixer_is_not_installed(bake):
    done = subprocess.run([bake], capture_output=True, env=os.environ | {"PATH": "/usr/bin:/bin"})
    assert done.stdout == b"right\n"
    assert remarks(done.stderr) == ["clfixer: could not be started; the driver gets the original source"]


@pytest.mark.parametrize("compiler", [["cc", "-std=c99"], ["g++", "-xc++"]])
def test_the_header_is_strict_c_and_cpp(compiler):
    flags = ["-fsyntax-only", "-Wall", "-Wextra", "-pedantic", "-Werror", INCLUDE]
    subprocess.run([*compiler, *flags, EXAMPLES / "bake.c"], check=True)


def test_the_hook_pads_new_buffers_and_names_an_older_one():
    script = """
import clfixer, sys, numpy as np
from launches import BYTES, buffer, cl, context, driver_size, queue
data = np.arange(7, dtype=np.uint8)
old = buffer(data)
with clfixer.hook(target="clvk-v3d", ignore="compile-failed", dump="dump"):
    invert, new = cl.Program(context, BYTES).build().invert, buffer(data)
    invert(queue, (7,), (7,), new, cl.LocalMemory(7))
    cl.enqueue_copy(queue, data, new)
    print(*data, driver_size(new), file=sys.stderr, flush=True)
    invert.set_arg(0, old)
"""
    done = subprocess.run(
        [sys.executable, "-c", f"import sys; sys.path.append({str(PROGRAMS)!r}){script}"], capture_output=True
    )
    result, remark = done.stderr.decode().splitlines()
    assert result == "249 250 251 252 253 254 255 8" and list(dumped().values()) == [True]
    assert "`bytes` of `invert` is a buffer of 7 bytes" in remark
