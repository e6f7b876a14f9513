import csv
import json
import os
import subprocess
import sys

import polars as pl
import pytest

import bioblind
from tests.support import cli, keyed

NASTY = r"=1+1 <img src=x onerror=alert(1)> $\frac$ | _a_ & 50%"
ROW = pl.int_range(pl.len())
RIGHT_IN_TEN = {"weak": 5, NASTY: 9, "twin": 5}


@pytest.fixture
def predictions(real_genage, tmp_path):
    wrong = pl.col("label").replace({"pro_longevity": "anti_longevity", "anti_longevity": "pro_longevity"})
    tables = [
        keyed(real_genage, config, "matched").select(
            "id",
            model=pl.lit(model),
            prediction=pl.when((ROW + len(config)) % 10 < right).then("label").otherwise(wrong),
        )
        for model, right in RIGHT_IN_TEN.items()
        for config in ("main", "counterfactual")
    ]
    pl.concat(tables).write_csv(tmp_path / "all.csv")
    return tmp_path / "all.csv"


def test_models_are_compared_in_pairs_and_ranked(real_genage, predictions, tmp_path):
    result = json.loads(cli("compare", real_genage, predictions, "--out", tmp_path / "out", "--json").stdout)
    assert list(result["models"]) == [NASTY, "weak", "twin"]
    gaps = {(found["a"], found["b"]): found for found in result["differences"] if found["config"] == "main"}
    assert gaps["weak", NASTY]["ci95"][0] < gaps["weak", NASTY]["gap"] == pytest.approx(-0.4)
    assert gaps["weak", "twin"]["gap"] == 0
    assert result["ranks"]["main"] == {
        NASTY: {"rank": 1, "ci95": [1, 1]},
        "weak": {"rank": 2, "ci95": [2, 3]},
        "twin": {"rank": 2, "ci95": [2, 3]},
    }


def test_score_refuses_to_pool_models(real_genage, predictions):
    with pytest.raises(bioblind.InputError, match=r"of 3 models.*bioblind compare"):
        bioblind.score(real_genage, predictions)


def test_a_file_without_a_column_is_a_model(real_genage, predictions, tmp_path):
    for name in ("weak", "twin"):
        pl.read_csv(predictions).filter(model=name).drop("model").write_ndjson(tmp_path / f"{name}.jsonl")
    assert list(bioblind.compare(real_genage, sorted(tmp_path.glob("*.jsonl"))).models) == ["twin", "weak"]


