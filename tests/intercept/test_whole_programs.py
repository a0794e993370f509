"""A sample of the generated programs, under the hook. `benchmarks/whole_programs.py` runs many more."""

import re

import pytest
from whole_programs.kernels import generate
from whole_programs.trials import RIGHT, WRONG, Trials


@pytest.mark.parametrize(("target", "seeds"), [("clvk-v3d", range(25)), ("clvk-v3d-pi5", range(25, 33))])
def test_generated_programs_run_right(target, seeds):
    with Trials(target) as trials:
        results = {seed: trials.judge(generate(seed)) for seed in seeds}
    assert {seed: result for seed, result in results.items() if result.outcome != RIGHT} == {}


def test_a_wrong_result_is_noticed():
    program = generate(2)
    # Only clspv defines this macro.
    source = program.source.replace("uint h = gid;", "uint h = gid;\n#ifdef VULKAN\nh++;\n#endif")
    with Trials("clvk-v3d") as trials:
        assert trials.judge(program._replace(source=source)).outcome == WRONG


def test_the_programs_cover_the_language():
    text = "".join(generate(seed).source for seed in range(100))
    words = "char ushort3 long float union packed constant local barrier atomic_add switch goto while vload2"
    words += " enum define volatile bool"
    assert set(words.split()) - set(re.findall(r"\w+", text)) == set()


def test_a_seed_always_gives_the_same_program():
    assert generate(7)[:2] == generate(7)[:2]
