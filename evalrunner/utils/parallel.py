"""A parallel `map` on threads. It gains time because NumPy and Arrow release the GIL on large arrays."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from threadpoolctl import ThreadpoolController

from evalrunner.utils.console import track_progress
from evalrunner.utils.memory import release_unused_memory

MAX_THREAD_COUNT = 4  # each thread holds a file or a view in memory
MIN_PARALLEL_WORKLOAD = 30_000  # items. Below it, threads mostly wait for the GIL


@cache
def get_threadpool_controller() -> ThreadpoolController:
    """Return the cached `ThreadpoolController`. Constructing it is slow."""
    return ThreadpoolController()


def map_parallel[T, R](function: Callable[[T], R], inputs: Sequence[T], label: str, workload: int) -> Iterator[R]:
    """Yield `function` of each of `inputs`, in order.

    Args:
        function: A thread-safe function.
        inputs: Its arguments.
        label: The label of the progress bar.
        workload: The number of items that one call processes. Threads are used from `MIN_PARALLEL_WORKLOAD`.
    """
    if workload < MIN_PARALLEL_WORKLOAD or len(inputs) == 1:
        yield from track_progress(map(function, inputs), label, len(inputs))
        return

    release_unused_memory()  # other threads cannot reuse what this one has freed
    pool = ThreadPoolExecutor(min(os.process_cpu_count() or 1, MAX_THREAD_COUNT))
    try:
        with get_threadpool_controller().limit(limits=1, user_api="blas"):  # BLAS threads would compete with the pool
            yield from track_progress(pool.map(function, inputs), label, len(inputs))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        release_unused_memory()  # not after each call: the next would have to fault in the same pages again
