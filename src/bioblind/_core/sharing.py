"""A Python function over many rows, which the partner process works through from the other end."""

import pickle
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from importlib import import_module
from itertools import starmap
from typing import Any, Generic, TypeVar

from bioblind._core.backlog import Backlog, Pending
from bioblind._core.partner import PARTNER, has_second_core

FEWEST_ROWS_TO_SHARE = 4000

_STRETCHES = 20

Result = TypeVar("Result")


def prepare_to_share(module: str) -> None:
    """Have the partner import a module whose functions it will be given, while it has nothing else to do."""
    if has_second_core():
        PARTNER.prepare(partial(import_module, module))


def shared_map(function: Callable[..., Result], rows: Sequence[Sequence[Any]]) -> list[Result]:
    """The function of each row's values. It must be one that can be pickled."""
    with Backlog() as backlog:
        return started_map(function, rows, backlog)()


def started_map(
    function: Callable[..., Result], rows: Sequence[Sequence[Any]], backlog: Backlog
) -> Pending[list[Result]]:
    """A `shared_map` that the partner starts alone. This process joins in when it asks for the results."""
    if len(rows) < FEWEST_ROWS_TO_SHARE or not has_second_core():
        return partial(_mapped, function, rows)
    travelling, size = _SentOften(function), 1 + len(rows) // _STRETCHES
    stretches = (rows[start : start + size] for start in range(0, len(rows), size))
    outcomes = [backlog.shared(partial(_mapped, travelling, stretch)) for stretch in stretches]

    def results() -> list[Result]:
        backlog.help_out()
        PARTNER.prepare(_forget)
        return [result for outcome in outcomes for result in outcome()]

    return results


def shared_jobs(jobs: Iterable[Callable[[], Result]]) -> list[Result]:
    """Their results, in order. They must be jobs that can be pickled."""
    with Backlog() as backlog:
        outcomes = list(map(backlog.shared, jobs))
        backlog.help_out()
    return [outcome() for outcome in outcomes]


class _SentOften(Generic[Result]):
    """A function that is pickled once, before it fills its caches, and that the partner unpickles once."""

    def __init__(self, function: Callable[..., Result]) -> None:
        self._function, self._packed = function, pickle.dumps(function)

    def __call__(self, *values: Any) -> Result:
        return self._function(*values)

    def __reduce__(self) -> tuple[Callable[[bytes], Any], tuple[bytes]]:
        return _unpacked, (self._packed,)


@lru_cache(maxsize=1)
def _unpacked(packed: bytes) -> Any:
    return pickle.loads(packed)


def _forget() -> None:
    _unpacked.cache_clear()


def _mapped(function: Callable[..., Result], rows: Sequence[Sequence[Any]]) -> list[Result]:
    return list(starmap(function, rows))
