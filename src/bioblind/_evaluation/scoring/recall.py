"""The verdict: do a model's answers rest on knowing this very gene? docs/verdict.md gives the rule and its reasons."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from bioblind._dataset import LOOKALIKE
from bioblind._dataset.selection import sibling_pairs
from bioblind._dataset.task import RecallTest, Task
from bioblind._evaluation.scoring.metrics import (
    by_item,
    difference,
    gap,
    interval_of_mean,
    mean_of,
    paired,
    rates_differ,
)
from bioblind._evaluation.scoring.records import Difference, Lookalike, Recall, Siblings, Step, Steps, Verdict
from bioblind._evaluation.scoring.replies import USABLE

FEWEST_ITEMS = 30
LARGEST_UNSEEN_GAP = 0.1
"""`not_found` must rule out a gap of this size: about that of knowing a quarter of the items."""
SIBLING_LEVEL = 0.025
"""Half of the 5% that the two tests share. The other half lies below the look-alike gap's 95% interval."""

_LEAST_USABLE_SHARE = 0.5
_OPENINGS = {"found": "Recall found", "not_found": "No recall found", "inconclusive": "Recall inconclusive"}
_NO_LOOKALIKES = Lookalike(n=0, gap=None, ci95=None)
_NO_SIBLINGS = Siblings(pairs=0, both_right=0, both_wrong=0, p=1.0)


@dataclass(frozen=True)
class Evidence:
    """One model's replies, with their outcomes, in those of the three steps that it was asked."""

    test: RecallTest
    replies: Mapping[str, pl.DataFrame]
    undecided: str | None
    baseline: float
    """The best accuracy that the named side allows without any biology."""

    @property
    def named(self) -> pl.DataFrame:
        return self.replies[self.test.named]

    @property
    def nameless(self) -> pl.DataFrame | None:
        return self.replies.get(self.test.blinded or "")

    @cached_property
    def lookalikes(self) -> pl.DataFrame | None:
        """The replies on the items that have a look-alike."""
        replies = self.replies.get(self.test.lookalike or "")
        return None if replies is None else replies.drop_nulls(LOOKALIKE)

    @cached_property
    def over_no_name(self) -> Difference | None:
        """Step 3 minus step 1. Where the name is all that is shown, step 1 is guessing."""
        if self.test.blinded is None:
            return difference(by_item(self.named).with_columns(gap=pl.col("correct_if_usable") - _chance(self.named)))
        return None if self.nameless is None else difference(paired(self.named, self.nameless), "valid_gap")

    @cached_property
    def over_lookalike(self) -> Difference | None:
        """Step 3 minus step 2."""
        return None if self.lookalikes is None else difference(paired(self.named, self.lookalikes), "valid_gap")

    @cached_property
    def over_lookalike_with_fair_tries(self) -> Difference | None:
        """The same, with a fair try for each look-alike that was declined, or left undecided unlike the item."""
        if self.lookalikes is None:
            return None
        decided = self.lookalikes.filter(USABLE, pl.col("answer").ne_missing(self.undecided))["correct"]
        fair_try = max(self.baseline, mean_of(decided) if decided.len() else 0)
        hedges = (pl.col("undecided_other") - pl.col("undecided")).clip(lower_bound=0)
        credited = ((1 - hedges) * pl.col("correct_if_usable_other") + hedges * fair_try).fill_null(fair_try)
        pairs = paired(self.named, self.lookalikes, self.undecided)
        return difference(pairs.with_columns(gap=(pl.col("correct_if_usable") - credited).fill_null(0)))

    @cached_property
    def siblings(self) -> Siblings:
        """A sign test: one who cannot tell two siblings apart swaps their labels as often as it gets both right."""
        from scipy.stats import binom

        if self.test.lookalike is None:
            return _NO_SIBLINGS
        items = self.named.filter(USABLE).unique("item_id", keep="first", maintain_order=True)
        pairs = (
            items.with_columns(pair=sibling_pairs(items))
            .drop_nulls("pair")
            .group_by("pair")
            .agg(right=pl.col("correct").all(), wrong=(pl.col("answer") == pl.col("label").reverse()).all())
        )
        right, wrong = int(pairs["right"].sum()), int(pairs["wrong"].sum())
        p = float(binom.sf(right - 1, right + wrong, 0.5))
        return Siblings(pairs=pairs.height, both_right=right, both_wrong=wrong, p=p)

    @property
    def may_hide_recall(self) -> bool:
        """Whether many replies are unusable, or more with the name than without."""
        if self.nameless is None:
            return mean_of(self.named[USABLE]) < 1 - LARGEST_UNSEEN_GAP
        pairs = paired(self.named, self.nameless)
        declines_the_name = rates_differ(pairs) and pairs[USABLE].sum() < pairs[f"{USABLE}_other"].sum()
        return declines_the_name or pairs["valid_gap"].count() < _LEAST_USABLE_SHARE * pairs.height


def recall_verdict(evidence: Evidence, place: str, entity: str) -> Recall:
    """Judge the evidence. `place` says where it is from, and `entity` what an item is about."""
    verdict, because = _judged(evidence, entity)
    test, overall, close = evidence.test, evidence.over_no_name, evidence.over_lookalike
    pair = (
        None
        if evidence.nameless is None
        else gap(paired(evidence.named, evidence.nameless), test.named, str(test.blinded))
    )
    return Recall(
        verdict=verdict,
        reason=f"{_OPENINGS[verdict]} on {place}: {because}.",
        configs=test.configs,
        steps=_steps(evidence),
        n=overall["n"] if overall else 0,
        gap=overall["gap"] if overall else None,
        ci95=overall["ci95"] if overall else None,
        largest_gap=overall["ci95"][1] if overall else None,
        lookalike=Lookalike(n=close["n"], gap=close["gap"], ci95=close["ci95"]) if close else _NO_LOOKALIKES,
        siblings=evidence.siblings,
        pair=pair,
    )


