import numpy as np
from kernels import passes_on_pi
from running import run_kernel

import clfixer

PI = {"target": "clvk-v3d", "select": ["repeated-condition"]}
SOURCE = """kernel void k(global float *v, uint odd)
{
    local float tile[192];
    uint me = get_local_id(0);
    if (me % 2) { tile[me + 64] = v[me + 64]; }
    tile[me ^ odd] = v[me];
    if (me % 2) { tile[me + 128] = v[me + 128]; }
    barrier(CLK_LOCAL_MEM_FENCE);
    v[me] = tile[me ^ odd] + tile[(me | 1) + 64] * tile[(me | 1) + 128];
}
"""


def test_the_crash_is_cured_with_the_same_results():
    assert not passes_on_pi(SOURCE)
    result = clfixer.fix(SOURCE, **PI)
    assert [finding.line for finding in result.fixed] == [7]
    assert passes_on_pi(result.source)
    arguments = [np.arange(192, dtype=np.float32), np.uint32(5)]
    assert np.array_equal(*(run_kernel(each, "k", arguments, 64, 64) for each in (SOURCE, result.source)))


def test_an_address_that_is_not_needed_again_is_harmless():
    source = SOURCE.replace("= tile[me ^ odd]", "= tile[63 - me]")
    assert passes_on_pi(source)
    assert clfixer.check(source, **PI).findings == ()
