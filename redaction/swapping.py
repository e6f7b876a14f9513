"""Choosing another gene's symbol to stand where the mask was."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import chain

import polars as pl

from bioblind._core.hashing import hashed
from bioblind._dataset import GENE_MASKS, JOINT, each_name
from bioblind._dataset.declaration import Config

_SCHEMA = pl.Schema({"gene": pl.String, "swapped_gene": pl.String, "donor": pl.String})


def draw_swaps(genes: pl.DataFrame, suits: Callable[[str, str], bool]) -> pl.DataFrame:
    """Draw for each `gene` a `donor`, and the donor's `symbol` as `swapped_gene`. Both are null if there is none.

    It is a cyclic permutation: in hash order, each gene takes the next symbol of its pool that suits it. So labels play
    no part, nearly every symbol is used once, and a new gene changes only one other gene's draw.

    Args:
        genes: The columns `gene`, `symbol` and `pool`. A gene with no donor in its pool takes one from any other.
        suits: Tells whether a gene may be given a symbol.
    """
    everyone = genes.select("gene", "symbol", "pool").unique().sort(hashed("swap", "gene"), "symbol")
    pools = {pool: cycle.rows() for (pool,), cycle in everyone.partition_by("pool", as_dict=True).items()}
    whole_cycle = everyone.rows()
    seen = dict.fromkeys(pools, 0)
    swaps = []
    for place, (gene, _, pool) in enumerate(whole_cycle):
        cycles = [(pools[pool], seen[pool]), (whole_cycle, place)]
        seen[pool] += 1
        others = chain.from_iterable(
            (cycle[(own + step) % len(cycle)] for step in range(1, len(cycle))) for cycle, own in cycles
        )
        donor = next(((symbol, other) for other, symbol, _ in others if suits(gene, symbol)), (None, None))
        swaps.append((gene, *donor))
    return pl.DataFrame(swaps, schema=_SCHEMA, orient="row")


def swapped_symbols(
    items: pl.DataFrame,
    gene: str,
    symbol: str,
    suits: Callable[[str, str], bool],
    *,
    pool: str | None = None,
    members: int = 1,
) -> pl.Expr:
    """Make the columns `swapped_gene` and `swapped from`, with another's symbol and its gene for each item.

    Args:
        items: The items.
        gene: The column that identifies the gene.
        symbol: The column with its symbol.
        suits: Tells whether a gene may be given a symbol.
        pool: A column within whose values to swap, such as the organism.
        members: How many symbols the column joins. Each is swapped.
    """
    # Line feeds give each member a key of its own, while a lone member's stays the gene's.
    places = [pl.col(gene) + "\n" * at if at else pl.col(gene) for at in range(members)]
    everyone = pl.concat(
        items.select(gene=place, symbol=name, pool=pool or pl.lit(""))
        for place, name in zip(places, each_name(pl.col(symbol), members), strict=True)
    )
    swaps = draw_swaps(everyone, lambda place, name: suits(place.rstrip("\n"), name))

    def of_all_members(column: pl.Series) -> pl.Expr:
        parts = [place.replace_strict(swaps["gene"], column) for place in places]
        return pl.concat_str(parts, separator=JOINT).alias(column.name)

    return pl.struct(
        map(of_all_members, swaps.select("swapped_gene", pl.col("donor").alias("swapped from")))
    ).struct.unnest()


def swapped_config(
    blinded: Config, *texts: str, donor: str = "another gene's symbol", masks: Mapping[str, str] = GENE_MASKS
) -> Config:
    """Copy a blinded config, with the column `swapped_gene` in place of its masks.

    Args:
        blinded: The config to copy.
        texts: The fields in which a mask may stand among other words.
        donor: For the card, whose name is swapped in.
        masks: The mask of each field that holds a name.
    """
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