def _judged(evidence: Evidence, entity: str) -> tuple[Verdict, str]:
    if signs := _signs_of_recall(evidence):
        return "found", f"{', and '.join(signs)}, so the model knows these very {entity}s, wherever it learned them"

    overall = evidence.over_no_name
    if evidence.test.blinded and evidence.nameless is None:
        return "inconclusive", "the questions were not asked without the name, so nothing can be ruled out"
    if overall is None or overall["n"] < FEWEST_ITEMS:
        advice = (
            "run more items"
            if evidence.named[USABLE].all() and overall
            else "mend the refused, cut-off or invalid replies"
        )
        return "inconclusive", f"only {overall['n'] if overall else 0} items have usable replies, so {advice}"

    name_adds = f"the name adds {_points(overall)}"
    if doubt := _doubt(evidence, overall):
        return "inconclusive", f"{name_adds}, {doubt}"
    return "not_found", f"{name_adds}, which is clearly less than {100 * LARGEST_UNSEEN_GAP:.0f}"


def _signs_of_recall(evidence: Evidence) -> list[str]:
    signs = []
    close, siblings = evidence.over_lookalike, evidence.siblings
    if close and _is_above_zero(close) and _is_above_zero(evidence.over_lookalike_with_fair_tries):
        signs.append(f"the true name beats a look-alike's by {_points(close)}")
    if siblings["p"] < SIBLING_LEVEL:
        signs.append(
            f"of {siblings['pairs']:,} pairs with like names and unlike answers, {siblings['both_right']:,} are both "
            f"right and {siblings['both_wrong']:,} both wrong"
        )
    return signs


def _doubt(evidence: Evidence, overall: Difference) -> str | None:
    """Say why recall cannot be ruled out, and what to do next."""
    close = evidence.over_lookalike
    if close and _is_above_zero(close):
        lead = f"the true name leads a look-alike's by {100 * close['gap']:.1f}"
        return f"and {lead}, but replies that decline or hedge on the look-alikes could account for that lead"
    if evidence.may_hide_recall:
        return "but the refused, cut-off or invalid replies could hide recall, so mend their cause and run again"
    if evidence.named.filter(USABLE)["answer"].n_unique() == 1:
        return "but the model gives one answer to everything, so check the prompt format or try a stronger model"
    if overall["ci95"][1] < LARGEST_UNSEEN_GAP:
        return None
    if not _is_above_zero(overall):
        return "which is too uncertain to rule recall out, so run more items, or repeat the run"
    if close is None:
        remedy = "ask the look-alikes too" if evidence.test.lookalike else "build a release that has look-alikes"
        return f"but that may be only what the name means, so {remedy}"
    if close["n"] >= FEWEST_ITEMS and close["gap"] < overall["gap"] / 2:
        return "and a look-alike's name helps about as much"
    return f"but {close['n']:,} look-alikes cannot show whether that is only what the name means, so run more items"


def _is_above_zero(found: Difference | None) -> bool:
    return found is not None and found["n"] >= FEWEST_ITEMS and found["ci95"][0] > 0


def _steps(evidence: Evidence) -> Steps | None:
    """Measure each step on the same items, so that they can be compared."""
    has_lookalikes = evidence.over_lookalike is not None
    asked = {
        "own_name": evidence.named,
        "no_name": evidence.nameless,
        "lookalike": evidence.lookalikes if has_lookalikes else None,
    }
    usable = {step: replies.filter(USABLE) for step, replies in asked.items() if replies is not None}
    common = set.intersection(*(set(replies["item_id"]) for replies in usable.values()))
    if not common:
        return None
    is_common = pl.col("item_id").is_in(list(common))
    steps = {step: _step(replies.filter(is_common)) for step, replies in usable.items()}
    return Steps(
        n=len(common),
        chance=_chance(evidence.named.filter(is_common)),
        no_name=steps.get("no_name"),
        lookalike=steps.get("lookalike"),
        own_name=steps["own_name"],
    )


def _step(replies: pl.DataFrame) -> Step:
    return Step(accuracy=mean_of(replies["correct"]), ci95=interval_of_mean(replies, "correct")["ci95"])


def _chance(replies: pl.DataFrame) -> float:
    return float(replies["label"].unique_counts().to_numpy().max() / replies.height)


def _points(found: Difference) -> str:
    low, high = found["ci95"]
    return (
        f"{100 * found['gap']:.1f} points (95% interval {100 * low:.1f} to {100 * high:.1f}, on {found['n']:,} items)"
    )


def why_untested(task: Task, test: RecallTest | None, asked: Mapping[str, object], shots: int) -> str | None:
    """Say why a run can get no verdict at all. None if it can."""
    if shots:
        return f"the model was shown {shots} labelled items before each question, so run it again with no examples"
    if task.columns.gene is None:
        return "this dataset names no gene that a model could recall, so use one that does"
    if test is None:
        return "this release has no test of recall, so build it again with one"
    if test.named not in asked:
        return "the questions that were asked can neither show recall nor rule it out"
    return None


def untested(reason: str, test: RecallTest | None) -> Recall:
    return Recall(
        verdict="inconclusive",
        reason=f"{_OPENINGS['inconclusive']}: {reason}.",
        configs=test.configs if test else [],
        steps=None,
        n=0,
        gap=None,
        ci95=None,
        largest_gap=None,
        lookalike=_NO_LOOKALIKES,
        siblings=_NO_SIBLINGS,
        pair=None,
    )
