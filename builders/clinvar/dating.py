"""When ClinVar had still said nothing of each variant, by its earlier releases."""

from collections.abc import Sequence

import polars as pl

from bioblind._sources.clinvar import EarlierRelease, Vocabulary, name_hashes, read_earlier
from bioblind.authoring import InputError, Pin, look_up

MOST_LACKING = 0.25

_FEWEST_TO_JUDGE = 10


def date_variants(variants: pl.DataFrame, releases: Sequence[Pin], vocabulary: Vocabulary) -> pl.DataFrame:
    """Add `public_after`, `earlier_label`, and `class <date>` for each earlier release. The oldest comes first.

    A variant is unheard of at a date if no release until then has its id or its name, or any larger id.
    """
    unheard_of = pl.repeat(True, variants.height, eager=True)
    public_after = pl.repeat(None, variants.height, dtype=pl.String, eager=True)
    for release in releases:
        earlier = read_earlier(release.path, vocabulary, variants["id"])
        then = variants.select("id").join(earlier.classes, on="id", how="left", maintain_order="left")["class"]
        variants = variants.with_columns(then.alias(f"class {release.days}"))
        if release.days:
            _require_whole(variants.filter(pl.col("date") < release.days.first), release)
            unheard_of &= _is_new(variants, earlier)
            public_after = public_after.set(unheard_of, str(release.days))
    dated = variants.with_columns(earlier_label=f"class {releases[0].days}")
    return dated.with_columns(public_after=public_after) if releases[0].days else dated


def _require_whole(evaluated_before: pl.DataFrame, release: Pin) -> None:
    """Refuse a part of a release, by which old variants would look new."""
    lacking, count = evaluated_before[f"class {release.days}"].null_count(), evaluated_before.height
    if count >= _FEWEST_TO_JUDGE and lacking > MOST_LACKING * count:
        raise InputError(
            f"{release.file} lacks {lacking:,} of the {count:,} variants ({lacking / count:.0%}) that were last "
            f"evaluated before {release.days}, so old variants would look new. Give ClinVar's whole release of that "
            "date, or leave this file out."
        )


def _is_new(variants: pl.DataFrame, earlier: EarlierRelease) -> pl.Series:
    is_later = variants["id"] > earlier.largest_id
    later = variants.filter(is_later)
    hashes = later.select(name_hashes(pl.col("name"), pl.col("listed_gene")))
    # The set that is searched is the small one.
    listed = earlier.names.filter(earlier.names.is_in(pl.concat(hashes).implode()))
    renumbered = later["id"].filter(hashes.select(pl.any_horizontal(pl.all().is_in(listed.implode()))).to_series())
    return is_later & ~variants["id"].is_in(renumbered.implode())


def add_lookup(items: pl.DataFrame, labels: Sequence[str]) -> pl.DataFrame:
    """Answer each new variant with the commonest class of its gene and consequence, when it was unheard of."""
    answers = pl.repeat(None, items.height, dtype=pl.String, eager=True)
    for date in items["public_after"].drop_nulls().unique():
        is_new = items["public_after"].eq_missing(date)
        known = items.select("group", "consequence", label=f"class {date}").filter(pl.col("label").is_in(labels))
        new = items.select("group", "consequence").filter(is_new)
        answers.scatter(is_new.arg_true(), look_up(new, known, [["group", "consequence"], ["consequence"]]))
    return items.with_columns(lookup=answers)
