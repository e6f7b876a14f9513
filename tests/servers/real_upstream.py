"""Fills the stand-in for upstream with the real data in ../shared, in the forms that the services send."""

import gzip
import json

import polars as pl

from tests.servers.upstream import GO_RELEASE_DATE, gene_xml, zipped
from tests.support import SHARED

DATA = SHARED / "data"
GENAGE_ZIP = "/GENAGE/genes/models_genes.zip"


def serve_real_data(upstream):
    upstream.files = {
        GENAGE_ZIP: zipped({"genage_models.csv": _bytes("genage/genage_models.build21.csv")}),
        "/GENAGE/cells/cellAge.zip": zipped({"cellage3.tsv": _cellage_in_the_layout_of_build_3()}),
        "/HGNC/tsv/tsv/hgnc_complete_set.txt": gzip.decompress(_bytes("human/hgnc_complete_set.2024-10.txt.gz")),
        "/NCBI/gene/DATA/gene2go.gz": _bytes("go/gene2go.human.2026-03.tsv.gz"),
        "/NCBI/gene/DATA/gene2pubmed.gz": _bytes("human/gene2pubmed.2026-03.tsv.gz"),
        "/NCBI/gene/DATA/gene_summary.gz": _bytes("human/gene_summary.2022-10.tsv.gz"),
    }
    for group, organisms in {"Invertebrates": "[CD]*", "Mammalia": "Mus*", "Fungi": "Sacc*"}.items():
        for file in DATA.glob(f"ncbi/{organisms}.gene_info.gz"):
            upstream.files[f"/NCBI/gene/DATA/GENE_INFO/{group}/{file.name}"] = file.read_bytes()
    upstream.release_go(
        "2026-08-05", {"ontology/go-basic.obo": gzip.decompress(_bytes("go/go-basic.2026-03-25.obo.gz"))}
    )
    upstream.files[GO_RELEASE_DATE] = _bytes("go/release-date.2026-08-05.txt")

    # The stored records lack Prot-ref_name. gene_info lists the same names as Other_designations.
    designations = _other_designations()
    for line in gzip.decompress(_bytes("ncbi/gene_records.genage-genes.2026-05.jsonl.gz")).splitlines():
        record = json.loads(line)
        record["other_names"] = designations.get(record["gene_id"])
        upstream.genes[record["gene_id"]] = gene_xml(record, "comments" if record["gene_id"] % 2 else "properties")


def _bytes(path):
    return (DATA / path).read_bytes()


def _other_designations():
    tables = (
        pl.read_csv(file, separator="\t", quote_char=None, null_values="-", columns=["GeneID", "Other_designations"])
        for file in DATA.glob("ncbi/*.gene_info.gz")
    )
    return {gene: names.split("|") for table in tables for gene, names in table.drop_nulls().iter_rows()}


def _cellage_in_the_layout_of_build_3():
    headers = {"entrezid": "Entrez ID", "gene_name": "Gene symbol", "senescence_effect": "Senescence Effect"}
    table = pl.read_csv(DATA / "cellage/cellAge1.build2.csv", separator=";", encoding="utf8-lossy", columns=[*headers])
    return pl.concat([table, table.head(3)]).rename(headers).write_csv(separator="\t") + "\n"  # genes repeat there
