"""The two promises, held against what each released commit stored in ../shared/released."""

import inspect
import json
import re
import shutil
import tarfile
from dataclasses import fields, is_dataclass
from pathlib import Path

import polars as pl
import pytest
import tomli_w
from datasets import load_dataset
from typer.main import get_command

import bioblind
from bioblind import authoring
from bioblind._cli import app
from tests.support import ROOT, contents, edited, keyed, manifest, rows, sample_of

BUNDLED = ["genage", "clinvar", "go-sample", "gene-probes-sample", "cell-mixtures"]
RELEASES = {
    "d3ff96e": BUNDLED,
    "0f2227b": [*BUNDLED, "cellage", "haploinsufficiency"],
    "46988ac": [*BUNDLED, "cellage", "drugage"],
}
EVERY_RELEASE = [(commit, name) for commit, names in RELEASES.items() for name in names]


@pytest.fixture(scope="module")
def released(shared, tmp_path_factory):
    """A folder for each released commit."""
    folder = tmp_path_factory.mktemp("released")
    for commit in RELEASES:
        with tarfile.open(shared / f"released/{commit}.tar.gz") as archive:
            archive.extractall(folder / commit, filter="data")
    return folder


@pytest.fixture(params=RELEASES)
def stored(request, released):
    return released / request.param


@pytest.mark.parametrize(("commit", "name"), EVERY_RELEASE)
def test_a_stored_release_opens_whole_and_is_left_as_it_was(released, commit, name, tmp_path):
    release = released / commit / name
    before = contents(release)
    assert bioblind.verify(release).faults == {}
    failures = bioblind.audit(release, tmp_path).failures
    if commit == "d3ff96e":  # its blinded texts keep full names, and today's checks say so
        failures = [failure for failure in failures if not re.search("leak identity|gene_mask", failure)]
    if name == "haploinsufficiency":  # three of its summaries have a name or a label word in a spelling then missed
        assert [failure[:13] for failure in failures] == ["2 items leak ", "1 items leak "]
        failures = []
    assert failures == []
    for config, record in manifest(release)["configs"].items():
        for split, table in record["splits"].items():
            assert len(bioblind.load(release, config, split)) == table["rows"]
    assert len(load_dataset(str(release), split="test")) == manifest(release)["funnel"]["kept"]
    assert contents(release) == before


def snapshot_of(release, shared, tmp_path):
    if release.name in ("haploinsufficiency", "drugage"):
        files = {file.name: file for file in (shared / "data").glob("*/*")}
        pins = [
            {"role": source["role"], "path": str(files[source["file"]]), "sha256": source["sha256"], "released": ""}
            for source in manifest(release)["sources"]
        ]
        (tmp_path / "snapshot.toml").write_text(tomli_w.dumps({"source": pins}))
        return tmp_path
    real = {
        "genage": shared / f"snapshots/genage{'-lookalikes' * (release.parent.name == '46988ac')}.toml",
        "clinvar": shared / "snapshots/clinvar-2026.toml",
        "cellage": ROOT / "tests/snapshots/cellage.toml",
    }
    return real.get(release.name) or sample_of(manifest(release)["dataset"])


@pytest.mark.parametrize(("commit", "name"), EVERY_RELEASE)
def test_a_stored_release_rebuilds_to_its_digest_or_names_the_version_that_does(
    shared, released, commit, name, tmp_path
):
    release = released / commit / name
    rebuilt = bioblind.rebuild(release, tmp_path / "again", snapshot=snapshot_of(release, shared, tmp_path))
    assert rebuilt.sources_differing == []
    if name not in ("cell-mixtures", "gene-probes-sample"):
        assert not rebuilt.passed
        assert rebuilt.diff.bump != "none"
        assert f"pip install git+{ROOT.as_uri()}@{commit}" in rebuilt.advice
    else:
        assert (rebuilt.digest, rebuilt.advice) == (manifest(release)["digest"], None)


@pytest.mark.parametrize("commit", ["0f2227b", "46988ac"])
def test_a_stored_board_is_read_and_added_to(released, commit, tmp_path):
    stored = released / commit
    board = Path(shutil.copy(stored / "genage.board.jsonl", tmp_path))
    before = board.read_text()
    newcomer = shutil.copy(stored / "genage.predictions.jsonl", tmp_path / "newcomer.jsonl")
    bioblind.compare(stored / "genage", newcomer, board=board)
    assert board.read_text().startswith(before)
    assert len(board.read_text().splitlines()) == len(before.splitlines()) + 1
    assert json.loads(before.splitlines()[0])["name"] in (tmp_path / "genage.board.html").read_text()


