"""All the figures of one parse, the scores to beat, and what they do not allow anyone to conclude."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import polars as pl

from bioblind._core.dates import parse_date
from bioblind._core.errors import listing
from bioblind._core.intervals import FEWEST_CLUSTERS
from bioblind._dataset import ANSWERS, OLDER, PAIRS, TEST
from bioblind._evaluation.scoring import advisor, calculator, metrics
from bioblind._evaluation.scoring.clean import CleanTest, without_clean_score
from bioblind._evaluation.scoring.cutoffs import Cutoff
from bioblind._evaluation.scoring.holdout import HELD_OUT, holdout_test
from bioblind._evaluation.scoring.measures import MEASURES
from bioblind._evaluation.scoring.metrics import gap, interval_of_mean, paired, with_lookalike_names
from bioblind._evaluation.scoring.name_test import FEWEST_NAMES, NameTest
from bioblind._evaluation.scoring.questions import chosen_items
from bioblind._evaluation.scoring.records import (
    Assessment,
    Baseline,
    Clean,
    ConfigFigures,
    Gap,
    Holdout,
    Interval,
    Recall,
)
from bioblind._evaluation.scoring.replies import stop_reasons, unusable_counts, with_outcomes
from bioblind._release.manifest import Manifest
from bioblind._release.reader import Release
from bioblind.qc.report.records import Report, Score, SplitReport

_GAP_THAT_MATTERS = 0.05


@dataclass(frozen=True)
class ScoredSplit:
    """What replies are held against."""

    release: Release
    name: str
    item_ids: pl.Series
    """Those that were to be asked."""
    key: pl.DataFrame
    """Of the whole release, and of any held-out part."""
    whole_report: Report
    holdout: Release | None

    @property
    def manifest(self) -> Manifest:
        return self.release.manifest

    @property
    def report(self) -> SplitReport:
        return self.whole_report.splits[self.name]

    @cached_property
    def classes(self) -> list[str]:
        """The labels that the split's items have."""
        return self.release.rows(ANSWERS, self.name, ["label"])["label"].unique().to_list()

    def asked_in(self, config: str) -> pl.Series:
        """List the items that were to be asked in a config."""
        if not self.manifest.configs[config].asked_where:
            return self.item_ids
        return self.item_ids.filter(self.item_ids.is_in(self.release.asked_items(config, self.name).implode()))

    def holdout_test(self, replies: pl.DataFrame) -> Holdout | None:
        """Test the main config's replies on this split alone, since other splits are easier or harder."""
        if self.holdout is None:
            return None
        return holdout_test(replies.filter(pl.col("item_id").is_in(self._members(self.name).implode())))

    def clean_score(self, replies: pl.DataFrame, cutoff: Cutoff | None, *, is_trained: bool) -> Clean:
        """Score the main config's replies on the published part, or on the held-out one if the model was trained."""
        if self.manifest.clean_split is None:
            return without_clean_score(self.manifest)
        return self._clean_test(replies, cutoff, self.holdout if is_trained and self.holdout else self.release).result()

    def clean_units(self, replies: pl.DataFrame, cutoff: Cutoff | None) -> pl.DataFrame:
        """List what counts for the clean score in each part, with `HELD_OUT`."""
        return pl.concat(
            self._clean_test(replies, cutoff, part).units.with_columns(pl.lit(part is self.holdout).alias(HELD_OUT))
            for part in filter(None, [self.release, self.holdout])
        )

    def _clean_test(self, replies: pl.DataFrame, cutoff: Cutoff | None, part: Release) -> CleanTest:
        is_clean, is_older = (
            pl.col("item_id").is_in(self._members(split, part).implode())
            for split in (self.manifest.clean_split, OLDER)
        )
        return CleanTest(
            self.manifest,
            key=self.key.filter(is_clean),
            replies=replies.filter(is_clean),
            older=replies.filter(is_older),
            cutoff=cutoff,
            is_held_out=part is self.holdout,
            may_have_been_seen=self.holdout is None and _may_have_seen(self.manifest, cutoff),
        )

    def _members(self, split: str | None, part: Release | None = None) -> pl.Series:
        """List a split's items in one part, or else in both."""
        parts = [part] if part else filter(None, [self.release, self.holdout])
        listed = (chosen_items(each, split) for each in parts if split and split in each.manifest.splits)
        return pl.concat([self.item_ids.clear(), *listed])


