"""report.json: what the checks found."""

from typing import Any, Self

from pydantic import Field

from bioblind._core.errors import listing
from bioblind._release.manifest import Funnel, Record
from bioblind.expectations.runner import SuiteResult

_SPOT_CHECK = "A spot check found faults in"


class Subset(Record):
    """A heuristic's figures on the rows where it prefers some options to others."""

    items: int
    accuracy: float
    chance: float


class Score(Record):
    accuracy: float
    accuracy_ci95: tuple[float, float]
    balanced_accuracy: float
    balanced_accuracy_ci95: tuple[float, float]
    chance: float
    method: str
    folds: str
    p_value: float | None = None
    where_it_applies: Subset | None = None
    """Set if there are enough other rows to hide a flaw in these."""
    phrases: list[str] = Field(default_factory=list, exclude=True)
    """If the texts spell their labels, the phrases in which they most often do."""
    credit: Any = Field(default=None, exclude=True, repr=False)
    """For each item, from 0 to 1. It is not stored."""


class Leak(Record):
    item_id: str
    config: str
    field: str
    text: str
    matches: list[str]


class Leaks(Record):
    items: int
    examples: list[Leak]


class Pair(Record):
    item_ids: list[str]
    labels: list[str]
    texts: list[str]


class Duplicates(Record):
    identical_items: int
    conflicting_items: int
    """Items whose prompt is also that of an item with another label."""
    conflicting_examples: list[Pair]
    near_items: int
    near_searched: int
    near_examples: list[Pair]


class ConfigReport(Record):
    purpose: str
    leaks: dict[str, Leaks]
    duplicates: Duplicates
    singled_out: float | None = None
    scored_classes: dict[str, int]
    folds_by_group: bool
    shortcuts: dict[str, Score]
    telling_words: dict[str, list[str]]
    density_field: str
    density: dict[str, int]


class Readers(Record):
    """The accuracies on a blinded config, and on the config with the name that it is compared with."""

    memoriser: float
    memoriser_named: float
    honest: float
    """Of the held-out baseline."""
    honest_named: float
    whole_source: float
    """Of a reader who knows every label of the release, and gives each prompt its commonest."""
    best_possible: float
    """Of one who also knows which items the split holds. No reader can do better."""


class Blinding(Record):
    named: str
    prompts: int
    fewest_genes: int
    """Among the genes that share one prompt."""
    retrieval: float
    readers: Readers | None
    """None where items have no label."""
    meaning: str = ""


class SplitReport(Record):
    items: int
    classes: dict[str, int]
    shortcuts: dict[str, Score]
    """The baselines of the main config."""
    controls: dict[str, Score]
    mask_controls: dict[str, Score] = Field(default_factory=dict)
    waived: dict[str, str] = Field(default_factory=dict)
    """The controls on masks that cannot fail this split, each with the dataset's reason."""
    baselines: dict[str, dict[str, Score]] = Field(default_factory=dict)
    """For each config."""
    blinding: dict[str, Blinding] = Field(default_factory=dict)
    mix: dict[str, dict[str, int]] = Field(default_factory=dict)


class Example(Record):
    """One field of an item: as upstream has it, and as the main and the first blinded config show it."""

    item_id: str
    field: str
    texts: dict[str, str]


class Kept(Record):
    """The subset of a table on which the shortcuts are at chance."""

    items: int
    lost: int
    passed: bool
    """By a fresh check. If not, nothing was written."""
    failures: list[str]
    shortcuts: dict[str, Score]


class Question(Record):
    place: str
    text: str
    options: list[str]
    answer: int | str
    """The right option's place, or else the label."""


class Finding(Record):
    """One reason for which a check fails. In a table, it has the rows that show it."""

    reason: str
    shortcut: str = ""
    method: str = ""
    rows: int = 0
    questions: list[Question] = Field(default_factory=list)
    leaks: list[Leak] = Field(default_factory=list)


class Report(Record):
    title: str
    digest: str | None = None
    passed: bool = False
    failures: list[str] = Field(default_factory=list)
    checks: dict[str, bool] = Field(default_factory=dict)
    """What each check that ran requires, and whether that holds."""
    entity: str = "gene"
    unchecked: list[str] = Field(default_factory=list)
    open_faults: list[str] = Field(default_factory=list)
    """The items in which a spot check found a fault that nobody has accepted."""
    recall_test: str | None = None
    recommended_split: str | None = None
    items: int
    leaks: dict[str, Leaks]
    shortcuts: dict[str, Score]
    legitimate: dict[str, str] = Field(default_factory=dict)
    splits: dict[str, SplitReport]
    configs: dict[str, ConfigReport]
    repeats: dict[str, list[str]] = Field(default_factory=dict)
    """In a table, the rows with each kind of repeat."""
    items_right: dict[str, list[str]] = Field(default_factory=dict)
    """In a table, the rows that each shortcut gets right."""
    remedies: list[str] = Field(default_factory=list)
    """What to do about the failures, in plain words."""
    findings: list[Finding] = Field(default_factory=list, exclude=True)
    """For the page. They are not stored."""
    kept: Kept | None = None
    funnel: Funnel | None = None
    tables: dict[str, list[dict[str, int | str]]] = Field(default_factory=dict)
    examples: list[Example] = Field(default_factory=list)
    whole_item: dict[str, str] = Field(default_factory=dict)
    """One item's fields, as each config shows them."""
    suites: list[SuiteResult] = Field(default_factory=list)

    def with_open_faults(self, item_ids: list[str]) -> Self:
        """Add the faults that a spot check found.

        They fail the report, but unlike its other failures they do not stop a release from being written.
        """
        failures = [failure for failure in self.failures if not failure.startswith(_SPOT_CHECK)]
        if item_ids:
            failures.append(f"{_SPOT_CHECK} {listing(item_ids)}")
        return self.model_copy(update={"passed": not failures, "failures": failures, "open_faults": item_ids})
