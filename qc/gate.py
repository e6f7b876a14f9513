"""The one list of checks, which releases and tables both go through."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from math import sqrt
from typing import NamedTuple

from bioblind._core.errors import listing
from bioblind.expectations.runner import SuiteResult
from bioblind.qc.leaks.scan import IDENTITY, LABEL_TERMS
from bioblind.qc.pairs import PairCounts
from bioblind.qc.report.records import ConfigReport, Finding, Leaks, Report, Score
from bioblind.qc.shortcuts.choices import LABEL_IN_TEXT
from bioblind.qc.shortcuts.cross_validation import FOLDS
from bioblind.qc.shortcuts.scores import clearest_first
from bioblind.qc.shortcuts.search import PLAIN_FOLDS, WHOLE_ENTRY, WORDS, mask_kind, remedy_for

CONTROL_MARGIN = 0.05
CONTROL_P_VALUE = 0.001
HEURISTIC_P_VALUE = 0.0005
"""There are up to fourteen heuristics, and at most 1% of innocent tables may fail."""
GIVEAWAY_BALANCED_ACCURACY = 0.95
MOST_PAIRS_BY_SIZE = 0.25
"""The share of pairs that guessing between the class and its absence gets right."""

THE_TABLE = "the table"
_MOST_SHOWN = 400
_FEWEST_PAIRS_TO_FIT = 30  # a threshold fits fewer by luck, and they give no clean score

Scored = Mapping[str, Score]


@dataclass(frozen=True, kw_only=True)
class Measurements:
    """What was measured in a release or a table. A check applies if there is something for it to judge.

    Most mappings go by the place of the measurement: a config, a split, or `THE_TABLE`.
    """

    entity: str
    leaks: Mapping[str, Leaks]
    """Each kind that was looked for."""
    heuristics: Mapping[str, Scored]
    controls: Mapping[str, Scored]
    masks: Mapping[str, Scored]
    shown: Mapping[str, ConfigReport]
    waivers: Mapping[str, str] = field(default_factory=dict)
    """The fields and heuristics that may predict the label, each with the dataset's reason."""
    telling_phrases: Mapping[str, str] | None = None
    """Each phrase that nearly always goes with one label. None if they were not looked for."""
    has_recipe_advice: bool = False
    lost_answers: Mapping[str, int] = field(default_factory=dict)
    """How many items that `main` tells apart even a perfect memoriser would miss, in the name test's last step."""
    other_evidence: Mapping[str, int] = field(default_factory=dict)
    """For two steps of the name test, how many items differ in more than their identity."""
    same_identity: Mapping[str, int] = field(default_factory=dict)
    """Likewise, how many do not differ in it."""
    crowds: Mapping[str, tuple[int, int]] = field(default_factory=dict)
    """The fewest genes that share a prompt, and how many were promised."""
    split_families: Mapping[str, int] = field(default_factory=dict)
    pairs: Mapping[str, PairCounts] = field(default_factory=dict)
    is_part: bool = False
    """Whether chance has divided the release. Its balance was checked in the whole, and is only rough in a part."""
    null_prompts: Mapping[str, int] = field(default_factory=dict)
    suites: Sequence[SuiteResult] = ()


class Check(NamedTuple):
    requirement: str
    applies: object
    findings: Iterable[Finding]
    remedy: str = "This is a fault in the dataset's builder, or its files were changed. Mend that, and build again"


def judge(report: Report, measured: Measurements) -> Report:
    """Run every check that applies, and put the outcome into the report."""
    checks = [check._replace(findings=list(check.findings)) for check in _checks(measured) if check.applies]
    findings = [finding for check in checks for finding in check.findings]
    outcome = {
        "passed": not findings,
        "failures": [finding.reason for finding in findings],
        "findings": findings,
        "remedies": list(dict.fromkeys(check.remedy for check in checks if check.findings)),
        "checks": {check.requirement: not check.findings for check in checks},
    }
    return report.model_copy(update=outcome)


