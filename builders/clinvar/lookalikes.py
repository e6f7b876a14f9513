"""A variant's look-alike: the same change a few codons away. It is invented, and labels play no part in it."""

import polars as pl

from bioblind._sources.clinvar import change_key
from bioblind.authoring import hashed

# Near, so that what is known of the neighbourhood holds for both. In threes, so that a collagen's glycine stays one.
_CODONS_AWAY = (3, 6, 9)
_CODONS_IN_A_FAMILY = 10

_CODING = (
    r"^c\.(?<start>\d{1,6})(?<start_offset>[-+]\d+|)(?:_(?<end>\d{1,6})(?<end_offset>[-+]\d+|))?"
    r"(?<edit>[A-Za-z][A-Za-z>]*(?:\[\d+\])?)$"
)
_PROTEIN = (
    r"^(?<residue>p\.\(?[A-Za-z]{3})(?<codon>\d{1,6})"
    r"(?:(?<last_residue>_[A-Za-z]{3})(?<last_codon>\d{1,6}))?(?<effect>\D.*|)$"
)
_FIXED_IN_PLACE = ["start_lost", "stop_lost"]


def lookalikes(variants: pl.DataFrame, listed: pl.Series) -> pl.DataFrame:
    """Give each variant's `lookalike`, `lookalike_hgvs_p` and `family`, or nulls if it cannot be moved.

    A look-alike is never among `listed`. A family is one change in one stretch of codons.
    """
    parts = variants.select(
        "group",
        "transcript",
        "consequence",
        pl.col("change").str.extract_groups(_CODING).struct.unnest(),
        pl.col("protein").str.extract_groups(_PROTEIN).struct.unnest(),
        has_protein=pl.col("protein").is_not_null(),
        direction=pl.when(hashed("lookalike", "source_id", 1) < "8").then(1).otherwise(-1),
    ).with_columns(pl.col("start", "end", "codon", "last_codon").cast(pl.Int64))
    is_movable = ~pl.col("consequence").is_in(_FIXED_IN_PLACE) & (
        pl.col("codon").is_not_null() | ~pl.col("has_protein")
    )
    parts = parts.with_columns(start=pl.when(is_movable).then("start"))

    moved = parts.with_columns(codons=_nearest_free_move(parts, listed))
    return moved.select(
        lookalike=pl.format("{}:{}", "transcript", _coding_change(pl.col("codons"))),
        lookalike_hgvs_p=_protein_change(pl.col("codons")).fill_null(""),
        family=_family(),
    )


def _nearest_free_move(parts: pl.DataFrame, listed: pl.Series) -> pl.Series:
    moves = pl.repeat(None, parts.height, dtype=pl.Int64, eager=True)
    waiting = parts.with_row_index("row").drop_nulls("start")
    for step in (sign * distance for distance in _CODONS_AWAY for sign in (1, -1)):
        codons = step * pl.col("direction")
        keys = waiting.select(change_key(pl.format("{}):{}", "group", _coding_change(codons)))).to_series()
        is_taken = keys.is_in(listed.filter(listed.is_in(keys.implode())).implode())
        is_free = ~is_taken & waiting.select(pl.col("start") + 3 * codons > 3).to_series()  # after the start codon
        moves.scatter(waiting["row"].filter(is_free), waiting["direction"].filter(is_free) * step)
        waiting = waiting.filter(~is_free)
    return moves


def _coding_change(codons: pl.Expr) -> pl.Expr:
    end = pl.format("_{}{}", pl.col("end") + 3 * codons, "end_offset").fill_null("")
    return pl.format("c.{}{}{}{}", pl.col("start") + 3 * codons, "start_offset", end, "edit")


def _protein_change(codons: pl.Expr) -> pl.Expr:
    last = pl.format("{}{}", "last_residue", pl.col("last_codon") + codons).fill_null("")
    return pl.format("{}{}{}{}", "residue", pl.col("codon") + codons, last, "effect")


def _family() -> pl.Expr:
    """Name all that two variants share if they differ only in a few codons' distance."""
    stretch = pl.col("start") // (3 * _CODONS_IN_A_FAMILY)
    length = pl.col("end") - pl.col("start")
    change = pl.concat_str(
        "start_offset",
        length,
        "end_offset",
        "edit",
        "residue",
        "last_residue",
        "effect",
        separator=" ",
        ignore_nulls=True,
    )
    return pl.format(
        "{} {} {} {}", "group", stretch, "consequence", change.str.replace_all(" +", " ").str.strip_chars()
    )
