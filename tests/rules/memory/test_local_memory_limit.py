import pyopencl as cl
import pytest
from rule_checks import findings, kernel
from running import build, queue

from clfixer.targets import load_target

RULE = "local-memory-limit"
STRICT = load_target("portable")._replace(name="strict", local_memory_bytes=1024, local_memory_enforced=True)


def using(*names):
    writes = "".join(f"{name}[i] = in[i]; " for name in names)
    return f"{writes}barrier(CLK_LOCAL_MEM_FENCE); " + "".join(f"out[i] += {name}[n]; " for name in names)


@pytest.mark.parametrize(
    ("before", "body"),
    [
        ("", f"local float a[256]; {using('a')}"),
        ("", f"local float a[257]; {using('a')}"),
        ("", f"local float a[128], b[132]; {using('a', 'b')}"),
        ("", f"local float a[256], spare[999]; {using('a')} out[i] += sizeof spare;"),
        ("#define TILE(name) __local float name[N]\n#define N 300", f"TILE(a); {using('a')}"),
        ("", f"float a[999]; {using('a')}"),
        ("", "local float3 a[65]; a[i] = in[i]; barrier(CLK_LOCAL_MEM_FENCE); out[i] = a[n].x;"),
    ],
)
def test_the_count_agrees_with_a_compiler(before, body):
    source = kernel(body, before)
    size = cl.Kernel(build(source), "k").get_work_group_info(
        cl.kernel_work_group_info.LOCAL_MEM_SIZE, queue().device
    )
    found = findings(RULE, source, target=STRICT)
    assert [each.severity for each in found] == ["error"] * (size > STRICT.local_memory_bytes)
    assert all(f"{size} bytes" in each.message for each in found)


def test_a_called_kernel_counts_and_another_does_not():
    inner = kernel(f"local float a[200]; {using('a')}").replace(" k(", " inner(")
    body = f"local float b[100]; {using('b')}"
    assert not findings(RULE, kernel(body, inner), target=STRICT)
    (finding,) = findings(RULE, kernel(body + "inner(in, out, n);", inner), target=STRICT)
    assert [note.message for note in finding.notes] == [
        "`a` takes 800 bytes, in `inner`, which it calls",
        "`b` takes 400 bytes",
    ]


def test_an_array_that_is_never_read_is_no_error():
    (finding,) = findings(RULE, kernel("local float a[999]; a[i] = 1;"), target=STRICT)
    assert finding.severity == "warning"


def test_a_pi_gets_a_warning_and_the_remedy():
    source = kernel(f"local float a[8192]; {using('a')}")
    (finding,) = findings(RULE, source, target="clvk-v3d")
    assert finding.severity == "warning"
    assert "Mesa 26.2" in finding.notes[-1].message
    assert not findings(RULE, source, target="clvk-v3d-pi5")
