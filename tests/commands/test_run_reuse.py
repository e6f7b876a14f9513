"""When `run` reuses replies and results, what it records, and how it meets a provider's ways."""

import json
import os
import signal
import subprocess
import sys
from datetime import UTC, datetime

import pytest
from inspect_ai.log import read_eval_log, write_eval_log

import bioblind
from tests.servers import Reply
from tests.servers.chat import Chat
from tests.support import cli, keyed

MODEL = "openai-api/local/guesser"


@pytest.fixture
def chat(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "inspect"))
    server = Chat({})
    yield server
    server.stop()


@pytest.fixture
def ask(built, chat, tmp_path):
    def run(model=MODEL, **options):
        options = {"configs": ["main"], "items": 2, "base_url": chat.url, **options}
        result = bioblind.run(built("genage"), model, tmp_path / "run", **options)
        return result if options.get("dry_run") else result.models[model]

    return run


def bodies_sent_to(chat):
    bodies, answer = [], chat.answer
    chat.answer = lambda request: (bodies.append(json.loads(request.body)), answer(request))[1]
    return bodies


@pytest.mark.parametrize("variable", ["LOCAL_BASE_URL", "INSPECT_EVAL_MODEL_BASE_URL"])
def test_an_endpoint_in_the_environment_and_its_query_decide_what_is_reused(ask, chat, monkeypatch, variable):
    monkeypatch.setenv(variable, chat.url)
    ask(base_url=None)
    for ending, requests in [("/other", 2), ("?deployment=b", 2), ("?api_key=invented", 0)]:
        monkeypatch.setenv(variable, chat.url + ending)
        assert ask(base_url=None, dry_run=True).requests == requests


