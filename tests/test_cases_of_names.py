"""Names, label words and errata in ../shared/cases/46988ac, with the right values that its READMEs give."""

import polars as pl
import pytest

import bioblind
from tests.support import keyed, rows

HGNC = "data/human/hgnc_complete_set.2024-10.txt.gz"


@pytest.fixture
def cases(shared):
    return shared / "cases/46988ac"


@pytest.mark.parametrize(
    ("table", "recipe", "searched", "count"),
    [
        ("name-markup", "genes", ["symbol", "aka"], 6),
        ("name-in-series", "genes", ["symbol"], 4),
        ("name-of-digits", "genes", ["symbol", "aka"], 4),
        ("name-with-qualifier", "things", ["symbol"], 6),
        ("name-cell-of-several", "genes", ["symbol"], 4),
        ("label-word-spelling", "words", None, 4),
        ("label-word-split", "words", None, 4),
    ],
)
def test_every_item_is_found_and_masked(cases, tmp_path, table, recipe, searched, count):
    file = cases / f"reports/{table}.csv"
    looked_for = {"identity": searched} if searched else {"lexicon": cases / "reports/words.txt"}
    audit = bioblind.audit_table(file, tmp_path / "audit", text="note", label="answer", **looked_for)
    assert audit.report["leaks"]["identity" if searched else "label_terms"]["items"] == count
    built = bioblind.build(cases / f"reports/{recipe}.toml", tmp_path / "out", sources={"table": file})
    assert rows(built.path, "counterfactual")["note"].str.contains(r"[A-Z]-X|REDACTED").sum() == count


@pytest.mark.parametrize("synonyms", ["syn_mixed", "syn_nospace", "syn_two_columns", None])
def test_no_synonym_stays(cases, tmp_path, synonyms):
    folder = cases / "defaults"
    given = {"table": folder / "drugs.csv", "synonyms": folder / f"{synonyms}.csv"}
    recipe, sources = ("drugs_syn", given) if synonyms else ("drugs", {"table": folder / "drugs_bracket.csv"})
    built = bioblind.build(folder / f"{recipe}.toml", tmp_path / "out", sources=sources)
    assert built.kept == built.read
    assert not rows(built.path, "counterfactual")["prompt"].str.contains("Zorb|Kaltrexa").any()


def test_a_stray_byte_garbles_no_name(shared, cases, tmp_path):
    sources = {"table": cases / "defaults/stray-byte.csv", "hgnc": shared / HGNC}
    built = bioblind.build(cases / "defaults/stray-byte.toml", tmp_path / "out", sources=sources)
    assert "GENE-X drives fever." in rows(built.path, "counterfactual")["note"]


def test_a_phrase_that_spells_its_label_is_suggested(cases, tmp_path):
    with pytest.raises(bioblind.CheckError, match="such as 'is uncertain'"):
        bioblind.build(
            cases / "defaults/spelled.toml", tmp_path / "out", sources={"table": cases / "defaults/spelled.csv"}
        )


def test_an_erratum_outlives_its_item_s_absence(cases, tmp_path):
    folder, previous, labels = cases / "defaults", None, []
    for version, table in enumerate(["drugs", "drugs_without", "drugs"]):
        given = {"previous": previous} if previous else {"errata": folder / "errata.csv"}
        sources = {"table": folder / f"{table}.csv"}
        previous = bioblind.build(folder / "drugs.toml", tmp_path / str(version), sources=sources, **given).path
        labels.append(keyed(previous, "main").filter(source_id="Zorbamycin")["label"].to_list())
    assert labels == [["no"], [], ["no"]]
    with pytest.raises(bioblind.InputError, match=r"match no item: 'zorbamycin'.*such as 'Zorbamycin'"):
        bioblind.build(folder / "drugs.toml", tmp_path / "x", sources=sources, errata=folder / "errata_case.csv")


def test_an_item_s_id_and_its_erratum_do_not_depend_on_other_rows(cases, tmp_path):
    recipe, errata = tmp_path / "recipe.toml", tmp_path / "errata.csv"
    recipe.write_text((cases / "defaults/drugs.toml").read_text() + '\nid = "study"\n')
    errata.write_text("source_id,label,reason\n7,no,Retracted\n")
    columns = ["drug", "study", "works", "about"]
    table = [("zorbin", "7", "yes", "A dye."), ("Quellin", "8", "no", "A salt."), ("Mivol", "9", "yes", "An oil.")]
    more = [("Pumpol", "7", "yes", "A gas."), ("Zorbin", "10", "no", "A wax.")]
    first, second = ({"table": pl.DataFrame(given, columns, orient="row")} for given in (table, table + more))
    old = bioblind.build(recipe, tmp_path / "old", sources=first, errata=errata).path
    new = bioblind.build(recipe, tmp_path / "new", sources=second, previous=old).path
    before, after = (set(rows(release, "answers")["item_id", "source_id", "label"].rows()) for release in (old, new))
    assert (before < after, len(after)) == (True, 5)
    with pytest.raises(bioblind.InputError, match="fits several items"):
        bioblind.build(recipe, tmp_path / "unclear", sources=second, errata=errata)
