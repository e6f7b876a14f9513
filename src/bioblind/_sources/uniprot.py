"""UniProt's comments on what a protein does. Their authors also write GO annotations."""

import re
from pathlib import Path

import polars as pl

from bioblind._core.frames import for_each_distinct
from bioblind._io.markup import clean_text
from bioblind._io.tables import read_table
from bioblind._io.tables.cells import is_marked_missing, require
from bioblind._io.tables.layout import Layout
from bioblind._sources import Source, UniProtSearch

BY_SIMILARITY = "(By similarity)"

UNIPROT = Source(
    role="uniprot",
    title="UniProtKB/Swiss-Prot function comments",
    homepage="https://www.uniprot.org/",
    licence="CC BY 4.0",
    hub_licence="cc-by-4.0",
    citation="The UniProt Consortium (2025). UniProt: the Universal Protein Knowledgebase in 2025. Nucleic Acids "
    "Research 53:D609-D617. doi:10.1093/nar/gkae1010",
    fetch=UniProtSearch(query="organism_id:9606 AND reviewed:true", fields=["accession", "cc_function"]),
)

_LAYOUT = Layout(
    "UniProt's entries with their function",
    {"accession": ["Entry", "accession"], "function": ["Function [CC]", "cc_function", "function"]},
    advice="Download it as TSV, with the column Function [CC].",
)
_COMMENT_START = re.compile(r"(?:^|; )FUNCTION: ")
_EVIDENCE = re.compile(r" ?\{ECO:[^{}]*\}\.?")
_CITATIONS = re.compile(r" ?\((?:(?:PubMed:|Ref\.) ?\d+(?:, ?)?)+\)")
_SEQUENCE_SIMILARITY = "ECO:0000250"


def read_functions(path: Path) -> pl.DataFrame:
    """Read `accession`, and `function` as plain prose, for the entries that have one."""
    rows = read_table(path, _LAYOUT).filter(~is_marked_missing(pl.col("function")))
    require(rows, pl.col("accession").is_not_null(), "accession", path, "an accession")
    return rows.select(pl.col("accession").str.to_uppercase(), function=for_each_distinct(as_prose, "function"))


def as_prose(cell: str) -> str:
    """Remove citations and evidence tags. Whatever was inferred from another protein says so."""
    return " ".join(_flagged(comment) for comment in _COMMENT_START.split(clean_text(cell)) if comment)


def _flagged(comment: str) -> str:
    prose = _CITATIONS.sub("", _EVIDENCE.sub("", comment)).strip()
    # UniProt marks a single statement in words, and a whole comment only by its evidence.
    is_all_inferred = set(re.findall(r"ECO:\d+", comment)) == {_SEQUENCE_SIMILARITY}
    if is_all_inferred and BY_SIMILARITY not in prose:
        return f"{prose.removesuffix('.')} {BY_SIMILARITY}."
    return prose
