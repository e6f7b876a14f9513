"""Scoring predictions against a release's frozen key."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from bioblind._core.errors import InputError, listing
from bioblind._dataset import ANSWERS
from bioblind._evaluation.scoring.advisor import agreement
from bioblind._evaluation.scoring.page import render_scores
from bioblind._evaluation.scoring.predictions import MODEL, Predictions, by_model, read_predictions
from bioblind._evaluation.scoring.questions import question_task
from bioblind._evaluation.scoring.scores import Scores, parsed, score_model, scored_split
from bioblind._io.writing import staged_files, write_json, write_text
from bioblind._release.folder import require_outside_a_release
from bioblind._release.hub.opening import open_release
from bioblind._release.reader import Release
from bioblind._snapshots.pinning import PathArgument, as_paths


def score(
    release: PathArgument,
    predictions: PathArgument | Sequence[PathArgument],
    *,
    split: str | None = None,
    items: int | None = None,
    out: PathArgument | None = None,
    advisor_sheet: PathArgument | None = None,
) -> Scores:
    """Score one model's tables of predictions, batch results, logs of Inspect or lm-eval, or folders of such logs.

    By default the split is the smallest that holds every predicted item. `items` scores only the sample that `run`
    takes. With `out`, scores.json and scores.html are written into that folder. `advisor_sheet` holds a person's
    grades, to compare with the advisor's.
    """
    if out is not None:
        require_outside_a_release(Path(out))
    opened = open_release(release)
    key, read = read_against(opened, predictions)
    name = _only_model(read)
    read = parsed(read, opened, key)
    scored = score_model(name, read, opened, scored_split(opened, key, read, split, items))
    scores = scored.scores
    if advisor_sheet is not None:
        scores = replace(scores, advisor_agreement=agreement(read.rows, Path(advisor_sheet)))
    if out is None:
        return scores
    page = render_scores(scores, scored.replies, opened)
    with staged_files(Path(out)) as folder:
        write_json(scores.as_json(), folder / "scores.json")
        write_text(page, folder / "scores.html")
    return replace(scores, page=Path(out, "scores.html"))


def read_against(release: Release, paths: PathArgument | Sequence[PathArgument]) -> tuple[pl.DataFrame, Predictions]:
    """Read the checked key, and the predictions as they were given."""
    details = question_task(release).reply.details
    return release.checked_rows(ANSWERS), read_predictions(as_paths(paths), details)


def _only_model(read: Predictions) -> str:
    named = read.rows[MODEL].drop_nulls().unique().sort()
    if named.len() > 1:
        raise InputError(
            f"These predictions are of {named.len()} models ({listing(named)}), and one score for all would mean "
            "nothing. Use `bioblind compare`, or give one model's."
        )
    return str(named[0]) if named.len() else listing(by_model(read), 3)
