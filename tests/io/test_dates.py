import polars as pl
import pytest

import bioblind
from bioblind._io.tables.cells import is_date
from bioblind._sources.genage import read_genage

DATES = [
    *("2-Sep", "02-SEP-19", "Sep-15", "Sep-02", "sept.-02", "sept-15", "mars-11", "Dec-10", "Okt-11", "Sep-2019"),
    *(
        "2-okt",
        "02. Okt",
        "1. Mrz",
        "01-déc",
        "1-dic",
        "2/set",
        "2 wrz",
        "2.IX",
        "02.сен",
        "2-Σεπ",
        "9月2日",
        "9월 2일",
    ),
    *("2 de septiembre de 2019", "September 2", "Sep 2, 2019", "02SEP2019", "2019. szept. 2.", "9/2", "2.9."),
    *("2019-09-02", "2019-09-02T00:00:00", "9/2/2019 12:00:00 AM", "2. 9. 2019", "02.09.19", "43710", "43710.0"),
]
SYMBOLS = [
    *("oct-1", "mar-1", "apr-1", "Oct-4", "SEPT2", "Sep15", "Dec1", "MARCH11", "dec-11", "set-26", "SET-26", "avr-14"),
    *("mei-41", "mei-1946", "lips-11", "srp-10", "mars", "14-3-3", "5-HT7", "4E-BP", "1.28", "2-mit", "128up", "18w"),
]


def dates_among(cells):
    return pl.DataFrame({"cell": cells}).filter(is_date(pl.col("cell")))["cell"].to_list()


def test_dates_are_told_from_symbols():
    assert dates_among([*DATES, *SYMBOLS, None]) == DATES


def test_each_line_with_a_date_is_named(tmp_path):
    rows = (f"{n},{symbol},Mus musculus,{n},Unclear\n" for n, symbol in enumerate(["Mar-11", "oct-1", "1. Dez"], 1))
    file = tmp_path / "genes.csv"
    file.write_text("GenAge ID,symbol,organism,entrez gene id,longevity influence\n" + "".join(rows))
    with pytest.raises(bioblind.InputError, match=r"line 2: found 'Mar-11'.* date\. The same fault is in line 4\."):
        read_genage(file)


@pytest.mark.parametrize(
    ("file", "column"),
    [
        ("go/wb.2021-02.gaf.gz", 2),
        ("human/hgnc_complete_set.2024-10.txt.gz", 1),
        ("ncbi/Drosophila_melanogaster.gene_info.gz", 2),
        ("ncbi/Mus_musculus.gene_info.gz", 2),
        ("ncbi/Saccharomyces_cerevisiae.gene_info.gz", 2),
    ],
)
def test_no_real_symbol_is_a_date(shared, file, column):
    options = {"separator": "\t", "quote_char": None, "comment_prefix": "!", "has_header": False, "infer_schema": False}
    symbols = pl.read_csv(shared / "data" / file, **options).to_series(column).unique()
    assert symbols.len() > 6000
    assert dates_among(symbols) == []
