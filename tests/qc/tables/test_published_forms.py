"""The forms in which multiple choice is published. Each is read or refused, and never passes unread."""

import json

import numpy as np
import polars as pl
import pytest

import bioblind
from tests.qc.tables.test_choices import WORDS

ROMAN = ["i", "ii", "iii", "iv"]


def items(rigged, count=60, size=4):
    """Questions, each with its options and the right one's place. If they are rigged, that is the longest."""
    random = np.random.default_rng(3)
    for number in range(count):
        options = [" ".join(random.choice(WORDS, length)) for length in random.permutation(size) * 2 + 1]
        right = int(np.argmax(list(map(len, options))) if rigged else random.integers(size))
        yield f"Which of {number} is {random.choice(WORDS)}?", options, right


def marked(form, options, keys="ABCD"):
    return [form.format(key, option) for key, option in zip(keys, options, strict=False)]


def inside(form, keys="ABCD", joint="\n", label="{}", labels=None, whole="{}{}{}"):
    def row(question, options, right):
        text = whole.format(question, joint, joint.join(marked(form, options, keys)))
        return {"question": text, "answer": label.format((labels or keys)[right], options[right])}

    return row, []


def listed(shape, label="{}", labels="ABCD"):
    def row(question, options, right):
        return {"question": question, "options": shape(options), "answer": label.format(labels[right], options[right])}

    return row, ["options"]


def in_columns(headers, labels="ABCD", order=1):
    def row(question, options, right):
        return {"question": question, **dict(zip(headers, options, strict=True)), "answer": labels[right]}

    return row, list(headers)[::order]


def keyed(options, keys="ABCD"):
    """Pair options with their keys, in an order that differs from row to row."""
    return sorted(zip(keys, options, strict=True), key=lambda pair: pair[1])


