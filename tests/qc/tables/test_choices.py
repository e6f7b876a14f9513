"""Multiple choice: planted shortcuts, innocent tables, and the subset that is kept."""

import json

import numpy as np
import polars as pl
import pytest

import bioblind
from tests.support import cli

WORDS = [
    first + second for first in ("zor", "qui", "wum", "sne", "gli", "fli") for second in ("ba", "xo", "pe", "vi", "mu")
]


def questions(seed=0, count=150, marked=lambda option, question: option, share=1.0):
    """Invented questions with three to five options. In a share of them, the right one is marked."""
    random, rows = np.random.default_rng(seed), []
    for number in range(count):
        question = f"{' '.join(random.choice(WORDS, 4))} {number}?"
        options = [" ".join(random.choice(WORDS, random.integers(1, 5))) for _ in range(random.integers(3, 6))]
        right = int(random.integers(len(options)))
        if random.random() < share:
            options[right] = marked(options[right], question)
        rows.append(
            {"question": question, "options": options, "right": right, "letter": "ABCDE"[right], "text": options[right]}
        )
    return pl.DataFrame(rows)


def audited(table, folder, label="letter", **options):
    table.write_ndjson(folder / "table.jsonl")
    return bioblind.audit_table(
        folder / "table.jsonl", folder, text="question", label=label, choices="options", **options
    )


def lengthened(option, _):
    return f"{option} {' '.join(WORDS[:5])}"


@pytest.mark.parametrize(
    ("marked", "guesser"),
    [
        (lengthened, "longest_option"),
        (lambda option, _: option[0], "shortest_option"),
        (lambda option, _: option.capitalize(), "odd_formatting"),
        (lambda _, question: question.split()[0], "word_overlap"),
        (lambda _, question: " ".join(question.split()[:2]), "option_in_question"),
        (lambda option, _: f"truly{option[5:]}", "options_alone"),
    ],
)
def test_a_planted_shortcut_fails(tmp_path, marked, guesser):
    failures = audited(questions(marked=marked, share=0.6), tmp_path).failures
    assert any(failure.startswith(f"{guesser} needs no knowledge") for failure in failures)


def test_a_favourite_position_and_a_central_option_fail(tmp_path):
    assert "option_position" in audited(questions().with_columns(letter=pl.lit("B")), tmp_path).failures[0]
    rows = []
    for number in range(60):
        options = [f"{WORDS[0]} aa{number}", f"{WORDS[1]} bb{number}", f"ccccc dd{number}"]
        options.insert(number * number % 3, f"{WORDS[0]} {WORDS[1]}")
        rows.append({"question": f"{number}?", "options": options, "letter": "ABC"[number * number % 3]})
    assert audited(pl.DataFrame(rows), tmp_path).report["shortcuts"]["most_like_the_others"]["accuracy"] == 1


def test_innocent_tables_pass(tmp_path):
    assert [audited(questions(seed, count=20 + 12 * seed), tmp_path).failures for seed in range(20)] == [[]] * 20


def test_every_way_of_writing_options_and_answers_gives_one_result(tmp_path):
    table = questions(marked=lambda option, _: option + " x").with_columns(one=pl.col("right") + 1)
    expected = audited(table, tmp_path).report["shortcuts"]["longest_option"]
    columns = [pl.col("options").list.get(at, null_on_oob=True).alias(name) for at, name in enumerate("ABCDE")]
    printed = pl.Series([str(options) for options in table["options"].to_list()])
    table.select("question", *columns, "letter").write_csv(tmp_path / "headless.csv", include_header=False)
    table.with_columns(*columns, options=printed, numpy=printed.str.replace_all(",", "")).write_csv(tmp_path / "t.csv")
    table.write_parquet(tmp_path / "t.parquet")
    for file, text, label, choices in [
        ("t.csv", "question", "text", list("ABCDE")),
        ("t.csv", "question", "one", "options"),
        ("t.csv", "question", "letter", "numpy"),
        ("t.parquet", "question", "right", "options"),
        ("headless.csv", "1", "7", list("23456")),
    ]:
        result = bioblind.audit_table(tmp_path / file, tmp_path, text=text, label=label, choices=choices)
        assert result.report["shortcuts"]["longest_option"] == expected


