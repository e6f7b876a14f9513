"""Fetching all of a dataset's sources into the cache."""

import re
import shutil
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path, PurePosixPath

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


def gather(sources: Sequence[Source], dates: Mapping[str, str], *, allow_missing: bool = False) -> Snapshot:
    """Fetch every source that has an address. The quick ones go first, so that a fault in them costs no wait."""
    _check_dates(sources, dates)
    pins: list[Pin] = []
    roles = [source.role for source in sources]
    with workspace(*roles, *sorted(map(" ".join, dates.items()))) as folder:
        for source in sorted(sources, key=_slowness):
            if isinstance(source.fetch, GeneLookup):
                listed = source.fetch.gene_ids(Snapshot(pins).path(source.fetch.listed_in))
                pins.append(_looked_up(source.role, listed, folder, allow_missing))
            elif isinstance(source.fetch, UniProtSearch):
                pins.append(_searched(source.role, source.fetch, folder))
            elif source.fetch and (source.fetch.current or source.role in dates):
                pins.append(_downloaded(source.role, source.fetch, dates.get(source.role), folder))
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


def _check_dates(sources: Sequence[Source], dates: Mapping[str, str]) -> None:
    formats = {s.role: s.fetch.date_format for s in sources if isinstance(s.fetch, Download) and s.fetch.archive}
    for role, date in dates.items():
        if role not in formats:
            raise InputError(f"Upstream has no archive of {role!r}. Roles with one: {listing(formats) or 'none'}.")
        if not re.fullmatch(re.sub("[YMD]", "[0-9]", formats[role]), date):
            raise InputError(f"Expected the date of {role} as {formats[role]}, found {date!r}.")


def _downloaded(role: str, spec: Download, date: str | None, folder: Path) -> Pin:
    return _archived(role, spec, date, folder) if date else _current(role, spec, folder)


def _archived(role: str, spec: Download, date: str, folder: Path) -> Pin:
    urls = _dated(spec, date)
    for url in urls:
        with suppress(NotFoundError):
            return _received(role, spec, url, folder / role).model_copy(update={"released": date})
    raise InputError(f"Upstream has no {role} of {date}. Tried {listing(map(shown, urls))}. Choose another date.")


def _current(role: str, spec: Download, folder: Path) -> Pin:
    *preferred, last = spec.current
    for url in preferred:
        with suppress(NotFoundError):
            return _current_at(url, role, spec, folder)
    return _current_at(last, role, spec, folder)


def _current_at(url: str, role: str, spec: Download, folder: Path) -> Pin:
    """Fetch the file, with the address that will still hold it, if there is one."""
    if spec.release_file and _archived_twin(spec, url, ""):
        return _of_current_release(url, role, spec, spec.release_file, folder)
    pin = _received(role, spec, url, folder / role)
    if stated := _stated_date(spec, pin.path):
        return pin.model_copy(update={"released": stated, "url": next(iter(_dated(spec, stated)), url)})
    return pin


def _of_current_release(url: str, role: str, spec: Download, release_file: str, folder: Path) -> Pin:
    date = release_date(release_file)
    # A folder for each release, so that a resumed fetch never gives an older file this date.
    pin = _received(role, spec, url, folder / role / (date or UNDATED))
    if date is not None and release_date(release_file) != date:
        log.warning("%s may be of another release than %s, so it is pinned at its current address.", shown(url), date)
        date = None
    if date is None:
        return pin.model_copy(update={"released": _stated_date(spec, pin.path) or pin.released})
    return pin.model_copy(update={"released": date, "url": _archived_twin(spec, url, date)})


def _received(role: str, spec: Download, url: str, folder: Path) -> Pin:
    log.info("Fetching %s", shown(url))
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


def _archived_twin(spec: Download, url: str, date: str) -> str | None:
    name = PurePosixPath(url).name
    return next((address for address in _dated(spec, date) if PurePosixPath(address).name == name), None)


def _dated(spec: Download, date: str) -> list[str]:
    return [address.format(date=date, year=date[:4]) for address in spec.archive]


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