MARKS = ["{}. {}", "{}) {}", "({}) {}", "[{}] {}", "{}: {}", "{}:{}", "{}.{}", "{} - {}", "{} \u2013 {}", "<{}> {}"]
MARKDOWN = ["**{}.** {}", "**{}**. {}", "**({})** {}", "- {}. {}", "* **{}**: {}", "### {}. {}", "| {} | {} |"]
READ = {
    **{f"lines {form}": inside(form) for form in [*MARKS, *MARKDOWN, "{} {}", "{}\t{}", "{}.\n{}", "{}\uff0e{}"]},
    **{f"one line {form}": inside(form, joint=" ") for form in ["{}. {}", "({}) {}", "**{})** {}", "{}: {},"]},
    "html": inside("<b>{}.</b> {}", joint="<br>"),
    "lower case": inside("{} ) {}", "abcd", " , ", labels="ABCD"),
    "digits": inside("{}. {}", "1234"),
    "digits on one line": inside("({}) {}", "1234", " "),
    "digits from 0": inside("{}: {}", "0123"),
    "digits, lettered labels": inside("{}) {}", "1234", labels="ABCD"),
    "letters, labels from 0": inside("{}. {}", labels="0123"),
    "roman": inside("({}) {}", ROMAN),
    "Option 1:": inside("Option {}: {}", "1234", label="option {}"),
    "Choice A": inside("Choice {} {}", joint=" "),
    "a stem to complete": inside("{}. {}", joint=" ", whole="{} It is{}{}"),
    "first on the heading's line": inside("{}. {}", whole="{}{}Options: {}"),
    "instructions": inside("({}) {}", whole="{}{}{}\nAnswer with (A), (B), (C) or (D)."),
    "instructions on the line": inside("{}. {}", joint=" ", whole="{}{}{} Think it over, then give one letter alone."),
    "numbered instructions": inside("{}. {}", whole="{}{}{}\n1. Think.\n2. Answer."),
    "an example first": inside("{}. {}", whole="Example?\nA. no\nB. yes\nAnswer: B\n\n{}{}{}"),
    "statements first": inside("{}. {}", whole="{}\n1. It binds.\n2. It cuts.{}{}"),
    **{
        f"label {label}": inside("{}. {}", label=label)
        for label in ["({})", "{}. {}", "{1}", "**{}**", "Answer: {}", "['{}']"]
    },
    "list": listed(list),
    "list, label (B) text": listed(list, "({}) {}"),
    "list, label option 3": listed(list, "option {}", "1234"),
    "ProteinLMBench": listed(lambda options: marked("option {}: {}", options, "1234"), "option {}", "1234"),
    "own letters, shuffled": listed(lambda options: [f"{key}) {text}" for key, text in keyed(options)]),
    "own letters, text label": listed(lambda options: marked("{}. {}", options), "{1}"),
    "one cell": listed(lambda options: " ".join(marked("{}) {}", options))),
    "dict": listed(lambda options: dict(keyed(options))),
    "dict by number": listed(lambda options: dict(keyed(options, "1234")), labels="1234"),
    "dict, labels from 0": listed(lambda options: dict(keyed(options)), labels="0123"),
    "dict by name": listed(lambda options: dict(keyed(options, WORDS[:4])), labels=WORDS),
    "dict with a gap": listed(lambda options: dict(keyed(options, "ACDE")), labels="ACDE"),
    "objects": listed(lambda options: [{"label": key, "text": text} for key, text in keyed(options)]),
    "key and value": listed(lambda options: [{"key": key, "value": text} for key, text in keyed(options)]),
    "objects of one": listed(lambda options: [{key: text} for key, text in keyed(options)]),
    "pairs": listed(keyed),
    "parallel": listed(lambda options: dict(zip(["label", "text"], zip(*keyed(options), strict=True), strict=True))),
    "columns": in_columns("ABCD"),
    "columns backwards": in_columns(["opa", "opb", "opc", "opd"], order=-1),
    "columns by header": in_columns(["x1", "x2", "x3", "x4"], ["x1", "x2", "x3", "x4"]),
    "endings": in_columns([f"ending{at}" for at in range(4)], "0123"),
}
REFUSED = {
    "bullets": inside("- {1}"),
    "bare lines": inside("{1}", labels="0123"),
    "bars": inside("{1}", joint=" | "),
    "bare letters": inside("{} {}", joint=" "),
    "circled": inside("{} {}", "\u2460\u2461\u2462\u2463", " ", labels="1234"),
    "tildes": inside("~{}~ {}", joint=" "),
    "out of order": inside("{}. {}", "DCBA"),
    "tags": inside('<choice id="{}">{}</choice>', joint=""),
    "labels of two letters": inside("{}. {}", labels=["AB", "BC", "CD", "AD"]),
    "ordinal headers": (in_columns(["first", "second", "third", "fourth"])[0], []),
}


def audited(records, folder, **options):
    (folder / "table.jsonl").write_text("\n".join(map(json.dumps, records)))
    return bioblind.audit_table(folder / "table.jsonl", folder, **{"text": "question", "label": "answer"} | options)


def table(layout, **options):
    return [layout[0](*item) for item in items(**options)]


@pytest.mark.parametrize("name", READ)
@pytest.mark.slow
def test_the_longest_option_fails_and_a_fair_table_passes(tmp_path, name):
    rigged = audited(table(READ[name], rigged=True), tmp_path, choices=READ[name][1])
    assert (rigged.passed, rigged.report["shortcuts"]["longest_option"]["accuracy"]) == (False, 1)
    fair = audited(table(READ[name], rigged=False), tmp_path, choices=READ[name][1])
    assert (fair.failures, fair.report["shortcuts"]["longest_option"]["chance"]) == ([], 0.25)


@pytest.mark.parametrize("name", REFUSED)
def test_options_that_cannot_be_read_are_refused(tmp_path, name):
    with pytest.raises(bioblind.InputError, match=r"--choices.*--answer-as class"):
        audited(table(REFUSED[name], rigged=True), tmp_path)


