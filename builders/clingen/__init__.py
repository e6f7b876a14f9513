"""ClinGen: does a variant's class follow from an expert panel's evidence, once a passage is withheld?"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from bioblind._sources.clingen import CURATIONS, read_curations
from bioblind._sources.hgnc import HGNC, OTHER_NAMES, names_of, read_hgnc
from bioblind.authoring import (
    GENE_MASK,
    VARIANT_MASK,
    Blinder,
    BlindingPolicy,
    Checks,
    CleanScore,
    Columns,
    Config,
    Dataset,
    Draft,
    Inputs,
    Method,
    NoOptions,
    Reply,
    Selection,
    Split,
    Strict,
    Tables,
    Task,
    cleaned,
    lists_of,
    own_changes,
    read_template,
)
from bioblind.builders.clingen.criteria import (
    BENIGN,
    LABELS,
    PATHOGENIC,
    UNCERTAIN,
    panel_class,
    parse_criteria,
    points_table,
    total,
)
from bioblind.builders.clingen.entries import SCHEMA, Curation
from bioblind.builders.clingen.pairs import arrange_pairs, choose_pairs
from bioblind.builders.clingen.passages import Passage, UncutError, WordingPolicy, cut
from bioblind.builders.shared import bundled_card, bundled_lexicon, bundled_policy, bundled_suite

CLASSES = {
    "pathogenic": PATHOGENIC,
    "likely pathogenic": PATHOGENIC,
    "uncertain significance": UNCERTAIN,
    "likely benign": BENIGN,
    "benign": BENIGN,
}

REASONS = {
    "retracted": "The panel has retracted the record",
    "superseded": "The variant has a later record",
    "other_class": "The class is not one of the five",
    "incomplete": "The record has no gene, no summary or no criterion that is met",
    "unknown_code": "A code or its strength is unknown, or one kind of evidence is counted twice",
    "points_disagree": "The points do not give the panel's class",
    "not_one_passage": "A criterion has no passage of its own, or has several",
    "verdict_remains": "A code, a strength, points or a conclusion could not be taken out of a passage",
    "refers_back": "A passage needs a sentence that is not shown",
    "evidence_unstated": "A passage does not say what its criterion is about",
}

_PROMPT = read_template(__package__).replace("$kinds", points_table())
_FAR = 3

TABLES = Tables(
    configs=[
        Config(
            "main",
            "main",
            "The gene, the variant, the inheritance and the panel's evidence, without its codes and conclusions",
            {name: pl.col(name) for name in ("gene", "variant", "inheritance", "evidence")},
            _PROMPT,
        ),
        Config(
            "counterfactual",
            "blinded",
            f"`main` with `{GENE_MASK}` and `{VARIANT_MASK}` for their names, and without accessions or ids",
            {
                "gene": pl.lit(GENE_MASK),
                "variant": pl.lit(VARIANT_MASK),
                "inheritance": pl.col("inheritance"),
                "evidence": pl.col("blinded"),
            },
            _PROMPT,
        ),
    ],
    splits=[
        Split(
            "pairs",
            "Each variant twice, less one passage: without one its class stands, and without the other it is uncertain",
            needs="variants that have both a spare and a decisive passage",
            recommended=True,
        )
    ],
    key=["record", "pair", "recorded_label", "points", "distance", "follows_prompt", "panel", "lookup", "public_after"],
)


class Policy(Strict):
    wording: WordingPolicy
    blinding: BlindingPolicy = BlindingPolicy()


def draft(inputs: Inputs[Policy, NoOptions]) -> Draft:
    snapshot, policy = inputs.snapshot, inputs.policy
    selection = _select_current(snapshot.path("curations"))
    named_in = selection.kept.select(
        pl.concat_str("variant", "expressions", separator=", ", ignore_nulls=True), "summary"
    )
    selection = selection.with_columns(names=lists_of("names", [own_changes(*row) for row in named_in.rows()]))
    selection, passages = _cut_summaries(selection, policy.wording)

    records = selection.kept
    gene_names = _gene_names(records, snapshot.path("hgnc") if "hgnc" in snapshot else None)
    blinder = Blinder(gene_names, policy.blinding)

    curations = (Curation.of(row, passages[row["record"]], blinder) for row in records.iter_rows(named=True))
    entries = pl.DataFrame([entry for curation in curations for entry in curation.entries()], SCHEMA)
    entries = entries.join(_shared_columns(records), on="record", maintain_order="left")
    chosen = choose_pairs(entries.drop_nulls("pair"))["pair"]
    items = entries.filter(pl.col("pair").is_null() | pl.col("pair").is_in(chosen.implode())).with_columns(
        distance=pl.when(pl.col("margin") < _FAR).then(pl.col("margin").cast(pl.String)).otherwise(pl.lit(f"{_FAR}+"))
    )

    halves = items.height - records.height
    facts = {"records": selection.read, "halves": halves, "has_aliases": "hgnc" in snapshot}
    selection = replace(selection, kept=items, read=selection.read + halves)
    return Draft(selection, TABLES, _names_to_scan(records, gene_names), arrange_pairs, facts)


def _select_current(path: Path) -> Selection:
    """Keep each variant's latest record, if it is complete."""
    records = read_curations(path).sort("published", "record", descending=True, nulls_last=True)
    records = records.with_columns(
        cleaned(pl.col("summary").str.replace_all("\x1a+", "\N{REPLACEMENT CHARACTER}")),
        source_id="record",
        group="gene",
        recorded_label=pl.col("assertion").str.to_lowercase().replace_strict(CLASSES, default=None),
    )
    is_incomplete = pl.col("gene").is_null() | pl.col("summary").is_null() | (pl.col("codes").list.len() == 0)
    is_repeated = (
        ~pl.coalesce("allele", "record").is_first_distinct() | ~pl.struct("gene", "variant").is_first_distinct()
    )
    return (
        Selection.of(records)
        .drop("retracted", pl.col("retracted"))
        .drop("superseded", is_repeated, "variant")
        .drop("other_class", pl.col("recorded_label").is_null(), "assertion")
        .drop("incomplete", is_incomplete)
    )


