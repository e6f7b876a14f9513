"""Choosing another gene's symbol to stand where the mask was."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import chain

import polars as pl

from bioblind._core.hashing import hashed
from bioblind._dataset import GENE_MASKS, each_name
from bioblind._dataset.declaration import Config

_SCHEMA = pl.Schema({"gene": pl.String, "swapped_gene": pl.String, "donor": pl.String})


def draw_swaps(genes: pl.DataFrame, suits: Callable[[str, str], bool]) -> pl.DataFrame:
    """Draw for each `gene` a `donor`, and the donor's `symbol` as `swapped_gene`. Both are null if there is none.

    The genes of a `pool` stand in a ring, in hash order, and each takes the next symbol that `suits(gene, symbol)`.
    So labels play no part, nearly every symbol is used once, and a new gene changes only one other gene's draw.
    A gene with no donor in its pool takes one from the ring of all genes.
    """
    everyone = genes.select("gene", "symbol", "pool").unique().sort(hashed("swap", "gene"), "symbol")
    pools = {pool: ring.rows() for (pool,), ring in everyone.partition_by("pool", as_dict=True).items()}
    whole_ring = everyone.rows()
    seen = dict.fromkeys(pools, 0)
    swaps = []
    for place, (gene, _, pool) in enumerate(whole_ring):
        rings = [(pools[pool], seen[pool]), (whole_ring, place)]
        seen[pool] += 1
        others = chain.from_iterable(
            (ring[(own + step) % len(ring)] for step in range(1, len(ring))) for ring, own in rings
        )
        donor = next(((symbol, other) for other, symbol, _ in others if suits(gene, symbol)), (None, None))
        swaps.append((gene, *donor))
    return pl.DataFrame(swaps, schema=_SCHEMA, orient="row")


def swapped_symbols(items: pl.DataFrame, gene: str, symbol: str, suits: Callable[[str, str], bool]) -> pl.Expr:
    """Make the column `swapped_gene`, for items that are all of one species. `gene` and `symbol` name their columns."""
    swaps = draw_swaps(items.select(gene=gene, symbol=symbol, pool=pl.lit("")), suits)
    return pl.col(gene).replace_strict(swaps["gene"], swaps["swapped_gene"]).alias("swapped_gene")


def swapped_config(
    blinded: Config, *texts: str, donor: str = "another gene's symbol", masks: Mapping[str, str] = GENE_MASKS
) -> Config:
    """Copy a blinded config, with the column `swapped_gene` for the fields of `masks` and for each mask in `texts`."""
    symbols = dict(zip(masks, each_name(pl.col("swapped_gene"), len(masks)), strict=True))
    filled = {name: blinded.fields[name] for name in texts}
    for field, mask in masks.items():
        filled = {name: text.str.split(mask).list.join(symbols[field]) for name, text in filled.items()}
    return replace(
        blinded,
        name=f"{blinded.name}_swapped",
        description=f"`{blinded.name}` with {' and '.join(f'`{mask}`' for mask in masks.values())} replaced by {donor}",
        fields={**blinded.fields, **symbols, **filled},
        needs="a second name to swap in",
    )
