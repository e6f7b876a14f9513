"""From one model's predictions to its scores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from bioblind._core.errors import InputError, listing
from bioblind._core.settings import parse_json
from bioblind._dataset import ANSWERS
from bioblind._evaluation.scoring.calculator import WHOLLY_RIGHT
from bioblind._evaluation.scoring.charts import in_a_notebook
from bioblind._evaluation.scoring.cutoffs import Cutoff, CutoffArgument, cutoffs_of
from bioblind._evaluation.scoring.holdout import HELD_OUT
from bioblind._evaluation.scoring.logs import SHOTS, request_warnings
from bioblind._evaluation.scoring.measures import MEASURES
from bioblind._evaluation.scoring.metrics import with_names
from bioblind._evaluation.scoring.predictions import Predictions, by_model
from bioblind._evaluation.scoring.priors import with_likeliest_labels
from bioblind._evaluation.scoring.questions import (
    MODEL,
    chosen_items,
    is_for_clean_score,
    question_ids,
    recognise_split,
    with_questions,
)
from bioblind._evaluation.scoring.records import Baseline, Clean, ConfigFigures, Extracted, Gap, Holdout, Recall
from bioblind._evaluation.scoring.replies import (
    is_cut_off,
    parse_replies,
    unreadable_warning,
    where_valid,
    with_outcomes,
)
from bioblind._evaluation.scoring.results import ScoredSplit, baselines_of, cautions, results_of
from bioblind._io.tables.cells import is_marked_missing
from bioblind._release.manifest import REPORT, Manifest
from bioblind._release.reader import Release
from bioblind.qc.report.records import Report

_LISTED_IDS = 1000


@dataclass(frozen=True, kw_only=True)
class Scores:
    """One model's scores on one split. docs/scores.md explains the figures."""

    model: str
    """As the predictions name it, or else their file."""
    dataset: str
    version: str
    digest: str
    sources: str
    """The dates of the release's sources, in words."""
    split: str
    items: pl.DataFrame = field(compare=False)
    """A row for each reply: its question, the key's columns, the `answer` that was read and whether it is `correct`."""
    n_items: int
    """How many were to be asked: the whole split, or a sample of it."""
    clean: Clean
    """The score to quote, or why there is none."""
    holdout: Holdout | None
    """Whether the model was trained on this release, if the held-out part was given."""
    recall: Recall
    configs: dict[str, ConfigFigures]
    gaps: dict[str, Gap]
    extracted: Extracted
    """`clean`, `configs`, `gaps` and `recall` under the lenient parse."""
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
        return "\n".join([f"{self.model}. {self.clean['reason']}", self.recall["reason"], *accuracies])

    def _repr_html_(self) -> str:
        return in_a_notebook([self])

    def as_json(self) -> dict[str, Any]:
        """Give the content of scores.json, in which `items` is their number."""
        figures = {name: value for name, value in vars(self).items() if name not in ("n_items", "page")}
        return figures | {"items": self.n_items}


@dataclass(frozen=True, kw_only=True)
class Choices:
    """What a user may say about the scoring."""

    split: str | None
    items: int | None
    cutoff: CutoffArgument


@dataclass(frozen=True)
class ScoredModel:
    scores: Scores
    replies: pl.DataFrame
    """Those of the strict parse, with their outcomes, `remark` and `WHOLLY_RIGHT`."""
    shown: pl.DataFrame
    """The same, and those outside the split on which the clean score rests."""
    clean_units: pl.DataFrame | None
    """The items or pairs that count for its cutoff, in both parts of the release. None if it has no clean score."""


def score_models(
    read: Predictions, release: Release, choices: Choices, holdout: Release | None
) -> dict[str, ScoredModel]:
    """Score predictions that each name their model."""
    parts = [release, holdout] if holdout else [release]
    key = pl.concat(part.checked_rows(ANSWERS) for part in parts)
    names = read.rows[MODEL].unique(maintain_order=True)
    cutoffs = cutoffs_of(names.to_list(), choices.cutoff, is_needed=release.manifest.clean_split is not None)
    read = parse_predictions(read, release, key, holdout)
    name, items = _split_and_sample(read, release, choices)
    split = ScoredSplit(release, name, chosen_items(release, name, items), key, checked_report(release), holdout)
    return {model: _score_model(model, own, split, cutoffs[model]) for model, own in by_model(read, names).items()}


def parse_predictions(
    read: Predictions, release: Release, key: pl.DataFrame, holdout: Release | None = None
) -> Predictions:
    """Parse predictions leniently, and put each beside its row of the key."""
    task = release.manifest.task
    is_held_out = pl.col("id").is_in(question_ids(holdout).implode()).fill_null(False) if holdout else pl.lit(False)
    marked = read.rows.with_columns(is_held_out.alias(HELD_OUT))
    parts = [(release, marked.filter(~pl.col(HELD_OUT))), (holdout, marked.filter(HELD_OUT))]
    if parts[0][1].is_empty():
        raise InputError("Every prediction is on the held-out part. The held-out test needs the published one too.")
    rows = pl.concat(
        with_questions(own, part, MEASURES[task.measure].shown) for part, own in parts if part and own.height
    )
    rows = with_likeliest_labels(rows, release.manifest.step_configs)
    rows = rows.drop("confidence", *task.reply.details, strict=False).hstack(
        parse_replies(rows, task.labels, task.reply)
    )
    # In prose that was cut off, an answer may be a draft.
    rows = where_valid(rows, pl.col("answer").is_not_null() & (pl.col("strict") | ~is_cut_off()))
    return replace(read, rows=rows.join(with_names(key, task), on="item_id", suffix="_in_key", maintain_order="left"))


