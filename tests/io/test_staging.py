import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import bioblind
from bioblind._io import writing as _staging
from bioblind._io.writing import staged_files
from bioblind._pipeline import run_pipeline
from bioblind._release.folder import staged_release
from tests.support import GENAGE_SAMPLE, cli, contents

STOPS_WHILE_WRITING = """
import os, sys
from bioblind import _cli
from bioblind import _pipeline
number = int(sys.argv.pop(1))
_pipeline.freeze = lambda *given: ((given[-1] / "half").write_text("written"), os.kill(os.getpid(), number))
_cli.main()
"""


def names_in(folder):
    return [path.name for path in folder.iterdir()]


def build(out, version="2.0.0"):
    return bioblind.build("genage", out, snapshot=GENAGE_SAMPLE, version=version)


@pytest.mark.parametrize(("signal", "cleans_up"), [(9, False), (15, True), (2, True)])
@pytest.mark.slow
def test_a_stopped_build_leaves_the_earlier_release(release, signal, cleans_up):
    before = contents(release)
    arguments = [str(signal), "build", "genage", "--snapshot", GENAGE_SAMPLE, "--out", release]
    done = subprocess.run([sys.executable, "-c", STOPS_WHILE_WRITING, *arguments], capture_output=True)
    assert done.returncode in (-signal, 128 + signal)
    assert b"Traceback" not in done.stderr
    assert contents(release) == before
    assert (names_in(release.parent) == ["release"]) == cleans_up
    build(release)
    assert names_in(release.parent) == ["release"]


def test_a_build_does_not_disturb_another_that_is_running(release):
    with staged_release(release, "genage") as running:
        (running / "mine").write_text("")
        build(release)
    assert names_in(release) == ["mine"]


@pytest.mark.slow
def test_two_builds_into_one_folder_leave_one_whole_release(release):
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda number: build(release, f"{number}.0.0"), (2, 3)))
    verified = bioblind.verify(release)
    assert (verified.passed, verified.version in ("2.0.0", "3.0.0")) == (True, True)
    assert names_in(release.parent) == ["release"]


@pytest.mark.parametrize("name", ["dropped.parquet", "report.html"])
@pytest.mark.slow
def test_a_full_disk_leaves_the_earlier_release(release, monkeypatch, name):
    def run_out_of_space(dataset, inputs, edition, folders):
        (folders["published"] / "qc").mkdir()
        (folders["published"] / "qc" / name).symlink_to("/dev/full")
        return run_pipeline(dataset, inputs, edition, folders)

    before = contents(release)
    monkeypatch.setattr("bioblind._commands.build.run_pipeline", run_out_of_space)
    result = cli("build", "genage", "--snapshot", GENAGE_SAMPLE, "--out", release, "--version", "2.0.0")
    assert (result.exit_code, "No space left on device. Earlier output" in result.stderr) == (2, True)
    assert (contents(release), names_in(release.parent)) == (before, ["release"])


def test_replacing_works_without_an_atomic_exchange(release, monkeypatch):
    monkeypatch.setattr(_staging, "_exchange", lambda *_: False)
    build(release)
    assert bioblind.verify(release).version == "2.0.0"


def test_a_kill_between_two_renames_is_undone_by_the_next_build(release):
    before = contents(release)
    workspace = release.parent / ".release.unfinished-x"
    (workspace / "new").mkdir(parents=True)
    release.rename(workspace / "old")
    with pytest.raises(KeyError), staged_release(release, "genage"):
        raise KeyError
    assert contents(release) == before


@pytest.mark.parametrize("name", ["notes.txt", "manifest.json"])
def test_a_folder_that_is_no_release_is_left_alone(tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(bioblind.InputError, match="not a release"):
        build(tmp_path)
    assert names_in(tmp_path) == [name]


def test_a_person_s_file_in_a_release_is_never_lost(release):
    (release / ".DS_Store").write_text("")
    (release / "qc/my review.xlsx").write_text("verdicts")
    with pytest.raises(bioblind.InputError, match=r"release: qc/my review\.xlsx\."):
        build(release)
    assert (release / "qc/my review.xlsx").exists()


def test_a_link_to_a_release_stays_a_link(release, tmp_path):
    (tmp_path / "latest").symlink_to(release)
    build(tmp_path / "latest")
    assert (tmp_path / "latest").is_symlink()
    assert bioblind.verify(release).version == "2.0.0"


def test_what_a_killed_command_left_among_its_files_is_cleared_by_the_next(tmp_path):
    killed = "import os, sys, pathlib; from bioblind._io.writing import staged_files\n"
    killed += "with staged_files(pathlib.Path(sys.argv[1])): os.kill(os.getpid(), 9)"
    subprocess.run([sys.executable, "-c", killed, tmp_path])
    assert len(names_in(tmp_path)) == 1
    with staged_files(tmp_path) as folder:
        (folder / "scores.json").write_text("{}")
    assert names_in(tmp_path) == ["scores.json"]
