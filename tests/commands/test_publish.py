import copy
import json
import shutil

import polars as pl
import pytest
from datasets import load_dataset

import bioblind
from tests.servers.hub import Hub
from tests.support import GENAGE_SAMPLE, cli, contents, data_file, manifest, rows


@pytest.fixture
def repo(request):
    return f"lab/{request.node.name[5:45].replace('[', '-').strip('_]-')}"


@pytest.fixture(scope="module")
def smaller(tmp_path_factory):
    """A release of anti-longevity genes only, which has no split `matched`."""
    folder = tmp_path_factory.mktemp("smaller")
    lines = (GENAGE_SAMPLE / "genage_models.csv").read_text().splitlines()
    (folder / "table.csv").write_text("\n".join(line for line in lines if "Pro-" not in line))
    sources = {"genage": folder / "table.csv"}
    return bioblind.build("genage", folder / "release", snapshot=GENAGE_SAMPLE, sources=sources, version="2.0.0").path


def assert_serves(repo, tag, release):
    loaded = load_dataset(repo, "counterfactual", revision=tag)
    assert list(loaded) == list(manifest(release)["configs"]["counterfactual"]["splits"])
    for split in loaded:
        assert loaded[split].to_list() == rows(release, "counterfactual", split).to_dicts()


def refusal(*arguments):
    result = cli("publish", *arguments)
    assert result.exit_code == 2
    return result.stderr


def test_both_tags_load_and_no_stale_file_remains(hub, repo, release, smaller):
    before = contents(release)
    bioblind.publish(release, repo)
    assert bioblind.publish(smaller, repo).bump == "major"
    assert_serves(repo, "v1.0.0", release)
    assert_serves(repo, "v2.0.0", smaller)
    stored = hub.repos[repo]
    assert set(stored.files()) == {".gitattributes", "manifest.json", *manifest(smaller)["files"]}
    assert (stored.private, len(stored.commits)) == (True, 3)
    assert f'load_dataset("{repo}", config, split="test", revision="v2.0.0")' in stored.files()["README.md"].decode()
    assert Hub.TOKEN.encode() not in b"".join(stored.files().values())
    assert contents(release) == before


def test_the_real_release_publishes(hub, repo, real_genage):
    bioblind.publish(real_genage, repo, public=True)
    assert_serves(repo, "v1.0.0", real_genage)
    assert not hub.repos[repo].private


def test_commands_take_a_published_release(hub, repo, release, tmp_path, monkeypatch):
    bioblind.publish(release, repo, version="1.4.0", with_snapshot=True)
    monkeypatch.setenv("BIOBLIND_CACHE", str(tmp_path / "an outsider's cache"))
    assert bioblind.verify(f"{repo}@1.4.0").passed
    assert bioblind.diff(f"{repo}@v1.4.0", release).bump == "none"
    assert (
        bioblind.load(f"{repo}@1.4.0", "main", "matched").to_list()
        == bioblind.load(release, "main", "matched").to_list()
    )
    assert bioblind.rebuild(f"{repo}@1.4.0", tmp_path / "rebuilt").passed
    assert "has no version v9.0.0" in cli("verify", f"{repo}@9.0.0").stderr
    assert "give its version" in cli("verify", repo).stderr


def test_publishing_twice_changes_nothing(hub, repo, release):
    bioblind.publish(release, repo)
    before = copy.deepcopy(hub.repos[repo])
    assert "already published" in cli("publish", release, repo).stdout
    assert hub.repos[repo] == before


def test_a_dry_run_only_reads(hub, repo, release, smaller):
    bioblind.publish(release, repo)
    hub.reset()
    [upload] = json.loads(cli("publish", smaller, repo, "--dry-run", "--json").stdout)["uploads"]
    assert data_file(release, "main", "matched").relative_to(release).as_posix() in upload["delete"]
    assert {request.method for request in hub.requests} <= {"GET", "HEAD"}


