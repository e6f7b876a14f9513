import json

import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest
from sklearn import metrics

import bioblind
from tests.support import cli, data_file, keyed, manifest, rows

PRO, ANTI = "pro_longevity", "anti_longevity"
MARKUP = "</script><img src=x onerror=alert(1)>"


@pytest.fixture
def scored(tmp_path):
    def score(release, *tables, **options):
        pl.concat(tables, how="diagonal").write_ndjson(tmp_path / "predictions.jsonl")
        return bioblind.score(release, tmp_path / "predictions.jsonl", **options)

    return score


def copied(release, config="main", split="test"):
    return keyed(release, config, split).select("id", prediction="label")


@pytest.mark.parametrize("dataset", ["genage", "clinvar", "go", "cell-mixtures"])
def test_copying_the_key_scores_one(built, scored, dataset):
    configs = [name for name in manifest(built(dataset))["configs"] if name != "answers"]
    result = scored(built(dataset), *(copied(built(dataset), config) for config in configs))
    for figures in (result.configs[config] for config in configs):
        assert [figures[name] for name in ("accuracy", "balanced_accuracy", "macro_f1", "kappa")] == [1] * 4
        assert (figures["missing"], figures["invalid"]) == (0, 0)
    assert [(found["gap"], found["mcnemar_p"]) for found in result.gaps.values()] == [(0, 1)] * (len(configs) - 1)