def test_only_a_truly_ambiguous_label_is_refused(tmp_path):
    table = pl.DataFrame({"question": ["a?", "b?"], "options": [["1", "2", "3"], ["3", "1", "2"]], "label": [1, 3]})
    with pytest.raises(bioblind.InputError, match=r"read as text or from-1.*--answer-as"):
        audited(table, tmp_path, "label")
    assert audited(table, tmp_path, "label", answer_as="text").report["splits"]["table"]["classes"] == {"A": 2}
    with pytest.raises(bioblind.InputError, match="line 2: the label 'F' is none of its 3 options"):
        audited(table.with_columns(label=pl.Series(["A", "F"])), tmp_path, "label")


def test_repeats_are_reported_in_the_terminal(tmp_path):
    table = questions(count=40)
    reordered = table.head(2).with_columns(pl.col("options").list.reverse(), letter=pl.lit("A"))
    doubled = table.tail(1).with_columns(question=pl.lit("new?"), options=["x", "x", "y", "z", "w"])
    repeats = audited(pl.concat([table, reordered, doubled]), tmp_path).report["repeats"]
    assert (repeats["repeated_options"][-1], len(repeats["repeated_questions"])) == ("line 43", 4)
    assert set() < set(repeats["different_answers"]) <= set(repeats["repeated_questions"])
    shown = cli(
        "audit",
        tmp_path / "table.jsonl",
        "--text",
        "question",
        "--label",
        "letter",
        "--choices",
        "options",
        "--out",
        tmp_path,
    )
    assert "Repeated questions: 4 rows (line 1, line 2, line 41, line 42)" in shown.stdout


@pytest.mark.parametrize("name", ["kept.jsonl", "kept.csv", "kept.parquet"])
def test_the_kept_subset_is_at_chance_and_not_below(tmp_path, name):
    result = audited(questions(count=500, marked=lengthened, share=0.3), tmp_path, keep=tmp_path / name)
    assert not result.passed
    assert len(result.report["items_right"]["longest_option"]) > 200
    assert 300 < result.report["kept"]["items"] == 500 - result.report["kept"]["lost"]
    again = bioblind.audit_table(tmp_path / name, tmp_path, text="question", label="text", choices="options")
    longest = again.report["shortcuts"]["longest_option"]
    assert (again.passed, again.report["items"]) == (True, result.report["kept"]["items"])
    assert longest["accuracy"] == pytest.approx(longest["chance"], abs=0.04)


def test_nothing_is_kept_of_a_hopeless_table_and_no_file_is_overwritten(tmp_path):
    result = audited(questions(marked=lengthened), tmp_path, keep=tmp_path / "kept.csv")
    assert (result.report["kept"]["passed"], (tmp_path / "kept.csv").exists()) == (False, False)
    with pytest.raises(bioblind.InputError, match="never overwritten"):
        audited(questions(), tmp_path, keep=tmp_path / "table.jsonl")


def test_mmlu_pro_fails_and_its_kept_subset_passes(shared, tmp_path):
    options = {"text": "question", "label": "answer", "choices": "options"}
    file = shared / "data/benchmarks/mmlu-pro.biology.llama-3.1-8b-replies.jsonl.gz"
    result = bioblind.audit_table(file, tmp_path, keep=tmp_path / "kept.jsonl", **options)
    assert "longest_option needs no knowledge but is right in 44.7% of the items, against 11.1%" in " ".join(
        result.failures
    )
    assert bioblind.audit_table(tmp_path / "kept.jsonl", tmp_path, **options).passed
    print(
        json.dumps({name: score["accuracy"] for name, score in result.report["shortcuts"].items()}),
        result.report["kept"],
    )


@pytest.mark.parametrize(("subject", "longest"), [("college_biology", 0.245), ("medical_genetics", 0.373)])
def test_mmlu_is_not_failed(shared, tmp_path, subject, longest):
    file = shared / f"data/benchmarks/mmlu.{subject}_test.csv"
    result = bioblind.audit_table(file, tmp_path, text="1", choices=list("2345"), label="6")
    assert (result.passed, round(result.report["shortcuts"]["longest_option"]["accuracy"], 3)) == (True, longest)
