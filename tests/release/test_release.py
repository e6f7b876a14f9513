import hashlib
import json
import re

import polars as pl
import pyarrow as pa
import pytest
from datasets import List, Value, get_dataset_config_names, load_dataset

import bioblind
from bioblind._release import freezing
from bioblind._release.canonical import TableDigest
from bioblind.builders import DATASETS
from tests.support import GENAGE_SAMPLE, cli, contents, data_file, edited, manifest, rows


def assert_loads(release):
    configs = manifest(release)["configs"]
    assert get_dataset_config_names(str(release)) == list(configs)
    for name, config in configs.items():
        loaded = load_dataset(str(release), name)
        assert list(loaded) == list(config["splits"])
        for split, dataset in loaded.items():
            assert dataset["item_id"][:] == sorted(rows(release, "answers", split)["item_id"])
            plain = [Value("string"), Value("int64"), Value("bool")]
            assert all(feature in [*plain, *map(List, plain)] for feature in dataset.features.values())
        assert list(load_dataset(str(release), name, split="test", streaming=True)) == rows(release, name).to_dicts()
    assert load_dataset(str(release), split="test").to_list() == rows(release, "main").to_dicts()


@pytest.mark.parametrize("dataset", DATASETS)
def test_every_config_loads_with_plain_load_dataset(built, dataset):
    assert_loads(built(dataset))


def test_the_real_release_loads(real_genage):
    assert_loads(real_genage)


def test_a_rebuilt_folder_is_not_served_stale(release, tmp_path):
    assert "zorb-12" in load_dataset(str(release), "main", split="test")["gene"]
    table = edited(GENAGE_SAMPLE / "genage_models.csv", tmp_path / "t.csv", (",zorb-12,", ",zorb-77,"))
    bioblind.build("genage", release, snapshot=GENAGE_SAMPLE, sources={"genage": table})
    assert "zorb-77" in load_dataset(str(release), "main", split="test")["gene"]


def test_ids_and_digests_are_as_the_format_page_defines_them(release):
    def sha256(*lines):
        return hashlib.sha256("\n".join(lines).encode()).hexdigest()

    def canonical(value):
        return "\t" if value is None else f"{len(value.encode())}\t{value}"

    question, answer = (rows(release, config).row(0, named=True) for config in ("counterfactual", "answers"))
    assert answer["item_id"] == "i" + sha256("genage", answer["source_id"])[:16]
    assert question["id"] == "q" + sha256("counterfactual", question["prompt"], question["item_id"])[:24]
    assert question["canary"] not in question["prompt"]

    stored, tables = manifest(release), []
    for name, config in stored["configs"].items():
        for split in config["splits"]:
            table = rows(release, name, split)
            lines = ["\t".join(map(canonical, row)) for row in table.rows()]
            digest = sha256("\t".join(table.columns), *lines, "")
            tables.append(f"{name} {split} {digest}")
    assert stored["digest"] == sha256(*sorted(tables))
    assert stored["key_digest"] == sha256(*sorted(line for line in tables if line.startswith("answers ")))


def test_canonical_rows_keep_null_empty_and_lists_apart():
    digest = TableDigest(["a", "b", "c", "d"])
    digest.update(pa.record_batch({"a": [None, ""], "b": [["é,", "x"], []], "c": [7, None], "d": [True, False]}))
    text = "a\tb\tc\td\n" + "\t\t9\t3:é,,1:x\t1\t7\t4\ttrue\n" + "0\t\t0\t\t\t\t5\tfalse\n"
    assert digest.hexdigest() == hashlib.sha256(text.encode()).hexdigest()


def test_a_digest_does_not_depend_on_where_batches_end():
    rows = pa.record_batch({"same length": ["ab", "é", "cd"], "empty": ["", "", None], "last": ["", "", "x"]})
    expected = "same length\tempty\tlast\n" + "2\tab\t0\t\t0\t\n" + "2\té\t0\t\t0\t\n" + "2\tcd\t\t\t1\tx\n"
    for end in range(4):
        digest = TableDigest(rows.schema.names)
        digest.update(rows.slice(0, end))
        digest.update(rows.slice(end))
        assert digest.hexdigest() == hashlib.sha256(expected.encode()).hexdigest()