def _cut_summaries(selection: Selection, policy: WordingPolicy) -> tuple[Selection, dict[str, list[Passage]]]:
    """Cut each record into passages, or drop it with the reason why it cannot be."""
    passages, faults = {}, []
    for row in selection.kept.iter_rows(named=True):
        try:
            passages[row["record"]] = _passages_of(row, policy)
            faults.append((None, None))
        except UncutError as error:
            faults.append(error.args)
    found = pl.DataFrame(faults, {"fault": pl.String, "detail": pl.String}, orient="row")
    selection = selection.with_rows(selection.kept.hstack(found))
    for reason in REASONS:
        selection = selection.drop(reason, pl.col("fault") == reason, "detail")
    return selection, passages


def _passages_of(row: dict[str, Any], policy: WordingPolicy) -> list[Passage]:
    if (criteria := parse_criteria(row["codes"])) is None:
        raise UncutError("unknown_code", ", ".join(row["codes"]))
    if panel_class(criteria) != row["recorded_label"]:
        raise UncutError("points_disagree", f"{row['assertion']} at {total(criteria)}")
    return cut(row["summary"], criteria, row["names"], policy)


def _shared_columns(records: pl.DataFrame) -> pl.DataFrame:
    """Choose the columns that are the same for a record's whole entry and its halves."""
    return records.select(
        "record",
        "group",
        "gene",
        "variant",
        "panel",
        "recorded_label",
        inheritance=pl.col("inheritance").str.replace_all(r" inheritance| \(HP:\d+\)", "").fill_null(""),
        public_after=pl.col("published").dt.offset_by("-1d").cast(pl.String),
    )


def _gene_names(records: pl.DataFrame, hgnc_file: Path | None) -> pl.DataFrame:
    genes = records.select("gene").unique()
    own = genes.with_columns(name="gene", is_symbol=True)
    if hgnc_file is None:
        return own
    listed = genes.join(read_hgnc(hgnc_file, OTHER_NAMES).with_columns(gene="symbol"), on="gene")
    return pl.concat([own, names_of(listed)]).unique()


def _names_to_scan(records: pl.DataFrame, gene_names: pl.DataFrame) -> pl.DataFrame:
    """List under each record its gene's names and its variant's. Another variant of that gene may be named."""
    of_genes = records.select("record", "gene").join(gene_names, on="gene").select("record", "name", "is_symbol")
    of_variants = records.select("record", name="names", is_symbol=True).explode("name").drop_nulls()
    return pl.concat([of_genes, of_variants]).rename({"record": "gene"})


DATASET = Dataset(
    name="clingen",
    task=Task(
        title="ClinGen evidence pairs",
        labels=list(LABELS),
        entity="variant",
        use="Testing whether a model's class follows from the evidence that it is given. It is not for training.",
        biases="A few panels and genes hold most of the variants, and panels that write in a regular style are "
        "over-represented.",
        personal_information="The evidence describes unnamed patients and families, as ClinGen publishes it.",
        reply=Reply(details=["explanation", "criteria"], undecided=UNCERTAIN),
        columns=Columns(gene="record", identity="record", slices=["recorded_label", "panel", "distance"]),
        clean=CleanScore(
            basis="pairs",
            lookup="on the kinds of evidence (cross-validated by gene)",
            limit="A model that remembers a panel's whole record could get every pair.",
        ),
    ),
    method=Method(
        sources=[CURATIONS, HGNC],
        draft=draft,
        policy=bundled_policy("clingen.toml", Policy),
        options=NoOptions,
        reasons=REASONS,
    ),
    checks=Checks(
        lexicon=bundled_lexicon("clingen.txt"),
        questions=bundled_suite("clingen.questions.json"),
        answers=bundled_suite("clingen.answers.json"),
        baselines=["recorded_label", "panel"],
        legitimate={
            "label_in_text": "Another variant's class is evidence, as in 'in trans with a pathogenic variant'.",
            "gene_mask": "Some kinds of evidence name the gene, and others do not. Pairs are checked for this.",
        },
    ),
    card=bundled_card("clingen.md"),
)
