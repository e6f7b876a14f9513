"""The name test and the intervals, on simulated models whose knowledge is known. `-rP` prints the rates."""

import json

import numpy as np
import polars as pl
import pytest

import bioblind
from bioblind._evaluation.scoring.metrics import CROWD, NAME, difference
from bioblind._evaluation.scoring.name_test import NameTest
from bioblind._evaluation.scoring.replies import USABLE
from bioblind._release.reader import Release
from bioblind.qc.shortcuts.cross_validation import contingency_table
from tests.support import ROOT, cli, keyed, manifest, rows

NAMED, BLINDED, LOOKALIKE = "main_coarse", "counterfactual_coarse", "counterfactual_lookalike"
TRIALS = 1000


@pytest.fixture(scope="module")
def releases(lookalike_genage, real_clinvar):
    return {"genage": lookalike_genage, "clinvar": real_clinvar}


class Simulation:
    """Models on the real items of `matched`. Each gives one answer to a blinded prompt, as at temperature 0."""

    def __init__(self, release):
        self.manifest = Release.open(release).manifest
        self.items = keyed(release, BLINDED, "matched").select(
            "item_id",
            "group",
            "label",
            "lookalike",
            "family",
            pl.col("group").alias(NAME),
            pl.col("prompt").rank("dense"),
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
            LOOKALIKE: self.replies(lookalike, np.arange(size), declines[1]).drop_nulls("lookalike"),
            BLINDED: self.replies(blinded, self.crowds, 0),
        }
        return NameTest(self.manifest, replies, chance=0.5).result("matched")["verdict"]

    def replies(self, answers, crowds, declines):
        usable = self.random.random(len(answers)) >= declines
        columns = {CROWD: crowds, USABLE: usable, "correct": usable & (answers == self.truth)}
        return self.items.with_columns(answer=pl.Series(list(self.labels)).gather(answers), **columns)


@pytest.mark.parametrize(("known", "trials"), [(0, 300), (0.5, 60)])
def test_models_that_know_only_families_are_not_found_and_those_that_know_items_are(lookalike_genage, known, trials):
    simulation, declines = Simulation(lookalike_genage), [(0, 0), (0, 0.25), (0.25, 0), (0.1, 0.1)]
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
    items, random, covered = items.with_columns(ROW.alias("item_id"), ROW.alias(NAME)), np.random.default_rng(0), 0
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
    assert recall["lookalike"]["n"] == recall["steps"]["n"] == 285
    assert recall["siblings"] == {"pairs": 23, "both_right": 23, "both_wrong": 0, "p": pytest.approx(0.5**23)}
    assert "no proof of contamination" in recall["reason"]
    page = open_page(result.page)
    assert page.locator(".verdict").first.inner_text() == recall["reason"]
    assert "Its own name 100%" in page.get_by_role("img").first.get_attribute("aria-label")
    arguments = ("score", lookalike_genage, tmp_path / "replies.jsonl", "--out", tmp_path)
    printed = cli(*arguments).stdout
    assert printed.index("A look-alike's name") < printed.index(recall["reason"]) < printed.index("Scored")
    assert json.loads(cli(*arguments, "--json").stdout)["recall"] == recall


def test_a_release_without_look_alikes_is_never_found(real_genage, scored):
    recall = scored(real_genage, **{NAMED: "label", BLINDED: "guess"}).recall
    assert (recall["verdict"], recall["siblings"]["pairs"]) == ("inconclusive", 0)
    assert "This release cannot tell which" in recall["reason"]


def test_a_memory_that_spreads_to_look_alikes_shows_in_siblings(scored):
    recall = scored(**{NAMED: "label", LOOKALIKE: "label", BLINDED: "guess"}).recall
    assert (recall["verdict"], recall["lookalike"]["gap"]) == ("found", 0)


def test_evidence_cannot_tell_siblings_apart(lookalike_genage, scored):
    crowds = keyed(lookalike_genage, BLINDED, "matched")
    best = pl.lit(crowds.select(pl.col("label").mode().sort().first().over("prompt")).to_series())
    recall = scored(**dict.fromkeys([NAMED, LOOKALIKE, BLINDED], best)).recall
    assert (recall["verdict"], recall["siblings"]["both_right"]) == ("not_found", 0)


@pytest.mark.parametrize(
    ("dataset", "verdict", "page", "gain"),
    [("genage", "found", "README.md", "+28.7"), ("clinvar", "inconclusive", "docs/name-test.md", "50.3")],
)
def test_the_kept_answers_of_a_large_language_model_give_the_manual_s_figures(releases, dataset, verdict, page, gain):
    recall = bioblind.score(releases[dataset], ROOT / f"validation/answers/{dataset}.model-labelled.csv").recall
    assert (recall["verdict"], round(100 * recall["gap"], 1)) == (verdict, float(gain))
    assert gain in (ROOT / page).read_text()


