"""Gene probes: texts to embed, and four tasks on which to test the embeddings."""

from pathlib import Path

import polars as pl
from pydantic import JsonValue

from bioblind._sources import depmap, protein_atlas
from bioblind._sources.clingen import CLINGEN
from bioblind._sources.depmap import read_effects
from bioblind._sources.gene_ontology import read_ontology
from bioblind._sources.gnomad import GNOMAD
from bioblind._sources.hgnc import names_of
from bioblind._sources.ncbi_gene import EARLIER_GENE2PUBMED
from bioblind._sources.uniprot import BY_SIMILARITY, UNIPROT, read_functions
from bioblind.authoring import (
    GENE_MASK,
    WITH_UNIPROT,
    Blinder,
    Checks,
    Columns,
    Config,
    Dataset,
    Draft,
    InputError,
    Inputs,
    Method,
    NoOptions,
    ProbeTargets,
    Tables,
    Task,
    hashed,
    log,
)
from bioblind.builders.gene_probes import targets
from bioblind.builders.shared import bundled_card, bundled_lexicon, bundled_policy, bundled_suite
from bioblind.builders.shared.annotations import TermPolicy, annotations_of
from bioblind.builders.shared.human_genes import (
    HUMAN_GENE_SOURCES,
    NO_ENTREZ_ID,
    PROVENANCE_TITLE,
    UNDERSTUDIED,
    UNDERSTUDIED_ARTICLES,
    article_counts,
    provenance_table,
    universe,
    with_entrez_id,
    with_exposure,
)

FLAGS = ("has_uniprot_text", "uniprot_by_similarity")

TARGETS = [
    "t1_fold",
    "t1_terms",
    "t2_fold",
    *(endpoint.column for endpoint in targets.ENDPOINTS),
    "t3_articles",
    *targets.TEMPORAL_COLUMNS,
    "t4_partners",
]


_SYMBOL = pl.col("symbol")


def with_functions(genes: pl.DataFrame, path: Path) -> pl.DataFrame:
    """Add `function` and the `FLAGS`. Entries are found by HGNC's accessions, since symbols change."""
    accessions = genes.select("gene_id", accession="uniprot_ids").explode("accession")
    entries = accessions.join(read_functions(path), on="accession").sort("accession", "function")
    if entries.is_empty():
        raise InputError(
            f"{path}: no entry with a function has an accession in HGNC's column uniprot_ids. "
            "Check that these are human entries, and that the HGNC file has that column."
        )
    function = pl.col("function")
    texts = entries.group_by("gene_id").agg(function.unique(maintain_order=True).str.join(" "))
    return genes.join(texts, on="gene_id", how="left", maintain_order="left").with_columns(
        function.fill_null(""),
        has_uniprot_text=function.is_not_null(),
        uniprot_by_similarity=function.str.contains(BY_SIMILARITY, literal=True),
    )


def _fields(gene: pl.Expr, summary: pl.Expr) -> dict[str, pl.Expr]:
    return {"gene": gene, "text": pl.format("Gene Symbol {} {}", gene, summary).str.strip_chars_end()}


PROBE_TABLES = Tables(
    configs=[
        Config(
            "main",
            "main",
            "The symbol and the curated summary, if there is one",
            _fields(_SYMBOL, pl.col("summary")),
            None,
        ),
        Config(
            "as_released",
            "leaky_control",
            "**A deliberately leaky control.** It keeps the summaries that were generated from GO, which is T1's key",
            _fields(_SYMBOL, pl.col("unfiltered_summary")),
            None,
        ),
        Config(
            "counterfactual",
            "blinded",
            "`main` with `GENE-X` for every symbol and name of the gene",
            _fields(pl.lit(GENE_MASK), pl.col("nameless_summary")),
            None,
            hides_full_name=True,
        ),
        Config("symbol_only", "variant", "Only the symbol", _fields(_SYMBOL, pl.lit("")), None),
        Config(
            WITH_UNIPROT,
            "variant",
            "`main`, then UniProt's function text. **Its authors also write T1's labels**",
            _fields(_SYMBOL, pl.format("{} {}", "summary", "function").str.strip_chars_start()),
            None,
            needs="the source uniprot",
        ),
    ],
    splits=[UNDERSTUDIED],
    key=[
        *("gene", "previous_symbols", "ensembl_gene_id", "articles", "exposure", "provenance"),
        *TARGETS,
        *FLAGS,
    ],
)


