"""What an advisor model grades, and how far a person agrees with it. No headline figure depends on it."""

from typing import Any

import polars as pl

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


def valid_grades(arguments: dict[str, Any]) -> dict[str, str]:
    """Empty unless every grade is one of its choices."""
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
