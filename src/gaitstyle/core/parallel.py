"""Parallel maps: over joblib's workers when asked, and over the idle cores unasked."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import Any, TypeVar

from gaitstyle.core.threads import allowed_threads, one_blas_thread

T = TypeVar("T")
_AHEAD = 2  # items a thread, so that none is idle while the oldest is awaited


@one_blas_thread(numpy_only=True)
def thread_map(function: Callable[[Any], T], items: Sequence[Any]) -> list[T]:
    """Return ``[function(item) for item in items]``, on the threads that the caller allows BLAS.

    For work that is mostly inside NumPy, and takes a millisecond or more an item. Within a worker,
    or for one item, it is a plain loop. The results do not depend on the number of threads.
    """
    return list(thread_stream(function, iter(items)))


def thread_stream(function: Callable[[Any], T], items: Iterator[Any]) -> Iterator[T]:
    """Yield what :func:`thread_map` returns, while the caller's thread makes the next `items`.

    Only a few are taken ahead, so memory stays small.
    """
    first = list(islice(items, 2))
    n_threads = allowed_threads() if len(first) > 1 else 1
    if n_threads == 1:
        yield from map(function, chain(first, items))
        return
    pool = ThreadPoolExecutor(n_threads)
    try:
        running: deque[Future[T]] = deque()
        for item in chain(first, items):
            running.append(pool.submit(function, item))
            if len(running) > _AHEAD * n_threads:
                yield running.popleft().result()
        yield from map(Future.result, running)
    finally:
        pool.shutdown(cancel_futures=True)  # After an error or Ctrl-C, start nothing more.


def parallel_map(
    function: Callable[..., T],
    jobs: Sequence[tuple[Any, ...]],
    n_jobs: int | None,
    *,
    title: str = "",
    progress: bool | None = False,
    threads: bool = False,
) -> list[T]:
    """Return ``[function(*job) for job in jobs]``, computed under any of joblib's backends.

    Each job runs on one BLAS thread, so the results depend on neither the backend nor `n_jobs`.

    Parameters
    ----------
    function : callable
        Defined at the top of a module, so that every backend can send it to a worker.
    jobs : sequence of tuple
        The arguments of each call.
    n_jobs : int, optional
        As in joblib.
    title : str
        What the progress bar is called.
    progress : bool or None
        Show a bar once a second has passed; None shows it on a terminal only. It counts the jobs
        handed out, because not every backend can report those that are done.
    threads : bool
        The work is mostly inside NumPy. So if neither `n_jobs` nor joblib's settings ask for
        workers, it goes to :func:`thread_map`.
    """
    from joblib import Parallel, delayed, effective_n_jobs
    from tqdm import tqdm

    hidden = None if progress is None else not progress
    with tqdm(
        desc=title, total=len(jobs), leave=False, mininterval=1, disable=hidden, delay=1
    ) as bar:

        def counted(job: tuple[Any, ...]) -> tuple[Any, ...]:
            bar.update()
            return job

        if threads and n_jobs is None and effective_n_jobs(None) == 1:
            return thread_map(lambda job: _run(function, counted(job)), jobs)
        return Parallel(n_jobs)(delayed(_run)(function, counted(job)) for job in jobs)


@one_blas_thread()
def _run(function: Callable[..., T], job: tuple[Any, ...]) -> T:
    return function(*job)
