"""Locks the data folder, and loads Django with it."""

import fcntl
import os
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click


@contextmanager
def locked_folder(data_dir: Path) -> Iterator[None]:
    """Create the folder and lock it against other portals. The system frees the lock however this process ends."""
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (data_dir / "serve.lock").open("a+")
    except OSError as error:
        raise click.ClickException(f"The data folder {data_dir} cannot be used: {error.strerror}.") from None
    with lock:
        lock.seek(0)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise click.ClickException(
                f"The data folder {data_dir} is in use by another gpuportal (process {lock.read()}). "
                "Stop that one, or choose another folder with --data."
            ) from None
        lock.truncate()
        lock.write(str(os.getpid()))
        lock.flush()
        yield


def load_django(data_dir: Path) -> None:
    """Through the environment, so that children get the same settings."""
    import django
    from django.core.exceptions import ImproperlyConfigured

    os.environ.update(GPUPORTAL_DATA_DIR=str(data_dir), DJANGO_SETTINGS_MODULE="portal.settings")
    try:
        django.setup()
    except (ImproperlyConfigured, ValueError) as error:
        # The error doesn't name the variable, but the line of the settings that read it does.
        reading = re.search(r'env\.\w+\("(\w+)"', traceback.format_exc())
        name = f"GPUPORTAL_{reading[1]}" if reading else "A setting"
        raise click.ClickException(f"{name} is not valid: {error}") from None
