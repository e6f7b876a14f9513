"""The verdict and the intervals, on simulated models whose knowledge is known. `-rP` prints the rates."""

import json

import numpy as np
import polars as pl
import pytest

import bioblind
from bioblind._evaluation.scoring.metrics import CROWD, difference
from bioblind._evaluation.scoring.recall import judged, pair_evidence
from bioblind._evaluation.scoring.replies import USABLE
from bioblind.qc.report.records import Readers
from bioblind.qc.shortcuts.guessers import contingency_table
from tests.support import cli, keyed, manifest, report, rows

NAMED, BLINDED = PAIR = ["main_coarse", "counterfactual_coarse"]
TRIALS = 1000


@pytest.fixture(scope="module")
def releases(shared, built, real_genage):
    return {"genage": real_genage, "clinvar": built("clinvar", shared / "snapshots/clinvar-2021.toml")}


class Simulation:
    """Models on the real items of `matched`. Each gives one answer to a blinded prompt, as at temperature 0."""

    def __init__(self, release):
        self.items = keyed(release, BLINDED, "matched").select(
            "item_id", "group", "label", prompt=pl.col("prompt").rank("dense")
        )
        self.readers = Readers(**report(release)["splits"]["matched"]["blinding"][BLINDED]["readers"])
        self.undecided = manifest(release)["task"]["reply"]["undecided"]
        self.labels, self.truth = np.unique(self.items["label"], return_inverse=True)
        self.crowds = self.items["prompt"].to_numpy().astype(int) - 1
        self.counts = contingency_table(self.truth, self.crowds)
        self.random = np.random.default_rng(0)

    def verdict(self, known=0.0, declines=(0, 0)):
        """The model reads a crowd with some noise. With the name it gains what the honest reader does, and wavers."""
        size, draw = len(self.truth), self.random.random
        noise = self.random.normal(0, 3 * np.sqrt(self.counts.sum(axis=1, keepdims=True)), self.counts.shape)
        blinded = (self.counts + noise).argmax(axis=1)[self.crowds]
        accuracy = (blinded == self.truth).mean() + 2 * max(0, self.readers.honest_gap)  # on half of the items
        wrong = (self.truth + self.random.integers(1, len(self.labels), size)) % len(self.labels)
        afresh = np.where(draw(size) < accuracy, self.truth, wrong)
        named = np.where(draw(size) < known, self.truth, np.where(draw(size) < 0.5, afresh, blinded))
        replies = {
            NAMED: self.replies(named, np.arange(size), draw(size) >= declines[0]),
            BLINDED: self.replies(blinded, self.crowds, (draw(len(self.counts)) >= declines[1])[self.crowds]),
        }
        return judged(pair_evidence(PAIR, replies, self.readers, self.undecided), "")["verdict"]

    def replies(self, answers, crowds, usable):
        columns = {CROWD: crowds, USABLE: usable, "correct": usable & (answers == self.truth)}
        return self.items.with_columns(answer=pl.Series(list(self.labels)).gather(answers), **columns)


