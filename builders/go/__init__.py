"""The Gene Ontology: which of four terms is a human gene annotated with?"""

from bioblind._dataset.declaration import Dataset, Method, NoOptions
from bioblind._dataset.task import Checks, Columns, RecallTest, Task
from bioblind.builders.go.items import LETTERS, REASONS, draft
from bioblind.builders.shared.human_genes import HUMAN_GENE_SOURCES
from bioblind.builders.shared.term_policy import TermPolicy
from bioblind.cards.render import bundled_card
from bioblind.expectations.runner import bundled_suite
from bioblind.qc.leaks.lexicon import bundled_lexicon
from bioblind.redaction.policy import bundled_policy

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
        recall=RecallTest(named="symbol_only"),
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
