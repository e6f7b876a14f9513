"""Replies as today's models write them. All are invented."""

import json

import polars as pl
import pytest

import bioblind
from bioblind._dataset.task import Reply
from bioblind._evaluation.scoring.replies import parse_replies
from tests.support import keyed

UP, DOWN = "goes_up", "goes_down"


def read(response, labels=(UP, DOWN)):
    table = pl.DataFrame({"response": [response]}).with_columns(prediction=pl.lit(None, pl.String))
    return parse_replies(table, labels, Reply())["answer", "strict"].row(0)


@pytest.mark.parametrize(
    "form",
    [
        "[THINK]{draft}[/THINK]{final}",
        "{draft}[/THINK] {final}",
        "<seed:think>{draft}</seed:think>{final}",
        "\u25c1think\u25b7{draft}\u25c1/think\u25b7{final}",
        "<|START_THINKING|>{draft}<|END_THINKING|>{final}",
        "<|begin_of_thought|>{draft}<|end_of_thought|>{final}",
        "<scratchpad>{draft}</scratchpad>{final}",
        "<unused94>thought {draft}<unused95>{final}",
        "Thinking...\n{draft}\n...done thinking.\n{final}",
        "<think><reasoning>So.</reasoning>{draft}</think>{final}",
        "{draft}\nUser: wants JSON.</think>{final}",
        "analysis{draft}assistantfinal{final}",
        "<|channel|>analysis<|message|>{draft}<|end|><|start|>assistant<|channel|>final<|message|>{final}<|return|>",
        "<|channel|>final <|constrain|>json<|message|>{final}",
    ],
)
def test_thinking_is_no_part_of_the_reply(form):
    assert read(form.format(draft=f"The answer is {DOWN}.", final=json.dumps({"answer": UP}))) == (UP, True)


@pytest.mark.parametrize("opening", ["[THINK]", "analysis", "<|channel|>analysis<|message|>"])
def test_thinking_that_was_cut_off_gives_no_answer(opening):
    assert read(f"{opening}The answer is {DOWN}. But")[0] is None


@pytest.mark.parametrize(
    ("response", "answer"),
    [
        ("<answer>B</answer>", "B"),
        ("<answer>\n**B**\n</answer>", "B"),
        (r"$\boxed{\textbf{B}}$", "B"),
        ("It does not bind DNA, so the answer is B.", "B"),
        ("I do not think the answer is C. The answer is B.", "B"),
        ("Answer: B. A kinase would not do that.", "B"),
        ("Answer: B, a kinase", "B"),
        ("Analysis of the options shows that the answer is B", "B"),
        ("<answer>B</answer>\n<reasoning>It fits.</reasoning>", "B"),
        ("<ponder>The answer is C.</ponder>B", "B"),
        ("<ponder>The answer is C.</ponder>Option B fits.", None),
        ("<|a|>The answer is C.<|b|>B", None),
        ("B</s>", "B"),
        ('{"answer": "B"}<|im_end|>\n<|im_start|>user\nAnd?<|im_end|><|im_start|>assistant\n{"answer": "C"}', "B"),
        ('<think>So.</think>{"answer": "B"}\nHuman: And?\nAssistant: <think>So.</think>{"answer": "C"}', "B"),
        ('So.</think>{"answer": "B"}\nUser: And?\nAssistant: So.</think>{"answer": "C"}', "B"),
        ("B\n\nQuestion: Which next?\nAnswer: C", "B"),
        ("It must be B.\n\nQuestion: Which next?\nAnswer: C", None),
        ("<|im_start|>user\nWhich?<|im_end|>\n<|im_start|>assistant\nAnswer: B<|im_end|>", "B"),
        ("Yeast: none.\nHuman: a kinase.\nAnswer: B", "B"),
        ("So.</think>B\n\nQuestion: Which next?\nSo.</think>C", "B"),
        ("ANSWER: b", "B"),
        ('{"answer": "b) cilium"}', "B"),
        ("The answer is (b).", "B"),
        ("The answer is a kinase.", None),
        ("Answer: B. The answer is a kinase.", "B"),
        ("The answer is B because it binds.", "B"),
        ("Answer: B. cilium assembly", "B"),
        ("The answer is B cell activation.", None),
        ("The answer is C. elegans moulting.", None),
        ("The answer is C. nova moulting, option B.", None),
        ("I guess the answer is C. Final answer: B cell activation", None),
        ('{"answer": "B. cilium"}', "B"),
        ('{"answer": "(b)"}', "B"),
        ('{"Answer": "Option B"}', "B"),
        ('So: {"answer": "B) response to vitamin D"}', "B"),
        ('{"answer": "B cell activation"}', None),
        ('{"answer": "B. cilium or C. nucleus"}', None),
        ('{"answer": "not B"}', None),
        ("Answer: B, D", None),
        ("Answer: B D", None),
        ("Answer: (B) (or D)", None),
        ("Answer: B, or possibly D", None),
        ("<answer>B; D</answer>", None),
        ("I don't believe the answer is C. Option B fits better.", None),
        ("A tempting answer is C, but B fits better.", None),
        ("One might think the answer is C. It is B.", None),
        ("If the answer is C, the summary would say so.", None),
        ("So the answer is C? No.", None),
        ("Answer: C is wrong.", None),
        ("The answer is C. Wait, that binds RNA. B it is.", None),
        ('Draft: {"answer": "C"}\nOn reflection B fits.', None),
        ('I wrote {"answer": "C"} above. The final answer is B.', None),
    ],
)
def test_only_what_a_reply_asserts_is_extracted(response, answer):
    assert read(response, "ABCD") == (answer, False)


