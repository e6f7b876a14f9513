"""Downloading a file: streamed to disk, resumable, and checked before anything uses it.

The checksum and the release date that upstream keeps beside a file only help to pin it, so a fault in one is a warning.
"""

import hashlib
import re
from collections.abc import Callable
from pathlib import Path

import requests

from bioblind._core.errors import InputError
from bioblind._core.progress import log, meter
from bioblind._snapshots import transport
from bioblind._snapshots.transport import RetryableError, check_status, mirrored, shown, with_retries

_CHUNK_BYTES = 2**16

# Both are anchored, since an error page may hold a date, or an id of a checksum's length.
_MD5 = r"\s*(?:MD5 ?\(.*\) ?= ?)?([0-9a-f]{32})\b"
_DATE = r'\s*\{[^<]*?\bdate"?\s*:\s*"?(\d{4}-\d\d-\d\d)'  # JSON until June 2026, and since then {date: 2026-08-05}


def download(url: str, target: Path, check: Callable[[Path], None], *, has_md5: bool = False) -> str | None:
    """Put the file at `target` once `check` accepts it, and return the date that the server gives it.

    `check` raises `RetryableError` if another attempt may bring a better file, and otherwise `InputError`. What an
    earlier call left beside `target` is resumed.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    part, dated = target.with_name(f"{target.name}.part"), target.with_name(f"{target.name}.date")

    def receive() -> None:
        dated.write_text(_transfer(url, part))
        try:
            check(part)
        except RetryableError:
            part.unlink()
            raise
        except InputError as error:
            part.unlink()
            raise InputError(str(error).replace(str(part), shown(url))) from error
        part.rename(target)

    def attempt() -> None:
        if not target.exists():
            receive()
        if has_md5:
            _check_md5(url, target)

    with_retries(url, attempt)
    return dated.read_text() or None


def _check_md5(url: str, file: Path) -> None:
    """Compare a file with upstream's MD5. It is discarded only if the checksum arrives and differs."""
    if (expected := published_md5(url)) is None:
        return
    with file.open("rb") as content:
        found = hashlib.file_digest(content, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
    if found != expected:
        file.unlink()
        raise RetryableError(f"expected MD5 {expected}, found {found}")


def _transfer(url: str, part: Path) -> str:
    # Upstream overwrites its files, so a download resumes only if the server vouches that this is the same one.
    validator = part.with_name(f"{part.name}.validator")
    done = part.stat().st_size if part.exists() and validator.exists() and validator.read_text() else 0
    headers = {**transport.HEADERS, "Accept-Encoding": "identity"}
    if done:
        headers |= {"Range": f"bytes={done}-", "If-Range": validator.read_text()}
    with requests.get(mirrored(url), headers=headers, stream=True, timeout=transport.TIMEOUT_SECONDS) as response:
        resumed = response.status_code == 206
        if response.status_code == 416 or (resumed and not _continues(response, done, headers.get("If-Range"))):
            part.unlink(missing_ok=True)
            raise RetryableError("the server could not resume the download")
        check_status(response, url)
        start = done if resumed else 0
        length = response.headers.get("Content-Length", "")
        report = meter(f"Downloading {part.stem}", start + int(length) if length.isdigit() else None)
        with part.open("ab" if resumed else "wb") as file:
            validator.write_text(_validator(response))
            try:
                for chunk in response.iter_content(_CHUNK_BYTES):
                    file.write(chunk)
                    report(file.tell())
            except requests.RequestException as error:
                progress = resumed and file.tell() > start
                raise RetryableError("the connection dropped mid-file", made_progress=progress) from error
        modified = transport.header_time(response, "Last-Modified")
    return modified.date().isoformat() if modified else ""


def _continues(response: requests.Response, done: int, validator: str | None) -> bool:
    starts_there = response.headers.get("Content-Range", "").startswith(f"bytes {done}-")
    return starts_there and _validator(response) in (validator, "")


def _validator(response: requests.Response) -> str:
    tag = response.headers.get("ETag", "")
    return tag if tag.startswith('"') else response.headers.get("Last-Modified", "")  # a weak tag cannot resume


def published_md5(url: str) -> str | None:
    """Read the checksum of the file at `url`. None if it cannot be had."""
    return _read(f"{url}.md5", _MD5, "an MD5 checksum", "The download is not compared with it")


def release_date(address: str) -> str | None:
    """Read the date under which the current release is archived. None if it cannot be had."""
    return _read(address, _DATE, "a release's date", "The source is pinned at an address that upstream overwrites")


def _read(address: str, pattern: str, expected: str, consequence: str) -> str | None:
    def request() -> str:
        response = requests.get(mirrored(address), headers=transport.HEADERS, timeout=transport.TIMEOUT_SECONDS)
        check_status(response, address)
        return response.text

    try:
        found = re.match(pattern, with_retries(address, request)[:1000])
    except InputError:
        log.warning("%s could not be fetched. %s.", shown(address), consequence)
        return None
    if found is None:
        log.warning("%s does not hold %s. %s.", shown(address), expected, consequence)
    return found and found[1]