@pytest.mark.filterwarnings("ignore:y_pred contains")
def test_the_metrics_match_scikit_learn(real_genage, scored):
    items, random, labels = keyed(real_genage, "main"), np.random.default_rng(0), [PRO, ANTI, "unclear"]
    truth = items["label"].to_numpy()
    said = np.where(random.random(len(truth)) < 0.5, truth, random.choice([*labels, "junk"], len(truth)))
    sure = random.random(len(truth))
    result = scored(real_genage, items.select("id", prediction=pl.Series(list(said)), confidence=sure))
    found, valid = result.configs["main"], said != "junk"
    assert found["accuracy"] == pytest.approx(metrics.accuracy_score(truth, said))
    assert found["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(truth, said))
    assert found["macro_f1"] == pytest.approx(metrics.f1_score(truth, said, labels=labels, average="macro"))
    assert found["kappa"] == pytest.approx(metrics.cohen_kappa_score(truth, said))
    per_class = [[found["classes"][label][name] for label in labels] for name in ("precision", "recall", "f1", "n")]
    assert np.allclose(per_class, metrics.precision_recall_fscore_support(truth, said, labels=labels))
    confusion = metrics.confusion_matrix(truth, said, labels=[*labels, "junk"])[:3]
    assert [list(row.values()) for row in found["confusion"].values()] == confusion.tolist()
    assert found["calibration"]["brier"] == pytest.approx(metrics.brier_score_loss((truth == said)[valid], sure[valid]))
    mice = (items["organism"] == "Mus musculus").to_numpy()
    assert found["slices"]["organism"]["Mus musculus"]["accuracy"] == pytest.approx((truth == said)[mice].mean())
    assert any("'junk'" in warning for warning in result.warnings)


def test_a_case_worked_by_hand(real_genage, scored):
    items = keyed(real_genage, "main", "matched")
    ids = pl.concat([items.filter(label=label)["id"].head(count) for label, count in ((PRO, 4), (ANTI, 2))])
    said = {"prediction": [PRO, PRO, PRO, ANTI, ANTI, None], "confidence": [0.95, 0.95, 0.55, 0.55, 0.95, 0.9]}
    result = scored(real_genage, pl.DataFrame({"id": ids, **said}))
    found = result.configs["main"]
    assert (result.split, found["n"], found["missing"], found["invalid"]) == ("matched", 6, 774, 1)
    assert len(result.missing_ids["main"]) == 774
    assert found["balanced_accuracy"] == (3 / 4 + 1 / 2) / 2
    assert found["macro_f1"] == pytest.approx((6 / 7 + 1 / 2) / 2)
    assert found["kappa"] == pytest.approx((24 - 16) / (36 - 16))
    assert found["calibration"]["ece"] == pytest.approx(0.05)
    assert any("fewer than 10 groups" in warning for warning in result.warnings)


@pytest.mark.parametrize(
    ("response", "strict", "extracted"),
    [
        ('{"answer": "LABEL"}', 1, 1),
        ('\n```json\n{"answer": "LABEL", "confidence": "high"}\n```\n', 1, 1),
        ('{"answer": "LABEL", "reasoning": "```a``` \\ud83d"}', 1, 1),
        (" LABEL\n", 1, 1),
        ('I think so.\n```\n{"answer": "LABEL"}\n```\nDone.', 0, 1),
        ('```\n{"answer": "unclear"}\n```\n```\n{"answer": "LABEL"}\n```', 0, 0),
        ('It is {"answer": "LABEL"}', 0, 1),
        ('{"answer": "LABEL"} {"answer": "LABEL"}', 0, 1),
        ('<think>{"answer": "unclear"}</think>\n{"answer": "LABEL"}', 1, 1),
        ("It is unclear, or so I thought.</think> LABEL", 1, 1),
        ('{"answer": "LABEL", "reasoning": "</think>"}', 1, 1),
        ('<think>A draft: ```{"answer": "LABEL"}``` But', 0, 0),
        ("**LABEL**", 0, 1),
        ("It is not unclear.\n\n**Final answer:** LABEL.", 0, 1),
        ("So the answer is `Pro-Longevity`, I think.", 0, 1),
        ("The answer is LABEL. No, the answer is unclear.", 0, 0),
        ("The answer is LABEL or unclear.", 0, 0),
        ("The answer is not LABEL.", 0, 0),
        ("LABEL\nanti_longevity\nunclear", 0, 0),
        ("A LABEL gene lengthens life.", 0, 0),
        ('{"answer": "LABEL", "mechanism": ' + "[" * 990 + "]" * 990 + "}", 0, 0),
        ('{"answer": "unclear", "answer": "LABEL"}', 0, 0),
        ('{"answer": "LABEL",}', 0, 0),
        ('{"answer": "LABEL", "confidence": NaN}', 0, 0),
        ('{"answer": ["LABEL"]}', 0, 0),
        ("LABEL or unclear", 0, 0),
        ("LABEL.", 0, 1),
        ('{"a":' * 5000, 0, 0),
        ("", 0, 0),
    ],
    ids=lambda value: str(value)[:30],
)
def test_replies_are_parsed_twice_and_never_repaired(built, scored, response, strict, extracted):
    item = keyed(built("genage"), "main").filter(label=PRO).head(1)
    result = scored(built("genage"), item.select("id", response=pl.lit(response.replace("LABEL", PRO))))
    for figures, valid in ((result.configs["main"], strict), (result.extracted["configs"]["main"], extracted)):
        assert (figures["accuracy"], figures["invalid"]) == (valid, 1 - valid)


def test_the_gap_is_paired_and_tested_exactly(real_genage, scored):
    def right(config, wrong):
        return copied(real_genage, config).with_columns(pl.when(~wrong).then("prediction"))

    row = pl.int_range(pl.len())
    result = scored(real_genage, right("main", row < 20), right("counterfactual", row.is_between(10, 99)).head(1000))
    found = result.gaps["counterfactual"]
    assert (found["n"], found["main_only"], found["config_only"]) == (1000, 80, 10)
    assert found["ci95"][0] < found["gap"] == pytest.approx(0.07)
    assert found["mcnemar_p"] == pytest.approx(binomtest(10, 90).pvalue)
    assert not any("too small" in warning or "baseline" in warning for warning in result.warnings)


def test_a_small_sample_and_a_weak_model_are_called_so(real_genage, scored):
    guesses = (
        copied(real_genage, config).with_columns(prediction=pl.lit(ANTI)) for config in ("main", "counterfactual")
    )
    warnings = " ".join(scored(real_genage, next(guesses), next(guesses).head(12)).warnings)
    assert "does not clearly beat the best baseline in main (" in warnings
    assert "too small to tell whether main differs from counterfactual" in warnings


def test_answers_that_follow_the_swapped_gene_are_counted(real_genage, scored):
    key = rows(real_genage, "answers")
    donor_label = pl.col("swapped_item_id").replace_strict(key["item_id"], key["label"])
    steered = keyed(real_genage, "counterfactual_swapped").select("id", prediction=donor_label)
    swap = scored(real_genage, steered, copied(real_genage, "counterfactual")).configs["counterfactual_swapped"]["swap"]
    assert swap.pop("n") > 400
    assert list(swap.values()) == [1, 0, 0]


def test_repeats_need_a_run_column(built, scored):
    once = copied(built("genage"))
    with pytest.raises(bioblind.InputError, match=rf"line {once.height + 1}: .* repeat an id"):
        scored(built("genage"), once, once)
    result = scored(built("genage"), once.with_columns(run=1), once.tail(-1).with_columns(run=2))
    assert [result.configs["main"][name] for name in ("runs", "n", "missing")] == [2, 2 * once.height - 1, 1]
    assert result.missing_ids == {"main": [once["id"][0]]}


def test_a_split_can_be_taken_from_a_whole_run(real_genage, scored):
    result = scored(real_genage, copied(real_genage), split="matched")
    assert (result.configs["main"]["n"], result.warnings) == (
        780,
        [
            "595 predictions are outside the split, and are left out.",
            "For the whole name test, also ask main_coarse, counterfactual_coarse.",
        ],
    )


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"id": pl.lit("q0"), "prediction": "label"}, "no question with the id .* q0.* reworded"),
        ({"id": "item_id", "prediction": "label"}, "These are item ids"),
        ({"item_id": "item_id", "prediction": "label"}, "lacks 'id'"),
        ({"id": "id", "guess": "label"}, "found neither"),
        ({"id": "id", "prediction": "label", "response": "label"}, "both a prediction and a response"),
        ({"id": "id", "prediction": "label", "confidence": 85}, "line 1: found the confidence '85'"),
    ],
)
def test_predictions_that_do_not_fit_are_refused(built, scored, columns, message):
    with pytest.raises(bioblind.InputError, match=message):
        scored(built("genage"), keyed(built("genage"), "main").select(**columns))


