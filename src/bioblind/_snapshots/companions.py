"""The small files that upstream keeps beside a download: its checksum, and its release's date.

They only help to pin a file, so a fault in one is a warning.
"""

import re

import requests

from bioblind._core.errors import InputError
from bioblind._core.progress import log
from bioblind._snapshots import transport
from bioblind._snapshots.transport import check_status, mirrored, shown, with_retries

# Both are anchored, since an error page may hold a date, or an id of a checksum's length.
_MD5 = r"\s*(?:MD5 ?\(.*\) ?= ?)?([0-9a-f]{32})\b"
_DATE = r'\s*\{[^<]*?\bdate"?\s*:\s*"?(\d{4}-\d\d-\d\d)'  # JSON until June 2026, and since then {date: 2026-08-05}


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
