"""The scores to beat, as the release's report has them."""

from bioblind._dataset.conventions import TEST
from bioblind._evaluation.scoring.figures import Baseline
from bioblind.qc.report.records import Report, Score


def baselines_of(report: Report, split: str, config: str) -> dict[str, Baseline]:
    scores = report.splits[split].baselines.get(config) or _in_format_1(report, split, config)
    return {
        name: Baseline(accuracy=score.accuracy, balanced_accuracy=score.balanced_accuracy)
        for name, score in scores.items()
    }


def _in_format_1(report: Report, split: str, config: str) -> dict[str, Score]:
    """A config's own shortcuts were measured only on `test`, and without any class that was too rare."""
    classes = {label for label, count in report.splits[split].classes.items() if count}
    own = report.configs[config]
    comparable = own.shortcuts if split == TEST and set(own.scored_classes) == classes else {}
    return comparable | report.splits[split].shortcuts