def assert_holds(found, expected, place="scores"):
    """More keys are welcome."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(found[key], value, f"{place}.{key}")
    elif place.endswith("ci95"):
        assert found == pytest.approx(expected, abs=0.02), place  # a name now counts once
    else:
        assert found == pytest.approx(expected), place


@pytest.mark.parametrize(("commit", "name"), [*((commit, "genage") for commit in RELEASES), ("46988ac", "clinvar")])
def test_stored_predictions_score_alike(released, commit, name):
    stored = released / commit
    expected = json.loads((stored / f"{name}.scores.json").read_text())
    for reworded in ("page", "warnings"):
        expected.pop(reworded, None)
    for scores in (expected, expected["extracted"]):  # the verdict has a new rule, and the gap stays
        if "recall" in scores:
            scores["recall"] = {key: scores["recall"][key] for key in ("n", "gap", "ci95", "pair")}
        for figures in ("configs", "gaps", "missing_ids"):  # items without a look-alike no longer count in its config
            scores.get(figures, {}).pop("counterfactual_lookalike", None)
    expected.pop("recency", None)  # `clean` stands in its place
    assert_holds(bioblind.score(stored / name, stored / f"{name}.predictions.jsonl").as_json(), expected)


@pytest.mark.parametrize("name", ["genage", "clinvar", "cellage", "go-sample"])
def test_a_memoriser_is_not_found_through_stored_look_alikes(released, name):
    release = released / "46988ac" / name
    labels = manifest(release)["task"]["labels"]
    answers = {config: pl.col("label") for config in manifest(release)["configs"] if config != "answers"}
    answers["counterfactual_lookalike"] = pl.lit(labels[0])
    replies = pl.concat(keyed(release, config).select("id", prediction=answer) for config, answer in answers.items())
    scores = bioblind.score(release, replies)
    assert (scores.recall["verdict"] != "found", scores.recall["lookalike"]["n"]) == (True, 0)
    assert scores.configs["counterfactual_lookalike"]["n"] == rows(release, "answers")["lookalike"].count()


def test_a_release_of_format_1_gets_no_verdict(released):
    stored = released / "d3ff96e"
    recall = bioblind.score(stored / "genage", stored / "genage.predictions.jsonl").recall
    assert recall["verdict"] == "inconclusive"
    assert "has no name test" in recall["reason"]


@pytest.mark.parametrize(
    "edit",
    [('"version": "1.0.0"', '"version": "1.0.1"'), ('"2023-08-28"', '"2024-01-01"'), ("Decide how", "Guess how")],
)
def test_an_edit_to_a_manifest_without_a_seal_is_seen(released, tmp_path, edit):
    release = shutil.copytree(released / "d3ff96e/genage", tmp_path / "genage")
    edited(release / "manifest.json", release / "manifest.json", edit)
    assert "contradict" in bioblind.verify(release).faults["manifest.json"]


def test_a_stored_release_is_published_and_read_back(stored, hub):
    bioblind.publish(stored / "genage", f"lab/{stored.name}", key_repo=f"lab/{stored.name}-key")
    assert bioblind.verify(f"lab/{stored.name}@1.0.0").digest == manifest(stored / "genage")["digest"]


def test_a_stored_sheet_is_imported(stored, tmp_path):
    release = shutil.copytree(stored / "genage", tmp_path / "genage")
    checked = bioblind.spotcheck_import(release, stored / "genage.sheet.csv")
    assert checked.items == {"d3ff96e": 10, "0f2227b": 5, "46988ac": 5}[stored.name]
    assert f"checked {checked.items} items" in (release / "README.md").read_text()
    assert bioblind.verify(release).faults == {}
    assert manifest(release)["format"] == max(2, manifest(stored / "genage").get("format", 1))
    assert manifest(release)["digest"] == manifest(stored / "genage")["digest"]


def test_every_released_name_keeps_its_parameters_and_attributes(stored):
    for name, released in json.loads((stored / "interface.json").read_text())["python"].items():
        assert name in bioblind.__all__
        exported = getattr(bioblind, name)
        if is_dataclass(exported):
            kept = set(released["attributes"]) - {"recency"}  # the changelog has the step
            assert {field.name for field in fields(exported)} | set(dir(exported)) >= kept
        elif inspect.isfunction(exported):
            parameters = inspect.signature(exported).parameters
            added = [parameter for parameter in parameters.values() if parameter.name not in released["parameters"]]
            assert [known for known in parameters if known in released["parameters"]] == released["parameters"]
            assert all(new.kind == new.KEYWORD_ONLY and new.default is not new.empty for new in added)


def test_every_released_name_of_authoring_is_still_there(stored):
    assert set(json.loads((stored / "interface.json").read_text()).get("authoring", [])) <= set(authoring.__all__)


def test_every_released_command_keeps_its_flags(stored):
    for words, flags in json.loads((stored / "interface.json").read_text())["commands"].items():
        command = get_command(app)
        for word in words.split():
            command = command.commands[word]
        assert {flag for parameter in command.params for flag in parameter.opts} >= set(flags)