def test_a_digest_covers_every_row_of_a_long_batch():
    values = [str(number) for number in range(5000)]
    digest = TableDigest(["a"])
    digest.update(pa.record_batch({"a": values}))
    expected = "a\n" + "".join(f"{len(value)}\t{value}\n" for value in values)
    assert digest.hexdigest() == hashlib.sha256(expected.encode()).hexdigest()


@pytest.mark.parametrize("batch_rows", [1, 7])
@pytest.mark.slow
def test_every_split_is_written_whole_whatever_the_size_of_a_batch(release, tmp_path, monkeypatch, batch_rows):
    monkeypatch.setattr(freezing, "BATCH_ROWS", batch_rows)
    again = bioblind.build("genage", tmp_path / "again", snapshot=GENAGE_SAMPLE)
    assert len(again.splits) > 1
    assert again.digest == manifest(release)["digest"]
    assert bioblind.verify(again.path).faults == {}


def test_a_release_holds_no_path_and_no_time(release, tmp_path):
    again = bioblind.build("genage", tmp_path / "elsewhere", snapshot=GENAGE_SAMPLE).path
    assert contents(again) == contents(release)
    assert not any(str(GENAGE_SAMPLE).encode() in content for content in contents(release).values())


def test_an_address_loses_its_credentials(tmp_path):
    text = (GENAGE_SAMPLE / "snapshot.toml").read_text().replace('path = "', f'path = "{GENAGE_SAMPLE}/')
    (tmp_path / "snapshot.toml").write_text(text + 'url = "https://me:secret@example.org/go.obo?key=secret"\n')
    release = bioblind.build("genage", tmp_path / "out", snapshot=tmp_path).path
    assert manifest(release)["sources"][-1]["url"] == "https://example.org/go.obo"


def test_an_intact_release_verifies(release):
    result = cli("verify", release, "--json")
    assert (result.exit_code, json.loads(result.stdout)["faults"]) == (0, {})


def relabel(path):
    pl.read_parquet(path).with_columns(label=pl.lit("unclear")).write_parquet(path)


@pytest.mark.parametrize(
    "edit",
    [
        relabel,
        lambda path: path.unlink(),
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes() + b"\0"),
    ],
)
def test_verify_names_an_edited_file(release, edit):
    path = data_file(release, "answers", "matched")
    edit(path)
    result = cli("verify", release)
    assert result.exit_code == 1
    assert re.findall(r"data/\S+", result.stdout) == [path.relative_to(release).as_posix()]


def test_verify_is_not_fooled_by_updated_file_hashes(release):
    path = data_file(release, "answers")
    before = hashlib.sha256(path.read_bytes()).hexdigest()
    relabel(path)
    edited(
        release / "manifest.json",
        release / "manifest.json",
        (before, hashlib.sha256(path.read_bytes()).hexdigest()),
    )
    assert "holds other rows" in bioblind.verify(release).faults[path.relative_to(release).as_posix()]


def test_verify_names_an_added_file_an_edited_card_and_an_edited_digest(release):
    (release / "data/main/extra.parquet").write_bytes(b"")
    (release / "README.md").write_text("edited")
    edited(release / "manifest.json", release / "manifest.json", (manifest(release)["key_digest"], "0" * 64))
    assert set(bioblind.verify(release).faults) == {"data/main/extra.parquet", "README.md", "manifest.json"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 4', '"format": 99', "Upgrade bioblind"),
        ('"README.md"', '"../outside"', "inside the release"),
        ('"README.md"', '"/outside"', "inside the release"),
        ('"counterfactual": {', '"../outside": {', "should match pattern"),
        ('"dataset"', "dataset", "not valid JSON"),
    ],
)
def test_a_bad_manifest_is_bad_input(release, old, new, message):
    edited(release / "manifest.json", release / "manifest.json", (old, new))
    result = cli("verify", release)
    assert result.exit_code == 2
    assert message in result.stderr


@pytest.mark.parametrize("name", ["README.md", "data/main"])
def test_a_link_out_of_the_release_is_refused(release, tmp_path, name):
    (release / name).symlink_to((release / name).rename(tmp_path / "outside"))
    with pytest.raises(bioblind.InputError, match="leads out of the release"):
        bioblind.verify(release)
