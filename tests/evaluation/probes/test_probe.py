import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import bioblind
from bioblind._evaluation.probes.coverage import features_of
from bioblind._evaluation.probes.embeddings import read_embedding
from tests.support import cli, probe_key, rows


def written(frame, path):
    frame.write_csv(path)
    return path


@pytest.fixture(scope="module")
def clean(probes, noise, tmp_path_factory):
    return bioblind.probe(probes, written(noise, tmp_path_factory.mktemp("clean") / "noise.csv"))


def keyed_by(probes, noise, column):
    return noise.with_columns(gene=rows(probes, "answers")[column])


def as_arrays(frame):
    return frame["gene"].to_numpy().astype(str), frame.drop("gene").to_numpy()


FORMS = {
    "columns.parquet": lambda frame, path: frame.write_parquet(path),
    "lists.parquet": lambda frame, path: frame.select("gene", v=pl.concat_list("^d.$")).write_parquet(path),
    "arrays.parquet": lambda frame, path: frame.select("gene", v=pl.concat_arr("^d.$")).write_parquet(path),
    "matrix.npz": lambda frame, path: np.savez(path, *as_arrays(frame)),
    "by_gene.npz": lambda frame, path: np.savez(path, **dict(zip(*as_arrays(frame), strict=True))),
    "headless.tsv": lambda frame, path: frame.write_csv(path, separator="\t", include_header=False),
    "indexed.csv": lambda frame, path: frame.with_row_index("Unnamed: 0").write_csv(path),
    "extras.csv": lambda frame, path: (
        frame.select(note=pl.lit("x"), length=pl.col("d0") ** 2).hstack(frame).write_csv(path)
    ),
    "european.csv": lambda frame, path: frame.reverse().write_csv(path, separator=";", decimal_comma=True),
    "rescaled.csv": lambda frame, path: frame.with_columns(pl.col("d0") * 1000 + 5).write_csv(path),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("column", ["gene", "source_id"])
def test_every_form_gives_the_same_scores(probes, noise, clean, tmp_path, form, column):
    FORMS[form](keyed_by(probes, noise, column), tmp_path / form)
    [row] = bioblind.probe(probes, tmp_path / form).rows
    assert (row["dimensions"], row["coverage"]["all"]) == (8, 1)
    assert row["strata"] == clean.strata


@pytest.mark.parametrize(
    ("column", "spelling", "kind"),
    [
        ("gene", " {} ", "symbol"),
        ("source_id", "{}.0", "entrez"),
        ("ensembl_gene_id", "{}.12", "ensembl"),
        ("item_id", "{}", "item_id"),
    ],
)
def test_every_kind_of_id(probes, noise, clean, tmp_path, column, spelling, kind):
    frame = keyed_by(probes, noise, column).with_columns(gene=pl.format(spelling, "gene").str.to_lowercase())
    [row] = bioblind.probe(probes, written(frame, tmp_path / "e.csv")).rows
    assert (row["coverage"]["keyed_by"], row["strata"]) == (kind, clean.strata)


def changed(frame, column, value):
    return frame.with_columns(pl.when(pl.int_range(pl.len()) == 3).then(pl.lit(value)).otherwise(column).alias(column))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda frame: changed(frame, "d2", float("nan")), "line 5: the vector of .* has a NaN"),
        (lambda frame: changed(frame, "d2", None), "line 5: the vector of .* has a NaN"),
        (lambda frame: changed(frame, "d2", float("inf")), "line 5: the vector of .* an infinity"),
        (lambda frame: changed(frame.cast(pl.String), "d2", "#REF!"), "line 5: found '#REF!' in column 4"),
        (lambda frame: changed(frame, "gene", frame["gene"][0]), "line 5: duplicate gene .* also in line 2"),
        (lambda frame: changed(frame, "gene", "2-Sep"), "line 5: found '2-Sep'.* date"),
        (lambda frame: changed(frame, "gene", None), "line 5: expected a gene's id"),
        (lambda frame: frame.with_columns(gene="no" + pl.col("gene")), "no id names a gene of this release"),
        (lambda frame: frame.select("gene"), "found no rows with a name and numbers"),
        (lambda frame: frame.clear(), "found no rows"),
    ],
)
def test_a_damaged_table_is_refused_by_line(probes, noise, tmp_path, damage, message):
    with pytest.raises(bioblind.InputError, match=message):
        bioblind.probe(probes, written(damage(noise), tmp_path / "e.csv"))


