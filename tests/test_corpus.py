import harvest_libraries
import pytest
from command import PI, findings
from harvest_clfft import DOUBLE_PLANS, DOUBLE_TARGET, KINDS, PLANS, Plan, build_driver, harvest
from hooked import in_scratch_folder, run  # noqa: F401


def test_the_plans_cover_every_radix_layout_and_dimension():
    assert len(set(PLANS)) >= 150
    assert {Plan((8000,)), Plan((44100,)), *(Plan((radix**2,)) for radix in (5, 7, 11, 13))} <= set(PLANS)
    assert len({(len(plan.lengths), plan.kind, plan.in_place) for plan in PLANS}) == 3 * len(KINDS) * 2


def test_skipping_the_compiler_changes_no_source(tmp_path):
    plan = Plan((100, 60), "r2c", in_place=True)
    harvested = harvest([plan], tmp_path / "harvested")
    done = run(
        build_driver(tmp_path), "bake", *plan.arguments, options=[*PI, "--as-target", "--dump", "dump"]
    )
    assert done.returncode == 0
    assert {path.read_bytes() for path in harvested} == {
        path.read_bytes() for path in tmp_path.glob("dump/*.cl")
    }


def test_kernels_are_generated_for_the_target(tmp_path):
    kernels = harvest([Plan((8000,))], tmp_path / "pi")
    assert "narrowed-division" in {finding["rule"] for finding in findings("check", *PI, *kernels)}
    (double,) = harvest(DOUBLE_PLANS[:1], tmp_path / "double", DOUBLE_TARGET)
    assert "double2" in double.read_text()
    with pytest.raises(RuntimeError, match="exit status 1"):
        harvest(DOUBLE_PLANS[:1], tmp_path / "none")


@pytest.mark.parametrize(
    ("library", "operation"),
    [
        ("pyopencl", "arithmetic"),
        ("opencv", "add"),
        ("clblast", "axpy"),
        ("vkfft", "100"),
        ("opencv_regions", "flip"),
        ("pyopencl_slices", "bytes"),
    ],
)
def test_a_librarys_programs_parse_with_their_options(library, operation, tmp_path):
    programs = harvest_libraries.harvest(library, tmp_path / library, operations=[operation])
    assert "syntax-error" not in {finding["rule"] for finding in findings("check", *PI, *programs)}
