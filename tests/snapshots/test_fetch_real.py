"""Builds with no snapshot, against a stand-in that serves the real data."""

import pytest

import bioblind
from bioblind._snapshots import eutils
from tests.servers.real_upstream import DATA, GENAGE_ZIP, serve_real_data
from tests.support import ROOT, keyed, manifest, rows


@pytest.fixture
def upstream(upstream, shared, monkeypatch):
    serve_real_data(upstream)
    monkeypatch.setattr(eutils, "BATCH_GENES", 500)  # the rate limit would make 44 requests slow
    return upstream


def test_a_fetched_genage_is_the_documented_one(upstream, lookalike_genage, tmp_path):
    fetched = bioblind.build("genage", tmp_path / "out").path
    key, documented = rows(fetched, "answers"), rows(lookalike_genage, "answers")
    assert key.equals(documented)
    assert rows(fetched, "main").equals(rows(lookalike_genage, "main"))
    assert {"Indy", "mth"} <= set(keyed(fetched, "main")["gene"])
    assert [source["released"] for source in manifest(fetched)["sources"]][-1] == "2026-08-05"


def test_genage_s_own_zip_is_fetched_and_read(upstream, tmp_path):
    upstream.files[GENAGE_ZIP] = (DATA / "genage/models_genes.2020.zip").read_bytes()
    assert bioblind.build("genage", tmp_path / "out", allow_missing=True).kept > 1300


def test_a_fetched_cellage_has_the_documented_items(upstream, built, tmp_path):
    documented = built("cellage", ROOT / "tests/snapshots/cellage.toml")
    assert bioblind.build("cellage", tmp_path / "out").digest == manifest(documented)["digest"]
