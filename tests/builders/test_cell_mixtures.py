import json
import re
from collections import Counter, defaultdict
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bioblind
from bioblind._dataset.declaration import Inputs
from bioblind.builders.cell_mixtures import Options, draft
from bioblind.builders.cell_mixtures.problems import CellType, solve
from tests.support import cli, keyed, manifest, report_text, rows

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


def drawn(**options):
    return draft(Inputs(None, None, Options(**options))).selection.kept


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers())
@pytest.mark.slow
def test_keys_hold_for_mixtures_sampled_from_the_text(seed):
    items = drawn(seed=seed, families="all")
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
    assert drawn(seed=seed)["label"].n_unique() == 3


def best_lookup(items, *columns):
    tables = defaultdict(Counter)
    for item in items.iter_rows(named=True):
        tables[tuple(item[name] for name in columns)][item["label"]] += 1
    return sum(max(counts.values()) for counts in tables.values()) / items.height


LOOKUPS = [(), ("reference",), ("size", "change"), ("reference", "size", "change")]


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(), st.integers(1, 3))
def test_no_verdict_and_no_lookup_answers_all_the_families(seed, repeats):
    items = drawn(seed=seed, repeats=repeats, families="all")
    for split, bounds in ((items, [38 / 86, 38 / 86, 46 / 86, 50 / 86]), (items.filter("in_held_out"), [12 / 32] * 4)):
        for columns, most in zip(LOOKUPS, bounds, strict=True):
            assert best_lookup(split, *columns) <= most < (0.6 if columns else 0.45)
    basic = drawn(seed=seed, repeats=repeats)
    assert best_lookup(basic, *LOOKUPS[-1]) > 0.6
    assert items.select(basic.columns).head(basic.height).equals(basic)
    added = items.slice(basic.height).group_by("group").agg(pl.col("label").n_unique())
    assert added["label"].to_list() == [3] * 8 * repeats


def test_each_family_is_what_its_name_says():
    items = drawn(repeats=5, families="all")
    for item in items.iter_rows(named=True):
        low, high, verdict = Fraction(item["range_low"]), Fraction(item["range_high"]), item["label"]
        means = np.array(re.findall(r"control (\d+), treated (\d+)", item["cell_types"]), int)
        signs = set(np.sign(means[:, 1] - means[:, 0]))
        if item["change"] == "reversal":
            shares = np.array(re.findall(r"(\d+)% of control cells, (\d+)%", item["cell_types"]), int) / 100
            pooled = np.array(re.findall(r"\d+\.\d\d", item["cell_types"]), float)
            assert pooled == pytest.approx((means * shares).sum(axis=0))
            assert signs >= {-1, 1} if low < 0 < high else signs == {np.sign(pooled[0] - pooled[1])}
        elif item["change"] == "crossing":
            assert signs >= {-1, 1}
            assert (low < 0 < high) == (verdict == "insufficient_information")
        elif item["change"] == "zero_vertex":
            assert (0 in (low, high)) == (verdict != "supported")
        assert (len(means) > 3) == (item["change"] == "many_types")
    assert (
        items.group_by(pl.col("source_id").str.replace(r"-\d+/", "/")).agg(pl.col("label").n_unique())["label"].mean()
        > 2
    )


@pytest.mark.slow
def test_all_families_make_a_release_with_a_split_and_the_lookups_in_its_report(built, tmp_path):
    release = tmp_path / "all"
    assert cli("build", "cell-mixtures", "--out", release, "--families", "all").exit_code == 0
    assert set(rows(built("cell-mixtures"), "main")["id"]) < set(rows(release, "main")["id"])
    assert set(rows(release, "answers", "held_out")["change"]) == {"zero_vertex", "many_types"}
    for split in ("test", "held_out"):
        figures = " ".join(f"{best_lookup(rows(release, 'answers', split), *columns):.1%}" for columns in LOOKUPS)
        assert f"{split} {figures}" in report_text(release)
    assert bioblind.rebuild(release, tmp_path / "again").passed
    refused = cli("build", "cell-mixtures", "--out", tmp_path / "other", "--families", "most")
    assert (refused.exit_code, "'basic' or 'all'" in refused.stderr) == (2, True)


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
    # A guesser that is right 22 times in 24 gets them all in one run of eight.
    (warning,) = (warning for warning in scores.warnings if "baseline" in warning)
    assert "does not clearly beat" in warning
    assert "91.7%" in warning
