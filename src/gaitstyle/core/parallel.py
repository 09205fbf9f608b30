"""Parallel maps: over joblib's workers when asked, and over the idle cores unasked."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from gaitstyle.core.threads import allowed_threads, one_blas_thread

T = TypeVar("T")


@one_blas_thread(numpy_only=True)
def thread_map(function: Callable[[Any], T], items: Sequence[Any]) -> list[T]:
    """Return ``[function(item) for item in items]``, on the threads that the caller allows BLAS.

    For work that is mostly inside NumPy, and takes a millisecond or more an item. Within a worker,
    or for one item, it is a plain loop. The results do not depend on the number of threads.
    """
    n_threads = min(allowed_threads(), len(items)) if len(items) > 1 else 1
    if n_threads == 1:
        return [function(item) for item in items]
    with ThreadPoolExecutor(n_threads) as pool:
        return list(pool.map(function, items))


def parallel_map(
    function: Callable[..., T],
    jobs: Iterable[tuple[Any, ...]],
    n_jobs: int | None,
    *,
    title: str = "",
    total: int | None = None,
    progress: bool | None = False,
    threads: bool = False,
) -> list[T]:
    """Return ``[function(*job) for job in jobs]``, computed under any of joblib's backends.

    Each job runs on one BLAS thread, so the results depend on neither the backend nor `n_jobs`.

    Parameters
    ----------
    function : callable
        Defined at the top of a module, so that every backend can send it to a worker.
    jobs : iterable of tuple
        The arguments of each call. A generator is read only as workers come free.
    n_jobs : int, optional
        As in joblib.
    title : str
        What the progress bar is called.
    total : int, optional
        The number of jobs, if `jobs` has no length.
    progress : bool or None
        Show a bar once a second has passed; None shows it on a terminal only. It counts the jobs
        handed out, because not every backend can report those that are done.
    threads : bool
        The work is mostly inside NumPy. So if neither `n_jobs` nor joblib's settings ask for
        workers, it runs on as many threads as in :func:`thread_map`.
    """
    from joblib import Parallel, delayed, effective_n_jobs
    from tqdm import tqdm

    backend = None
    if threads and n_jobs is None and effective_n_jobs(None) == 1:
        n_jobs, backend = allowed_threads(), "threading"
    hidden = None if progress is None else not progress
    with tqdm(jobs, title, total, leave=False, mininterval=1, disable=hidden, delay=1) as counted:
        return Parallel(n_jobs, backend)(delayed(_run)(function, job) for job in counted)


@one_blas_thread()
def _run(function: Callable[..., T], job: tuple[Any, ...]) -> T:
    return function(*job)
