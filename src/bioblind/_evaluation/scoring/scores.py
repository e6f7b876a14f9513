"""From one model's predictions to its scores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from bioblind._core.errors import InputError, listing
from bioblind._core.settings import parse_json
from bioblind._evaluation.scoring.calculator import WHOLLY_RIGHT
from bioblind._evaluation.scoring.charts import in_a_notebook
from bioblind._evaluation.scoring.logs import SHOTS, request_warnings
from bioblind._evaluation.scoring.measures import MEASURES
from bioblind._evaluation.scoring.metrics import RECENT, recency, with_names
from bioblind._evaluation.scoring.predictions import Predictions
from bioblind._evaluation.scoring.priors import with_likeliest_labels
from bioblind._evaluation.scoring.questions import chosen_items, recognise_split, with_questions
from bioblind._evaluation.scoring.records import Baseline, ConfigFigures, Extracted, Gap, Recall, Recency
from bioblind._evaluation.scoring.replies import is_cut_off, parse_replies, unreadable_warning, where_valid
from bioblind._evaluation.scoring.results import Results, ScoredSplit, baselines_of, cautions, results_of
from bioblind._io.tables.cells import is_marked_missing
from bioblind._release.manifest import REPORT
from bioblind._release.reader import Release
from bioblind.qc.report.records import Report

_LISTED_IDS = 1000


@dataclass(frozen=True, kw_only=True)
class Scores:
    """One model's scores on one split. docs/evaluate.md explains the figures."""

    model: str
    """As the predictions name it, or else their file."""
    dataset: str
    version: str
    digest: str
    split: str
    items: pl.DataFrame = field(compare=False)
    """A row for each reply: its question, the key's columns, the `answer` that was read and whether it is `correct`."""
    n_items: int
    """How many were to be asked: the whole split, or a sample of it."""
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
    retired: int
    """How many predictions were left out, because only the previous release has their questions."""
    runs: list[dict[str, Any]]
    advisor_agreement: dict[str, Any] | None
    warnings: list[str]
    page: Path | None

    def __repr__(self) -> str:
        accuracies = (f"  {name}: {found['accuracy']:.1%} of {found['n']:,}" for name, found in self.configs.items())
        return "\n".join([f"{self.model}. {self.recall['reason']}", *accuracies])

    def _repr_html_(self) -> str:
        return in_a_notebook([self])

    def as_json(self) -> dict[str, Any]:
        """Give the content of scores.json, in which `items` is their number."""
        figures = {name: value for name, value in vars(self).items() if name not in ("n_items", "page")}
        return figures | {"items": self.n_items}


@dataclass(frozen=True)
class ScoredModel:
    scores: Scores
    replies: pl.DataFrame
    """Those of the strict parse, with their outcomes, `remark` and `WHOLLY_RIGHT`."""


def parse_predictions(read: Predictions, release: Release, key: pl.DataFrame) -> Predictions:
    """Parse predictions leniently, and put each beside its row of the key."""
    task = release.manifest.task
    rows = with_questions(read.rows, release, MEASURES[task.measure].shown)
    rows = with_likeliest_labels(rows, release.manifest.step_configs)
    rows = rows.drop("confidence", *task.reply.details, strict=False).hstack(
        parse_replies(rows, task.labels, task.reply)
    )
    # In prose that was cut off, an answer may be a draft.
    rows = where_valid(rows, pl.col("answer").is_not_null() & (pl.col("strict") | ~is_cut_off()))
    return replace(read, rows=rows.join(with_names(key, task), on="item_id", suffix="_in_key", maintain_order="left"))


def scored_split(
    release: Release, key: pl.DataFrame, read: Predictions, split: str | None, items: int | None
) -> ScoredSplit:
    """Choose the split and the sample to score.

    Unless they are given, the split and the sample are those that `run` recorded, or else what fits the replies.
    """
    samples = {(run.get("split"), run.get("items")) for run in read.runs}
    if split is None and items is None and len({name for name, _ in samples}) == 1 and all(size for _, size in samples):
        split, items = max((str(name), int(str(size))) for name, size in samples)
    split = split or recognise_split(read.rows["item_id"], release)
    report = checked_report(release)
    return ScoredSplit(release, split, chosen_items(release, split, items), key, report)


def checked_report(release: Release) -> Report:
    release.require_intact(release.file_faults([REPORT]))
    return parse_json(release.folder / REPORT, Report)


