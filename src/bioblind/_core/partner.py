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
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from bioblind._core.errors import InputError
from bioblind._core.threads import cores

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


def has_second_core() -> bool:
    return cores() > 1
