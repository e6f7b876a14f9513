"""Scoring predictions against a release's frozen key."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from bioblind._core.errors import InputError, listing
from bioblind._core.settings import parse_json
from bioblind._core.threads import both, in_threads
from bioblind._dataset.conventions import ANSWERS
from bioblind._dataset.task import Task
from bioblind._evaluation.scoring.advisor_sheet import agreement
from bioblind._evaluation.scoring.baselines import baselines_of
from bioblind._evaluation.scoring.figures import Baseline, ConfigFigures, Extracted, Gap, Recall, Recency
from bioblind._evaluation.scoring.matching import members_of, recognise_split, with_questions
from bioblind._evaluation.scoring.measures import MEASURES
from bioblind._evaluation.scoring.page import render_scores
from bioblind._evaluation.scoring.predictions import Predictions, read_predictions
from bioblind._evaluation.scoring.questions import question_task
from bioblind._evaluation.scoring.recency import RECENT, recency
from bioblind._evaluation.scoring.replies import parse_replies, where_valid
from bioblind._evaluation.scoring.results import Results, ScoredSplit, cautions, results_of
from bioblind._io.staging import staged_files
from bioblind._io.writing import write_text
from bioblind._release.folder import require_outside_a_release
from bioblind._release.hub.opening import open_release
from bioblind._release.manifest import REPORT
from bioblind._release.reader import Release
from bioblind._snapshots.pinning import PathArgument, as_paths
from bioblind.qc.report.records import Report

_LISTED_IDS = 1000


@dataclass(frozen=True, kw_only=True)
class Scores:
    """docs/evaluate.md explains the figures."""

    dataset: str
    version: str
    digest: str
    split: str
    recall: Recall
    configs: dict[str, ConfigFigures]
    gaps: dict[str, Gap]
    recency: dict[str, Recency]
    """For each config, if the release has the split `recent` and older items were scored too."""
    extracted: Extracted
    """`configs`, `gaps` and `recall` under the lenient parse."""
    baselines: dict[str, dict[str, Baseline]]
    missing_ids: dict[str, list[str]]
    """For each config, up to 1,000 questions that lack a prediction in some run."""
    runs: list[dict[str, Any]]
    advisor_agreement: dict[str, Any] | None
    warnings: list[str]
    page: Path | None


def score(
    release: PathArgument,
    predictions: PathArgument | Sequence[PathArgument],
    *,
    split: str | None = None,
    out: PathArgument | None = None,
    advisor_sheet: PathArgument | None = None,
) -> Scores:
    """Score tables of predictions, logs of Inspect or lm-eval, or folders of such logs.

    By default the split is the smallest that holds every predicted item. With `out`, scores.json and scores.html are
    written into that folder. `advisor_sheet` holds a person's grades, to compare with the advisor's.
    """
    if out is not None:
        require_outside_a_release(Path(out))
    opened = open_release(release)
    manifest = opened.manifest
    key, read = read_replies(opened, predictions)
    split = split or recognise_split(read.rows["item_id"], opened)
    lenient = read.rows.filter(pl.col("item_id").is_in(members_of(opened, split).implode()))
    if lenient.is_empty():
        raise InputError(f"None of the predictions is on an item of the split {split!r}. Leave out --split.")
    opened.require_intact_tables(lenient["config"].unique(), [split])
    opened.require_intact(opened.file_faults([REPORT]))
    report = parse_json(opened.folder / REPORT, Report)

    strict = where_valid(lenient, pl.col("strict"))
    parses = [strict] if strict["answer"].equals(lenient["answer"]) else [strict, lenient]
    against = ScoredSplit(manifest, split, key, report.splits[split])
    scored = in_threads(partial(results_of, replies, against) for replies in parses)
    results, extracted = scored[0], scored[-1]
    baselines = {name: baselines_of(report, split, name) for name in results.configs}
    incomplete = [name for name, figures in results.configs.items() if figures["missing"]]
    scores = Scores(
        dataset=manifest.dataset,
        version=manifest.version,
        digest=manifest.digest,
        split=split,
        recall=results.recall,
        configs=results.configs,
        gaps=results.gaps,
        recency=_recency(opened, results),
        extracted=Extracted(configs=extracted.configs, gaps=extracted.gaps, recall=extracted.recall),
        baselines=baselines,
        missing_ids={name: _missing(opened, name, split, strict) for name in incomplete},
        runs=read.runs,
        advisor_agreement=None if advisor_sheet is None else agreement(read.rows, Path(advisor_sheet)),
        warnings=[*_input_warnings(read, lenient, split, manifest.task), *cautions(results, baselines)],
        page=None if out is None else Path(out, "scores.html"),
    )
    if out is not None:
        figures = {name: value for name, value in asdict(scores).items() if name != "page"}
        page = render_scores(figures, strict.with_columns(remark=results.assessment.remarks), opened)
        with staged_files(Path(out)) as folder:
            write_text(json.dumps(figures, indent=2) + "\n", folder / "scores.json")
            write_text(page, folder / "scores.html")
    return scores


def read_replies(release: Release, paths: PathArgument | Sequence[PathArgument]) -> tuple[pl.DataFrame, Predictions]:
    """The key, and the predictions as the lenient parse reads them, each beside its row of the key."""
    task = question_task(release)
    files = as_paths(paths)
    if not files:
        raise InputError("Name at least one file of predictions.")
    key, read = both(lambda: release.checked_rows(ANSWERS), lambda: read_predictions(files, task.reply.details))
    rows = with_questions(read.rows, release, MEASURES[task.measure].shown)
    parsed = parse_replies(rows, task.labels, task.reply)
    rows = rows.drop("confidence", *task.reply.details, strict=False).hstack(parsed)
    rows = where_valid(rows, pl.col("answer").is_not_null())
    return key, Predictions(rows.join(key, on="item_id", maintain_order="left"), read.runs)


def _recency(release: Release, results: Results) -> dict[str, Recency]:
    if RECENT not in release.manifest.splits:
        return {}
    recent_ids, kind = members_of(release, RECENT), release.manifest.task.columns.kind
    return {name: found for name, rows in results.by_config.items() if (found := recency(rows, recent_ids, kind))}


def _missing(release: Release, config: str, split: str, replies: pl.DataFrame) -> list[str]:
    own = replies.select("config", "id", "run").filter(config=config)
    complete = own.filter(pl.len().over("id") == pl.col("run").n_unique())
    return (
        release.rows(config, split, ["id"])
        .join(complete, on="id", how="anti", maintain_order="left")["id"]
        .head(_LISTED_IDS)
        .to_list()
    )


def _input_warnings(read: Predictions, scored: pl.DataFrame, split: str, task: Task) -> list[str]:
    warnings = []
    if outside := read.rows.height - scored.height:
        warnings.append(f"{outside:,} predictions are outside the split, and are left out.")
    if split == RECENT:
        warnings.append("To compare these recent items with older ones of the same label and kind, run the split test.")
    if len(models := sorted({str(run["model"]) for run in read.runs})) > 1:
        warnings.append(f"The logs are of different models ({listing(models)}), so a gap between them means little.")
    if (others := scored.filter(pl.col("answer").is_null())["prediction"].drop_nulls().unique().sort()).len():
        found = listing((f"{text!r:.40}" for text in others), 5)
        warnings.append(f"Found the predictions {found}, expected one of {listing(task.labels)}.")
    return warnings
