"""ClinVar: is a germline variant pathogenic, benign or of uncertain significance?"""

from bioblind._dataset.declaration import Dataset, Method
from bioblind._dataset.task import Checks, Columns, Reply, Task
from bioblind._sources.clinvar import EARLIER_VARIANTS, VARIANTS
from bioblind._sources.hgnc import HGNC
from bioblind.builders.clinvar.items import LABELS, REASONS, Options, Policy, draft
from bioblind.cards.render import bundled_card
from bioblind.expectations.runner import bundled_suite
from bioblind.qc.leaks.lexicon import bundled_lexicon
from bioblind.redaction.crowds import COARSE_PAIR
from bioblind.redaction.policy import bundled_policy

DATASET = Dataset(
    name="clinvar",
    task=Task(
        title="ClinVar variant classification",
        labels=list(LABELS),
        reply=Reply(
            details=["reasoning", "gene", "consequence", "mechanism", "evidence"],
            facets=["mechanism"],
            undecided="uncertain",
        ),
        columns=Columns(
            gene="group", slices=["stars", "tier", "consequence"], kind="consequence", swapped_gene="swapped_gene"
        ),
        recall=COARSE_PAIR,
        measure="variant_calls",
    ),
    method=Method(
        sources=[VARIANTS, EARLIER_VARIANTS, HGNC],
        draft=draft,
        policy=bundled_policy("clinvar.toml", Policy),
        options=Options,
        reasons=REASONS,
    ),
    checks=Checks(
        lexicon=bundled_lexicon("clinvar.txt"),
        questions=bundled_suite("clinvar.questions.json"),
        answers=bundled_suite("clinvar.answers.json"),
        baselines=["consequence", "gene", "condition"],
        legitimate=dict.fromkeys(
            ["hgvs_c", "hgvs_p", "consequence", "acmg_weight", "amino_acids"],
            "The kind of change is evidence under the ACMG guidelines. The split matched balances consequences.",
        ),
    ),
    card=bundled_card("clinvar.md"),
)