def test_a_model_s_name_stays_text_in_every_output(real_genage, predictions, tmp_path, open_page):
    out = tmp_path / "out"
    result = bioblind.compare(real_genage, predictions, out=out, board=tmp_path / "board.jsonl")
    for file in (result.page, result.models[NASTY].page, tmp_path / "board.html"):
        page = open_page(file)
        assert NASTY in page.locator("body").inner_text()
        assert page.locator("img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert next(csv.DictReader((out / "comparison.csv").read_text().splitlines()))["model"] == f"'{NASTY}"
    assert r"\$\textbackslash{}frac\$ \textbar{} \_a\_ \& 50\% & 1 & 90.0" in (out / "comparison.tex").read_text()
    assert r"\<img src=x onerror=alert(1)\> \$\\frac\$ \| \_a\_" in (out / "comparison.md").read_text()
    assert "&lt;img src=x" in (out / "comparison.svg").read_text()
    assert (out / "comparison.pdf").read_bytes().startswith(b"%PDF")


def test_the_page_shows_an_item_s_configs_side_by_side_and_finds_those_right_only_with_the_name(
    real_genage, tmp_path, open_page
):
    blinded = pl.when(ROW < 7).then(pl.lit("unclear")).otherwise("label")
    answers = {"main": pl.col("label"), "counterfactual": blinded}
    tables = (keyed(real_genage, name, "matched").select("id", prediction=answer) for name, answer in answers.items())
    pl.concat(tables).write_csv(tmp_path / "my-model.csv")
    page = open_page(bioblind.score(real_genage, tmp_path / "my-model.csv", out=tmp_path).page)
    assert page.locator("h1").inner_text().startswith("my-model on GenAge")
    assert page.locator("figure svg").bounding_box()["y"] < page.locator("table").first.bounding_box()["y"]
    page.select_option("[name=name]", "right only with the name")
    assert page.locator(".item:visible").count() == 7
    named, nameless = (reply.bounding_box() for reply in page.locator(".item:visible").first.locator("> div").all())
    assert named["y"] == nameless["y"]
    assert named["x"] < nameless["x"]


def test_a_board_only_grows(real_genage, predictions, tmp_path):
    board = tmp_path / "board.jsonl"
    bioblind.compare(real_genage, predictions, board=board)
    before = board.read_text()
    assert {json.loads(row)["version"] for row in before.splitlines()} == {"1.0.0"}
    assert bioblind.compare(real_genage, predictions, board=board).warnings == []
    assert board.read_text() == before

    other = pl.read_csv(predictions).with_columns(pl.col("model").replace({NASTY: "weak", "weak": "new"}))
    other.write_csv(tmp_path / "other.csv")
    assert (
        "other scores or notes for weak"
        in bioblind.compare(real_genage, tmp_path / "other.csv", board=board).warnings[0]
    )
    bioblind.compare(real_genage, predictions, items=100, board=board)
    assert board.read_text().startswith(before)
    rendered = (tmp_path / "board.md").read_text()
    assert "| new | 2 (2 to 4) | 50.0" in rendered
    assert rendered.count("## genage, matched") == 2


@pytest.mark.parametrize("edit", [lambda rows: rows[1:], lambda rows: [rows[0].replace("90.0", "99.0"), *rows[1:]]])
def test_an_edited_board_is_refused(real_genage, predictions, tmp_path, edit):
    board = tmp_path / "board.jsonl"
    bioblind.compare(real_genage, predictions, board=board)
    board.write_text("\n".join(edit(board.read_text().splitlines())))
    with pytest.raises(bioblind.CheckError, match="row 1 was changed"):
        bioblind.compare(real_genage, predictions, board=board)


@pytest.mark.parametrize("name", ["results.md", "results.html"])
def test_a_board_s_rendering_replaces_no_other_file(real_genage, predictions, tmp_path, name):
    (tmp_path / name).write_text("# My results")
    with pytest.raises(bioblind.InputError, match=f"{name} is no leaderboard"):
        bioblind.compare(real_genage, predictions, board=tmp_path / "results.jsonl")
    assert [path.read_text() for path in tmp_path.glob("results.*")] == ["# My results"]


@pytest.mark.parametrize(("others", "ranked"), [(slice(10, 20), []), (slice(0, 780), ["other"])])
def test_a_model_that_skipped_what_others_answered_has_no_rank(real_genage, tmp_path, others, ranked):
    right = keyed(real_genage, "main", "matched").select("id", prediction="label")
    right[:10].write_csv(tmp_path / "few.csv")
    right[others].write_csv(tmp_path / "other.csv")
    result = bioblind.compare(
        real_genage, list(tmp_path.glob("*.csv")), out=tmp_path / "out", board=tmp_path / "b.jsonl"
    )
    assert list(result.ranks["main"]) == ranked
    assert ["few", "-", "100.0 (63.1 to 100.0, on 10 of 780)"] in [row[:3] for row in result.table]
    assert "| few | 100.0 (63.1 to 100.0) | inconclusive | 10 of 780 |" in (tmp_path / "b.md").read_text()


def test_users_with_caches_of_their_own_lose_no_row_of_one_board(tmp_path):
    script = """
import sys
from pathlib import Path
from bioblind._evaluation.comparing.board import Estimate, Row, add_to_board
same = dict.fromkeys(["dataset", "digest", "split", "track", "version"], "x")
for number in range(30):
    scores = {"main": Estimate(value=1, ci95=[0, 2])}
    add_to_board(Path(sys.argv[1]), [Row(name=f"{sys.argv[2]} {number}", scores=scores, notes={}, **same)])
"""
    users = [
        subprocess.Popen(
            [sys.executable, "-c", script, tmp_path / "b.jsonl", user],
            env=os.environ | {"BIOBLIND_CACHE": str(tmp_path / user)},
        )
        for user in "ab"
    ]
    assert [user.wait() for user in users] == [0, 0]
    assert len((tmp_path / "b.jsonl").read_text().splitlines()) == 60
