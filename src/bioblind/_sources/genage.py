"""GenAge's table of model organisms, from the Human Ageing Genomic Resources."""

from pathlib import Path

import polars as pl

from bioblind._io.tables import read_table
from bioblind._io.tables.cells import LINE, require, require_no_dates, with_integers
from bioblind._io.tables.layout import Layout
from bioblind._sources import SERVERS, Download, Source

GENAGE = Source(
    role="genage",
    title="GenAge model organisms",
    homepage="https://genomics.senescence.info/genes/",
    licence="CC BY 3.0",
    hub_licence="cc-by-3.0",
    citation="de Magalhães JP et al. (2024). Human Ageing Genomic Resources: updates on key databases in "
    "ageing research. Nucleic Acids Research 52:D900-D908. doi:10.1093/nar/gkad927",
    fetch=Download(current=[f"{SERVERS['GENAGE']}/genes/models_genes.zip"], marker="longevity influence"),
)

INFLUENCES = ("Pro-Longevity", "Anti-Longevity", "Unclear", "Necessary for fitness", "Unannotated")

# NCBI files some genes under a strain's taxon rather than the species'.
TAXA = {
    "Caenorhabditis briggsae": (6238, 473542),
    "Caenorhabditis elegans": (6239,),
    "Danio rerio": (7955,),
    "Drosophila melanogaster": (7227,),
    "Homo sapiens": (9606,),
    "Mesocricetus auratus": (10036,),
    "Mus musculus": (10090,),
    "Podospora anserina": (5145, 515849, 2587412),
    "Saccharomyces cerevisiae": (4932, 559292),
    "Schizosaccharomyces pombe": (4896, 284812),
}
ORGANISMS = {taxon: organism for organism, taxa in TAXA.items() for taxon in taxa}

# The name and the effect columns give the label away, so they are never read.
_LAYOUT = Layout(
    "GenAge's table of model organisms",
    {
        "source_id": ["GenAge ID"],
        "symbol": ["symbol"],
        "organism": ["organism"],
        "gene_id": ["entrez gene id"],
        "influence": ["longevity influence"],
    },
    advice="Use genage_models.csv: the table of human genes has no longevity labels.",
)


def read_genage(path: Path) -> pl.DataFrame:
    """Read `source_id`, `symbol`, `organism`, `gene_id` and `influence`, in the order of the GenAge ID."""
    rows = read_table(path, _LAYOUT)
    rows = with_integers(rows, "source_id", path, "GenAge ID")
    rows = with_integers(rows, "gene_id", path, "Entrez id")
    source_id, symbol, organism = pl.col("source_id"), pl.col("symbol"), pl.col("organism")
    influence = _spelling(pl.col("influence")).replace_strict(
        {name.lower().replace("-", " "): name for name in INFLUENCES}, default=None
    )
    require(rows, source_id.is_not_null(), "source_id", path, "a GenAge ID")
    require(rows, source_id.is_first_distinct(), "source_id", path, "a GenAge ID that no earlier row has")
    require(rows, organism.is_not_null(), "organism", path, "an organism")
    require(rows, symbol.is_not_null(), "symbol", path, "a gene symbol")
    require_no_dates(rows, "symbol", path)
    require(rows, influence.is_not_null(), "influence", path, f"one of the labels {', '.join(INFLUENCES)}")
    species = _spelling(organism).replace_strict({name.lower(): name for name in TAXA}, default=organism)
    return (
        rows.sort("source_id").with_columns(source_id.cast(pl.String), organism=species, influence=influence).drop(LINE)
    )


def listed_gene_ids(path: Path) -> list[int]:
    return read_genage(path)["gene_id"].drop_nulls().to_list()


def _spelling(text: pl.Expr) -> pl.Expr:
    return text.str.to_lowercase().str.replace_all(r"[\s_\p{Pd}]+", " ")
