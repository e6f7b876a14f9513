"""The findings that stop a release."""

from collections.abc import Collection, Iterator, Mapping

from bioblind._core.errors import listing
from bioblind.qc.report.records import Leaks, Score
from bioblind.qc.shortcuts.guessers import FOLDS
from bioblind.qc.shortcuts.search import PLAIN_FOLDS, WORDS, mask_kind, remedy_for

CONTROL_MARGIN = 0.05
CONTROL_P_VALUE = 0.001
GUESSER_P_VALUE = 0.0005
"""There are up to fourteen guessers, and at most 1% of innocent tables may fail."""
GIVEAWAY_BALANCED_ACCURACY = 0.95


def leak_failures(leaks: Mapping[str, Leaks]) -> Iterator[str]:
    for kind, found in leaks.items():
        if found.items:
            examples = listing(f"{leak.matches[0]!r} in {leak.config}" for leak in found.examples[:3])
            yield f"{found.items:,} items leak {kind.replace('_', ' ')}, such as {examples}"


def control_failures(split: str, controls: Mapping[str, Score]) -> Iterator[str]:
    for name, score in controls.items():
        significant = score.p_value is not None and score.p_value < CONTROL_P_VALUE
        if significant and score.balanced_accuracy - score.chance >= CONTROL_MARGIN:
            yield (
                f"In {split}, {name} should carry no signal but predicts the label: balanced accuracy "
                f"{score.balanced_accuracy:.1%} against {score.chance:.1%} by chance, p = {score.p_value:.2g}"
            )


def guesser_failures(guessers: Mapping[str, Score]) -> Iterator[str]:
    """Fail each guesser that needs no knowledge and clearly beats chance where it applies."""
    for name, score in guessers.items():
        significant = score.p_value is not None and score.p_value < GUESSER_P_VALUE
        judged, items = score.where_it_applies or score, "items"
        if score.where_it_applies:
            items = f"{score.where_it_applies.items:,} items to which it applies"
        if significant and judged.accuracy - judged.chance >= CONTROL_MARGIN:
            yield (
                f"{name} needs no knowledge but is right in {judged.accuracy:.1%} of the {items}, against "
                f"{judged.chance:.1%} by chance, p = {score.p_value:.2g}"
            )


def giveaway_failures(
    config: str, scores: Mapping[str, Score], fields: Collection[str], classes: Mapping[str, int]
) -> Iterator[str]:
    """Fail each of `fields` that gives the label away alone. Nobody has declared their signal legitimate."""
    if len(classes) < 2 or min(classes.values()) < FOLDS:
        return  # with so few items, a field can be perfect by luck
    for name, score in scores.items():
        if (
            name.removesuffix(PLAIN_FOLDS).removesuffix(WORDS) in fields
            and score.balanced_accuracy >= GIVEAWAY_BALANCED_ACCURACY
        ):
            yield f"In {config}, {name} alone gives the label away: balanced accuracy {score.balanced_accuracy:.1%}"


def crowd_failures(config: str, fewest_genes: int, crowd: int | None, entity: str) -> Iterator[str]:
    if crowd is not None and fewest_genes < crowd:
        yield f"In {config}, at least {crowd} {entity}s must share each prompt, but one is shared by {fewest_genes}"


def confusion_failures(named: str, main: str, lost: int) -> Iterator[str]:
    if lost > 0:
        yield (
            f"{named} gives one prompt to items that {main} tells apart, so even a perfect memoriser would miss "
            f"{lost:,} there. It lacks a part of the question. In a recipe, name that column in `context`"
        )


def mask_failures(place: str, controls: Mapping[str, Score], *, with_remedy: bool) -> Iterator[str]:
    """Report the control that fails most clearly for each kind of mask."""
    failed: dict[str, str] = {}
    for name, score in sorted(controls.items(), key=lambda pair: -pair[1].balanced_accuracy):
        for failure in control_failures(place, {name: score}):
            failed.setdefault(mask_kind(name), f"{failure}. {remedy_for(name)}" if with_remedy else failure)
    yield from failed.values()
