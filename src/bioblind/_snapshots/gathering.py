"""Fetching all of a dataset's sources into the cache."""

import re
import shutil
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, date, datetime, timedelta
from functools import partial
from pathlib import Path, PurePosixPath

from dateutil.relativedelta import relativedelta
from filelock import FileLock, Timeout

from bioblind._core.errors import InputError, listing
from bioblind._core.hashing import file_hash, text_hash
from bioblind._core.progress import log
from bioblind._io.files import DamagedArchiveError
from bioblind._io.text import first_bytes, line_blocks
from bioblind._snapshots.download import download, release_date
from bioblind._snapshots.pinning import UNDATED, Pin, Snapshot, cache_folder, store
from bioblind._snapshots.transport import NotFoundError, RetryableError, mirrored, shown
from bioblind._snapshots.uniprot_pages import fetch_search
from bioblind._sources import SERVERS, Download, GeneLookup, Source, UniProtSearch

RESUMES_WITHIN_SECONDS = 24 * 3600
MONTHS_BEFORE = (24, 12, 6)

_NEAR_DAYS = 45  # GO releases every month or two, on no fixed day

Dates = Mapping[str, Sequence[str]]
"""By role, the archived releases to take."""


def gather(sources: Sequence[Source], dates: Dates, *, allow_missing: bool = False) -> Snapshot:
    """Fetch every source that has an address. The quick ones go first, so that a fault in them costs no wait."""
    _check_dates(sources, dates)
    pins: list[Pin] = []
    roles = [source.role for source in sources]
    with workspace(*roles, *sorted(f"{role} {date}" for role in dates for date in dates[role])) as folder:
        for source in sorted(sources, key=_slowness):
            if isinstance(source.fetch, GeneLookup):
                listed = source.fetch.gene_ids(Snapshot(pins).path(source.fetch.listed_in))
                pins.append(_looked_up(source.role, listed, folder, allow_missing))
            elif isinstance(source.fetch, UniProtSearch):
                pins.append(_searched(source.role, source.fetch, folder))
            elif source.fetch:
                pins += list(_downloads(source.role, source.fetch, dates, pins, folder))
        pins.sort(key=lambda pin: roles.index(pin.role))
        return Snapshot([pin.model_copy(update={"path": store(pin.path, pin.sha256)}) for pin in pins])


def _slowness(source: Source) -> int:
    """Rank a source: a small download, then a large one, then one that takes many requests."""
    return int(source.fetch.is_large) if isinstance(source.fetch, Download) else 2


