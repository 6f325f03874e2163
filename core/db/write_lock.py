"""SQLite has one write lock, and a pass holds it for seconds while it stores a large cluster."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import OperationalError, connection

BUSY_TIMEOUT_MS = 100


@contextmanager
def skip_if_database_busy() -> Iterator[None]:
    """Skip the block's write if SQLite is locked. Use it only for a write that the next request would repeat."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        yield
        return
    with connection.cursor() as cursor:
        (usual,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout = {BUSY_TIMEOUT_MS}")
        try:
            yield
        except OperationalError as error:
            if getattr(error.__cause__, "sqlite_errorcode", None) != sqlite3.SQLITE_BUSY:
                raise
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {usual}")
