"""The invented inputs in ../shared/cases, with the right values that its README gives."""

import pytest

import bioblind
from tests.support import dropped, keyed, rows

HGNC = "data/human/hgnc_complete_set.2024-10.txt.gz"


@pytest.fixture
def build(shared, tmp_path):
    def built(recipe, table, **sources):
        files = {"table": shared / "cases" / table, **{role: shared / file for role, file in sources.items()}}
        return bioblind.build(shared / "cases" / recipe, tmp_path / "out", sources=files)

    return built


@pytest.mark.parametrize(
    ("table", "named"), [("greek", 6), ("greek-stops", 2), ("cjk", 6), ("joined", 6), ("wide-and-marked", 5)]
)
def test_names_are_found_and_masked(build, shared, tmp_path, table, named):
    catalogue = {} if table == "wide-and-marked" else {"hgnc": shared / HGNC}
    columns = {"text": "question", "label": "answer", "identity": "symbol"}
    audit = bioblind.audit_table(shared / f"cases/names/{table}.csv", tmp_path / "audit", **columns, **catalogue)
    assert audit.report["leaks"]["identity"]["items"] == named
    built = build("names/recipe.toml", f"names/{table}.csv", **catalogue)
    main, blinded = (rows(built.path, config)["question"] for config in ("main", "counterfactual"))
    assert (built.kept, (main != blinded).sum()) == (built.read, named)


def test_the_fly_s_symbols_keep_their_case(build):
    built = build("names/recipe.toml", "names/fly-case.csv", gene_info="data/ncbi/Drosophila_melanogaster.gene_info.gz")
    assert dropped(built.path).rows() == [("hk", "ambiguous_gene", "hk")]
    assert (
        keyed(built.path, "main").filter(question="marsh cedar jetty heath grove amber delta weald")["gene"].item()
        == "hry"
    )


def test_a_dropped_context_stops_the_build(build):
    go = {"annotations": "data/go/gene2go.human.2026-03.tsv.gz", "ontology": "data/go/go-basic.2026-03-25.obo.gz"}
    with pytest.raises(bioblind.CheckError, match="name that column in `context`"):
        build("recipes/context-dropped.toml", "recipes/context-dropped.csv", hgnc=HGNC, **go)


def test_an_id_within_a_gene(build):
    assert build("recipes/id-within-gene.toml", "recipes/id-within-gene.csv").kept == 80


def test_missing_labels(build):
    built = build("recipes/essential.toml", "recipes/missing-labels.csv")
    assert (built.kept, built.dropped["unlabelled"]) == (6, 3)


def test_mac_roman(build):
    with pytest.raises(bioblind.InputError, match="Mac Roman"):
        build("recipes/essential.toml", "recipes/mac-roman.csv")
