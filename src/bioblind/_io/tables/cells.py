"""From cells as people typed them to values, with errors that name the line."""

from pathlib import Path

import polars as pl

from bioblind._core.dates import is_day_first_in, parse_date
from bioblind._core.errors import InputError, listing
from bioblind._core.limits import MAX_TABLE_ROWS, MAX_TABLE_TEXT_BYTES, require_at_most

LINE = "line"
PLACE = "place"
"""Where a row is, for people: "line 12" or "row 11"."""
MISSING = ("", "na", "nan", "n/a", "#n/a", "null", "none", "<na>", "nil", "-", "--", ".", "?")
# In a column of words, "none", "-" and the fly's genes `na` and `nan` may be meant.
_NO_VALUE = r"^(?:NA|NaN|NULL|null|<NA>|(?i:n/a|n\.[ad]\.)|#(?:N/A|NV|N/D|NAME\?|[A-Z/0]+!)|\?+|\.|--+|[\u2013\u2014])$"
_THOUSANDS = r"^-?[1-9]\d{0,2}[.,]\d{3}$"
_YES_AND_NO = ({"yes", "no"}, {"y", "n"}, {"true", "false"}, {"0", "1"})

# Spreadsheets turn symbols such as SEPT2 into dates.
# This is how each month's name begins, in languages that use Latin letters.
_MONTHS = {
    1: "jan|jän|ene|gen|tammi|sty|led|oca|ian",
    2: "feb|fév|fev|helmi|lut|úno|şub",
    3: "mar|mär|már|mrz|mrt|maa|bře",
    4: "apr|ápr|avr|abr|huhti|kwi|dub|nis",
    5: "may|mai|maj|máj|mag|mei|touko|kvě",
    6: "jun|jún|juin|giu|kesä|cze|čvn|haz|iun",
    7: "jul|júl|juil|lug|heinä|lip|čvc|tem|iul",
    8: "aug|aoû|ago|agu|elo|sie|srp|ağu",
    9: "sep|set|szep|syys|wrz|zář|eyl",
    10: "oct|okt|ott|out|loka|paź|říj|eki",
    11: "nov|noi|marras|lis|kas",
    12: "dec|déc|dez|des|dic|joulu|gru|pro|ara",
}
_OTHER_SCRIPT = r"[\p{Cyrillic}\p{Greek}\p{Arabic}\p{Hebrew}\p{Thai}\p{Devanagari}]{3,}"
_MONTH = rf"(?:(?:{'|'.join(_MONTHS.values())})\p{{L}}*|{_OTHER_SCRIPT})\.?"
# Only symbols named like these months go beyond 9. The other names are also genes: avr-14, srp-10, mei-41.
_MONTH_OF_A_FAMILY = rf"(?:(?:{_MONTHS[3]}|{_MONTHS[9]}|{_MONTHS[10]})(?:t|s|ch|z)?|{_OTHER_SCRIPT})\.?"
_ENGLISH_MONTH = "(?-i:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_GAP = r"(?:[-./ ,]+|\.? de )"
_YEAR = r"(?:\d{2}|\d{4})"
_TIME = r"(?:[ T]\d+:.*)?"

_FORMS = (
    rf"\d{{1,2}}{_GAP}{_MONTH}(?:{_GAP}{_YEAR})?",  # 2-Sep, 02. Okt, 2 de septiembre de 2019
    rf"\d{{1,2}}{_MONTH}{_YEAR}",  # 02SEP2019
    r"\d{1,2}\.[IVX]{1,4}",  # 2.IX
    rf"{_MONTH}[-./ ]+0\d",  # sept.-02. Without the zero it is a symbol: oct-1, Oct-4
    rf"(?:{_MONTH_OF_A_FAMILY}|{_ENGLISH_MONTH})[-./]+{_YEAR}",  # Sep-15
    rf"{_ENGLISH_MONTH}\p{{L}}* \d{{1,4}}",  # September 2
    rf"{_MONTH}{_GAP}\d{{1,2}}{_GAP}{_YEAR}|\d{{4}}{_GAP}{_MONTH}{_GAP}\d{{1,2}}\.?",  # Sep 2, 2019
    rf"\d{{1,2}}[-./] ?\d{{1,2}}[-./] ?{_YEAR}|\d{{4}}[-./] ?\d{{1,2}}[-./] ?\d{{1,2}}\.?",  # 02.09.19, 2019-09-02
    r"\d{1,2}/\d{1,4}|\d{1,2}\. ?\d{1,2}\.",  # 9/2, 2.9.
    r"(?:\d+[年년] ?)?\d+[月월](?: ?\d+[日일])?",
    r"\d{5}(?:[.,]0+)?",  # the number of the day
)
_DATE = rf"(?i)^(?:{'|'.join(_FORMS)}){_TIME}$"
_WORM_GENE = r"(?i)^set-[1-9]\d$"  # also September in Italian and Portuguese, but far more often a gene


