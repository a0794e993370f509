"""Without a target: what the probes make of real clspv output, as clvk hands it back."""

import subprocess

import pytest

from clfixer.core.errors import ClfixerError
from clfixer.intercept.devices import LIMITS, Device, target_for
from clfixer.intercept.probes import CAPABILITIES, FOLDER, Prober
from clfixer.targets import load_target

VERSION = "CLVK on Vulkan v1.2.230 driver 92286982"


def reporting(name, **answers):
    """A device that reports what this target says."""
    target = load_target(name)
    limits = {query.name.lower(): getattr(target, field) for query, (_, field) in LIMITS.items()}
    texts = "V3D 4.2", "Broadcom", f"OpenCL 3.0 {VERSION}", f"3.0 {VERSION}", "FULL_PROFILE"
    extensions, features = " ".join(target.extensions[::-1]), target.opencl_c_features[::-1]
    return Device(*texts, extensions, 32, **limits, opencl_c_features=features)._replace(**answers)


PI = reporting("clvk-v3d")


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


@pytest.fixture(scope="module")
def binaries(tmp_path_factory):
    output = tmp_path_factory.mktemp("probes") / "probe.spv"

    def build(name, *options):
        subprocess.run(
            ["clspv", FOLDER / f"{name}.cl", "-spv-version=1.5", *options, "-o", output], check=True
        )
        return bytes(12) + output.read_bytes()

    desktop = [build(name) for name in CAPABILITIES]
    # clvk refuses a module that declares what the device lacks, and compiles bytes with -int8=0.
    return {"desktop": desktop, "pi": [build("int8", "-int8=0"), b"", b"", b""]}


def test_each_probe_needs_its_capability(binaries):
    assert Prober(use_cache=False).missing(PI, binaries["desktop"]) == frozenset()


def test_a_pis_gaps_give_the_pis_target(binaries):
    found, pi = target_for(PI, Prober(use_cache=False).missing(PI, binaries["pi"])), load_target("clvk-v3d")
    assert found._replace(name=pi.name) == pi


def test_a_pi_5_is_told_by_its_answers_and_its_gaps():
    gaps, pi = frozenset({"image_writes", "variable_pointers"}), load_target("clvk-v3d-pi5")
    assert target_for(reporting(pi.name), gaps)._replace(name=pi.name) == pi
    older = target_for(reporting(pi.name, local_mem_size=16384), gaps | {"int8", "int16"})
    assert not (older.int8 or older.lacks("cl_khr_subgroups") or older.lacks("cl_khr_subgroup_shuffle"))


def test_another_gpu_with_a_pis_gaps_does_not_get_its_limits():
    assert target_for(PI._replace(name="Mali-G52"), frozenset({"int8"})).buffer_arguments > 24


def test_rusticl_on_v3d_needs_no_probe():
    device = reporting("rusticl-v3d", version="OpenCL 3.0", profile="EMBEDDED_PROFILE")
    found = target_for(device, Prober(use_cache=False).missing(device, []))
    assert found._replace(name="rusticl-v3d") == load_target("rusticl-v3d")


def test_the_answer_is_remembered_for_that_driver_version(binaries):
    assert Prober(use_cache=True).missing(PI, []) is None
    gaps = Prober(use_cache=True).missing(PI, binaries["pi"])
    assert Prober(use_cache=True).missing(PI, []) == gaps
    assert Prober(use_cache=True).missing(PI._replace(driver_version="3.0 newer"), []) is None


def test_a_clvk_that_builds_nothing_is_not_remembered_as_lacking_everything():
    with pytest.raises(ClfixerError, match="builds no kernel"):
        Prober(use_cache=True).missing(PI, [b""] * len(CAPABILITIES))
    assert Prober(use_cache=True).missing(PI, []) is None
