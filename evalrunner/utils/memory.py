"""Controls what happens to freed memory. Faulting in new pages can cost a fifth of a large evaluation's time."""

import platform
import sys
lazy import ctypes

lazy import pyarrow as pa

# The parameters of glibc's `mallopt`, and their values for one heap that never shrinks.
M_TRIM_THRESHOLD, M_MMAP_MAX, M_ARENA_MAX = -1, -4, -8
SINGLE_HEAP_SETTINGS = {M_TRIM_THRESHOLD: 2**31 - 1, M_MMAP_MAX: 0, M_ARENA_MAX: 1}

_is_memory_retained = False


def retain_freed_memory() -> None:
    """Make glibc reuse all freed memory, across threads, instead of returning it to the system.

    The setting is process-wide and permanent. It has no effect with another C library.
    """
    global _is_memory_retained
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        _is_memory_retained = all(mallopt(parameter, value) for parameter, value in SINGLE_HEAP_SETTINGS.items())


def release_unused_memory(force: bool = False) -> None:
    """Return free memory to the system, unless it is retained for reuse and `force` is false.

    Call it between stages, so that the freed arrays of different threads and allocators do not accumulate.
    """
    if force or not _is_memory_retained:
        pa.default_memory_pool().release_unused()
