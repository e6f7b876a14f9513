"""What a builder declares, and the names and masks that every release has in common."""

import polars as pl

ANSWERS = "answers"
TEST = "test"
WITH_UNIPROT = "with_uniprot"
GENE_MASK = "GENE-X"
TEXT_MASK = "[REDACTED]"

KEY_COLUMNS = ("item_id", "source_id", "label", "group")
NAMES_SCHEMA = pl.Schema({"gene": pl.String, "name": pl.String, "is_symbol": pl.Boolean})
