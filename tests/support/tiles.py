"""Kernels that index a tile through a helper, and runs of them on lavapipe against PoCL."""

import numpy as np

from clfixer import replay
from clfixer.core.options import BuildOptions
from clfixer.frontend import Program
from clfixer.replay.arrays import _replayer, launch_of
from clfixer.replay.signature import signatures

_TARGET = "clvk-v3d"
_ARGUMENTS = [np.arange(1024, dtype=np.float32) % 101, np.zeros(8, np.float32), np.int32(8)]


def program(index, body, space="local"):
    return f"""
int place(int r, int k, int stride) {{ return r * stride + k; }}
float at({space} float *m, int r, int k) {{
    int t = get_local_id(0), row = (t + r) >> 2, width = 17;
    return m[{index}];
}}
kernel void k(global float *in, global float *out, int n) {{
    int t = get_local_id(0);
    local float a[512], b[512];
    for (int i = t; i < 512; i += 8) {{ a[i] = in[i]; b[i] = in[i + 1]; }}
    barrier(CLK_LOCAL_MEM_FENCE);
    float s = 0;
    {body}
    out[t] = s;
}}"""


def runs_right(source, changed, options=""):
    return replay.compare(source, changed, "k", _ARGUMENTS, 8, 8, options=options).matches


def _program(source, options):
    return Program(source.encode(), options=BuildOptions.parse(options))


def compiled(source, options):
    """The verdict and the module."""
    return _replayer(_TARGET).toolchain.compiler.compile_module(_program(source, options))


def module_runs_right(source, options):
    """Unlike `runs_right`, this runs a module that fails the compile test."""
    replayer, original = _replayer(_TARGET), _program(source, options)
    known = signatures(original, replayer.toolchain.compiler.target)
    with replayer.pair(original, compiled(source, options)[1], known) as judge:
        verdict = judge(launch_of("k", _ARGUMENTS, 8, 8))
    assert verdict.actual, verdict.reason
    return verdict.matches
