"""What the tests of single rules share."""

import numpy as np
from running import run_kernel

import clfixer

ITEMS = 8
_INPUT = np.random.default_rng(1).uniform(1, 2, 256).astype(np.float32)


def kernel(body, before=""):
    """A kernel `k` with the buffers `in` and `out`, an `n` of 5, and its work-item's id in `i`."""
    return (
        f"{before}\nkernel void k(global const float *in, global float *out, uint n)\n"
        f"{{\n    uint i = get_global_id(0);\n    {body}\n}}\n"
    )


def findings(rule, source, **options):
    found = clfixer.check(source, select=rule, **options).findings
    assert {finding.rule for finding in found} <= {rule}, found
    return found


def results(source, options=""):
    arguments = [_INPUT, np.zeros_like(_INPUT), np.uint32(5)]
    return run_kernel(source, "k", arguments, ITEMS, ITEMS, options)[1].tobytes()


def fixed(rules, source, *, like=None, options="", **more):
    """The fixed source. It must be clean, keep its lines, and compute what `like` or the original does."""
    result = clfixer.fix(source, select=rules, options=options, **more)
    assert result.changed
    assert not result.findings
    assert result.source.count("\n") == source.count("\n")
    expected = results(like or source, options)
    assert any(expected)
    assert results(result.source, options) == expected
    return result.source


def withheld(rule, source, **options):
    """The notes of the findings, none of which has a fix."""
    found = findings(rule, source, **options)
    assert found
    assert not any(finding.fix for finding in found)
    return "\n".join(note.message for finding in found for note in finding.notes)
