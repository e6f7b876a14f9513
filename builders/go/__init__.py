"""The Gene Ontology: which of four terms is a human gene annotated with?"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import polars as pl
from pydantic import JsonValue

from bioblind._sources.gene_ontology import Ontology, read_ontology
from bioblind._sources.go_annotations import DATED_ANNOTATIONS, EARLIER_ANNOTATIONS
from bioblind._sources.hgnc import names_of
from bioblind.authoring import (
    Blinder,
    Checks,
    CleanScore,
    Columns,
    Dataset,
    Dating,
    Draft,
    Identity,
    Inputs,
    Item,
    Masker,
    Method,
    NoOptions,
    OptionRedactor,
    Split,
    Task,
    Text,
    lists_of,
    log,
    read_template,
    standard_draft,
    text_hash,
)
from bioblind.builders.go.dating import EarlierAnnotations, date_pairs, nearest_options, read_earlier
from bioblind.builders.go.distractors import WRONG_OPTIONS, Question, deal_wrong_options
from bioblind.builders.shared import bundled_card, bundled_lexicon, bundled_policy, bundled_suite
from bioblind.builders.shared.annotations import Annotations, TermPolicy, annotations_of, label_pairs
from bioblind.builders.shared.human_genes import (
    HUMAN_GENE_SOURCES,
    NO_ENTREZ_ID,
    PROVENANCE_TITLE,
    UNDERSTUDIED,
    provenance_table,
    universe,
    with_entrez_id,
    with_exposure,
)

LETTERS = ("A", "B", "C", "D")

REASONS = {
    **NO_ENTREZ_ID,
    "no_usable_term": "The gene has no label term, or only terms that name it",
    "no_wrong_options": "Three unrelated terms that the gene lacks could not be found",
}

_SPLITS = [
    Split("described", "Genes with a curated summary", "a curated summary", recommended=True),
    UNDERSTUDIED,
]
_KEY = [
    *("gene", "term", "aspect", "option_terms", "option_sizes"),
    *("articles", "exposure", "provenance", "by_similarity", "swapped_gene"),
]


def _item(names: pl.DataFrame) -> Item:
    return Item(
        prompt=read_template(__package__),
        identity=Identity(key="source_id", symbol="gene", names=names),
        texts={
            "name": Text("redacted_name", "blinded_name", original="name"),
            "summary": Text("redacted_summary", "blinded_summary", "nameless_summary", original="summary"),
            "options": Text.everywhere("options"),
        },
        context=["options"],
        dating=Dating(labels=LETTERS, kinds=["aspect"], needs="a dated earlier_annotations, and terms gained since"),
        symbol_only=True,
        strict_hides_full_name=True,
        descriptions={
            "main": "The gene's symbol, name and curated summary, with all four options redacted from them",
            "counterfactual_strict": "Only the summary, with full names masked too. An ablation: it loses evidence",
        },
    )


def draft(inputs: Inputs[TermPolicy, NoOptions]) -> Draft:
    snapshot, policy = inputs.snapshot, inputs.policy
    genes = with_exposure(universe(snapshot), snapshot).with_columns(
        gene="symbol", in_described=pl.col("summary") != ""
    )
    ontology = read_ontology(snapshot.path("ontology"))
    annotations = annotations_of(genes, snapshot.path("annotations"), ontology)
    earlier = read_earlier(genes, snapshot.earlier("earlier_annotations", "annotations"), annotations)
    labels = date_pairs(label_pairs(annotations, policy.terms.min_genes, policy.terms.max_genes), earlier)
    facts: dict[str, JsonValue] = {
        "terms": labels["term"].n_unique(),
        "pairs": labels.height,
        "annotations": dict(annotations.counts),
    }

    log.info("Choosing options")
    names = names_of(genes.with_columns(gene="source_id"))
    blinder = Blinder(names, policy.blinding)
    # A term that names the gene is no fair option: it is the answer to anyone who sees the name, or sees it masked.
    masker = Masker(blinder, full_names=True)
    answers = _choose_answers(labels, ontology, masker)
    selection = with_entrez_id(genes.join(answers, on="gene_id", how="left", maintain_order="left"))
    selection = selection.drop("no_usable_term", pl.col("term").is_null(), "symbol")
    selection = selection.with_rows(_add_options(selection.kept, annotations, labels, ontology, masker))
    selection = selection.drop("no_wrong_options", pl.col("option_terms").list.len() <= WRONG_OPTIONS, "symbol")

    selection = selection.with_rows(_add_dates(selection.kept, earlier, ontology))

    log.info("Redacting and blinding")
    selection = selection.with_rows(mask_texts(selection.kept, ontology, blinder))
    drafted = standard_draft(selection, _item(names), Masker(blinder), splits=_SPLITS, key=_KEY)
    return replace(drafted, facts={**facts, "tables": {PROVENANCE_TITLE: provenance_table(genes)}})


def _choose_answers(labels: pl.DataFrame, ontology: Ontology, masker: Masker) -> pl.DataFrame:
    """Choose the term to ask each gene about, by hash: one of its newest, if it has new ones."""
    term, public_after = pl.col("term").cast(pl.String), pl.col("public_after")
    choices = labels.group_by("gene_id").agg(
        newest=term.filter(public_after == public_after.max()).sort(), terms=term.sort()
    )
    answers = []
    for gene_id, newest, terms in choices.iter_rows():
        start = int(text_hash("answer", str(gene_id))[:12], 16)
        turns = (pool[(start + step) % len(pool)] for pool in (newest, terms) for step in range(len(pool)))
        answers.append(
            (gene_id, next((t for t in turns if not masker.needs_mask(str(gene_id), ontology.terms[t].name)), None))
        )
    chosen = pl.DataFrame(answers, {"gene_id": pl.Int64, "term": pl.String}, orient="row")
    return chosen.join(labels.select("gene_id", term, public_after, "was_label"), on=["gene_id", "term"], how="left")


def _add_dates(items: pl.DataFrame, earlier: Sequence[EarlierAnnotations], ontology: Ontology) -> pl.DataFrame:
    """Add what `Dating` needs, now that each gene has its options."""
    if not earlier:
        return items.drop("public_after")
    places = pl.Series(nearest_options(items, earlier, ontology), dtype=pl.UInt32)
    return items.with_columns(
        earlier_label=pl.when("was_label").then("label"), lookup=pl.Series(LETTERS).gather(places)
    )


def _add_options(
    genes: pl.DataFrame, annotations: Annotations, labels: pl.DataFrame, ontology: Ontology, masker: Masker
) -> pl.DataFrame:
    sizes: dict[str, int] = dict(labels.select("term", "genes").unique().rows())
    holders = annotations.pairs.filter(pl.col("term").is_in(list(sizes))).group_by("term").agg("gene_id")
    held_by = {term: set(gene_ids) for term, gene_ids in holders.iter_rows()}

    def is_wrong(gene_id: int, term: str) -> bool:
        return gene_id not in held_by[term] and not masker.needs_mask(str(gene_id), ontology.terms[term].name)

    rows = genes.select("gene_id", "term", "in_described", "in_understudied", "public_after", "was_label").iter_rows()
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


def mask_texts(items: pl.DataFrame, ontology: Ontology, blinder: Blinder) -> pl.DataFrame:
    """Add each gene's name and summary with its options redacted, and then with its identity blinded."""
    offered = items["option_terms"].explode().drop_nulls().unique()
    redactor = OptionRedactor({term: (ontology.terms[term].name, ontology.terms[term].synonyms) for term in offered})

    def masked(gene: str, name: str, summary: str, options: list[str]) -> dict[str, str]:
        name, summary = redactor.redact(name, options), redactor.redact(summary, options)
        return {
            "redacted_name": name,
            "redacted_summary": summary,
            # Without its member, a name may spell an option: "interleukin 6 receptor" becomes "interleukin receptor".
            "blinded_name": redactor.redact(blinder.blind_name(gene, name), options),
            "blinded_summary": redactor.redact(blinder.blind(gene, summary), options),
            "nameless_summary": blinder.blind(gene, summary, full_names=True),
        }

    texts = [masked(*row) for row in items.select("source_id", "name", "summary", "option_terms").iter_rows()]
    return items.hstack(pl.DataFrame(texts))


DATASET = Dataset(
    name="go",
    task=Task(
        title="Gene Ontology gene-function questions",
        labels=list(LETTERS),
        clean=CleanScore(
            basis="new_labels",
            lookup="of the option nearest to the gene's earlier terms",
            limit="An annotation that is new to the Gene Ontology often rests on an older paper.",
        ),
        columns=Columns(
            gene="source_id",
            slices=["aspect", "exposure", "provenance", "by_similarity"],
            swapped_gene="swapped_gene",
            choices="options",
            choice_sizes="option_sizes",
        ),
    ),
    method=Method(
        sources=[DATED_ANNOTATIONS if source == EARLIER_ANNOTATIONS else source for source in HUMAN_GENE_SOURCES],
        draft=draft,
        policy=bundled_policy("go.toml", TermPolicy),
        options=NoOptions,
        reasons=REASONS,
    ),
    checks=Checks(
        lexicon=bundled_lexicon("go.txt"),
        questions=bundled_suite("go.questions.json"),
        answers=bundled_suite("go.answers.json"),
        legitimate={
            "word_overlap": "A gene's name and summary describe its function, often in a term's own words. That is the "
            "evidence, so this rule stands among the scores to beat."
        },
    ),
    card=bundled_card("go.md"),
)
