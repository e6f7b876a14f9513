"""The largest part of a table on which the shortcuts are at chance.

Dropping every item that a shortcut gets right would leave it always wrong, which is as good a shortcut. So a linear
programme keeps as many items as it can while each shortcut's mean stays at chance. Trained shortcuts change with the
items, so this is repeated, and then checked with folds that played no part.
"""

from collections.abc import Iterator, Mapping
from itertools import starmap

import numpy as np
import polars as pl

from bioblind._core.errors import InputError, listing
from bioblind._core.intervals import Codes, Floats
from bioblind.qc import gate
from bioblind.qc.leaks.lexicon import Lexicon
from bioblind.qc.published import POSITION
from bioblind.qc.report.records import Kept, Score
from bioblind.qc.shortcuts.cross_validation import codes
from bioblind.qc.shortcuts.scores import AnswerKey
from bioblind.qc.shortcuts.search import mask_controls, shortcuts_in, with_enough_of_each_class
from bioblind.qc.tables.checks import SAMPLE_ROWS, check_table, leaks_in, repeats_in, score_heuristics
from bioblind.qc.tables.items import OPTIONS, TableItems

FEWEST_KEPT = 20

_MOST_ROUNDS = 12
_TOLERANCE = 0.01
_NOT_OF_THE_ITEM = ("majority", POSITION)


def kept_subset(table: TableItems, lexicon: Lexicon) -> tuple[Kept, list[int]]:
    """Find the subset. Return the outcome, and the positions of its rows in the order in which to write them."""
    if table.rows.height > SAMPLE_ROWS:
        raise InputError(f"--keep takes up to {SAMPLE_ROWS:,} rows, found {table.rows.height:,}. Divide the table.")
    items, causes = _without_faults(table, lexicon)
    stubborn: list[str] = []
    for attempt in range(_MOST_ROUNDS):
        if items.rows.height < FEWEST_KEPT:
            break
        items = items.in_hash_order(f"round {attempt}")
        excess = _excess_by_shortcut(items)
        if not (stubborn := _off_chance(excess, standard_errors=2)):
            break
        stubborn.sort(key=lambda name: -abs(excess[name].mean()))
        items = items.take(_balancing(excess, items))

    count, lost = items.rows.height, table.rows.height - items.rows.height
    if count < FEWEST_KEPT:
        if stubborn:
            causes.append(f"too few rows can be found on which {listing(stubborn, 3)} would be at chance")
        failure = f"A subset needs {FEWEST_KEPT} rows, but {' and '.join(causes) or f'the table has {count}'}"
        return Kept(items=0, lost=table.rows.height, passed=False, failures=[failure], shortcuts={}), []
    in_order = items.take(items.rows[POSITION].arg_sort())
    report = check_table("", in_order.renumbered(), lexicon)
    if any(starmap(gate.control_failure, report.splits["table"].controls.items())):  # its own order tells the label
        in_order = items.in_hash_order("shuffle")
        report = check_table("", in_order.renumbered(), lexicon)
    fresh = _off_chance(_excess_by_shortcut(items.in_hash_order("check")), standard_errors=3)
    failures = [*report.failures, *(f"With fresh folds, {name} is not at chance" for name in fresh)]
    kept = Kept(items=count, lost=lost, passed=not failures, failures=failures, shortcuts=report.shortcuts)
    return kept, in_order.rows[POSITION].to_list()


def _without_faults(table: TableItems, lexicon: Lexicon) -> tuple[TableItems, list[str]]:
    """Drop the rows that leak, those that contradict each other, and those of a class too rare to score. Say so."""
    leaking, contradicting = set(leaks_in(table, lexicon)["item_id"]), repeats_in(table)["different_answers"]
    sound = table.rows.with_row_index("row").filter(~pl.col("item_id").is_in([*leaking, *contradicting]))
    scorable = sound.drop_nulls("answer") if table.has_options else with_enough_of_each_class(sound)
    unscorable = "have no known answer" if table.has_options else "have a class too rare to score"
    lost = {
        "leak": len(leaking),
        "repeat a question with another answer": len(contradicting),
        unscorable: sound.height - scorable.height,
    }
    return table.take(scorable["row"]), [f"{count:,} rows {cause}" for cause, count in lost.items() if count]


def _excess_by_shortcut(items: TableItems) -> dict[str, Floats]:
    """Compute each item's credit less chance.

    Without options the classes weigh the same, so the majority is no shortcut.
    """
    if items.has_options:
        chance = 1 / items.rows[OPTIONS].list.len().to_numpy()
        return {
            name: _where_it_applies(score, score.credit - chance) for name, score in score_heuristics(items).items()
        }
    key = AnswerKey.of(items.rows["label"], items.rows["group"])
    fields = items.texts.with_columns(items.features)
    scores = shortcuts_in(fields, key, items.rows[POSITION], items.texts.columns)
    scores |= score_heuristics(items) | mask_controls(items.texts, key)
    weights = len(key.labels) / (len(key.names) * np.bincount(key.labels)[key.labels])
    return {
        name: (score.credit - 1 / len(key.names)) * weights
        for name, score in scores.items()
        if name not in _NOT_OF_THE_ITEM
    }


def _where_it_applies(score: Score, excess: Floats) -> Floats:
    """Scale an excess so that its mean is that of the rows to which the heuristic applies. It is 0 in the others."""
    return excess * len(excess) / score.where_it_applies.items if score.where_it_applies else excess


def _off_chance(excess: Mapping[str, Floats], standard_errors: float) -> list[str]:
    """Name the shortcuts that are off chance, in either direction."""
    return [
        name
        for name, values in excess.items()
        if abs(values.mean()) > max(2 * _TOLERANCE, standard_errors * _standard_error(values))
    ]


def _standard_error(values: Floats) -> float:
    return float(values.std() / np.sqrt(len(values)))


def _balancing(excess: Mapping[str, Floats], items: TableItems) -> Codes:
    """Solve for the places of the items to keep."""
    from scipy.optimize import linprog

    bounds = np.array(list(_bounds(excess, items)))
    solution = linprog(-np.ones(bounds.shape[1]), A_ub=bounds, b_ub=np.zeros(len(bounds)), bounds=(0, 1))
    return np.flatnonzero(solution.x > 0.5)


def _bounds(excess: Mapping[str, Floats], items: TableItems) -> Iterator[Floats]:
    """Yield the constraints. Each is a row whose sum over the kept items must not exceed zero."""
    for values in excess.values():
        # Closer than this is noise, and fitting it would push a trained shortcut below chance.
        slack = max(_TOLERANCE, _standard_error(values))
        yield values - slack
        yield -values - slack
    if not items.has_options:  # the classes keep their shares, on which the weights rest
        labels = codes(items.rows["label"])
        for label in range(labels.max() + 1):
            yield (labels == label) - (labels == label).mean()
