"""All that a dataset of your own needs. docs/add-a-dataset.md has whole examples."""

from bioblind._core.errors import InputError
from bioblind._core.frames import for_each_distinct, lists_of
from bioblind._core.hashing import hashed, text_hash
from bioblind._core.progress import log
from bioblind._core.settings import Strict
from bioblind._dataset import GENE_MASK, LOOKALIKE_CONFIG, TEST, TEXT_MASK, WITH_UNIPROT
from bioblind._dataset.dating import Dating, look_up
from bioblind._dataset.declaration import Config, Dataset, Draft, Inputs, Method, NoOptions, Split, Tables
from bioblind._dataset.prompts import read_template
from bioblind._dataset.selection import Selection, matched, matched_size
from bioblind._dataset.task import Checks, CleanScore, Columns, ProbeTargets, RecallTest, Reply, Task
from bioblind._entities import gene_dataset
from bioblind._entities.catalogue import texts_to_look_up
from bioblind._entities.drafting import GenePolicy
from bioblind._entities.question import GeneQuestion
from bioblind._io.markup import cleaned
from bioblind._io.tables import read_table
from bioblind._io.tables.layout import Layout
from bioblind._items import Evidence, Identity, Item, Text, standard_draft
from bioblind._snapshots.pinning import Pin, Snapshot
from bioblind._sources import Download, Source
from bioblind.redaction.blinding import Blinder
from bioblind.redaction.crowds import COARSE_PAIR, CROWD, CrowdSize, FunctionTerms, coarse_pair, shared_evidence
from bioblind.redaction.hgvs import describe_variants, parse_hgvs
from bioblind.redaction.label_language import OptionRedactor, Redactor, redacted_share, word_count
from bioblind.redaction.lookalikes import draw_lookalikes, lookalike_config
from bioblind.redaction.masking import Masker
from bioblind.redaction.policy import BlindingPolicy, LabelLanguagePolicy
from bioblind.redaction.swapping import draw_swaps, swapped_config, swapped_symbols
from bioblind.redaction.variant_names import VARIANT_MASK, blind_variant, own_changes, remove_citations, variant_names

__all__ = [
    "COARSE_PAIR",
    "CROWD",
    "GENE_MASK",
    "LOOKALIKE_CONFIG",
    "TEST",
    "TEXT_MASK",
    "VARIANT_MASK",
    "WITH_UNIPROT",
    "Blinder",
    "BlindingPolicy",
    "Checks",
    "CleanScore",
    "Columns",
    "Config",
    "CrowdSize",
    "Dataset",
    "Dating",
    "Download",
    "Draft",
    "Evidence",
    "FunctionTerms",
    "GenePolicy",
    "GeneQuestion",
    "Identity",
    "InputError",
    "Inputs",
    "Item",
    "LabelLanguagePolicy",
    "Layout",
    "Masker",
    "Method",
    "NoOptions",
    "OptionRedactor",
    "Pin",
    "ProbeTargets",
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
    "Text",
    "blind_variant",
    "cleaned",
    "coarse_pair",
    "describe_variants",
    "draw_lookalikes",
    "draw_swaps",
    "for_each_distinct",
    "gene_dataset",
    "hashed",
    "lists_of",
    "log",
    "look_up",
    "lookalike_config",
    "matched",
    "matched_size",
    "own_changes",
    "parse_hgvs",
    "read_table",
    "read_template",
    "redacted_share",
    "remove_citations",
    "shared_evidence",
    "standard_draft",
    "swapped_config",
    "swapped_symbols",
    "text_hash",
    "texts_to_look_up",
    "variant_names",
    "word_count",
]
