"""The parallel `map` on threads."""

import threading
import time

import pytest

from evalrunner.utils.parallel import MIN_PARALLEL_WORKLOAD, map_parallel


def test_map_parallel_calls_once_per_input_and_preserves_order():
    arguments = []

    def compute_square(number):
        time.sleep(0.002 * (number % 5))
        arguments.append(number)
        return number**2

    assert list(map_parallel(compute_square, range(40), "", MIN_PARALLEL_WORKLOAD)) == [n**2 for n in range(40)]
    assert sorted(arguments) == list(range(40))


@pytest.mark.parametrize(("workload", "expected"), [(MIN_PARALLEL_WORKLOAD - 1, True), (MIN_PARALLEL_WORKLOAD, False)])
def test_map_parallel_uses_calling_thread_only_for_small_workload(workload, expected):
    threads = map_parallel(lambda _: threading.current_thread(), range(4), "", workload)
    assert {thread is threading.current_thread() for thread in threads} == {expected}


@pytest.mark.parametrize("failing_input", range(4))
def test_map_parallel_propagates_exception(failing_input):
    with pytest.raises(ZeroDivisionError):
        list(map_parallel(lambda number: 1 / (number - failing_input), range(4), "", MIN_PARALLEL_WORKLOAD))