@pytest.mark.parametrize(
    "response", [r"\boxed{\text{goes\_up}}", r"\boxed{\mathrm{goes\ up}}", "<answer>goes up</answer>"]
)
def test_a_label_is_read_through_latex(response):
    assert read(response) == (UP, False)


@pytest.mark.parametrize(
    ("response", "labels", "answer"),
    [
        ("Answer: -1", "-1 0 1", "-1"),
        ("Answer: **\u22121**", "-1 0 1", "-1"),
        ("Answer: 1", "-1 0 1", "1"),
        ("Answer: +1", "-1 0 1", "1"),
        ("Answer: -1", "0 1", None),
        ("Answer: 0.8", "0 1", None),
        ("Answer: --", "- -- +", "--"),
        ("Answer: ER-", "ER+ ER-", "ER-"),
        ('{"answer": -1}', "-1 0 1", "-1"),
        ('{"answer": 0}', "0 1", "0"),
        ('{"answer": 1.0}', "0 1", "1"),
        ('{"answer": 0.5}', "0 1", None),
        ('{"answer": false}', "yes no", "no"),
        ('{"answer": true}', "0 1", None),
        ("The answer is no longer clear.", "yes no", None),
    ],
)
def test_signs_numbers_and_short_words_are_read_whole(response, labels, answer):
    assert read(response, labels.split()) == (answer, False)


def openai(**body):
    return {"response": {"status_code": 200, "body": body}}


def message(text, **more):
    return {"type": "message", "content": [{"type": "output_text", "text": text}], **more}


def gemini(*parts, reason="STOP"):
    return {"response": {"candidates": [{"content": {"parts": list(parts)}, "finishReason": reason}]}}


def chat(*contents):
    return openai(choices=[{"message": {"content": content}} for content in contents])


@pytest.fixture
def scored(built, tmp_path):
    question = keyed(built("genage"), "main").filter(label="pro_longevity")["id"][0]

    def figures(record, key="custom_id"):
        (tmp_path / "batch.jsonl").write_text(json.dumps({key: question, **record}))
        return bioblind.score(built("genage"), tmp_path / "batch.jsonl").configs["main"]

    return figures


RIGHT, DRAFT = '{"answer": "pro_longevity"}', '{"answer": "anti_longevity"}'
CHUNKS = [{"type": "thinking", "thinking": DRAFT}, {"type": "text", "text": RIGHT}]


