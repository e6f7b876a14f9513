"""Helpers for the tests. All the data that tests write is synthetic."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from typer.testing import CliRunner

from bioblind._cli import app
from bioblind._commands.demo import sample_of
from bioblind._evaluation.probes.key import Key
from bioblind._release.reader import Release

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
GENAGE_SAMPLE = sample_of("genage")
BLINDED = ("counterfactual", "counterfactual_strict", "counterfactual_swapped")


def cli(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def in_own_process(*arguments, **options):
    command = [sys.executable, "-m", "bioblind", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **options)


def program(name):
    if not (path := shutil.which(name)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path


def manifest(release):
    return json.loads((release / "manifest.json").read_text())


def report(release):
    return json.loads((release / "qc/report.json").read_text())


def report_text(release):
    """The words of the report's page, with single spaces between them."""
    return " ".join(re.sub(r"<[^>]*>", " ", (release / "qc/report.html").read_text()).split())


def data_file(release, config, split="test"):
    return release / manifest(release)["configs"][config]["splits"][split]["path"]


def rows(release, config, split="test"):
    return pl.read_parquet(data_file(release, config, split))


def keyed(release, config, split="test"):
    """A config's rows beside the key's, whose clashing columns end in `_key`."""
    return rows(release, config, split).join(rows(release, "answers", split), on="item_id", suffix="_key")


def dropped(release):
    return pl.read_parquet(release / "qc/dropped.parquet")


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def edited(source, target, *replacements):
    """Write a copy of a text file with each (old, new) replaced."""
    text = source.read_text()
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    target.write_text(text)
    return target


def crowd_sizes(release):
    return keyed(release, "counterfactual_coarse").group_by("prompt").agg(pl.col("group").n_unique())["group"]


def probe_key(release):
    return Key(rows(release, "answers"), Release.open(release).manifest.task.probe)
