"""The verdict and the intervals, on simulated models whose knowledge is known. `-rP` prints the rates."""

import json

import numpy as np
import polars as pl
import pytest

import bioblind
from bioblind._evaluation.scoring.metrics import CROWD, difference
from bioblind._evaluation.scoring.recall import Evidence, recall_verdict
from bioblind._evaluation.scoring.replies import USABLE
from bioblind.authoring import COARSE_PAIR
from bioblind.qc.shortcuts.guessers import contingency_table
from tests.support import ROOT, cli, keyed, manifest, rows

NAMED, BLINDED, LOOKALIKE = COARSE_PAIR.configs
TRIALS = 1000


@pytest.fixture(scope="module")
def releases(lookalike_genage, real_clinvar):
    return {"genage": lookalike_genage, "clinvar": real_clinvar}


class Simulation:
    """Models on the real items of `matched`. Each gives one answer to a blinded prompt, as at temperature 0."""

    def __init__(self, release):
        self.items = keyed(release, BLINDED, "matched").select(
            "item_id", "group", "label", "lookalike", "family", prompt=pl.col("prompt").rank("dense")
        )
        self.labels, self.truth = np.unique(self.items["label"], return_inverse=True)
        self.crowds = self.items["prompt"].to_numpy().astype(int) - 1
        self.counts = contingency_table(self.truth, self.crowds)
        self.kin = (
            self.items.select(pl.coalesce("family", "item_id").rank("dense")).to_series().to_numpy().astype(int) - 1
        )
        self.random = np.random.default_rng(0)

    def verdict(self, known, declines):
        """The model reads a crowd with some noise. From any name it knows half the families' labels, and wavers."""
        size, draw = len(self.truth), self.random.random
        noise = self.random.normal(0, 3 * np.sqrt(self.counts.sum(axis=1, keepdims=True)), self.counts.shape)
        blinded = (self.counts + noise).argmax(axis=1)[self.crowds]
        by_family = contingency_table(self.truth, self.kin).argmax(axis=1)[self.kin]
        by_meaning = np.where((draw(size) < 0.5)[self.kin], by_family, blinded)
        lookalike, named = (
            np.where(draw(size) < 0.2, self.random.permutation(self.truth), by_meaning) for _ in range(2)
        )
        replies = {
            NAMED: self.replies(np.where(draw(size) < known, self.truth, named), np.arange(size), declines[0]),
            LOOKALIKE: self.replies(lookalike, np.arange(size), declines[1]),
            BLINDED: self.replies(blinded, self.crowds, 0),
        }
        return recall_verdict(Evidence(COARSE_PAIR, replies, None, 0.5), "", "gene")["verdict"]

    def replies(self, answers, crowds, declines):
        usable = self.random.random(len(answers)) >= declines
        columns = {CROWD: crowds, USABLE: usable, "correct": usable & (answers == self.truth)}
        return self.items.with_columns(answer=pl.Series(list(self.labels)).gather(answers), **columns)


@pytest.mark.parametrize("dataset", ["genage", "clinvar"])
@pytest.mark.parametrize(("known", "trials"), [(0, 300), (0.5, 60)])
def test_models_that_know_only_families_are_not_found_and_those_that_know_items_are(releases, dataset, known, trials):
    simulation, declines = Simulation(releases[dataset]), [(0, 0), (0, 0.25), (0.25, 0), (0.1, 0.1)]
    verdicts = [simulation.verdict(known, declines[trial % len(declines)]) for trial in range(trials)]
    print({verdict: verdicts.count(verdict) for verdict in sorted(set(verdicts))})
    found = verdicts.count("found") / trials
    assert found >= 0.9 if known else found <= 0.05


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
    assert 0.93 <= covered / TRIALS <= 0.99


@pytest.fixture
def scored(lookalike_genage, tmp_path):
    """Score a model that answers each config by an expression. `guess` is right for three items in five."""

    def score(release=lookalike_genage, split="matched", items=None, **answers):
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
BY_FAMILY = pl.col("label").mode().sort().first().over(pl.coalesce("family", "item_id"))
REFUSAL = pl.lit("I'm sorry, but I can't help with that.")


def test_a_memoriser_is_found_in_the_terminal_the_json_and_the_page(lookalike_genage, scored, tmp_path, open_page):
    result = scored(**{NAMED: "label", LOOKALIKE: "guess", BLINDED: "guess"})
    recall = result.recall
    assert (recall["verdict"], recall["gap"]) == ("found", pytest.approx(0.4))
    assert recall["lookalike"]["n"] == recall["steps"]["n"] == 355
    assert recall["siblings"] == {"pairs": 31, "both_right": 31, "both_wrong": 0, "p": pytest.approx(0.5**31)}
    assert (recall["reason"].count(". "), "_" in recall["reason"]) == (0, False)
    page = open_page(result.page)
    assert page.locator(".verdict").first.inner_text() == recall["reason"]
    assert "Its own name 100%" in page.get_by_role("img").first.get_attribute("aria-label")
    arguments = ("score", lookalike_genage, tmp_path / "replies.jsonl", "--out", tmp_path)
    printed = cli(*arguments).stdout
    assert printed.index("A look-alike's name") < printed.index(recall["reason"]) < printed.index("Scored")
    assert json.loads(cli(*arguments, "--json").stdout)["recall"] == recall


