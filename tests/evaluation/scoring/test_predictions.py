"""Predictions as providers and people save them."""

import gzip
import json
from fractions import Fraction

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import bioblind
from bioblind._evaluation.scoring.replies import parse_replies
from bioblind.authoring import Reply
from tests.support import keyed


def scored(release, records, folder):
    (folder / "replies.jsonl").write_text("\n".join(map(json.dumps, records)))
    return bioblind.score(release, folder / "replies.jsonl")


def openai(question, text, stop):
    body = {"model": "m", "choices": [{"message": {"content": text}, "finish_reason": stop}]}
    failure = {"response": None, "error": {"code": "expired"}}
    return {
        "id": "batch_1",
        "custom_id": question,
        **({"response": {"body": body}, "error": None} if text else failure),
    }


def anthropic(question, text, stop):
    content = [{"type": "thinking", "thinking": '{"answer": "unclear"}'}, {"type": "text", "text": text}]
    message = {"model": "m", "content": content, "stop_reason": stop.replace("length", "max_tokens")}
    return {"custom_id": question, "result": {"type": "succeeded", "message": message} if text else {"type": "expired"}}


@pytest.mark.parametrize("provider", [openai, anthropic])
def test_a_batch_result_is_scored_and_its_failures_are_named(built, tmp_path, provider):
    (failed, _), (cut, draft), *rest = keyed(built("genage"), "main")["id", "label"].rows()
    records = [provider(failed, None, ""), provider(cut, f"The answer is {draft}, unless", "length")]
    records += [provider(question, json.dumps({"answer": label}), "stop") for question, label in rest]
    result = scored(built("genage"), records, tmp_path)
    main = result.extracted["configs"]["main"]
    assert (result.model, main["missing"], main["unusable"]["cut_off"]) == ("m", 1, 1)
    assert main["accuracy"] == len(rest) / (len(rest) + 1)
    assert "1 requests failed, and count as missing: expired (1)" in result.warnings[0]


def test_openai_s_file_of_errors_may_stand_beside_its_file_of_replies(built, tmp_path):
    first, second, third = keyed(built("genage"), "main")["id"].head(3)
    (tmp_path / "output.jsonl").write_text(json.dumps(openai(first, "unclear", "stop")))
    failures = [openai(second, None, ""), {"custom_id": third, "response": {"status_code": 500, "body": None}}]
    (tmp_path / "errors.jsonl").write_text("\n".join(map(json.dumps, failures)))
    files = [tmp_path / "output.jsonl", tmp_path / "errors.jsonl"]
    for result in (bioblind.score(built("genage"), files), bioblind.compare(built("genage"), files).models["m"]):
        assert result.configs["main"]["n"] == 1
        assert "2 requests failed, and count as missing: expired (1), status 500 (1)" in result.warnings[0]
    with pytest.raises(bioblind.InputError, match=r"found none.*2 requests failed"):
        bioblind.score(built("genage"), files[1])


def test_a_column_doc_id_does_not_make_a_log(built, tmp_path):
    question, label = keyed(built("genage"), "main")["id", "label"].row(0)
    assert (
        scored(built("genage"), [{"doc_id": 0, "id": question, "prediction": label}], tmp_path).configs["main"][
            "accuracy"
        ]
        == 1
    )


def test_a_missing_confidence_is_none_and_an_unreadable_one_is_named(built, tmp_path):
    first, second, third = keyed(built("genage"), "main")["id"].head(3)
    records = [
        {"id": first, "prediction": "unclear", "confidence": "NA"},
        {"id": second, "prediction": "unclear", "confidence": "0,5"},
        {"id": third, "response": '{"answer": "unclear", "confidence": "high"}'},
    ]
    result = scored(built("genage"), records, tmp_path)
    assert result.configs["main"]["calibration"]["n"] == 1
    assert any(warning.startswith("1 confidences") and "'high'" in warning for warning in result.warnings)


@pytest.mark.parametrize(("spelling", "null"), [("{:.2f}", "NA"), ("{:.2f} %", "n/a"), ("{:+.2f}", "")])
@pytest.mark.parametrize("decimal_mark", ".,")
def test_percentages_are_read_as_people_write_them(built, tmp_path, spelling, null, decimal_mark):
    lines = ["id;prediction;standardized_change_percent"]
    for question, label, percent in keyed(built("cell-mixtures"), "main")["id", "label", "percent"].rows():
        written = null if percent is None else spelling.format(float(Fraction(percent))).replace(".", decimal_mark)
        lines.append(f"{question};{label};{written}")
    (tmp_path / "all.csv").write_text("\n".join(lines))
    assert bioblind.score(built("cell-mixtures"), tmp_path / "all.csv").configs["main"]["right"]["percentage"] == 1
    (tmp_path / "all.csv").write_text("\n".join([*lines[:-1], lines[-1].rpartition(";")[0] + ";a lot"]))
    assert any(
        "'a lot'" in warning for warning in bioblind.score(built("cell-mixtures"), tmp_path / "all.csv").warnings
    )


def test_a_small_parquet_file_that_decodes_to_gigabytes_is_refused(built, tmp_path):
    repeated = pa.DictionaryArray.from_arrays(pa.array([0] * 5000, pa.int32()), ["x" * 10**6])
    pq.write_table(pa.table({"id": ["q"] * 5000, "response": repeated}), tmp_path / "big", store_schema=False)
    with pytest.raises(bioblind.InputError, match="bytes in memory"):
        bioblind.score(built("genage"), tmp_path / "big")


def test_the_lenient_parse_on_a_real_model_s_replies(shared):
    """Where they differ, the benchmark's own parser took the last letter of a reply that states no answer."""
    with gzip.open(shared / "data/benchmarks/mmlu-pro.biology.llama-3.1-8b-replies.jsonl.gz") as lines:
        replies = pl.DataFrame(
            [(row["generated_text"], row["pred"]) for row in map(json.loads, lines)], ["response", "pred"], orient="row"
        )
    answers = parse_replies(replies.with_columns(prediction=pl.lit(None, pl.String)), list("ABCDEFGHIJ"), Reply())[
        "answer"
    ]
    agrees = answers == replies["pred"]
    assert (agrees.sum(), (~agrees).sum(), agrees.null_count()) == (663, 0, 54)


def test_replies_in_several_batches_keep_their_order(monkeypatch):
    monkeypatch.setattr("bioblind._evaluation.scoring.replies._BATCH_ROWS", 4)
    responses = ['{"answer": "up"}', 'So: {"answer": "down"}', "sideways"] * 10
    predictions = pl.DataFrame({"response": responses}).with_columns(prediction=pl.lit(None, pl.String))
    parsed = parse_replies(predictions, ["up", "down"], Reply())
    assert parsed["answer", "strict"].rows() == [("up", True), ("down", False), (None, False)] * 10
