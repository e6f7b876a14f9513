"""Scoring predictions against a release's frozen key."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import polars as pl

from bioblind._core.errors import InputError, listing
from bioblind._evaluation.scoring.advisor import agreement
from bioblind._evaluation.scoring.cutoffs import CutoffArgument
from bioblind._evaluation.scoring.page import ScorePages
from bioblind._evaluation.scoring.predictions import Predictions, PredictionsArgument, name_models, read_predictions
from bioblind._evaluation.scoring.questions import (
    MODEL,
    PROMPT_HASH,
    for_each_question,
    question_task,
    questions_of_runs,
    retired_ids,
)
from bioblind._evaluation.scoring.scores import Choices, Scores, score_models
from bioblind._io.writing import staged_files, write_json, write_text
from bioblind._release.folder import require_outside_a_release
from bioblind._release.holdout import open_holdout
from bioblind._release.hub.opening import open_release
from bioblind._release.reader import Release
from bioblind._snapshots.pinning import PathArgument, safe_name


def score(
    release: PathArgument,
    predictions: PredictionsArgument,
    *,
    split: str | None = None,
    items: int | None = None,
    out: PathArgument | None = None,
    advisor_sheet: PathArgument | None = None,
    previous: PathArgument | None = None,
    cutoff: CutoffArgument = None,
    holdout: PathArgument | None = None,
) -> Scores:
    """Score one model's predictions against the frozen key.

    Args:
        release: A release's folder, or OWNER/NAME@VERSION on the Hugging Face Hub.
        predictions: Frames, tables, batch results, logs of Inspect or lm-eval, or folders of logs.
        split: By default, the smallest that holds every predicted item.
        items: Score only the sample of this size that `run` takes.
        out: A folder for scores.json and scores.html. If it holds another dataset's, they go into OUT/DATASET.
        advisor_sheet: A person's grades, to compare with the advisor's.
        previous: An earlier version. Predictions on questions that only it has are counted and left out.
        cutoff: The training cutoff, such as "2025-06". By default, the one that Inspect lists for that very model.
        holdout: The release's held-out part, to test for training on the published one.
    """
    if out is not None:
        require_outside_a_release(Path(out))
    opened = open_release(release)
    read = read_against(opened, predictions, previous)
    name = _only_model(read)
    read = replace(read, rows=read.rows.with_columns(pl.lit(name).alias(MODEL)))
    choices = Choices(split=split, items=items, cutoff=cutoff)
    scored = score_models(read, opened, choices, open_holdout(holdout, opened))[name]
    scores = scored.scores
    if advisor_sheet is not None:
        scores = replace(scores, advisor_agreement=agreement(scored.shown, Path(advisor_sheet)))
    if out is None:
        return scores
    page = ScorePages(opened, scores.split, [scored.shown]).render(scores, scored.shown)
    out = results_folder(Path(out), opened)
    with staged_files(out) as folder:
        write_json(scores.as_json(), folder / "scores.json")
        write_text(page, folder / "scores.html")
    return replace(scores, page=out / "scores.html")


def results_folder(out: Path, release: Release) -> Path:
    """Choose where a dataset's results go: OUT/DATASET if they are there or `out` holds another's, and else `out`."""
    dataset = release.manifest.dataset
    own = out / safe_name(dataset)
    if dataset not in _datasets_in(own) and _datasets_in(out) <= {dataset}:
        return out
    require_outside_a_release(own)
    return own


def _datasets_in(folder: Path) -> set[str]:
    """Name the datasets that a folder has scores or a comparison of."""
    datasets = set()
    for name in ("scores.json", "comparison.json"):
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):  # absent, or not ours
            results = json.loads((folder / name).read_bytes())
            datasets |= {scores["dataset"] for scores in results.get("models", {"": results}).values()}
    return datasets


def read_against(release: Release, predictions: PredictionsArgument, previous: PathArgument | None) -> Predictions:
    """Read predictions, less those on questions that only the `previous` release had."""
    read = read_predictions(predictions, question_task(release).reply)
    if PROMPT_HASH in read.rows:
        read = replace(read, rows=for_each_question(read.rows, questions_of_runs(release, read.runs), keep_others=True))
    if previous is None:
        return read
    earlier = open_release(previous)
    is_retired = read.rows["id"].is_in(retired_ids(read.rows["id"], release, earlier).implode()).fill_null(False)
    if is_retired.all():
        raise InputError(f"Every prediction is on a question that only {previous} has. Ask the new questions.")
    return replace(read, rows=read.rows.filter(~is_retired), retired=read.rows.filter(is_retired))


def _only_model(read: Predictions) -> str:
    named = read.rows[MODEL].drop_nulls().unique().sort()
    if named.len() > 1:
        raise InputError(
            f"These predictions are of {named.len()} models ({listing(named)}), and one score for all would mean "
            "nothing. Use `bioblind compare`, or give one model's."
        )
    return str(named[0]) if named.len() else listing(name_models(read).rows[MODEL].unique(maintain_order=True), 3)
