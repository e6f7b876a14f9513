"""From ClinVar's variants to items."""

import tomllib
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import polars as pl
from pydantic import Field

from bioblind._core.settings import Strict
from bioblind._core.threads import both
from bioblind._dataset.conventions import TEXT_MASK
from bioblind._dataset.declaration import Draft, Inputs
from bioblind._dataset.matching import matched, matched_size
from bioblind._dataset.rules import Rules
from bioblind._dataset.selection import Selection
from bioblind._dataset.tables import Split
from bioblind._sources.clinvar import read_variants
from bioblind._sources.clinvar_terms import Vocabulary
from bioblind.builders.clinvar import hgvs
from bioblind.builders.clinvar.genes import ConditionPolicy, gene_conditions, gene_names
from bioblind.builders.clinvar.tables import MATCHED_ACROSS_GENES, MATCHED_WITHIN_GENE, clinvar_tables
from bioblind.redaction.blinding import Blinder
from bioblind.redaction.crowds import CROWD, CrowdSize, shared_evidence
from bioblind.redaction.label_language import Redactor
from bioblind.redaction.policy import BlindingPolicy, LabelLanguagePolicy
from bioblind.redaction.swapping import swapped_symbols

LABELS = ("pathogenic", "benign", "uncertain")
TIERS = {2: "multiple_submitters", 3: "expert_panel", 4: "practice_guideline"}

FEWEST_MATCHED_WITHIN_GENE = 300

REASONS = {
    "too_few_stars": "The germline classification has too few stars, or there is none. These are counted, not listed",
    "conflicting": "The submitters' classifications conflict",
    "other_class": "The class is not one of the three, as with a drug response or a risk allele",
    "no_transcript_name": "The name is not HGVS on a RefSeq transcript of one gene",
}

_WEIGHTS = {
    consequence: weight["sentence"]
    for weight in tomllib.loads((files(__package__) / "acmg.toml").read_text(encoding="utf-8"))["weight"]
    for consequence in weight["consequences"]
}
_INSERTED_ACCESSION = r"[A-Z]{1,2}_?[0-9]{5,}(?:\.[0-9]+)?"


class Policy(Strict):
    label_language: LabelLanguagePolicy
    conditions: ConditionPolicy
    blinding: BlindingPolicy = BlindingPolicy()
    vocabulary: Vocabulary = Vocabulary()


class Options(Strict):
    min_stars: Annotated[int, Field(ge=2, le=4)] = 2
    matched_size: Annotated[int, Field(ge=len(LABELS))] = 3000
    crowd: CrowdSize = CROWD


def draft(inputs: Inputs[Policy, Options]) -> Draft:
    snapshot, policy, options, rules = inputs.snapshot, inputs.policy, inputs.options, inputs.rules
    selection = _starred(snapshot.path("variants"), policy.vocabulary, options.min_stars)

    # A gene's condition is chosen before any variant is dropped for its class, so that labels play no part.
    names, commonest = both(
        partial(gene_names, selection.kept, snapshot.path("hgnc") if "hgnc" in snapshot else None),
        partial(gene_conditions, selection.kept, policy.conditions),
    )
    blinder = Blinder(names, policy.blinding, rules)
    # A gene's commonest condition names it to any reader, whether or not the gene was ever called after it.
    blinded_condition = (
        pl.lit("") if rules.hides_members else blinder.blind_column("group", "condition", full_names=True)
    )
    redacted = commonest.with_columns(condition=Redactor(policy.label_language).redact_column("original"))
    conditions = redacted.with_columns(blinded_condition=blinded_condition)

    selection = (
        selection.with_rows(selection.kept.drop("conditions"))
        .drop("conflicting", pl.col("label") == "conflicting", "classification")
        .drop("other_class", pl.col("label") == "other", "classification")
        .drop("no_transcript_name", pl.col("group").is_null(), "name")
    )
    of_each_gene = selection.kept.select("group").join(conditions, on="group", maintain_order="left").drop("group")
    items = _described(selection.kept).hstack(of_each_gene)
    if "earlier_variants" in snapshot:
        earlier = read_variants(
            snapshot.path("earlier_variants"), policy.vocabulary, options.min_stars, classes_only=True
        )
        items = _with_recency(items, earlier.starred)

    matching, left_out = _matching_for(items, options.matched_size, rules)
    arrange = partial(_arrange, blinder=blinder, matching=matching, options=options)
    tables = clinvar_tables(rules, options.crowd, matching)
    return Draft(selection.with_rows(items), tables, names, arrange, {"has_aliases": "hgnc" in snapshot}, left_out)


