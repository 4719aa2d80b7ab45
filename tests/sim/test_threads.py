import threading

import pytest

from sim.threads import in_threads


def test_the_calls_run_at_the_same_time():
    barrier = threading.Barrier(4)
    assert sorted(in_threads(barrier.wait, [10] * 4)) == [0, 1, 2, 3]


def test_threads_are_used_again():
    in_threads(abs, [1] * 3)
    before = threading.active_count()
    for _ in range(50):
        in_threads(abs, [1] * 3)
    assert threading.active_count() <= before + 1


@pytest.mark.parametrize("divisors", [(0, 1), (1, 0)])
def test_an_error_in_any_thread_reaches_the_caller(divisors):
    with pytest.raises(ZeroDivisionError):
        in_threads(lambda each: 1 / each, divisors)
    assert in_threads(abs, [-7, 7]) == [7, 7]
