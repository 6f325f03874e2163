import shutil
import subprocess
import sys
import sysconfig
import venv
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support import wait_until
from tests.support.served import ROOT
from tests.support.work import STRATEGY


@dataclass(frozen=True)
class Environment:
    """A new one, outside the checkout. It borrows this one's dependencies, and none of the portal's own code."""

    folder: Path

    @classmethod
    def holding(cls, wheel, folder):
        venv.create(folder, symlinks=True)
        environment = cls(folder)
        environment.pip("install", "--no-index", "--no-deps", "--no-compile", wheel)
        # Python does not follow the .pth files in a folder that is added so, and the editable install is one of them.
        (environment.site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
        return environment

    @property
    def site(self):
        return next(self.folder.glob("lib/python*/site-packages"))

    @property
    def gpuportal(self):
        return self.folder / "bin" / "gpuportal"

    def pip(self, *arguments):
        command = [sys.executable, "-m", "pip", "--python", self.folder / "bin" / "python", "--quiet", *arguments]
        subprocess.run([*command, "--disable-pip-version-check"], cwd=self.folder, check=True)


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    """Built from only what .dockerignore lets into an image."""
    source = tmp_path_factory.mktemp("source")
    for name in (line[1:] for line in (ROOT / ".dockerignore").read_text().splitlines() if line.startswith("!")):
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / name, source)
    subprocess.run([sys.executable, "-m", "hatchling", "build", "--target=wheel"], cwd=source, check=True)
    return next(source.glob("dist/*.whl"))


@pytest.fixture(scope="session")
def installed(wheel, tmp_path_factory):
    return Environment.holding(wheel, tmp_path_factory.mktemp("installed"))


@pytest.fixture
def disposable(wheel, tmp_path):
    return Environment.holding(wheel, tmp_path / "environment")


@pytest.fixture
def main_job(work):
    """Through a portal's API: an idle Deployment is proposed, approved, stopped and reverted."""

    def run(api):
        def action(state):
            listed = lambda: api.get("actions/", params={"state": state}).raise_for_status().json()["results"]  # noqa: E731
            return wait_until(listed, what=f"an action to be {state}")[0]

        # Only now, since a stop needs a sample of the last two minutes, and installing the portal can take longer.
        work.start(replicas=2)
        api.post("recycle-strategies/", json=STRATEGY).raise_for_status()
        api.post(f"actions/{action('pending')['uuid']}/approve/").raise_for_status()
        action("done")
        assert (work.replicas(), work.running()) == (0, [])
        [entry] = api.get("audit/", params={"event": "action.done"}).json()["results"]
        api.post(f"audit/{entry['uuid']}/revert/").raise_for_status()
        action("reverted")
        assert work.replicas() == 2

    return run
