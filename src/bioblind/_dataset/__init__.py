"""What a builder declares, and the names and masks that every release has in common."""

from types import MappingProxyType

import polars as pl

ANSWERS = "answers"
TEST = "test"
"""The split that holds every item."""
RECENT, OLDER, PAIRS = "recent", "older", "pairs"
"""The splits behind the clean score: new labels, their older counterparts, and evidence pairs."""
PUBLIC_AFTER, PERIOD, EARLIER_LABEL = "public_after", "period", "earlier_label"
"""The key's columns that date an item's label. `Dating` explains them."""
PAIR = "pair"
"""The key's column that the two halves of an evidence pair share."""
LOOKUP = "lookup"
"""The key's column with the answer of the lookup that a clean score is to beat."""
WITH_UNIPROT = "with_uniprot"
"""The config of gene-probes that adds UniProt's text."""
SYMBOL_ONLY = "symbol_only"
"""The config that shows the name without any evidence."""
LOOKALIKE_CONFIG = "counterfactual_lookalike"
LOOKALIKE = "lookalike"
"""The key's column that names an item's look-alike. It is null where there is none."""
OTHER_IDS = "other ids"
"""A column of lists, with further ids by which an erratum may name an item."""
FAMILY = "family"
"""The key's column that items share if their names mean the same, and their blinded evidence is the same."""
GENE_MASK = "GENE-X"
"""What stands for a gene's name."""
GENE_MASKS = MappingProxyType({"gene": GENE_MASK})
"""For each field that holds a name, its mask."""
JOINT = " | "
"""What stands between the names of an item that is about several things, such as a pair of genes."""
TEXT_MASK = "[REDACTED]"
"""What stands for label language."""

KEY_COLUMNS = ("item_id", "source_id", "label", "group")
NAMES_SCHEMA = pl.Schema({"gene": pl.String, "name": pl.String, "is_symbol": pl.Boolean})


def each_name(joint: pl.Expr, count: int) -> list[pl.Expr]:
    """Divide a column that joins `count` names."""
    return [joint] if count == 1 else [joint.str.split(JOINT).list.get(at, null_on_oob=True) for at in range(count)]
