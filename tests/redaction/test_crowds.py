import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bioblind
from bioblind._sources.gene_ontology import OntologyFile
from bioblind.authoring import shared_evidence
from bioblind.redaction.crowds import FunctionTerms
from tests.support import GENAGE_SAMPLE, crowd_sizes, edited, keyed, rows

ITEMS = st.lists(
    st.tuples(
        st.integers(0, 30), st.sampled_from("abcd"), st.sampled_from("xyz"), st.frozensets(st.sampled_from("pqrs"))
    ),
    min_size=1,
    max_size=120,
)


def frame(items):
    listed = [(str(gene), first, second, sorted(terms)) for gene, first, second, terms in items]
    schema = {"gene": pl.String, "first": pl.String, "second": pl.String, "terms": pl.List(pl.String)}
    return pl.DataFrame(listed, schema, orient="row")


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(ITEMS, st.integers(2, 8))
def test_every_crowd_is_large_enough_and_shows_only_what_is_true_of_each_member(items, size):
    items, evidence = frame(items), ["first", "second", "terms"]
    shared = shared_evidence(items, "gene", evidence, size)
    if items["gene"].n_unique() < size:
        assert shared.null_count().row(0) == (items.height,) * 3
        return
    assert items.hstack(shared).group_by(shared.columns).agg(pl.col("gene").n_unique())["gene"].min() >= size
    for own, shown in zip(items[evidence].rows(), shared.rows(), strict=True):
        assert shown[0] in ("", own[0])
        assert shown[1] in ("", own[1])
        assert set(shown[2]) <= set(own[2])
    assert shared_evidence(items.reverse(), "gene", evidence, size).reverse().equals(shared)


def test_many_variants_of_one_gene_are_no_crowd():
    items = frame([(0, "a", "x", [])] * 50 + [(gene, "a", "y", []) for gene in range(1, 4)])
    assert set(shared_evidence(items, "gene", ["first", "second"], 3).rows()) == {("a", "")}


def test_evidence_is_kept_wherever_both_sides_have_enough_genes():
    items = frame([(gene, "ab"[gene // 6], "x", "pq" if gene % 2 else "p") for gene in range(12)])
    assert shared_evidence(items, "gene", ["first", "terms"], 3).rows() == items["first", "terms"].rows()


def test_genes_share_a_function_through_its_ancestors(tmp_path):
    terms = {1: ("molecular_function", None), 2: ("zorbing", 1), 3: ("fast zorbing", 2), 4: ("slow zorbing", 2)}
    stanzas = (
        f"[Term]\nid: GO:990000{n}\nname: {name}\nnamespace: molecular_function\n" + f"is_a: GO:990000{up}\n" * bool(up)
        for n, (name, up) in terms.items()
    )
    (tmp_path / "go.obo").write_text("\n".join(stanzas))
    functions = FunctionTerms(OntologyFile(tmp_path / "go.obo"))
    propagated = [functions.propagate([(f"GO:990000{n}", "")], lambda _: False) for n in (3, 3, 3, 4)]
    items = pl.DataFrame({"gene": list("abcd"), "terms": propagated})
    for size, description in ((4, "zorbing"), (3, "fast zorbing")):
        shared = shared_evidence(items.head(size), "gene", ["terms"], size)
        assert set(shared.select(functions.worded("shared_terms")).to_series()) == {description}


@pytest.mark.parametrize("size", [4, 10])
@pytest.mark.slow
def test_crowds_follow_the_option_and_not_the_labels(tmp_path, size):
    table = edited(GENAGE_SAMPLE / "genage_models.csv", tmp_path / "t.csv", ("Anti-Longevity", "Unclear"))
    first, second = (
        bioblind.build("genage", tmp_path / name, snapshot=GENAGE_SAMPLE, sources=sources, options={"crowd": size}).path
        for name, sources in {"first": {}, "second": {"genage": table}}.items()
    )
    assert size <= crowd_sizes(first).min() <= 24 // crowd_sizes(first).len()
    assert rows(first, "counterfactual_coarse").equals(rows(second, "counterfactual_coarse"))


def test_the_pair_differs_only_in_the_identity(real_genage):
    named, blinded = (keyed(real_genage, config) for config in ("main_coarse", "counterfactual_coarse"))
    assert named["gene"].equals(named["gene_key"])
    without_identity = named["prompt"].str.replace(r"\nGene: .*(\nName: .*)?", "\nGene: GENE-X")
    assert without_identity.equals(blinded["prompt"])