def test_a_dotenv_file_does_not_change_the_next_model_s_endpoint(ask, chat, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").write_text(f"OTHER_BASE_URL={chat.url}")
    ask()
    assert "OTHER_BASE_URL" not in os.environ


@pytest.mark.parametrize("by_argument", [False, True])
def test_a_checkpoint_that_was_retrained_in_place_is_asked_again(built, tmp_path, monkeypatch, by_argument):
    def likelihoods_of(_model, _arguments, prompts, _key, labels):
        return [{"likelihoods": dict.fromkeys(labels, -1.0)} for _ in prompts]

    monkeypatch.setattr("bioblind._evaluation.harnesses.backends.likelihoods_of", likelihoods_of)
    model, arguments = ("hf/base", {"peft": str(tmp_path)}) if by_argument else (f"hf/{tmp_path}", {})
    options = {"configs": ["main"], "items": 2, "likelihood": True, "model_args": arguments}
    (tmp_path / "model.safetensors").write_text("first")
    (scores,) = bioblind.run(built("genage"), model, tmp_path, **options).models.values()
    assert scores.runs[0]["date"]
    assert bioblind.run(built("genage"), model, tmp_path, dry_run=True, **options).requests == 0
    (tmp_path / "model.safetensors").write_text("later")
    assert bioblind.run(built("genage"), model, tmp_path, dry_run=True, **options).requests == 2


def test_what_was_served_is_recorded_and_a_change_of_it_needs_fresh(ask, chat, tmp_path):
    chat.serves, today = "snapshot-1", datetime.now(UTC).date().isoformat()
    (run,) = ask(repeats=1).runs
    assert (run["served_models"], run["input_tokens"], run["output_tokens"]) == (["snapshot-1"], 2, 2)
    assert run["date"] >= today
    chat.serves = "snapshot-2"
    with pytest.raises(bioblind.InputError, match=r"snapshot-1.*snapshot-2.*--fresh"):
        ask(repeats=2)
    assert ask(fresh=True, dry_run=True).requests == 2
    assert [run["served_models"] for run in ask(fresh=True).runs] == [["snapshot-2"]]
    assert [len(list(tmp_path.glob(f"run/{folder}/**/*.eval"))) for folder in ("logs", "replaced")] == [1, 2]


def test_a_second_dataset_s_results_go_into_a_folder_of_their_own(built, tmp_path):
    for dataset, folder in [("genage", ""), ("go", "go")] * 2:
        release, out = built(dataset), tmp_path / "run"
        assert bioblind.run(release, {"mine": str}, out, items=2).page == out / folder / "comparison.html"
        assert len(bioblind.compare(release, out / folder / "logs").models["mine"].runs) == 1
        replies = keyed(release, "main").select("id", prediction="label")
        assert bioblind.score(release, replies, out=tmp_path / "s").page == tmp_path / "s" / folder / "scores.html"


def test_ctrl_c_gives_no_traceback_and_the_run_resumes(built, chat, tmp_path):
    arguments = ["run", built("genage"), "--model", MODEL, "--base-url", chat.url, "--out", tmp_path / "run"]
    arguments += ["--items", 6, "--config", "main", "--max-connections", 1]
    chat.stalls_after = 3
    command = [sys.executable, "-m", "bioblind", *map(str, arguments)]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as first:
        assert chat.stalled.wait(200)
        first.send_signal(signal.SIGINT)
        stderr = first.communicate(timeout=100)[1]
    assert (first.returncode, "Traceback" in stderr, "To resume" in stderr) == (130, False, True), stderr
    chat.stalls_after = None
    assert cli(*arguments).exit_code == 0
    assert len(chat.finished) == 6


@pytest.mark.parametrize("items", [2, None])
def test_a_run_stops_if_its_first_replies_are_all_refused(ask, chat, items):
    options = {"items": items, "configs": None, "split": "test", "model_args": {"api_key": "none"}}
    answer, planned = chat.answer, ask("openai/gpt-6-luna", dry_run=True, **options).requests
    chat.answer = lambda _: Reply({"error": {"message": "No.", "code": "bio_policy"}}, 400)
    bodies = bodies_sent_to(chat)
    with pytest.raises(bioblind.InputError, match=r"refused all.*category: bio_policy"):
        ask("openai/gpt-6-luna", max_connections=2, **options)
    assert items or len(bodies) < 30 < planned
    chat.answer = answer
    assert ask("openai/gpt-6-luna", dry_run=True, **options).requests == planned


def test_a_refusal_after_earlier_replies_is_scored(ask, chat):
    ask(items=1)
    chat.reply_of = lambda *_: ("No.", "content_filter")
    assert ask().configs["main"]["unusable"]["refused"] == 1


@pytest.mark.parametrize(
    ("model", "options", "setting", "sent"),
    [
        ("together/maker/thinker", {}, "max_tokens", 16_384),
        ("together/maker/thinker", {"max_tokens": 99}, "max_tokens", 99),
        ("openai-api/local/gemini-3-pro", {}, "temperature", 1),
        ("openai-api/local/gemini-3-pro", {"temperature": 0}, "temperature", 0),
        ("openai-api/local/gemini-2.5-pro", {}, "temperature", 0),
    ],
)
def test_defaults_suit_the_model(ask, chat, model, options, setting, sent):
    bodies = bodies_sent_to(chat)
    ask(model, items=1, model_args={"api_key": "none"}, **options)
    assert bodies[0][setting] == sent


def test_a_reasoning_effort_that_was_dropped_is_not_recorded_as_sent(ask):
    scores = ask("openai/gpt-4o", reasoning_effort="high", model_args={"api_key": "none", "responses_api": False})
    assert (scores.runs[0]["reasoning_effort"], scores.runs[0]["requested_reasoning_effort"]) == (None, "high")
    assert any("no reasoning effort" in warning for warning in scores.warnings)


def test_a_local_model_s_reply_that_fills_the_limit_is_cut_off(ask, built, tmp_path):
    ask(max_tokens=1)
    log = read_eval_log(next(tmp_path.rglob("*.eval")), resolve_attachments=True)
    log.eval.model = "hf/maker/model"
    write_eval_log(log, tmp_path / "log.json", format="json")
    assert bioblind.score(built("genage"), tmp_path / "log.json").configs["main"]["unusable"]["cut_off"] == 2
