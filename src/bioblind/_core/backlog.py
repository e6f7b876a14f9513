"""Jobs that wait their turn for the partner process, while this one goes on."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, partial
from typing import Any, Self, TypeVar

from bioblind._core.partner import PARTNER, has_second_core

Result = TypeVar("Result")

Pending = Callable[[], Result]
"""Called, it waits for a job and gives its result."""

_Queue = deque[tuple[Callable[[], Any], Future[Any]]]


class Backlog:
    def __init__(self) -> None:
        self._worker = ThreadPoolExecutor(1)
        self._for_partner: _Queue = deque()
        self._for_either: _Queue = deque()
        self._shared: list[Pending[object]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._worker.shutdown(cancel_futures=True)
        for _job, outcome in self._for_partner + self._for_either:
            outcome.cancel()

    def queued(self, job: Callable[[], Result]) -> Pending[Result]:
        """For a job that calls the partner itself. Nobody can help with those, so they go before the shared ones."""
        return self._added(job, self._for_partner).result

    def shared(self, job: Callable[[], Result]) -> Pending[Result]:
        """For a job that can be pickled. It runs in whichever process comes to it first."""
        theirs = self._added(partial(PARTNER.call, job), self._for_either) if has_second_core() else None
        pending = cache(lambda: job() if theirs is None or theirs.cancel() else theirs.result())
        self._shared.append(pending)
        return pending

    def help_out(self) -> None:
        """Work from the end of the queue, until the partner is met."""
        for pending in reversed(self._shared):
            pending()

    def _added(self, job: Callable[[], Result], queue: _Queue) -> Future[Result]:
        outcome: Future[Result] = Future()
        queue.append((job, outcome))
        self._worker.submit(self._do_next)
        return outcome

    def _do_next(self) -> None:
        job, outcome = (self._for_partner or self._for_either).popleft()
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(job())
            except BaseException as error:
                outcome.set_exception(error)
