import json
import shutil

import pytest

import bioblind
from tests.support import GENAGE_SAMPLE, cli, data_file, edited, keyed, manifest

TABLE, RECORDS = GENAGE_SAMPLE / "genage_models.csv", GENAGE_SAMPLE / "gene_records.jsonl"
COUNTS = ("added", "removed", "relabelled", "reworded")


def changed(tmp_path, role, source, *replacements, snapshot=GENAGE_SAMPLE):
    file = edited(source, tmp_path / source.name, *replacements)
    return bioblind.build("genage", tmp_path / "changed", snapshot=snapshot, sources={role: file}).path


def diff(old, new):
    result = json.loads(cli("diff", old, new, "--json").stdout)
    return {name: result[name] for name in COUNTS if result[name]}, result["bump"], result["items"]


def test_a_new_version_number_alone_is_no_change(release, tmp_path):
    bioblind.build("genage", tmp_path / "new", snapshot=GENAGE_SAMPLE, version="3.0.0")
    assert diff(release, tmp_path / "new")[:2] == ({}, "none")


def test_a_change_to_the_card_alone_is_a_patch(release, tmp_path):
    assert diff(release, changed(tmp_path, "genage", TABLE, ("Invented", "Made-up")))[:2] == ({}, "patch")


def test_removing_is_major_with_the_reason_and_adding_is_minor(release, tmp_path):
    fewer = changed(tmp_path, "genage", TABLE, ("Increase and Decrease,Unclear", ",Unannotated"))
    counts, bump, items = diff(release, fewer)
    assert (counts, bump) == ({"removed": 1}, "major")
    assert items["removed"] == [{"source_id": "900008", "gene": "plex-91", "reason": "other_label"}]
    assert diff(fewer, release)[:2] == ({"added": 1}, "minor")
    assert "other_label" in cli("diff", release, fewer).stdout


def test_rewording_only_the_counterfactual_is_major(release, tmp_path):
    counts, bump, items = diff(release, changed(tmp_path, "gene_records", RECORDS, ('["VEX"]', '["VEX", "vexillin"]')))
    assert (counts, bump, items["reworded"][0]["configs"]) == ({"reworded": 1}, "major", "counterfactual")


def test_a_move_between_splits_is_listed(release, tmp_path):
    _, _, items = diff(release, changed(tmp_path, "genage", TABLE, ("Increase and Decrease,Unclear", ",Pro-Longevity")))
    assert {"source_id": "900008", "gene": "plex-91", "old": "test", "new": "matched, test"} in items["resplit"]


def test_an_edited_release_is_not_compared_or_loaded(release, built):
    shutil.copyfile(data_file(release, "answers", "matched"), data_file(release, "answers"))
    assert cli("diff", built("genage"), release).exit_code == 1
    with pytest.raises(bioblind.CheckError, match="data/answers/test-"):
        bioblind.load(release, "main", "test")


def test_load_joins_the_key_without_unmasking_a_field(release):
    loaded, expected = bioblind.load(release, "counterfactual", "matched"), keyed(release, "counterfactual", "matched")
    assert set(loaded["gene"]) == {"GENE-X"}
    assert sorted(zip(loaded["id"], loaded["label"], loaded["key_gene"], strict=True)) == sorted(
        expected["id", "label", "gene_key"].rows()
    )
    with pytest.raises(bioblind.InputError, match=r"no split 'train'\. It has test, matched"):
        bioblind.load(release, "main", "train")


def test_rebuild_needs_only_the_manifest_and_keeps_its_policy(tmp_path):
    policy = tmp_path / "policy.toml"
    policy.write_text((GENAGE_SAMPLE.parents[2] / "redaction/policies/genage.toml").read_text().replace("= 5", "= 9"))
    original = bioblind.build("genage", tmp_path / "original", snapshot=GENAGE_SAMPLE, policy=policy, version="1.2.3")
    policy.unlink()
    (tmp_path / "bare").mkdir()
    shutil.copy(original.path / "manifest.json", tmp_path / "bare")
    assert cli("rebuild", tmp_path / "bare", "--out", tmp_path / "new", "--snapshot", GENAGE_SAMPLE).exit_code == 0
    assert manifest(tmp_path / "new") == manifest(original.path)


def test_rebuild_names_the_source_the_items_and_the_version_that_differ(tmp_path):
    original = changed(tmp_path, "genage", TABLE, ("Increase and Decrease,Unclear", ",Pro-Longevity"))
    edited(original / "manifest.json", original / "manifest.json", (f'"{bioblind.__version__}"', '"0.0.7"'))
    result = cli("rebuild", original, "--out", tmp_path / "new", "--snapshot", GENAGE_SAMPLE)
    assert result.exit_code == 1
    for expected in ("The source genage differs", "Relabelled: 1", "plex-91", "bioblind 0.0.7 made the original"):
        assert expected in result.stdout


def test_rebuild_does_not_overwrite_the_original(release):
    assert "is the release itself" in cli("rebuild", release, "--out", release).stderr


def test_the_real_release_rebuilds(shared, real_genage, tmp_path):
    assert bioblind.rebuild(real_genage, tmp_path / "new", snapshot=shared / "snapshots/genage.toml").passed


def test_one_flipped_real_label_is_one_relabelled_item(shared, real_genage, tmp_path):
    table = shared / "data/genage/genage_models.build21.csv"
    row = next(line for line in table.read_text().splitlines() if line.startswith("1,"))
    flipped = changed(
        tmp_path, "genage", table, (row, row.replace("Pro-", "Anti-")), snapshot=shared / "snapshots/genage.toml"
    )
    assert diff(real_genage, flipped)[:2] == ({"relabelled": 1}, "major")


def test_genage_since_2019_has_new_genes_and_no_new_labels(shared, built, real_genage):
    counts, _, _ = diff(built("genage", shared / "snapshots/genage-2019.toml"), real_genage)
    assert counts["added"] > 30
    assert "relabelled" not in counts
