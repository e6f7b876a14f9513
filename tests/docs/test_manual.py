"""The wheel, and the manual's commands as a reader would run them on it, outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path

import pytest

import bioblind
from bioblind import authoring
from bioblind.builders import DATASETS
from tests.dated import write_releases
from tests.servers.chat import Chat
from tests.support import ROOT, rows, sample_of

FOLDERS = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["package-dir"]
SITE = Path(f".venv/lib/python{sysconfig.get_python_version()}/site-packages")


class Undecided(Chat):
    def reply_of(self, model, prompt):
        return "uncertain", "stop"


def run(command, folder):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHONPATH", "MAKE"))}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def blocks(page):
    """Each fenced block's language, title and text."""
    return re.findall(r'^```(\w+)(?: title="(.*?)")?\n(.*?)^```', (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A folder whose .venv has the wheel. It borrows this environment's libraries, but not its bioblind."""
    source, home = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("home")
    for folder in FOLDERS.values():
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, source)
    pip, offline = [sys.executable, "-m", "pip", "--disable-pip-version-check"], ["--no-index", "--no-deps"]
    run([*pip, "wheel", *offline, "--no-build-isolation", "."], source)
    venv.create(home / ".venv", symlinks=True)
    run([*pip, "--python", home / ".venv/bin/python", "install", *offline, *source.glob("*.whl")], home)
    (home / SITE / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    return home


@pytest.mark.slow
def test_the_wheel_holds_every_file_under_one_name(home):
    for package, folder in FOLDERS.items():
        for file in (ROOT / folder).rglob("*"):
            if "__pycache__" not in file.parts:
                assert (home / SITE / package.replace(".", "/") / file.relative_to(ROOT / folder)).exists()
    code = "from importlib.util import find_spec as f; print(f('qc'), f('cards'), f('bioblind').origin)"
    assert run([".venv/bin/python", "-c", code], home).split() == [
        "None",
        "None",
        str(home / SITE / "bioblind/__init__.py"),
    ]


def write_titled_blocks(page, folder):
    for _, title, text in blocks(page):
        if title:
            (folder / title).write_text(text)


@pytest.fixture(scope="module")
def readme_output(home):
    """What the README's commands print, with the sample for the network and a stand-in for the model."""
    write_titled_blocks("README.md", home)
    script = "".join(text for language, _, text in blocks("README.md") if language == "sh")
    script = re.sub(r"pip install .*", "source .venv/bin/activate", script)
    script = script.replace("# fetches its sources", f"--snapshot {sample_of('clingen')}")
    chat = Undecided({})
    script = script.replace("openai/gpt-6-luna", f"openai-api/local/undecided --base-url {chat.url}")
    try:
        return run(["bash", "-ec", f"export XDG_DATA_HOME={home}/inspect\n{script}"], home)
    finally:
        chat.stop()


@pytest.mark.slow
def test_the_readme_s_commands(home, readme_output):
    assert all((home / f"out/demo/{dataset}/qc/report.html").exists() for dataset in DATASETS)
    assert "Clean score: 0.0%" in (home / "out/run/scorecard.md").read_text()
    [loading] = [text for language, _, text in blocks("README.md") if language == "python"]
    assert run([".venv/bin/python", "-c", f"{loading}print(len(questions))"], home) == "170\n"
    assert bioblind.verify(home / "out/essential").passed
    assert "The raw table leaks" in readme_output


@pytest.mark.slow
@pytest.mark.usefixtures("readme_output")
def test_one_s_own_predictions_are_scored_as_their_page_says(home):
    write_titled_blocks("docs/evaluate.md", home)
    run([".venv/bin/python", "ask.py"], home)
    assert bioblind.score(home / "out/clingen", home / "replies.jsonl").clean["n"] == 85


@pytest.mark.slow
def test_one_build_for_each_dataset_and_one_run_give_the_scorecard(home, upstream, tmp_path):
    """The stand-in's files are of January 2000, and its archive lacks the month that is a year earlier."""
    sources, folder = write_releases(tmp_path), "/NCBI/pub/clinvar/tab_delimited"
    files = {
        f"{folder}/variant_summary.txt.gz": sources["variants"],
        f"{folder}/archive/variant_summary_1998-01.txt.gz": sources["earlier_variants"][0],
        f"{folder}/archive/variant_summary_1999-07.txt.gz": sources["earlier_variants"][2],
        "/EREPO/summary/classifications/download": sample_of("clingen") / "curations.txt",
        "/HGNC/tsv/tsv/hgnc_complete_set.txt": sample_of("clinvar") / "hgnc_complete_set.txt",
    }
    upstream.files = {path: file.read_bytes() for path, file in files.items()}
    chat = Undecided({})
    script = f"""
        export XDG_DATA_HOME={tmp_path} PATH={home}/.venv/bin:$PATH
        bioblind build clinvar --out clinvar 2>&1
        bioblind build clingen --out clingen
        bioblind run clinvar clingen --items 60 --cutoff 1997-12 --out run \\
            --model openai-api/local/undecided --base-url {chat.url}
    """
    try:
        printed = run(["bash", "-ec", script], tmp_path)
    finally:
        chat.stop()
    assert "The release of 12 months before is left out" in printed
    assert set(rows(tmp_path / "clinvar", "answers", "recent")["public_after"]) == {"1998-01", "1999-07"}
    card = (tmp_path / "run/scorecard.md").read_text()
    assert re.findall(r"\| (clinvar|clingen) \| ([\d.]+) ", card) == [("clinvar", "33.3"), ("clingen", "0.0")]
    assert all(part in card for part in ("(1997-12, as given)", "tokens of input", "bioblind " + bioblind.__version__))


@pytest.mark.slow
def test_a_dataset_of_one_file_is_verified_audited_and_scored_without_that_file(home, tmp_path):
    write_titled_blocks("docs/add-a-dataset.md", tmp_path)
    run([home / ".venv/bin/python", "toy.py"], tmp_path)
    (tmp_path / "toy.py").unlink()

    release = tmp_path / "out/toy"
    assert bioblind.verify(release).passed
    assert bioblind.audit(release, tmp_path / "audit").passed
    items = bioblind.load(release, "counterfactual").to_polars()
    assert sorted(items["text"]) == [
        "A [REDACTED] enzyme of the skin",
        "GENE-X binds calcium in the fin",
        "GENE-X is a [REDACTED] pigment of the tail",
    ]
    items.select("id", prediction="label").write_csv(tmp_path / "replies.csv")
    assert bioblind.score(release, tmp_path / "replies.csv").configs["counterfactual"]["accuracy"] == 1


@pytest.mark.slow
def test_a_copy_of_cellage_builds_outside_the_package(home, tmp_path):
    shutil.copy(ROOT / "builders/cellage/__init__.py", tmp_path / "my_cellage.py")
    shutil.copytree(ROOT / "builders/cellage/sample", tmp_path / "builders/cellage/sample")
    _, _, script = blocks("docs/add-a-dataset.md")[0]
    run([home / ".venv/bin/python", "-c", script], tmp_path)
    assert rows(tmp_path / "out/mine", "counterfactual_coarse").height == 44


def test_the_python_page_has_every_public_name():
    page = (ROOT / "docs/python.md").read_text()
    assert [name for name in (*bioblind.__all__, *authoring.__all__) if f"`{name}`" not in page] == []


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda page: page.name
)
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text()):
        assert (page.parent / file).exists()
        assert not anchor or f"#-{anchor}\n" in (page.parent / file).read_text().lower().replace(" ", "-")
