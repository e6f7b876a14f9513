"""What `Scores` holds. Each figure is a plain dictionary, which docs/evaluate.md explains."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NotRequired, Protocol, TypedDict

import polars as pl
from pydantic import JsonValue

Verdict = Literal["found", "not_found", "inconclusive"]


class Interval(TypedDict):
    ci95: list[float]
    names: int
    """How many distinct genes, or other named things, the items are about."""
    resampled: Literal["groups", "items"]
    """The units that the jackknife leaves out in turn."""


class Headline(TypedDict):
    n: int
    invalid: int
    accuracy: float
    balanced_accuracy: float


class ClassFigures(TypedDict):
    n: int
    precision: float | None
    recall: float | None
    f1: float | None


class Classification(Headline):
    macro_f1: float
    kappa: float | None
    classes: dict[str, ClassFigures]
    confusion: dict[str, dict[str, int]]


class Calibration(TypedDict):
    n: int
    brier: float
    ece: float
    bins: list[dict[str, float]]


class Unusable(TypedDict):
    refused: int
    cut_off: int
    malformed: int


class StopReason(TypedDict):
    n: int
    unusable: int


class ConfigFigures(Classification, Interval):
    runs: int
    missing: int
    unusable: Unusable
    stop_reasons: dict[str, StopReason]
    calibration: Calibration | None
    slices: dict[str, dict[str, Headline]]
    swap: NotRequired[dict[str, Any]]
    safety: NotRequired[dict[str, Any]]
    withdrawn: NotRequired[dict[str, Any]]
    reasoning: NotRequired[dict[str, Any]]
    right: NotRequired[dict[str, Any]]
    consistency: NotRequired[dict[str, Any]]
    order: NotRequired[dict[str, Any]]
    calculator: NotRequired[dict[str, int]]
    advisor: NotRequired[dict[str, Any]]


class Difference(Interval):
    n: int
    gap: float


class Gap(Difference):
    main_only: int
    config_only: int
    mcnemar_p: float
    valid_pairs: Difference | None
    """On the items whose replies are both usable."""
    warning: str | None
    """Set if one config has more unusable replies than the other."""


class StepFigures(TypedDict):
    title: str
    accuracy: float
    ci95: list[float]


class Steps(TypedDict):
    """Accuracy on the items that have a usable reply in every step that was asked."""

    n: int
    chance: float
    """One over the number of classes in the split."""
    asked: list[StepFigures]
    """The steps below that were asked, in order."""
    no_name: StepFigures | None
    lookalike: StepFigures | None
    own_name: StepFigures | None


class Lookalike(TypedDict):
    """The accuracy with the item's own name, minus that with a look-alike's."""

    n: int
    gap: float | None
    ci95: list[float] | None


class Siblings(TypedDict):
    pairs: int
    both_right: int
    both_wrong: int
    """Each was given the other's label."""
    p: float
    """The chance of so many right, for a reader who cannot tell siblings apart."""


class Recall(TypedDict):
    verdict: Verdict
    reason: str
    """The verdict in words."""
    configs: list[str]
    steps: Steps | None
    n: int
    gap: float | None
    """The accuracy with the item's own name, minus that with none."""
    ci95: list[float] | None
    largest_gap: float | None
    """The largest that the data allow."""
    lookalike: Lookalike
    siblings: Siblings
    pair: Gap | None
    """The coarse pair's gap over all replies."""


class Part(TypedDict):
    n: int
    accuracy: float
    ci95: list[float]


class Period(Part):
    public_after: str


class Clean(TypedDict):
    basis: Literal["new_labels", "pairs"] | None
    """None if the release gives no clean score to any model."""
    cutoff: str | None
    cutoff_source: str | None
    n: int
    counted: str
    """What `n` counts, in words."""
    accuracy: float | None
    ci95: list[float] | None
    chance: float | None
    baseline: float | None
    """The lookup's accuracy on the same items."""
    older: float | None
    """The accuracy on the split `older`."""
    on_public_labels: float | None
    """That, or for pairs the accuracy on the halves that keep the published class."""
    periods: list[Period]
    """The accuracy on all of `recent`, by period, whatever the cutoff."""
    after_cutoff: Part | None
    """For pairs, the accuracy on the records that were published after the cutoff."""
    reason: str
    """The score in words, or why there is none."""


class Holdout(TypedDict):
    published: float | None
    held_out: float | None
    """Both are balanced accuracies."""
    n: int
    p: float | None
    trained: bool
    reason: str


class Baseline(TypedDict):
    accuracy: float
    balanced_accuracy: float


class Extracted(TypedDict):
    configs: dict[str, ConfigFigures]
    gaps: dict[str, Gap]
    recall: Recall
    clean: Clean


class ModelFigures(Protocol):
    """What the charts need of `Scores`."""

    @property
    def model(self) -> str: ...
    @property
    def clean(self) -> Clean: ...
    @property
    def recall(self) -> Recall: ...
    @property
    def configs(self) -> dict[str, ConfigFigures]: ...
    @property
    def baselines(self) -> dict[str, dict[str, Baseline]]: ...


@dataclass(frozen=True)
class Assessment:
    figures: Mapping[str, Mapping[str, JsonValue]]
    """Named groups of figures, for each config that has any."""
    warnings: Sequence[str] = ()
    remarks: pl.Series | None = None
    """For each reply, what is wrong with it, for the page."""
    wholly_right: pl.Series | None = None
    """For each reply, whether its numbers are right as well as its answer."""
