"""The user's cache: fetched sources by hash, and where the sources of earlier builds were."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from bioblind._core.hashing import file_hash


def cache_folder() -> Path:
    return Path(os.environ.get("BIOBLIND_CACHE") or user_cache_path("bioblind"))


def store(file: Path, sha256: str) -> Path:
    """Move a checked file into the cache."""
    stored = cache_folder() / "sources" / sha256 / file.name
    stored.parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.move(file, stored))


def find_stored(sha256: str) -> Path | None:
    return next((file for file in (cache_folder() / "sources" / sha256).glob("*") if has_hash(file, sha256)), None)


def remember_location(sha256: str, file: Path) -> None:
    """A release holds no local path, so this is how `publish` and `rebuild` find the files of a local build."""
    with suppress(OSError):  # a build does not need a writable cache
        (cache_folder() / "locations").mkdir(parents=True, exist_ok=True)
        (cache_folder() / "locations" / sha256).write_bytes(bytes(file.resolve()))


def find_remembered(sha256: str) -> Path | None:
    note = cache_folder() / "locations" / sha256
    file = Path(os.fsdecode(note.read_bytes())) if note.is_file() else None
    return file if file and has_hash(file, sha256) else None


def has_hash(file: Path, sha256: str) -> bool:
    return file.is_file() and file_hash(file) == sha256
