"""Progress, for whoever listens to the `bioblind` logger. The library itself prints nothing."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

log = logging.getLogger("bioblind")
"""The logger whose messages the command line shows."""

SECONDS_BETWEEN_REPORTS = 5.0
_BYTES_BETWEEN_REPORTS = 2**20

Step = TypeVar("Step")


def meter(task: str, total: int | None) -> Callable[[int], None]:
    """Make a function to call with the bytes done so far. The command line draws the records as a bar."""
    reported_bytes = -_BYTES_BETWEEN_REPORTS

    def report(done: int) -> None:
        nonlocal reported_bytes
        if abs(done - reported_bytes) < _BYTES_BETWEEN_REPORTS and done != total:
            return
        reported_bytes = done
        log.debug("%s: %d of %s bytes", task, done, total, extra={"meter": (task, done, total)})

    return report


def reported(task: str, steps: Sequence[Step]) -> Iterator[Step]:
    """Yield the same steps. If they are slow, the log says every few seconds how many are done."""
    last_report = time.monotonic()
    for done, step in enumerate(steps, start=1):
        yield step
        if time.monotonic() - last_report >= SECONDS_BETWEEN_REPORTS:
            log.info("%s: %d of %d", task, done, len(steps))
            last_report = time.monotonic()
