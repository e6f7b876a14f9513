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


@pytest.mark.parametrize(
    ("record", "key"),
    [
        (openai(output=[message(DRAFT, phase="commentary"), message(RIGHT, phase="final_answer")]), "custom_id"),
        (openai(output=[{"type": "reasoning"}, {"type": "function_call", "arguments": RIGHT}]), "custom_id"),
        (chat([{"type": "thinking", "thinking": DRAFT}, {"type": "text", "text": RIGHT}]), "custom_id"),
        (gemini({"text": DRAFT, "thought": True}, {"text": RIGHT}), "key"),
        (gemini({"functionCall": {"name": "submit", "args": json.loads(RIGHT)}}), "key"),
        ({"response": json.loads(RIGHT)}, "id"),
    ],
)
def test_a_batch_gives_its_final_text(scored, record, key):
    assert scored(record, key)["accuracy"] == 1


@pytest.mark.parametrize(("reason", "kind"), [("PROHIBITED_CONTENT", "refused"), ("MAX_TOKENS", "cut_off")])
def test_gemini_s_stop_reasons_are_counted(scored, reason, kind):
    assert scored(gemini(reason=reason), "key")["unusable"][kind] == 1


@pytest.mark.parametrize(
    ("record", "key", "named"),
    [
        (chat([{"type": "spoken_word", "transcript": RIGHT}]), "custom_id", "the type 'spoken_word'"),
        (chat(RIGHT, DRAFT), "custom_id", "2 replies to one request"),
        (openai(generation=RIGHT), "custom_id", "no 'output'"),
        ({"response": [{"type": "text", "text": RIGHT}]}, "id", "Take the final text out"),
        ({"response": {"generated": RIGHT}}, "id", "generated"),
        ({"response": str({"role": "assistant", "content": RIGHT})}, "id", "role"),
    ],
)
def test_an_unknown_shape_is_refused_by_name(scored, record, key, named):
    with pytest.raises(bioblind.InputError, match=named):
        scored(record, key)
