"""The controls, on readers and tables whose right result is known."""

import numpy as np
import polars as pl
import pytest

from bioblind._dataset.task import Task
from bioblind.qc.blinding import Sharing, best_matches, nearest_agreement
from bioblind.qc.leaks.scan import GENE
from bioblind.qc.published import View
from bioblind.qc.shortcuts.baselines import held_out_baseline
from tests.support import report, report_text

GENES = [f"g{n}" for n in range(40)]


def view(texts, labels=None):
    items = pl.DataFrame({"item_id": GENES, GENE: GENES, "label": labels or ["a", "b"] * 20})
    return View(items, pl.DataFrame({"text": texts}))


SOURCE = view([f"gene {n} makes word{chr(97 + n // 26)}{chr(97 + n % 26)} in the cell" for n in range(40)])


def test_a_word_that_is_left_gives_the_gene_away():
    blinded = view(SOURCE.texts["text"].str.replace(r"gene \d+", "GENE-X"))
    assert nearest_agreement(blinded, SOURCE).mean().row(0) == (1, 1)


def test_a_text_that_all_share_is_found_by_chance():
    blinded = view(["GENE-X is in the cell"] * 40)
    assert nearest_agreement(blinded, SOURCE).mean().row(0, named=True) == pytest.approx({GENE: 1 / 40, "label": 1 / 2})


def test_the_held_out_baseline_learns_from_evidence_but_not_from_the_gene_s_own_items():
    task, labels = Task(title="", labels=["a", "b"]), ["a"] * 20 + ["b"] * 20
    assert held_out_baseline(view(["sweet"] * 20 + ["sour"] * 20, labels), task).accuracy == 1
    genes = [f"gene{chr(97 + n // 4)}" for n in range(40)]
    named = View(view(genes, labels).items.with_columns(pl.Series(GENE, genes)), pl.DataFrame({"text": genes}))
    assert held_out_baseline(named, task).accuracy <= 0.5


def test_what_a_reader_can_reach_is_exact():
    everyone = pl.DataFrame({GENE: list("123456"), "prompt": list("xxxxyy"), "label": list("aaabab")})
    assert Sharing.of(everyone[[3, 4]], everyone) == Sharing(
        prompts=2, fewest_genes=1, whole_source=0.25, best_possible=1
    )


@pytest.mark.parametrize(
    ("dataset", "test"),
    [("genage", "Against counterfactual_lookalike"), ("go", "has no name test")],
)
def test_the_report_says_what_each_gap_detects(built, dataset, test):
    found = report(built(dataset))
    blinding = found["splits"][found["recommended_split"]]["blinding"]
    assert set(blinding) == {"counterfactual", "counterfactual_coarse"} & found["configs"].keys()
    text = report_text(built(dataset))
    assert "does not mean that the gene is hidden" in text.partition("A pass means")[0]
    assert test in text
    assert all(found["meaning"].split(",")[0] in text for found in blinding.values())


@pytest.mark.parametrize("seed", range(5))
def test_retrieval_gives_what_scoring_every_entry_would(monkeypatch, seed):
    monkeypatch.setattr("bioblind.qc.blinding._BATCH_QUERIES", 7)
    draw, words = np.random.default_rng(seed), np.array([a + b for a in "abcdef" for b in "ghijk"])
    has = draw.random((360, 30)) < np.geomspace(0.01, 0.9, 30)
    asked, entries = has[:60], has[60:]
    rarity = np.where(entries.any(axis=0), 1000 * np.log(300 / entries.sum(axis=0).clip(min=1)), 0).astype(int)
    ranks = (asked * rarity) @ entries.T * 100 - entries.sum(axis=1)
    texts = pl.Series([" ".join(words[row]) for row in has])
    expected = [np.flatnonzero(row == row.max()).tolist() for row in ranks]
    assert best_matches(texts[:60], texts[60:]).tolil().rows.tolist() == expected


def test_retrieval_among_entries_with_no_words_finds_none():
    assert best_matches(pl.Series(["word"]), pl.Series(["", " "])).nnz == 0
