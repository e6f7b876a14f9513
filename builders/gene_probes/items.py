"""One row for each gene: its texts, and its targets in every task that the snapshot allows."""

from functools import partial

import polars as pl
from pydantic import JsonValue

from bioblind._core.hashing import hashed
from bioblind._core.progress import log
from bioblind._core.threads import in_background
from bioblind._dataset.declaration import Draft, Inputs, NoOptions
from bioblind._sources.depmap import read_effects
from bioblind._sources.hgnc import names_of
from bioblind.builders.gene_probes import endpoints, terms
from bioblind.builders.gene_probes.folds import family_folds, gene_folds
from bioblind.builders.gene_probes.functions import with_functions
from bioblind.builders.gene_probes.partners import partners_of
from bioblind.builders.gene_probes.tables import PROBE_TABLES, TARGETS
from bioblind.builders.shared.annotations import annotations_of
from bioblind.builders.shared.human_genes import (
    PROVENANCE_TITLE,
    article_counts,
    exposure_columns,
    genes_and_ontology,
    provenance_table,
    with_entrez_id,
)
from bioblind.builders.shared.term_policy import TermPolicy
from bioblind.redaction.blinding import Blinder


def draft(inputs: Inputs[TermPolicy, NoOptions]) -> Draft:
    snapshot, policy = inputs.snapshot, inputs.policy
    exposure = in_background(partial(exposure_columns, snapshot))
    everyone, ontology = genes_and_ontology(snapshot)
    everyone = everyone.with_columns(**exposure.result())
    selection = with_entrez_id(everyone)

    current = annotations_of(everyone, snapshot.path("annotations"), ontology)
    genes = terms.with_labels(selection.kept, current, policy.terms).with_columns(t1_fold=gene_folds())

    effects = read_effects(snapshot.path("depmap_effects")) if "depmap_effects" in snapshot else None
    genes = endpoints.with_endpoints(genes, snapshot, effects[0] if effects else [])
    absent = [endpoint for endpoint in endpoints.ENDPOINTS if endpoint.column not in genes]
    if len(absent) < len(endpoints.ENDPOINTS):
        genes = genes.with_columns(t2_fold=family_folds(genes))
    left_out = {f"The T2 endpoint {endpoint.name}": _sources(*endpoint.roles) for endpoint in absent}

    if "earlier_annotations" in snapshot and "earlier_gene2pubmed" in snapshot:
        earlier = annotations_of(everyone, snapshot.path("earlier_annotations"), ontology)
        genes = terms.with_gains(genes, earlier, current, policy.terms).with_columns(
            t3_articles=article_counts(snapshot.path("earlier_gene2pubmed"))
        )
    else:
        left_out["T3"] = _sources("earlier_annotations", "earlier_gene2pubmed")

    if effects:
        genes = genes.with_columns(t4_partners=partners_of(genes["gene_id"], *effects))
    else:
        left_out["T4"] = _sources("depmap_effects")

    if "uniprot" in snapshot:
        genes = with_functions(genes, snapshot.path("uniprot"))
    else:
        genes = genes.with_columns(function=pl.lit(None, pl.String))

    log.info("Blinding")
    names = names_of(everyone.with_columns(gene="source_id"))
    genes = genes.with_columns(
        nameless_summary=Blinder(names, policy.blinding, inputs.rules).blind_column(
            "source_id", "summary", full_names=True
        ),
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
        tables["T2's endpoints"] = endpoints.summary_table(genes)
    if "t3_gained" in genes:
        facts["t3_terms"] = genes["t3_earlier_terms"].explode().drop_nulls().n_unique()
        facts["t3_genes"] = genes.filter(pl.col("t3_gained").list.len() > 0).height
    if "t4_partners" in genes:
        facts["t4_genes"] = genes["t4_partners"].count()
    if "has_uniprot_text" in genes:
        facts["uniprot_genes"] = genes.filter("has_uniprot_text").height
        facts["uniprot_genes_by_similarity"] = genes.filter("uniprot_by_similarity").height
    return {**facts, "tables": tables}
