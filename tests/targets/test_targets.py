import re
from pathlib import Path

import pytest
from clang import cindex

from clfixer.compilers import find_compiler
from clfixer.core.errors import ClfixerError
from clfixer.core.options import BuildOptions
from clfixer.frontend.program import Program
from clfixer.targets import Target, builtin_targets, load_target


def test_the_builtin_targets_load_by_name():
    targets = builtin_targets()
    assert {"portable", "clvk", "clvk-v3d", "clvk-v3d-pi5"} <= {target.name for target in targets}
    assert all(target.description and load_target(target.name) == target for target in targets)


def test_a_pi_5_gains_small_types_but_not_wide_ones():
    old, new = load_target("clvk-v3d"), load_target("clvk-v3d-pi5")
    assert (old.int8, old.int16, old.fp16, old.local_memory_bytes) == (False, False, False, 16384)
    assert (new.int8, new.int16, new.fp16, new.local_memory_bytes) == (True, True, True, 32768)
    assert not (new.int64 or new.fp64 or new.variable_pointers)
    assert "cl_khr_fp16" in new.extensions
    assert "cl_khr_fp16" not in old.extensions


def test_a_file_overrides_what_it_extends(tmp_path):
    (tmp_path / "base.toml").write_text('extends = "clvk-v3d"\nint64 = true\n')
    (tmp_path / "board.toml").write_text('extends = "base.toml"\nattributes = ["hot"]\n')
    board = load_target(str(tmp_path / "board.toml"))
    assert (board.name, board.description, board.attributes) == ("board", "", ("hot",))
    assert (board.int64, board.int8, board.compiler) == (True, False, "clspv")
    assert "__opencl_c_int64" in board.opencl_c_features


def test_a_capability_wins_over_an_inherited_extension(tmp_path):
    (tmp_path / "t.toml").write_text('fp64 = false\nextensions = ["cl_khr_fp64", "cl_mine"]\n')
    assert load_target(str(tmp_path / "t.toml")).extensions == ("cl_mine", "cl_khr_fp16")


@pytest.mark.parametrize("name", ["v3d", "", "../targets/clvk"])
def test_an_unknown_target_lists_the_known_ones(name):
    with pytest.raises(ClfixerError, match=r"unknown target .*clvk-v3d.*portable"):
        load_target(name)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"local_memory = 1", "unknown key 'local_memory'; did you mean 'local_memory_bytes'?"),
        (b"zzz = 1", "the keys are architecture, "),
        (b"int8 = 0", "int8 must be true or false, not 0"),
        (b"work_group_size = true", "must be a positive integer"),
        (b"local_memory_bytes = -1", "must be a positive integer"),
        (b"size_t_bits = 32.0", "size_t_bits must be 32 or 64"),
        (b'compiler = "gcc"', "compiler must be 'opencl' or 'clspv'"),
        (b'attributes = "hot"', "must be a list of strings"),
        (b"extensions = [1]", "must be a list of strings"),
        (b"work_item_sizes = [1, 2]", "three positive integers"),
        (b"extends = 3", "extends must be a string"),
        (b'extends = "nothing"', "extends unknown target 'nothing'"),
        (b'extends = "t.toml"', "extends itself"),
        (b'extends = "gone.toml"', "cannot read the target file"),
        (b"int8 = ", "is not valid TOML"),
        (b"\xff\xfe", "is not valid TOML"),
        pytest.param(b"lanes = " + b"[" * 100_000, "is not valid TOML", id="deep"),
    ],
)
def test_a_bad_file_gets_one_line(tmp_path, content, complaint):
    (tmp_path / "t.toml").write_bytes(content)
    with pytest.raises(ClfixerError, match=re.escape(complaint)) as error:
        load_target(str(tmp_path / "t.toml"))
    assert str(tmp_path) in str(error.value)
    assert "\n" not in str(error.value)


MACROS = """
    VULKAN __SPIR__ __GNUC__ __OPENCL_VERSION__==120 __OPENCL_VERSION__==300 __IMAGE_SUPPORT__
    cl_khr_fp16 cl_khr_fp64 cl_khr_subgroup_shuffle __opencl_c_fp64 __opencl_c_pipes
    __opencl_c_generic_address_space __opencl_c_read_write_images __opencl_c_subgroups
    __OPENCL_C_VERSION__<300||defined(__opencl_c_int64)
    cl_khr_integer_dot_product cl_arm_integer_dot_product_int8 cl_arm_integer_dot_product_accumulate_int16
    __opencl_c_integer_dot_product_input_4x8bit __opencl_c_integer_dot_product_input_4x8bit_packed
"""


@pytest.mark.parametrize("std", ["CL1.1", "CL1.2", "CL3.0"])
@pytest.mark.parametrize("name", ["clvk", "clvk-v3d", "clvk-v3d-pi5"])
def test_clang_sees_the_macros_that_clspv_defines(name, std):
    target = load_target(name)
    probes = "".join(f"#if {macro}\n#error {macro}\n#endif\n" for macro in MACROS.split())
    compiled = find_compiler(target).compile(Program(probes.encode(), options=BuildOptions(std=std)))
    headers = Path(cindex.__file__).parent / "native/resource/include"
    options = ["--target=spir", f"-isystem{headers}", f"-cl-std={std}", "-w", *target.parse_options]
    parsed = cindex.Index.create().parse("k.cl", options, [("k.cl", probes)])
    assert {f"clspv: {each.spelling}" for each in parsed.diagnostics} == {
        finding.message for finding in compiled.findings
    }


def test_the_manual_names_every_key_and_its_example_loads(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/targets.md").read_text()
    assert [key for key in Target._fields[1:] if f"`{key}`" not in manual] == []
    (tmp_path / "t.toml").write_text(re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1])
    assert load_target(str(tmp_path / "t.toml")).local_memory_bytes == 32768
