import json
import shutil

import pytest

from tests.support import GENAGE_SAMPLE, cli, edited, manifest


def test_json_is_alone_on_stdout(tmp_path):
    result = cli("build", "genage", "--snapshot", GENAGE_SAMPLE, "--out", tmp_path, "--version", "v2.1.0", "--json")
    summary = json.loads(result.stdout)
    assert (summary["version"], summary["digest"]) == ("2.1.0", manifest(tmp_path)["digest"])
    assert "Scanning" in result.stderr


@pytest.fixture
def snapshot(tmp_path):
    return shutil.copytree(GENAGE_SAMPLE, tmp_path / "snapshot")


def refusal(snapshot, *arguments):
    out = snapshot.parent / "out"
    result = cli("build", "genage", "--snapshot", snapshot, "--out", out, "--json", *arguments)
    assert result.exit_code == 2
    assert not out.exists()
    message = json.loads(result.stdout)["error"]
    assert message in result.stderr
    return message


def test_a_missing_file_is_named(snapshot):
    (snapshot / "gene_records.jsonl").unlink()
    assert "gene_records.jsonl: no such file" in refusal(snapshot)


def test_a_changed_file_is_named_with_both_hashes(snapshot):
    (snapshot / "go-basic.obo").write_text("")
    assert "go-basic.obo: the snapshot pins SHA-256" in refusal(snapshot)
    assert "but the file has e3b0c442" in refusal(snapshot)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("sha256 =", "# sha256 =", "source.1.sha256 is missing"),
        ("released =", "date =", "source.1.date is not a known key"),
        ("[[source]]", "[[source]", "expected TOML"),
        ('role = "genage"', 'role = "other"', "--source genage=FILE"),
        ('role = "gene_records"', 'role = "other"', "gene_records, or both gene_info and gene2go"),
    ],
)
def test_a_bad_snapshot_file(snapshot, old, new, message):
    edited(snapshot / "snapshot.toml", snapshot / "snapshot.toml", (old, new))
    assert message in refusal(snapshot)


@pytest.mark.parametrize(
    ("role", "file", "old", "new", "message"),
    [
        (
            "genage",
            "genage_models.csv",
            "Unclear",
            "[red]Maybe",
            "line 9: found '[red]Maybe', expected one of",
        ),
        (
            "genage",
            "genage_models.csv",
            ",FZZ2,",
            ",1-Oct,",
            "line 17: found '1-Oct', expected a gene symbol",
        ),
        ("genage", "genage_models.csv", "900002,", "900001,", "line 3: found '900001', expected a GenAge ID"),
        ("genage", "genage_models.csv", "990000002", "9.9E+08", "line 3: found '9.9E+08', expected a whole"),
        ("genage", "genage_models.csv", ",990000", ",880000", "No rows are left of the 36 that were read"),
        ("gene_records", "gene_records.jsonl", '"gene_id": 990000002', '"id": 2', "line 2: expected a gene"),
        ("gene_records", "gene_records.jsonl", "990000002", "990000001", "990000001 has several records"),
        ("ontology", "go-basic.obo", "[Term]", "Term", "expected an ontology in OBO format"),
        ("ontology", "go-basic.obo", '"SAQF" EXACT', "SAQF", "not valid OBO"),
    ],
)
def test_a_bad_source(snapshot, role, file, old, new, message):
    source = edited(snapshot / file, snapshot.parent / file, (old, new))
    assert message in refusal(snapshot, "--source", f"{role}={source}")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--source", "genage"], "Expected --source ROLE=FILE"),
        (["--source", "genes=x.csv"], "Unknown source role 'genes'"),
        (["--version", "1.0"], "Expected a version such as 1.0.0"),
        (["--min-stars", "3"], "genage has no option 'min_stars'"),
        (["--policy", "absent.toml"], "absent.toml: cannot be read"),
    ],
)
def test_bad_usage(snapshot, arguments, message):
    assert message in refusal(snapshot, *arguments)


def test_a_misspelt_policy_key_is_refused(snapshot):
    (snapshot / "policy.toml").write_text('[label_language]\nterms = ["aging"]\nprotect = ["x"]\n')
    assert "label_language.protect is not a known key" in refusal(snapshot, "--policy", snapshot / "policy.toml")


def test_a_misspelt_role_is_not_ignored_silently(snapshot):
    edited(snapshot / "snapshot.toml", snapshot / "snapshot.toml", ('"ontology"', '"Ontology"'))
    result = cli("build", "genage", "--snapshot", snapshot, "--out", snapshot.parent / "out")
    assert "does not read the snapshot's roles 'Ontology'" in result.stderr


def test_a_build_leaves_another_dataset_s_release_alone(release):
    result = cli("build", "cell-mixtures", "--out", release)
    assert (result.exit_code, manifest(release)["dataset"]) == (2, "genage")
    assert "holds a release of genage, not of cell-mixtures" in result.stderr