def test_an_edited_key_is_refused(release, scored):
    rows(release, "answers").with_columns(label=pl.lit(PRO)).write_parquet(data_file(release, "answers"))
    with pytest.raises(bioblind.CheckError, match="has changed"):
        scored(release, copied(release))


@pytest.mark.parametrize("write", ["write_csv", "write_parquet", "write_json"])
def test_the_command_prints_a_summary_or_json(built, tmp_path, write):
    both = pl.concat(copied(built("genage"), config) for config in ("main", "counterfactual"))
    getattr(both, write)(tmp_path / "predictions")
    arguments = ("score", built("genage"), tmp_path / "predictions", "--out", tmp_path)
    assert "main minus counterfactual: +0.0%" in cli(*arguments).stdout
    assert (
        json.loads(cli(*arguments, "--json").stdout)["gaps"]
        == json.loads((tmp_path / "scores.json").read_text())["gaps"]
    )


def test_the_page_filters_replies_and_shows_markup_as_text(built, scored, tmp_path, open_page):
    items = pl.concat(keyed(built("genage"), config) for config in ("main", "counterfactual"))
    replies = [json.dumps({"answer": PRO, "mechanism": MARKUP if n < 3 else "other"}) for n in range(items.height)]
    page = open_page(scored(built("genage"), items.select("id", response=pl.Series(replies)), out=tmp_path).page)
    visible = page.locator("[data-facets]:visible")
    assert visible.count() == items.height
    page.select_option("[name=config]", "main")
    page.select_option("[name=outcome]", "right")
    page.select_option("[name=organism]", "Mus musculus")
    assert visible.count() == keyed(built("genage"), "main").filter(label=PRO, organism="Mus musculus").height > 0
    page.select_option("[name=outcome]", "")
    page.select_option("[name=organism]", "")
    page.select_option("[name=mechanism]", MARKUP)
    assert (visible.count(), page.locator("#shown").inner_text(), page.locator("img").count()) == (3, "3", 0)
    assert MARKUP in visible.first.inner_text()
