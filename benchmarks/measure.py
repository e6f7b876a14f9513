"""Timing a command, and holding the figures against their targets."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
REFERENCE = "46988ac"  # the commit that the budgets for time are set against
SAMPLING_SECONDS = 0.05
RUNS = int(os.environ.get("RUNS", 3))


@dataclass(frozen=True)
class Usage:
    seconds: float
    mebibytes: float


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    target: float | None = None

    @property
    def missed(self) -> bool:
        return self.target is not None and self.value > self.target

    def __str__(self) -> str:
        verdict = "" if self.target is None else f"{'MISSED' if self.missed else 'ok'}: at most {self.target:g}"
        return f"{self.name:<52}{self.value:>9.2f} {self.unit:<7}{verdict}"


def measure(*command: object, env: Mapping[str, str] | None = None) -> Usage:
    """Run a command, and give its wall time and its peak of resident memory."""
    env = dict(env or os.environ)
    env.pop("_RJEM_MALLOC_CONF", None)  # polars sets it in this process, and a user's shell would not have it
    with tempfile.TemporaryFile() as errors:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=errors, env=env)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, process.memory_info().rss)
            time.sleep(SAMPLING_SECONDS)
        seconds = time.perf_counter() - start
        if process.returncode:
            errors.seek(0)
            sys.exit(f"{command} failed:\n{errors.read().decode()}")
    return Usage(seconds, peak / 2**20)


def median(usages: Sequence[Usage]) -> Usage:
    """The middle duration, with the highest peak."""
    return Usage(statistics.median(usage.seconds for usage in usages), max(usage.mebibytes for usage in usages))


def in_turns(first: Callable[[], Usage], second: Callable[[], Usage]) -> tuple[Usage, Usage]:
    """The median of `RUNS` runs each. They take turns, so that a slow spell of the machine falls on both."""
    firsts, seconds = zip(*[(first(), second()) for _ in range(RUNS)], strict=True)
    return median(firsts), median(seconds)


def bioblind(*arguments: object, runs: int = 1) -> Usage:
    return median([measure(Path(sys.executable).with_name("bioblind"), *arguments) for _ in range(runs)])


def reference(scratch: Path, commit: str = REFERENCE) -> Callable[..., Usage]:
    """Like `bioblind`, but in an earlier commit, with today's libraries."""
    checkout = scratch / commit
    measure("git", "clone", "--quiet", ROOT, checkout)
    measure("git", "-C", checkout, "checkout", "--quiet", commit)
    measure("make", "-C", checkout, "links")
    measure(sys.executable, "-m", "compileall", "-q", checkout)
    return partial(
        measure, sys.executable, "-P", "-m", "bioblind", env={**os.environ, "PYTHONPATH": f"{checkout}/.links"}
    )
