"""Parsing an efetch reply from NCBI Gene into the few facts that a snapshot keeps."""

import io
import re
from collections.abc import Iterable, Iterator
from typing import Any
from xml.parsers.expat import ExpatError

from bioblind._core.limits import require_plain_xml
from bioblind._sources.ncbi_gene import FunctionTerm, GeneRecord

_ROOT = re.compile(rb"<Entrezgene-Set\s*>")
# Biopython downloads any DTD that it does not bundle, and refuses the http address in older replies.
_PROLOG = (
    b'<?xml version="1.0"?>\n<!DOCTYPE Entrezgene-Set PUBLIC "-//NLM//DTD NCBI-Entrezgene, 21st January 2005//EN" '
    b'"https://www.ncbi.nlm.nih.gov/data_specs/dtd/NCBI_Entrezgene.dtd">\n'
)


def parse_reply(body: bytes) -> list[GeneRecord]:
    """Raises `ValueError` unless the body is a whole set of gene records."""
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
