"""A dataset that is written outside the package, and the mistakes that its author may make."""

import inspect
from dataclasses import replace

import polars as pl
import pytest

import bioblind
from bioblind import authoring
from bioblind.authoring import Checks, Columns, Config, Dataset, Draft, Method, NoOptions, Selection, Tables, Task
from tests.support import rows

ITEMS = pl.DataFrame({"source_id": ["ZQ1", "ZQ2"], "label": ["yes", "no"], "group": ["ZQ1", "ZQ2"]})
MAIN = Config("main", "main", "The gene", {"gene": pl.col("group")}, "Gene: $gene")
DRAFT = Draft(
    Selection.of(ITEMS),
    Tables([MAIN, replace(MAIN, name="counterfactual", purpose="blinded", fields={"gene": pl.lit("GENE-X")})]),
    names=ITEMS.select(gene="group", name="group", is_symbol=True),
)
TASK = Task(title="Toy", labels=["yes", "no"], columns=Columns(gene="group"))


def dataset(task=TASK, **changes):
    method = Method([], lambda _: replace(DRAFT, **changes), NoOptions(), NoOptions)
    return Dataset("toy", task, method, Checks(lexicon=[]), '{% extends "base.md" %}')


def test_every_public_name_resolves():
    assert all(hasattr(authoring, name) for name in authoring.__all__)


def test_a_dataset_without_a_lexicon_says_that_its_words_were_not_checked(tmp_path):
    built = bioblind.build(dataset(), tmp_path / "out")
    for file in (built.report, built.path / "README.md"):
        assert "Label language was not checked" in file.read_text()


def test_only_a_rebuild_needs_the_builder(tmp_path):
    built = bioblind.build(dataset(), tmp_path / "out")
    with pytest.raises(bioblind.InputError, match="needs its builder"):
        bioblind.rebuild(built.path, tmp_path / "again")
    assert bioblind.rebuild(built.path, tmp_path / "again", dataset=dataset()).passed


@pytest.mark.parametrize(
    ("mistaken", "message"),
    [
        (dataset(TASK.model_copy(update={"labels": ["yes", "No"]})), "have the labels 'no'"),
        (dataset(TASK.model_copy(update={"columns": Columns()})), "which column holds the gene"),
        (dataset(TASK.model_copy(update={"columns": Columns(gene="group", slices=["tissue"])})), "lacks .* tissue"),
        (dataset(names=DRAFT.names.head(1)), "no names to look for, for the genes ZQ2"),
        (dataset(tables=Tables([])), "one config with the purpose main"),
        (dataset(selection=Selection.of(ITEMS.drop("group"))), "columns group"),
    ],
)
def test_a_mistake_in_the_declaration_is_named(tmp_path, mistaken, message):
    with pytest.raises(bioblind.InputError, match=message):
        bioblind.build(mistaken, tmp_path / "out")


def test_an_expectation_for_a_config_that_does_not_exist_is_an_error(tmp_path):
    expectation = {"type": "expect_table_row_count_to_equal", "kwargs": {"value": 0}, "only_in": ["mian"]}
    with pytest.raises(bioblind.InputError, match="names the configs mian, but it has counterfactual, main"):
        bioblind.build(replace(dataset(), checks=Checks(lexicon=[], questions=[expectation])), tmp_path / "out")


def test_a_variant_dataset_says_only_what_an_item_is(tmp_path):
    a = authoring
    names = pl.select(name=pl.format("NM_990001.1(ZQ{0}):c.{0}00G>A (p.Gly{0}Asp)", pl.int_range(1, 41)))
    variants = a.describe_variants(names.with_columns(a.parse_hgvs(pl.col("name")))).with_columns(
        source_id="name", group="gene", label=pl.Series(["yes", "no"] * 20)
    )
    symbols = variants.select("gene", name="gene", is_symbol=True)
    item = a.Item(
        prompt="Gene: $gene\nChange: $hgvs_c",
        identity=a.Identity(key="group", symbol="gene", names=symbols, texts=["hgvs_c"]),
        texts={"hgvs_c": a.Text("hgvs_c", "blinded_hgvs_c")},
        evidence=a.Evidence(prompt="Gene: $gene\nChange: $hgvs_c\nKind: $kind", columns={"kind": "consequence"}),
    )
    drafted = a.standard_draft(Selection.of(variants), item, a.Masker(a.Blinder(symbols, a.BlindingPolicy())))
    built = bioblind.build(
        dataset(TASK.model_copy(update={"recall": a.COARSE_PAIR}), **vars(drafted)), tmp_path / "out"
    )
    assert built.configs == [
        *("main", "counterfactual", "counterfactual_swapped", "main_coarse", "counterfactual_coarse", "answers")
    ]
    assert set(rows(built.path, "counterfactual_coarse")["prompt"]) == {"Gene: GENE-X\nKind: missense"}
    assert not rows(built.path, "counterfactual")["prompt"].str.contains("NM_|ZQ").any()


@pytest.mark.parametrize("module", [bioblind, authoring])
def test_each_public_function_documents_its_parameters(module):
    functions = filter(inspect.isfunction, (getattr(module, name) for name in module.__all__))
    undocumented = {
        f"{function.__name__}({parameter})"
        for function in functions
        for parameter in inspect.signature(function).parameters
        if f"\n    {parameter}: " not in inspect.getdoc(function)
    }
    assert undocumented == set()


def test_an_author_s_own_blinder_serves_any_number_of_rows():
    class Shouting(authoring.Blinder):
        def blind(self, gene, text, **options):
            return super().blind(gene, text, **options).upper()

    genes = pl.select(gene=pl.format("ZQ{}", pl.int_range(5000))).with_columns(text=pl.col("gene") + " glows")
    blinder = Shouting(genes.select("gene", name="gene", is_symbol=True), authoring.BlindingPolicy())
    assert genes.select(blinder.blind_column("gene", "text")).unique().item() == "GENE-X GLOWS"
