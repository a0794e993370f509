"""Real programs: printed unchanged they are the same IR, and fixed they pass the compile test."""

import harvest_libraries
import pytest
from same_ir import llvm_ir, reprinted

from clfixer.compilers import find_compiler
from clfixer.core.options import BuildOptions
from clfixer.driver import pipeline
from clfixer.driver.settings import Settings
from clfixer.project.inputs import read_program


@pytest.mark.parametrize(("library", "operation"), [("opencv_regions", "flip"), ("pyopencl_slices", "bytes")])
def test_a_librarys_programs(library, operation, tmp_path):
    settings = Settings.create(["clvk-v3d"], unsafe=True)
    (target,) = settings.targets
    paths = harvest_libraries.harvest(library, tmp_path, operations=[operation])
    assert paths
    for program in (read_program(str(path), BuildOptions()) for path in paths):
        assert llvm_ir(reprinted(program, target), program, target) == llvm_ir(
            program.source, program, target
        )
        fixed = pipeline.fix(program, settings)
        assert find_compiler(target).compile(program._replace(source=fixed.data)).passed
        assert not pipeline.fix(program._replace(source=fixed.data), settings).changed
