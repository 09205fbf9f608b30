import threading
import time

import joblib
import pytest
from threadpoolctl import threadpool_limits

from gaitstyle.core import parallel_map, thread_map, thread_stream


@pytest.mark.parametrize("backend", ["sequential", "threading", "multiprocessing", "loky"])
def test_every_backend_gives_the_results_in_order(backend):
    with joblib.parallel_config(backend):
        found = parallel_map(pow, [(i, 2) for i in range(9)], 2, progress=True)
    assert found == [i * i for i in range(9)]


def stays_on_its_thread(*_):
    return set(thread_map(lambda _: threading.get_ident(), range(4))) == {threading.get_ident()}


def test_threads_keep_to_the_callers_limit_and_are_not_nested():
    with threadpool_limits(1):
        assert stays_on_its_thread()
    with threadpool_limits(2):
        assert thread_map(str, range(9)) == list("012345678")
        assert not stays_on_its_thread()
        assert all(thread_map(stays_on_its_thread, range(2)))


@pytest.mark.parametrize("n_threads", [1, 2])
def test_a_stream_keeps_its_order_and_reads_only_a_few_items_ahead(n_threads):
    items = iter(range(100))
    with threadpool_limits(n_threads):
        results = thread_stream(lambda i: (i, threading.get_ident()), items)
        numbers, threads = zip(*[next(results) for _ in range(10)], strict=True)
        results.close()
    assert numbers == tuple(range(10))
    assert (threading.get_ident() in threads) == (n_threads == 1)
    assert next(items) <= 10 + 2 * n_threads


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_joblibs_workers_start_no_threads(backend):
    def other_threads():
        return set(thread_map(lambda _: threading.get_ident(), range(4))) - {threading.get_ident()}

    with joblib.parallel_config(backend):
        assert not any(parallel_map(other_threads, [(), ()], 2))


def test_ctrl_c_starts_none_of_the_items_that_wait():
    started = []

    def items():
        yield from range(4)
        raise KeyboardInterrupt

    with threadpool_limits(2), pytest.raises(KeyboardInterrupt):
        list(thread_stream(lambda i: started.append(i) or time.sleep(0.3), items()))
    assert set(started) <= {0, 1}