def test_a_name_that_adds_little_is_not_found_and_clears_nobody(scored):
    recall = scored(main_coarse="guess", counterfactual_coarse="guess").recall
    assert recall["verdict"] == "not_found"
    assert 0 < recall["largest_gap"] < 0.01
    assert "clearly less than 10. That does not clear the model" in recall["reason"]


@pytest.mark.parametrize(
    ("answers", "reason"),
    [
        ({"main": "label", "counterfactual": "label"}, "Its steps were not asked"),
        ({NAMED: BY_FAMILY, LOOKALIKE: BY_FAMILY, BLINDED: "guess"}, "is not clearly above zero"),
        ({NAMED: BY_FAMILY, BLINDED: "guess"}, "Ask the look-alikes"),
        ({NAMED: BY_FAMILY, BLINDED: "guess", "items": 20}, "on 30 genes, and has 20"),
        (
            {NAMED: "guess", BLINDED: pl.when(ROW % 5 > 1).then("label").otherwise("wrong"), "items": 100},
            "Run more items",
        ),
        ({NAMED: "guess", BLINDED: REFUSAL}, "Mend the refused"),
        ({NAMED: "guess", LOOKALIKE: pl.lit("unclear"), BLINDED: "guess"}, "abstaining on look-alikes"),
        ({NAMED: pl.when(ROW % 4 == 0).then(REFUSAL).otherwise("guess"), BLINDED: "guess"}, "could hide a gain"),
        ({NAMED: "guess", BLINDED: "label"}, "clearly worse with the true name"),
        ({NAMED: "guess", BLINDED: "guess", LOOKALIKE: "label"}, "clearly worse with the true name"),
        ({NAMED: "guess", BLINDED: "guess", "main": REFUSAL}, "could hide a gain in main"),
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


def test_a_memoriser_of_main_is_not_cleared_and_its_rank_says_that_it_may_rest_on_memory(lookalike_genage, scored):
    recall = scored(main="label", **dict.fromkeys([NAMED, BLINDED, LOOKALIKE], "guess")).recall
    assert recall["verdict"] == "inconclusive"
    assert "But main adds 40.0 points" in recall["reason"]
    main = keyed(lookalike_genage, "main", "matched")
    models = {
        "memoriser": main.select("id", prediction="label"),
        "other": main.select("id", prediction=pl.lit("unclear")),
    }
    assert "may rest on memory" in bioblind.compare(lookalike_genage, models).conclusion


def commonest_at_the_codon(release):
    """ACMG's PM5: the class of the other changes at the same codon, and else a guess."""
    codon = (pl.col("hgvs_c").str.extract(r"c\.(\d+)").cast(pl.Int64) + 2) // 3
    variants = keyed(release, NAMED).select("item_id", "group", "label", codon=codon)
    others = variants.join(variants, on=["group", "codon"]).filter(pl.col("item_id") != pl.col("item_id_right"))
    calls = dict(others.group_by("item_id").agg(pl.col("label_right").mode().sort().first()).rows())
    return pl.col("item_id").replace_strict(calls, default=pl.lit("uncertain"))


@pytest.mark.parametrize("model", [lambda _: "label", commonest_at_the_codon], ids=["memoriser", "same codon"])
def test_on_clinvar_memory_and_fair_knowledge_get_one_sentence_that_is_true_of_both(real_clinvar, scored, model):
    recall = scored(real_clinvar, **{NAMED: model(real_clinvar), BLINDED: pl.lit("uncertain")}).recall
    assert (recall["verdict"], recall["configs"], recall["siblings"]["pairs"]) == ("inconclusive", [NAMED, BLINDED], 0)
    assert recall["ci95"][0] > 0
    assert "That may be memory, or fair use" in recall["reason"]


def test_on_go_word_overlap_with_the_summary_gets_no_verdict(shared, built):
    release = built("go", shared / "snapshots/go.toml")

    def likest(summary, options):
        words = set(summary.lower().split())
        return "ABCD"[np.argmax([len(words.intersection(option.lower().split())) for option in options])]

    main = rows(release, "main", "described")
    answers = pl.Series("prediction", map(likest, main["summary"], main["options"].to_list()))
    replies = pl.concat(rows(release, name, "described").select("id", answers) for name in ("main", "symbol_only"))
    scores = bioblind.score(release, replies)
    assert scores.configs["symbol_only"]["ci95"][0] > 0.25
    assert (scores.recall["verdict"], scores.recall["steps"]) == ("inconclusive", None)
    assert "has no name test" in scores.recall["reason"]


def test_a_look_alike_is_asked_and_scored_only_where_there_is_one(lookalike_genage, scored, tmp_path):
    result = scored(**dict.fromkeys([NAMED, BLINDED, LOOKALIKE], "guess"))
    figures, steps = result.configs[LOOKALIKE], result.recall["steps"]
    assert (figures["n"], figures["missing"], figures["accuracy"]) == (285, 0, steps["lookalike"]["accuracy"])
    assert steps["chance"] == 0.5
    asked = []
    bioblind.run(lookalike_genage, lambda prompt: asked.append(prompt) or "unclear", tmp_path, configs=[LOOKALIKE])
    assert len(asked) > 200
    assert not any("Gene: GENE-X" in prompt for prompt in asked)


def recipe_in_tissues(folder, genes, lookalikes, group):
    """Invented genes with one label in ten of twelve tissues, and the given look-alikes in turn."""
    table = pl.DataFrame(
        {
            "gene": f"ZQA{at}",
            "twin": f"ZQB{at % lookalikes}",
            "tissue": f"organ {tissue}",
            "study": tissue,
            "label": "ab"[(at + (tissue in "AB")) % 2],
        }
        for at in range(genes)
        for tissue in "ABCDEFGHIJKL"
    )
    keys = 'name="t"\nquestion="Which?"\ngene="gene"\nlabel="label"\ncontext=["tissue"]\nlookalike="twin"\naliases=[]\n'
    (folder / "recipe.toml").write_text(keys + 'group="study"\n' * group)
    return bioblind.build(folder / "recipe.toml", folder / "release", sources={"table": table}).path


def verdicts_of_coins(release, runs):
    """Score models that toss one coin for each name that they are shown."""
    questions = pl.concat(rows(release, config).select("id", "gene") for config in ("symbol_only", LOOKALIKE))
    names, labels = questions["gene"].unique().sort(), manifest(release)["task"]["labels"]
    tosses = np.random.default_rng(0).choice(labels, (runs, names.len())).tolist()
    replies = (questions.select("id", prediction=pl.col("gene").replace_strict(names, own)) for own in tosses)
    return [bioblind.score(release, own).recall["verdict"] for own in replies]


@pytest.mark.slow
def test_one_coin_for_each_name_is_seldom_found_in_the_case_with_siblings(shared, tmp_path):
    case = shared / "cases/46988ac/defaults"
    sources = {"table": case / "tissues.csv", "hgnc": case / "hgnc.txt"}
    verdicts = verdicts_of_coins(bioblind.build(case / "tissues.toml", tmp_path / "out", sources=sources).path, 100)
    print(verdicts.count("found"))
    assert verdicts.count("found") <= 5


@pytest.mark.parametrize(("lookalikes", "group"), [(60, True), (5, False)], ids=["groups across names", "shared twins"])
@pytest.mark.slow
def test_one_coin_for_each_name_is_seldom_found(tmp_path, lookalikes, group):
    verdicts = verdicts_of_coins(recipe_in_tissues(tmp_path, 60, lookalikes, group), 60)
    assert verdicts.count("found") <= 3


def test_many_items_on_few_names_give_no_verdict(scored, tmp_path):
    release = recipe_in_tissues(tmp_path, 20, 20, group=False)
    recall = scored(release, "test", symbol_only="label", **{LOOKALIKE: "wrong"}).recall
    assert (recall["verdict"], recall["n"]) == ("inconclusive", 240)
    assert "on 30 genes, and has 20" in recall["reason"]


def test_where_one_class_is_common_always_giving_it_is_no_gain_over_chance(scored, tmp_path):
    table = pl.select(
        gene=pl.format("ZQA{}", pl.int_range(200)),
        label=pl.when(pl.int_range(200) < 20).then(pl.lit("a")).otherwise(pl.lit("b")),
    )
    (tmp_path / "recipe.toml").write_text('name="t"\nquestion="Which?"\ngene="gene"\nlabel="label"\naliases=[]')
    release = bioblind.build(tmp_path / "recipe.toml", tmp_path / "release", sources={"table": table}).path
    recall = scored(release, "test", symbol_only=pl.lit("b")).recall
    assert (recall["gap"], recall["steps"]["chance"]) == (pytest.approx(0), 0.5)
    assert scored(release, "test", symbol_only="label").recall["gap"] == pytest.approx(0.5)


def test_one_stray_class_does_not_move_macro_f1(scored):
    stray = pl.when(ROW == 0).then(pl.lit("unclear")).otherwise("guess")
    configs = scored(main="guess", counterfactual=stray).configs
    assert configs["counterfactual"]["macro_f1"] == pytest.approx(configs["main"]["macro_f1"], abs=0.002)


def test_answers_with_a_withdrawn_class_are_counted(shared, built, scored):
    release = built("clinvar", shared / "snapshots/clinvar-2025.toml")
    result = scored(release, "test", main=pl.coalesce("earlier_label", "label"))
    former = result.configs["main"]["withdrawn"]["no_longer_pathogenic"]
    assert former["given_earlier_class"] == former["n"] == 203