def tidied(rows: pl.DataFrame) -> pl.DataFrame:
    """Strip cells, make empty ones null, and join each accent to its letter, which macOS may write apart."""
    cells = pl.col(pl.String)
    beyond_ascii = pl.when(cells.str.len_bytes() > cells.str.len_chars()).then(cells)  # normalising is slow
    normalised = beyond_ascii.str.normalize("NFC").str.replace_all("\xa0", " ", literal=True).fill_null(cells)
    return rows.with_columns(normalised.str.strip_chars().replace("", None))


def is_marked_missing(cells: pl.Expr) -> pl.Expr:
    return cells.fill_null("").str.strip_chars().str.to_lowercase().is_in(MISSING)


def without_missing(cells: pl.Expr) -> pl.Expr:
    """Make null the cells in which R, pandas, a spreadsheet or a person says that there is no value."""
    return pl.when(~cells.str.contains(_NO_VALUE)).then(cells)


def without_missing_labels(cells: pl.Series) -> pl.Series:
    """Make null the cells that give no class. "-" is one only beside "+", and "none" is none beside yes and no."""
    cells = cells.to_frame().select(without_missing(pl.first())).to_series()
    lowered = cells.str.to_lowercase()
    others = set(spelt_alike(lowered.filter(~lowered.is_in(MISSING))).unique())
    meant = ["-"] * ("+" in others) + ["none", "nil"] * (others not in _YES_AND_NO)
    return cells.set(lowered.is_in([mark for mark in MISSING if mark not in meant]).fill_null(False), None)


def compacted(rows: pl.DataFrame) -> pl.DataFrame:
    """Copy rows that are to be kept. Strings filtered from a batch would hold the whole batch in memory."""
    return pl.DataFrame(rows.to_arrow())


def require(rows: pl.DataFrame, valid: pl.Expr, column: str, path: Path, expected: str) -> None:
    """Stop at the first row that is not valid, and name its line and its value."""
    faults = rows.filter(~valid.fill_null(False))
    if faults.height:
        places = faults.select(pl.format("line {}", LINE) if LINE in faults else PLACE).to_series()
        value = faults[column][0]
        found = "nothing" if value is None else repr(str(value)[:200])
        others = f" The same fault is in {listing(places[1:])}." if faults.height > 1 else ""
        raise InputError(f"{path}, {places[0]}: found {found}, expected {expected}.{others}")


def require_no_dates(rows: pl.DataFrame, column: str, path: Path) -> None:
    """Refuse a symbol that a spreadsheet has turned into a date, as SEPT2 into 2-Sep."""
    require(rows, ~is_date(pl.col(column)), column, path, "a gene symbol, not a spreadsheet's date")


def with_integers(rows: pl.DataFrame, column: str, path: Path, what: str) -> pl.DataFrame:
    """Parse a column of ids, which a spreadsheet may have saved as 181727.0. Empty cells stay null."""
    parsed = rows[column].cast(pl.Int64, strict=False)
    if parsed.null_count() > rows[column].null_count():
        rows = tidied(rows)
        # Three zeros are refused, because "181.000" may be a thousands separator.
        parsed = rows[column].str.replace(r"[.,]00?$", "").cast(pl.Int64, strict=False)
        valid = pl.col(column).is_null() | pl.lit(parsed).is_not_null()
        require(rows, valid, column, path, f"a whole number as the {what}, in digits alone")
    return rows.with_columns(parsed)