def _checks(of: Measurements) -> list[Check]:
    return [
        Check(
            f"No blinded text names its {of.entity}",
            IDENTITY in of.leaks,
            _leaks(of, IDENTITY),
            "Mask the names that were found, or drop those items",
        ),
        Check(
            "No text has label language",
            LABEL_TERMS in of.leaks,
            _leaks(of, LABEL_TERMS),
            "Remove the words that were found, or their sentences, from every item",
        ),
        Check(
            "Rules that need no knowledge stay at chance",
            any(of.heuristics.values()),
            _heuristics(of),
            "Rewrite the items so that the right answer does not stand out. For a table, --keep FILE writes a "
            "subset on which these rules are at chance",
        ),
        Check(
            "No phrase nearly always goes with one label",
            of.telling_phrases is not None,
            _telling_phrases(of),
            "Read some items with each phrase, and decide whether it is evidence or the answer",
        ),
        Check(
            "Row order, ids and matched columns do not predict the label",
            any(of.controls.values()),
            _controls(of),
            "Shuffle the rows, give them ids that owe nothing to the label, and balance the matched columns",
        ),
        Check(
            "Masks do not predict the label",
            any(of.masks.values()),
            _masks(of),
            "Remove words or sentences without a mark, so that there are no masks to count",
        ),
        Check(
            "No field gives the label away alone",
            any(shown.shortcuts for shown in of.shown.values()),
            _giveaways(of),
            "Keep that field from the model, or balance the classes within each of its values",
        ),
        Check(
            "The name test keeps the whole question",
            of.lost_answers,
            _counted(of.lost_answers, _LOST_ANSWERS),
            "Show the whole question in every config",
        ),
        Check(
            "The steps of the name test differ in identity, and in nothing else",
            of.other_evidence,
            chain(_counted(of.other_evidence, _OTHER_EVIDENCE), _counted(of.same_identity, _SAME_IDENTITY)),
        ),
        Check("Each crowd is as large as promised", of.crowds, _small_crowds(of)),
        Check("Siblings differ only in their names", of.split_families, _counted(of.split_families, _SPLIT_FAMILIES)),
        Check("Each pair has two halves with different labels", of.pairs, _broken_pairs(of)),
        Check("The size of a half does not tell its label", of.pairs and not of.is_part, _telling_sizes(of)),
        Check("Every row has a prompt", of.null_prompts, _counted(of.null_prompts, _NULL_PROMPTS)),
        Check("Every table meets its expectations", of.suites, _unmet_expectations(of)),
    ]


_LOST_ANSWERS = (
    "{place} gives one prompt to items that the main config tells apart, so even a perfect memoriser would miss "
    "{count:,} there. It lacks a part of the question. In a recipe, name that column in `context`"
)
_OTHER_EVIDENCE = "{count:,} items differ in more than their identity between {place}"
_SAME_IDENTITY = "{count:,} items show the same identity in {place}"
_SPLIT_FAMILIES = "In {place}, the items of {count:,} families do not share one prompt"
_BROKEN_PAIRS = (
    "In {place}, {count:,} pairs are not two different entries on one item, of which just one keeps its class"
)
_NULL_PROMPTS = "In {place}, {count:,} rows have no prompt"


def _counted(counts: Mapping[str, int], reason: str) -> Iterator[Finding]:
    return (Finding(reason=reason.format(place=place, count=count)) for place, count in counts.items() if count > 0)


def _leaks(of: Measurements, kind: str) -> Iterator[Finding]:
    if (found := of.leaks[kind]).items:
        examples = listing(f"{leak.matches[0]!r} in {leak.config}" for leak in found.examples[:3])
        reason = f"{found.items:,} items leak {kind.replace('_', ' ')}, such as {examples}"
        yield Finding(reason=reason, rows=found.items, leaks=found.examples[:_MOST_SHOWN])


def _clearest_failures(
    scores: Mapping[str, Scored], failure_of: Callable[[str, Score], str | None], kind_of: Callable[[str], str] = str
) -> Iterator[Finding]:
    """Report each kind of shortcut once, in the first place where it fails."""

    def opening(place: str) -> str:
        return "" if place == THE_TABLE else f"In {place}, "

    failed: dict[str, Finding] = {}
    for place, found in scores.items():
        for name, score in clearest_first(found):
            if failure := failure_of(name, score):
                failed.setdefault(kind_of(name), Finding(reason=opening(place) + failure, shortcut=name))
    yield from failed.values()


def control_failure(name: str, score: Score) -> str | None:
    """Describe a control that clearly predicts the label."""
    is_significant = score.p_value is not None and score.p_value < CONTROL_P_VALUE
    if not is_significant or score.balanced_accuracy - score.chance < CONTROL_MARGIN:
        return None
    return (
        f"{name} should carry no signal but predicts the label: balanced accuracy "
        f"{score.balanced_accuracy:.1%} against {score.chance:.1%} by chance, p = {score.p_value:.2g}"
    )


def _controls(of: Measurements) -> Iterator[Finding]:
    return _clearest_failures(of.controls, control_failure)


