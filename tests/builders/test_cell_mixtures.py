import json
import re
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bioblind
from bioblind._dataset.declaration import Inputs
from bioblind._dataset.rules import LATEST_RULES
from bioblind.builders.cell_mixtures.items import Options, draft
from bioblind.builders.cell_mixtures.mixtures import CellType, solve
from tests.support import cli, keyed, manifest, rows

EXAMPLE = [CellType("A", 17, 22), CellType("B", 53, 50)]


def weights(*shares):
    return [(Fraction(share), 1 - Fraction(share)) for share in shares]


def test_the_worked_example():
    fixed, bounded = solve(EXAMPLE, weights("0.8")), solve(EXAMPLE, weights("0.65", "0.85"))
    assert (fixed.verdict, fixed.percent, round(float(fixed.percent), 2)) == ("supported", Fraction(1700, 121), 14.05)
    assert (bounded.verdict, bounded.percent) == ("supported", None)
    assert [round(float(end), 4) for end in (bounded.low, bounded.high)] == [7.4324, 16.9643]


def test_a_tie_is_not_higher():
    assert solve(EXAMPLE, weights("3/8")).verdict == "unsupported"
    assert solve(EXAMPLE, weights("3/8", "1/2")).verdict == "insufficient_information"


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers())
def test_keys_hold_for_mixtures_sampled_from_the_text(seed):
    items = draft(Inputs(None, None, Options(seed=seed), LATEST_RULES)).selection.kept
    for item in items.iter_rows(named=True):
        for order in ("", "reversed_"):
            means = np.array(re.findall(r"control (\d+), treated (\d+)", item[f"{order}cell_types"]), float)
            vertices = np.array(re.findall(r"\d\.\d\d", item[f"{order}references"]), float).reshape(-1, len(means))
            inside = np.random.default_rng(0).dirichlet([1] * len(vertices), 200) @ vertices
            control, treated = (np.vstack([vertices, inside]) @ means).T
            changes = (100 * (treated / control - 1)).round(9)
            assert np.allclose(vertices.sum(axis=1), 1)
            assert vertices.min() >= 0
            assert [changes.min(), changes.max()] == pytest.approx(
                [Fraction(item[f"range_{end}"]) for end in ("low", "high")]
            )
            assert (item["percent"] is None) == (np.ptp(changes) > 1e-6)
            higher = changes > 0
            assert item["label"] == (
                "supported" if higher.all() else "insufficient_information" if higher.any() else "unsupported"
            )
    assert items["label"].n_unique() == 3


def test_it_needs_no_snapshot_and_an_option_makes_more(built, tmp_path):
    assert manifest(built("cell-mixtures"))["funnel"]["kept"] == 24
    assert cli("build", "cell-mixtures", "--out", tmp_path / "more", "--repeats", 3).exit_code == 0
    more = rows(tmp_path / "more", "main")
    assert more.height == 72
    assert set(rows(built("cell-mixtures"), "main")["id"]) < set(more["id"])
    assert bioblind.rebuild(tmp_path / "more", tmp_path / "again").passed
    assert "nothing to fetch" in cli("fetch", "cell-mixtures", "--out", tmp_path / "snapshot").stderr


def replies(release, config, off=0.0, **changes):
    for item in keyed(release, config).iter_rows(named=True):
        reply = {
            "verdict": item["label"],
            "standardized_change_percent": item["percent"] and float(Fraction(item["percent"])) + off,
            "percentage_range": [round(float(Fraction(item[f"range_{end}"])), 2) for end in ("low", "high")],
        }
        yield {"id": item["id"], "response": json.dumps(reply | changes)}


def test_verdict_percentage_range_and_consistency_are_scored(built, tmp_path):
    release = built("cell-mixtures")
    said = [
        *replies(release, "main"),
        *replies(release, "verify", 0.05, percentage_range=[]),
        *replies(release, "reordered", 0.06),
    ]
    pl.DataFrame(said).write_parquet(tmp_path / "replies.parquet")
    configs = bioblind.score(release, tmp_path / "replies.parquet").configs
    nulls = rows(release, "answers")["percent"].null_count() / 24
    assert configs["main"]["right"] == {"verdict_and_percentage": 1, "verdict": 1, "percentage": 1, "range": 1}
    assert list(configs["verify"]["right"].values()) == [1, 1, 1, 0]
    assert list(configs["reordered"]["right"].values()) == [nulls, 1, nulls, 1]
    assert configs["reordered"]["consistency"] == {"n": 24, "same_as_main": nulls}


def test_a_reply_without_its_percentage_is_invalid(built, tmp_path):
    items = keyed(built("cell-mixtures"), "main").head(2)
    items.select("id", response=pl.Series(["supported", '{"verdict": "supported"}'])).write_csv(
        tmp_path / "replies.csv"
    )
    assert bioblind.score(built("cell-mixtures"), tmp_path / "replies.csv").configs["main"]["invalid"] == 2


def test_baselines_are_scored_on_every_verdict_however_rare(built, tmp_path):
    release = built("cell-mixtures")
    keyed(release, "main").select("id", prediction="label").write_csv(tmp_path / "key.csv")
    scores = bioblind.score(release, tmp_path / "key.csv")
    assert max(found["accuracy"] for found in scores.baselines["main"].values()) <= round(22 / 24, 6)
    assert not any("baseline" in warning for warning in scores.warnings)
