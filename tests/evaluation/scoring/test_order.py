"""The excess of reordering over repeats, on models whose truth is known."""

import numpy as np
import polars as pl
import pytest

import bioblind
from bioblind._evaluation.scoring.measures.percentages import order_effects
from bioblind._evaluation.scoring.metrics import NAME
from tests.support import keyed

SAME = {"verdict": pl.col("answer") == pl.col("answer_2")}


def effect_of(answers):
    """`answers` has an axis each for the config, the run and the item."""
    config, run, item = (axis.ravel() for axis in np.indices(answers.shape))
    columns = {"config": np.array(["main", "reordered"])[config], "run": run, "item_id": item, "crowd": item}
    replies = pl.DataFrame({**columns, NAME: item, "group": item // 5, "answer": answers.ravel(), "usable": True})
    return order_effects(replies, SAME)["verdict"]


def test_noise_is_seldom_taken_for_an_effect_of_order_and_a_real_one_is_found():
    generator, false_alarms, found = np.random.default_rng(0), 0, 0
    for _ in range(200):
        chances = generator.random(86)
        noisy = generator.random((2, 3, 86)) < chances
        false_alarms += effect_of(noisy)["ci95"][0] > 0
        swayed = generator.random(86) < 0.2
        noisy[:, :, swayed] = np.array([True, False])[:, None, None]
        found += effect_of(noisy)["ci95"][0] > 0
    assert false_alarms <= 10
    assert found >= 180


def test_a_model_that_drifts_between_runs_has_no_excess():
    effect = effect_of(np.indices((2, 3, 20))[1])
    assert (effect["reordering_changes"], effect["repeat_changes"], effect["excess"]) == (1, 1, 0)


@pytest.mark.parametrize("runs", [1, 2])
def test_a_table_of_verdicts_gets_the_figure_only_with_repeats(built, tmp_path, runs):
    release = built("cell-mixtures")
    pl.concat(
        keyed(release, config).select("id", prediction=pl.lit(verdict), run=run)
        for config, verdict in (("main", "supported"), ("reordered", "unsupported"))
        for run in range(runs)
    ).write_csv(tmp_path / "replies.csv")
    order = bioblind.score(release, tmp_path / "replies.csv").configs["reordered"].get("order")
    expected = {"n": 24, "reordering_changes": 1, "repeat_changes": 0, "excess": 1}
    expected["ci95"] = pytest.approx([0.846, 1], abs=0.001)
    assert order == ({"verdict": expected} if runs > 1 else None)