def score_model(name: str, read: Predictions, release: Release, split: ScoredSplit) -> ScoredModel:
    """Score one model's predictions, as `parse_predictions` gives them."""
    manifest = release.manifest
    lenient = read.rows.filter(pl.col("item_id").is_in(split.item_ids.implode()))
    if lenient.is_empty():
        raise InputError(
            f"None of the predictions of {name} is on an item of the split {split.name!r}. Leave out --split."
        )
    release.require_intact_tables(lenient["config"].unique(), [split.name])

    strict = where_valid(lenient, pl.col("strict"))
    shots = max((int(str(run.get(SHOTS, 0))) for run in read.runs), default=0)
    results = results_of(strict, split, shots)
    extracted = results if strict["answer"].equals(lenient["answer"]) else results_of(lenient, split, shots)
    baselines = {config: baselines_of(split.whole_report, split.name, config) for config in results.configs}
    incomplete = [config for config, figures in results.configs.items() if figures["missing"]]
    scores = Scores(
        model=name,
        dataset=manifest.dataset,
        version=manifest.version,
        digest=manifest.digest,
        split=split.name,
        items=_replies_for_people(results.replies, extracted.replies, split.key.columns),
        n_items=split.item_ids.len(),
        recall=results.recall,
        configs=results.configs,
        gaps=results.gaps,
        recency=_recency(release, results),
        extracted=Extracted(configs=extracted.configs, gaps=extracted.gaps, recall=extracted.recall),
        baselines=baselines,
        missing_ids={config: _missing(release, config, split, strict) for config in incomplete},
        retired=0 if read.retired is None else read.retired.height,
        runs=read.runs,
        advisor_agreement=None,
        warnings=[*_input_warnings(read, lenient, split), *cautions(results, baselines)],
        page=None,
    )
    wholly_right = pl.lit(results.assessment.wholly_right, pl.Boolean).alias(WHOLLY_RIGHT)
    return ScoredModel(scores, results.replies.with_columns(wholly_right, remark=results.assessment.remarks))


def _replies_for_people(strict: pl.DataFrame, lenient: pl.DataFrame, of_the_key: Sequence[str]) -> pl.DataFrame:
    """Choose the columns of `Scores.items`."""
    return strict.select(
        *("id", "item_id", "config", "run", "label", "answer", "correct", "confidence"),
        pl.lit(lenient["answer"]).alias("extracted"),
        pl.col("outcome").alias("unusable"),
        pl.coalesce("response", "prediction"),
        *(name for name in of_the_key if name not in ("item_id", "label")),
    )


def _recency(release: Release, results: Results) -> dict[str, Recency]:
    if RECENT not in release.manifest.splits:
        return {}
    measure = partial(recency, recent_ids=chosen_items(release, RECENT), kind=None)
    return {name: ages for name, rows in results.by_config.items() if (ages := measure(rows))}


def _missing(release: Release, config: str, split: ScoredSplit, replies: pl.DataFrame) -> list[str]:
    own = replies.select("config", "id", "run").filter(config=config)
    complete = own.filter(pl.len().over("id") == pl.col("run").n_unique())
    return (
        release.rows(config, split.name, ["id", "item_id"])
        .filter(pl.col("item_id").is_in(split.asked_in(config).implode()))
        .join(complete, on="id", how="anti", maintain_order="left")["id"]
        .head(_LISTED_IDS)
        .to_list()
    )


def _input_warnings(read: Predictions, scored: pl.DataFrame, split: ScoredSplit) -> Iterator[str]:
    yield from read.warnings
    if read.retired is not None and read.retired.height:
        yield f"{read.retired.height:,} predictions are on questions of the previous release alone, and are left out."
    if (outside := read.rows.height - scored.height) and split.item_ids.len() == split.report.items:
        yield f"{outside:,} predictions are outside the split, and are left out."
    if split.name == RECENT:
        yield "To compare these recent items with older ones of the same label and kind, run the split test."
    yield from dict.fromkeys(warning for run in read.runs for warning in request_warnings(run))
    if (others := scored.filter(pl.col("answer").is_null())["prediction"].drop_nulls().unique().sort()).len():
        found = listing((f"{text!r:.40}" for text in others), 5)
        yield f"Found the predictions {found}, expected one of {listing(split.manifest.task.labels)}."
    if rescued := scored.filter(~pl.col("strict"), pl.col("answer").is_not_null()).height:
        yield f"{rescued:,} replies are not in the stated format but give an answer. The extracted figures count them."
    unread = scored.filter(pl.col("confidence").is_null(), ~is_marked_missing(pl.col("reply_confidence")))
    yield from unreadable_warning(unread["reply_confidence"], "confidences, which the calibration leaves out,")
