"""Keeping two cores busy with work that is mostly in native code."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

Item = TypeVar("Item")
Other = TypeVar("Other")

_THREADS = 2  # each holds its job's rows in memory


def cores() -> int:
    import polars as pl  # not above, so that the partner can be started before it is loaded

    return pl.thread_pool_size()


def in_threads(jobs: Iterable[Callable[[], Item]], threads: int = _THREADS) -> list[Item]:
    pool = ThreadPoolExecutor(threads if cores() > 1 else 1)
    try:
        return list(pool.map(lambda job: job(), jobs))
    finally:
        pool.shutdown(cancel_futures=True)


def in_background(job: Callable[[], Item]) -> Future[Item]:
    """For a job that can fill the gaps which the caller leaves."""
    pool = ThreadPoolExecutor(1)
    outcome = pool.submit(job)
    pool.shutdown(wait=False)
    return outcome


@contextmanager
def single_threaded_algebra() -> Iterator[None]:
    """For many small fits, during which BLAS's idle threads would spin and nearly double the time."""
    import numpy  # noqa: F401  The limit reaches only libraries that are loaded.
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1, user_api="blas"):
        yield


def both(first: Callable[[], Item], second: Callable[[], Other]) -> tuple[Item, Other]:
    """If both fail, the error is the first one's."""
    jobs: list[Callable[[], Any]] = [first, second]
    one, other = in_threads(jobs)
    return one, other


def made_ahead(items: Iterator[Item], count: int = 1) -> Iterator[Item]:
    """The same items, none of which may be None. Another thread makes the next `count` while one is used."""
    maker = ThreadPoolExecutor(1)
    try:
        upcoming = deque(maker.submit(next, items, None) for _ in range(count))
        while (item := upcoming.popleft().result()) is not None:
            upcoming.append(maker.submit(next, items, None))
            yield item
    finally:
        # After an error, the garbage collector runs this, perhaps in a thread that holds the lock which a join needs.
        maker.shutdown(wait=False)
