"""All that a dataset of your own needs. docs/add-a-dataset.md has whole examples."""

from bioblind._core.settings import Strict
from bioblind._dataset.conventions import GENE_MASK, TEXT_MASK
from bioblind._dataset.declaration import Dataset, Draft, Inputs, Method, NoOptions
from bioblind._dataset.matching import matched
from bioblind._dataset.selection import Selection
from bioblind._dataset.tables import Config, Split, Tables
from bioblind._dataset.task import Checks, Columns, RecallTest, Reply, Task
from bioblind._genes.declaring import gene_dataset
from bioblind._genes.masking import GenePolicy
from bioblind._genes.question import GeneQuestion
from bioblind._io.tables import read_table
from bioblind._io.tables.layout import Layout
from bioblind._snapshots.pinning import Snapshot
from bioblind._sources import Download, Source
from bioblind.redaction.blinding import Blinder
from bioblind.redaction.crowds import COARSE_PAIR, CROWD, CrowdSize, coarse_pair, shared_evidence
from bioblind.redaction.label_language import Redactor
from bioblind.redaction.policy import BlindingPolicy, LabelLanguagePolicy
from bioblind.redaction.swapping import swapped_config, swapped_symbols

__all__ = [
    "COARSE_PAIR",
    "CROWD",
    "GENE_MASK",
    "TEXT_MASK",
    "Blinder",
    "BlindingPolicy",
    "Checks",
    "Columns",
    "Config",
    "CrowdSize",
    "Dataset",
    "Download",
    "Draft",
    "GenePolicy",
    "GeneQuestion",
    "Inputs",
    "LabelLanguagePolicy",
    "Layout",
    "Method",
    "NoOptions",
    "RecallTest",
    "Redactor",
    "Reply",
    "Selection",
    "Snapshot",
    "Source",
    "Split",
    "Strict",
    "Tables",
    "Task",
    "coarse_pair",
    "gene_dataset",
    "matched",
    "read_table",
    "shared_evidence",
    "swapped_config",
    "swapped_symbols",
]
