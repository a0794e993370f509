import numpy as np
import pytest
from kernels import kernel, outputs, passes_on_pi

import clfixer

PI = {"target": "clvk-v3d", "select": ["walked-pointer"]}
START = "global const uint *p = in + i; uint sum = 0, n = x & 15;"
LOOP = "for (uint k = 0; k < n; k++)"

WALKED = {
    "compound": f"{START} {LOOP} {{ sum += *p; p += y & 3; }} out[i] = sum + p[1];",
    "increment in a use": f"{START} {LOOP} sum = sum * 3 + *p++; out[i] = sum;",
    "backwards": f"{START} p += 20; {LOOP} sum = sum * 3 + *--p; out[i] = sum;",
    "written out": f"{START} {LOOP} {{ sum += p[1]; p = p + 2; }} out[i] = sum;",
    "in brackets": f"{START} {LOOP} {{ sum += p[1]; ((p) = ((p) + 2)); }} out[i] = sum;",
    "in the header": f"{START} for (; n; n--, p++) sum += *p; out[i] = sum;",
    "parameter": f"{START} {LOOP} {{ sum += in[i]; in += 2; }} out[i] = sum;",
    "declared in a loop": f"uint sum = 0, n = x & 7; {LOOP} {{ global const uint *p = in + k;"
    "for (uint j = 0; j < n; j++) sum += *p++; } out[i] = sum;",
    "set again": f"{START} {LOOP} sum += *p++; p = in; {LOOP} sum ^= *p++; out[i] = sum;",
    "macro argument": f"#define AT(a) (*(a))\n @ {START} {LOOP} {{ sum += AT(p); p++; }} out[i] = sum;",
    "cast to a vector": f"{START} {LOOP} {{ sum += ((uint2)p[1] + (uint2)p++[2]).y; }} out[i] = sum;",
    "name taken": f"{START} uint p_offset = 1; {LOOP} {{ sum += *p; p += p_offset; }} out[i] = sum;",
}
SOUND = {
    "no loop": f"{START} if (y) p += n; out[i] = *p;",
    "unrolled": f"{START} for (uint k = 0; k < 2; k++) {{ sum += *p; p += n; }} out[i] = sum;",
    "set afresh": f"{START} {LOOP} {{ p = in + k; p += n; sum += *p; }} out[i] = sum;",
}


@pytest.mark.parametrize("body", WALKED.values(), ids=WALKED)
def test_a_pointer_that_moves_is_cured(body):
    assert not passes_on_pi(kernel(body))
    assert {finding.severity for finding in clfixer.check(kernel(body), **PI).findings} == {"error"}
    result = clfixer.fix(kernel(body), **PI)
    assert result.findings == ()
    assert "_offset" in result.source
    assert passes_on_pi(result.source)


def test_fixes_keep_results():
    sources = [kernel(body) for body in WALKED.values()]
    assert np.array_equal(outputs(sources), outputs(clfixer.fix(source, **PI).source for source in sources))


@pytest.mark.parametrize("body", SOUND.values(), ids=SOUND)
def test_other_pointers_are_left_alone(body):
    assert passes_on_pi(kernel(body))
    assert clfixer.check(kernel(body), **PI).findings == ()


def test_a_target_with_variable_pointers_needs_nothing():
    assert clfixer.check(kernel(WALKED["compound"]), target="clvk", select=PI["select"]).findings == ()
