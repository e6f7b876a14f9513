"""CellAge: does a human gene induce or inhibit cellular senescence?"""

import polars as pl

from bioblind.authoring import (
    Download,
    GenePolicy,
    GeneQuestion,
    LabelLanguagePolicy,
    Layout,
    Snapshot,
    Source,
    gene_dataset,
    read_table,
)

CELLAGE = Source(
    role="cellage",
    title="CellAge",
    homepage="https://genomics.senescence.info/cells/",
    licence="CC BY 3.0",
    hub_licence="cc-by-3.0",
    citation="Avelar RA et al. (2020). A multidimensional systems biology analysis of cellular senescence in aging "
    "and disease. Genome Biology 21:91. doi:10.1186/s13059-020-01990-9",
    fetch=Download(current=["https://genomics.senescence.info/cells/cellAge.zip"], marker="Inhibits"),
)

# The curators' descriptions state the answer, so they are never read. Headers match in any case and punctuation.
LAYOUT = Layout("CellAge's table of genes", {"gene": ["Entrez ID"], "effect": ["Senescence Effect"]})
LABELS = {"induces": "induces", "promotes": "induces", "inhibits": "inhibits"}

QUESTION = """Does this human gene induce or inhibit cellular senescence?

The label describes the gene's normal activity, and not the result of removing it.
- induces: more of the gene makes cells senesce, or losing it lets them escape senescence.
- inhibits: more of the gene delays senescence, or losing it makes cells senesce."""


def read(snapshot: Snapshot) -> pl.DataFrame:
    rows = read_table(snapshot.path(CELLAGE.role), LAYOUT)
    # A spreadsheet may save an id as 7157.0 or 7,157. In 181.000 the mark may be either, so that finds no gene.
    entrez_id = pl.col("gene").str.replace(r"[.,]00?$", "")
    is_grouped = entrez_id.str.contains(r"^\d{1,3}(?:\D\d{3})+$") & ~entrez_id.str.contains(r"^\d+[.,]000$")
    entrez_id = pl.when(is_grouped).then(entrez_id.str.replace_all(r"\D", "")).otherwise(entrez_id)
    effect = pl.col("effect").str.normalize("NFKC").str.to_lowercase().str.strip_suffix(".")
    return rows.select(gene=entrez_id, source_id=entrez_id, label=effect.replace(LABELS))


DATASET = gene_dataset(
    name="cellage",
    title="CellAge senescence genes",
    source=CELLAGE,
    read=read,
    asked=GeneQuestion(
        question=QUESTION,
        labels=["induces", "inhibits"],
        texts={"summary": "Summary", "functions": "Molecular functions"},
    ),
    policy=GenePolicy(
        label_language=LabelLanguagePolicy(
            terms=["senesc*", "immortal*", "aging", "ageing", "longevity", "life span", "progeri*", "SASP"],
            inflections=True,
        ),
        redact_by="sentence",
    ),
    # Written apart from the policy, so that the scan can find what the policy missed.
    lexicon=["senesc*", "senescence", "antisenesc*", "immortali*", "aging", "ageing", "lifespan*", "hayflick"],
    about="The evidence is NCBI's curated summary and the gene's GO molecular functions. CellAge's own descriptions "
    "state the answer, and are never shown.",
)
