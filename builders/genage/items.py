"""From GenAge's rows to items."""

from typing import Annotated

import polars as pl
from pydantic import Field

from bioblind._core.errors import InputError
from bioblind._core.settings import Strict
from bioblind._core.threads import both
from bioblind._dataset.declaration import Draft, Inputs
from bioblind._dataset.matching import matched
from bioblind._dataset.selection import Selection
from bioblind._snapshots.pinning import Snapshot
from bioblind._sources.genage import TAXA, read_genage
from bioblind._sources.gene_ontology import OntologyFile
from bioblind._sources.ncbi_gene import read_bulk_records, read_gene_records
from bioblind.builders.genage.descriptions import blinded, described, listed_names, with_widened_functions
from bioblind.builders.genage.tables import genage_tables
from bioblind.redaction.blinding import Blinder
from bioblind.redaction.crowds import CROWD, CrowdSize, shared_evidence
from bioblind.redaction.function_terms import FunctionTerms
from bioblind.redaction.label_language import Redactor, redacted_share, word_count
from bioblind.redaction.policy import BlindingPolicy, LabelLanguagePolicy
from bioblind.redaction.swapping import draw_swaps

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
    snapshot, policy, rules = inputs.snapshot, inputs.policy, inputs.rules
    ontology = OntologyFile(snapshot.path("ontology")) if "ontology" in snapshot else None
    ontology_names, genes = both(
        lambda: ontology.names_with(policy.label_language.ontology_keywords) if ontology else [],
        lambda: _genes(snapshot),
    )
    redactor = Redactor(policy.label_language, ontology_names)

    rows = described(genes, redactor)
    selection = _with_one_label_each(_with_usable_text(Selection.of(rows), policy.filters))

    names = listed_names(selection.kept, rules)
    blinder = Blinder(names, policy.blinding, rules)
    items = blinded(selection.kept, blinder, redactor, rules)
    functions = FunctionTerms(ontology if rules.has_crowds else None)
    items = with_widened_functions(items, functions, blinder, redactor)

    def arrange(items: pl.DataFrame) -> pl.DataFrame:
        shared = shared_evidence(items, "group", ["organism", "widened_functions"], inputs.options.crowd)
        return _with_swaps(items.hstack(shared), blinder, redactor).with_columns(
            shared_description=functions.worded("shared_widened_functions"),
            in_matched=matched(items, ["organism"], ["pro_longevity", "anti_longevity"]),
        )

    tables = genage_tables(rules, inputs.options.crowd)
    return Draft(selection.with_rows(items), tables, names, arrange, {"ontology_names": len(ontology_names)})


def _genes(snapshot: Snapshot) -> pl.DataFrame:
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


def _with_usable_text(selection: Selection, filters: Filters) -> Selection:
    density = redacted_share("original", "description")
    return (
        selection.drop("no_entrez_id", pl.col("gene_id").is_null())
        .drop("no_gene_record", pl.col("has_record").is_null(), "group")
        .drop("no_function_terms", pl.col("go_function").list.len() == 0)
        .drop("sparse_text", word_count("original") < filters.min_words, "original")
        .drop("high_redaction_density", density > filters.max_redacted_share, "description")
        .drop("leak_after_redaction", pl.col("leftover").is_not_null(), "leftover")
    )


def _with_one_label_each(selection: Selection) -> Selection:
    species = {taxon: organism for organism, taxa in TAXA.items() for taxon in taxa}
    of_record = pl.col("tax_id").replace_strict(species, default=None)
    # If neither the organism nor the taxon is one that we know, nothing shows that they differ.
    comparable = pl.col("tax_id").is_not_null() & (of_record.is_not_null() | pl.col("organism").is_in(list(TAXA)))
    return (
        selection.drop("other_label", pl.col("label").is_null(), "influence")
        .drop("root_term_only", pl.col("functions") == "")
        .drop("conflicting_labels", pl.col("label").n_unique().over("group") > 1, "group")
        .drop("duplicate", ~pl.col("group").is_first_distinct(), "group")
        .drop("other_organism", comparable & of_record.ne_missing(pl.col("organism")), pl.format("taxon {}", "tax_id"))
    )


def _with_swaps(items: pl.DataFrame, blinder: Blinder, redactor: Redactor) -> pl.DataFrame:
    def suits(gene: str, symbol: str) -> bool:
        return blinder.blind(gene, symbol) == symbol == redactor.redact(symbol)

    swaps = draw_swaps(items.select(gene="group", symbol="gene", pool="organism"), suits)
    items = items.join(swaps, left_on="group", right_on="gene", how="left", maintain_order="left")
    return items.with_columns(
        swapped_item_id=pl.col("donor").replace_strict(items["group"], items["item_id"], default=None)
    )
