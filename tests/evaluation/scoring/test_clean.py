"""The clean score, the ranking on it and the scorecard, on a synthetic ClinVar of four dates."""

import json

import polars as pl
import pytest

import bioblind
from bioblind._evaluation.harnesses import planning
from bioblind._evaluation.scoring.cutoffs import cutoffs_of
from tests.dated import memoriser, replies, write_releases
from tests.servers.chat import Chat
from tests.support import cli, keyed

LABEL = pl.col("label")


@pytest.fixture(scope="module")
def dated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dated")
    return bioblind.build("clinvar", folder / "clinvar", sources=write_releases(folder)).path


@pytest.mark.parametrize(
    ("cutoff", "count"), [("2019", 180), ("2020-01-01", 180), ("2020-01", 120), ("2020", 120), ("2021-12", 60)]
)
def test_a_month_counts_against_the_model_on_both_sides(dated, cutoff, count):
    clean = bioblind.score(dated, memoriser(dated, "benign"), cutoff=cutoff).clean
    assert (clean["n"], clean["accuracy"], clean["older"]) == (count, pytest.approx(1 / 3), 1)
    assert clean["ci95"][0] < 1 / 3 < clean["ci95"][1]


@pytest.mark.parametrize(
    ("cutoff", "cause"),
    [(None, "Give it with --cutoff"), ("2022-01", "serves a cutoff up to 2022-01-01. This model needs .* 2022-01-31")],
)
def test_without_new_items_there_is_no_score(dated, cutoff, cause):
    clean = bioblind.score(dated, replies(dated, LABEL), cutoff=cutoff).clean
    assert (clean["basis"], clean["accuracy"], pl.Series([clean["reason"]]).str.contains(cause).item()) == (
        "new_labels",
        None,
        True,
    )


def test_leaving_out_a_class_s_items_gains_nothing(dated):
    new = keyed(dated, "main", "recent").with_columns(prediction=pl.lit("benign"))
    only_benign = new.filter(label="benign")
    assert "lack a class" in bioblind.score(dated, only_benign["id", "prediction"], cutoff="2019").clean["reason"]
    mostly_benign = pl.concat([only_benign, new.filter(LABEL != "benign").group_by("label").head(2)], how="diagonal")
    clean = bioblind.score(dated, mostly_benign["id", "prediction"], cutoff="2019").clean
    assert (clean["accuracy"], "64 of the 180" in clean["reason"]) == (pytest.approx(1 / 3), True)


def test_models_are_ranked_on_what_is_new_to_all(dated, tmp_path):
    knows_until_2021 = pl.when(pl.col("public_after").fill_null("") < "2022").then(LABEL).otherwise(pl.lit("benign"))
    reasons = pl.when(LABEL != "uncertain").then(LABEL).otherwise(pl.lit("benign"))
    models = {"late": replies(dated, knows_until_2021), "early": replies(dated, reasons)}
    options = {"out": tmp_path, "board": tmp_path / "board.jsonl"}
    ranked = bioblind.compare(dated, models, cutoff={"late": "2021-12", "early": "2019"}, **options)
    assert (list(ranked.models), ranked.differences[0]["n"]) == (["early", "late"], 60)
    assert "memory" not in ranked.conclusion
    assert "cutoff marked" in (tmp_path / "comparison.html").read_text()
    assert len({json.loads(line)["track"] for line in options["board"].read_text().splitlines()}) == 2

    unknown = bioblind.compare(dated, models, cutoff={"early": "2019"})
    assert (list(unknown.models), "may rest on memory" in unknown.conclusion) == (["late", "early"], True)
    with pytest.raises(bioblind.InputError, match="--cutoff names erly"):
        bioblind.compare(dated, models, cutoff=["erly=2019"])


@pytest.mark.parametrize(
    ("model", "cutoff"),
    [
        ("openai/gpt-4o", "2023-11-30"),
        ("openai/gpt-4o-2024-08-06+calculator", "2023-11-30"),
        ("anthropic/claude-sonnet-4-5", "2025-01"),
        ("openai/gpt-4o-2031-01-01", None),
        ("openai/gpt-5-successor", None),
        ("openai-api/local/gpt-4o", None),
    ],
)
def test_a_cutoff_is_never_taken_from_a_similar_name(model, cutoff):
    found = cutoffs_of([model], None, is_needed=True)[model]
    assert (found and str(found.days)) == cutoff


def test_the_budget_goes_to_the_clean_score_first(dated, tmp_path, monkeypatch):
    monkeypatch.setattr(planning, "BUDGET", 400)
    asked = []

    def model(prompt):
        asked.append(prompt)
        return "benign"

    plan = bioblind.run(dated, {"m": model}, tmp_path, cutoff="2020", dry_run=True)
    scores = bioblind.run(dated, {"m": model}, tmp_path, cutoff="2020").models["m"]
    assert 360 < len(asked) == plan.requests <= 400
    assert (plan.clean_items, plan.clean_margin) == (scores.clean["n"], pytest.approx(0.089, abs=0.001))
    assert {(found["n"], found["missing"]) for found in scores.configs.values()} == {(plan.items, 0)}
    again = bioblind.score(dated, tmp_path / "logs", cutoff="2020")
    assert (again.clean, again.configs, again.warnings) == (scores.clean, scores.configs, scores.warnings)


@pytest.mark.slow
def test_one_run_gives_the_scorecard_of_several_datasets(dated, built, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "inspect"))
    chat = Chat({})
    command = ["run", dated, built("genage"), "--model", "openai-api/local/guesser", "--base-url", chat.url]
    command += ["--out", tmp_path / "run", "--items", "45", "--cutoff", "2019"]
    planned = json.loads(cli(*command, "--dry-run", "--json").stdout)
    result = json.loads(cli(*command, "--json").stdout)
    shown = cli(*command).stdout
    chat.stop()
    assert planned["requests"] == chat.finished.total()
    clean = {name: own["models"]["openai-api/local/guesser"]["clean"] for name, own in result["datasets"].items()}
    assert (clean["clinvar"]["n"], clean["genage"]["accuracy"]) == (45, None)
    paragraph = (tmp_path / "run/scorecard.md").read_text()
    for words in ("newest gene was reported in 2018", "training cutoff", "tokens of input", bioblind.__version__):
        assert (words in paragraph, words in shown) == (True, True)
