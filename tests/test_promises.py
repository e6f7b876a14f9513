"""The two promises, held against what each released commit stored in ../shared/released."""

import inspect
import json
import shutil
import tarfile
from dataclasses import asdict, fields, is_dataclass

import pytest
from datasets import load_dataset
from typer.main import get_command

import bioblind
from bioblind._cli.commands import app
from tests.support import contents, edited, manifest, sample_of

RELEASES = ["genage", "clinvar", "go-sample", "gene-probes-sample", "cell-mixtures"]
REAL_SNAPSHOTS = {"genage": "genage.toml", "clinvar": "clinvar-2026.toml"}


@pytest.fixture(scope="module")
def stored(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("d3ff96e")
    with tarfile.open(shared / "released/d3ff96e.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.mark.parametrize("name", RELEASES)
def test_a_stored_release_opens_whole_and_is_left_as_it_was(stored, name, tmp_path):
    release = stored / name
    before = contents(release)
    assert bioblind.verify(release).faults == {}
    assert bioblind.audit(release, tmp_path).failures == []
    for config, record in manifest(release)["configs"].items():
        for split, table in record["splits"].items():
            assert len(bioblind.load(release, config, split)) == table["rows"]
    assert len(load_dataset(str(release), split="test")) == manifest(release)["funnel"]["kept"]
    assert contents(release) == before


@pytest.mark.parametrize("name", RELEASES)
def test_a_stored_release_rebuilds_to_its_digest(shared, stored, name, tmp_path):
    original = manifest(stored / name)
    real = REAL_SNAPSHOTS.get(name)
    snapshot = shared / "snapshots" / real if real else sample_of(original["dataset"])
    rebuilt = bioblind.rebuild(stored / name, tmp_path / "again", snapshot=snapshot)
    assert rebuilt.sources_differing == []
    assert rebuilt.digest == original["digest"]
    assert manifest(rebuilt.path)["key_digest"] == original["key_digest"]


def assert_holds(found, expected, place="scores"):
    """More keys are welcome."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(found[key], value, f"{place}.{key}")
    elif place.endswith("ci95"):
        assert found == pytest.approx(expected, abs=0.005), place
    else:
        assert found == pytest.approx(expected), place


def test_stored_predictions_score_alike(stored):
    expected = json.loads((stored / "genage.scores.json").read_text())
    expected.pop("page", None)
    assert_holds(asdict(bioblind.score(stored / "genage", stored / "genage.predictions.jsonl")), expected)


def test_a_stored_release_gets_no_verdict(stored):
    recall = bioblind.score(stored / "genage", stored / "genage.predictions.jsonl").recall
    assert recall["verdict"] == "inconclusive"
    assert "build it again" in recall["reason"]


@pytest.mark.parametrize(
    "edit",
    [('"version": "1.0.0"', '"version": "1.0.1"'), ('"2023-08-28"', '"2024-01-01"'), ("Decide how", "Guess how")],
)
def test_an_edit_to_a_manifest_without_a_seal_is_seen(stored, tmp_path, edit):
    release = shutil.copytree(stored / "genage", tmp_path / "genage")
    edited(release / "manifest.json", release / "manifest.json", edit)
    assert "contradict" in bioblind.verify(release).faults["manifest.json"]


def test_a_stored_release_is_published_and_read_back(stored, hub):
    bioblind.publish(stored / "genage", "lab/stored", key_repo="lab/stored-key")
    assert bioblind.verify("lab/stored@1.0.0").digest == manifest(stored / "genage")["digest"]


def test_a_stored_sheet_is_imported(stored, tmp_path):
    release = shutil.copytree(stored / "genage", tmp_path / "genage")
    checked = bioblind.spotcheck_import(release, stored / "genage.sheet.csv")
    assert checked.items == 10
    assert "checked 10 items" in (release / "README.md").read_text()
    assert bioblind.verify(release).faults == {}
    assert (manifest(release)["format"], manifest(release)["rules"]) == (2, 1)
    assert manifest(release)["digest"] == manifest(stored / "genage")["digest"]


def test_every_released_name_keeps_its_parameters_and_attributes(stored):
    for name, released in json.loads((stored / "interface.json").read_text())["python"].items():
        assert name in bioblind.__all__
        exported = getattr(bioblind, name)
        if is_dataclass(exported):
            assert {field.name for field in fields(exported)} >= set(released["attributes"])
        elif inspect.isfunction(exported):
            parameters = inspect.signature(exported).parameters
            added = [parameter for parameter in parameters.values() if parameter.name not in released["parameters"]]
            assert [known for known in parameters if known in released["parameters"]] == released["parameters"]
            assert all(new.kind == new.KEYWORD_ONLY and new.default is not new.empty for new in added)


def test_every_released_command_keeps_its_flags(stored):
    for words, flags in json.loads((stored / "interface.json").read_text())["commands"].items():
        command = get_command(app)
        for word in words.split():
            command = command.commands[word]
        assert {flag for parameter in command.params for flag in parameter.opts} >= set(flags)
