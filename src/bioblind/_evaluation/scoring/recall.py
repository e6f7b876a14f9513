"""The verdict: do a model's answers rest on knowing the gene? docs/verdict.md gives the rule and its reasons."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from bioblind._evaluation.scoring.metrics import by_item, difference, gap, paired, rates_differ
from bioblind._evaluation.scoring.records import Difference, Gap, Recall, Verdict
from bioblind._evaluation.scoring.replies import USABLE
from bioblind._release.manifest import Manifest
from bioblind.qc.report.records import Readers, SplitReport

FEWEST_ITEMS = 30
LARGEST_UNSEEN_EXCESS = 0.1
"""`not_found` must rule out a gap this far above the honest reader's: about that of knowing a quarter of the items."""

_LEAST_USABLE_SHARE = 0.5


@dataclass(frozen=True)
class Evidence:
    """What either test of recall comes down to."""

    configs: list[str]
    compared: str
    """What the gap is of, in words."""
    measured: Difference | None
    """On usable replies."""
    cautious: Difference | None
    """With each reply that declines counted so that it cannot add to the gap."""
    honest_gap: float
    usable_share: float
    may_hide_recall: bool
    """Whether the model declined more with the name than without."""
    is_constant: bool
    pair: Gap | None = None


def recall_verdict(manifest: Manifest, split: str, report: SplitReport, replies: Mapping[str, pl.DataFrame]) -> Recall:
    """Give the verdict on each config's replies, which have their outcomes."""
    test = manifest.recall_test
    if test is None:
        return _untested(_why_untestable(manifest), [])
    if not set(test.configs) <= replies.keys():
        advice = f"run {' and '.join(test.configs)} on the split {manifest.recommended_split}"
        return _untested(
            f"a gap between other configs can neither show recall nor rule it out, so {advice}", test.configs
        )
    if test.blinded is None:
        baseline = max(score.accuracy for score in report.baselines[test.named].values())
        evidence = baseline_evidence(test.named, replies[test.named], baseline, 1 / len(manifest.task.labels))
    else:
        readers = report.blinding[test.blinded].readers
        assert readers is not None  # a task with labels has them
        evidence = pair_evidence(test.configs, replies, readers, manifest.task.reply.undecided)
    return judged(evidence, f"{manifest.dataset} {split}")


def no_verdict_after(shots: int) -> Recall:
    shown = f"the model was shown {shots} labelled items of the split before each question"
    return _untested(f"{shown}, so run it again with no few-shot examples", [])


def pair_evidence(
    configs: list[str], replies: Mapping[str, pl.DataFrame], readers: Readers, undecided: str | None
) -> Evidence:
    named, blinded = configs
    pairs = paired(replies[named], replies[blinded], undecided)
    with_name, without = pl.col("correct_if_usable"), pl.col("correct_if_usable_other")
    # A blinded prompt that was declined, or left undecided where the named one was not, is credited with a fair try.
    fair_try = pl.max_horizontal(without.mean(), readers.honest)
    hedges = (pl.col("undecided_other") - pl.col("undecided")).clip(lower_bound=0)
    credited = ((1 - hedges) * without + hedges * fair_try).fill_null(fair_try)
    pairs = pairs.with_columns(cautious_gap=(with_name - credited).fill_null(0))
    return Evidence(
        configs=configs,
        compared=f"{named} minus {blinded}",
        measured=difference(pairs, "valid_gap"),
        cautious=difference(pairs, "cautious_gap"),
        honest_gap=max(0, readers.honest_gap),
        usable_share=pairs["valid_gap"].count() / max(1, pairs.height),
        may_hide_recall=bool(pairs.height)
        and rates_differ(pairs)
        and pairs[USABLE].sum() < pairs[f"{USABLE}_other"].sum(),
        is_constant=_is_constant(replies[named]),
        pair=gap(pairs, named, blinded),
    )


