"""The checks on someone else's table."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain

import numpy as np
import polars as pl

from bioblind._dataset import NAMES_SCHEMA
from bioblind.qc import gate
from bioblind.qc.inspection import class_counts, inspect, leaks_of, scored_rows
from bioblind.qc.leaks.lexicon import Lexicon
from bioblind.qc.leaks.scan import GENE, IDENTITY, LABEL_TERMS, Scanner
from bioblind.qc.published import POSITION
from bioblind.qc.report.records import ConfigReport, Finding, Leaks, Question, Report, Score, SplitReport
from bioblind.qc.shortcuts.choices import METHODS, Choices, label_in_text
from bioblind.qc.shortcuts.guessers import FOLDS, binned, codes
from bioblind.qc.shortcuts.scores import AnswerKey, clearest_first
from bioblind.qc.shortcuts.search import mask_controls, whole_entries
from bioblind.qc.tables.items import OPTIONS, TableItems

SAMPLE_ROWS = 50_000
TABLE = "table"

_MOST_LISTED = 10_000
_MOST_SHOWN = 400
_FEWEST_ROWS = 30

Scored = Mapping[str, Score]


def check_table(title: str, table: TableItems, lexicon: Lexicon) -> Report:
    """Measure a table, and hold the measurements against the gate."""
    items, found_leaks = table.in_hash_order(), leaks_in(table, lexicon)
    fields = items.shown.with_columns(items.features)
    sample = SAMPLE_ROWS if table.has_positions else 0  # a label that we shuffled cannot be predicted
    inspected = inspect(items.rows, fields, items.shown.columns, found_leaks, purpose=TABLE, sample=sample)
    split = _split_report(items)
    right = _items_right(scored_rows(items.rows, SAMPLE_ROWS), inspected.shortcuts)
    right |= _items_right(guessed(items).rows, split.shortcuts)
    measured = Report(
        title=title,
        passed=False,
        failures=[],
        unchecked=list(_unchecked(table, lexicon, inspected)),
        items=table.rows.height,
        leaks=leaks_of(found_leaks, examples=_MOST_LISTED),
        shortcuts=inspected.shortcuts | split.shortcuts,
        splits={TABLE: split},
        configs={TABLE: inspected},
        repeats=repeats_in(table),
        items_right=right,
    )
    checks = dict(_checks(measured, table, lexicon))
    findings = list(chain.from_iterable(checks.values()))
    return measured.model_copy(
        update={
            "passed": not findings,
            "failures": [finding.reason for finding in findings],
            "findings": findings,
            "checks": {name: not found for name, found in checks.items()},
        }
    )


def _split_report(items: TableItems) -> SplitReport:
    count, guessers = items.rows.height, guessers_of(items)
    if not items.has_positions:
        return SplitReport(items=count, classes={}, shortcuts=guessers, controls={})
    key = AnswerKey.of(items.rows["label"], items.rows["group"])
    return SplitReport(
        items=count,
        classes=class_counts(items.rows["label"]),
        shortcuts=guessers,
        controls=order_controls(items, key),
        mask_controls=mask_controls(items.shown, key),
    )


def _checks(measured: Report, table: TableItems, lexicon: Lexicon) -> Iterator[tuple[str, list[Finding]]]:
    """Yield each check that applies to the table, as what it requires and what it finds."""
    split, inspected = measured.splits[TABLE], measured.configs[TABLE]

    def with_evidence(scores: Scored, failures_of: Callable[[Scored], Iterable[str]]) -> list[Finding]:
        return [
            _finding(reason, name, measured.items_right[name], table)
            for name, score in clearest_first(scores)
            for reason in failures_of({name: score})
        ]

    if table.names is not None:
        yield "No text spells a name that it should hide", _leak_findings(IDENTITY, measured.leaks)
    if lexicon.entries:
        yield "No text has label language", _leak_findings(LABEL_TERMS, measured.leaks)
    if split.shortcuts:
        yield "Rules that need no knowledge stay at chance", with_evidence(split.shortcuts, gate.guesser_failures)
    if split.controls:
        failures = gate.control_failures("the table", split.controls)
        yield "Row order does not predict the label", [Finding(reason=reason) for reason in failures]
    if split.mask_controls:
        failures = gate.mask_failures("the table", split.mask_controls, with_remedy=False)
        yield "Masks do not predict the label", [Finding(reason=reason) for reason in failures]
    if inspected.shortcuts:
        # Any one shortcut that is nearly perfect fails a table, since nobody has declared its signal legitimate.
        gated = {*table.shown.columns, *table.features.columns, *inspected.shortcuts}
        giveaways = partial(gate.giveaway_failures, "the table", fields=gated, classes=inspected.scored_classes)
        yield "No column gives the label away alone", with_evidence(inspected.shortcuts, giveaways)


def _leak_findings(kind: str, leaks: Mapping[str, Leaks]) -> list[Finding]:
    found = leaks[kind]
    return [
        Finding(reason=reason, rows=found.items, leaks=found.examples[:_MOST_SHOWN])
        for reason in gate.leak_failures({kind: found})
    ]


def _finding(reason: str, guesser: str, item_ids: list[str], table: TableItems) -> Finding:
    """Put a failure beside the questions that its guesser gets right."""
    shown = table.take(table.rows["item_id"].is_in(item_ids[:_MOST_SHOWN]).arg_true())
    texts = shown.texts.with_columns((f"{column.name}: " + column).alias(column.name) for column in shown.features)
    questions = [
        Question(
            place=row["item_id"],
            text="\n".join(filter(None, cells)),
            options=row.get(OPTIONS, []),
            answer=row.get("answer", row["label"]),
        )
        for row, cells in zip(shown.rows.iter_rows(named=True), texts.iter_rows(), strict=True)
    ]
    return Finding(reason=reason, method=METHODS.get(guesser, ""), rows=len(item_ids), questions=questions)


def leaks_in(table: TableItems, lexicon: Lexicon) -> pl.DataFrame:
    # The texts are renamed, because the table may have a column called `item_id`.
    shown, item_ids = table.shown, table.rows["item_id"]
    aliases = {f"text {number}": name for number, name in enumerate(shown.columns)}
    rows = pl.DataFrame(
        {"item_id": item_ids, GENE: item_ids, **{alias: shown[name] for alias, name in aliases.items()}}
    )
    scanner = Scanner(NAMES_SCHEMA.to_frame() if table.names is None else table.names, lexicon)
    findings = scanner.scan(rows, list(aliases), blinded=table.names is not None, full_names=True)
    findings = findings.with_columns(pl.col("field").replace(aliases), config=pl.lit(TABLE))
    return findings.sort(pl.col("item_id").str.len_bytes(), maintain_order=True)  # "line 9" before "line 10"


def guessed(items: TableItems) -> TableItems:
    """Choose the items on which the guessers are scored."""
    return items.take(np.arange(min(SAMPLE_ROWS, items.rows.height)))


def guessers_of(items: TableItems) -> dict[str, Score]:
    """Score the guessers that must be at chance, for items in hash order."""
    items = guessed(items)
    rows, questions = items.rows, whole_entries(items.texts, items.texts.columns)
    if not items.has_options:
        return label_in_text(questions, AnswerKey.of(rows["label"], rows["group"]))
    # A question that is repeated stays in one fold, or a guesser would learn its answer.
    same_options = pl.col(OPTIONS).list.sort().list.join("\n")
    groups = rows.select(pl.col("group").first().over(same_options, pl.lit(questions))).to_series()
    choices = Choices(rows[OPTIONS], rows["answer"].to_numpy(), AnswerKey.of(rows["label"], groups))
    scores = choices.from_the_options() | choices.from_special_options() | choices.from_the_question(questions)
    return {name: score for name, score in scores.items() if items.has_positions or name != "option_position"}


def order_controls(items: TableItems, key: AnswerKey) -> dict[str, Score]:
    # Rows that take turns by label have no trend, so the cycle is a control of its own.
    position = items.rows[POSITION]
    return {POSITION: key.control(binned(position)), "row_cycle": key.control(codes(position % len(key.names)))}


def repeats_in(table: TableItems) -> dict[str, list[str]]:
    """List the rows with each kind of repeat.

    With options, two rows are the same question if they have the same text and options, in any order.
    """
    rows = table.rows.with_columns(question=whole_entries(table.texts, table.texts.columns), right="label")
    same, kinds = [pl.col("question")], {}
    if table.has_options:
        options = pl.col(OPTIONS).list.eval(pl.element().str.strip_chars().filter(pl.element() != ""))
        rows = rows.with_columns(right=pl.col(OPTIONS).list.get("answer"), offered=options.list.sort().list.join("\n"))
        same.append(pl.col("offered"))
        kinds["repeated_options"] = options.list.n_unique() < options.list.len()
        kinds["same_question_other_options"] = pl.col("offered").n_unique().over("question") > 1
    kinds["repeated_questions"] = pl.len().over(same) > 1
    kinds["different_answers"] = pl.col("right").n_unique().over(same) > 1
    return {kind: rows.filter(is_repeat)["item_id"].to_list() for kind, is_repeat in kinds.items()}


def _items_right(rows: pl.DataFrame, scores: Mapping[str, Score]) -> dict[str, list[str]]:
    """List the items that each guesser gets right without a tie."""
    return {
        name: rows.filter(score.credit == 1).sort(POSITION)["item_id"].head(_MOST_LISTED).to_list()
        for name, score in scores.items()
    }


def _unchecked(table: TableItems, lexicon: Lexicon, inspected: ConfigReport) -> Iterator[str]:
    count, classes = table.rows.height, inspected.scored_classes
    if table.names is None:
        yield "Identity was not checked: no --identity column was given."
    elif nameless := count - table.names["gene"].n_unique():
        yield f"Identity was not checked in {nameless:,} rows, which give no name to look for."
    if not lexicon.entries:
        yield "Label language was not checked: no --lexicon was given."
    if not table.has_positions:
        yield "Positions were not checked: an answer and its distractors have no order. Shuffle them when you ask."
    elif len(classes) < 2:
        yield "No shortcut could be checked: every row has the same label."
    elif min(classes.values()) < FOLDS:
        yield f"No column was checked for giving the label away: that needs two classes with {FOLDS} rows each."
    elif left_out := min(count, SAMPLE_ROWS) - sum(classes.values()):
        yield f"The shortcuts leave out {left_out:,} rows, whose classes have fewer than {FOLDS}."
    if count < _FEWEST_ROWS:
        yield f"With {count} rows, only a nearly perfect shortcut can be told from chance."
    if count > SAMPLE_ROWS:
        yield f"The shortcuts were scored on a sample of {SAMPLE_ROWS:,} rows."
    methods = {name: score.method for name, score in inspected.shortcuts.items()}
    for column in [*table.texts, *table.features]:
        if column.n_unique() == 1:
            yield f"The column {column.name!r} was not scored: it is the same in every row."
        elif column.name in table.features and column.is_unique().all() and methods.get(column.name) != "thresholds":
            yield f"The feature {column.name!r} was scored only by its words: no two rows share a value."
    if empty := table.texts.filter(pl.all_horizontal(pl.all().fill_null("") == "")).height:
        yield f"In {empty:,} rows there is no text to check."
