"""Checking someone else's table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from bioblind._core.hashing import hashed
from bioblind._dataset.conventions import NAMES_SCHEMA
from bioblind.qc import gate
from bioblind.qc.inspection import class_counts, inspect, leaks_of
from bioblind.qc.leaks.lexicon import Lexicon
from bioblind.qc.leaks.scan import GENE, Scanner
from bioblind.qc.published import POSITION
from bioblind.qc.report.records import Report, Score, SplitReport
from bioblind.qc.shortcuts.folds import binned, codes
from bioblind.qc.shortcuts.scores import AnswerKey

SAMPLE_ROWS = 50_000
TABLE = "table"


@dataclass(frozen=True, kw_only=True)
class TableColumns:
    """Which of a table's columns play which part."""

    texts: Sequence[str]
    label: str
    identities: Sequence[str]
    features: Sequence[str]
    group: str | None


def audit_table(
    title: str, table: pl.DataFrame, row_names: pl.Series, columns: TableColumns, lexicon: Lexicon
) -> Report:
    """Every column of `table` is text. `row_names` say where each row is, for people."""
    items = _items_in_hash_order(table, row_names, columns)
    shown_columns = list(dict.fromkeys([*columns.texts, *columns.features]))
    shown = table[items[POSITION]][shown_columns]

    findings = _leaks_in(table, row_names, columns, lexicon)
    leaks = leaks_of(findings, examples=10_000)
    inspected = inspect(items, shown, columns.texts, findings, purpose=TABLE, sample=SAMPLE_ROWS)
    controls = _order_controls(items)
    failures = [
        *gate.leak_failures(leaks),
        *gate.control_failures("the table", controls),
        *gate.giveaway_failures("the table", inspected.shortcuts, shown_columns, inspected.scored_classes),
    ]
    split = SplitReport(items=table.height, classes=class_counts(items["label"]), shortcuts={}, controls=controls)
    return Report(
        title=title,
        passed=not failures,
        failures=failures,
        unchecked=list(_unchecked(columns, lexicon)),
        items=table.height,
        leaks=leaks,
        shortcuts=inspected.shortcuts,
        splits={TABLE: split},
        configs={TABLE: inspected},
    )


def _items_in_hash_order(table: pl.DataFrame, row_names: pl.Series, columns: TableColumns) -> pl.DataFrame:
    # Folds follow a row's position and not its line, which a title or an empty row would move.
    own_group = pl.format("row {}", POSITION)
    group = pl.coalesce(table[columns.group], own_group) if columns.group else own_group
    items = pl.DataFrame({"item_id": row_names, "label": table[columns.label]}).with_row_index(POSITION)
    return items.with_columns(group=group).sort(hashed("fold", own_group))


def _leaks_in(table: pl.DataFrame, row_names: pl.Series, columns: TableColumns, lexicon: Lexicon) -> pl.DataFrame:
    # The texts are renamed, because the table may have a column called `item_id`.
    aliases = {f"text {number}": name for number, name in enumerate(columns.texts)}
    texts = {alias: table[name] for alias, name in aliases.items()}
    rows = pl.DataFrame({"item_id": row_names, GENE: row_names, **texts})
    scanner = Scanner(_names(table, row_names, columns.identities), lexicon)
    findings = scanner.scan(rows, list(aliases), blinded=bool(columns.identities), full_names=True)
    findings = findings.with_columns(pl.col("field").replace(aliases), config=pl.lit(TABLE))
    return findings.sort(pl.col("item_id").str.len_bytes(), maintain_order=True)  # "line 9" before "line 10"


def _order_controls(items: pl.DataFrame) -> dict[str, Score]:
    key = AnswerKey.of(items["label"], items["group"])
    # Rows that take turns by label have no trend, so the cycle is a control of its own.
    place_in_cycle = items[POSITION] % len(key.names)
    return {POSITION: key.control(binned(items[POSITION])), "row_cycle": key.control(codes(place_in_cycle))}


def _unchecked(columns: TableColumns, lexicon: Lexicon) -> Iterator[str]:
    if not columns.identities:
        yield "Identity was not checked: no --identity column was given."
    if not lexicon.entries:
        yield "Label language was not checked: no --lexicon was given."


def _names(table: pl.DataFrame, row_names: pl.Series, identities: Sequence[str]) -> pl.DataFrame:
    """A cell may list several names, with `|` or `;` between them."""
    listed = (
        pl.DataFrame({"gene": row_names, "name": table[name].str.extract_all(r"[^|;\s](?:[^|;]*[^|;\s])?")})
        for name in identities
    )
    names = (
        frame.explode("name").drop_nulls().with_columns(is_symbol=~pl.col("name").str.contains(" ")) for frame in listed
    )
    return pl.concat([NAMES_SCHEMA.to_frame(), *names])
