"""All the figures of one parse, the scores to beat, and what they do not allow anyone to conclude."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import cast

import polars as pl

from bioblind._core.intervals import FEWEST_CLUSTERS
from bioblind._dataset import TEST
from bioblind._evaluation.scoring import advisor, calculator, metrics
from bioblind._evaluation.scoring.measures import MEASURES
from bioblind._evaluation.scoring.metrics import gap, interval_of_mean, paired
from bioblind._evaluation.scoring.recall import FEWEST_ITEMS, no_verdict_after, recall_verdict
from bioblind._evaluation.scoring.records import Assessment, Baseline, ConfigFigures, Gap, Interval, Recall
from bioblind._evaluation.scoring.replies import stop_reasons, unusable_counts, with_outcomes
from bioblind._release.manifest import Manifest
from bioblind.qc.report.records import Report, Score, SplitReport

_GAP_THAT_MATTERS = 0.05


@dataclass(frozen=True)
class ScoredSplit:
    """What replies are held against."""

    manifest: Manifest
    name: str
    item_ids: pl.Series
    """Those that were to be asked."""
    key: pl.DataFrame
    """Of the whole release."""
    whole_report: Report

    @property
    def report(self) -> SplitReport:
        return self.whole_report.splits[self.name]


@dataclass(frozen=True)
class Results:
    replies: pl.DataFrame
    by_config: dict[str, pl.DataFrame]
    configs: dict[str, ConfigFigures]
    gaps: dict[str, Gap]
    recall: Recall
    assessment: Assessment


def results_of(replies: pl.DataFrame, split: ScoredSplit, shots: int) -> Results:
    manifest, replies = split.manifest, with_outcomes(replies)
    assessment = MEASURES[manifest.task.measure].assess(replies, split.key)
    by_config = {name: replies.filter(config=name) for name in replies["config"].unique(maintain_order=True)}
    configs = {name: _figures(rows, split, assessment.figures.get(name, {})) for name, rows in by_config.items()}
    main, gaps = manifest.main_config, {}
    for name, rows in by_config.items():
        if name != main and main in by_config and (found := gap(paired(by_config[main], rows), main, name)):
            gaps[name] = found
    recall = no_verdict_after(shots) if shots else recall_verdict(manifest, split.name, split.report, by_config)
    return Results(replies, by_config, configs, gaps, recall, assessment)


def _figures(replies: pl.DataFrame, split: ScoredSplit, measured: Mapping[str, object]) -> ConfigFigures:
    task, runs = split.manifest.task, replies["run"].n_unique()
    classes_in_key = [label for label, count in split.report.classes.items() if count]
    figures = {
        **metrics.classification(replies, task.labels, classes_in_key),
        **interval_of_mean(replies, "correct"),
        "runs": runs,
        "missing": split.item_ids.len() * runs - replies.height,
        "unusable": unusable_counts(replies),
        "stop_reasons": stop_reasons(replies),
        "calibration": metrics.calibration(replies),
        "slices": {column: metrics.by_slice(replies, task.labels, column) for column in task.columns.slices},
        **measured,
    }
    if grades := advisor.summary(replies):
        figures[advisor.ADVISOR] = grades
    if usage := calculator.usage(replies):
        figures[calculator.CALCULATOR] = usage
    return cast(ConfigFigures, figures)


def cautions(results: Results, baselines: Mapping[str, Mapping[str, Baseline]]) -> Iterator[str]:
    for name, figures in results.configs.items():
        if figures["missing"]:
            yield f"In {name}, {figures['missing']:,} predictions are missing, and are left out of the scores."
        if figures["invalid"]:
            yield f"In {name}, {figures['invalid']:,} of {figures['n']:,} replies are invalid, and count as wrong."
        feature, best = max(baselines[name].items(), key=lambda baseline: baseline[1]["accuracy"])
        if figures["ci95"][0] <= best["accuracy"]:
            verdict = "does not beat" if figures["accuracy"] <= best["accuracy"] else "does not clearly beat"
            yield f"In {name}, the model {verdict} the baseline: {feature} alone scores {best['accuracy']:.1%}."
    intervals: list[Interval] = [*results.configs.values(), *results.gaps.values()]
    if any(found["resampled"] == "items" for found in intervals):
        yield f"With fewer than {FEWEST_CLUSTERS} groups, intervals treat items as independent, and may be too narrow."
    for name, found in results.gaps.items():
        low, high = found["ci95"]
        if found["n"] < FEWEST_ITEMS or (low <= 0 <= high and max(-low, high) > _GAP_THAT_MATTERS):
            yield f"The sample of {found['n']:,} paired items is too small to tell whether main and {name} differ."
    for compared in filter(None, [*results.gaps.values(), results.recall["pair"]]):
        if compared["warning"]:
            yield compared["warning"]
    yield from results.assessment.warnings


def baselines_of(report: Report, split: str, config: str) -> dict[str, Baseline]:
    scores = report.splits[split].baselines.get(config) or _in_format_1(report, split, config)
    return {
        name: Baseline(accuracy=score.accuracy, balanced_accuracy=score.balanced_accuracy)
        for name, score in scores.items()
    }


def _in_format_1(report: Report, split: str, config: str) -> dict[str, Score]:
    """Gather a config's baselines from a report of format 1.

    A config's own shortcuts were measured only on `test`, and without any class that was too rare.
    """
    classes = {label for label, count in report.splits[split].classes.items() if count}
    own = report.configs[config]
    comparable = own.shortcuts if split == TEST and set(own.scored_classes) == classes else {}
    return comparable | report.splits[split].shortcuts
