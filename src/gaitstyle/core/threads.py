"""One BLAS thread for our linear algebra, for as long as a call lasts.

The models work on many small matrices, which several threads only slow down: NumPy and SciPy each
bring a pool, and the idle pool spins while the other works. Sums also round differently with each
number of threads, so a result would depend on the machine and on joblib's backend.
"""

import multiprocessing
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module
from typing import Any

# Python runs one thread at a time between NumPy's calls, so more would add memory but no speed.
_MOST_THREADS = 4
_SCIPY = "scipy.linalg"


@cache
def _blas_libraries(module: str) -> Any:
    """Load the BLAS of `module`, and find all that are loaded: once, as it takes milliseconds."""
    from threadpoolctl import ThreadpoolController

    import_module(module)
    return ThreadpoolController().select(user_api="blas")


def _let_any_thread_follow() -> None:
    """Give up this thread's sole right to change the limit, since another may have to lift it.

    threadpoolctl 3.8 ignores other threads until the one that set a limit leaves a ``with`` block.
    """
    no_libraries = _blas_libraries("numpy").select()
    with no_libraries.limit():
        pass


class _SharedLimit:
    """The limit holds for the whole process: the first call in sets it, the last out lifts it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._n_calls = 0
        self._modules: set[str] = set()
        self._limits = ExitStack()
        self.n_allowed = 1  # The threads that BLAS had before the limit.

    def enter(self, module: str) -> None:
        with self._lock:
            if self._n_calls == 0:
                pools = _blas_libraries(module).lib_controllers
                self.n_allowed = min((pool.num_threads for pool in pools), default=1)
            if not self._modules & {module, _SCIPY}:  # SciPy's limit includes NumPy's.
                limit = _blas_libraries(module).limit(limits=1)
                self._limits.callback(limit.restore_original_limits)
                self._modules.add(module)
                _let_any_thread_follow()
            self._n_calls += 1

    def leave(self) -> None:
        with self._lock:
            self._n_calls -= 1
            if self._n_calls == 0:
                self._limits.close()
                self._modules.clear()
                _let_any_thread_follow()


_limit = _SharedLimit()


@contextmanager
def one_blas_thread(*, numpy_only: bool = False) -> Iterator[None]:
    """Run a block or a function on one BLAS thread, then restore the caller's settings.

    Decorate each public call that does linear algebra, and each function that joblib sends to a
    worker, with ``@one_blas_thread()``. A generator's body runs after the call has returned, so
    decorate the function that consumes it. Code that never uses SciPy passes `numpy_only`, which
    spares its caller the third of a second that SciPy takes to load.
    """
    _limit.enter("numpy" if numpy_only else _SCIPY)
    try:
        yield
    finally:
        _limit.leave()


def allowed_threads() -> int:
    """Return how many threads may share a call's work: as many as the caller allows BLAS.

    So ``OMP_NUM_THREADS`` and ``threadpoolctl`` limit them too. A worker thread or process gets
    one, because whoever started it is already using the other cores. So does a handler of
    ``atexit``, since Python starts no pool once the main thread has ended.
    """
    main = threading.main_thread()
    is_worker = threading.current_thread() is not main or multiprocessing.parent_process()
    if is_worker or not main.is_alive():
        return 1
    with one_blas_thread(numpy_only=True):
        return min(_limit.n_allowed, _MOST_THREADS)
