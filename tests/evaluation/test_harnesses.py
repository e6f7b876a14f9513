"""Inspect with its mock model and lm-eval with its dummy one. The grades on the sheet are the test's own."""

import csv
import json
from functools import partialmethod
from itertools import count

import polars as pl
import pytest

import bioblind
from tests.support import cli, keyed, manifest

GRADES = {"correctness": "correct", "mechanism": "plausible", "reasoning_quality": "4", "failure_mode": "correct"}


def mock(reply):
    from inspect_ai.model import ModelUsage, get_model

    def generate(messages, tools, tool_choice, config):
        output = reply(messages[-1].text, tools, tool_choice, config)
        output.usage = ModelUsage()  # otherwise the mock downloads a tokenizer
        return output

    return get_model("mockllm/model", custom_outputs=generate, memoize=False)


def inspected(model, folder, arguments, **options):
    from inspect_ai import eval

    (log,) = eval("bioblind/release", model, task_args=arguments, log_dir=str(folder), display="none", **options)
    assert log.status == "success", log.error
    return log


@pytest.fixture(scope="module", autouse=True)
def _inspect_home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("inspect")))
        yield


@pytest.fixture(scope="module")
def genage_log(built, tmp_path_factory):
    """The solver knows each gene by its name, and otherwise guesses. The advisor fails on the worms."""
    from inspect_ai.model import ModelOutput

    known = dict(keyed(built("genage"), "main")["prompt", "label"].rows())

    def solver(prompt, tools, tool_choice, config):
        assert (tool_choice.name, config.temperature) == (tools[0].name, 0)
        assert len(tools[0].parameters.properties["mechanism"].enum) == 14
        reply = {"answer": known.get(prompt, "unclear"), "confidence": 0.8, "mechanism": "other", "reasoning": "=1+1"}
        return ModelOutput.for_tool_call("mock", tools[0].name, reply)

    def advisor(prompt, tools, *_):
        assert "<label>" in prompt
        if "Organism: Caenorhabditis" in prompt:
            raise RuntimeError("the provider is down")
        wrong = {"correctness": "incorrect", "failure_mode": "overhedged", "reasoning_quality": "2"}
        return ModelOutput.for_tool_call("mock", tools[0].name, GRADES | (wrong if "GENE-X" in prompt else {}))

    folder = tmp_path_factory.mktemp("logs")
    arguments = {"release": str(built("genage")), "split": "matched", "tool": True, "advisor": mock(advisor)}
    inspected(mock(solver), folder, arguments, epochs=2)
    return folder


@pytest.mark.slow
def test_score_reads_inspect_s_solver_and_advisor(built, genage_log):
    result = bioblind.score(built("genage"), genage_log)
    main, (run,) = result.configs["main"], result.runs
    worms = 2 * keyed(built("genage"), "main", "matched").filter(organism="Caenorhabditis elegans").height
    assert (result.split, main["runs"], main["missing"], main["accuracy"]) == ("matched", 2, 0, 1)
    assert result.gaps["counterfactual"]["gap"] == 1
    assert main["advisor"]["ungraded"] == worms > 0
    assert main["advisor"]["failure_mode"]["correct"] == main["n"] - worms
    assert run["digest"] == manifest(built("genage"))["digest"]
    hashes = [*run["prompt_sha256"].values(), run["tool_sha256"], run["advisor"]["prompt_sha256"]]
    assert list(map(len, hashes)) == [64] * 4


def test_a_sheet_without_the_advisor_s_grades_gives_its_kappa(built, genage_log, tmp_path):
    sheet = tmp_path / "sheet.csv"
    assert cli("spotcheck", "export", built("genage"), "--advisor-log", genage_log, "--out", sheet).exit_code == 0
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert {row[name] for row in rows for name in GRADES} == {""}
    for row in rows:
        row |= GRADES | {"correctness": "Incorrect" if "GENE-X" in row["entry"] else "correct"}
    with sheet.open("w", newline="") as file:
        csv.writer(file, delimiter=";").writerows([rows[0], *(row.values() for row in rows)])
    result = cli("score", built("genage"), genage_log, "--advisor-sheet", sheet, "--out", tmp_path, "--json")
    kappas = {name: found["kappa"] for name, found in json.loads(result.stdout)["advisor_agreement"].items()}
    assert kappas == {"correctness": 1, "mechanism": None, "reasoning_quality": 0, "failure_mode": 0}


