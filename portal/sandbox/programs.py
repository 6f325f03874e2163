"""Finds the programs that the sandbox runs, and installs those that are missing."""

import asyncio
import fcntl
import os
import platform
import shutil
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import httpx

from portal.processes import StartFailed

CHANNEL = "conda-forge"
REACH_TIMEOUT_SECONDS = 4.0
INSTALL_TIMEOUT_SECONDS = 900.0

Progress = Callable[[str], None]


class Unavailable(StartFailed):
    """A program is not here and cannot be installed. The message says why."""


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    programs: tuple[str, ...]

    @property
    def prefix(self) -> Path:
        return _cache_dir() / f"{self.name}-{self.version}"

    @property
    def marker(self) -> Path:
        """Written last, so that an interrupted install does not count."""
        return self.prefix / ".complete"


PACKAGES = (
    Package("etcd", "3.4.16", ("etcd",)),
    Package("kubernetes-server", "1.34.3", ("kube-apiserver", "kube-controller-manager", "kube-scheduler")),
    Package("kubernetes-client", "1.34.3", ("kubectl",)),
    Package("prometheus", "2.34.0", ("prometheus",)),
    Package("redis-server", "8", ("redis-server",)),
    Package("postgresql", "18", ("postgres", "initdb")),
    # These two only check what is in deploy/ and docker-compose.yml.
    Package("kubernetes-helm", "4", ("helm",)),
    Package("docker-compose", "5", ("docker-compose",)),
)
_PACKAGE_OF = {program: package for package in PACKAGES for program in package.programs}


def quiet(message: str) -> None:
    """Report no progress."""


def require(*names: str, progress: Progress = quiet) -> dict[str, Path]:
    """The path of each named program: from PATH, else from the user's cache, where it is installed first if need be."""
    if unknown := [name for name in names if name not in _PACKAGE_OF]:
        raise ValueError(f"No package is known for {', '.join(unknown)}.")
    paths: dict[str, Path] = {}
    for package in dict.fromkeys(_PACKAGE_OF[name] for name in names):
        paths |= _on_path(package) or _in_cache(package, progress)
    return {name: paths[name] for name in names}


def _cache_dir() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "gpuportal" / "programs"


def _on_path(package: Package) -> dict[str, Path]:
    """Find all of a package's programs in one folder, so that their versions match."""
    if first := shutil.which(package.programs[0]):
        for folder in (Path(first).resolve().parent, Path(first).absolute().parent):
            if all(shutil.which(program, path=folder) for program in package.programs):
                return {program: folder / program for program in package.programs}
    return {}


def _in_cache(package: Package, progress: Progress) -> dict[str, Path]:
    paths = {program: package.prefix / "bin" / program for program in package.programs}

    def installed() -> bool:
        return package.marker.exists() and all(path.exists() for path in paths.values())

    if installed():
        return paths
    try:
        _check_platform()
        _cache_dir().mkdir(parents=True, exist_ok=True)
        with (_cache_dir() / f"{package.name}.lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                progress(f"Waiting for another process to install {package.name}")
                fcntl.flock(lock, fcntl.LOCK_EX)
            if not installed():
                # Packages contain their own path, so they cannot be installed in a temporary folder and then moved.
                shutil.rmtree(package.prefix, ignore_errors=True)
                _download(package, progress)
                package.marker.touch()
    except (Unavailable, OSError) as error:
        raise Unavailable(f"{package.programs[0]} is not on PATH and could not be installed: {error}") from None
    return paths


def _check_platform() -> None:
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        raise Unavailable(f"there are builds for Linux x86-64 only, and this is {sys.platform} {platform.machine()}")


def _download(package: Package, progress: Progress) -> None:
    try:
        import rattler
    except ImportError:
        raise Unavailable("the Python package py-rattler is missing") from None

    async def solve_and_install() -> None:
        downloads = _cache_dir() / "downloads"
        records = await rattler.solve(
            [CHANNEL],
            [f"{package.name} {package.version}.*"],
            gateway=rattler.Gateway(cache_dir=downloads / "index"),
            platforms=["linux-64", "noarch"],
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        progress(f"Downloading {package.name} ({sum(record.size or 0 for record in records) / 1e6:.0f} MB)")
        await rattler.install(records, package.prefix, cache_dir=downloads / "packages", show_progress=False)

    _check_reachable(f"{rattler.Channel(CHANNEL).base_url.rstrip('/')}/linux-64/repodata.json.zst")
    progress(f"Installing {package.name} {package.version} from {CHANNEL} into {package.prefix}")
    try:
        asyncio.run(asyncio.wait_for(solve_and_install(), INSTALL_TIMEOUT_SECONDS))
    except Exception as error:
        raise Unavailable(str(error) or type(error).__name__) from None


def _check_reachable(url: str) -> None:
    """The installer retries for a long time when offline, so ask once first."""
    problem = [f"no answer within {REACH_TIMEOUT_SECONDS:.0f} s"]

    def ask() -> None:
        try:
            httpx.head(url, timeout=REACH_TIMEOUT_SECONDS)
            problem.clear()
        except (httpx.HTTPError, OSError) as error:
            problem[0] = str(error) or type(error).__name__

    # A name lookup ignores the timeout, but a thread can be left behind.
    thread = threading.Thread(target=ask, daemon=True)
    thread.start()
    thread.join(REACH_TIMEOUT_SECONDS)
    if problem:
        raise Unavailable(f"{CHANNEL} cannot be reached ({problem[0]})")
