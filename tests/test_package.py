import os
import subprocess
import sys
from inspect import isclass, isfunction

import pytest

import bioblind
from bioblind import authoring
from tests.support import in_own_process


def test_every_public_name_resolves():
    assert all(getattr(bioblind, name).__name__ == name for name in bioblind.__all__)


def test_the_command_line_starts_without_the_heavy_libraries():
    code = "import sys, bioblind._cli; print(*{'polars', 'pydantic', 'numpy', 'datasets'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b""


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_build_starts_no_process_and_is_not_upset_by_a_print_at_start_up(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\n"
        "print('starting')\n"
        "sys.addaudithook(lambda event, args: event == 'subprocess.Popen' and print('spawned', args[0]))\n"
    )
    arguments = ["build", "cell-mixtures", "--out", tmp_path / "out"]
    done = in_own_process(*arguments, env={**os.environ, "PYTHONPATH": str(tmp_path)}, timeout=120)
    assert (done.returncode, done.stdout.count("starting")) == (0, 1)
    assert f"spawned {sys.executable}" not in done.stdout


def test_every_name_of_authoring_has_a_docstring():
    undocumented = [
        name
        for name in authoring.__all__
        if (isclass(value := getattr(authoring, name)) or isfunction(value))
        and (not vars(value).get("__doc__", value.__doc__) or value.__doc__.startswith(f"{name}("))
    ]
    assert undocumented == []
