"""ClinVar: is a germline variant pathogenic, benign or of uncertain significance?"""

import tomllib
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import polars as pl
from pydantic import Field

from bioblind._sources.clinvar import EARLIER_VARIANTS, VARIANTS, Vocabulary, read_variants
from bioblind._sources.hgnc import HGNC, names_of, read_hgnc
from bioblind.authoring import (
    COARSE_PAIR,
    CROWD,
    TEXT_MASK,
    Blinder,
    BlindingPolicy,
    Checks,
    Columns,
    CrowdSize,
    Dataset,
    Draft,
    Inputs,
    LabelLanguagePolicy,
    Method,
    Redactor,
    Reply,
    Selection,
    Split,
    Strict,
    Task,
    matched,
    matched_size,
    shared_evidence,
    swapped_symbols,
)
from bioblind.builders.clinvar import hgvs
from bioblind.builders.clinvar.configs import MATCHED_ACROSS_GENES, MATCHED_WITHIN_GENE, clinvar_tables
from bioblind.builders.shared import bundled_card, bundled_lexicon, bundled_policy, bundled_suite

_SUMMARY = r"^[0-9]+ conditions$"  # what variant_summary puts in place of a long list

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


class ConditionPolicy(Strict):
    placeholders: list[str]
    """What submitters write when they name no condition, in any case."""


def gene_conditions(variants: pl.DataFrame, policy: ConditionPolicy) -> pl.DataFrame:
    """Choose as `original` the condition that most of each `group`'s variants list. Empty if they list none.

    A variant's own conditions give its label away: "not specified" is mostly benign.
    """
    name = pl.col("original")
    lists = variants.group_by("group", "conditions").len().drop_nulls()
    listed = lists.select(
        "group", "len", original=pl.col("conditions").str.extract_all(r"[^|;\s](?:[^|;]*[^|;\s])?").list.unique()
    )
    commonest = (
        listed.explode("original")
        .group_by("group", "original")
        .agg(pl.col("len").sum())
        .filter(
            ~name.str.to_lowercase().is_in([text.lower() for text in policy.placeholders]), ~name.str.contains(_SUMMARY)
        )
        .sort("len", "original", descending=[True, False])
        .unique("group", keep="first", maintain_order=True)
    )
    genes = variants.select("group").drop_nulls().unique()
    return genes.join(commonest, on="group", how="left").select("group", name.fill_null(""))


def gene_names(variants: pl.DataFrame, hgnc_file: Path | None) -> pl.DataFrame:
    """List each gene's names.

    Where ClinVar lists a variant under one gene but names it on another's transcript, both genes' names count.
    """
    symbols = variants.select("group", "listed_gene").unique().drop_nulls("group")
    symbols = (
        symbols.select(gene="group", name=pl.concat_list("group", "listed_gene")).explode("name").drop_nulls().unique()
    )
    own = symbols.with_columns(is_symbol=True)
    if hgnc_file is None:
        return own  # enough, since no blinded config shows free text
    hgnc = read_hgnc(hgnc_file).with_columns(approved="symbol")
    symbols = symbols.rename({"name": "approved"})
    # An older ClinVar may use a symbol that HGNC has since replaced.
    renamed = symbols.join(hgnc, on="approved", how="anti")
    former = hgnc.with_columns(approved="prev_symbol").explode("approved")
    genes = pl.concat([symbols.join(hgnc, on="approved"), renamed.join(former, on="approved")])
    return pl.concat([own, names_of(genes)]).unique()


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
    snapshot, policy, options = inputs.snapshot, inputs.policy, inputs.options
    selection = _starred(snapshot.path("variants"), policy.vocabulary, options.min_stars)

    names = gene_names(selection.kept, snapshot.path("hgnc") if "hgnc" in snapshot else None)
    blinder = Blinder(names, policy.blinding)

    # A gene's condition is chosen before any variant is dropped for its class, so that labels play no part.
    commonest = gene_conditions(selection.kept, policy.conditions)
    conditions = commonest.with_columns(condition=Redactor(policy.label_language).redact_column("original"))

    selection = (
        selection.with_rows(selection.kept.drop("conditions"))
        .drop("conflicting", pl.col("label") == "conflicting", "classification")
        .drop("other_class", pl.col("label") == "other", "classification")
        .drop("no_transcript_name", pl.col("group").is_null(), "name")
    )
    of_each_gene = selection.kept.select("group").join(conditions, on="group", maintain_order="left").drop("group")
    items = _described(selection.kept).hstack(of_each_gene)
    if "earlier_variants" in snapshot:
        earlier = read_variants(snapshot.path("earlier_variants"), policy.vocabulary, 0, classes_of=items["id"])
        items = _with_recency(items, earlier.starred, options.min_stars)

    matching, left_out = _matching_for(items, options.matched_size)
    arrange = partial(_arrange, blinder=blinder, matching=matching, options=options)
    tables = clinvar_tables(options.crowd, matching)
    return Draft(selection.with_rows(items), tables, names, arrange, {"has_aliases": "hgnc" in snapshot}, left_out)


