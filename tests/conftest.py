import os
import sysconfig
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from clfixer.lowering import pass_manager

TOOLS = Path(__file__).parent / "tools"

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=25,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")

# Every test that lowers in this process, or in a fork of it, checks the IR after each pass.
pass_manager.VERIFY = True


@pytest.fixture(scope="session", autouse=True)
def environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        # The test `clspv` needs the `python3` of this environment, activated or not.
        folders = [str(TOOLS), sysconfig.get_path("scripts"), os.environ["PATH"]]
        patch.setenv("PATH", os.pathsep.join(folders))
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty working directory."""
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
