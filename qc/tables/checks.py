"""The checks on someone else's table."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from bioblind._core.errors import listing
from bioblind._dataset import NAMES_SCHEMA
from bioblind.qc import gate
from bioblind.qc.inspection import class_counts, inspect, leaks_of, scored_rows
from bioblind.qc.leaks.lexicon import Lexicon
from bioblind.qc.leaks.scan import GENE, IDENTITY, LABEL_TERMS, Scanner
from bioblind.qc.published import POSITION
from bioblind.qc.report.records import ConfigReport, Finding, Question, Report, Score, SplitReport
from bioblind.qc.shortcuts.choices import METHODS, Choices, label_in_text
from bioblind.qc.shortcuts.cross_validation import FOLDS
from bioblind.qc.shortcuts.scores import AnswerKey
from bioblind.qc.shortcuts.search import mask_controls, order_controls, whole_entries
from bioblind.qc.tables.items import OPTIONS, TableItems

SAMPLE_ROWS = 50_000
TABLE = "table"

_MOST_LISTED = 10_000
_MOST_SHOWN = 400
_FEWEST_ROWS = 30
_NOTHING_CHECKED = (
    f"Nothing could be checked. Shortcuts need --choices, or two classes with {FOLDS} rows each, and leaks need "
    "--identity or --lexicon"
)


def check_table(title: str, table: TableItems, lexicon: Lexicon) -> Report:
    """Measure a table, and hold the measurements against the gate."""
    items, found_leaks = table.answered().in_hash_order(), leaks_in(table, lexicon)
    fields = items.shown.with_columns(items.features)
    sample = SAMPLE_ROWS if table.has_positions else 0  # a label that we shuffled cannot be predicted
    inspected = inspect(items.rows, fields, items.shown.columns, found_leaks, purpose=TABLE, sample=sample)
    split = _split_report(items)
    right = _items_right(scored_rows(items.rows, SAMPLE_ROWS), inspected.shortcuts)
    right |= _items_right(sample_items(items).rows, split.shortcuts)
    measured = Report(
        title=title,
        unchecked=list(_unchecked(table, lexicon, inspected)),
        items=table.rows.height,
        leaks=leaks_of(found_leaks, examples=_MOST_LISTED),
        shortcuts=inspected.shortcuts | split.shortcuts,
        splits={TABLE: split},
        configs={TABLE: inspected},
        repeats=repeats_in(table),
        items_right=right,
    )
    searched = {IDENTITY: table.names is not None, LABEL_TERMS: bool(lexicon.entries)}
    report = gate.judge(
        measured,
        gate.Measurements(
            entity="subject",
            leaks={kind: found for kind, found in measured.leaks.items() if searched[kind]},
            heuristics={gate.THE_TABLE: split.shortcuts},
            controls={gate.THE_TABLE: split.controls},
            masks={gate.THE_TABLE: split.mask_controls},
            shown={gate.THE_TABLE: inspected},
        ),
    )
    if not (any(searched.values()) or split.shortcuts or _has_scorable_classes(inspected)) and report.passed:
        failure = {"passed": False, "failures": [_NOTHING_CHECKED], "findings": [Finding(reason=_NOTHING_CHECKED)]}
        return report.model_copy(update=failure)
    return report.model_copy(update={"findings": [_add_questions(found, right, table) for found in report.findings]})


def _has_scorable_classes(inspected: ConfigReport) -> bool:
    return sum(count >= FOLDS for count in inspected.scored_classes.values()) > 1


def _split_report(items: TableItems) -> SplitReport:
    count, heuristics = items.rows.height, score_heuristics(items)
    if not items.has_positions:
        return SplitReport(items=count, classes={}, shortcuts=heuristics, controls={})
    key = AnswerKey.of(items.rows["label"], items.rows["group"])
    return SplitReport(
        items=count,
        classes=class_counts(items.rows["label"]),
        shortcuts=heuristics,
        controls=order_controls(items.rows[POSITION], key),
        mask_controls=mask_controls(items.shown, key),
    )


def _add_questions(finding: Finding, items_right: Mapping[str, list[str]], table: TableItems) -> Finding:
    """Put beside a failure the questions that its shortcut gets right."""
    if finding.shortcut not in items_right:
        return finding
    item_ids = items_right[finding.shortcut]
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
    return finding.model_copy(
        update={"method": METHODS.get(finding.shortcut, ""), "rows": len(item_ids), "questions": questions}
    )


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


def sample_items(items: TableItems) -> TableItems:
    """Choose the items on which the heuristics are scored."""
    return items.take(np.arange(min(SAMPLE_ROWS, items.rows.height)))


def score_heuristics(items: TableItems) -> dict[str, Score]:
    """Score the heuristics that must be at chance, for items in hash order."""
    items = sample_items(items)
    rows, questions = items.rows, whole_entries(items.texts, items.texts.columns)
    if not items.has_options:
        return label_in_text(questions, AnswerKey.of(rows["label"], rows["group"]))
    # A question that is repeated stays in one fold, or a heuristic would learn its answer.
    same_options = pl.col(OPTIONS).list.sort().list.join("\n")
    groups = rows.select(pl.col("group").first().over(same_options, pl.lit(questions))).to_series()
    choices = Choices(rows[OPTIONS], rows["answer"].to_numpy(), AnswerKey.of(rows["label"], groups))
    scores = choices.from_the_options() | choices.from_the_question(questions)
    return {name: score for name, score in scores.items() if items.has_positions or name != "option_position"}


def repeats_in(table: TableItems) -> dict[str, list[str]]:
    """List the rows with each kind of repeat.

    With options, two rows are the same question if they have the same text and options, in any order.
    """
    table = table.answered()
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
    """List the items that each heuristic gets right without a tie."""
    return {
        name: rows.filter(score.credit == 1).sort(POSITION)["item_id"].head(_MOST_LISTED).to_list()
        for name, score in scores.items()
    }


def _unchecked(table: TableItems, lexicon: Lexicon, inspected: ConfigReport) -> Iterator[str]:
    count, classes = table.answered().rows.height, inspected.scored_classes
    if count < table.rows.height:
        unread = table.rows.filter(pl.col("answer").is_null())["item_id"]
        yield f"The shortcuts leave out {unread.len():,} rows, whose labels name no option: {listing(unread)}."
    if table.names is None:
        yield "Identity was not checked: no --identity column was given."
    elif nameless := table.rows.height - table.names["gene"].n_unique():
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
