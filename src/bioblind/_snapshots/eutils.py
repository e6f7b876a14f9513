"""Gene records from NCBI's E-utilities, parsed into the few facts that a snapshot keeps."""

import gzip
import io
import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError

from requests_cache import CachedSession

from bioblind._core.errors import InputError, listing
from bioblind._core.limits import require_plain_xml
from bioblind._core.progress import log
from bioblind._snapshots import transport
from bioblind._snapshots.transport import RetryableError, check_status, mirrored, with_retries
from bioblind._sources import SERVERS
from bioblind._sources.ncbi_gene import FunctionTerm, GeneRecord

EFETCH = f"{SERVERS['EUTILS']}/efetch.fcgi"
BATCH_GENES = 50  # a well-studied gene's record is several megabytes

_MOST_UNKNOWN_TOGETHER = 5  # a reply that has none of more genes than this is the server's fault
_NO_KNOWN_ID = b"Possibly it has no correct IDs"

_ROOT = re.compile(rb"<Entrezgene-Set\s*>")
# Biopython downloads any DTD that it does not bundle, and refuses the http address in older replies.
_PROLOG = (
    b'<?xml version="1.0"?>\n<!DOCTYPE Entrezgene-Set PUBLIC "-//NLM//DTD NCBI-Entrezgene, 21st January 2005//EN" '
    b'"https://www.ncbi.nlm.nih.gov/data_specs/dtd/NCBI_Entrezgene.dtd">\n'
)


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
    """Give an id the record of its last successor, with the former names as synonyms."""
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


def parse_reply(body: bytes) -> list[GeneRecord]:
    """Parse an efetch reply. Raises `ValueError` unless it is a whole set of gene records."""
    from Bio import Entrez

    root = _ROOT.search(body, 0, 2000)
    if root is None:
        raise ValueError("the reply is an error message or a page, not gene records")
    document = _PROLOG + body[root.start() :]
    require_plain_xml([document], "NCBI's reply")
    try:
        return [_record(gene) for gene in Entrez.parse(io.BytesIO(document), validate=False)]
    except (ExpatError, LookupError, RuntimeError, ValueError) as error:
        raise ValueError("the reply is damaged or cut short") from error


def _record(gene: Any) -> GeneRecord:
    track = gene["Entrezgene_track-info"]["Gene-track"]
    names = gene.get("Entrezgene_gene", {}).get("Gene-ref", {})
    protein = gene.get("Entrezgene_prot", {}).get("Prot-ref", {})
    organism = gene.get("Entrezgene_source", {}).get("BioSource", {}).get("BioSource_org", {}).get("Org-ref", {})
    nomenclature = names.get("Gene-ref_formal-name", {}).get("Gene-nomenclature", {})
    full_name = nomenclature.get("Gene-nomenclature_name") or names.get("Gene-ref_desc")
    protein_name = protein.get("Prot-ref_desc")
    every_name = dict.fromkeys([names.get("Gene-ref_desc"), *protein.get("Prot-ref_name", [])])
    return GeneRecord(
        gene_id=int(track["Gene-track_geneid"]),
        current_id=_id_in(track.get("Gene-track_current-id", []), "GeneID"),
        tax_id=_id_in(organism.get("Org-ref_db", []), "taxon"),
        symbol=names.get("Gene-ref_locus"),
        locus_tag=names.get("Gene-ref_locus-tag"),
        synonyms=list(names.get("Gene-ref_syn", [])),
        full_name=full_name,
        protein_names=[protein_name] if protein_name else [],
        other_names=[name for name in every_name if name and name not in (full_name, protein_name)],
        go_function=[FunctionTerm(id=term, name=name) for term, name in dict.fromkeys(_function_terms(gene))],
    )


def _function_terms(gene: Any) -> Iterator[tuple[str | None, str]]:
    """Yield each molecular function's id and name. Where GO's commentary stands varies by organism."""
    commentaries = [*gene.get("Entrezgene_properties", []), *gene.get("Entrezgene_comments", [])]
    aspects = (
        aspect
        for commentary in commentaries
        if commentary.get("Gene-commentary_heading") == "GeneOntology"
        for aspect in commentary.get("Gene-commentary_comment", [])
        if aspect.get("Gene-commentary_label") == "Function"
    )
    for annotation in (each for aspect in aspects for each in aspect.get("Gene-commentary_comment", [])):
        for source in annotation.get("Gene-commentary_source", []):
            term = _id_in(source.get("Other-source_src", {}).values(), "GO")
            is_negated = re.search(r"(?:^|\|)NOT", source.get("Other-source_pre-text", ""))
            if (name := source.get("Other-source_anchor")) and not is_negated:
                yield None if term is None else f"GO:{term:07d}", name


def _id_in(tags: Iterable[Any], database: str) -> int | None:
    ids = (tag["Dbtag_tag"]["Object-id"]["Object-id_id"] for tag in tags if tag["Dbtag_db"] == database)
    return next(map(int, ids), None)