def with_dates(rows: pl.DataFrame, column: str, path: Path) -> pl.DataFrame:
    """Parse a column of dates. A month or a year counts as its first day. Empty cells stay null."""
    places = pl.format("line {}", LINE) if LINE in rows else pl.col(PLACE)
    dated = rows.select(column, places.alias(PLACE)).drop_nulls().unique(column, keep="first", maintain_order=True)
    order = is_day_first_in(dated[column])
    days = {
        text: parse_date(text.removesuffix(".0"), f"{path}, {place}", is_day_first=order).first
        for text, place in dated.iter_rows()
    }
    return rows.with_columns(pl.col(column).replace_strict(days, default=None, return_dtype=pl.Date))


def with_numbers(rows: pl.DataFrame, column: str, path: Path, what: str) -> pl.DataFrame:
    """Parse a column of measurements. A missing one becomes null."""
    parsed = as_numbers(rows[column]).fill_nan(None)
    require(
        rows, is_marked_missing(pl.col(column)) | pl.lit(parsed).is_finite(), column, path, f"a number as the {what}"
    )
    return rows.with_columns(parsed)


def as_numbers(cells: pl.Series) -> pl.Series:
    """Parse a column of numbers, which may have decimal commas or a percent sign. What is no number becomes null."""
    text = cells.str.replace(",", ".", literal=True).str.replace("\u2212", "-", literal=True)
    numbers = text.str.strip_suffix("%").str.strip_chars().cast(pl.Float64, strict=False)
    return numbers.zip_with(~text.str.ends_with("%").fill_null(False), numbers / 100)


def spelt_alike(cells: pl.Series) -> pl.Series:
    """Give each number one spelling: 2.50, 2,5 and 2.5 are one value.

    Among words, or where every mark may stand between thousands, only 2.0 becomes 2.
    """
    has_words = as_numbers(cells).null_count() > cells.null_count()
    may_be_thousands = cells.filter(cells.str.contains("[.,]")).str.contains(_THOUSANDS).all()
    spelling = without_point_zero if has_words or may_be_thousands else _as_decimals
    return cells.to_frame().select(spelling(pl.first())).to_series()


def without_point_zero(cells: pl.Expr) -> pl.Expr:
    """Spell 2.0 as 2, since programs add the zero to whole numbers."""
    return cells.str.replace(r"^(\d+)[.,]0$", "$1")


def as_id(cells: pl.Expr) -> pl.Expr:
    """Spell a value for an id, by its own cell alone: 2.50 and 2,5 give 2.5, but 1,000 may be thousands and stays."""
    is_decimal = cells.str.contains(r"^-?\d*[.,]\d+$") & ~cells.str.contains(_THOUSANDS)
    return pl.when(is_decimal).then(_as_decimals(cells)).otherwise(cells)


def _as_decimals(cells: pl.Expr) -> pl.Expr:
    return cells.str.replace(",", ".", literal=True).str.replace(r"(?:\.0*|(\.\d*[1-9])0*)$", "$1")


def as_classes(cells: pl.Series, *, first_spelling: bool = False) -> pl.Series:
    """Give each class its commonest spelling.

    Labels that differ only in case, or in how a number is written, are one class, under its commonest spelling.
    """
    label = pl.col("label")
    spellings = spelt_alike(cells).to_frame("label").with_columns(times=pl.len().over(label))
    chosen = label.first() if first_spelling else label.sort_by("times", "label", descending=True).first()
    return spellings.select(chosen.over(label.str.to_lowercase())).to_series().alias(cells.name)


def is_date(cells: pl.Expr) -> pl.Expr:
    return (cells.str.contains(_DATE) & ~cells.str.contains(_WORM_GENE)).fill_null(False)


def require_within_limits(rows: int, size: int, origin: object) -> None:
    require_at_most(rows, MAX_TABLE_ROWS, origin, "rows")
    require_at_most(size, MAX_TABLE_TEXT_BYTES, origin, "bytes of text in the columns to read")


def text_bytes(rows: pl.DataFrame) -> int:
    texts = rows.drop(PLACE, strict=False).select(pl.col(pl.String))
    return sum(int(column.str.len_bytes().cast(pl.Int64).sum()) for column in texts)
