"""`run`, with Inspect's real client against a loopback endpoint."""

import json
import subprocess
import sys
import time

import pytest
from inspect_ai.log import read_eval_log

import bioblind
from tests.servers import Reply
from tests.servers.chat import Chat
from tests.support import cli, in_own_process, keyed

MODELS = [f"openai-api/local/{name}" for name in ("thinker", "memoriser", "prude")]
CONFIGS = ["main", "counterfactual", "main_coarse", "counterfactual_coarse", "counterfactual_lookalike"]


@pytest.fixture
def chat(lookalike_genage, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "inspect"))
    server = Chat(
        {
            prompt: label
            for name in CONFIGS[:-1]
            for prompt, label in keyed(lookalike_genage, name)["prompt", "label"].rows()
        }
    )
    yield server
    server.stop()


def test_three_models_are_compared_and_a_killed_run_repeats_no_finished_call(lookalike_genage, chat, tmp_path):
    arguments = ["run", lookalike_genage, "--items", 80, "--base-url", chat.url, "--out", tmp_path / "run", "--json"]
    arguments += [word for model in MODELS for word in ("--model", model)]
    distinct = bioblind.run(lookalike_genage, "a/b", tmp_path / "run", items=80, dry_run=True).requests
    assert distinct < 4 * 80
    chat.busy_for, chat.stalls_after = 2, 235
    with subprocess.Popen([sys.executable, "-m", "bioblind", *map(str, arguments)], stderr=subprocess.DEVNULL) as first:
        assert chat.stalled.wait(200)
        time.sleep(2)  # for the replies that are on their way
        first.kill()
    finished, chat.stalls_after = chat.finished.total(), None
    assert json.loads(cli(*arguments, "--dry-run").stdout)["requests"] < 3 * distinct

    second = in_own_process(*arguments)
    assert second.returncode == 0, second.stderr
    assert (finished, chat.finished.total()) == (235, 3 * distinct)
    assert f"prude: {distinct} of {distinct} replies" in second.stderr
    result = json.loads(second.stdout)
    thinker, memoriser, prude = (result["models"][name] for name in MODELS)
    assert (next(iter(result["models"])), memoriser["recall"]["verdict"]) == (MODELS[1], "found")
    assert [list(thinker["configs"]), thinker["split"]] == [CONFIGS, "matched"]
    assert {(figures["n"], figures["invalid"], figures["missing"]) for figures in thinker["configs"].values()} == {
        (80, 0, 0),
        (30, 0, 0),  # those that have a look-alike
    }
    assert (
        prude["configs"]["main"]["unusable"]["refused"]
        == prude["configs"]["main"]["stop_reasons"]["content_filter"]["n"]
    )
    assert thinker["configs"]["main"]["classes"]["pro_longevity"]["n"] == 40
    assert thinker["runs"][0]["sent"]["temperature"] == 0
    assert not any("missing" in warning for warning in thinker["warnings"])
    from_logs = bioblind.compare(lookalike_genage, tmp_path / "run/logs")
    assert (from_logs.ranks, from_logs.models[MODELS[0]].n_items) == (result["ranks"], 80)


def test_a_larger_sample_asks_only_what_is_new(lookalike_genage, chat, tmp_path):
    options = {"configs": ["main"], "base_url": chat.url}
    for items in (2, 6, 4):
        result = bioblind.run(lookalike_genage, MODELS[0], tmp_path, items=items, **options)
        assert result.models[MODELS[0]].configs["main"]["n"] == items
    assert list(chat.finished.values()) == [1] * 6


def test_an_endpoint_without_tools_is_named_as_the_cause(lookalike_genage, chat, tmp_path):
    with pytest.raises(bioblind.InputError, match=r"has no tools.*leave out --tool"):
        bioblind.run(lookalike_genage, MODELS[0], tmp_path, items=2, tool=True, base_url=chat.url)


def test_inspect_s_mock_model_needs_no_tokenizer(built, tmp_path, monkeypatch):
    def download(name):
        raise ConnectionError(f"the tokenizer {name} would be downloaded")

    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "inspect"))
    monkeypatch.setattr("tiktoken.get_encoding", download)
    result = cli("run", built("cell-mixtures"), "--model", "mockllm/model", "--out", tmp_path / "run", "--json")
    assert result.exit_code == 0, result.stderr
    main = json.loads(result.stdout)["models"]["mockllm/model"]["configs"]["main"]
    assert (main["n"], main["invalid"]) == (24, 24)


