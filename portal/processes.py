"""Starts child processes, waits until they are ready, and stops them."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

LOOPBACK = "127.0.0.1"
LOG_TAIL_LINES = 15
LOG_TAIL_BYTES = 4000

# Reads a pipe that only the parent holds open, so it notices even a SIGKILL. Linux's own parent-death signal won't do:
# it fires when the starting thread ends.
_GUARD = """
import os, signal, sys, time
sys.stdin.read()
try:
    os.killpg(int(sys.argv[1]), signal.SIGTERM)
    for _ in range(30):
        time.sleep(0.1)
        os.killpg(int(sys.argv[1]), 0)
    os.killpg(int(sys.argv[1]), signal.SIGKILL)
except OSError:
    pass
"""


class StartFailed(Exception):
    """A child process could not be started, ended, or was not ready in time."""


def free_port(preferred: int = 0) -> int:
    """A loopback port for a server that is about to start: `preferred` if it is free."""
    try:
        probe = socket.create_server((LOOPBACK, preferred))
    except OSError:
        probe = socket.create_server((LOOPBACK, 0))
    # Closing our end of a connection first leaves the port in TIME_WAIT. For a minute Linux then picks it for nobody
    # else, while a server that names it can still bind it, as servers set SO_REUSEADDR.
    with probe, socket.create_connection(probe.getsockname()):
        probe.accept()[0].close()
        return probe.getsockname()[1]


def remembered_port(file: Path) -> int:
    """The port noted in `file` if it is free, else another, which is noted in its place."""
    try:
        port = free_port(int(file.read_text()))
    except (OSError, ValueError, OverflowError):
        port = free_port()
    file.write_text(str(port))
    return port


class Child:
    """A child process that logs to a file, does not get Ctrl-C, and ends when this process does."""

    def __init__(
        self,
        command: Sequence[str | Path],
        log: Path,
        *,
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
        grace_seconds: float = 3.0,
    ) -> None:
        self.name = Path(command[0]).name
        self.log = log
        self.grace_seconds = grace_seconds
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("wb") as output:
            try:
                self.process = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    env=env,
                    cwd=cwd,
                    start_new_session=True,
                )
            except OSError as error:
                raise StartFailed(f"{self.name} could not be started: {error}") from None
        self._guard = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _GUARD, str(self.process.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def wait_until(self, ready: Callable[[], object], *, timeout_seconds: float = 60.0) -> None:
        """Wait for `ready` to return something true. An exception from it means "not yet"."""
        deadline = time.monotonic() + timeout_seconds
        while self.process.poll() is None:
            with suppress(Exception):
                if ready():
                    return
            if time.monotonic() > deadline:
                raise StartFailed(f"{self.name} was not ready after {timeout_seconds:g} s. {self.log_tail()}")
            time.sleep(0.05)
        raise StartFailed(f"{self.name} ended with status {self.process.returncode}. {self.log_tail()}")

    def log_tail(self) -> str:
        lines = self.log.read_bytes()[-LOG_TAIL_BYTES:].decode(errors="replace").splitlines()
        return "\n".join([f"The end of {self.log}:", *lines[-LOG_TAIL_LINES:]])

    def stop(self) -> None:
        """Ask it to end, then kill it and whatever it started."""
        if self._guard.returncode is not None:
            return
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(self.grace_seconds)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self._guard.kill()
        self._guard.communicate()
