"""Tunes the garbage collector and malloc for a pass, which creates a million objects and reads large replies."""

import ctypes
import gc
import platform
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

# From malloc.h.
_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8

_holder = threading.Lock()


@contextmanager
def gc_paused() -> Iterator[None]:
    """Pause the garbage collector. Only the first thread does so, or overlapping work could keep it off forever."""
    if not (gc.isenabled() and _holder.acquire(blocking=False)):
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
        _holder.release()


@cache
def tune_malloc() -> None:
    """By default glibc keeps each thread's freed buffers for that thread, which costs a worker some 25 MiB."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 128 * 1024)
        mallopt(_M_ARENA_MAX, 1)
