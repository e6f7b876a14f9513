"""GenAge: does a model organism's gene promote or limit longevity?"""

import json
from dataclasses import replace

from bioblind._dataset.declaration import Dataset, Method
from bioblind._dataset.prompts import read_template
from bioblind._dataset.task import Checks, Columns, Reply, Task
from bioblind._sources import GeneLookup
from bioblind._sources.genage import GENAGE, listed_gene_ids
from bioblind._sources.gene_ontology import ONTOLOGY
from bioblind._sources.ncbi_gene import GENE2GO, GENE_INFO, GENE_RECORDS
from bioblind.builders.genage.items import LABELS, REASONS, Options, Policy, draft
from bioblind.cards.render import bundled_card
from bioblind.expectations.runner import bundled_suite
from bioblind.qc.leaks.lexicon import bundled_lexicon
from bioblind.redaction.crowds import COARSE_PAIR
from bioblind.redaction.policy import bundled_policy

_RECORDS = replace(GENE_RECORDS, fetch=GeneLookup(listed_in=GENAGE.role, gene_ids=listed_gene_ids))

DATASET = Dataset(
    name="genage",
    task=Task(
        title="GenAge longevity genes",
        labels=list(LABELS.values()),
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
        sources=[GENAGE, _RECORDS, GENE_INFO, GENE2GO, ONTOLOGY],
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