def test_damaged_arrays_are_refused(probes, noise, tmp_path):
    genes, vectors = as_arrays(noise)
    np.savez(tmp_path / "pickled.npz", genes.astype(object), vectors)
    np.savez(tmp_path / "short.npz", genes[1:], vectors)
    pl.DataFrame({"gene": genes[:3], "v": [[1, 2], [3], [4, 5]]}).write_parquet(tmp_path / "ragged.parquet")
    for name, message in {
        "pickled.npz": "dtype=str",
        "short.npz": r"\(100,\)",
        "ragged.parquet": "row 2: expected 2",
    }.items():
        with pytest.raises(bioblind.InputError, match=message):
            bioblind.probe(probes, tmp_path / name)


def test_unknown_ids_and_low_coverage_are_reported_and_the_genes_stay_the_same(probes, noise, clean, tmp_path):
    scores = bioblind.probe(probes, written(changed(noise.head(51), "gene", "NOSUCH1"), tmp_path / "half.csv"))
    assert scores.rows[0]["coverage"]["genes"] == 50
    assert scores.strata["all"]["genes"] == clean.strata["all"]["genes"]
    assert "half: 1 unknown ids name no gene of this release, and are left out: 'NOSUCH1'." in scores.warnings
    assert any("Low coverage" in warning and "49.5% of all genes" in warning for warning in scores.warnings)


def test_a_previous_symbol_counts_only_if_it_is_unambiguous(probes, tmp_path):
    previous = [["OLD1"], ["OLD2"], ["SHARED"], ["SHARED"]]
    key = replace(
        probe_key(probes), rows=rows(probes, "answers").head(4).with_columns(previous_symbols=pl.Series(previous))
    )
    frame = pl.DataFrame({"gene": ["OLD1", "OLD2", key.rows["gene"][1], "SHARED"], "d0": [5, 9, 3, 9]})
    features = features_of(read_embedding(written(frame, tmp_path / "old.csv")), key)
    assert features.vectors[:, 0] == pytest.approx([1, -1, 0, 0])
    assert (features.coverage["by_previous_symbol"], features.coverage["unknown_ids"]) == (1, 2)


@pytest.mark.parametrize(
    ("declaration", "given"),
    [
        ("", False),
        ("uses_text = false", True),
        ("uses_text = false\nuniprot_function_text = true", False),
        ("inputs_date = 2000-01-01", True),
        ("inputs_date = 2000-01-02", False),
    ],
)
def test_t3_needs_inputs_that_predate_its_targets(probes, noise, tmp_path, declaration, given):
    (tmp_path / "d.toml").write_text(f"[e]\n{declaration}")
    scores = bioblind.probe(probes, written(noise, tmp_path / "e.csv"), declarations=tmp_path / "d.toml")
    figures = scores.strata["all"]
    assert (figures["t3"] is not None, figures["index4"] is not None) == (given, given)
    assert any("withheld" in warning for warning in scores.warnings) != given
    assert scores.t3_baseline["all"]["genes"]["t3"] == 20


def test_a_table_ranks_its_rows_and_changes_no_score(probes, noise, clean, tmp_path):
    done = cli("probe", probes, written(noise, tmp_path / "noise.csv"), "--controls", "--json")
    result = json.loads(done.stdout)
    assert result["strata"] == clean.strata
    assert list(result["strata"]) == ["understudied", "all"]
    indices = [row["strata"]["understudied"]["index"] for row in result["rows"]]
    assert indices == sorted(indices, reverse=True)
    first = result["rows"][0]
    assert (first["name"], first["ranks"]["all"]["ci95"]) == ("tfidf:as_released", [1, 1])
    assert first["declaration"]["generated_summaries"]
    frequency = next(row for row in result["rows"] if row["name"] == "control:frequency")["strata"]["all"]
    assert (frequency["t2"], frequency["t4"]) == (0.5, 0.5)
    assert frequency["index_t1_quarter"] == pytest.approx(frequency["skill"]["t1"] / 4)
    [sensitivity] = result["provenance_sensitivity"]
    assert sensitivity["main"] == "tfidf:main"
    assert sensitivity["ci95"][0] > 0.3


def test_the_summary_names_the_probe_and_puts_understudied_genes_first(probes):
    shown = cli("probe", probes, "--controls").stdout
    assert shown.index("ridge regression") < shown.index("0 to 10 articles") < shown.index("All genes")


def test_each_command_points_to_the_other(probes, built, noise, tmp_path):
    file = written(noise, tmp_path / "e.csv")
    assert "bioblind score" in cli("probe", built("genage"), file).stderr
    assert "bioblind probe" in cli("score", probes, file).stderr
