"""Joining the pages of a UniProt search into one table."""

import gzip
import shutil
from functools import partial
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import requests
from pydantic import BaseModel

from bioblind._core.errors import InputError
from bioblind._core.progress import log
from bioblind._io.writing import staged_files, write_record
from bioblind._snapshots import transport
from bioblind._snapshots.transport import RetryableError, check_status, mirrored, shown, with_retries
from bioblind._sources import SERVERS, UniProtSearch

ENTRIES_PER_PAGE = 500  # the most that UniProt allows

_SEARCH = f"{SERVERS['UNIPROT']}/uniprotkb/search"


class _Page(BaseModel):
    header: str
    rows: list[str]
    release: str
    total: int
    next_query: str | None


def fetch_search(search: UniProtSearch, target: Path) -> str:
    """Write the table, and return UniProt's release. The pages are kept beside it, so that a later call resumes."""
    kept = target.parent / "pages"
    parameters = {"query": search.query, "fields": ",".join(search.fields), "format": "tsv", "size": ENTRIES_PER_PAGE}
    first = page = _page(urlencode(parameters), kept / "0.json")
    rows = list(first.rows)
    while page.next_query and page.release == first.release and len(rows) < first.total:
        log.info("UniProt: %s of %s entries", f"{len(rows):,}", f"{first.total:,}")
        page = _page(page.next_query, kept / f"{len(rows)}.json")
        rows += page.rows

    if page.release != first.release or not len(rows) == len(set(rows)) == first.total:
        shutil.rmtree(kept)
        raise InputError(
            f"{shown(_SEARCH)}: expected {first.total:,} entries of release {first.release}, found {len(set(rows)):,}, "
            f"the last of release {page.release}. Run the command again."
        )
    table = "".join(f"{line}\n" for line in [first.header, *sorted(rows)])
    target.write_bytes(gzip.compress(table.encode(), mtime=0))
    return first.release


def _page(query: str, kept: Path) -> _Page:
    if not kept.exists():
        with staged_files(kept.parent) as folder:
            write_record(with_retries(_SEARCH, partial(_requested, query)), folder / kept.name)
    return _Page.model_validate_json(kept.read_bytes())


def _requested(query: str) -> _Page:
    response = requests.get(mirrored(_SEARCH), query, headers=transport.HEADERS, timeout=transport.TIMEOUT_SECONDS)
    check_status(response, _SEARCH)
    header, *rows = response.content.decode(errors="replace").rstrip("\n").split("\n")
    total = response.headers.get("X-Total-Results", "")
    if not header.startswith("Entry\t") or not rows or not total.isdecimal():
        raise RetryableError("expected a table of entries with their number, found a page or nothing")
    following = response.links.get("next")
    return _Page(
        header=header,
        rows=rows,
        release=response.headers.get("X-UniProt-Release", "unknown"),
        total=int(total),
        # Only the query, so that a mirror stays in use and a reply cannot send us to another host.
        next_query=urlsplit(following["url"]).query if following else None,
    )
