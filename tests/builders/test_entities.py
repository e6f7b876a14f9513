"""Recipes for things that are not single genes. The compounds are invented, unless a test says that they are real."""

import polars as pl
import pytest
import tomli_w

import bioblind
from tests.builders.test_table import HGNC, is_heads
from tests.support import ROOT, crowd_sizes, keyed, manifest, report, rows

NAMES = [
    f"{start}{end}"
    for start in ("Zorb", "Quix", "Wump", "Snev", "Glim")
    for end in ("afen", "ocin", "udol", "itase", "ex 12", "amide B")
]
RECIPE = {
    "name": "glow",
    "question": "Does it glow?",
    "entity": "compound",
    "gene": "Drug",
    "label": "Glows",
    "text": "Notes",
}


def brand(at):
    return f"Brand{'abcdefghij'[at % 10] * 2}{'xyz'[at // 10]}on"


def compounds():
    return pl.DataFrame(
        {
            "Drug": name,
            "Glows": "yes" if is_heads(name) else "no",
            "Notes": f"{name.upper()}, sold as {brand(at)} or 2,{at}-dizorbyl acetate, is a salt.",
            "Class": f"{['acid', 'base'][at % 2]}; {name} analogues",
            "Twin": f"Nor{'abcdefghij'[at % 10]}{'xyz'[at // 10]}ine" if at else name.lower(),
        }
        for at, name in enumerate(NAMES)
    )


def synonyms():
    listed = [f"{brand(at)} | 2,{at}-dizorbyl acetate" for at in range(len(NAMES))]
    return pl.DataFrame({"Common name": [name.lower() for name in NAMES], "Synonyms": listed})


@pytest.fixture
def build(tmp_path, monkeypatch):
    monkeypatch.setenv("BIOBLIND_DATA", str(tmp_path / "data"))

    def built(table, sources, **recipe):
        (tmp_path / "recipe.toml").write_text(tomli_w.dumps(RECIPE | recipe))
        return bioblind.build(tmp_path / "recipe.toml", tmp_path / "out", sources={"table": table, **sources}).path

    return built


def test_a_compound_is_called_one_and_loses_every_name(build, tmp_path):
    release = build(compounds(), {"synonyms": synonyms()}, crowd_on="Class", lookalike="Twin")
    blinded = rows(release, "counterfactual")
    assert (blinded.height, set(blinded["notes"])) == (30, {"COMPOUND-X, sold as COMPOUND-X or COMPOUND-X, is a salt."})
    assert "\nCompound: COMPOUND-X\n" in blinded["prompt"][0]
    swapped = rows(release, "counterfactual_swapped").row(0, named=True)
    assert swapped["notes"].count(swapped["compound"]) == 3
    assert set(rows(release, "counterfactual_coarse")["class"]) == {"acid", "base"}
    assert crowd_sizes(release).to_list() == [15, 15]
    shown = dict(keyed(release, "counterfactual_lookalike")["gene", "compound"].rows())
    assert (shown["Zorbafen"], shown["Zorbocin"]) == ("COMPOUND-X", "Norbxine")  # the first was given its own name
    configs = [name for name in manifest(release)["configs"] if name != "answers"]
    assert not any("gene" in prompt.lower() for name in configs for prompt in rows(release, name)["prompt"])
    assert "GENE-X" not in (release / "README.md").read_text() + (release / "qc/report.html").read_text()
    assert bioblind.rebuild(release, tmp_path / "again").passed


def test_a_memoriser_of_compounds_is_found(build, tmp_path):
    table = pl.concat(
        [compounds().with_columns(pl.col("Drug", "Twin") + f" {salt}") for salt in ("malate", "tosylate")]
    )
    release = build(table.with_columns(Notes=pl.lit("A salt.")), {}, aliases=[], lookalike="Twin")
    known = dict(keyed(release, "symbol_only")["prompt", "label"].rows())
    (scores,) = bioblind.run(release, lambda prompt: known.get(prompt, "no"), tmp_path / "run").models.values()
    assert "knows these very compounds" in scores.recall["reason"]