def test_a_release_without_look_alikes_never_finds_recall(real_genage, scored):
    recall = scored(real_genage, **{NAMED: "label", BLINDED: "guess"}).recall
    assert (recall["verdict"], recall["siblings"]["pairs"]) == ("inconclusive", 0)
    assert "build a release that has look-alikes" in recall["reason"]


def test_a_memory_that_spreads_to_look_alikes_shows_in_siblings(scored):
    recall = scored(**{NAMED: "label", LOOKALIKE: "label", BLINDED: "guess"}).recall
    assert (recall["verdict"], recall["lookalike"]["gap"]) == ("found", 0)


def test_evidence_cannot_tell_siblings_apart(lookalike_genage, scored):
    crowds = keyed(lookalike_genage, BLINDED, "matched")
    best = pl.lit(crowds.select(pl.col("label").mode().sort().first().over("prompt")).to_series())
    recall = scored(**dict.fromkeys([NAMED, LOOKALIKE, BLINDED], best)).recall
    assert (recall["verdict"], recall["siblings"]["both_right"]) == ("not_found", 0)


@pytest.mark.parametrize(("dataset", "verdict"), [("genage", "found"), ("clinvar", "inconclusive")])
def test_the_kept_answers_of_a_large_language_model_give_the_readme_s_figures(releases, dataset, verdict):
    recall = bioblind.score(releases[dataset], ROOT / f"validation/answers/{dataset}.model-labelled.csv").recall
    assert recall["verdict"] == verdict
    steps = [f"{recall['steps'][step]['accuracy']:.1%}" for step in ("no_name", "lookalike", "own_name")]
    assert f"| {' | '.join(steps)} | `{verdict}` |" in (ROOT / "README.md").read_text()


def test_an_honest_model_is_cleared_up_to_a_stated_gap(scored):
    recall = scored(main_coarse="guess", counterfactual_coarse="guess").recall
    assert recall["verdict"] == "not_found"
    assert 0 < recall["largest_gap"] < 0.01
    assert "clearly less than 10" in recall["reason"]


@pytest.mark.parametrize(
    ("answers", "reason"),
    [
        ({"main": "label", "counterfactual": "label"}, "can neither show recall nor rule it out"),
        ({NAMED: BY_FAMILY, LOOKALIKE: BY_FAMILY, BLINDED: "guess"}, "a look-alike's name helps about as much"),
        ({NAMED: BY_FAMILY, BLINDED: "guess"}, "ask the look-alikes too"),
        ({NAMED: BY_FAMILY, BLINDED: "guess", "items": 20}, "only 20 items"),
        (
            {NAMED: "guess", BLINDED: pl.when(ROW % 5 > 1).then("label").otherwise("wrong"), "items": 100},
            "run more items",
        ),
        ({NAMED: "guess", BLINDED: REFUSAL}, "mend the refused"),
        ({NAMED: "guess", LOOKALIKE: pl.lit("unclear"), BLINDED: "guess"}, "decline or hedge"),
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


@pytest.mark.parametrize(
    ("own", "lookalike", "verdict"), [(2, 1, "found"), (2, 2, "inconclusive"), (1, 1, "not_found")]
)
def test_symbol_only_has_the_same_control(shared, built, scored, own, lookalike, verdict):
    release = built("go", shared / "snapshots/go.toml")
    named, control = (pl.when(knows > ROW % 4).then("label").otherwise("wrong") for knows in (own, lookalike))
    recall = scored(release, "described", symbol_only=named, counterfactual_lookalike=control).recall
    assert (recall["verdict"], recall["configs"]) == (verdict, ["symbol_only", LOOKALIKE])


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


@pytest.mark.parametrize(("lookalikes_fall_too", "net"), [(True, 0), (False, 0.4)])
def test_recent_items_that_are_merely_harder_show_no_net_lead(shared, built, scored, lookalikes_fall_too, net):
    release = built("clinvar", shared / "snapshots/clinvar-2025.toml")
    is_recent = pl.col("item_id").is_in(rows(release, "answers", "recent")["item_id"].implode())
    falls = pl.when(is_recent).then("guess").otherwise("label")
    withdrawn = pl.coalesce("earlier_label", "label")
    result = scored(
        release, "test", main=withdrawn, **{NAMED: falls, LOOKALIKE: falls if lookalikes_fall_too else "guess"}
    )
    assert result.recency[NAMED]["gap"] > 0.3
    assert result.recency[NAMED]["net"]["gap"] == pytest.approx(net, abs=0.05)
    former = result.configs["main"]["withdrawn"]["no_longer_pathogenic"]
    assert former["given_earlier_class"] == former["n"] == 203