def _may_have_seen(manifest: Manifest, cutoff: Cutoff | None) -> bool:
    """Tell whether a cutoff may be later than the release, which is no older than its newest source."""
    dates = [parse_date(source.released, source.file) for source in manifest.sources if source.released[:1].isdigit()]
    if manifest.clean_split != PAIRS:
        return False  # new labels are later than the cutoff, and so is their release
    return cutoff is None or not dates or cutoff.days.last >= max(dates).first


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
    if (lookalike := manifest.step_configs.get("lookalike")) in by_config:
        by_config[lookalike] = with_lookalike_names(by_config[lookalike], len(manifest.task.masks))
    configs = {name: _figures(rows, split, assessment.figures.get(name, {})) for name, rows in by_config.items()}
    main, gaps = manifest.main_config, {}
    for name, rows in by_config.items():
        if name != main and main in by_config and (found := gap(paired(by_config[main], rows), main, name)):
            gaps[name] = found
    recall = NameTest(manifest, by_config, chance=1 / len(split.classes), shots=shots).result(split.name)
    return Results(replies, by_config, configs, gaps, recall, assessment)


def _figures(replies: pl.DataFrame, split: ScoredSplit, measured: Mapping[str, object]) -> ConfigFigures:
    task, runs = split.manifest.task, replies["run"].n_unique()
    figures = {
        **metrics.classification(replies, task.labels, split.classes),
        **interval_of_mean(replies, "correct"),
        "runs": runs,
        "missing": split.asked_in(replies["config"][0]).len() * runs - replies.height,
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
    """Say what the figures do not show. Each kind of caution is given once, for all the configs that it concerns."""
    configs = results.configs
    if unasked := [name for name in results.recall["configs"] if name not in configs]:
        yield f"For the whole name test, also ask {listing(unasked)}."
    if missing := [f"{found['missing']:,} in {name}" for name, found in configs.items() if found["missing"]]:
        yield f"Predictions are missing, and are left out of the scores: {listing(missing)}."
    if invalid := [
        f"{found['invalid']:,} of {found['n']:,} in {name}" for name, found in configs.items() if found["invalid"]
    ]:
        yield f"Replies are invalid, and count as wrong: {listing(invalid)}."
    if 2 * sum(found["unusable"]["malformed"] for found in configs.values()) > results.replies.height:
        yield "Most replies are not in the stated format. A local model can rank the labels instead: run --likelihood."
    best = {name: max(found["accuracy"] for found in baselines[name].values()) for name in configs}
    if weak := [f"{name} ({best[name]:.1%})" for name, found in configs.items() if found["ci95"][0] <= best[name]]:
        yield f"The model does not clearly beat the best baseline in {listing(weak)}."
    intervals: list[Interval] = [*configs.values(), *results.gaps.values()]
    if any(found["resampled"] == "items" for found in intervals):
        yield f"With fewer than {FEWEST_CLUSTERS} groups, intervals treat names as independent, and may be too narrow."
    if unsure := [name for name, found in results.gaps.items() if _is_unsure(found)]:
        yield f"The sample is too small to tell whether main differs from {listing(unsure)}."
    for compared in filter(None, [*results.gaps.values(), results.recall["pair"]]):
        if compared["warning"]:
            yield compared["warning"]
    yield from results.assessment.warnings


def _is_unsure(found: Gap) -> bool:
    low, high = found["ci95"]
    return found["names"] < FEWEST_NAMES or (low <= 0 <= high and max(-low, high) > _GAP_THAT_MATTERS)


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
