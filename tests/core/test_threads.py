import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import threadpool_info

from gaitstyle.core import one_blas_thread


def test_numpy_alone_is_limited_without_loading_scipy_which_a_nested_call_adds():
    script = """
import sys
from threadpoolctl import threadpool_info
from gaitstyle.core import one_blas_thread

def threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

before = threads()
with one_blas_thread(numpy_only=True):
    assert threads() <= {1} and "scipy" not in sys.modules
    with one_blas_thread():
        assert threads() <= {1} and "scipy.linalg" in sys.modules
assert threads() == before
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_limit_is_lifted_by_another_thread_than_set_it():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    before = threads()
    first, second = one_blas_thread(), one_blas_thread()
    with ThreadPoolExecutor(1) as other_thread:
        other_thread.submit(first.__enter__).result()
        with second:
            other_thread.submit(first.__exit__, None, None, None).result()
            assert threads() <= {1}
        assert threads() == before


def test_work_that_threads_would_share_is_also_done_at_exit():
    script = """
import atexit
from gaitstyle.core import thread_map
thread_map(abs, [-1, -2])
atexit.register(lambda: print(thread_map(abs, [-1, -2])))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[1, 2]"
