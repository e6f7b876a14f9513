"""Gene records from NCBI's E-utilities."""

import gzip
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from requests_cache import CachedSession

from bioblind._core.errors import InputError, listing
from bioblind._core.progress import log
from bioblind._snapshots import transport
from bioblind._snapshots.entrez_xml import parse_reply
from bioblind._snapshots.transport import RetryableError, check_status, mirrored, with_retries
from bioblind._sources import SERVERS
from bioblind._sources.ncbi_gene import GeneRecord

EFETCH = f"{SERVERS['EUTILS']}/efetch.fcgi"
BATCH_GENES = 50  # a well-studied gene's record is several megabytes

_MOST_UNKNOWN_TOGETHER = 5  # a reply that has none of more genes than this is the server's fault
_NO_KNOWN_ID = b"Possibly it has no correct IDs"


def fetch_gene_records(gene_ids: Iterable[int], target: Path, replies: Path, *, allow_missing: bool) -> None:
    """Write one record for each id. `replies` caches the good replies, so that an interrupted run resumes."""
    wanted = sorted(set(gene_ids))
    found: dict[int, GeneRecord] = {}
    asked: set[int] = set()
    # Read-only, because a reply is saved by hand once it is known to be whole.
    with CachedSession(
        replies, allowable_methods=["POST"], ignored_parameters=["api_key", "email", "Authorization"], read_only=True
    ) as session:
        client = _Client(session)
        pending = wanted
        while pending:
            for start in range(0, len(pending), BATCH_GENES):
                log.info("Gene records: %d of %d", start, len(pending))
                found |= client.records(pending[start : start + BATCH_GENES])
            asked.update(pending)
            pending = sorted({record.current_id for record in found.values() if record.current_id} - asked)
    if missing := sorted(asked - found.keys()):
        lacking = f"NCBI returned no record of the genes {listing(missing, BATCH_GENES)}"
        if not allow_missing:
            raise InputError(f"{lacking}. To go on without them, give --allow-missing. The other records are kept.")
        log.warning("%s. They are left out.", lacking)
    lines = [_current(gene_id, found).model_dump_json() + "\n" for gene_id in wanted if gene_id in found]
    target.write_bytes(gzip.compress("".join(lines).encode(), mtime=0))


def _current(gene_id: int, found: dict[int, GeneRecord]) -> GeneRecord:
    """The record of the id's last successor, under the id that was asked for, with the former names as synonyms."""
    chain = [found[gene_id]]
    while (successor := found.get(chain[-1].current_id or 0)) and successor not in chain:
        chain.append(successor)
    *former, last = chain
    if not former:
        return last
    names = [*(last.synonyms or []), *(name for r in former for name in (r.symbol, r.locus_tag, *(r.synonyms or [])))]
    synonyms = [name for name in dict.fromkeys(names) if name and name != last.symbol]
    return last.model_copy(update={"gene_id": gene_id, "current_id": last.gene_id, "synonyms": synonyms})


class _Client:
    def __init__(self, session: CachedSession) -> None:
        self._session = session
        identity = {"api_key": os.environ.get("NCBI_API_KEY"), "email": os.environ.get("NCBI_EMAIL")}
        self._identity = {name: value for name, value in identity.items() if value}
        self._pause = 1 / (10 if "api_key" in self._identity else 3)
        self._last_reply = -self._pause

    def records(self, gene_ids: list[int]) -> dict[int, GeneRecord]:
        """Ask for these genes, and again for those that a reply leaves out, for as long as that brings any."""
        found = with_retries(EFETCH, partial(self._request, gene_ids))
        with suppress(InputError):  # NCBI may answer unknown ids alone with an error. The caller names them.
            while missing := [gene_id for gene_id in gene_ids if gene_id not in found]:
                if not (more := with_retries(EFETCH, partial(self._request, missing))):
                    break
                found |= more
        return found

    def _request(self, gene_ids: list[int]) -> dict[int, GeneRecord]:
        time.sleep(max(0, self._last_reply + self._pause - time.monotonic()))
        query = {"db": "gene", "retmode": "xml", "tool": "bioblind", "id": ",".join(map(str, gene_ids))}
        # Always POST, so that the key is in no address that an error or a log might show.
        response = self._session.post(
            mirrored(EFETCH), {**query, **self._identity}, headers=transport.HEADERS, timeout=transport.TIMEOUT_SECONDS
        )
        if not response.from_cache:
            self._last_reply = time.monotonic()
        if _NO_KNOWN_ID in response.content[:1000] and len(gene_ids) <= _MOST_UNKNOWN_TOGETHER:
            return {}
        check_status(response, EFETCH)
        try:
            records = {record.gene_id: record for record in parse_reply(response.content)}
        except ValueError as error:
            raise RetryableError(str(error)) from error
        if not records and len(gene_ids) > _MOST_UNKNOWN_TOGETHER:
            raise RetryableError("the reply has none of the genes")
        if not response.from_cache and all(gene_id in records for gene_id in gene_ids):
            self._session.cache.save_response(response)
        return {gene_id: records[gene_id] for gene_id in gene_ids if gene_id in records}
