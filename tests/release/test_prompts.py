import pyarrow as pa
import pytest

from bioblind._dataset.prompts import render

TEMPLATE = "It costs $$1.\nGene: $gene\nA. $options[0]\nB. $options[1] ($gene)\nReply."
SCHEMA = pa.schema({"gene": pa.string(), "options": pa.list_(pa.string())})
PROMPTS = [
    ({"gene": "ZZ1", "options": ["é", "$gene"]}, "It costs $1.\nGene: ZZ1\nA. é\nB. $gene (ZZ1)\nReply."),
    ({"gene": "", "options": ["x", "y"]}, "It costs $1.\nA. x\nB. y ()\nReply."),
    ({"gene": "", "options": ["x"]}, "It costs $1.\nA. x\nReply."),
    ({"gene": "", "options": []}, "It costs $1.\nReply."),
    ({"gene": None, "options": None}, "It costs $1.\nReply."),
]


@pytest.mark.parametrize(("fields", "prompt"), PROMPTS)
def test_a_line_is_left_out_if_all_its_fields_are_empty(fields, prompt):
    assert render(TEMPLATE, pa.RecordBatch.from_pylist([fields] * 2, SCHEMA)).to_pylist() == [prompt] * 2


def test_a_prompt_does_not_depend_on_the_other_rows():
    rows, prompts = zip(*PROMPTS, strict=True)
    assert render(TEMPLATE, pa.RecordBatch.from_pylist(rows, SCHEMA)).to_pylist() == list(prompts)


def test_a_slice_of_the_rows_keeps_its_own_options():
    rows, prompts = zip(*PROMPTS, strict=True)
    assert render(TEMPLATE, pa.RecordBatch.from_pylist(rows, SCHEMA).slice(1)).to_pylist() == list(prompts[1:])


@pytest.mark.parametrize("saved_as", [pa.large_list(pa.large_string()), pa.list_(pa.string(), 2)])
def test_options_may_be_any_kind_of_list(saved_as):
    fields, prompt = PROMPTS[0]
    schema = pa.schema({"gene": pa.string(), "options": saved_as})
    assert render(TEMPLATE, pa.RecordBatch.from_pylist([fields], schema)).to_pylist() == [prompt]
