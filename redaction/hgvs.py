"""What can be read from a variant's HGVS name alone, and how to blind one."""

import polars as pl

from bioblind._dataset import TEXT_MASK

_NAME = (
    r"^(?<transcript>[NX][MR]_[0-9]+(?:\.[0-9]+)?)(?:\((?<gene>[^()\s]+)\))?"
    r":(?<change>[cn]\.\S+)(?: \((?<protein>p\.\S+)\))?$"
)
_POSITION = r"(?<{0}_region>[-*]?)(?<{0}>[0-9]{{1,9}})(?<{0}_offset>[-+][0-9]{{1,9}})?"
_CHANGE = rf"^[cn]\.{_POSITION.format('start')}(?:_{_POSITION.format('end')})?(?<edit>[A-Za-z=\[].*)$"
_RESIDUE = r"^p\.\(?[A-Z][a-z]{2}[0-9]+"
_INSERTED_ACCESSION = r"[A-Z]{1,2}_?[0-9]{5,}(?:\.[0-9]+)?"

UNDETERMINED = "undetermined"


def parse_hgvs(name: pl.Expr) -> pl.Expr:
    """Extract `transcript`, `gene`, `change` and `protein`, all null unless the name is on a RefSeq transcript.

    Args:
        name: Such as "NM_007294.4(BRCA1):c.190T>G (p.Cys64Gly)".
    """
    return name.str.extract_groups(_NAME).struct.unnest()


def describe_variants(variants: pl.DataFrame) -> pl.DataFrame:
    """Add what a name tells: `consequence`, `variant_type`, `hgvs_c` and `hgvs_p`, and their blinded forms.

    `blinded_hgvs_c` has no accession. `strict_hgvs_c` and `amino_acids` also have `?` for each position.

    Args:
        variants: The columns of `parse_hgvs`. A `variant_type` that they have already stays.
    """
    change, protein = pl.col("change"), pl.col("protein").fill_null("")
    if "variant_type" not in variants or variants["variant_type"].has_nulls():
        variants = variants.with_columns(variant_type=pl.coalesce("^variant_type$", variant_type(change)))
    return variants.with_columns(
        consequences(variants),
        hgvs_c=pl.col("transcript") + ":" + change,
        blinded_hgvs_c=change.str.replace_all(_INSERTED_ACCESSION, TEXT_MASK),
        hgvs_p=protein,
        amino_acids=without_positions(protein),
    ).with_columns(strict_hgvs_c=without_positions(pl.col("blinded_hgvs_c")))


def consequences(variants: pl.DataFrame) -> pl.Series:
    """Derive the molecular consequence on the named transcript, from the columns `change` and `protein`."""
    parts = variants.lazy().select("change", "protein", pl.col("change").str.extract_groups(_CHANGE).struct.unnest())
    start, start_offset = pl.col("start").cast(pl.Int64), pl.col("start_offset").cast(pl.Int64).fill_null(0)
    located = parts.with_columns(
        start=start,
        start_offset=start_offset,
        end=pl.coalesce(pl.col("end").cast(pl.Int64), start),
        end_offset=pl.when(pl.col("end").is_null())
        .then(start_offset)
        .otherwise(pl.col("end_offset").cast(pl.Int64).fill_null(0)),
        end_region=pl.coalesce("end_region", "start_region"),
    )
    consequence = pl.coalesce(_at_introns(), _outside_the_coding_sequence(), _on_the_protein(), _by_length())
    return located.select(consequence=consequence.fill_null(UNDETERMINED)).collect(engine="streaming").to_series()


def variant_type(change: pl.Expr) -> pl.Expr:
    """Derive ClinVar's type, for the exports that lack the column."""
    kinds = {"delins": "Indel", "del": "Deletion", "dup": "Duplication", "ins": "Insertion", "inv": "Inversion"}
    kinds |= {r"[0-9]\]$": "Microsatellite", ">": "single nucleotide variant", "": "Variation"}
    return _first_of({kind: change.str.contains(pattern) for pattern, kind in kinds.items()})


def without_positions(notation: pl.Expr) -> pl.Expr:
    return notation.str.replace_all("[0-9]+", "?")


def _first_of(cases: dict[str, pl.Expr]) -> pl.Expr:
    return pl.coalesce(pl.when(condition).then(pl.lit(name)) for name, condition in cases.items())


def _at_introns() -> pl.Expr:
    """Classify a change that touches an intron.

    Offsets count from the nearer exon. The two bases at each end of an intron are its canonical splice sites.
    """
    first, last = pl.col("start_offset"), pl.col("end_offset")
    apart = (pl.col("end") - pl.col("start")).abs()
    one_intron = ((first * last > 0) & (apart == 0)) | ((first > 0) & (last < 0) & (apart <= 1))
    intronic = (first != 0) | (last != 0)
    return _first_of(
        {
            "splice_donor": first.is_between(1, 2) | ((first == 0) & (last > 0)),
            "intronic": one_intron & ~last.is_between(-2, -1),
            "splice_acceptor": intronic,  # every other range that touches an intron covers an acceptor
        }
    )


def _outside_the_coding_sequence() -> pl.Expr:
    return _first_of(
        {
            "non_coding_transcript": pl.col("change").str.starts_with("n."),
            "5_prime_utr": pl.col("end_region") == "-",
            "3_prime_utr": pl.col("start_region") == "*",
            "start_lost": (pl.col("start_region") == "-") & pl.col("edit").str.starts_with("del"),
        }
    )


def _on_the_protein() -> pl.Expr:
    has = pl.col("protein").str.contains
    deletes_the_stop = (pl.col("end_region") == "*") & pl.col("edit").str.starts_with("del")
    return _first_of(
        {
            "no_change": pl.col("edit") == "=",
            "synonymous": has(r"=\)?$"),
            "start_lost": has(r"^p\.\(?Met1[^0-9]"),
            "stop_lost": has(r"(?:^p\.\(?|_)(?:Ter|\*)[0-9]") | (pl.col("protein").is_null() & deletes_the_stop),
            "nonsense": has(rf"{_RESIDUE}(?:Ter|\*)") | has(r"ins(?:[A-Z][a-z]{2})*(?:Ter|\*)"),
            "frameshift": has("fs"),
            "missense": has(rf"{_RESIDUE}[A-Z][a-z]{{2}}\)?$"),
            "inframe_indel": has(r"delins|\["),
            "inframe_deletion": has("del"),
            "inframe_insertion": has("dup|ins"),
        }
    )


def _by_length() -> pl.Expr:
    """Classify a coding change that has no protein name, by its length."""
    gained = _bases_gained()
    return _first_of({"frameshift": gained % 3 != 0, "inframe_deletion": gained < 0, "inframe_insertion": gained > 0})


def _bases_gained() -> pl.Expr:
    """Count the bases gained. Null outside the coding sequence, and where the name does not tell."""
    edit, span = pl.col("edit"), pl.col("end") - pl.col("start") + 1
    inserted = edit.str.extract("ins([ACGT]+)$").str.len_bytes().cast(pl.Int64)
    return (
        pl.when((pl.col("start_region") != "") | (pl.col("end_region") != ""))
        .then(None)
        .when(edit.str.contains("^del.*ins"))
        .then(inserted - span)
        .when(edit.str.starts_with("del"))
        .then(-span)
        .when(edit.str.starts_with("dup"))
        .then(span)
        .otherwise(inserted)
    )
