"""`gpuportal web`, `worker` and `beat`: one process each, for Compose, Kubernetes and the like."""

import os
import sys
from pathlib import Path
from typing import NoReturn

import click

from portal.cli import options, supervisor
from portal.cli.address import Address
from portal.cli.data_folder import load_django


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Address to listen on.")
@click.option("--port", type=click.IntRange(1, 65535), default=8000, show_default=True, help="Port to listen on.")
@click.option("--workers", type=click.IntRange(1), default=2, show_default=True, help="Processes, of 4 threads each.")
@options.data
def web(host: str, port: int, workers: int, data: Path | None) -> None:
    """Run only the web server. Run `gpuportal setup` first."""
    if not os.environ.get("GPUPORTAL_ALLOWED_HOSTS") and os.environ.get("GPUPORTAL_PUBLIC_URL"):
        # The public name and loopback, also when it listens on every interface.
        os.environ.update(Address("127.0.0.1", port).default_settings())
    _exec([*supervisor.WEB, f"--bind={Address(host.strip('[]'), port).bind}", f"--workers={workers}"], data)


@click.command()
@click.option("--concurrency", type=click.IntRange(1), default=4, show_default=True, help="Tasks at a time.")
@options.data
def worker(concurrency: int, data: Path | None) -> None:
    """Run only a worker, which reads clusters and carries out actions. Any number may run."""
    _exec([*supervisor.WORKER, f"--concurrency={concurrency}"], data)


@click.command()
@options.data
def beat(data: Path | None) -> None:
    """Run only beat, which starts the periodic work on time. One is enough."""
    _exec(supervisor.BEAT, data)


def _exec(module_and_arguments: list[str], data: Path | None) -> NoReturn:
    """Replace this process, so that signals reach the program. If an option is given twice, the last one wins."""
    load_django((data or options.DEFAULT_DATA_DIR).resolve())
    environment = {key: value for key, value in os.environ.items() if not key.startswith("GPUPORTAL_ADMIN_")}
    os.execve(sys.executable, [sys.executable, "-u", "-P", "-m", *module_and_arguments], environment)