def _masks(of: Measurements) -> Iterator[Finding]:
    def failure_of(name: str, score: Score) -> str | None:
        failure = control_failure(name, score)
        return f"{failure}. {remedy_for(name)}" if failure and of.has_recipe_advice else failure

    return _clearest_failures(of.masks, failure_of, mask_kind)


def _heuristics(of: Measurements) -> Iterator[Finding]:
    """Fail each heuristic that clearly beats chance where it applies."""

    def failure_of(name: str, score: Score) -> str | None:
        is_significant = score.p_value is not None and score.p_value < HEURISTIC_P_VALUE
        judged, items = score.where_it_applies or score, "items"
        if name in of.waivers or not is_significant or judged.accuracy - judged.chance < CONTROL_MARGIN:
            return None
        if score.where_it_applies:
            items = f"{score.where_it_applies.items:,} items to which it applies"
        examples = f", such as {listing(map(repr, score.phrases))}" if score.phrases else ""
        advice = f". The texts spell their labels. In a recipe, list those words in `redact`{examples}"
        return (
            f"{name} needs no knowledge but is right in {judged.accuracy:.1%} of the {items}, against "
            f"{judged.chance:.1%} by chance, p = {score.p_value:.2g}"
        ) + advice * (name == LABEL_IN_TEXT and of.has_recipe_advice)

    return _clearest_failures(of.heuristics, failure_of)


def _telling_phrases(of: Measurements) -> Iterator[Finding]:
    if of.telling_phrases:
        examples = ", ".join(f"{phrase!r} with {label}" for phrase, label in of.telling_phrases.items())
        yield Finding(
            reason=f"Some phrases nearly always go with one label: {examples}. If one states the answer, take its "
            "statement out with the recipe's `remove`. If it is fair evidence, list it in `evidence`"
        )


def _giveaways(of: Measurements) -> Iterator[Finding]:
    """Fail each shortcut that is nearly perfect."""

    def field_of(name: str) -> str:
        return name.removesuffix(PLAIN_FOLDS).removesuffix(WORDS)

    def unwaived(scores: Scored) -> Scored:
        waived = of.waivers.keys() & map(field_of, scores)
        excused = {*waived, *WHOLE_ENTRY} if waived else set()  # the whole entry holds each of its fields
        return {name: score for name, score in scores.items() if field_of(name) not in excused}

    def failure_of(name: str, score: Score) -> str | None:
        is_giveaway = score.balanced_accuracy >= GIVEAWAY_BALANCED_ACCURACY
        reason = f"{name} alone gives the label away: balanced accuracy {score.balanced_accuracy:.1%}"
        return reason if is_giveaway else None

    judged = {
        place: unwaived(shown.shortcuts)
        for place, shown in of.shown.items()
        # With fewer items, a field can be perfect by luck.
        if len(shown.scored_classes) > 1 and min(shown.scored_classes.values()) >= FOLDS
    }
    return _clearest_failures(judged, failure_of, field_of)


def _small_crowds(of: Measurements) -> Iterator[Finding]:
    for place, (fewest, promised) in of.crowds.items():
        if fewest < promised:
            required = f"at least {promised} {of.entity}s must share each prompt"
            yield Finding(reason=f"In {place}, {required}, but one is shared by {fewest}")


def _broken_pairs(of: Measurements) -> Iterator[Finding]:
    return _counted({place: counts.broken for place, counts in of.pairs.items()}, _BROKEN_PAIRS)


def _telling_sizes(of: Measurements) -> Iterator[Finding]:
    for place, counts in of.pairs.items():
        slack = sqrt(counts.sound) / 2  # the standard error of as many tosses of a coin
        if abs(counts.longer_keeps_class - counts.sound / 2) > slack:
            yield Finding(
                reason=f"In {place}, the longer half keeps its class in {counts.longer_keeps_class:g} of "
                f"{counts.sound:,} pairs, and should in half"
            )
        for size, right in counts.right_by_size.items():
            if counts.sound >= _FEWEST_PAIRS_TO_FIT and right > MOST_PAIRS_BY_SIZE * counts.sound + slack:
                yield Finding(
                    reason=f"In {place}, a threshold on the number of {size} gets {right:,} of {counts.sound:,} "
                    "pairs right, and should get at most a quarter"
                )


def _unmet_expectations(of: Measurements) -> Iterator[Finding]:
    for suite in of.suites:
        yield from (Finding(reason=f"{suite.config}/{suite.split}: {failure}") for failure in suite.failures)
