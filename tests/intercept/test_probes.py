"""Without a target: what the probes make of real clspv output, as clvk hands it back."""

import subprocess

import pytest

from clfixer.core.errors import ClfixerError
from clfixer.intercept.devices import Device, target_for
from clfixer.intercept.probes import CAPABILITIES, FOLDER, Prober
from clfixer.targets import load_target

VERSION = "CLVK on Vulkan v1.2.230 driver 92286982"
PI = Device(
    *("V3D 4.2", "Broadcom", f"OpenCL 3.0 {VERSION}", f"3.0 {VERSION}", "FULL_PROFILE", "cl_arm_printf"),
    *(32, 16384, 256, 65536, 8, 1024),
)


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
    return {"desktop": desktop, "pi": [desktop[0], build("int8", "-int8=0"), b"", b"", b""]}


def test_each_probe_needs_its_capability(binaries):
    assert Prober(use_cache=False).missing(PI, binaries["desktop"]) == frozenset()


def test_a_pis_gaps_give_the_pis_target(binaries):
    found, pi = target_for(PI, Prober(use_cache=False).missing(PI, binaries["pi"])), load_target("clvk-v3d")
    assert found._replace(name=pi.name, extensions=pi.extensions) == pi


def test_the_answer_is_remembered_for_that_driver_version(binaries):
    assert Prober(use_cache=True).missing(PI, []) is None
    gaps = Prober(use_cache=True).missing(PI, binaries["pi"])
    assert Prober(use_cache=True).missing(PI, []) == gaps
    assert Prober(use_cache=True).missing(PI._replace(driver_version="3.0 newer"), []) is None


def test_a_clvk_that_builds_nothing_is_not_remembered_as_lacking_everything():
    with pytest.raises(ClfixerError, match="builds no kernel"):
        Prober(use_cache=True).missing(PI, [b""] * len(CAPABILITIES))
    assert Prober(use_cache=True).missing(PI, []) is None