@pytest.mark.parametrize(("dataset", "form"), [("clinvar", "json"), ("go", "eval"), ("cell-mixtures", "eval")])
def test_every_question_dataset_has_an_inspect_task(built, tmp_path, dataset, form):
    from inspect_ai.model import ModelOutput

    known = dict(keyed(built(dataset), "main")["prompt", "label"].rows())

    def solver(prompt, *_):
        reply = {"answer": known[prompt], "verdict": known[prompt], "standardized_change_percent": None}
        return ModelOutput.from_content("mock", json.dumps(reply))

    arguments = {"release": str(built(dataset)), "configs": "main"}
    log = inspected(mock(solver), tmp_path, arguments, limit=3, log_format=form)
    main = bioblind.score(built(dataset), log.location).configs["main"]
    assert (main["n"], main["accuracy"], log.results.scores[0].metrics["main"].value) == (3, 1, 1)


@pytest.mark.parametrize("shots", [0, 2])
def test_score_reads_lm_eval_s_logs(built, tmp_path, monkeypatch, shots):
    from lm_eval.__main__ import cli_evaluate
    from lm_eval.tasks import TaskManager

    # Indexing the harness's own thousands of tasks would take most of the time.
    monkeypatch.setattr(TaskManager, "__init__", partialmethod(TaskManager.__init__, include_defaults=False))
    tasks = bioblind.lm_eval_tasks(built("genage"), tmp_path / "tasks [1]", split="matched")
    options = ["--tasks", ",".join(tasks.tasks[:2]), "--include_path", tasks.path, "--output_path", tmp_path / "runs"]
    options += ["--num_fewshot", shots]
    monkeypatch.setattr("sys.argv", ["lm_eval", "--model", "dummy", "--log_samples", *map(str, options)])
    cli_evaluate()

    result = bioblind.score(built("genage"), tmp_path / "runs")
    theirs = json.loads(next(tmp_path.rglob("results_*.json")).read_text())["results"]
    assert (result.split, list(result.gaps)) == ("matched", ["counterfactual"])
    for config, figures in result.configs.items():
        assert figures["accuracy"] == pytest.approx(theirs[f"bioblind_genage_{config}"]["acc,none"])
    assert {run["digest"] for run in result.runs} == {manifest(built("genage"))["digest"]}
    assert {run["shots"] for run in result.runs} == {shots}
    assert ("shown 2 labelled items" in result.recall["reason"]) == bool(shots)
    sample = json.loads(next(tmp_path.rglob("samples_*")).read_text().splitlines()[0])
    assert sample["arguments"]["gen_args_0"]["arg_0"].endswith('\n\n{"answer": "')


@pytest.mark.parametrize("form", ["eval", "json"])
def test_a_failed_log_and_its_retry_score_as_a_file_of_the_same_replies(built, tmp_path, form):
    from inspect_ai import eval_set
    from inspect_ai.model import ModelOutput

    items, calls = keyed(built("genage"), "main"), count()
    forms = ["<think>unclear</think>{}", "unclear</think>\n{}", "<think>{}", "**{}**", ""]
    replies = {
        prompt: forms[at % 5].format(label) for at, (prompt, label) in enumerate(items["prompt", "label"].rows())
    }

    def solver(prompt, *_):
        if next(calls) == 10:
            raise RuntimeError("the provider is down")
        return ModelOutput.from_content("mock", replies[prompt])

    options = {"retry_wait": 0.001, "retry_cleanup": False, "max_samples": 1, "display": "none", "log_format": form}
    arguments = {"release": str(built("genage")), "configs": "main"}
    assert eval_set("bioblind/release", str(tmp_path / "logs"), model=mock(solver), task_args=arguments, **options)[0]
    items.select("id", response=pl.col("prompt").replace_strict(replies)).write_ndjson(tmp_path / "replies.jsonl")
    logged, filed = (bioblind.score(built("genage"), tmp_path / name) for name in ("logs", "replies.jsonl"))
    assert len(logged.runs) == 2
    for figures in ("accuracy", "confusion"):
        assert logged.configs["main"][figures] == filed.configs["main"][figures]
        assert logged.extracted["configs"]["main"][figures] == filed.extracted["configs"]["main"][figures]
