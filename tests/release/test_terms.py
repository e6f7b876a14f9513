"""Sources' terms, on the card and in what is published."""

import json
import shutil
from dataclasses import replace

import pytest

import bioblind
from bioblind._pipeline import seal
from bioblind._release.reader import Release
from bioblind._snapshots.pinning import read_snapshot, write_snapshot
from bioblind._sources.protein_atlas import licensed_as_of
from tests.support import cli, sample_of

TERMS = "https://depmap.org/portal/terms/"
SAMPLE = read_snapshot(sample_of("gene-probes"))
DEPMAP_FILES = {pin.path.read_bytes() for pin in SAMPLE.pins if pin.role.startswith("depmap")}


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    """The sample, passed off as real files with HPA's of two versions."""
    versions = {"hpa_locations": "v25.1", "hpa_tissues": "v21.1"}
    pins = [pin.model_copy(update={"released": versions.get(pin.role, pin.released)}) for pin in SAMPLE.pins]
    file = tmp_path_factory.mktemp("terms") / "terms.toml"
    write_snapshot(replace(SAMPLE, pins=pins, synthetic=False), file)
    return file


@pytest.mark.parametrize(
    ("released", "licence"),
    [
        ("v25.1", "cc-by-4.0"),
        ("26", "cc-by-4.0"),
        ("Version 25.1", "cc-by-4.0"),
        ("v25", "cc-by-sa-4.0"),
        ("v24.0", "cc-by-sa-4.0"),
        ("v9", "cc-by-sa-3.0"),
        *((no_version, "cc-by-sa-4.0") for no_version in ("unknown", "2026", "2026-06-01", "26.06.01", "")),
    ],
)
def test_hpa_s_licence_follows_its_version(released, licence):
    assert licensed_as_of(released).hub_licence == licence


def test_the_card_and_croissant_name_the_terms(built, snapshot):
    release = built("gene-probes", snapshot)
    card = (release / "README.md").read_text()
    assert "| v25.1 | CC BY 4.0 |" in card
    assert "| v21.1 | CC BY-SA 3.0 |" in card
    assert "| synthetic | CC BY-SA, unless" in card
    assert "- cc-by-sa-3.0\n" in card
    assert f"**Terms.** Some labels derive from data under DepMap's Terms and Conditions ({TERMS})" in card
    assert (
        "https://creativecommons.org/licenses/by-sa/3.0/"
        in json.loads((release / "croissant.json").read_text())["license"]
    )
    assert "**Terms.**" not in (built("gene-probes") / "README.md").read_text()


def test_depmap_s_files_are_never_rehosted_whatever_a_stored_release_says(hub, built, snapshot, tmp_path):
    stored = Release.open(shutil.copytree(built("gene-probes", snapshot), tmp_path / "stored"))
    sources = [source.model_copy(update={"redistributable": True}) for source in stored.manifest.sources]
    card = stored.folder / "README.md"
    card.write_text("".join(line for line in card.read_text().splitlines(keepends=True) if TERMS not in line))
    shutil.copytree(sample_of("gene-probes"), stored.folder / "snapshot")
    seal(Release(stored.folder, stored.manifest.model_copy(update={"sources": sources})))

    result = cli("publish", stored.folder, "lab/terms", "--with-snapshot", "--snapshot", snapshot)
    assert "depmap_effects is left out" in result.stderr
    published = hub.repos["lab/terms"].files("v1.0.0")
    assert len(DEPMAP_FILES - set(published.values())) == 2
    assert SAMPLE.path("gnomad").read_bytes() in published.values()
    assert TERMS in published["README.md"].decode()
    assert bioblind.verify("lab/terms@1.0.0").passed


def test_a_key_from_depmap_s_data_goes_public_only_with_their_terms(hub, built, snapshot, tmp_path):
    release = built("gene-probes", snapshot)
    with pytest.raises(bioblind.InputError, match="--terms FILE, or keep the key private"):
        bioblind.publish(release, "lab/depmap", public=True)
    assert "lab/depmap" not in hub.repos
    bioblind.publish(release, "lab/depmap-questions", public=True, key_repo="lab/depmap-key")
    (tmp_path / "terms.txt").write_text("An invented stand-in for DepMap's terms.")
    bioblind.publish(release, "lab/depmap", public=True, terms=tmp_path / "terms.txt")
    assert hub.repos["lab/depmap"].files("v1.0.0")["TERMS.txt"].startswith(b"An invented")
    with pytest.raises(bioblind.InputError, match="--terms FILE"):
        bioblind.publish(release, "lab/depmap", version="1.0.1")
