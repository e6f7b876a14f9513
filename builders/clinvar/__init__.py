"""ClinVar: is a germline variant pathogenic, benign or of uncertain significance?"""

import tomllib
from dataclasses import replace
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
    Blinder,
    BlindingPolicy,
    Checks,
    CleanScore,
    Columns,
    CrowdSize,
    Dataset,
    Dating,
    Draft,
    Evidence,
    Identity,
    Inputs,
    Item,
    LabelLanguagePolicy,
    Masker,
    Method,
    Redactor,
    Reply,
    Selection,
    Split,
    Strict,
    Task,
    Text,
    cleaned,
    describe_variants,
    matched_size,
    parse_hgvs,
    read_template,
    standard_draft,
)
from bioblind.builders.clinvar.dating import add_lookup, date_variants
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

_KEY = ["stars", "tier", "classification", "last_evaluated", "consequence", "swapped_gene"]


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


def _item(names: pl.DataFrame, crowd: int) -> Item:
    prompt = read_template(__package__)
    return Item(
        prompt=prompt,
        identity=Identity(key="group", symbol="group", names=names, texts=["hgvs_c", "hgvs_p"]),
        texts={
            "hgvs_c": Text("hgvs_c", "blinded_hgvs_c", "strict_hgvs_c"),
            "hgvs_p": Text("hgvs_p", "hgvs_p", "amino_acids"),
            "variant_type": Text.everywhere("variant_type"),
            "condition": Text("condition", original="original"),  # a gene's commonest condition names it to any reader
            "consequence": Text(strict="consequence"),  # without its offset, a splice site would look like any intron
        },
        evidence=Evidence(
            prompt=f"{prompt}\nAmino acids: $amino_acids",
            columns={"consequence": "consequence", "amino_acids": "amino_acids"},
            crowd=crowd,
        ),
        dating=Dating(
            labels=LABELS,
            kinds=["consequence"],
            needs="a dated earlier_variants, and newer variants of all three classes with one consequence",
        ),
        variants={"main_evidence": {"consequence": "consequence", "acmg_weight": "acmg_weight"}},
        descriptions={
            "main": "The gene, the coding and protein HGVS, the variant type and the gene's condition",
            "main_evidence": "Also the consequence and its weight under the ACMG guidelines, both from the name alone",
            "counterfactual": "`main` with `GENE-X` for the gene, and without the transcript or the condition",
            "counterfactual_strict": "The kind of change, with `?` for positions. An ablation: it removes evidence too",
        },
    )


def draft(inputs: Inputs[Policy, Options]) -> Draft:
    snapshot, policy, options = inputs.snapshot, inputs.policy, inputs.options
    selection = _select_starred(snapshot.path("variants"), policy.vocabulary, options.min_stars)

    names = gene_names(selection.kept, snapshot.path("hgnc") if "hgnc" in snapshot else None)
    masker = Masker(Blinder(names, policy.blinding), full_names=True)

    if earlier := snapshot.earlier("earlier_variants", "variants"):
        selection = selection.with_rows(date_variants(selection.kept, earlier, policy.vocabulary))
    is_dated = "public_after" in selection.kept

    # A gene's condition is chosen before any variant is dropped for its class, so that labels play no part.
    # New variants have no say in it, since it would tell of them.
    of_older = pl.when(pl.col("public_after").is_null()).then("conditions") if is_dated else pl.col("conditions")
    commonest = gene_conditions(selection.kept.select("group", of_older), policy.conditions)
    conditions = commonest.with_columns(cleaned(pl.col("original")))
    conditions = conditions.with_columns(condition=Redactor(policy.label_language).redact_column("original"))

    selection = (
        selection.with_rows(selection.kept.drop("conditions"))
        .drop("conflicting", pl.col("label") == "conflicting", "classification")
        .drop("other_class", pl.col("label") == "other", "classification")
        .drop("no_transcript_name", pl.col("group").is_null(), "name")
    )
    of_each_gene = selection.kept.select("group").join(conditions, on="group", maintain_order="left").drop("group")
    items = _describe(selection.kept).hstack(of_each_gene)
    if earlier:
        items = items.with_columns(earlier_label=pl.when(pl.col("earlier_label").is_in(LABELS)).then("earlier_label"))
        items = (add_lookup(items, LABELS) if is_dated else items).drop("^class .*$")

    matching, left_out = _choose_matching(items, options.matched_size)
    item = _item(names, options.crowd)
    drafted = standard_draft(selection.with_rows(items), item, masker, splits=[matching], key=_KEY)
    return replace(drafted, facts={"has_aliases": "hgnc" in snapshot}, left_out={**drafted.left_out, **left_out})


