import gzip
import io
import resource
import subprocess
import sys
import zipfile
from functools import partial

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import bioblind
from bioblind import InputError
from bioblind._core import limits as _limits
from bioblind._evaluation.probes.embeddings import read_embedding
from bioblind._io import bounds as _bounds
from bioblind._io import files as _files
from bioblind._io import foreign as _foreign
from bioblind._io import json_tables as _json_tables
from bioblind._io import tables as _tables
from bioblind._io import text as _text
from bioblind._io.tables import cells as _cells
from bioblind._io.tables import read_table
from bioblind._snapshots.eutils import parse_reply
from tests.io.test_tables import CLEAN, LAYOUT, ROWS, SHEET, workbook, zipped
from tests.support import data_file, in_own_process

READS_EACH = """
import sys
from pathlib import Path
from bioblind import InputError
from bioblind._io.foreign import read_file
from bioblind._io.tables import Layout
for file in sys.argv[1:]:
    try:
        print(read_file(Path(file), Layout("genes", {"id": ["Gene ID"]})).height)
    except InputError as error:
        print(error)
"""


def with_sheet(change):
    """A workbook whose sheet's XML was changed."""
    with zipfile.ZipFile(io.BytesIO(workbook(SHEET))) as book:
        parts = {name: book.read(name).decode() for name in book.namelist()}
    return zipped(**{name: change(xml) if name.endswith("sheet2.xml") else xml for name, xml in parts.items()})


def zip_bomb():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("genes.csv", CLEAN.encode() + b"\n" * 2**27)
    return buffer.getvalue()


@pytest.mark.slow
def test_input_past_the_real_limits_is_refused_within_2_gib(tmp_path):
    wide = "".join(f'<row r="{row}"><c r="XFD{row}"><v>1</v></c></row>' for row in range(10, 50_000))
    cases = [
        (gzip.compress(CLEAN.encode()) + gzip.compress(b"1,a\n" * 2**22) * 1000, "over 100 times its size"),
        (zip_bomb(), "over 100 times its size"),
        (CLEAN.encode() + b"x" * (2**26 + 1) + b"\n", "over 67,108,864 bytes in one line"),
        (with_sheet(lambda xml: xml.replace("<sheetData>", "<a>" * 10**6)), "over 256 levels of XML nesting"),
        (with_sheet(lambda xml: '<!DOCTYPE a [<!ENTITY b "c">]>' + xml), "declares entities"),
        (with_sheet(lambda xml: xml.replace("</sheetData>", f"{wide}</sheetData>")), "over 20,000,000 cells"),
        (b"[" * 10**6, "expected JSON"),
    ]
    for number, (content, _) in enumerate(cases):
        (tmp_path / str(number)).write_bytes(content)
    done = subprocess.run(
        [sys.executable, "-c", READS_EACH, *(tmp_path / str(number) for number in range(len(cases)))],
        env={"POLARS_MAX_THREADS": "2", "OMP_NUM_THREADS": "2"},  # each thread reserves address space
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    for (_, message), printed in zip(cases, done.stdout.splitlines(), strict=True):
        assert message in printed


def test_the_limits_on_size(tmp_path, monkeypatch):
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"[{}, {}, {}, {}]"))
    pl.DataFrame({"a": range(11)}).write_parquet(tmp_path / "a.parquet")
    np.savez(tmp_path / "a.npz", np.zeros(2))
    audited = partial(bioblind.audit_table, out=tmp_path / "audit", text="a", label="a")
    for module, limit, read, name in [
        (_limits, "MAX_UNPACKED_BYTES", lambda path: list(_text.line_blocks(path)), "a.gz"),
        (_text, "MAX_WHOLE_BYTES", lambda path: list(_json_tables.json_records(path)), "a.gz"),
        (_files, "MAX_WHOLE_BYTES", read_embedding, "a.npz"),
        (_cells, "MAX_TABLE_ROWS", audited, "a.parquet"),
        (_cells, "MAX_TABLE_TEXT_BYTES", audited, "a.parquet"),
    ]:
        with monkeypatch.context() as patch:
            patch.setattr(module, limit, 10)
            with pytest.raises(InputError, match=f"{name}: found over 10 "):
                read(tmp_path / name)


def test_a_file_too_large_to_audit_is_refused_before_it_is_decoded(tmp_path):
    with (tmp_path / "a.csv").open("wb") as file:
        file.write(b"text,label\n" + b"a,b\n" * 1000)
        file.truncate(900 * 10**6)
    done = within_2_gib("audit", tmp_path / "a.csv", "--text", "text", "--label", "label", "--out", tmp_path / "out")
    assert (done.returncode, "found over 268,435,456 unpacked bytes" in done.stderr) == (2, True)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("limit", ["MAX_TABLE_ROWS", "MAX_TABLE_TEXT_BYTES"])
