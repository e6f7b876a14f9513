"""The genes, how well each has been studied, and where its summary came from."""

from pathlib import Path

import polars as pl
from pydantic import JsonValue

from bioblind._sources.gene_ontology import ONTOLOGY
from bioblind._sources.gene_summaries import SUMMARIES, read_summaries
from bioblind._sources.go_annotations import ANNOTATIONS, EARLIER_ANNOTATIONS
from bioblind._sources.hgnc import HGNC, HUMAN, read_hgnc
from bioblind._sources.ncbi_gene import GENE2PUBMED, read_gene2pubmed
from bioblind.authoring import Selection, Snapshot, Split

HUMAN_GENE_SOURCES = (ONTOLOGY, ANNOTATIONS, EARLIER_ANNOTATIONS, HGNC, GENE2PUBMED, SUMMARIES)

MOST_GENES_PER_ARTICLE = 20  # an article on more genes is a screen, and says little about any one
UNDERSTUDIED_ARTICLES = 10
UNDERSTUDIED = Split("understudied", "Genes with at most 10 articles", "a gene with at most 10 articles")

PROVENANCE_TITLE = "Summaries by literature exposure"
NO_ENTREZ_ID = {"no_entrez_id": "HGNC gives no Entrez id, or one that another gene has"}

_BINS = {"0": 0, "1-10": UNDERSTUDIED_ARTICLES, "11-100": 100, "101-1000": 1000, ">1000": float("inf")}


def universe(snapshot: Snapshot) -> pl.DataFrame:
    """Read HGNC's protein-coding genes that have an Ensembl id, with their summaries."""
    family = pl.col("gene_group_id").list.eval(pl.element().cast(pl.Int64, strict=False)).list.min()
    genes = (
        read_hgnc(snapshot.path("hgnc"))
        .filter(pl.col("locus_group") == "protein-coding gene", pl.col("ensembl_gene_id").is_not_null())
        .rename({"entrez_id": "gene_id"})
        .with_columns(source_id=pl.coalesce(pl.col("gene_id").cast(pl.String), "symbol"))
        .with_columns(group=pl.coalesce(pl.format("family:{}", family), pl.format("gene:{}", "source_id")))
        .sort("source_id", "symbol")
    )
    summaries = read_summaries(snapshot.path("summaries"), genes["gene_id"])
    return genes.join(summaries, on="gene_id", how="left", maintain_order="left").with_columns(
        pl.col("provenance").fill_null("absent"),
        pl.col("by_similarity").fill_null(False),
        pl.col("summary", "unfiltered_summary", "name").fill_null(""),
    )


def with_exposure(genes: pl.DataFrame, snapshot: Snapshot) -> pl.DataFrame:
    """Add how well each gene has been studied: `articles`, `in_understudied` and `exposure`."""
    articles = pl.col("articles")
    return genes.with_columns(articles=article_counts(snapshot.path("gene2pubmed"))).with_columns(
        in_understudied=articles <= UNDERSTUDIED_ARTICLES,
        exposure=pl.coalesce(pl.when(articles <= most).then(pl.lit(name)) for name, most in _BINS.items()),
    )


def article_counts(gene2pubmed: Path) -> pl.Expr:
    """Count the articles on each `gene_id`."""
    links = read_gene2pubmed(gene2pubmed, HUMAN)
    screens = links.lazy().group_by("article").len().filter(pl.col("len") > MOST_GENES_PER_ARTICLE)
    counts = links.lazy().join(screens, on="article", how="anti").group_by("gene_id").len().collect()
    return pl.col("gene_id").replace_strict(counts["gene_id"], counts["len"], default=0, return_dtype=pl.Int64)


def with_entrez_id(genes: pl.DataFrame) -> Selection:
    return Selection.of(genes).drop("no_entrez_id", pl.col("gene_id").is_null() | pl.col("gene_id").is_duplicated())


def provenance_table(genes: pl.DataFrame) -> list[JsonValue]:
    rows: list[JsonValue] = []
    for name in [*_BINS, "all"]:
        members = genes if name == "all" else genes.filter(exposure=name)
        counts = {kind: members.filter(provenance=kind).height for kind in ("absent", "curated", "generated", "omim")}
        removed, present = counts["generated"] + counts["omim"], members.height - counts["absent"]
        rows.append(
            {
                "Articles": name,
                "Genes": members.height,
                "No summary": counts["absent"],
                "Curated": counts["curated"],
                "Generated": counts["generated"],
                "OMIM": counts["omim"],
                "Share of summaries removed": f"{removed / present:.1%}" if present else "-",
                "Inferred from similarity": members.filter("by_similarity").height,
            }
        )
    return rows