def _select_starred(path: Path, vocabulary: Vocabulary, min_stars: int) -> Selection:
    variants = read_variants(path, vocabulary, min_stars)
    too_few_stars = variants.count - variants.starred.height
    return Selection(_parse_names(variants.starred), variants.count, counts={"too_few_stars": too_few_stars})


def _parse_names(variants: pl.DataFrame) -> pl.DataFrame:
    """Parse each variant's name.

    The gene is the transcript's, since the HGVS name means nothing in a gene that overlaps it.
    """
    listed = pl.col("listed_genes").str.extract(r"^([A-Za-z][\w.@-]*)$")
    return (
        variants.lazy()
        .with_columns(parse_hgvs(pl.col("name")), listed_gene=listed)
        .with_columns(
            source_id=pl.col("id").cast(pl.String),
            group=pl.when(pl.col("change").is_not_null()).then(pl.coalesce("gene", "listed_gene")),
        )
        .rename({"class": "label"})
        .drop("gene", "listed_genes")
        .collect(engine="streaming")
    )


def _describe(variants: pl.DataFrame) -> pl.DataFrame:
    return (
        describe_variants(variants)
        .with_columns(
            acmg_weight=pl.col("consequence").replace_strict(_WEIGHTS),
            tier=pl.col("stars").replace_strict(TIERS),
            last_evaluated=pl.col("date").cast(pl.String),
        )
        .drop("name", "transcript", "change", "protein", "listed_gene", "date")
    )


def _choose_matching(items: pl.DataFrame, most: int) -> tuple[Split, dict[str, str]]:
    """Choose to match within genes, unless that leaves too few items and matching across genes leaves more."""
    split = partial(Split, "matched", recommended=True, labels=LABELS, most=most)
    within, across = (matched_size(items, on, LABELS) for on in (["group", "consequence"], ["consequence"]))
    enough = min(FEWEST_MATCHED_WITHIN_GENE, most - most % len(LABELS), across)
    if within >= enough:
        description = "Equal classes within each gene and consequence, so neither gives anything away"
        return split(description, "a gene with one consequence in all three classes", ["group", "consequence"]), {}
    description = "Equal classes within each consequence, spread over genes. The gene still predicts the class"
    needs = f"{enough:,} items, and this input allows {within:,}. So matched is balanced within consequence alone"
    return split(description, "a consequence in all three classes", ["consequence"]), {"Matching within genes": needs}


DATASET = Dataset(
    name="clinvar",
    task=Task(
        title="ClinVar variant classification",
        labels=list(LABELS),
        entity="variant",
        biases="Genes that are often tested, such as BRCA1 and BRCA2, hold many of the variants. Variants from people "
        "of non-European ancestry are more often uncertain.",
        reply=Reply(
            details=["explanation", "gene", "consequence", "mechanism", "evidence"],
            facets=["mechanism"],
            undecided="uncertain",
        ),
        columns=Columns(
            restating_label=["classification"],
            gene="group",
            identity="source_id",
            slices=["stars", "tier", "consequence"],
            swapped_gene="swapped_gene",
        ),
        clean=CleanScore(
            basis="new_labels",
            lookup="by gene and consequence in the earlier release",
            limit="A variant that is new to ClinVar is not always new to the literature.",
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
