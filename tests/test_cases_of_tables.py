"""The invented tables in ../shared/cases/46988ac, with the right values that its READMEs give."""

import pytest

import bioblind
from tests.support import rows


@pytest.fixture
def cases(shared):
    return shared / "cases/46988ac"


@pytest.mark.parametrize(
    ("table", "choices"),
    [
        *((f"defaults/mcq_{name}.csv", []) for name in ("control", "bold", "instruction", "one_bad_label")),
        ("defaults/mcq_keyed.jsonl", "options"),
        ("reports/options-colon.jsonl", []),
        ("reports/options-keyed-out-of-order.jsonl", "options"),
        ("reports/options-mixed-keys.jsonl", "options"),
    ],
)
def test_the_longest_option_is_found(cases, tmp_path, table, choices):
    audit = bioblind.audit_table(cases / table, tmp_path, text="question", label="answer", choices=choices)
    assert (audit.passed, audit.report["shortcuts"]["longest_option"]["accuracy"]) == (False, 1)


def test_doses_are_shown_as_typed(cases, tmp_path):
    built = bioblind.build(
        cases / "defaults/doses.toml", tmp_path / "out", sources={"table": cases / "defaults/doses.csv"}
    )
    assert set(rows(built.path, "main")["dose"]) == {"1,000", "1,500", "10,000", "250", "500"}


def test_a_column_named_line(cases, tmp_path):
    sources = {"table": cases / "reports/column-line.csv"}
    assert bioblind.build(cases / "reports/column-line.toml", tmp_path / "out", sources=sources).kept == 6