def test_a_cut_at_any_request_is_harmless_and_a_second_run_completes(hub, repo, release, smaller):
    bioblind.publish(release, repo)
    bioblind.publish(smaller, repo, dry_run=True)  # fills the client's cache, so that every run asks the same
    start = copy.deepcopy((hub.repos[repo], hub.blobs))
    hub.reset()
    bioblind.publish(smaller, repo)
    requests, finished = hub.requests, hub.repos[repo].files("v2.0.0")
    # Reading back is many requests of one kind, which change nothing. Its first and last stand for the others.
    reads_back = [n for n, request in enumerate(requests) if "/resolve/" in request.path][-30:][2:-2]
    cuts = [(n, False) for n in range(len(requests)) if n not in reads_back]
    for cut in cuts + [
        (n, True) for n, request in enumerate(requests) if "/commit/" in request.path or "/tag/" in request.path
    ]:
        hub.repos[repo], hub.blobs = copy.deepcopy(start)
        hub.reset(*cut)
        with pytest.raises(bioblind.InputError):
            bioblind.publish(smaller, repo)
        stored = hub.repos[repo]
        assert stored.files("v1.0.0") == start[0].files("v1.0.0")
        assert stored.files() in (start[0].files(), finished)
        hub.reset()
        bioblind.publish(smaller, repo)
        assert (stored.files("v2.0.0"), len(stored.commits)) == (finished, 3)


def test_no_token_and_a_refused_token(hub, repo, release, monkeypatch):
    monkeypatch.delenv("HF_TOKEN")
    assert "no Hugging Face token" in refusal(release, repo)
    monkeypatch.setenv("HF_TOKEN", "hf_wrong")
    message = refusal(release, repo)
    assert "refused the token" in message
    assert "hf_wrong" not in message


def test_a_taken_tag_and_an_understated_version(hub, repo, release, smaller):
    bioblind.publish(release, repo, version="1.2.0")
    before = copy.deepcopy(hub.repos[repo])
    assert "v1.2.0 of " + repo + " is taken" in refusal(smaller, repo, "--version", "1.2.0")
    assert "is major. Give --version 2.0.0" in refusal(smaller, repo, "--version", "1.3.0")
    assert "Give --version 1.2.1" in refusal(release, repo, "--version", "1.1.0")
    assert hub.repos[repo] == before


def test_an_edited_release_is_not_published(hub, repo, release):
    data_file(release, "main").write_bytes(b"")
    assert cli("publish", release, repo).exit_code == 1
    assert hub.requests == []


def test_a_bad_upload_is_not_tagged(hub, repo, release, monkeypatch):
    class Garbling(dict):
        def __setitem__(self, oid, content):
            super().__setitem__(oid, content[::-1])

    monkeypatch.setattr(hub, "blobs", Garbling())
    with pytest.raises(bioblind.CheckError, match="does not hold what was sent"):
        bioblind.publish(release, repo)
    assert list(hub.repos[repo].refs) == ["main"]


def test_someone_else_s_dataset_is_left_alone(hub, repo, release):
    hub.create({"organization": "lab", "name": repo[4:]})
    hub.repos[repo].commit({"data/train.csv": b""})
    assert "holds data/train.csv and is not a release" in refusal(release, repo)


def test_a_key_repository_gets_all_that_reveals_labels(hub, repo, release, smaller, monkeypatch):
    key_repo = f"{repo}-key"
    bioblind.publish(release, repo, public=True, key_repo=key_repo, with_snapshot=True)
    questions = [data_file(release, name).relative_to(release).as_posix() for name in manifest(release)["configs"]][:-1]
    public, private = hub.repos[repo].files(), hub.repos[key_repo].files()
    assert set(public) == {".gitattributes", "LICENSE", "README.md", "croissant.json", "manifest.json", *questions}
    assert hub.repos[key_repo].private
    assert {"qc/dropped.parquet", "qc/report.html", "snapshot/snapshot.toml"} <= set(private)
    assert manifest(release)["key_digest"] in public["README.md"].decode()
    assert "can still be looked up upstream" in public["README.md"].decode()
    assert "label" in bioblind.load(f"{repo}@1.0.0", "main", "matched").column_names
    assert f"Give --key-repo {key_repo} again" in refusal(smaller, repo)
    assert "is public, so it cannot hold the key" in refusal(smaller, "lab/other", "--key-repo", repo)

    monkeypatch.delenv("HF_TOKEN")
    assert list(load_dataset(repo, "main", revision="v1.0.0")) == ["test"]
    assert bioblind.verify(f"{repo}@1.0.0").passed
    with pytest.raises(bioblind.InputError, match="is in a private repository"):
        bioblind.load(f"{repo}@1.0.0", "main", "test")