def _starred(path: Path, vocabulary: Vocabulary, min_stars: int) -> Selection:
    variants = read_variants(path, vocabulary, min_stars)
    too_few_stars = variants.count - variants.starred.height
    return Selection(_named(variants.starred), variants.count, counts={"too_few_stars": too_few_stars})


def _named(variants: pl.DataFrame) -> pl.DataFrame:
    """Parse each variant's name.

    The gene is the transcript's, since the HGVS name means nothing in a gene that overlaps it.
    """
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


def _with_recency(items: pl.DataFrame, earlier: pl.DataFrame, min_stars: int) -> pl.DataFrame:
    """Mark as recent each variant that then lacked the stars or had another class. Dates play no part.

    `earlier_label` is the class of that time whatever its stars, since a model may have read it all the same.
    """
    then, had_stars = pl.col("class"), pl.col("had_stars").fill_null(False)
    joined = items.join(earlier.select("id", "class", had_stars=pl.col("stars") >= min_stars), on="id", how="left")
    return joined.with_columns(
        in_recent=~had_stars | then.ne_missing(pl.col("label")), earlier_label=pl.when(then.is_in(LABELS)).then(then)
    ).drop("class", "had_stars")


def _matching_for(items: pl.DataFrame, most: int) -> tuple[Split, dict[str, str]]:
    """Choose to match within genes, unless that leaves too few items and matching across genes leaves more."""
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


DATASET = Dataset(
    name="clinvar",
    task=Task(
        title="ClinVar variant classification",
        labels=list(LABELS),
        entity="variant",
        biases="Genes that are often tested, such as BRCA1 and BRCA2, hold many of the variants. Variants from people "
        "of non-European ancestry are more often uncertain.",
        reply=Reply(
            details=["reasoning", "gene", "consequence", "mechanism", "evidence"],
            facets=["mechanism"],
            undecided="uncertain",
        ),
        columns=Columns(
            gene="group",
            identity="source_id",
            slices=["stars", "tier", "consequence"],
            kind="consequence",
            swapped_gene="swapped_gene",
        ),
        recall=COARSE_PAIR,
        measure="variant_calls",
    ),
    method=Method(
        sources=[VARIANTS, EARLIER_VARIANTS, HGNC],
        draft=draft,
        policy=bundled_policy("clinvar.toml", Policy),
        options=Options,
        reasons=REASONS,
    ),
    checks=Checks(
        lexicon=bundled_lexicon("clinvar.txt"),
        questions=bundled_suite("clinvar.questions.json"),
        answers=bundled_suite("clinvar.answers.json"),
        baselines=["consequence", "gene", "condition"],
        legitimate=dict.fromkeys(
            ["hgvs_c", "hgvs_p", "consequence", "acmg_weight", "amino_acids"],
            "The kind of change is evidence under the ACMG guidelines. The split matched balances consequences.",
        ),
    ),
    card=bundled_card("clinvar.md"),
)
