"""A blinded dataset that asks one question about each gene, or other named thing, of a table."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import polars as pl

from bioblind._dataset.declaration import Dataset, Draft, Inputs, Method
from bioblind._dataset.task import Checks, CleanScore, Columns, Expectation, Task
from bioblind._entities.drafting import GeneOptions, GenePolicy, draft_table
from bioblind._entities.items import REASONS
from bioblind._entities.question import GeneQuestion
from bioblind._snapshots.pinning import Snapshot
from bioblind._sources import Source
from bioblind._sources.gene_ontology import ONTOLOGY
from bioblind._sources.gene_summaries import SUMMARIES
from bioblind._sources.go_annotations import ANNOTATIONS
from bioblind._sources.hgnc import HGNC
from bioblind._sources.ncbi_gene import GENE_INFO
from bioblind._sources.synonyms import SYNONYMS
from bioblind.cards.render import bundled_card
from bioblind.expectations.runner import bundled_suite
from bioblind.redaction.crowds import COARSE_PAIR

GENE_SOURCES = (HGNC, GENE_INFO, SUMMARIES, ANNOTATIONS, ONTOLOGY)

_CLEAN = CleanScore(
    basis="new_labels",
    lookup="by group and matched columns among the earlier items",
    limit="The dates are the table's own, and a label may have been public elsewhere before.",
)


def gene_dataset(
    *,
    name: str,
    title: str,
    source: Source,
    read: Callable[[Snapshot], pl.DataFrame],
    asked: GeneQuestion,
    policy: GenePolicy,
    lexicon: Sequence[str],
    evidence_phrases: Sequence[str] = (),
    about: str = "",
) -> Dataset:
    """Declare a whole dataset that asks one question about each gene or other named thing.

    Args:
        name: The dataset's name.
        title: For the card.
        source: The table.
        read: Gives its rows as text: `gene`, `label`, and the columns that `asked` names. It may add `source_id`,
            `group`, `given lookalike`, and `aliases` as a list, which it must if no source gives other names. For
            several members, `gene`, `aliases` and `given lookalike` are numbered: `gene 1`, `gene 2`.
        asked: The question, and the texts to show.
        policy: What to redact.
        lexicon: The label language that the leak scan looks for.
        evidence_phrases: Phrases that are fair evidence, though they nearly always go with one label.
        about: Markdown for the top of the card.
    """
    task = Task(
        title=title,
        labels=asked.labels,
        entity=asked.entity,
        masks=list(asked.masks.values()),
        columns=Columns(gene="catalogue_id", slices=asked.match_on, swapped_gene="swapped_gene"),
        clean=_CLEAN if asked.is_dated else None,
        recall=COARSE_PAIR,
    )

    synonyms = replace(source, role=SYNONYMS, title="The table of synonyms", homepage="", citation="", fetch=None)

    def draft(inputs: Inputs[GenePolicy, GeneOptions]) -> Draft:
        drafted = draft_table(read(inputs.snapshot), asked, inputs)
        return replace(drafted, facts={**drafted.facts, "about": about})

    return Dataset(
        name=name,
        task=task,
        method=Method([source, *GENE_SOURCES, synonyms], draft, policy, GeneOptions, REASONS),
        checks=Checks(
            lexicon=list(lexicon),
            questions=[_never_null(column) for column in ("prompt", *asked.masks)],
            answers=bundled_suite("gene-table.answers.json"),
            baselines=asked.match_on,
            evidence_phrases=list(evidence_phrases),
        ),
        card=bundled_card("gene-table.md"),
    )


def _never_null(column: str) -> Expectation:
    kind = "expect_column_values_to_not_be_null"
    return {"description": f"{column} is never null", "type": kind, "kwargs": {"column": column}}
