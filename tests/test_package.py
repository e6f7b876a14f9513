import subprocess
import sys

import pytest

import bioblind
from bioblind._commands.demo import sample_of


def test_every_public_name_resolves():
    assert all(getattr(bioblind, name).__name__ == name for name in bioblind.__all__)


def test_the_command_line_starts_without_the_heavy_libraries():
    code = "import sys, bioblind._cli; print(*{'polars', 'pydantic', 'numpy', 'datasets'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b""


def test_a_build_loads_none_of_the_slowest_libraries(tmp_path):
    code = """
import sys, bioblind
from bioblind._commands.demo import sample_of

for dataset in ("genage", "go"):
    bioblind.build(dataset, dataset, snapshot=sample_of(dataset))
print(*{"sklearn", "scipy.stats", "great_expectations"} & set(sys.modules))
"""
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True, cwd=tmp_path).stdout
    assert loaded.strip() == b""


@pytest.mark.parametrize("dataset", ["genage", "clinvar", "go"])
def test_the_command_line_builds_the_same_rows_without_loading_pandas(dataset, tmp_path):
    code = """
import atexit, sys
from bioblind._cli import main

atexit.register(lambda: print("pandas" in sys.modules))
main()
"""
    arguments = ["build", dataset, "--snapshot", sample_of(dataset), "--out", tmp_path / "theirs"]
    printed = subprocess.run(
        [sys.executable, "-c", code, *arguments], capture_output=True, check=True, text=True
    ).stdout
    assert bioblind.build(dataset, tmp_path / "ours", snapshot=sample_of(dataset)).digest in printed
    assert printed.endswith("False\n")


def test_a_build_leaves_the_process_as_it_found_it(tmp_path):
    code = """
import csv, gc, os, sys
import great_expectations as gx
from great_expectations.execution_engine import pandas_execution_engine as engine
import bioblind
from bioblind._commands.demo import sample_of

def settings():
    context = gx.data_context.project_manager.get_current_project()
    ours = {name: value for name, value in os.environ.items() if name.startswith("GX")}
    return sys.getswitchinterval(), gc.isenabled(), csv.field_size_limit(), engine.HASH_THRESHOLD, id(context), ours

gx.get_context(mode="ephemeral")
before = settings()
bioblind.build("genage", "out", snapshot=sample_of("genage"))
assert settings() == before
"""
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True).stderr == b""