def _starred(path: Path, vocabulary: Vocabulary, min_stars: int) -> Selection:
    variants = read_variants(path, vocabulary, min_stars)
    too_few_stars = variants.count - variants.starred.height
    return Selection(_named(variants.starred), variants.count, counts={"too_few_stars": too_few_stars})


def _named(variants: pl.DataFrame) -> pl.DataFrame:
    """The gene is the transcript's, since the HGVS name means nothing in a gene that overlaps it."""
    listed = pl.col("listed_genes").str.extract(r"^([A-Za-z][\w.@-]*)$")
    return (
        variants.lazy()
        .with_columns(hgvs.parsed_name(pl.col("name")), listed_gene=listed)
        .with_columns(
            source_id=pl.col("id").cast(pl.String),
            group=pl.when(pl.col("change").is_not_null()).then(pl.coalesce("gene", "listed_gene")),
        )
        .rename({"class": "label"})
        .drop("gene", "listed_genes")
        .collect(engine="streaming")
    )


def _described(variants: pl.DataFrame) -> pl.DataFrame:
    change, variant_type = pl.col("change"), pl.col("variant_type")
    if variants["variant_type"].has_nulls():
        variant_type = variant_type.fill_null(hgvs.variant_type(change))
    return (
        variants.with_columns(hgvs.consequences(variants))
        .with_columns(
            hgvs_c=pl.col("transcript") + ":" + change,
            blinded_hgvs_c=change.str.replace_all(_INSERTED_ACCESSION, TEXT_MASK),
            hgvs_p=pl.col("protein").fill_null(""),
            amino_acids=hgvs.without_positions(pl.col("protein").fill_null("")),
            variant_type=variant_type,
            acmg_weight=pl.col("consequence").replace_strict(_WEIGHTS),
            tier=pl.col("stars").replace_strict(TIERS),
            last_evaluated=pl.col("date").cast(pl.String),
        )
        .with_columns(strict_hgvs_c=hgvs.without_positions(pl.col("blinded_hgvs_c")))
        .drop("name", "transcript", "change", "protein", "listed_gene", "date")
    )


def _with_recency(items: pl.DataFrame, earlier: pl.DataFrame) -> pl.DataFrame:
    """A variant is recent if it then lacked the stars or had another class. Dates play no part."""
    joined = items.join(earlier.select("id", "class"), on="id", how="left")
    return joined.with_columns(in_recent=pl.col("class").ne_missing(pl.col("label"))).drop("class")


def _matching_for(items: pl.DataFrame, most: int, rules: Rules) -> tuple[Split, dict[str, str]]:
    """Within genes, unless that leaves too few items and matching across genes leaves more."""
    if not rules.matches_within_gene:
        return MATCHED_ACROSS_GENES, {}
    within = matched_size(items, MATCHED_WITHIN_GENE.matched_on, LABELS)
    across = matched_size(items, MATCHED_ACROSS_GENES.matched_on, LABELS)
    enough = min(FEWEST_MATCHED_WITHIN_GENE, most - most % len(LABELS), across)
    if within >= enough:
        return MATCHED_WITHIN_GENE, {}
    needs = f"{enough:,} items, and this input allows {within:,}. So matched is balanced within consequence alone"
    return MATCHED_ACROSS_GENES, {"Matching within genes": needs}


def _arrange(items: pl.DataFrame, blinder: Blinder, matching: Split, options: Options) -> pl.DataFrame:
    def suits(gene: str, symbol: str) -> bool:
        return blinder.blind(gene, symbol, full_names=True) == symbol

    return items.with_columns(
        swapped_symbols(items, "group", "group", suits),
        *shared_evidence(items, "group", ["consequence", "amino_acids"], options.crowd),
        in_matched=matched(items, matching.matched_on, LABELS, options.matched_size),
    )
