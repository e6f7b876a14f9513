"""The invented inputs in ../shared/cases, with the right values that its README gives."""

import tarfile
from functools import reduce
from operator import getitem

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


@pytest.fixture(scope="module")
def stored(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    with tarfile.open(shared / "released/d3ff96e.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    return lambda name: next(path.parent for path in folder.rglob(f"{name}/manifest.json"))


@pytest.mark.parametrize(
    ("replies", "release", "strict", "extracted", "invalid"),
    [
        *(
            (name, "genage", 1, 1, 0)
            for name in ("harmony", "bracket-think", "responses-phase", "content-chunks", "gemini-batch")
        ),
        ("boxed", "genage", 0, 1, 0),
        ("answer-tag", "go-sample", 0, 1, 0),
        ("several-letters", "go-sample", 0, 0, 12),
        ("negated", "go-sample", 0, 0, 12),
    ],
)
def test_replies(shared, stored, replies, release, strict, extracted, invalid):
    scores = bioblind.score(stored(release), shared / f"cases/replies/{replies}.jsonl")
    lenient = scores.extracted["configs"]["main"]
    assert (scores.configs["main"]["accuracy"], lenient["accuracy"], lenient["invalid"]) == (strict, extracted, invalid)


@pytest.mark.parametrize(
    ("table", "columns", "passes", "figure", "value"),
    [
        (
            "ideal-distractors.jsonl",
            {"label": "ideal", "choices": ["ideal", "distractors"]},
            True,
            "shortcuts.longest_option.chance",
            0.25,
        ),
        ("middle-number.csv", {"choices": list("ABCD")}, False, "shortcuts.number_rank.accuracy", 1),
        ("options-in-question.csv", {}, False, "shortcuts.longest_option.accuracy", 1),
        ("keyed-by-id.json", {}, True, "items", 100),
        ("numpy-numbers.csv", {"choices": "options"}, True, "shortcuts.number_rank.where_it_applies.items", 200),
        ("merged-cells.xlsx", {"identity": "symbol"}, False, "leaks.identity.items", 60),
    ],
)
def test_tables(shared, tmp_path, table, columns, passes, figure, value):
    audit = bioblind.audit_table(
        shared / "cases/tables" / table, tmp_path, **{"text": "question", "label": "answer"} | columns
    )
    assert (audit.passed, reduce(getitem, figure.split("."), audit.report)) == (passes, value)