@pytest.mark.parametrize("content", [b"a,b\n" + b"1,2\n" * 99 + b"damaged", b'{"a": 1}\n' * 99 + b"damaged"])
def test_reading_stops_at_the_limit_and_never_reaches_the_end(tmp_path, monkeypatch, content, limit, pack):
    monkeypatch.setattr(_cells, limit, 10)
    monkeypatch.setattr(_tables, "_BATCH_ROWS", 20)
    monkeypatch.setattr(_foreign, "_BATCH_ROWS", 20)
    (tmp_path / "table").write_bytes(pack(content))
    with pytest.raises(InputError, match="found over 10 "):
        bioblind.audit_table(tmp_path / "table", tmp_path / "audit", text="a", label="a")


@pytest.mark.parametrize(
    ("name", "module", "limit"),
    [
        ("a.xlsx", _bounds, "MAX_TABLE_ROWS"),
        ("a.xlsx", _bounds, "MAX_TABLE_FILE_BYTES"),
        ("a.json", _bounds, "MAX_JSON_VALUES"),
        ("a.parquet", _cells, "MAX_TABLE_ROWS"),
        ("a.parquet", _cells, "MAX_TABLE_TEXT_BYTES"),
    ],
)
def test_what_is_parsed_whole_is_measured_first(tmp_path, monkeypatch, name, module, limit):
    table = pl.DataFrame({"a": [f"{number:099}" for number in range(99)]})
    table.write_json(tmp_path / "a.json")
    table.write_parquet(tmp_path / "a.parquet")
    (tmp_path / "a.xlsx").write_bytes(workbook([["a"], *table.rows()]))
    monkeypatch.setattr(module, limit, 10)
    for parser in ("polars.read_parquet", "bioblind._io.tables.read_sheets", "bioblind._io.foreign.json_records"):
        monkeypatch.setattr(parser, None)
    with pytest.raises(InputError, match="found over 10 "):
        bioblind.audit_table(tmp_path / name, tmp_path / "audit", text="a", label="a")


@pytest.mark.parametrize("text", ["", "\n", "a", "a\n", "a\n\n", "ab\ncd\n\nef\x0cg\nh"])
def test_lines_are_the_same_however_the_blocks_fall(monkeypatch, tmp_path, text):
    for size in range(1, 6):
        monkeypatch.setattr(_text, "CHUNK_BYTES", size)
        assert list(_text.split_lines(text, tmp_path)) == text.removesuffix("\n").split("\n")


def within_2_gib(*arguments):
    return in_own_process(*arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31)))


def expanding(path, text, rows, **options):
    """Write a small Parquet file in which every row has the same text."""
    part = pa.table({"text": pa.repeat(text, min(rows, 2**25 // len(text)))})
    with pq.ParquetWriter(path, part.schema, compression="zstd", **options) as writer:
        for _ in range(rows // part.num_rows):
            writer.write_table(part)


@pytest.mark.parametrize(
    ("text", "rows", "options"),
    [
        ("a b c d ", 2**25, {}),
        ("a b " * 10_000, 20_000, {}),
        ("a b " * 10_000, 20_000, {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}),
    ],
    ids=["many rows", "a long text", "shared prefixes"],
)
@pytest.mark.slow
def test_a_small_parquet_file_that_expands_is_refused_within_2_gib(tmp_path, text, rows, options):
    expanding(tmp_path / "a.parquet", text, rows, **options)
    done = within_2_gib("audit", tmp_path / "a.parquet", "--text", "text", "--label", "text", "--out", tmp_path / "out")
    assert (done.returncode, "the limit for a Parquet file of this size" in done.stderr) == (2, True)


@pytest.mark.parametrize("command", [["audit"], ["run", "--model", "a/b", "--dry-run"]])
def test_a_table_that_was_swapped_into_a_release_is_refused_before_it_is_decoded(release, tmp_path, command):
    texts = pa.DictionaryArray.from_arrays(np.zeros(10_000, np.int32), ["a" * 10**6])
    pq.write_table(
        pa.table({"prompt": texts}), data_file(release, "main", "matched"), compression="zstd", store_schema=False
    )
    done = within_2_gib(*command, release, "--out", tmp_path / "out")
    assert (done.returncode, "is not as it was built" in done.stderr) == (1, True)


def test_a_deep_reply_from_ncbi_is_refused():
    with pytest.raises(InputError, match="levels of XML nesting"):
        parse_reply(b"<Entrezgene-Set>" + b"<Entrezgene>" * 10**5)


def test_a_workbook_that_understates_its_size_is_read_whole(tmp_path):
    (tmp_path / "a.xlsx").write_bytes(with_sheet(lambda xml: xml.replace('ref="A1:B6"', 'ref="A1:B4"', 1)))
    assert read_table(tmp_path / "a.xlsx", LAYOUT).height == len(ROWS)


def test_an_archive_is_never_unpacked_to_disk(tmp_path, monkeypatch):
    (tmp_path / "in").mkdir()
    monkeypatch.chdir(tmp_path / "in")
    (tmp_path / "in/a.zip").write_bytes(zipped(**{"../genes.csv": CLEAN}))
    assert read_table(tmp_path / "in/a.zip", LAYOUT).height == len(ROWS)
    assert [path.name for path in tmp_path.rglob("*")] == ["in", "a.zip"]
