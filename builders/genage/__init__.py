"""GenAge: does a model organism's gene promote or limit longevity?"""

import json
from dataclasses import replace
from typing import Annotated

import polars as pl
from pydantic import Field

from bioblind._sources import GeneLookup
from bioblind._sources.genage import GENAGE, ORGANISMS, TAXA, listed_gene_ids, read_genage
from bioblind._sources.gene_ontology import ONTOLOGY, OntologyFile
from bioblind._sources.ncbi_gene import (
    GENE2GO,
    GENE_LISTS,
    GENE_RECORDS,
    read_bulk_records,
    read_gene_list,
    read_gene_records,
)
from bioblind.authoring import (
    COARSE_PAIR,
    CROWD,
    Blinder,
    BlindingPolicy,
    Checks,
    Columns,
    CrowdSize,
    Dataset,
    Draft,
    Evidence,
    FunctionTerms,
    Identity,
    InputError,
    Inputs,
    Item,
    LabelLanguagePolicy,
    Masker,
    Method,
    Redactor,
    Reply,
    Selection,
    Snapshot,
    Split,
    Strict,
    Task,
    Text,
    read_template,
    redacted_share,
    standard_draft,
    word_count,
)
from bioblind.builders.genage.descriptions import blind_descriptions, describe_genes, list_names, propagate_functions
from bioblind.builders.shared import bundled_card, bundled_lexicon, bundled_policy, bundled_suite

_PROMPT = read_template(__package__)
_MATCHED = Split(
    "matched",
    "Equal numbers of pro- and anti-longevity genes within each organism, so the organism gives nothing away",
    needs="an organism with genes of both classes",
    matched_on=["organism"],
    recommended=True,
    labels=["pro_longevity", "anti_longevity"],
)
_KEY = ["gene", "organism", "swapped_gene", "swapped_item_id", "lookalike", "family"]

LABELS = {"Pro-Longevity": "pro_longevity", "Anti-Longevity": "anti_longevity", "Unclear": "unclear"}

REASONS = {
    "no_entrez_id": "GenAge gives no Entrez id",
    "no_gene_record": "The snapshot has no NCBI record of the gene",
    "no_function_terms": "The gene has no GO molecular function term",
    "sparse_text": "The description has too few words",
    "high_redaction_density": "Too much of the description was redacted",
    "leak_after_redaction": "A listed term survived redaction inside another word",
    "other_label": "The label is not one of the three",
    "root_term_only": "The only function term is GO's root, which means that nothing is known",
    "conflicting_labels": "GenAge lists the Entrez id under different labels",
    "duplicate": "An earlier row has the same Entrez id and label",
    "other_organism": "The NCBI record is of another organism's gene",
}

_RECORDS = replace(GENE_RECORDS, fetch=GeneLookup(listed_in=GENAGE.role, gene_ids=listed_gene_ids))


class Filters(Strict):
    min_words: Annotated[int, Field(ge=0)] = 5
    max_redacted_share: Annotated[float, Field(ge=0, le=1)] = 0.3


class Policy(Strict):
    label_language: LabelLanguagePolicy
    filters: Filters = Filters()
    blinding: BlindingPolicy = BlindingPolicy()


class Options(Strict):
    crowd: CrowdSize = CROWD


def draft(inputs: Inputs[Policy, Options]) -> Draft:
    snapshot, policy = inputs.snapshot, inputs.policy
    ontology = OntologyFile(snapshot.path("ontology")) if "ontology" in snapshot else None
    ontology_names = ontology.names_with(policy.label_language.ontology_keywords) if ontology else []
    redactor = Redactor(policy.label_language, ontology_names)

    rows = describe_genes(_read_genes(snapshot), redactor)
    selection = _drop_unusable_labels(_drop_unusable_texts(Selection.of(rows), policy.filters))

    names, functions = list_names(selection.kept), FunctionTerms(ontology)
    masker = Masker(Blinder(names, policy.blinding), redactor)
    items = propagate_functions(blind_descriptions(selection.kept, masker), functions, masker)
    catalogue = _catalogue(snapshot, rows)
    item = Item(
        prompt=_PROMPT,
        identity=Identity(
            key="group", symbol="gene", names=names, full_name="name", pool="organism", catalogue=catalogue
        ),
        texts={
            "organism": Text.everywhere("organism"),
            "description": Text("description", "blinded_description", "blinded_functions", original="original"),
        },
        evidence=Evidence(
            prompt=_PROMPT.replace("\nOrganism:", "\nName: $name\nOrganism:"),
            columns={"organism": "organism", "description": "propagated_functions"},
            crowd=inputs.options.crowd,
            describe_list=functions.worded,
        ),
        descriptions={
            "main": "The symbol, the organism, and the names and molecular functions with lifespan language redacted",
            "counterfactual_strict": "Only the organism and the function terms. An ablation: it removes evidence too",
        },
    )
    drafted = standard_draft(selection.with_rows(items), item, masker, splits=[_MATCHED], key=_KEY)
    return replace(drafted, facts={"ontology_names": len(ontology_names)})


