"""Settings of the whole process that save time or memory. None changes a result."""

import atexit
import ctypes
import gc
import os
import platform
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def tune_interpreter() -> None:
    # By default, a thread that returns from a native call waits 5 ms for another that is in a Python loop.
    sys.setswitchinterval(0.0003)
    gc.set_threshold(100_000)  # a build makes millions of lasting objects, and hardly a cycle
    atexit.register(gc.freeze)  # or Python would search them all once more as it ends


def stop_collecting_cycles() -> None:
    """For a command that soon ends."""
    gc.disable()


def reuse_freed_memory() -> None:
    """By default each library and each thread keeps a pool of its own, and what one frees is no use to the others."""
    # polars' allocator would also return each large block at once, and the next column would need fresh pages.
    os.environ.setdefault("_RJEM_MALLOC_CONF", "narenas:1,dirty_decay_ms:1000,muzzy_decay_ms:0,oversize_threshold:0")
    if platform.libc_ver()[0] == "glibc":
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_ARENA_MAX, 1)
        libc.mallopt(_M_MMAP_THRESHOLD, 16 * 2**20)
        libc.mallopt(_M_TRIM_THRESHOLD, 32 * 2**20)


def hide_pandas() -> None:
    """Arrow imports pandas if it is installed, only to recognise its types. Of our code, only the partner uses it."""
    sys.meta_path[:] = [_WithoutPandas if finder is PathFinder else finder for finder in sys.meta_path]


class _WithoutPandas(PathFinder):
    @classmethod
    def find_spec(
        cls, fullname: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return None if fullname == "pandas" else super().find_spec(fullname, path, target)
