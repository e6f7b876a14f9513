"""Snapshots, which pin source files by hash, and the user's cache of such files."""

import io
import os
import re
import shutil
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from hashlib import sha256 as sha256_of
from os import PathLike
from os.path import relpath
from pathlib import Path
from typing import Annotated, Literal, TypeAlias
from urllib.parse import urlsplit

import tomli_w
from platformdirs import user_cache_path, user_data_path
from pydantic import BeforeValidator, Field, StringConstraints

from bioblind._core.dates import Days, parse_date
from bioblind._core.errors import InputError, listing
from bioblind._core.hashing import file_hash
from bioblind._core.progress import log
from bioblind._core.settings import Strict
from bioblind._io.in_memory import TableArgument, path_or_frame
from bioblind._io.text import read_toml
from bioblind._io.writing import staged_files

SNAPSHOT_FILE = "snapshot.toml"
UNDATED = "unknown"
_DATE_IN_A_NAME = re.compile(r"(?<!\d)20\d\d-[01]\d(?:-[0-3]\d)?(?!\d)")

PathArgument = str | PathLike[str]
SourceArguments: TypeAlias = Mapping[str, "TableArgument | Sequence[PathArgument]"]


def as_paths(given: PathArgument | Sequence[PathArgument]) -> list[Path]:
    return [Path(path) for path in ([given] if isinstance(given, str | PathLike) else given)]


def _unquoted_date(value: object) -> object:
    return str(value) if isinstance(value, date | int) else value


class Pin(Strict):
    """One `[[source]]` table."""

    role: str
    path: Path
    sha256: Annotated[str, StringConstraints(pattern=r"^[0-9a-fA-F]{64}$", to_lower=True)]
    released: Annotated[str, BeforeValidator(_unquoted_date)]
    url: str | None = None
    name: str | None = Field(default=None, exclude=True)
    """The file's name in manifests, if this copy has another."""

    @property
    def file(self) -> str:
        return self.name or self.path.name

    @property
    def days(self) -> Days | None:
        """When it was released, as the snapshot says or else the file's name does. None if neither gives one date."""
        if self.released[:1].isdigit():
            return parse_date(self.released, f"The source {self.file}")
        named = _DATE_IN_A_NAME.findall(self.file) if self.released == UNDATED else []
        return parse_date(named[0], f"The source {self.file}") if len(named) == 1 else None

    @property
    def public_url(self) -> str | None:
        return without_credentials(self.url) if self.url and re.match("https?://|ftp://", self.url) else None


def without_credentials(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="", fragment="").geturl()


class _SnapshotFile(Strict):
    format: Literal[1] = 1
    synthetic: bool = False
    source: list[Pin] = Field(default_factory=list)


@dataclass(frozen=True)
class Snapshot:
    """A set of source files whose hashes have been checked. A role may have several."""

    pins: Sequence[Pin] = ()
    synthetic: bool = False

    def __contains__(self, role: str) -> bool:
        return bool(self.paths(role))

    def paths(self, role: str) -> list[Path]:
        return [pin.path for pin in self.pins if pin.role == role]

    def earlier(self, role: str, current: str) -> list[Pin]:
        """List the earlier releases of the source `current`, the oldest first. Only a single one may lack a date."""
        pins = [pin for pin in self.pins if pin.role == role]
        dates = {pin.days: pin for pin in pins if pin.days}
        if len(pins) > 1 and len(dates) < len(pins):
            raise InputError(
                f"Each source with the role {role!r} needs a date of its own, as `released` in a snapshot or as "
                f"YYYY-MM in its name. Found {listing(f'{pin.file} ({pin.days or UNDATED})' for pin in pins)}."
            )
        now = next((pin.days for pin in self.pins if pin.role == current), None)
        if now and dates and (latest := max(dates)).first >= now.first:
            raise InputError(f"{dates[latest].file} is of {latest}, which is not before the {current} of {now}.")
        return [dates[days] for days in sorted(dates)] or pins

    def path(self, role: str) -> Path:
        paths = self.paths(role)
        if not paths:
            raise InputError(f"No source has the role {role!r}. Add it to the snapshot, or give --source {role}=FILE.")
        if len(paths) > 1:
            raise InputError(f"Expected one source with the role {role!r}, found {listing(paths)}. Keep one.")
        return paths[0]