@pytest.mark.parametrize("name", [name for name, (_, choices) in READ.items() if choices])
def test_columns_of_options_that_were_not_given_are_named(tmp_path, name):
    with pytest.raises(bioblind.InputError, match=f"Give {' '.join(f'--choices {c}' for c in sorted(READ[name][1]))}"):
        audited(table(READ[name], rigged=True), tmp_path)


@pytest.mark.parametrize("layout", [inside("{}. {}"), inside("({}) {}", joint=" "), inside("{}. {}", labels="01")])
def test_two_options_are_read(tmp_path, layout):
    assert audited(table(layout, rigged=True, size=2), tmp_path).report["shortcuts"]["longest_option"]["accuracy"] == 1


def test_a_file_without_a_header_is_refused_without_its_options(tmp_path):
    pl.DataFrame(table(READ["columns"], rigged=True)).write_csv(tmp_path / "t.csv", include_header=False)
    with pytest.raises(bioblind.InputError, match="--choices 2 --choices 3 --choices 4 --choices 5"):
        bioblind.audit_table(tmp_path / "t.csv", tmp_path, text="1", label="6")


def test_a_few_questions_with_options_cannot_hide_among_others(tmp_path):
    others = [{"question": f"Is it {number}?", "answer": ["yes", "no"][number % 3 % 2]} for number in range(200)]
    with pytest.raises(bioblind.InputError, match="audit them apart"):
        audited([*others, *table(READ["lines {}. {}"], rigged=True)], tmp_path)


@pytest.mark.parametrize("name", ["lines {}. {}", "ProteinLMBench", "dict"])
def test_an_odd_label_turns_off_no_check(tmp_path, name):
    records = [{**record, "gene": "ZQ1"} for record in table(READ[name], rigged=True)]
    records[7] |= {"answer": "see the note", "question": f"ZQ1: {records[7]['question']}"}
    audit = audited(records, tmp_path, choices=READ[name][1], identity="gene", keep=tmp_path / "kept.csv")
    assert (audit.report["shortcuts"]["longest_option"]["accuracy"], audit.report["items"]) == (1, 60)
    assert audit.report["leaks"]["identity"]["items"] == 1
    assert "The shortcuts leave out 1 rows, whose labels name no option: line 8." in audit.report["unchecked"]


@pytest.mark.parametrize("classes", ["AB", "01", "12", "012", "ABC", ["yes", "no"]])
@pytest.mark.parametrize(
    "text",
    [
        "It needs vitamin A. It binds {}. It is raised in hepatitis B. It binds {}.",
        "Group A: {}, and group B: {}.",
        "A protein of 12 kDa, with 3 domains, binds {} (1.5 mM) in a B cell. Does it bind {}?",
        "Gene: {}\nSummary: it binds {}.\nIs it essential?",
        "Treatment options: {} or {}.",
    ],
)
def test_classes_beside_prose_are_no_multiple_choice(tmp_path, classes, text):
    random = np.random.default_rng(0)
    others = {"sentence1": "x", "sentence2": "y", "aliases": ["ZQ1", "ZQ2"], "gene_a": "ZQ1", "gene_b": "ZQ2"}
    records = [
        {"question": text.format(*random.choice(WORDS, 2)), "answer": random.choice(list(classes)), **others}
        for _ in range(60)
    ]
    audit = audited(records, tmp_path)
    assert (audit.passed, "longest_option" in audit.report["shortcuts"]) == (True, False)


def test_the_auditor_can_say_that_the_labels_are_classes(tmp_path):
    assert audited(table(REFUSED["bullets"], rigged=False), tmp_path, answer_as="class").passed


@pytest.mark.parametrize("labels", [["a"] * 30, WORDS])
def test_an_audit_that_checked_nothing_does_not_pass(tmp_path, labels):
    audit = audited([{"question": f"What is {at}?", "answer": label} for at, label in enumerate(labels)], tmp_path)
    assert (audit.passed, audit.failures[0].startswith("Nothing could be checked")) == (False, True)