def test_a_cut_before_the_tag_does_not_let_the_key_follow(hub, repo, release):
    bioblind.publish(release, repo, key_repo=f"{repo}-key")
    del hub.repos[repo].refs["v1.0.0"]
    assert f"Give --key-repo {repo}-key again" in refusal(release, repo)
    assert not any("answers" in name for name in hub.repos[repo].files())


def test_a_reviewer_s_note_stays_with_the_key(hub, repo, release, tmp_path):
    bioblind.spotcheck_export(release, tmp_path / "sheet.csv")
    verdict = {"verdict": "accepted", "reviewer": "Tester", "note": "Truly anti-longevity"}
    sheet = pl.read_csv(tmp_path / "sheet.csv", infer_schema=False).head(1)
    sheet.with_columns(pl.lit(text).alias(name) for name, text in verdict.items()).write_csv(tmp_path / "sheet.csv")
    bioblind.spotcheck_import(release, tmp_path / "sheet.csv")
    bioblind.publish(release, repo, key_repo=f"{repo}-key")
    assert b"Truly" in hub.repos[f"{repo}-key"].files()["README.md"]
    assert b"Truly" not in b"".join(hub.repos[repo].files().values())


def test_a_key_repository_is_refused_after_a_version_with_the_key(hub, repo, release, smaller):
    bioblind.publish(release, repo)
    hub.reset()
    message = refusal(smaller, repo, "--public", "--key-repo", f"{repo}-key")
    assert "already holds the key: refs/tags/v1.0.0 has data/answers/" in message
    assert "settings" not in message
    assert {request.method for request in hub.requests} == {"GET"}


@pytest.mark.parametrize(
    ("ref", "file"),
    [
        ("main", "data/answers/test-0.parquet"),
        ("draft-tag", "qc/originals.parquet"),
        ("refs/heads/draft", "snapshot/0/genes.csv"),
        ("refs/pr/1", "data/main/matched-0.parquet"),
        ("refs/convert/parquet", "answers/test/0000.parquet"),
    ],
)
def test_a_key_deep_in_any_history_is_found(hub, release, monkeypatch, ref, file):
    repo = f"lab/history-{ref.replace('/', '-')}"
    monkeypatch.setattr(hub, "COMMITS_PER_PAGE", 2)
    hub.create({"organization": "lab", "name": repo[4:]})
    exposing = hub.repos[repo].commit({file: b""}, ref)
    for _ in range(3):
        hub.repos[repo].commit({"README.md": b""}, ref)
    assert f"the commit {exposing[:12]} has {file}" in refusal(release, repo, "--key-repo", f"{repo}-key", "--dry-run")


def test_versions_that_all_withhold_the_key_follow_each_other(hub, repo, release, smaller):
    bioblind.publish(release, repo, key_repo=f"{repo}-key")
    assert bioblind.publish(smaller, repo, key_repo=f"{repo}-key").previous_version == "1.0.0"


def test_with_snapshot_asks_for_sources_that_have_moved(hub, repo, tmp_path, monkeypatch):
    monkeypatch.setenv("BIOBLIND_CACHE", str(tmp_path / "cache"))
    snapshot = shutil.copytree(GENAGE_SAMPLE, tmp_path / "snapshot")
    release = bioblind.build("genage", tmp_path / "release", snapshot=snapshot).path
    moved = snapshot.rename(tmp_path / "moved")
    assert "with --snapshot" in refusal(release, repo, "--with-snapshot")
    assert cli("publish", release, repo, "--with-snapshot", "--snapshot", moved).exit_code == 0