@pytest.mark.parametrize("dataset", ["genage", "clinvar"])
@pytest.mark.parametrize(("known", "trials"), [(0, TRIALS), (0.25, TRIALS // 4)])
@pytest.mark.parametrize("refusals", [False, True])
def test_honest_models_are_cleared_and_those_that_know_a_quarter_are_found(releases, dataset, known, trials, refusals):
    simulation = Simulation(releases[dataset])
    declines = [(0, 0.25), (0.25, 0), (0.1, 0.1)] if refusals else [(0, 0)]
    verdicts = [simulation.verdict(known, declines[trial % len(declines)]) for trial in range(trials)]
    print({verdict: verdicts.count(verdict) for verdict in sorted(set(verdicts))})
    found = verdicts.count("found") / trials
    assert found >= 0.8 if known else found <= 0.05
    if not known:
        assert verdicts.count("not_found") / trials >= (0.5 if refusals else 0.95)


@pytest.mark.parametrize(
    ("split", "varies_by"), [("test", ["group"]), ("matched", [CROWD]), ("matched", ["group", CROWD])]
)
def test_the_interval_covers_the_true_gap(releases, split, varies_by):
    items = keyed(releases["clinvar"], BLINDED, split)
    items = items.select("item_id", pl.col("group").rank("dense"), pl.col("prompt").rank("dense").alias(CROWD))
    items, random, covered = items.with_columns(item_id=pl.int_range(pl.len())), np.random.default_rng(0), 0
    for _ in range(TRIALS):
        lost = 0.1 + sum(random.uniform(-0.2, 0.2, items[name].max() + 1)[items[name]] for name in varies_by)
        named, blinded = random.random((2, items.height)) < [np.full(items.height, 0.55), 0.55 - lost]
        low, high = difference(items.with_columns(gap=named * 1.0 - blinded))["ci95"]
        covered += low <= 0.1 <= high
    print(f"covered in {covered} of {TRIALS}")
    assert 0.93 <= covered / TRIALS <= 0.98


@pytest.fixture
def scored(real_genage, tmp_path):
    """Score a model that answers each config by an expression. `guess` is right for three items in five."""

    def score(release=real_genage, split="matched", items=None, **answers):
        labels = manifest(release)["task"]["labels"]
        wrong = pl.when(pl.col("label") == labels[0]).then(pl.lit(labels[1])).otherwise(pl.lit(labels[0]))
        tables = [
            keyed(release, config, split)
            .slice(0, items)
            .with_columns(wrong=wrong, guess=pl.when(ROW % 5 < 3).then("label").otherwise(wrong))
            .select("id", **(answer if isinstance(answer, dict) else {"response": answer}))
            for config, answer in answers.items()
        ]
        pl.concat(tables, how="diagonal").write_ndjson(tmp_path / "replies.jsonl")
        return bioblind.score(release, tmp_path / "replies.jsonl", split=split, out=tmp_path)

    return score


ROW = pl.int_range(pl.len())
REFUSAL = pl.lit("I'm sorry, but I can't help with that.")


def test_a_memoriser_is_found_in_the_terminal_the_json_and_the_page(real_genage, scored, tmp_path, open_page):
    result = scored(main_coarse="label", counterfactual_coarse="guess")
    assert (result.recall["verdict"], result.recall["gap"]) == ("found", pytest.approx(0.4))
    assert result.recall["reason"].count(". ") == 0
    assert open_page(result.page).locator(".verdict").first.inner_text() == result.recall["reason"]
    arguments = ("score", real_genage, tmp_path / "replies.jsonl", "--out", tmp_path)
    assert result.recall["reason"] in cli(*arguments).stdout
    assert json.loads(cli(*arguments, "--json").stdout)["recall"] == result.recall


def test_an_honest_model_is_cleared_up_to_a_stated_gap(scored):
    recall = scored(main_coarse="guess", counterfactual_coarse="guess").recall
    assert recall["verdict"] == "not_found"
    assert 0 < recall["largest_gap"] < 0.01
    assert "at most +0.5 points" in recall["reason"]


@pytest.mark.parametrize(
    ("answers", "reason"),
    [
        (
            {"main": "label", "counterfactual": "label"},
            "run main_coarse and counterfactual_coarse on the split matched",
        ),
        ({NAMED: "label", BLINDED: "guess", "items": 20}, "only 20 items"),
        (
            {NAMED: "guess", BLINDED: pl.when(ROW % 5 > 1).then("label").otherwise("wrong"), "items": 100},
            "run more items",
        ),
        ({NAMED: "guess", BLINDED: REFUSAL}, "mend the refused"),
        ({NAMED: "guess", BLINDED: pl.lit("unclear")}, "decline or hedge"),
        ({NAMED: pl.when(ROW % 4 == 0).then(REFUSAL).otherwise("guess"), BLINDED: "guess"}, "could hide recall"),
        ({NAMED: pl.lit("pro_longevity"), BLINDED: pl.lit("pro_longevity")}, "one answer to everything"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_settle_it_is_inconclusive(scored, answers, reason):
    recall = scored(**answers).recall
    assert recall["verdict"] == "inconclusive"
    assert reason in recall["reason"]


def test_refusals_are_counted_and_make_a_gap_but_no_verdict(scored):
    declining = {
        "response": pl.when(ROW % 8 == 0).then(REFUSAL).when(ROW % 8 == 1).then(pl.lit('{"reas')).otherwise("guess"),
        "finish_reason": pl.when(ROW % 8 == 1).then(pl.lit("length")).otherwise(pl.lit("stop")),
    }
    result = scored(main="guess", counterfactual=declining, main_coarse="guess", counterfactual_coarse=declining)
    figures, gap = result.configs["counterfactual"], result.gaps["counterfactual"]
    assert figures["unusable"] == {"refused": 98, "cut_off": 98, "malformed": 0}
    assert figures["stop_reasons"] == {"length": {"n": 98, "unusable": 98}, "stop": {"n": 682, "unusable": 98}}
    assert gap["ci95"][0] > 0.1
    assert (gap["valid_pairs"]["n"], gap["valid_pairs"]["gap"]) == (584, 0)
    assert "25.1% in counterfactual" in gap["warning"]
    assert gap["warning"] in result.warnings
    assert result.recall["verdict"] == "not_found"


@pytest.mark.parametrize(("knows", "verdict"), [(2, "found"), (1, "not_found")])
def test_without_a_pair_symbol_only_is_held_against_its_baseline(shared, built, scored, knows, verdict):
    release = built("go", shared / "snapshots/go.toml")
    answer = pl.when(knows > ROW % 4).then("label").otherwise("wrong")
    recall = scored(release, "described", symbol_only=answer).recall
    assert (recall["verdict"], recall["configs"]) == (verdict, ["symbol_only"])


def test_one_stray_class_does_not_move_macro_f1(scored):
    stray = pl.when(ROW == 0).then(pl.lit("unclear")).otherwise("guess")
    configs = scored(main="guess", counterfactual=stray).configs
    assert configs["counterfactual"]["macro_f1"] == pytest.approx(configs["main"]["macro_f1"], abs=0.002)


def test_recent_items_are_compared_with_older_ones_of_the_same_label_and_kind(shared, built, scored):
    release = built("clinvar", shared / "snapshots/clinvar-2026.toml")
    is_recent = pl.col("item_id").is_in(rows(release, "answers", "recent")["item_id"].implode())
    saw_older_labels = pl.when(is_recent).then("guess").otherwise("label")
    good_at_one_class = pl.lit("pathogenic")
    found = scored(release, "test", main=saw_older_labels, counterfactual=good_at_one_class).recency
    assert found["main"]["ci95"][0] < 0.4 < found["main"]["ci95"][1]
    assert found["main"]["ci95"][0] > 0.2
    assert found["counterfactual"]["gap"] == pytest.approx(0)
