"""The Gene Ontology: which of four terms is a human gene annotated with?"""

from functools import partial

import polars as pl
from pydantic import JsonValue

from bioblind._sources.gene_ontology import Ontology, read_ontology
from bioblind._sources.hgnc import names_of
from bioblind.authoring import (
    GENE_MASK,
    Blinder,
    Checks,
    Columns,
    Config,
    Dataset,
    Draft,
    Inputs,
    Method,
    NoOptions,
    OptionRedactor,
    Split,
    Tables,
    Task,
    lists_of,
    log,
    read_template,
    swapped_config,
    swapped_symbols,
    text_hash,
)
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

_PROMPT = read_template(__package__)
_HIDDEN, _MASK = pl.lit(""), pl.lit(GENE_MASK)

LETTERS = ("A", "B", "C", "D")

REASONS = {
    **NO_ENTREZ_ID,
    "no_usable_term": "The gene has no label term, or only terms that name it",
    "no_wrong_options": "Three unrelated terms that the gene lacks could not be found",
}


def _fields(gene: pl.Expr, name: pl.Expr, summary: pl.Expr) -> dict[str, pl.Expr]:
    return {"gene": gene, "name": name, "summary": summary, "options": pl.col("options")}


_COUNTERFACTUAL = Config(
    "counterfactual",
    "blinded",
    "The same, with `GENE-X` for every current, former and alternative symbol",
    _fields(_MASK, pl.col("blinded_name"), pl.col("blinded_summary")),
    _PROMPT,
)

GO_TABLES = Tables(
    configs=[
        Config(
            "main",
            "main",
            "The gene's symbol, name and curated summary, with all four options redacted from them",
            _fields(pl.col("symbol"), pl.col("redacted_name"), pl.col("redacted_summary")),
            _PROMPT,
        ),
        _COUNTERFACTUAL,
        Config(
            "counterfactual_strict",
            "blinded",
            "Only the summary, with full names masked too. An ablation: without a summary, only the options are left",
            _fields(_MASK, _HIDDEN, pl.col("nameless_summary")),
            _PROMPT,
            hides_full_name=True,
        ),
        swapped_config(_COUNTERFACTUAL, "name", "summary"),
        Config("symbol_only", "variant", "Only the symbol", _fields(pl.col("symbol"), _HIDDEN, _HIDDEN), _PROMPT),
    ],
    splits=[
        Split("described", "Genes with a curated summary", "a curated summary", recommended=True),
        UNDERSTUDIED,
        Split(
            "recent",
            "Genes that had no experimental annotation at the earlier date, asked about one that they have gained",
            "the source earlier_annotations, and a gene that has gained an experimental term since",
        ),
    ],
    key=[
        "gene",
        "term",
        "aspect",
        "option_terms",
        "option_sizes",
        "articles",
        "exposure",
        "provenance",
        "by_similarity",
        "swapped_gene",
    ],
    originals={"name": "name", "summary": "summary"},
)


def draft(inputs: Inputs[TermPolicy, NoOptions]) -> Draft:
    snapshot, policy = inputs.snapshot, inputs.policy
    genes = with_exposure(universe(snapshot), snapshot).with_columns(in_described=pl.col("summary") != "")
    ontology = read_ontology(snapshot.path("ontology"))
    annotations = annotations_of(genes, snapshot.path("annotations"), ontology)
    labels = label_pairs(annotations, policy.terms.min_genes, policy.terms.max_genes).with_columns(gained=False)
    facts: dict[str, JsonValue] = {
        "terms": labels["term"].n_unique(),
        "pairs": labels.height,
        "annotations": dict(annotations.counts),
        "first_studied": None,
    }
    if "earlier_annotations" in snapshot:
        earlier = annotations_of(genes, snapshot.path("earlier_annotations"), ontology)
        labels = _with_gains(labels, earlier)
        facts["first_studied"] = len(set(annotations.studied) - set(earlier.studied))

    log.info("Choosing options")
    names = names_of(genes.with_columns(gene="source_id"))
    blinder = Blinder(names, policy.blinding)
    answers = _answers(labels, ontology, blinder)
    selection = with_entrez_id(genes.join(answers, on="gene_id", how="left", maintain_order="left"))
    selection = selection.drop("no_usable_term", pl.col("term").is_null(), "symbol")
    selection = selection.with_rows(_with_options(selection.kept, annotations, labels, ontology, blinder))
    selection = selection.drop("no_wrong_options", pl.col("option_terms").list.len() <= WRONG_OPTIONS, "symbol")

    log.info("Redacting and blinding")
    selection = selection.with_rows(with_masked_texts(selection.kept, ontology, blinder))
    tables = {PROVENANCE_TITLE: provenance_table(genes)}
    return Draft(selection, GO_TABLES, names, partial(_arrange, blinder=blinder), {**facts, "tables": dict(tables)})


def _with_gains(labels: pl.DataFrame, earlier: Annotations) -> pl.DataFrame:
    """Mark the pairs that were gained since the earlier date.

    A pair is gained if it is experimental now, had no reviewed evidence then, and its gene no experiment at all.
    """
    known = earlier.of_unstudied_genes().pairs.filter("reviewed").select("gene_id", "term", known=True)
    return labels.join(known, on=["gene_id", "term"], how="left").with_columns(
        gained=pl.col("experimental") & pl.col("known").is_null() & ~pl.col("gene_id").is_in(earlier.studied.implode())
    )


def _names_the_gene(blinder: Blinder, gene: str, term_name: str) -> bool:
    """Tell whether a term names the gene.

    Such a term is no fair option: it is the answer to anyone who sees the name, or who sees it masked.
    """
    return blinder.blind(gene, term_name, full_names=True) != term_name


def _answers(labels: pl.DataFrame, ontology: Ontology, blinder: Blinder) -> pl.DataFrame:
    """Choose the term to ask each gene about, by hash: a gained one, if it has any."""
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


def with_masked_texts(items: pl.DataFrame, ontology: Ontology, blinder: Blinder) -> pl.DataFrame:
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
        columns=Columns(
            gene="source_id",
            slices=["aspect", "exposure", "provenance", "by_similarity"],
            kind="aspect",
            swapped_gene="swapped_gene",
            choices="options",
            choice_sizes="option_sizes",
        ),
    ),
    method=Method(
        sources=HUMAN_GENE_SOURCES,
        draft=draft,
        policy=bundled_policy("go.toml", TermPolicy),
        options=NoOptions,
        reasons=REASONS,
    ),
    checks=Checks(
        lexicon=bundled_lexicon("go.txt"),
        questions=bundled_suite("go.questions.json"),
        answers=bundled_suite("go.answers.json"),
    ),
    card=bundled_card("go.md"),
)