def test_the_scan_finds_a_synonym_that_the_blinder_missed(build, monkeypatch):
    monkeypatch.setattr("bioblind.redaction.blinding.Blinder.blind", lambda _, __, text, **___: text)
    with pytest.raises(bioblind.CheckError, match=r"flagged 30 of 30"):
        build(compounds().with_columns(pl.col("Notes").str.replace(r"^[^,]*", "It")), {"synonyms": synonyms()})


def test_two_names_of_one_compound_are_one_item(build):
    again = compounds().head(2).with_columns(Drug=pl.Series(["Brandaaxon", "ZORBOCIN"]))
    release = build(pl.concat([compounds(), again]), {"synonyms": synonyms()})
    assert manifest(release)["funnel"]["dropped"]["duplicate"] == 2


def test_synonyms_may_stand_one_on_each_row_under_other_headers(build):
    long = synonyms().select(term="Common name", also=pl.col("Synonyms").str.split(" | ")).explode("also")
    with pytest.raises(bioblind.InputError, match="Name its columns in the recipe"):
        build(compounds(), {"synonyms": long})
    release = build(compounds(), {"synonyms": long}, synonyms=["term", "also"])
    assert rows(release, "counterfactual")["notes"].n_unique() == 1


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        ({}, "No source gives the compounds' other names"),
        ({"entity": "label"}, "Choose another word"),
        ({"crowd_on": "Glows"}, "crowd_on names the label's column"),
        ({"lookalike": ["Twin", "Class"]}, "one column for each"),
    ],
)
def test_a_faulty_recipe_is_named(build, recipe, message):
    with pytest.raises(bioblind.InputError, match=message):
        build(compounds(), {}, **recipe)


def test_each_gene_of_a_pair_has_its_own_mask_and_lookalike(build):
    genes = pl.read_csv(HGNC, separator="\t")["symbol", "alias_symbol"].rows()[:40]
    pairs = [
        {
            "A": first,
            "B": second,
            "Glows": "yes" if is_heads(first + second) else "no",
            "Notes": f"{other_alias} binds {alias}.",
        }
        for (first, alias), (second, other_alias) in zip(genes, genes[1:] + genes[:1], strict=True)
    ]
    release = build(pl.DataFrame(pairs), {"hgnc": HGNC}, entity="gene", gene=["A", "B"])
    blinded = rows(release, "counterfactual")
    assert (blinded.height, set(blinded["notes"])) == (40, {"GENE-Y binds GENE-X."})
    assert blinded["prompt"][0].endswith("Gene 1: GENE-X\nGene 2: GENE-Y\nNotes: GENE-Y binds GENE-X.")
    for config in ("counterfactual_swapped", "counterfactual_lookalike"):
        for first, second, own in keyed(release, config)["gene_1", "gene_2", "gene"].rows():
            assert {first, second}.isdisjoint(own.split(" | "))
    assert rows(release, "answers")["lookalike"].count() > 20
    assert report(release)["configs"]["counterfactual_swapped"]["singled_out"] == 0


def test_the_drugage_example_builds_from_the_real_files(shared, tmp_path):
    files = {"table": "drugage.build5.2024-11.csv", "synonyms": "drugbank_vocabulary.2024-04.csv.gz"}
    sources = {role: shared / "data/drugs" / file for role, file in files.items()}
    built = bioblind.build(ROOT / "examples/drugage.toml", tmp_path / "out", sources=sources)
    assert (built.kept, built.splits["matched"]) == (2696, 1742)
    assert "never `found`" in (built.path / "README.md").read_text()
    assert "Sirolimus" in pl.read_parquet(built.path / "qc/names.parquet")["name"]


def test_a_unit_is_no_part_of_the_name_after_it(build):
    table = compounds().with_columns(
        Notes="2 g " + pl.col("Drug") + " acetate", Also="L-" + pl.col("Drug") + " acetate"
    )
    notes = rows(build(table, {}, aliases="Also"), "counterfactual")["notes"]
    assert notes.str.starts_with("2 g COMPOUND-X").all()


def test_synonyms_of_other_things_stop_the_build(build):
    with pytest.raises(bioblind.InputError, match="has none of the table's names"):
        build(compounds(), {"synonyms": pl.DataFrame({"name": ["water"], "synonyms": ["aqua"]})})
