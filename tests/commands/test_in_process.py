"""Frames, models that are functions, ranking by likelihood, and the example notebook."""

import json

import datasets
import pandas as pd
import polars as pl
import pytest

import bioblind
from tests.support import ROOT, cli, keyed, manifest

KINDS = {
    "polars": lambda rows: rows,
    "encoded": lambda rows: datasets.Dataset.from_dict(rows.to_dict(as_series=False)).class_encode_column(
        rows.columns[1]
    ),
    "lazy": pl.DataFrame.lazy,
    "pandas": pl.DataFrame.to_pandas,
    "indexed": lambda rows: rows.to_pandas().set_index(rows.columns[0]),
    "dataset": lambda rows: datasets.Dataset.from_polars(pl.concat([rows, rows])).select(range(rows.height)),
}


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_frames_are_scored_and_compared(built, kind):
    right = keyed(built("genage"), "main").select("id", prediction="label")
    scores = bioblind.score(built("genage"), kind(right))
    assert (scores.configs["main"]["accuracy"], scores.n_items) == (1, right.height)
    assert scores.items["id", "answer"].sort("id").rows() == right.sort("id").rows()
    wrong = right.with_columns(prediction=pl.lit("unclear"))
    compared = bioblind.compare(built("genage"), {"poor": kind(wrong), "good": kind(right)})
    assert compared.conclusion.startswith("good is clearly the better: it leads poor by")


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_frames_are_audited_and_built_from(kind, tmp_path, monkeypatch):
    monkeypatch.setenv("BIOBLIND_DATA", str(tmp_path / "data"))
    genes = [(f"ZQA{n}", "yes" if n % 2 else "no", f"ZQA{n} binds {'tin' if n % 3 else 'zinc'}.") for n in range(12)]
    table = kind(pl.DataFrame(genes, ["symbol", "glows", "notes"], orient="row"))
    audit = bioblind.audit_table(table, tmp_path / "audit", text="notes", label="glows", identity="symbol")
    assert audit.report["leaks"]["identity"]["items"] == 12
    assert repr(audit).startswith("Failed. Report: ")
    recipe = 'name = "glow"\nquestion = "?"\ngene = "symbol"\nlabel = "glows"\ntext = "notes"\naliases = []'
    (tmp_path / "recipe.toml").write_text(recipe)
    assert bioblind.build(tmp_path / "recipe.toml", tmp_path / "out", sources={"table": table}).kept == 12
    assert bioblind.rebuild(tmp_path / "out", tmp_path / "again").passed


def test_a_pandas_frame_may_mix_types_and_lack_values(tmp_path):
    table = pd.DataFrame(
        {"q": ["a?", "b?", "c?"], "A": [1, "two", 3.5], "B": ["x", "y", "z"], "C": [7, None, 9], "right": "B"}
    )
    assert bioblind.audit_table(table, tmp_path, text="q", label="right", choices=list("ABC")).report["items"] == 3


@pytest.mark.parametrize(("given", "message"), [(7, "found int"), (datasets.DatasetDict(test=None), "splits test")])
def test_what_is_no_table_is_named(built, given, message):
    with pytest.raises(bioblind.InputError, match=message):
        bioblind.score(built("genage"), given)


def test_a_result_shows_briefly_and_keeps_names_as_text(built):
    replies = keyed(built("genage"), "main").select("id", prediction="label")
    compared = bioblind.compare(built("genage"), {"<b>one": replies, "two": replies})
    for result in (compared, compared.models["<b>one"]):
        assert len(repr(result)) < 800
        assert all(part in result._repr_html_() for part in ("<svg", "<table", "&lt;b&gt;one"))
        assert "<b>one" not in result._repr_html_()
    assert compared.conclusion.startswith("No model is clearly the better")


def test_a_function_is_a_model_and_is_asked_afresh(built, tmp_path):
    for label in ("pro_longevity", "anti_longevity"):
        result = bioblind.run(built("genage"), lambda prompt, label=label: {"answer": label}, tmp_path)
        assert set(result.models["<lambda>"].items["answer"]) == {label}


def test_a_named_function_resumes_after_a_failure_and_a_torn_line(built, tmp_path):
    asked = []

    def model(prompt):
        asked.append(prompt)
        if len(asked) == 10:
            raise ConnectionError
        return "unclear"

    with pytest.raises(ConnectionError):
        bioblind.run(built("genage"), {"mine": model}, tmp_path)
    with next(tmp_path.rglob("*.jsonl")).open("a") as journal:
        journal.write('{"id": "q')
    scores = bioblind.run(built("genage"), {"mine": model}, tmp_path).models["mine"]
    assert (len(asked) - len(set(asked)), scores.configs["main"]["missing"]) == (1, 0)
    assert bioblind.score(built("genage"), tmp_path / "logs").configs == scores.configs


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        (lambda _: None, {}, "must return the reply's text"),
        (str, {"temperature": 1}, "--temperature would have no effect"),
        ("dummy/x", {"likelihood": True, "max_tokens": 5}, "--max-tokens would have no effect"),
        ([lambda _: "", lambda _: "."], {}, "names of their own"),
        ("nowhere/x", {"likelihood": True}, "cannot rank labels"),
    ],
)
def test_bad_models_are_named(built, tmp_path, models, options, message):
    with pytest.raises(bioblind.InputError, match=message):
        bioblind.run(built("genage"), models, tmp_path, **options)


def test_invalid_replies_point_to_likelihood(built, tmp_path):
    (scores,) = bioblind.run(built("genage"), lambda _: "and the and the", tmp_path).models.values()
    assert any("--likelihood" in warning for warning in scores.warnings)


@pytest.fixture
def ranked(lookalike_genage, monkeypatch):
    """lm-eval's dummy model, made to prefer one label always, and a little more the right one if it sees the name."""
    from lm_eval.models.dummy import DummyLM

    known, requested = dict(keyed(lookalike_genage, "main_coarse")["prompt", "label"].rows()), []

    def loglikelihood(_, requests, **__):
        for request in requests:
            context, label = request.args
            requested.append(request.args)
            is_right = known.get(context.removesuffix('\n\n{"answer": "')) == label.rstrip('"')
            yield -9 + 5 * label.startswith("pro") + is_right, False

    monkeypatch.setattr(DummyLM, "loglikelihood", loglikelihood)
    return requested


def test_likelihood_corrects_the_prior_resumes_and_gives_a_verdict(lookalike_genage, ranked, tmp_path):
    for items in (20, 200):
        done = cli(
            "run", lookalike_genage, "--model", "dummy/x", "--likelihood", "--items", items, "--out", tmp_path, "--json"
        )
    scores = json.loads(done.stdout)["models"]["dummy/x+likelihood"]
    assert (scores["configs"]["main_coarse"]["accuracy"], scores["recall"]["verdict"]) == (1, "found")
    assert len(ranked) == len(set(ranked))
    assert {label for _, label in ranked} == {'pro_longevity"', 'anti_longevity"'}
    assert scores["runs"][0]["digest"] == manifest(lookalike_genage)["digest"]


def test_the_example_notebook_runs(tmp_path, monkeypatch):
    import nbformat
    from nbclient import NotebookClient

    for name in ("XDG_DATA_HOME", "BIOBLIND_DATA", "IPYTHONDIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path / name))
    notebook = nbformat.read(ROOT / "examples/evaluate.ipynb", as_version=4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [output["data"] for cell in notebook.cells for output in cell.get("outputs", []) if "data" in output]
    assert sum("<svg" in data.get("text/html", "") for data in shown) == 3
    assert max(len(data["text/plain"]) for data in shown) < 3000
