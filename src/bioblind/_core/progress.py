"""Progress, for whoever listens to the `bioblind` logger. The library itself prints nothing."""

import logging
from collections.abc import Callable

log = logging.getLogger("bioblind")


def meter(task: str, total: int | None) -> Callable[[int], None]:
    """A function to call with the bytes done so far. The command line draws the records as a bar."""

    def report(done: int) -> None:
        log.debug("%s: %d of %s bytes", task, done, total, extra={"meter": (task, done, total)})

    return report