@pytest.mark.parametrize(
    ("record", "key"),
    [
        (openai(output=[message(DRAFT, phase="commentary"), message(RIGHT, phase="final_answer")]), "custom_id"),
        (openai(output=[{"type": "reasoning"}, {"type": "function_call", "arguments": RIGHT}]), "custom_id"),
        (chat([{"type": "thinking", "thinking": DRAFT}, {"type": "text", "text": RIGHT}]), "custom_id"),
        (gemini({"text": DRAFT, "thought": True}, {"text": RIGHT}), "key"),
        (gemini({"functionCall": {"name": "submit", "args": json.loads(RIGHT)}}), "key"),
        ({"response": json.loads(RIGHT)}, "id"),
        (openai(output=[{"type": "current_time_reminder"}, message(RIGHT)]), "custom_id"),
        ({"response": CHUNKS}, "id"),
        ({"response": json.dumps(CHUNKS)}, "id"),
        ({"response": [{"text": RIGHT, "type": "text"}]}, "id"),
        ({"response": [{"text": DRAFT, "thought": True}, {"text": RIGHT}]}, "id"),
        ({"response": str({"role": "assistant", "content": RIGHT})}, "id"),
        ({"response": [{"role": "user", "content": DRAFT}, {"role": "assistant", "content": RIGHT}]}, "id"),
        ({"response": {"id": "1", "type": "message", "role": "assistant", "content": CHUNKS}}, "id"),
        ({"response": {"id": "1", **chat(RIGHT)["response"]["body"]}}, "id"),
        ({"response": {"id": "1", "error": None, "output": [{"type": "reasoning"}, message(RIGHT)]}}, "id"),
        ({"response": {"type": "gene", "answer": "pro_longevity"}}, "id"),
        (chat(RIGHT), "id"),
        (gemini({"text": RIGHT}), "id"),
    ],
)
def test_a_batch_gives_its_final_text(scored, record, key):
    assert scored(record, key)["accuracy"] == 1


def test_chunks_in_a_frame_give_their_final_text(built):
    question = keyed(built("genage"), "main").filter(label="pro_longevity")["id"][0]
    chunks = [{"type": "thinking", "thinking": DRAFT, "text": None}, {"type": "text", "thinking": None, "text": RIGHT}]
    scores = bioblind.score(built("genage"), pl.DataFrame({"id": [question], "response": [chunks]}))
    assert scores.configs["main"]["accuracy"] == 1


@pytest.mark.parametrize("key", ["key", "id"])
@pytest.mark.parametrize(
    ("reason", "kind"),
    [
        ("PROHIBITED_CONTENT", "refused"),
        ("MODEL_ARMOR", "refused"),
        ("MAX_TOKENS", "cut_off"),
        ("CONTINUATION", "cut_off"),
    ],
)
def test_gemini_s_stop_reasons_are_counted(scored, reason, kind, key):
    assert scored(gemini(reason=reason), key)["unusable"][kind] == 1


def test_a_blocked_prompt_in_a_file_of_errors_is_its_model_s_refusal(built, tmp_path):
    first, second = keyed(built("genage"), "main")["id"].head(2)
    blocked = {"response": {"status_code": 400, "body": {"error": {"code": "bio_policy", "message": "No."}}}}
    records = {name: {"custom_id": first, **openai(model=name, output=[message(RIGHT)])} for name in ("one", "two")}
    for name, record in (records | {"errors": {"custom_id": second, **blocked}}).items():
        (tmp_path / f"{name}.jsonl").write_text(json.dumps(record))
    (scores,) = bioblind.compare(built("genage"), [tmp_path / "one.jsonl", tmp_path / "errors.jsonl"]).models.values()
    assert (scores.model, scores.configs["main"]["n"], scores.configs["main"]["unusable"]["refused"]) == ("one", 2, 1)
    with pytest.raises(bioblind.InputError, match="of which model"):
        bioblind.compare(built("genage"), list(tmp_path.glob("*.jsonl")))


@pytest.mark.parametrize("asked", ["explanation", "reasoning"])
@pytest.mark.parametrize("given", ["explanation", "reasoning"])
def test_an_explanation_is_read_under_either_key(asked, given):
    table = pl.DataFrame({"response": [json.dumps({"answer": UP, given: "Why."})]})
    table = table.with_columns(prediction=pl.lit(None, pl.String))
    assert parse_replies(table, [UP], Reply(details=[asked]))[f"reply_{asked}"][0] == "Why."


@pytest.mark.parametrize(
    ("record", "key", "named"),
    [
        (chat([{"type": "spoken_word", "transcript": RIGHT}]), "custom_id", "the type 'spoken_word'"),
        (chat(RIGHT, DRAFT), "custom_id", "2 replies to one request"),
        (openai(generation=RIGHT), "custom_id", "no 'output'"),
        ({"response": [{"type": "audio", "data": RIGHT}]}, "id", "the type 'audio'.*Take the final text out"),
        ({"response": {"id": "1", **chat(RIGHT, DRAFT)["response"]["body"]}}, "id", "2 replies to one request"),
        ({"response": {"role": "assistant", "said": RIGHT}}, "id", "Take the final text out"),
        ({"response": {"generated": RIGHT}}, "id", "generated"),
    ],
)
def test_an_unknown_shape_is_refused_by_name(scored, record, key, named):
    with pytest.raises(bioblind.InputError, match=named):
        scored(record, key)
