"""Source files that lack a column or a cell, or that a spreadsheet has changed."""

import polars as pl
import pytest

import bioblind
from bioblind._sources.clinvar import Vocabulary, read_variants
from bioblind._sources.gene_summaries import read_summaries
from tests.support import rows, sample_of

PANEL = "reviewed by expert panel"
WEB_HEADER = [
    *("Name", "Gene(s)", "Condition(s)", "Clinical significance (Last reviewed)", "Review status"),
    *("GRCh37Chromosome", "GRCh37Location", "GRCh38Chromosome", "GRCh38Location", "VariationID", "AlleleID(s)", ""),
]
WEB_ROW = ["NM_990000.1(QUIX2):c.7G>T (p.Glu3Ter)", "QUIX2", "Quixosis", "Benign(Last reviewed: Mar 4, 2019)", PANEL]


def saved(path, *table):
    path.write_text("".join("\t".join(row) + "\n" for row in table), encoding="utf-8")
    return path


def variants(path, **options):
    return read_variants(path, Vocabulary(), 2, **options).starred


def test_clinvar_without_conditions_is_built_with_a_warning(tmp_path, caplog):
    header = ["VariationID", "Name", "GeneSymbol", "ClinicalSignificance", "ReviewStatus", "Type"]
    file = saved(tmp_path / "v.tsv", header, ["70", *WEB_ROW[:2], "Benign", PANEL, "single nucleotide variant"])
    release = bioblind.build("clinvar", tmp_path / "out", sources={"variants": file}).path
    assert rows(release, "main")["condition"].to_list() == [""]
    assert [message for message in caplog.messages if "has no column" in message] == [
        f"{file} has no column 'PhenotypeList', so no question names a condition.",
        f"{file} has no column 'LastEvaluated', so the key's last_evaluated is empty.",
    ]


def test_a_web_export_may_leave_out_an_assembly(tmp_path, caplog):
    both, one = [*WEB_ROW, "7", "55", "7", "66", "701", "801"], [*WEB_ROW, "7", "55 - 56", "702", "802"]
    found = variants(saved(tmp_path / "v.txt", WEB_HEADER, both, one)).sort("id")
    assert found.select("id", pl.col("date").cast(pl.String)).rows() == [(701, "2019-03-04"), (702, "2019-03-04")]
    [warning] = caplog.messages
    assert "has no column 'Type'" in warning


@pytest.mark.parametrize("cells", [["7", "55", "7", "66"], ["", "", "17", "66"], ["7", "55", "702"], ["7"]])
def test_a_web_export_that_was_cut_short_is_still_refused(tmp_path, cells):
    with pytest.raises(bioblind.InputError, match="line 2: expected 11 columns"):
        variants(saved(tmp_path / "v.txt", WEB_HEADER, [*WEB_ROW, *cells]))


def test_summaries_without_their_source_give_a_warning(tmp_path, caplog):
    read_summaries(sample_of("go") / "gene_summary.tsv", pl.Series([1]))
    assert caplog.messages == []
    read_summaries(saved(tmp_path / "s.tsv", ["GeneID", "Summary"], ["1", "A kinase."]), pl.Series([1]))
    [warning] = caplog.messages
    assert "has no column 'Source', so only its tag or wording" in warning


@pytest.mark.parametrize(
    ("name", "warnings"),
    [("variant_summary.2026-04.head", 0), ("clinvar_result.BRCA1", 0), ("clinvar_result.2023-layout", 1)],
)
def test_real_clinvar_files_lack_only_the_old_exports_type(shared, caplog, name, warnings):
    assert variants(shared / f"data/clinvar/{name}.txt.gz")["date"].is_not_null().any()
    assert ["'Type'" in message for message in caplog.messages] == [True] * warnings


def build_recipe(tmp_path, *table):
    recipe = tmp_path / "recipe.toml"
    recipe.write_text(
        'name = "r"\nquestion = "Up?"\nlabel = "label"\ngene = "gene"\ntext = "text"\nid = "id"\naliases = []\n'
    )
    file = saved(tmp_path / "t.tsv", ["gene", "id", "label", "text"], *table)
    return bioblind.build(recipe, tmp_path / "out", sources={"table": file})


@pytest.mark.parametrize("number", ["12,904", "12 904", "12.904", "1.29E+04"])
def test_a_recipes_gene_may_not_be_a_formatted_number(tmp_path, number):
    with pytest.raises(bioblind.InputError, match=r"line 3: found .* in digits alone"):
        build_recipe(tmp_path, ["901", "1", "up", "A pump."], [number, "2", "down", "A lid."])


def test_a_recipes_formatted_id_gives_a_warning(tmp_path, caplog):
    texts = ["It pumps zorbitol out of the cell.", "It shuts the lid of the vesicle."]
    build_recipe(tmp_path, ["QUIX1", "901", "up", texts[0]], ["QUIX2", "1,903", "down", texts[1]])
    assert "line 3: the id '1,903' looks like a number" in caplog.text


def test_a_recipes_table_needs_rows(tmp_path):
    with pytest.raises(bioblind.InputError, match="a header and no rows"):
        build_recipe(tmp_path)