@contextmanager
def workspace(*purpose: str) -> Iterator[Path]:
    """Yield a folder that outlives an interrupted fetch, but never a finished one."""
    folder = (
        cache_folder() / "unfinished" / text_hash(*purpose, *(mirrored(f"{url}/") for url in SERVERS.values()))[:16]
    )
    folder.parent.mkdir(parents=True, exist_ok=True)
    begun = folder / "begun"
    try:
        lock = FileLock(folder.with_suffix(".lock")).acquire(timeout=0)
    except Timeout as error:
        raise InputError("The same fetch is already running in another process. Wait for it to end.") from error
    with lock:
        if begun.exists() and (age := time.time() - begun.stat().st_mtime) < RESUMES_WITHIN_SECONDS:
            log.warning("Resuming the fetch that began %d minutes ago, with what it had received.", age // 60)
        else:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            begun.touch()
        yield folder
        shutil.rmtree(folder)


def _check_dates(sources: Sequence[Source], dates: Dates) -> None:
    archives = {s.role: s.fetch for s in sources if isinstance(s.fetch, Download) and s.fetch.archive}
    for role, chosen in dates.items():
        if role not in archives:
            raise InputError(f"Upstream has no archive of {role!r}. Roles with one: {listing(archives) or 'none'}.")
        if len(chosen) > 1 and not archives[role].earlier_than:
            raise InputError(f"Expected one date for {role}, found {listing(chosen)}.")
        expected = archives[role].date_format
        if wrong := [day for day in chosen if not re.fullmatch(re.sub("[YMD]", "[0-9]", expected), day)]:
            raise InputError(f"Expected the date of {role} as {expected}, found {wrong[0]!r}.")


def _downloads(role: str, spec: Download, dates: Dates, fetched: Sequence[Pin], folder: Path) -> Iterator[Pin]:
    if role in dates:
        yield from (_archived(role, spec, [day], folder) for day in dates[role])
    elif spec.current:
        yield _current(role, spec, folder)
    elif now := next((pin.days for pin in fetched if pin.role == spec.earlier_than), None):
        for months in MONTHS_BEFORE:
            try:
                yield _archived(role, spec, _dates_near(now.first - relativedelta(months=months), spec), folder)
            except InputError as error:
                log.warning("The release of %d months before is left out. %s", months, error)


def _dates_near(day: date, spec: Download) -> list[str]:
    """List the dates under which a release of about that day may be archived, the nearest first."""
    if spec.date_format == "YYYY-MM":
        return [day.isoformat()[:7]]
    return [(day + timedelta(days)).isoformat() for days in sorted(range(-_NEAR_DAYS, _NEAR_DAYS), key=abs)]


def _archived(role: str, spec: Download, candidates: Sequence[str], folder: Path) -> Pin:
    """Fetch the release of the first of these dates that the archive has."""
    log.info("Looking for %s of %s in the archive", role, candidates[0])
    for day in candidates:
        for url in _dated(spec, day):
            with suppress(NotFoundError):
                return _received(role, spec, url, folder / role / day).model_copy(update={"released": day})
    tried = listing(map(shown, _dated(spec, candidates[0])))
    raise InputError(f"Upstream has no {role} of {candidates[0]}. Tried {tried}. Choose another date.")


def _current(role: str, spec: Download, folder: Path) -> Pin:
    *preferred, last = spec.current
    for url in preferred:
        with suppress(NotFoundError):
            return _current_at(url, role, spec, folder)
    return _current_at(last, role, spec, folder)


def _current_at(url: str, role: str, spec: Download, folder: Path) -> Pin:
    """Fetch the file, with the address that will still hold it, if there is one."""
    log.info("Fetching %s", shown(url))
    if spec.release_file and _archived_twin(spec, url, ""):
        return _of_current_release(url, role, spec, spec.release_file, folder)
    pin = _received(role, spec, url, folder / role)
    if stated := _stated_date(spec, pin.path):
        return pin.model_copy(update={"released": stated, "url": next(iter(_dated(spec, stated)), url)})
    return pin


def _of_current_release(url: str, role: str, spec: Download, release_file: str, folder: Path) -> Pin:
    day = release_date(release_file)
    # A folder for each release, so that a resumed fetch never gives an older file this date.
    pin = _received(role, spec, url, folder / role / (day or UNDATED))
    if day is not None and release_date(release_file) != day:
        log.warning("%s may be of another release than %s, so it is pinned at its current address.", shown(url), day)
        day = None
    if day is None:
        return pin.model_copy(update={"released": _stated_date(spec, pin.path) or pin.released})
    return pin.model_copy(update={"released": day, "url": _archived_twin(spec, url, day)})


def _received(role: str, spec: Download, url: str, folder: Path) -> Pin:
    target = folder / PurePosixPath(url).name
    check = partial(_check_content, role, spec)
    modified = download(url, target, check, has_md5=spec.has_md5 and url in spec.current)
    return Pin(role=role, path=target, sha256=file_hash(target), released=modified or _today(), url=url)


def _check_content(role: str, spec: Download, file: Path) -> None:
    try:
        blocks = line_blocks(file)
        start = next(blocks, b"")
        deque(blocks, maxlen=0)  # reading to the end tests an archive's checksum
    except DamagedArchiveError as error:
        raise RetryableError("the archive is damaged or cut short") from error
    if spec.marker.encode() in start:
        return
    if start.lstrip()[:1] in (b"<", b""):
        raise RetryableError("found a web page or nothing in place of the file, as when a server is down")
    raise InputError(
        f"{file}: expected {spec.marker!r} near the start, found another file. Upstream may have changed its format. "
        f"Upgrade bioblind, or give a copy that you have with --source {role}=FILE."
    )


def _stated_date(spec: Download, file: Path) -> str | None:
    stated = spec.date_pattern and re.search(spec.date_pattern, first_bytes(file).decode(errors="replace"))
    return stated[1] if stated else None


def _archived_twin(spec: Download, url: str, day: str) -> str | None:
    name = PurePosixPath(url).name
    return next((address for address in _dated(spec, day) if PurePosixPath(address).name == name), None)


def _dated(spec: Download, day: str) -> list[str]:
    return [address.format(date=day, year=day[:4]) for address in spec.archive]


def _looked_up(role: str, gene_ids: Sequence[int], folder: Path, allow_missing: bool) -> Pin:
    from bioblind._snapshots.eutils import fetch_gene_records

    target = folder / f"{role}.jsonl.gz"
    fetch_gene_records(gene_ids, target, folder / "replies.sqlite", allow_missing=allow_missing)
    return Pin(role=role, path=target, sha256=file_hash(target), released=_today())


def _searched(role: str, search: UniProtSearch, folder: Path) -> Pin:
    target = folder / role / f"{role}.tsv.gz"
    release = fetch_search(search, target)
    return Pin(role=role, path=target, sha256=file_hash(target), released=release)


def _today() -> str:
    return datetime.now(UTC).date().isoformat()
