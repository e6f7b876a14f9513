"""From annotated genes to four-option questions."""

from functools import partial

import polars as pl
from pydantic import JsonValue

from bioblind._core.backlog import Backlog
from bioblind._core.frames import lists_of
from bioblind._core.hashing import text_hash
from bioblind._core.progress import log
from bioblind._core.sharing import prepare_to_share
from bioblind._core.threads import both, in_background
from bioblind._dataset.declaration import Draft, Inputs, NoOptions
from bioblind._sources.gene_ontology import Ontology
from bioblind._sources.hgnc import names_of
from bioblind.builders.go.distractors import WRONG_OPTIONS, Question, deal_wrong_options
from bioblind.builders.go.masking import blinded_as_written, with_masked_texts
from bioblind.builders.go.tables import GO_TABLES
from bioblind.builders.shared.annotations import Annotations, annotations_of, label_pairs
from bioblind.builders.shared.human_genes import (
    NO_ENTREZ_ID,
    PROVENANCE_TITLE,
    exposure_columns,
    genes_and_ontology,
    provenance_table,
    with_entrez_id,
)
from bioblind.builders.shared.term_policy import TermPolicy
from bioblind.redaction.blinding import Blinder
from bioblind.redaction.swapping import swapped_symbols

LETTERS = ("A", "B", "C", "D")

REASONS = {
    **NO_ENTREZ_ID,
    "no_usable_term": "The gene has no label term, or only terms that name it",
    "no_wrong_options": "Three unrelated terms that the gene lacks could not be found",
}


def draft(inputs: Inputs[TermPolicy, NoOptions]) -> Draft:
    snapshot, policy = inputs.snapshot, inputs.policy
    prepare_to_share(__name__)
    genes, ontology = genes_and_ontology(snapshot)

    def annotations_in(role: str) -> Annotations:
        return annotations_of(genes, snapshot.path(role), ontology)

    annotations, earlier = both(
        lambda: annotations_in("annotations"),
        lambda: annotations_in("earlier_annotations") if "earlier_annotations" in snapshot else None,
    )
    labels = label_pairs(annotations, policy.terms.min_genes, policy.terms.max_genes).with_columns(gained=False)
    facts: dict[str, JsonValue] = {
        "terms": labels["term"].n_unique(),
        "pairs": labels.height,
        "annotations": dict(annotations.counts),
        "first_studied": None,
    }
    if earlier:
        labels = _with_gains(labels, earlier)
        facts["first_studied"] = len(set(annotations.studied) - set(earlier.studied))

    log.info("Choosing options")
    names = names_of(genes.with_columns(gene="source_id"))
    exposure = in_background(partial(exposure_columns, snapshot))  # choosing answers leaves a core free
    blinder = Blinder(names, policy.blinding, inputs.rules)
    with Backlog() as backlog:
        blinded = blinded_as_written(genes, blinder, backlog)
        answers = _answers(labels, ontology, blinder)
        genes = genes.with_columns(**exposure.result(), in_described=pl.col("summary") != "")
        selection = with_entrez_id(genes.join(answers, on="gene_id", how="left", maintain_order="left"))
        selection = selection.drop("no_usable_term", pl.col("term").is_null(), "symbol")
        selection = selection.with_rows(_with_options(selection.kept, annotations, labels, ontology, blinder))
        selection = selection.drop("no_wrong_options", pl.col("option_terms").list.len() <= WRONG_OPTIONS, "symbol")
        log.info("Redacting and blinding")
        selection = selection.with_rows(with_masked_texts(selection.kept, blinded(), ontology, blinder, inputs.rules))
    tables = {PROVENANCE_TITLE: provenance_table(genes)}
    return Draft(selection, GO_TABLES, names, partial(_arrange, blinder=blinder), {**facts, "tables": dict(tables)})


def _with_gains(labels: pl.DataFrame, earlier: Annotations) -> pl.DataFrame:
    """A pair is gained if it is experimental now, had no reviewed evidence then, and its gene no experiment at all."""
    known = earlier.of_unstudied_genes().pairs.filter("reviewed").select("gene_id", "term", known=True)
    return labels.join(known, on=["gene_id", "term"], how="left").with_columns(
        gained=pl.col("experimental") & pl.col("known").is_null() & ~pl.col("gene_id").is_in(earlier.studied.implode())
    )


def _names_the_gene(blinder: Blinder, gene: str, term_name: str) -> bool:
    """Such a term is no fair option: it is the answer to anyone who sees the name, or who sees it masked."""
    return blinder.blind(gene, term_name, full_names=True) != term_name


def _answers(labels: pl.DataFrame, ontology: Ontology, blinder: Blinder) -> pl.DataFrame:
    """Each gene is asked about one of its terms, chosen by hash: a gained one, if it has any."""
    term = pl.col("term").cast(pl.String)
    choices = labels.group_by("gene_id").agg(gained=term.filter("gained").sort(), terms=term.sort())
    answers = []
    for gene_id, gained, terms in choices.iter_rows():
        start = int(text_hash("answer", str(gene_id))[:12], 16)
        turns = (pool[(start + step) % len(pool)] for pool in (gained, terms) for step in range(len(pool)))
        fair = next((t for t in turns if not _names_the_gene(blinder, str(gene_id), ontology.terms[t].name)), None)
        answers.append((gene_id, fair, fair in gained))
    return pl.DataFrame(answers, {"gene_id": pl.Int64, "term": pl.String, "in_recent": pl.Boolean}, orient="row")


def _with_options(
    genes: pl.DataFrame, annotations: Annotations, labels: pl.DataFrame, ontology: Ontology, blinder: Blinder
) -> pl.DataFrame:
    sizes: dict[str, int] = dict(labels.select("term", "genes").unique().rows())
    holders = annotations.pairs.filter(pl.col("term").is_in(list(sizes))).group_by("term").agg("gene_id")
    held_by = {term: set(gene_ids) for term, gene_ids in holders.iter_rows()}

    def is_wrong(gene_id: int, term: str) -> bool:
        return gene_id not in held_by[term] and not _names_the_gene(blinder, str(gene_id), ontology.terms[term].name)

    rows = genes.select("gene_id", "term", "in_described", "in_understudied", "in_recent").iter_rows()
    questions = [Question(str(gene), term, tuple(splits), partial(is_wrong, gene)) for gene, term, *splits in rows]
    deal_wrong_options(questions, ontology)
    options = [sorted([q.answer, *q.wrong], key=partial(text_hash, "letter", q.gene)) for q in questions]
    return genes.with_columns(
        lists_of("option_terms", options),
        lists_of("options", [[ontology.terms[term].name for term in four] for four in options]),
        lists_of("option_sizes", [[sizes[term] for term in four] for four in options], pl.Int64),
        pl.Series(
            "label", [LETTERS[four.index(q.answer)] for q, four in zip(questions, options, strict=True)], pl.String
        ),
        pl.Series("aspect", [ontology.terms[q.answer].aspect for q in questions], pl.String),
    )


def _arrange(items: pl.DataFrame, blinder: Blinder) -> pl.DataFrame:
    swapped = swapped_symbols(items, "source_id", "symbol", lambda gene, symbol: blinder.blind(gene, symbol) == symbol)
    return items.with_columns(swapped, gene="symbol")
