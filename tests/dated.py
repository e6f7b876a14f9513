"""Synthetic releases of ClinVar at several dates. Every gene, variant and class is invented."""

import polars as pl

from tests.support import keyed

DATES = ["2020-01", "2021-01", "2022-01"]
CLASSES = ["Pathogenic", "Benign", "Uncertain significance"]
STARRED = "criteria provided, multiple submitters, no conflicts"
HEADER = (
    "#AlleleID\tType\tName\tGeneSymbol\tClinicalSignificance\tLastEvaluated\tPhenotypeList\tReviewStatus\tVariationID"
)
OLD, EACH_PERIOD = 600, 60


def variant(number, *, id=None, transcript=1, status=STARRED, condition="Zorbitol deficiency", label=None):
    gene = number // 3 % 20
    name = f"NM_9900{gene:02}.{transcript}(ZQ{gene}A):c.{3 * number + 4}G>A (p.Arg{number + 2}Gln)"
    evaluated = "Jan 01, 2019" if number < OLD else "Jan 01, 2023"
    cells = [number, "single nucleotide variant", name, f"ZQ{gene}A", label or CLASSES[number % 3], evaluated]
    return "\t".join(map(str, [*cells, condition, status, id or 1000 + number]))


def write_releases(folder, *, today=(), at_first=(), known_at_first=OLD):
    """Write today's file and three earlier ones, each of which lacks 60 more variants. Give them as sources."""
    counts = {date: OLD + EACH_PERIOD * at for at, date in enumerate([*DATES, "2024-01"])} | {DATES[0]: known_at_first}
    extra = {DATES[0]: at_first, "2024-01": today}
    files = []
    for date, count in counts.items():
        files.append(folder / f"variant_summary_{date}.txt")
        files[-1].write_text("\n".join([HEADER, *map(variant, range(count)), *extra.get(date, ()), ""]))
    return {"variants": files[-1], "earlier_variants": files[:-1]}


def replies(release, answer, splits=("recent", "older"), config="main"):
    """Answer the splits' questions with an expression over the key."""
    return pl.concat(keyed(release, config, split).select("id", prediction=answer) for split in splits).unique("id")


def memoriser(release, guess):
    """Know the earliest release's items, and nothing else."""
    return replies(release, pl.coalesce("earlier_label", pl.lit(guess)))
