"""Evidence pairs: which two passages to withhold, and keeping the length of a half from telling its label."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import polars as pl

from bioblind.authoring import hashed, look_up
from bioblind.builders.clingen.criteria import (
    KINDS,
    UNCERTAIN,
    Criterion,
    Kind,
    class_of,
    hints_at,
    panel_class,
    topics_of,
)
from bioblind.builders.clingen.passages import Passage

FOLDS = 5


class Withheld(NamedTuple):
    """The places of a pair's two passages."""

    spare: int
    decisive: int


def criteria_of(passages: Sequence[Passage]) -> list[Criterion]:
    return [criterion for passage in passages for criterion in passage.criteria]


def without(passages: Sequence[Passage], place: int) -> list[Passage]:
    return [*passages[:place], *passages[place + 1 :]]


def sure_class(passages: Sequence[Passage]) -> str | None:
    """Give the class on which every fair reading of some passages agrees, or None.

    The panel's strengths and the prompt's points must both give it.
    Where the prompt has grades, a reader may choose ours or the panel's.
    A kind that the text hints at, but that the panel did not count, may count or not.
    """
    criteria = criteria_of(passages)
    counted = {criterion.kind for criterion in criteria}
    readings = [_readings(criterion, passage.text) for passage in passages for criterion in passage.criteria]
    readings += [
        (0, kind.points_for(hint)) for kind in KINDS if kind not in counted and (hint := _hint_of(kind, passages))
    ]
    classes = {class_of(sum(map(min, readings))), class_of(sum(map(max, readings))), panel_class(criteria)}
    return classes.pop() if len(classes) == 1 else None


def _hint_of(kind: Kind, passages: Sequence[Passage]) -> str | None:
    """Find a passage that could be read as a kind. One study is not read as showing both damage and none."""
    for text, criteria in passages:
        is_other_result = kind.topic == "function" and any(each.kind.topic == kind.topic for each in criteria)
        if hints_at(text, kind.name) and not is_other_result:
            return text
    return None


def _readings(criterion: Criterion, text: str) -> tuple[int, int]:
    """Give a criterion's points by the prompt, and the nearest to the panel's that the prompt allows."""
    kind = criterion.kind
    allowed = [kind.points, *(grade.points for grade in kind.grades)]
    return kind.points_for(text), min(allowed, key=lambda points: abs(points - criterion.points))


def possible_pairs(passages: Sequence[Passage]) -> Iterator[Withheld]:
    """List each way to withhold one passage that the class can spare, and one without which it is uncertain."""
    recorded = panel_class(criteria_of(passages))
    if recorded == UNCERTAIN or len(passages) < 2:
        return
    left = {
        place: sure_class(without(passages, place))
        for place in range(len(passages))
        if _can_withhold(passages[place], without(passages, place))
    }
    for spare, decisive in product(left, left):
        if left[spare] == recorded and left[decisive] == UNCERTAIN:
            yield Withheld(spare, decisive)


def _can_withhold(passage: Passage, others: Sequence[Passage]) -> bool:
    """Tell whether a passage's evidence is gone with it: neither the name nor another passage gives it back."""
    rest = " ".join(other.text for other in others)
    for kind in (criterion.kind for criterion in passage.criteria):
        has_own_topic = kind.topic != "patients"  # several kinds are about those
        if kind.in_name or hints_at(rest, kind.name) or (has_own_topic and kind.topic in topics_of(rest)):
            return False
    return True


def lean_of(*gains: int) -> int:
    """Encode which half is the longer in each config. Two pairs with opposite leans cancel out in all of them.

    Args:
        gains: In each config, by how much the half that keeps its class is the longer.
    """
    return sum(((gain > 0) - (gain < 0)) * 3**place for place, gain in enumerate(gains))


def choose_pairs(candidates: pl.DataFrame) -> pl.DataFrame:
    """Choose at most one pair for each record, so that in each class the longer half keeps it in half of them.

    Args:
        candidates: With `record`, `recorded_label`, `pair`, `lean`, and the `gap` between the halves' lengths.
    """
    # A decisive passage is mostly the longer, so a record offers the rarest lean that it has.
    ranked = candidates.sort(pl.len().over("recorded_label", "lean"), "gap", hashed("pair", "pair"))
    return _balanced(ranked.unique("record", keep="first"))


def _balanced(pairs: pl.DataFrame) -> pl.DataFrame:
    """Keep in each class as many pairs of each lean as of its opposite, those closest in length first."""
    lean = pl.col("lean")
    fewer = pl.min_horizontal((lean >= 0).sum(), (lean <= 0).sum()).over("recorded_label", lean.abs())
    turn = pl.int_range(pl.len()).over("recorded_label", "lean")
    return pairs.sort("gap", hashed("balance", "pair")).filter(turn < fewer)


def arrange_pairs(items: pl.DataFrame) -> pl.DataFrame:
    """Add `in_pairs` and `lookup`. A half that has lost its partner leaves the split, and the rest is balanced anew."""
    whole_pairs = items.drop_nulls("pair").filter(pl.len().over("pair") == 2).unique("pair")
    in_pairs = pl.col("pair").is_in(_balanced(whole_pairs)["pair"].implode()).fill_null(False)
    items = items.with_columns(in_pairs=in_pairs, pair=pl.when(in_pairs).then("pair"))
    return items.with_columns(lookup=pl.when("in_pairs").then(_look_up_kinds(items)))


def _look_up_kinds(items: pl.DataFrame) -> pl.Series:
    """Answer each item with the commonest label of other folds' genes that have the same kinds of evidence."""
    folds = items.select(hashed("fold", "group", 8).str.to_integer(base=16) % FOLDS).to_series()
    answers = pl.repeat(None, items.height, dtype=pl.String, eager=True)
    for fold in folds.unique():
        asked = folds == fold
        answers.scatter(asked.arg_true(), look_up(items.filter(asked), items.filter(~asked), [["kinds"]]))
    return answers.fill_null(UNCERTAIN)  # if every gene is in one fold