def test_a_dry_run_counts_and_writes_nothing(lookalike_genage, tmp_path):
    arguments = (
        "run",
        lookalike_genage,
        "--model",
        "a/b",
        "--model",
        "c/d",
        "--out",
        tmp_path / "run",
        "--dry-run",
        "--json",
    )
    whole, sample = (json.loads(cli(*arguments, *more).stdout) for more in ((), ("--items", 50)))
    prompts = {prompt for name in CONFIGS for prompt in keyed(lookalike_genage, name, "matched")["prompt"]}
    assert (whole["requests"], whole["lookalikes"], whole["sibling_pairs"]) == (2 * len(prompts), 285, 23)
    assert 300 < whole["input_tokens"] / whole["requests"] < 500
    assert (whole["detectable_gap"], sample["detectable_gap"]) == (pytest.approx(0.117, abs=0.001), None)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--model", "gpt"], "PROVIDER/MODEL"),
        (["--model", "nobody/model"], "nobody/model cannot be used"),
        (["--model", "a/b", "--config", "mian"], "no questions 'mian'"),
        (["--model", "a/b", "--items", 0], "at least 1 item"),
        (["--model", "a/b", "--repeats", 0], "at least 1 repeat"),
        (["--model", "a/b", "--tool", "--calculator"], "Choose one"),
    ],
)
def test_bad_usage_is_named(built, tmp_path, arguments, message):
    result = cli("run", built("genage"), "--out", tmp_path, *arguments)
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_another_endpoint_is_asked_afresh(lookalike_genage, chat, tmp_path):
    other = Chat(chat.labels)
    for server in (chat, other, chat):
        bioblind.run(lookalike_genage, MODELS[0], tmp_path / "run", items=2, configs=["main"], base_url=server.url)
    other.stop()
    assert (chat.finished.total(), other.finished.total()) == (2, 2)


def test_a_key_that_the_server_echoes_reaches_no_message_and_no_log(lookalike_genage, chat, tmp_path, monkeypatch):
    monkeypatch.setenv("LOCAL_API_KEY", "invented-key-1234")
    chat.answer = lambda request: Reply({"error": {"message": f"Bad key: {request.headers['Authorization']}"}}, 401)
    result = cli(
        "run", lookalike_genage, "--model", MODELS[0], "--items", 2, "--base-url", chat.url, "--out", tmp_path / "run"
    )
    assert (result.exit_code, "Bad key: Bearer [hidden]" in result.stderr) == (2, True)
    assert "invented-key" not in result.stderr
    [log] = tmp_path.glob("run/logs/*/*.eval")
    written = read_eval_log(log).model_dump_json()
    assert ("Bad key" in written, "invented-key" in written) == (True, False)


def test_generation_settings_are_sent_recorded_and_part_of_what_is_reused(lookalike_genage, chat, tmp_path):
    bodies, answer = [], chat.answer
    chat.answer = lambda request: (bodies.append(json.loads(request.body)), answer(request))[1]
    system = tmp_path / "system.txt"
    arguments = ["run", lookalike_genage, "--model", MODELS[0], "--base-url", chat.url, "--out", tmp_path / "run"]
    arguments += ["--items", 1, "--config", "main", "--json", "--system", system]
    for text, temperature, effort in [("Be brief.", 0.5, "low")] * 2 + [
        ("Be bold.", 0.5, "low"),
        ("Be bold.", 1, "low"),
        ("Be bold.", 1, "high"),
    ]:
        system.write_text(text)
        done = cli(*arguments, "--temperature", temperature, "--reasoning-effort", effort)
    assert [(body["messages"][0]["content"], body["temperature"], body["reasoning_effort"]) for body in bodies] == [
        ("Be brief.", 0.5, "low"),
        ("Be bold.", 0.5, "low"),
        ("Be bold.", 1, "low"),
        ("Be bold.", 1, "high"),
    ]
    (recorded,) = json.loads(done.stdout)["models"][MODELS[0]]["runs"]
    assert (recorded["system"], recorded["temperature"], recorded["reasoning_effort"]) == ("Be bold.", 1, "high")


def test_a_dry_run_estimates_the_output(built, tmp_path):
    def per_request(**settings):
        plan = bioblind.run(built("genage"), "a/b", tmp_path, dry_run=True, **settings)
        return plan.output_tokens / plan.requests

    assert per_request(max_tokens=50) == 50 < per_request() < per_request(reasoning_effort="high")
