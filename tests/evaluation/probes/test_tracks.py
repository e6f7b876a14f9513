"""The fixed-text track and the board. The embedder is a stand-in that counts words."""

import json
import logging
import sys
from importlib.machinery import ModuleSpec
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.feature_extraction.text import HashingVectorizer

import bioblind
from bioblind._evaluation.comparing.board import read_board
from tests.support import cli, rows

CONFIGS = ["main", "as_released", "counterfactual", "symbol_only", "with_uniprot"]


@pytest.fixture
def model(monkeypatch, tmp_path):
    class WordCounter:
        max_seq_length, dimensions = 1000, 64
        seen = []  # noqa: RUF012

        def __init__(self, name):
            if name != "words":
                raise OSError("no such model")

        def encode(self, texts, show_progress_bar):
            self.seen.extend(texts)
            return HashingVectorizer(n_features=self.dimensions).transform(texts).toarray()

        def tokenizer(self, texts, truncation, max_length):
            return {"input_ids": [text.split()[:max_length] for text in texts]}

    library = SimpleNamespace(SentenceTransformer=WordCounter, __spec__=ModuleSpec("sentence_transformers", None))
    monkeypatch.setitem(sys.modules, "sentence_transformers", library)
    monkeypatch.setenv("BIOBLIND_CACHE", str(tmp_path / "cache"))
    return WordCounter


def test_an_embedder_gets_a_row_for_each_config_and_both_sensitivities(probes, model):
    result = json.loads(cli("probe", probes, "--embedder", "words", "--json").stdout)
    tracks = {row["name"]: row["track"] for row in result["rows"]}
    leaky = ("as_released", "with_uniprot")
    assert tracks == {f"words:{config}": "unfiltered" if config in leaky else "fixed_text" for config in CONFIGS}
    assert result["provenance_sensitivity"][0]["ci95"][0] > 0.2
    [uniprot] = result["uniprot_sensitivity"]
    key = rows(probes, "answers").filter("has_uniprot_text")
    labelled = key.filter(key["t1_terms"].list.len() > 0)
    assert (uniprot["genes_with_text"], uniprot["genes"]) == (key.height, labelled.height)
    assert uniprot["without_similarity"]["genes"] == labelled.filter(uniprot_by_similarity=False).height
    assert all(row["strata"]["all"]["t3"] is None for row in result["rows"])


def test_it_scores_as_a_file_of_the_same_vectors_does(probes, model, tmp_path):
    texts = rows(probes, "main")
    np.savez(tmp_path / "e.npz", texts["item_id"].to_numpy().astype(str), model("words").encode(texts["text"], False))
    embedded = bioblind.probe(probes, embedder="words", configs=["main"]).strata["all"]
    assert embedded["t1"] == pytest.approx(bioblind.probe(probes, tmp_path / "e.npz").strata["all"]["t1"], abs=1e-4)


def test_a_text_is_embedded_once_unless_the_model_changes(probes, model):
    text = rows(probes, "main")["text"][0]
    for _ in range(2):
        bioblind.probe(probes, embedder="words")
    assert model.seen.count(text) == 1
    model.dimensions = 32
    assert bioblind.probe(probes, embedder="words", configs=["main"]).rows[0]["dimensions"] == 32


def test_texts_that_the_model_cuts_are_counted(probes, model):
    model.max_seq_length = 3
    warnings = bioblind.probe(probes, embedder="words", configs=["main", "symbol_only"]).warnings
    longer = rows(probes, "main")["text"].str.count_matches(" ").gt(2).sum()
    assert [warning for warning in warnings if "tokens" in warning] == [
        f"words:main: {longer} texts are longer than the model's 3 tokens, and lose their ends."
    ]


def test_a_wrong_model_or_config_is_named(probes, model, monkeypatch):
    assert "other cannot be loaded: no such model" in cli("probe", probes, "--embedder", "other").stderr
    assert "found 'mian'" in cli("probe", probes, "--controls", "--config", "mian").stderr
    monkeypatch.setattr("bioblind._evaluation.probes.entries.find_spec", lambda _: None)
    assert "'.[embed]'" in cli("probe", probes, "--embedder", "words").stderr


@pytest.mark.parametrize(
    ("declaration", "track"),
    [
        ("", "unfiltered"),
        ("generated_summaries = false", "unfiltered"),
        ("generated_summaries = false\nuniprot_function_text = false", "open"),
        ("uses_text = false", "open"),
        ("uses_text = false\nuniprot_function_text = true", "unfiltered"),
    ],
)
def test_only_a_full_declaration_enters_the_open_track(probes, noise, tmp_path, declaration, track):
    noise.write_csv(tmp_path / "e.csv")
    (tmp_path / "d.toml").write_text(f"[e]\n{declaration}")
    assert bioblind.probe(probes, tmp_path / "e.csv", declarations=tmp_path / "d.toml").rows[0]["track"] == track


def test_the_board_keeps_tracks_apart_and_its_rows_never_change(probes, noise, tmp_path, open_page):
    board, file = tmp_path / "board.jsonl", tmp_path / "<b>mine.csv"
    noise.write_csv(file)
    scores = bioblind.probe(probes, file, controls=True, board=board)
    entered = read_board(board)
    fixed = {row.name for row in entered if row.track.startswith("fixed text; ridge")}
    assert fixed == {"control:random", "control:frequency", "tfidf:main", "tfidf:counterfactual", "tfidf:symbol_only"}
    [mine] = [row for row in entered if (row.name, row.split) == ("<b>mine", "all genes")]
    assert mine.notes["Generated summaries"] == "undeclared"
    assert list(mine.scores)[:4] == ["Index", "T1 at 0", "T1 at 1/4", "T1 at 1/2"]
    assert mine.scores["T1 at 1/4"].value == pytest.approx(scores.strata["all"]["index_t1_quarter"], abs=0.01)

    noise.with_columns(noise["d0"].reverse()).write_csv(file)
    assert any("keeps them" in warning for warning in bioblind.probe(probes, file, board=board).warnings)
    assert read_board(board) == entered
    assert "<b>mine" in open_page(tmp_path / "board.html").inner_text("body")
    board.write_text(board.read_text().replace('"undeclared"', '"no"', 1))
    assert cli("probe", probes, file, "--board", board).exit_code == 1


def test_slow_fits_report_their_progress(probes, noise, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("bioblind._core.progress.SECONDS_BETWEEN_REPORTS", 0)
    noise.write_csv(tmp_path / "e.csv")
    with caplog.at_level(logging.INFO, "bioblind"):
        bioblind.probe(probes, tmp_path / "e.csv", probe="logistic")
    assert "folds: 3 of 5" in caplog.text
