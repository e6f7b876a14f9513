"""A second process, for work that is mostly Python and so gains nothing from a thread.

multiprocessing would fork polars' threads or run the caller's script again, so this is a plain child that reads
pickled calls. It starts when first needed, and serves until this process ends.
"""

import atexit
import gc
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from itertools import starmap
from typing import Any, TypeVar

from bioblind._core.errors import InputError
from bioblind._core.threads import cores, in_background

FEWEST_ROWS_TO_SHARE = 4000

Result = TypeVar("Result")

_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "POLARS_MAX_THREADS": "1"}


class Partner:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        atexit.register(self.stop)

    def prepare(self, job: Callable[[], object]) -> None:
        """Have it load something, and do not wait. A failure shows in the call that needs it."""
        with self._lock, suppress(OSError):
            self._send(job, wants_reply=False)

    def call(self, job: Callable[[], Result]) -> Result:
        with self._lock:
            try:
                replies = self._send(job, wants_reply=True).stdout
                assert replies is not None
                result: Result = pickle.load(replies)
            except BaseException as error:
                self.stop()  # or its late reply would answer the next call
                if not isinstance(error, OSError | EOFError | pickle.UnpicklingError):
                    raise
                raise InputError(
                    "bioblind's second process ended early. If it printed no cause, the memory may have run out."
                ) from error
        return result

    def map(self, function: Callable[..., Result], rows: Sequence[Sequence[Any]]) -> list[Result]:
        """The function of each row's values. Of many rows, the partner takes every other one."""
        if len(rows) < FEWEST_ROWS_TO_SHARE or not has_second_core():
            return _mapped(function, rows)
        packed = pickle.dumps(partial(_mapped, function, rows[1::2]))  # now, before the function fills its caches
        theirs: Future[list[Result]] = in_background(partial(self.call, partial(_unpacked_call, packed)))
        results: list[Any] = [None] * len(rows)
        results[::2] = _mapped(function, rows[::2])
        results[1::2] = theirs.result()
        return results

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()

    def _send(self, job: Callable[[], object], *, wants_reply: bool) -> "subprocess.Popen[bytes]":
        # After a fork it is not our child, and counts as ended.
        if self._process is None or self._process.poll() is not None:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env={**os.environ, **_ONE_THREAD, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                start_new_session=True,  # Ctrl-C is ours to handle
            )
        assert self._process.stdin is not None
        pickle.dump((job, wants_reply), self._process.stdin, pickle.HIGHEST_PROTOCOL)
        self._process.stdin.flush()
        return self._process


PARTNER = Partner()


def serve() -> None:
    calls, replies = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr
    gc.set_threshold(100_000)
    with suppress(EOFError, BrokenPipeError):
        while True:
            job, wants_reply = pickle.load(calls)
            result = job()
            if wants_reply:
                pickle.dump(result, replies, pickle.HIGHEST_PROTOCOL)
                replies.flush()
            del job, result


def _mapped(function: Callable[..., Result], rows: Sequence[Sequence[Any]]) -> list[Result]:
    return list(starmap(function, rows))


def _unpacked_call(packed: bytes) -> Any:
    return pickle.loads(packed)()


def has_second_core() -> bool:
    return cores() > 1
