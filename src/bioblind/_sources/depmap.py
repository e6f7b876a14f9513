"""DepMap's CRISPR screens. Its portal has no lasting addresses, so users download these files."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from bioblind._core.errors import InputError
from bioblind._io.tables import read_table
from bioblind._io.tables.cells import require
from bioblind._io.tables.layout import Layout
from bioblind._io.tables.matrix import open_grid
from bioblind._sources import Source

TERMS_URL = "https://depmap.org/portal/terms/"
_TERMS = f"DepMap's Terms and Conditions ({TERMS_URL})"
NOTICE = (
    f"Some labels derive from data under {_TERMS}. They allow research use, and exclude commercial use, which "
    "includes training or improving machine-learning models other than for internal research. Whoever rehosts the "
    "data must repost the terms in full. Read them before you use or share this release."
)

EFFECTS = Source(
    role="depmap_effects",
    title="DepMap CRISPR gene effect",
    homepage="https://depmap.org/portal/data_page/",
    licence=f"{_TERMS}, which restrict rehosting and machine-learning use",
    hub_licence="other",
    redistributable=False,
    citation="DepMap, Broad Institute. Dempster JM et al. (2021). Chronos: a cell population dynamics model of CRISPR "
    "experiments that improves inference of gene fitness effects. Genome Biology 22:343. "
    "doi:10.1186/s13059-021-02540-7",
)
ESSENTIALS = replace(EFFECTS, role="depmap_essentials", title="DepMap common essentials")

_GENE = r"\((\d{1,18})\)$"


def read_essentials(path: Path) -> pl.Series:
    """Read the Entrez ids of the common essential genes."""
    rows = read_table(path, Layout("DepMap's common essentials", {"gene": ["Essentials", "gene"]})).drop_nulls()
    require(rows, pl.col("gene").str.contains(_GENE), "gene", path, "a symbol and its Entrez id, as in ABC1 (123)")
    return rows["gene"].str.extract(_GENE).cast(pl.Int64)


def read_effects(path: Path) -> tuple[list[int], NDArray[np.float64]]:
    """Read Entrez ids, and for each its effect in every cell line. Both are sorted, so the file's order has no say."""
    grid = open_grid(path, "DepMap's gene effect matrix")
    columns = sorted((int(found[1]), at) for at, name in enumerate(grid.names) if (found := re.search(_GENE, name)))
    if not columns:
        raise InputError(
            f"{path}: expected a column for each gene, headed as in ABC1 (123), found none. Use CRISPRGeneEffect.csv."
        )
    gene_ids = pl.Series([gene_id for gene_id, _ in columns])
    if gene_ids.is_duplicated().any():
        raise InputError(f"{path}: gene {gene_ids.filter(gene_ids.is_duplicated())[0]} has two columns. Keep one.")
    _, effects = grid.read([], [at for _, at in columns])
    effects[np.isinf(effects)] = np.nan
    cell_lines = sorted(range(len(effects)), key=lambda row: effects[row].tobytes())
    return gene_ids.to_list(), effects[cell_lines].T
