import json

import pytest

from bioblind.builders import DATASETS
from tests.support import cli


@pytest.mark.slow
def test_the_demo_is_quiet_and_ends_with_a_scorecard_and_a_command(tmp_path):
    result = cli("demo", "--out", tmp_path)
    assert (result.exit_code, "Warning" in result.stderr) == (0, False)
    assert len(result.stdout.splitlines()) < 25
    assert result.stdout.splitlines()[-1].split()[:2] == ["bioblind", "run"]
    assert all((tmp_path / name / "qc/report.html").exists() for name in DATASETS)
    models = json.loads((tmp_path / "scores/comparison.json").read_text())["models"]
    reasoner, memoriser = (models[name]["clean"] for name in ("reasoner", "memoriser"))
    assert reasoner["accuracy"] > reasoner["baseline"] > memoriser["accuracy"] == 0
    assert memoriser["on_public_labels"] > reasoner["on_public_labels"]
