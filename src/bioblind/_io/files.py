"""Telling what kind a file is, and unpacking it."""

import re
import zipfile
import zlib
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import accumulate
from pathlib import Path, PurePosixPath
from typing import IO

from isal import igzip, isal_zlib

from bioblind._core.errors import InputError, listing
from bioblind._core.limits import (
    ANY_EXPANSION_BYTES,
    MAX_WHOLE_BYTES,
    require_at_most,
    require_plausible_expansion,
)
from bioblind._core.progress import meter

CHUNK_BYTES = 2**18  # small enough to stay in the processor's cache while it is decoded

_DAMAGED = (EOFError, igzip.BadGzipFile, isal_zlib.error, zipfile.BadZipFile, zlib.error, NotImplementedError)
_ENDINGS = re.compile(r"(?:\.(?:csv|tsv|txt|xlsx|jsonl?|parquet|npz|gz|zip))+$", re.IGNORECASE)
_DATA_SUFFIXES = {".csv", ".gaf", ".jsonl", ".obo", ".tsv", ".txt"}


class DamagedArchiveError(InputError):
    """An archive does not unpack to its end."""


def is_workbook(path: Path) -> bool:
    return "xl/workbook.xml" in zip_members(path)


def zip_members(path: Path) -> dict[str, int]:
    """Give each member's unpacked size, which `zipfile` never reads past. Empty if the file is no zip archive."""
    with _named_errors(path), path.open("rb") as file:
        if file.read(4) != b"PK\x03\x04":
            return {}
        with zipfile.ZipFile(file) as archive:
            members = archive.infolist()
        require_plausible_expansion(sum(member.file_size for member in members), path.stat().st_size, path)
        return {member.filename: member.file_size for member in members}


def require_small_archive(path: Path) -> None:
    """Refuse an archive that is too large for another library to load whole."""
    require_at_most(sum(zip_members(path).values()), MAX_WHOLE_BYTES, path, "unpacked bytes")


def is_parquet(path: Path) -> bool:
    with _named_errors(path), path.open("rb") as file:
        return file.read(4) == b"PAR1"


def unpacked(path: Path, held_back: int = ANY_EXPANSION_BYTES) -> Iterator[bytes]:
    """Yield the bytes of a plain, gzipped or zipped file, in chunks."""
    with _named_errors(path), ExitStack() as stack:
        file = stack.enter_context(path.open("rb"))
        content: IO[bytes] = file
        if file.peek(2).startswith(b"\x1f\x8b"):
            content = stack.enter_context(igzip.open(file, "rb"))  # type: ignore[no-untyped-call]
        elif zip_members(path):
            archive = stack.enter_context(zipfile.ZipFile(file))
            content = stack.enter_context(archive.open(_only_data_member(archive, path)))
        report, size, waiting = meter(f"Reading {path.name}", path.stat().st_size), 0, deque[bytes]()
        while chunk := content.read(CHUNK_BYTES):
            size += len(chunk)
            require_plausible_expansion(size, file.tell(), path)
            report(file.tell())
            waiting.append(chunk)
            # Gzip does not state its size, so the start is held back until it is known not to be a bomb's.
            while waiting and (content is file or size > held_back):
                yield waiting.popleft()
        while waiting:
            yield waiting.popleft()


def unpacks_to_over(limit: int, path: Path) -> bool:
    """Tell whether a file's content is larger than a limit, without keeping it or reading much past the limit."""
    return any(size > limit for size in accumulate(map(len, unpacked(path))))


def zipped_chunks(path: Path, member: str) -> Iterator[bytes]:
    with _named_errors(path), zipfile.ZipFile(path) as archive, archive.open(member) as content:
        while chunk := content.read(CHUNK_BYTES):
            yield chunk


def _only_data_member(archive: zipfile.ZipFile, path: Path) -> zipfile.ZipInfo:
    files = {
        PurePosixPath(member.filename): member
        for member in archive.infolist()
        if not member.is_dir() and not PurePosixPath(member.filename).name.startswith(".")
    }
    data = [name for name in files if name.suffix.lower() in _DATA_SUFFIXES and name.stem.lower() != "readme"]
    candidates = data or list(files)
    if len(candidates) != 1:
        raise InputError(
            f"{path}: expected one data file in the archive, found {listing(candidates) or 'none'}. "
            "Unpack it and give the file itself."
        )
    member = files[candidates[0]]
    if member.flag_bits & 1:
        raise InputError(f"{path}: the archive needs a password. Unpack it and give the file itself.")
    return member


@contextmanager
def _named_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except _DAMAGED as error:  # type: ignore[misc]  # isal's stubs do not type its error as a class
        raise DamagedArchiveError(f"{path}: the archive is damaged or cut short ({error}). Get it again.") from error
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror or error}.") from error


def named_after_files(paths: Sequence[Path]) -> dict[str, Path]:
    """Name each file by its name without the endings, or by its path where two would have one name."""
    stems = [_ENDINGS.sub("", path.name) for path in paths]
    return {stem if stems.count(stem) == 1 else path.as_posix(): path for stem, path in zip(stems, paths, strict=True)}
