import gzip
import io
import zipfile
from dataclasses import replace

import pytest
from openpyxl import Workbook

from bioblind import InputError
from bioblind._io import files as _files
from bioblind._io.tables import read_table
from bioblind._io.tables.cells import with_integers
from bioblind._io.tables.layout import Layout

LAYOUT = Layout("a table of genes", {"id": ["Gene ID"], "name": ["name"]}, {"note": ["note"]})
CLEAN = 'Gene ID,name\n1,"café, au lait"\n2,nan\n'
TABS = "#Gene ID\tname\n1\tcafé, au lait\n2\tnan\n"
ROWS = [(1, "café, au lait", None), (2, "nan", None)]


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def workbook(*sheets):
    book, buffer = Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


@pytest.fixture(params=[False, True], ids=["a person's", "bulk"])
def read(request, tmp_path):
    """Both readers must give the same rows and the same errors."""

    def read(content):
        path = tmp_path / "table [1].dat"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        table = read_table(path, replace(LAYOUT, is_bulk=request.param))
        return with_integers(table, "id", path, "id").drop("line").rows()

    return read


SHEET = [["Genes"], [], ["Gene ID", "name"], [1, "café, au lait"], [], [2.0, "nan"]]
SAME_TABLE = {
    "clean": CLEAN,
    "tabs": TABS,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": TABS.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "old Excel for the Mac": CLEAN.replace("\n", "\r").encode("mac-roman"),
    "repeated header": TABS.replace("\n2", "\n#Gene ID\tname\n2"),
    "separate accents in tabs": TABS.replace("é", "e\u0301"),
    "crlf": TABS.replace("\n", "\r\n"),
    "carriage returns": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "semicolons": "Gene ID;name\n1;café, au lait\n2,0;nan\n",
    "quoted tabs": 'Gene ID\tname\n1\t"café, au lait"\n2\tnan\n',
    "trailing tab in the header": TABS.replace("name", "name\t"),
    "case and spaces": ' GENE_ID , Name \n 1 , "café, au lait"\n2.0, nan \n',
    "other columns": 'x,name,Gene ID\n,"café, au lait",1\ny,nan,2\n',
    "title and empty rows": "My genes\n\n" + CLEAN.replace("\n2", "\n,\n\n2"),
    "empty rows in tabs": TABS.replace("\n2", "\n\t\n\n2"),
    "no-break spaces": CLEAN.replace(" au ", "\xa0au\xa0"),
    "separate accents": CLEAN.replace("é", "e\u0301"),
    "gzip": gzip.compress(TABS.encode()),
    "zip": zipped(**{"release.html": "", "__MACOSX/._genes.csv": "", "genes.csv": CLEAN}),
    "xlsx": workbook([["Notes"]], SHEET),
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_every_form_gives_the_same_rows(read, form):
    assert read(SAME_TABLE[form]) == ROWS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["TNF\u03b1", "IL-1\u03b2", "Crohn\u2019s", "São João", "5 µM at 37 °C", "É"])
def test_what_excel_and_notepad_save_is_read_rightly(read, encoding, name):
    content = f"Gene ID,name\r\n1,{name}\r\n".encode(encoding, errors="ignore")
    assert read(content)[0][1] == name.encode(encoding, errors="ignore").decode(encoding)


def test_a_row_s_text_does_not_depend_on_its_neighbours(read):
    ohm = "Gene ID\tname\n1\t5 \u2126\n"
    assert read(ohm)[0] == read(f"{ohm}2\te\u0301\n")[0]


def test_a_stray_quote_does_not_join_tab_separated_rows(read):
    assert [name for _, name, _ in read('Gene ID\tname\n1\t"a\n2\tb\n3\tc"\n4\t#d\n')] == [
        '"a',
        "b",
        'c"',
        "#d",
    ]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_lines_are_counted_across_blocks(read, monkeypatch, line_end):
    monkeypatch.setattr(_files, "CHUNK_BYTES", 17)
    monkeypatch.setattr("bioblind._io.text.BLOCK_BYTES", 37)
    lines = ["Gene ID\tname", *(f"{n}\tgene {n}" for n in range(200))]
    assert [row[0] for row in read(line_end.join(lines))] == list(range(200))
    with pytest.raises(InputError, match="line 202: found 'x'"):
        read(line_end.join([*lines, "x\ty"]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "found an empty file"),
        ("Gene ID,label\n1,x\n", "line 1: expected a table of genes, but the header lacks 'name'"),
        ("Gene ID,name,Name\n1,a,b\n", "two columns are named 'name'"),
        (CLEAN + "3\n", "line 4: expected 2 columns, found 1"),
        (TABS + "3\n", "line 4: expected 2 columns, found 1"),
        (TABS + "3\n4\ta\tb\n", "line 4: expected 2 columns, found 1"),
        (CLEAN + "3,a,b\n", "line 4: expected 2 columns, found 3"),
        (CLEAN + '3,"open\n4,x\n', "line 4: a quoted value is not closed"),
        (CLEAN + "181.000,x\n", "line 4: found '181.000', expected a whole number"),
        (gzip.compress(TABS.encode() * 50)[:-12], "damaged or cut short"),
        (zipped(**{"a.csv": CLEAN})[:-30], "damaged or cut short"),
        (
            zipped(**{"a.csv": CLEAN, "b.csv": CLEAN}),
            "expected one data file in the archive, found a.csv, b.csv",
        ),
        (zipped(**{"a.xlsx": workbook(SHEET)}), "found binary data"),
        (workbook(SHEET, SHEET), "2 sheets hold a table of genes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_damage_is_named(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)
