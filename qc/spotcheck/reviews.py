"""What people found in their spot checks. A verdict holds for as long as the questions that they read do."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Annotated

from pydantic import AfterValidator

from bioblind._core.errors import InputError
from bioblind._core.settings import parse_json
from bioblind._dataset import ANSWERS
from bioblind._io.rendering import one_line
from bioblind._io.writing import write_record
from bioblind._release.manifest import REVIEWS, Record
from bioblind._release.reader import Release

OK, WRONG_LABEL, ACCEPTED = "ok", "wrong_label", "accepted"
VERDICTS = {
    OK: "No fault.",
    "names_gene": "The blinded text still names the gene.",
    "reveals_label": "A text states the answer, or hints at it other than through evidence.",
    "over_redacted": "An innocent word was masked.",
    WRONG_LABEL: "On a sheet that shows labels: this one is wrong. If you know the right one, give it too.",
    "other_fault": "Something else is wrong. Say what in the note.",
    ACCEPTED: "A fault that may be published. The card prints the note, which must say why.",
}

Line = Annotated[str, AfterValidator(one_line)]
"""What a reviewer typed, fit for a card or a terminal. Stored reviews pass through it as they are read."""


class Verdict(Record):
    item_id: str
    question_ids: list[str]
    reviewer: Line
    verdict: str
    note: Line
    label: str | None = None
    """For a wrong label, the one that the key had. The verdict holds for as long as the key does."""
    right_label: str | None = None


class Sheet(Record):
    digest: str
    verdicts: list[Verdict]


class Reviews(Record):
    format: int = 1
    sheets: list[Sheet]
    """In the order of their import."""


@dataclass(frozen=True)
class Agreement:
    reviewers: tuple[str, str]
    items: int
    kappa: float | None
    """None where both gave one and the same verdict throughout."""


@dataclass(frozen=True)
class Summary:
    reviewers: list[str]
    items: int
    faults: int
    mended: int
    """The faults that this release no longer has. They still count, since its other items may have as many."""
    interval: tuple[float, float]
    """Exact (Clopper-Pearson), with 5% in each tail."""
    open_faults: list[Verdict]
    accepted: list[Verdict]
    agreements: list[Agreement]


def read_reviews(release: Release) -> Reviews:
    path = release.folder / REVIEWS
    reviews = parse_json(path, Reviews) if path.exists() else Reviews(sheets=[])
    if reviews.format != 1:
        raise InputError(f"{path}: expected format 1, found {reviews.format}. Upgrade bioblind.")
    return reviews


def carry_reviews(earlier: Release, release: Release) -> None:
    """Add an earlier release's sheets to those of a release that is being built."""
    sheets = read_reviews(earlier).sheets
    sheets += [sheet for sheet in read_reviews(release).sheets if sheet not in sheets]
    if sheets:
        write_record(Reviews(sheets=sheets), release.folder / REVIEWS)


def labels_of(release: Release, item_ids: Sequence[str]) -> dict[str, str]:
    key = release.rows(ANSWERS, columns=["item_id", "label"])
    return dict(key.filter(key["item_id"].is_in(item_ids)).rows())


def question_ids(release: Release, item_ids: Sequence[str]) -> dict[str, list[str]]:
    """List the ids of the questions that a sheet shows, for each of these items that the release has."""
    ids = defaultdict(list)
    for config in release.manifest.headline_configs:
        rows = release.rows(config, columns=["item_id", "id"])
        for item_id, question in rows.filter(rows["item_id"].is_in(item_ids)).iter_rows():
            ids[item_id].append(question)
    return dict(ids)


def summarise(release: Release) -> Summary | None:
    """Sum up the verdicts that hold, and the faults that were since mended. None if there are neither."""
    recorded = [verdict for sheet in read_reviews(release).sheets for verdict in sheet.verdicts]
    holding = _holding(recorded, release)
    counted = [verdict for verdict in recorded if verdict in holding or verdict.verdict != OK]
    if not counted:
        return None
    from scipy.stats import binomtest

    items = len({verdict.item_id for verdict in counted})
    faults = len({verdict.item_id for verdict in counted if verdict.verdict != OK})
    remaining = {verdict.item_id: verdict for verdict in holding if verdict.verdict != OK}.values()
    interval = binomtest(faults, items).proportion_ci(0.9, method="exact")
    return Summary(
        reviewers=sorted({verdict.reviewer for verdict in counted}),
        items=items,
        faults=faults,
        mended=faults - len(remaining),
        interval=(float(interval.low), float(interval.high)),
        open_faults=[verdict for verdict in remaining if verdict.verdict != ACCEPTED],
        accepted=[verdict for verdict in remaining if verdict.verdict == ACCEPTED],
        agreements=_agreements(recorded),
    )


def _holding(verdicts: Sequence[Verdict], release: Release) -> list[Verdict]:
    if not verdicts:
        return []
    item_ids = [verdict.item_id for verdict in verdicts]
    questions, labels = question_ids(release, item_ids), labels_of(release, item_ids)
    return [
        verdict
        for verdict in verdicts
        if questions.get(verdict.item_id) == verdict.question_ids and verdict.label in (None, labels[verdict.item_id])
    ]


def open_faults(release: Release) -> list[str]:
    summary = summarise(release)
    return [fault.item_id for fault in summary.open_faults] if summary else []


def _agreements(verdicts: Sequence[Verdict]) -> list[Agreement]:
    """Compute Cohen's kappa for each pair of reviewers.

    On whether an item has a fault, by each reviewer's first verdict: a later one may follow a discussion.
    """
    from sklearn.metrics import cohen_kappa_score

    faulty: dict[str, dict[str, bool]] = defaultdict(dict)
    for verdict in verdicts:
        faulty[verdict.reviewer].setdefault(verdict.item_id, verdict.verdict != OK)
    agreements = []
    for pair in combinations(sorted(faulty), 2):
        if shared := sorted(faulty[pair[0]].keys() & faulty[pair[1]].keys()):
            first, second = ([faulty[reviewer][item] for item in shared] for reviewer in pair)
            kappa = float(cohen_kappa_score(first, second)) if len({*first, *second}) > 1 else None
            agreements.append(Agreement(pair, len(shared), kappa))
    return agreements