def baseline_evidence(config: str, replies: pl.DataFrame, baseline: float, chance: float) -> Evidence:
    correct = pl.col("correct_if_usable")
    items = by_item(replies).with_columns(gap=correct - baseline, cautious_gap=correct.fill_null(chance) - baseline)
    usable_share = items["gap"].count() / items.height
    return Evidence(
        configs=[config],
        compared=f"{config} minus its baseline of {baseline:.1%}",
        measured=difference(items),
        cautious=difference(items, "cautious_gap"),
        honest_gap=0,
        usable_share=usable_share,
        may_hide_recall=usable_share < 1 - LARGEST_UNSEEN_EXCESS,
        is_constant=_is_constant(replies),
    )


def judged(evidence: Evidence, place: str) -> Recall:
    measured, cautious, bar = evidence.measured, evidence.cautious, evidence.honest_gap
    if measured is None or cautious is None or measured["n"] < FEWEST_ITEMS:
        count = measured["n"] if measured else 0
        advice = "run more items" if evidence.usable_share == 1 else "mend the refused, cut-off or invalid replies"
        reason = f"only {count} items have usable replies in {' and '.join(evidence.configs)}, so {advice}"
        return _untested(reason, evidence.configs) | {"n": count, "pair": evidence.pair}

    low, high = measured["ci95"]
    precision = f"95% interval {100 * low:+.1f} to {100 * high:+.1f}, {measured['n']:,} items"
    figures = f"{evidence.compared} is {_points(measured['gap'])} ({precision})"
    honest = f"an honest reader's {_points(bar)}" if evidence.pair else "zero"

    verdict: Verdict = "inconclusive"
    if low > bar and cautious["ci95"][0] > bar:
        verdict = "found"
        reason = (
            f"Recall found on {place}: {figures}, above {honest}, so the answers rest on knowing the gene or "
            "variant, wherever the model learned it."
        )
    elif doubt := _doubt(evidence, low, high):
        reason = f"Recall inconclusive on {place}: {figures}, but {doubt}."
    else:
        verdict = "not_found"
        reason = (
            f"No recall found on {place}: {figures}, not clearly above {honest}, and the data allow a gap of at "
            f"most {_points(high)}."
        )
    return Recall(
        verdict=verdict,
        reason=reason,
        configs=evidence.configs,
        n=measured["n"],
        gap=measured["gap"],
        ci95=measured["ci95"],
        honest_gap=bar,
        largest_gap=high,
        pair=evidence.pair,
    )


def _doubt(evidence: Evidence, low: float, largest: float) -> str | None:
    """Say why recall cannot be ruled out, and what to run next."""
    if low > evidence.honest_gap:
        return "replies that decline or hedge could account for that, so run again with a decision on every prompt"
    if evidence.may_hide_recall or evidence.usable_share < _LEAST_USABLE_SHARE:
        return "the refused, cut-off or invalid replies could hide recall, so mend their cause and run again"
    if evidence.is_constant:
        return "the model gives one answer to everything, so check the prompt format or try a stronger model"
    if largest > evidence.honest_gap + LARGEST_UNSEEN_EXCESS:
        return f"the data still allow a gap of {_points(largest)}, so run more items, or repeat the run"
    return None


def _why_untestable(manifest: Manifest) -> str:
    if manifest.task.columns.gene is None:
        return "this dataset names no gene that a model could recall, so use one that does"
    return "this release has no test of recall, so build it again with one: a coarse pair, or symbol_only"


def _untested(reason: str, configs: list[str]) -> Recall:
    return Recall(
        verdict="inconclusive",
        reason=f"Recall inconclusive: {reason}.",
        configs=configs,
        n=0,
        gap=None,
        ci95=None,
        honest_gap=None,
        largest_gap=None,
        pair=None,
    )


def _is_constant(replies: pl.DataFrame) -> bool:
    return replies["answer"].filter(replies[USABLE]).n_unique() == 1


def _points(share: float) -> str:
    return f"{100 * share:+.1f} points"
