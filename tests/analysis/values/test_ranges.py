"""Every value that random code takes on a device lies in the range that the analysis claims for it."""

import numpy as np
import pytest
from kernels import INPUTS
from random_kernels import LOG_LENGTH, random_program
from running import run_kernel

from clfixer.analysis.values.size_width import depends_on_width, value_ranges
from clfixer.core.arithmetic import wrap
from clfixer.frontend.parser import parse
from clfixer.frontend.program import Program
from clfixer.frontend.tree import Kind, by_function
from clfixer.targets import load_target

FUNCTIONS = 12
TARGETS = {32: "clvk-v3d", 64: "portable"}
# PoCL's `size_t` has 64 bits. These macros make it run the code as a 32-bit device would.
AS_32_BITS = "#define size_t uint\n" + "".join(
    f"#define {name}(axis) (uint){name}(axis)\n"
    for name in ("get_global_id", "get_local_id", "get_local_size")
)


def seen(source):
    """The pairs of a site and the 64 bits of a value that it had."""
    logs = np.zeros((len(INPUTS) * FUNCTIONS, LOG_LENGTH), np.int64)
    logs = run_kernel(source, "k", [logs, INPUTS], len(INPUTS), 17)[0]
    return {pair for log in logs.tolist() for pair in zip(log[1 : log[0] : 2], log[2::2], strict=False)}


def claims(source, bits):
    """For each site, whether it is signed, and its range on each way there."""
    with parse(Program(source.encode()), load_target(TARGETS[bits])) as unit:
        assert not unit.errors
        assert unit.size_t_bits == bits
        nodes = (node for function in unit.functions for node in function.walk())
        calls = [node for node in nodes if node.kind == Kind.CALL and node.name == "see"]
        sites = {call.arguments[1].constant: without_widening(call.arguments[2]) for call in calls}
        found = value_ranges(unit, by_function(sites.values()))
        return {
            number: (site.type.signed, [each.value._replace(cause=None) for each in found.get(site, ())])
            for number, site in sites.items()
        }


def without_widening(argument):
    return (
        argument.operand
        if argument.kind == Kind.IMPLICIT and argument.operand.type.identity != "long"
        else argument
    )


def violations(seed):
    source = random_program(seed, FUNCTIONS)
    runs = {32: seen(AS_32_BITS + source), 64: seen(source)}
    assert len({site for site, _ in runs[64]}) > 10 * FUNCTIONS
    for bits in TARGETS:
        claimed = claims(source, bits)
        for run_bits, pairs in runs.items():
            for site, raw in pairs:
                signed, ranges = claimed[site]
                value = wrap(raw, 64, signed)
                # On a device of the other width, a range must hold unless it is said to depend on it.
                is_exempt = run_bits != bits and any(map(depends_on_width, ranges))
                if not is_exempt and not any(each.bounds[0] <= value <= each.bounds[1] for each in ranges):
                    yield bits, run_bits, site, value, ranges


@pytest.mark.parametrize("seed", range(2))
def test_ranges_contain_the_values_seen_on_a_device(seed):
    assert not list(violations(seed))
