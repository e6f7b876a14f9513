"""A blinded dataset that asks one question about each gene of a table. Recipes and `cellage` are made with it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import polars as pl

from bioblind._dataset import LOOKALIKE_CONFIG
from bioblind._dataset.declaration import Dataset, Draft, Inputs, Method
from bioblind._dataset.task import Checks, Columns, RecallTest, Task
from bioblind._genes.drafting import REASONS, GeneOptions, GenePolicy, gene_draft
from bioblind._genes.question import GeneQuestion
from bioblind._snapshots.pinning import Snapshot
from bioblind._sources import Source
from bioblind._sources.gene_ontology import ONTOLOGY
from bioblind._sources.gene_summaries import SUMMARIES
from bioblind._sources.go_annotations import ANNOTATIONS
from bioblind._sources.hgnc import HGNC
from bioblind._sources.ncbi_gene import GENE_INFO
from bioblind.cards.render import bundled_card
from bioblind.expectations.runner import bundled_suite

GENE_SOURCES = (HGNC, GENE_INFO, SUMMARIES, ANNOTATIONS, ONTOLOGY)


def gene_dataset(
    *,
    name: str,
    title: str,
    source: Source,
    read: Callable[[Snapshot], pl.DataFrame],
    asked: GeneQuestion,
    policy: GenePolicy,
    lexicon: Sequence[str],
    about: str = "",
) -> Dataset:
    """Declare a whole dataset that asks one question about each gene.

    `read` gives the rows of `source` as text: `gene`, `label`, and the columns that `asked` names.

    It may add `source_id`, `group`, and `aliases` as a list, which it must if no source gives the genes' names.
    `about` is Markdown for the top of the card.
    """
    task = Task(
        title=title,
        labels=asked.labels,
        columns=Columns(gene="catalogue_id", slices=asked.match_on, swapped_gene="swapped_gene"),
        recall=RecallTest(named="symbol_only", lookalike=LOOKALIKE_CONFIG),
    )

    def draft(inputs: Inputs[GenePolicy, GeneOptions]) -> Draft:
        drafted = gene_draft(read(inputs.snapshot), asked, task, inputs)
        return replace(drafted, facts={**drafted.facts, "about": about})

    return Dataset(
        name=name,
        task=task,
        method=Method([source, *GENE_SOURCES], draft, policy, GeneOptions, REASONS),
        checks=Checks(
            lexicon=list(lexicon),
            questions=bundled_suite("gene-table.questions.json"),
            answers=bundled_suite("gene-table.answers.json"),
            baselines=asked.match_on,
        ),
        card=bundled_card("gene-table.md"),
    )