def open_snapshot(path: PathArgument | None, replacements: SourceArguments, roles: Collection[str]) -> Snapshot:
    """Check the given roles of a snapshot, each replaced where `replacements` names other files for it."""
    if unknown := [role for role in replacements if role not in roles]:
        raise InputError(f"Unknown source role {unknown[0]!r}. This dataset reads {listing(roles, 20)}.")
    listed = read_snapshot(Path(path)) if path is not None else Snapshot()
    if unread := sorted({pin.role for pin in listed.pins} - set(roles)):
        log.warning("This dataset does not read the snapshot's roles %s.", listing(map(repr, unread)))
    pins = [pin for pin in listed.pins if pin.role in roles and pin.role not in replacements]
    for pin in pins:
        if (found := _hash_of(pin.path, pin.role)) != pin.sha256:
            raise InputError(
                f"{pin.path}: the snapshot pins SHA-256 {pin.sha256}, but the file has {found}. It has changed "
                f"since it was pinned. Restore it, or use it as it is with --source {pin.role}=FILE."
            )
    synthetic = listed.synthetic and bool(pins)
    for role, given in replacements.items():
        for file in _files_of(given, role):
            pins.append(Pin(role=role, path=file, sha256=_hash_of(file, role), released=UNDATED))
    return Snapshot(pins, synthetic)


def _files_of(given: "TableArgument | Sequence[PathArgument]", role: str) -> list[Path]:
    """List a source's files. A frame is kept among the snapshots, so that the release can be built again."""
    if isinstance(given, list | tuple):
        return as_paths(given)
    source = path_or_frame(given, f"The source {role!r}")
    if isinstance(source, Path):
        return [source]
    content = io.BytesIO()
    source.rows.write_parquet(content)
    kept = kept_snapshots() / "frames" / place_in_snapshot(sha256_of(content.getvalue()).hexdigest(), f"{role}.parquet")
    with staged_files(kept.parent) as folder:
        (folder / kept.name).write_bytes(content.getvalue())
    return [kept]


def read_snapshot(path: Path) -> Snapshot:
    """Read what a snapshot file lists, with the files not yet checked."""
    file = path / SNAPSHOT_FILE if path.is_dir() else path
    if not file.exists():
        raise InputError(f"{file}: no such file. Expected a {SNAPSHOT_FILE}, or the folder that holds one.")
    listed = read_toml(file, _SnapshotFile)
    pins = [pin.model_copy(update={"path": file.parent / pin.path}) for pin in listed.source]
    return Snapshot(pins, listed.synthetic)


def _hash_of(path: Path, role: str) -> str:
    if not path.is_file():
        raise InputError(f"{path}: no such file. It was given as the source {role!r}; check the path.")
    return file_hash(path)


def write_snapshot(snapshot: Snapshot, file: Path) -> None:
    sources = [
        {**pin.model_dump(exclude_none=True), "path": Path(relpath(pin.path, file.parent)).as_posix()}
        for pin in snapshot.pins
    ]
    tables = [f"[[source]]\n{tomli_w.dumps(source)}" for source in sources]
    head = tomli_w.dumps({"format": 1, **({"synthetic": True} if snapshot.synthetic else {})})
    file.write_bytes("\n".join([head, *tables]).encode())


def copy_snapshot(snapshot: Snapshot, folder: Path) -> None:
    """Make `folder` a snapshot that needs nothing outside it."""
    copies = []
    for pin in snapshot.pins:
        copy = folder / place_in_snapshot(pin.sha256, pin.file)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(pin.path, copy)
        copies.append(pin.model_copy(update={"path": copy}))
    write_snapshot(Snapshot(copies, snapshot.synthetic), folder / SNAPSHOT_FILE)


def place_in_snapshot(sha256: str, file: str) -> str:
    return f"{sha256[:12]}/{safe_name(file)}"


def safe_name(file: str) -> str:
    """Make a name that is valid on any system and cannot lead out of its folder."""
    return re.sub(r"^[^A-Za-z0-9]|[^A-Za-z0-9.-]", "_", file) or "_"


def kept_snapshots() -> Path:
    return Path(os.environ.get("BIOBLIND_DATA") or user_data_path("bioblind")) / "snapshots"


def find_kept(sha256: str) -> Path | None:
    return next((file for file in kept_snapshots().glob(f"*/{sha256[:12]}/*") if has_hash(file, sha256)), None)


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
    """Note where a source lies.

    A release holds no local path, so this is how `publish` and `rebuild` find the files of a local build.
    """
    with suppress(OSError):  # a build does not need a writable cache
        (cache_folder() / "locations").mkdir(parents=True, exist_ok=True)
        (cache_folder() / "locations" / sha256).write_bytes(bytes(file.resolve()))


def find_remembered(sha256: str) -> Path | None:
    note = cache_folder() / "locations" / sha256
    file = Path(os.fsdecode(note.read_bytes())) if note.is_file() else None
    return file if file and has_hash(file, sha256) else None


def has_hash(file: Path, sha256: str) -> bool:
    return file.is_file() and file_hash(file) == sha256
