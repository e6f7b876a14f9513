"""Each kind of file that people bring, in each form that spreadsheets and editors give it."""

import csv
import io
import re

import numpy as np
import pytest

import bioblind
from bioblind._evaluation.probes.coverage import features_of
from bioblind._evaluation.probes.embeddings import read_embedding
from bioblind._release.reader import Release
from bioblind._sources.clinvar import Vocabulary, read_variants
from bioblind._sources.genage import read_genage
from bioblind._sources.hgnc import read_hgnc
from bioblind._sources.uniprot import read_functions
from bioblind.qc.spotcheck.sheets import read_sheet
from tests.io.test_tables import workbook, zipped
from tests.support import keyed, manifest, probe_key, rows, sample_of

LABEL = re.compile(r"(?i)(pro|anti)[-_]longevity|(likely )?(pathogenic|benign)|ok|names_gene|up|down")


def cells_of(file, delimiter=","):
    with file.open(newline="", encoding="utf-8") as lines:
        return list(csv.reader(lines, delimiter=delimiter))


def genage(built):
    return cells_of(sample_of("genage") / "genage_models.csv"), lambda path: read_genage(path).rows()


def clinvar(built):
    def read(path):
        return read_variants(path, Vocabulary(), 2).starred.drop("classification").sort("id").rows()

    text = (sample_of("clinvar") / "variant_summary.txt").read_text(encoding="utf-8")
    return [line.split("\t") for line in text.splitlines()], read


def hgnc(built):
    return cells_of(sample_of("go") / "hgnc_complete_set.txt", "\t"), lambda path: read_hgnc(path).rows()


def uniprot(built):
    table = [[f"Z9000{n}", f"FUNCTION: Binds déjà-{n}; slowly (PubMed:{n}).", "Reviewed"] for n in range(6)]
    return [["Entry", "Function [CC]", "Status"], *table], lambda path: read_functions(path).rows()


def predictions(built):
    release = built("genage")
    table = [[id, label, f"0.{at + 51}"] for at, (id, label) in enumerate(keyed(release, "main")["id", "label"].rows())]
    return [["id", "prediction", "confidence"], *table], lambda path: bioblind.score(release, path).configs


def sheet(built):
    release = built("genage")
    mark = f"sha256:{manifest(release)['digest']}"
    table = [[item, "ok", "déjà vu", "A model", mark] for item in rows(release, "answers")["item_id"]]
    header = ["item_id", "verdict", "note", "reviewer", "release"]
    return [header, *table], lambda path: read_sheet(path, Release.open(release), None)


def audit(built):
    def read(path):
        options = {"text": "text", "label": "label", "features": ["dose", "batch"], "group": "batch"}
        return bioblind.audit_table(path, path.parent / "report", **options).report["shortcuts"]

    doses = np.random.default_rng(0).random(120)
    table = [
        [f'né\n"{n % 7}"', "up" if dose > 0.6 else "down", f"{dose:.4f}", str(n % 9)] for n, dose in enumerate(doses)
    ]
    return [["text", "label", "dose", "batch"], *table], read


def embeddings(built):
    key = probe_key(built("gene-probes"))
    vectors = np.random.default_rng(0).normal(size=(key.size, 3)).round(4).astype(str).tolist()
    table = [[gene, *vector] for gene, vector in zip(key.rows["source_id"], vectors, strict=True)]
    # The order of the dimensions means nothing.
    return [["entrez_id", "d0", "d1", "d2"], *table], lambda path: sorted(
        features_of(read_embedding(path), key).vectors.T.round(9).tolist()
    )


def text(table, delimiter=",", end="\n"):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter, lineterminator=end).writerows(table)
    return buffer.getvalue()


def where(pattern, change, table):
    return [table[0], *([change(cell) if re.fullmatch(pattern, cell) else cell for cell in row] for row in table[1:])]


FORMS = {
    "byte-order mark": lambda table: text(table).encode("utf-8-sig"),
    "utf-16 with tabs": lambda table: text(table, "\t", "\r\n").encode("utf-16"),
    "windows-1252 with crlf": lambda table: text(table, end="\r\n").encode("cp1252"),
    "xlsx": lambda table: workbook(where(r"-?\d{1,12}(\.\d+)?", float, table)),
    "zip": lambda table: zipped(**{"table.csv": text(table)}),
    "case and spaces": lambda table: text(
        [[f" {name.upper()} " for name in table[0]], *where(LABEL, lambda label: f" {label.swapcase()} ", table)[1:]]
    ),
    "other columns": lambda table: text([["remark", *row[::-1]] for row in table]),
    "title and empty rows": lambda table: text([["Our table"], [], *table[:3], [], [""] * len(table[0]), *table[3:]]),
    "ids with a point": lambda table: text(where(r"\d+", "{}.0".format, table)),
    "decimal commas": lambda table: text(where(r"-?\d+\.\d+", lambda cell: cell.replace(".", ","), table), ";"),
}
KINDS = [genage, clinvar, hgnc, uniprot, predictions, sheet, audit, embeddings]


def saved(content, path):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("kind", KINDS)
def test_the_result_is_that_of_the_clean_file(built, tmp_path, kind, form):
    table, read = kind(built)
    assert read(saved(FORMS[form](table), tmp_path / "other")) == read(saved(text(table), tmp_path / "clean"))


@pytest.mark.parametrize("kind", KINDS)
def test_a_row_cut_short_is_named(built, tmp_path, kind):
    table, read = kind(built)
    table[4] = table[4][:2]
    with pytest.raises(bioblind.InputError, match=f"(line|row) {8 if kind is audit else 5}: .* cut short"):
        read(saved(text(table), tmp_path / "cut"))