def _catalogue(snapshot: Snapshot, rows: pl.DataFrame) -> pl.DataFrame | None:
    """List the organisms' genes, and mark those that GenAge has under any label, by id or by symbol."""
    if "gene_info" not in snapshot:
        return None
    genes = read_gene_list(snapshot.paths("gene_info"), list(ORGANISMS))
    ids = pl.concat([rows["group"], rows["gene_id"].cast(pl.String)])
    symbols = rows.select(pl.format("{} {}", "organism", "gene")).to_series()
    symbol = pl.format("{} {}", pl.col("taxon").replace_strict(ORGANISMS), "symbol")
    return genes.with_columns(is_listed=pl.col("gene").is_in(ids.implode()) | symbol.is_in(symbols.implode()))


def _read_genes(snapshot: Snapshot) -> pl.DataFrame:
    table = read_genage(snapshot.path("genage")).rename({"symbol": "gene"})
    has_bulk_files = "gene_info" in snapshot and "gene2go" in snapshot
    if "gene_records" in snapshot and has_bulk_files:
        raise InputError("Both gene_records and gene_info with gene2go were given. Keep one of the two.")
    if "gene_records" in snapshot:
        records = read_gene_records(snapshot.paths("gene_records"))
    elif has_bulk_files:
        records = read_bulk_records(snapshot.paths("gene_info"), snapshot.paths("gene2go"), table["gene_id"])
    else:
        raise InputError(
            "GenAge needs the role gene_records, or both gene_info and gene2go. "
            "Add them to the snapshot, or give them with --source ROLE=FILE."
        )
    genes = table.join(records.with_columns(has_record=True), on="gene_id", how="left", maintain_order="left")
    return genes.with_columns(
        label=pl.col("influence").replace_strict(LABELS, default=None),
        group=pl.coalesce("current_id", "gene_id").cast(pl.String),
    )


def _drop_unusable_texts(selection: Selection, filters: Filters) -> Selection:
    density = redacted_share("original", "description")
    return (
        selection.drop("no_entrez_id", pl.col("gene_id").is_null())
        .drop("no_gene_record", pl.col("has_record").is_null(), "group")
        .drop("no_function_terms", pl.col("go_function").list.len() == 0)
        .drop("sparse_text", word_count("original") < filters.min_words, "original")
        .drop("high_redaction_density", density > filters.max_redacted_share, "description")
        .drop("leak_after_redaction", pl.col("leftover").is_not_null(), "leftover")
    )


def _drop_unusable_labels(selection: Selection) -> Selection:
    of_record = pl.col("tax_id").replace_strict(ORGANISMS, default=None)
    # If neither the organism nor the taxon is one that we know, nothing shows that they differ.
    comparable = pl.col("tax_id").is_not_null() & (of_record.is_not_null() | pl.col("organism").is_in(list(TAXA)))
    return (
        selection.drop("other_label", pl.col("label").is_null(), "influence")
        .drop("root_term_only", pl.col("functions") == "")
        .drop("conflicting_labels", pl.col("label").n_unique().over("group") > 1, "group")
        .drop("duplicate", ~pl.col("group").is_first_distinct(), "group")
        .drop("other_organism", comparable & of_record.ne_missing(pl.col("organism")), pl.format("taxon {}", "tax_id"))
    )


DATASET = Dataset(
    name="genage",
    task=Task(
        title="GenAge longevity genes",
        labels=list(LABELS.values()),
        without_clean_score="GenAge's labels are older than today's models: its newest gene was reported in 2018.",
        biases="Most genes are the worm's or yeast's, and come from screens that look for longer life. A gene with no "
        "effect is never listed, and a label may rest on one study.",
        reply=Reply(
            details=["mechanism"],
            facets=["mechanism"],
            undecided="unclear",
            tool=json.loads(read_template(__name__, "tool.json")),
        ),
        columns=Columns(gene="group", slices=["organism"], swapped_gene="swapped_gene"),
        recall=COARSE_PAIR,
        measure="swap",
    ),
    method=Method(
        sources=[GENAGE, _RECORDS, *GENE_LISTS, GENE2GO, ONTOLOGY],
        draft=draft,
        policy=bundled_policy("genage.toml", Policy),
        options=Options,
        reasons=REASONS,
    ),
    checks=Checks(
        lexicon=bundled_lexicon("genage.txt"),
        questions=bundled_suite("genage.questions.json"),
        answers=bundled_suite("genage.answers.json"),
        baselines=["organism"],
        legitimate={"gene_mask": "Whether NCBI's names repeat the symbol follows the organism, as the label does."},
    ),
    card=bundled_card("genage.md"),
)