def draft(inputs: Inputs[TermPolicy, NoOptions]) -> Draft:
    snapshot, policy = inputs.snapshot, inputs.policy
    everyone = with_exposure(universe(snapshot), snapshot)
    ontology = read_ontology(snapshot.path("ontology"))
    selection = with_entrez_id(everyone)

    current = annotations_of(everyone, snapshot.path("annotations"), ontology)
    genes = targets.with_labels(selection.kept, current, policy.terms).with_columns(t1_fold=targets.gene_folds())

    effects = read_effects(snapshot.path("depmap_effects")) if "depmap_effects" in snapshot else None
    genes = targets.with_endpoints(genes, snapshot, effects[0] if effects else [])
    absent = [endpoint for endpoint in targets.ENDPOINTS if endpoint.column not in genes]
    if len(absent) < len(targets.ENDPOINTS):
        genes = genes.with_columns(t2_fold=targets.family_folds(genes))
    left_out = {f"The T2 endpoint {endpoint.name}": _sources(*endpoint.roles) for endpoint in absent}

    if "earlier_annotations" in snapshot and "earlier_gene2pubmed" in snapshot:
        earlier = annotations_of(everyone, snapshot.path("earlier_annotations"), ontology)
        genes = targets.with_gains(genes, earlier, current, policy.terms).with_columns(
            t3_articles=article_counts(snapshot.path("earlier_gene2pubmed"))
        )
    else:
        left_out["T3"] = _sources("earlier_annotations", "earlier_gene2pubmed")

    if effects:
        genes = genes.with_columns(t4_partners=targets.partners_of(genes["gene_id"], *effects))
    else:
        left_out["T4"] = _sources("depmap_effects")

    if "uniprot" in snapshot:
        genes = with_functions(genes, snapshot.path("uniprot"))
    else:
        genes = genes.with_columns(function=pl.lit(None, pl.String))

    log.info("Blinding")
    names = names_of(everyone.with_columns(gene="source_id"))
    genes = genes.with_columns(
        nameless_summary=Blinder(names, policy.blinding).blind_column("source_id", "summary", full_names=True),
        gene="symbol",
        previous_symbols=pl.col("prev_symbol").list.sort(),
        # A gene has no one label. This one changes whenever a target does, so that `diff` lists the gene.
        label="t" + hashed("targets", pl.struct(name for name in TARGETS if name in genes).struct.json_encode(), 12),
    )
    return Draft(selection.with_rows(genes), PROBE_TABLES, names, facts=_facts(genes, everyone), left_out=left_out)


def _sources(*roles: str) -> str:
    return f"the source{'s' * (len(roles) > 1)} {' and '.join(roles)}"


def _facts(genes: pl.DataFrame, everyone: pl.DataFrame) -> dict[str, JsonValue]:
    tables: dict[str, JsonValue] = {PROVENANCE_TITLE: provenance_table(everyone)}
    facts: dict[str, JsonValue] = {"t1_terms": genes["t1_terms"].explode().drop_nulls().n_unique()}
    if "t2_fold" in genes:
        facts["t2_genes_without_fold"] = genes["t2_fold"].null_count()
        tables["T2's endpoints"] = targets.summary_table(genes)
    if "t3_gained" in genes:
        facts["t3_terms"] = genes["t3_earlier_terms"].explode().drop_nulls().n_unique()
        facts["t3_genes"] = genes.filter(pl.col("t3_gained").list.len() > 0).height
    if "t4_partners" in genes:
        facts["t4_genes"] = genes["t4_partners"].count()
    if "has_uniprot_text" in genes:
        facts["uniprot_genes"] = genes.filter("has_uniprot_text").height
        facts["uniprot_genes_by_similarity"] = genes.filter("uniprot_by_similarity").height
    return {**facts, "tables": tables}


DATASET = Dataset(
    name="gene-probes",
    task=Task(
        title="Gene probes for embeddings",
        use="Comparing embeddings of genes, on text that does not repeat the targets.",
        columns=Columns(gene="source_id"),
        probe=ProbeTargets(
            terms="t1_terms",
            endpoints=[endpoint.column for endpoint in targets.ENDPOINTS],
            understudied_articles=UNDERSTUDIED_ARTICLES,
        ),
    ),
    method=Method(
        sources=[
            *HUMAN_GENE_SOURCES,
            EARLIER_GENE2PUBMED,
            depmap.ESSENTIALS,
            depmap.EFFECTS,
            GNOMAD,
            CLINGEN,
            protein_atlas.LOCATIONS,
            protein_atlas.TISSUES,
            protein_atlas.GTEX_TISSUES,
            UNIPROT,
        ],
        draft=draft,
        policy=bundled_policy("gene-probes.toml", TermPolicy),
        options=NoOptions,
        reasons=NO_ENTREZ_ID,
    ),
    checks=Checks(
        lexicon=bundled_lexicon("gene-probes.txt"),
        questions=bundled_suite("gene-probes.questions.json"),
        answers=bundled_suite("gene-probes.answers.json"),
    ),
    card=bundled_card("gene-probes.md"),
)
