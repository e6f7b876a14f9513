import ast

import pytest

import bioblind
from bioblind._snapshots.pinning import read_snapshot
from bioblind._snapshots.transport import mirrored
from bioblind.builders.cellage import DATASET
from tests.support import ROOT, crowd_sizes, edited, manifest, rows, sample_of

SNAPSHOT = ROOT / "tests/snapshots/cellage.toml"


def test_both_real_layouts_give_the_same_release(shared, built, tmp_path):
    release = built("cellage", SNAPSHOT)
    assert rows(release, "answers").height == 273
    assert crowd_sizes(release).min() >= 10
    assert not rows(release, "main")["summary"].str.contains("(?i)senesc|REDACTED").any()
    export = {"cellage": shared / "data/cellage/cellage_export.2019.tsv"}
    assert (
        bioblind.build("cellage", tmp_path / "out", snapshot=SNAPSHOT, sources=export).digest
        == manifest(release)["digest"]
    )


def test_it_is_written_with_public_names_alone():
    tree = ast.parse((ROOT / "builders/cellage/__init__.py").read_text())
    assert {node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)} == {"bioblind.authoring"}


def test_it_is_fetched_and_built(upstream, built, tmp_path):
    files = {pin.role: pin.path for pin in read_snapshot(sample_of("cellage")).pins}
    for source in DATASET.method.sources:
        if source.fetch:
            content = files[source.role].read_bytes()
            content = (
                content.replace(b"symbol\t", b"hgnc_id\tsymbol\t", 1).replace(b"\n", b"\n\t")[:-1]
                if source.role == "hgnc"
                else content
            )
            upstream.files[mirrored(source.fetch.current[-1]).removeprefix(upstream.url)] = content
    assert bioblind.build("cellage", tmp_path / "out").digest == manifest(built("cellage"))["digest"]


@pytest.mark.slow
def test_formatted_ids_and_labels_give_the_same_release(built, tmp_path):
    changes = [("990200001", "990,200,001"), ("990200002", "990200002.00"), ("Induces", "Induces.")]
    sources = {"cellage": edited(sample_of("cellage") / "cellage.tsv", tmp_path / "cellage.tsv", *changes)}
    release = bioblind.build("cellage", tmp_path / "out", snapshot=sample_of("cellage"), sources=sources)
    assert release.digest == manifest(built("cellage"))["digest"]
