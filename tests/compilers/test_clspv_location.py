"""clspv is found where clvk finds it."""

import pytest

from clfixer.compilers.clspv_location import locate_clspv
from clfixer.core.errors import ClfixerError


@pytest.fixture
def place(tmp_path, project, monkeypatch):
    """Makes an executable `clspv` in a new folder. No other can be found."""
    for name in ("PATH", "OCL_ICD_VENDORS", "LD_LIBRARY_PATH"):
        monkeypatch.setenv(name, str(tmp_path))
    for name in ("CLVK_CLSPV_PATH", "CLVK_CONFIG_FILE", "OCL_ICD_FILENAMES"):
        monkeypatch.delenv(name, raising=False)

    def make(folder):
        path = tmp_path / folder / "clspv"
        path.parent.mkdir(exist_ok=True)
        path.touch(0o755)
        return path

    return make


def test_each_place_wins_over_the_one_before(place, tmp_path, monkeypatch):
    assert locate_clspv() is None
    (tmp_path / "libOpenCL.so.1").write_bytes(b"\x7fELF\0" + bytes(place("build")) + b"\0")
    assert locate_clspv() == str(place("build"))
    place("prefix").with_name("libOpenCL.so.0.1").touch()
    (tmp_path / "clvk.icd").write_text(f"{tmp_path}/prefix/libOpenCL.so.0.1\n")
    assert locate_clspv() == str(place("prefix"))
    monkeypatch.setenv("PATH", str(place("bin").parent))
    assert locate_clspv() == str(place("bin"))
    (tmp_path / "project/clvk.conf").write_text(f"clspv_path={place('near')}\n")
    assert locate_clspv() == str(place("near"))
    (tmp_path / "own.conf").write_text(f"clspv_path = {place('own')}\n# clspv_path = old\n")
    monkeypatch.setenv("CLVK_CONFIG_FILE", str(tmp_path / "own.conf"))
    assert locate_clspv() == str(place("own"))
    monkeypatch.setenv("CLVK_CLSPV_PATH", str(place("named")))
    assert locate_clspv() == str(place("named"))


def test_a_checkout_cannot_choose_what_runs(place, tmp_path):
    for name in ("./clspv", place("project"), "/bin/sh"):
        (tmp_path / "project/clvk.conf").write_text(f"clspv_path = {name}\n")
        assert locate_clspv() is None


def test_a_wrong_setting_is_an_error(place, monkeypatch):
    monkeypatch.setenv("CLVK_CLSPV_PATH", "gone/clspv")
    with pytest.raises(ClfixerError, match="CLVK_CLSPV_PATH names 'gone/clspv'"):
        locate_clspv()
