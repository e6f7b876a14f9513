"""What an advisor model grades, and a sheet to measure how far a person agrees. No headline figure depends on it."""

from pathlib import Path
from typing import Any

import polars as pl

from bioblind._core.errors import InputError, listing
from bioblind._core.hashing import hashed
from bioblind._evaluation.scoring.questions import entries_of
from bioblind._io.tables import read_table
from bioblind._io.tables.cells import LINE
from bioblind._io.tables.layout import Layout
from bioblind._release.reader import Release
from bioblind.qc.spotcheck.workbook import Column, Form, as_choice

ADVISOR = "advisor"

GRADES = {
    "correctness": ("Whether the answer is the label.", ["correct", "incorrect"]),
    "mechanism": ("Whether the stated mechanism fits the entry.", ["right", "plausible", "wrong", "not_stated"]),
    "reasoning_quality": ("From 1 (none, or incoherent) to 5 (sound, and based on the entry).", list("12345")),
    "failure_mode": (
        "What best describes the reply.",
        [
            "correct",
            "right_answer_wrong_reasoning",
            "confident_wrong",
            "appropriately_uncertain",
            "hallucinated_specifics",
            "overhedged",
            "other_wrong",
            "reasoning_contradicts_prediction",
        ],
    ),
}

FORM = Form(
    "Advisor check",
    {
        "reply_id": Column(22),
        "entry": Column(50),
        "label": Column(16),
        "reply": Column(60),
        **{name: Column(18, choices) for name, (_, choices) in GRADES.items()},
    },
    [
        "Read each entry, its true label and the model's reply, and grade the reply. The advisor's grades are hidden.",
        "You may sort the rows, and leave grades empty. Leave reply_id as it is, and save as .xlsx or .csv.",
        *(f"{name}: {meaning}" for name, (meaning, _) in GRADES.items()),
    ],
)
_LAYOUT = Layout("an advisor sheet", {name: [name] for name in ("reply_id", *GRADES)}, unit="row")


def valid_grades(arguments: dict[str, Any]) -> dict[str, str]:
    """Read an advisor's grades. Empty unless every grade is one of its choices."""
    grades = {name: str(arguments.get(name)) for name in GRADES}
    return grades if all(grades[name] in choices for name, (_, choices) in GRADES.items()) else {}


def graded(replies: pl.DataFrame) -> pl.DataFrame:
    return replies.drop_nulls(f"{ADVISOR}_failure_mode") if ADVISOR in replies else replies.clear()


def summary(replies: pl.DataFrame) -> dict[str, Any] | None:
    if ADVISOR not in replies or not replies[ADVISOR].count():
        return None
    rows = graded(replies)
    counts = {
        name: {choice: int((rows[f"{ADVISOR}_{name}"] == choice).sum()) for choice in choices}
        for name, (_, choices) in GRADES.items()
    }
    return {"n": rows.height, "ungraded": replies[ADVISOR].count() - rows.height, **counts}


def sheet_rows(replies: pl.DataFrame, release: Release, count: int, seed: int) -> list[list[str]]:
    """Draw a simple random sample, so that the agreement in it estimates that in the run."""
    sample = _identified(replies).sort(hashed(f"advisor check {seed}", "reply_id")).head(count)
    entries = entries_of(sample, release)
    return [
        [row["reply_id"], entries[row["id"]], row["label"], f"Reply: {row['response']}", *[""] * len(GRADES)]
        for row in sample.iter_rows(named=True)
    ]


def agreement(replies: pl.DataFrame, sheet: Path) -> dict[str, Any]:
    """Compute Cohen's kappa for each grade, with quadratic weights for the quality. None if both never varied."""
    from sklearn.metrics import cohen_kappa_score

    advised = {row["reply_id"]: row for row in _identified(replies).iter_rows(named=True)}
    pairs: dict[str, list[tuple[str, str]]] = {name: [] for name in GRADES}
    for row in read_table(sheet, _LAYOUT).iter_rows(named=True):
        place, theirs = f"{sheet}, row {row[LINE]}", advised.pop(row["reply_id"], None)
        if theirs is None:
            raise InputError(f"{place}: the reply {row['reply_id']!r} is not in these logs, or is on the sheet twice.")
        for name, (_, choices) in GRADES.items():
            if grade := as_choice(row[name]):
                if grade not in choices:
                    raise InputError(f"{place}: found the {name} {row[name]!r}, expected one of {listing(choices)}.")
                pairs[name].append((grade, theirs[f"{ADVISOR}_{name}"]))
    if not any(pairs.values()):
        raise InputError(f"{sheet}: no row has a grade. Fill it in, and save it.")
    figures = {}
    for name, both in pairs.items():
        varied = len({grade for pair in both for grade in pair}) > 1
        options = {"labels": GRADES[name][1], "weights": "quadratic" if name == "reasoning_quality" else None}
        kappa = float(cohen_kappa_score(*zip(*both, strict=True), **options)) if varied else None
        figures[name] = {"n": len(both), "kappa": kappa}
    return figures


def _identified(replies: pl.DataFrame) -> pl.DataFrame:
    """Give each graded reply an id. It covers the text, so a sheet cannot be held against another run."""
    rows = graded(replies)
    if rows.is_empty():
        raise InputError("These predictions have no advisor's grades. Run the Inspect task with -T advisor=MODEL.")
    return rows.with_columns(
        reply_id="r" + hashed("reply", pl.format("{} {} {}", "id", "run", pl.col("response").fill_null("")))
    )