def _split_and_sample(read: Predictions, release: Release, choices: Choices) -> tuple[str, int | None]:
    """Take the split and the sample that are given, or those that `run` recorded, or else what fits the replies."""
    split, items = choices.split, choices.items
    samples = {(run.get("split"), run.get("items")) for run in read.runs}
    if split is None and items is None and len({name for name, _ in samples}) == 1 and all(size for _, size in samples):
        return max((str(name), int(str(size))) for name, size in samples)
    return split or recognise_split(read.rows.filter(~pl.col(HELD_OUT)), release), items


def checked_report(release: Release) -> Report:
    release.require_intact(release.file_faults([REPORT]))
    return parse_json(release.folder / REPORT, Report)


def _score_model(name: str, read: Predictions, split: ScoredSplit, cutoff: Cutoff | None) -> ScoredModel:
    release, manifest = split.release, split.manifest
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
    in_main = read.rows.filter(config=manifest.main_config)
    strict_main = with_outcomes(where_valid(in_main, pl.col("strict")))
    holdout = split.holdout_test(strict_main)
    is_trained = bool(holdout and holdout["trained"])
    clean = split.clean_score(strict_main, cutoff, is_trained=is_trained)
    is_all_strict = strict_main["answer"].equals(in_main["answer"])
    lenient_clean = clean if is_all_strict else split.clean_score(with_outcomes(in_main), cutoff, is_trained=is_trained)
    beside = is_for_clean_score(release) & ~pl.col("item_id").is_in(split.item_ids.implode())

    baselines = {config: baselines_of(split.whole_report, split.name, config) for config in results.configs}
    incomplete = [config for config, figures in results.configs.items() if figures["missing"]]
    scores = Scores(
        model=name,
        dataset=manifest.dataset,
        version=manifest.version,
        digest=manifest.digest,
        sources=_sources_in_words(manifest),
        split=split.name,
        items=pl.concat(
            _replies_for_people(own, leniently, split.key.columns)
            for own, leniently in [
                (results.replies, extracted.replies),
                (strict_main.filter(beside), in_main.filter(beside)),
            ]
        ),
        n_items=split.item_ids.len(),
        clean=clean,
        holdout=holdout,
        recall=results.recall,
        configs=results.configs,
        gaps=results.gaps,
        extracted=Extracted(
            configs=extracted.configs, gaps=extracted.gaps, recall=extracted.recall, clean=lenient_clean
        ),
        baselines=baselines,
        missing_ids={config: _missing(release, config, split, strict) for config in incomplete},
        retired=0 if read.retired is None else read.retired.height,
        runs=read.runs,
        advisor_agreement=None,
        warnings=[*_input_warnings(read, lenient, split), *cautions(results, baselines)],
        page=None,
    )
    wholly_right = pl.lit(results.assessment.wholly_right, pl.Boolean).alias(WHOLLY_RIGHT)
    replies = results.replies.with_columns(wholly_right, remark=results.assessment.remarks)
    shown = pl.concat([replies, strict_main.filter(beside)], how="diagonal_relaxed")
    return ScoredModel(scores, replies, shown, split.clean_units(strict_main, cutoff) if clean["n"] else None)


def _sources_in_words(manifest: Manifest) -> str:
    if manifest.synthetic:
        return "a synthetic sample"
    dates = sorted({source.released for source in manifest.sources if source.released[:1].isdigit()})
    return f"sources of {' to '.join(dict.fromkeys([dates[0], dates[-1]]))}" if dates else ""


def _replies_for_people(strict: pl.DataFrame, lenient: pl.DataFrame, of_the_key: Sequence[str]) -> pl.DataFrame:
    """Choose the columns of `Scores.items`."""
    return strict.select(
        *("id", "item_id", "config", "run", "label", "answer", "correct", "confidence"),
        pl.lit(lenient["answer"]).alias("extracted"),
        pl.col("outcome").alias("unusable"),
        pl.coalesce("response", "prediction"),
        *(name for name in of_the_key if name not in ("item_id", "label")),
    )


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
    is_used = pl.col(HELD_OUT) | is_for_clean_score(split.release) | pl.col("item_id").is_in(split.item_ids.implode())
    if (outside := read.rows.filter(~is_used).height) and split.item_ids.len() == split.report.items:
        yield f"{outside:,} predictions are outside the split, and are left out."
    yield from dict.fromkeys(warning for run in read.runs for warning in request_warnings(run))
    if (others := scored.filter(pl.col("answer").is_null())["prediction"].drop_nulls().unique().sort()).len():
        found = listing((f"{text!r:.40}" for text in others), 5)
        yield f"Found the predictions {found}, expected one of {listing(split.manifest.task.labels)}."
    if rescued := scored.filter(~pl.col("strict"), pl.col("answer").is_not_null()).height:
        yield f"{rescued:,} replies are not in the stated format but give an answer. The extracted figures count them."
    unread = scored.filter(pl.col("confidence").is_null(), ~is_marked_missing(pl.col("reply_confidence")))
    yield from unreadable_warning(unread["reply_confidence"], "confidences, which the calibration leaves out,")
