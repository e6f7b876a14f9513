"""GO annotations, from the GO Consortium's GAF 2.1 and 2.2 or from NCBI's gene2go."""

import re
from dataclasses import replace
from pathlib import Path

import polars as pl

from bioblind._io.files import is_workbook
from bioblind._io.tables import read_batches
from bioblind._io.tables.cells import compacted, require, tidied
from bioblind._io.tables.layout import Layout
from bioblind._io.text import start_of
from bioblind._sources import SERVERS, Download
from bioblind._sources.gene_ontology import ONTOLOGY, RELEASE_FILE
from bioblind._sources.ncbi_gene import NEGATED, read_gene2go

_GAF_PATHS = ("annotations/gaf/HUMAN-uniprot.gaf.gz", "annotations/goa_human.gaf.gz")  # since June 2026, and before
_DOWNLOAD = Download(
    current=[*(f"{SERVERS['GO']}/{path}" for path in _GAF_PATHS), f"{SERVERS['NCBI']}/gene/DATA/gene2go.gz"],
    archive=[f"{SERVERS['GO_ARCHIVE']}/{{date}}/{path}" for path in _GAF_PATHS],
    marker="\tGO:",
    release_file=RELEASE_FILE,
)
ANNOTATIONS = replace(ONTOLOGY, role="annotations", title="GO annotations", fetch=_DOWNLOAD)
EARLIER_ANNOTATIONS = replace(
    ONTOLOGY, role="earlier_annotations", title="GO annotations, earlier", fetch=replace(_DOWNLOAD, current=())
)
DATED_ANNOTATIONS = replace(EARLIER_ANNOTATIONS, fetch=replace(_DOWNLOAD, current=(), earlier_than="annotations"))
"""The same role, for a dataset that reads several dates."""

EXPERIMENTAL = ("EXP", "IDA", "IPI", "IMP", "IGI", "IEP", "HTP", "HDA", "HMP", "HGI", "HEP")

_GAF = Layout(
    "a GAF file",
    {name: [name] for name in ("database", "object", "qualifier", "term", "evidence")},
    # The last two of the 17 columns are optional, and editors strip their tabs.
    fixed_header=("database", "object", "symbol", "qualifier", "term", "reference", "evidence", *"abcdefgh", "", ""),
    comment="!",
    is_bulk=True,
)


def read_annotations(path: Path, genes: pl.DataFrame) -> pl.DataFrame:
    """Read `gene_id`, `term`, `evidence` and `negated`, for the genes given by `gene_id` and `uniprot_ids`."""
    if is_workbook(path) or not re.match(rb"\s*(?:!|(?:[^\t\n]*\t){4}GO:)", start_of(path)):
        rows = read_gene2go([path], genes["gene_id"])
    else:
        proteins = genes.select("gene_id", object="uniprot_ids").explode("object")
        rows = read_gaf(path).filter(database="UniProtKB").join(proteins, on="object")
    return rows.select("gene_id", "term", pl.col("evidence").str.to_uppercase(), "negated").unique()


def read_gaf(path: Path) -> pl.DataFrame:
    """Read `database`, `object`, `term`, `evidence` and `negated`, a row for each line."""
    batches = []
    for batch in map(tidied, read_batches(path, _GAF)):
        require(batch, pl.col("term").str.contains(r"^GO:\d+$"), "term", path, "a GO id in column 5 of a GAF file")
        isoform = r"^([A-Z0-9]{6,10})-\d+$"
        columns = ("database", pl.col("object").str.replace(isoform, "$1"), "term", "evidence")
        batches.append(compacted(batch.select(*columns, negated=NEGATED)))
    return pl.concat(batches)
