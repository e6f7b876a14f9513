"""Rewriting texts as the scan must also read them, where typography or shorthand hides a name.

The redactor has its own cure for this, so the two do not share their blind spots.
"""

import polars as pl

_ALPHABET = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigma sigma tau upsilon "
    "phi chi psi omega"
)
_GREEK = {chr(first + at): name for first in (0x391, 0x3B1) for at, name in enumerate(_ALPHABET.split())}
_SPELT_OUT = {letter: f" {name} " for letter, name in _GREEK.items()}
_AS_INITIALS = {letter: name[0] for letter, name in _GREEK.items()}

_STANDS_APART = r"[\p{Lo}\p{Lm}\p{No}]|\p{Cyrillic}+"  # footnote marks, and words of other scripts
_GREEK_WORD = r"\p{Greek}{3,}"
_SHARP_S_FOR_BETA = r"(^|[^a-z])\xdf"

_AMINO_ACID = "[ACDEFGHIKLMNPQRSTVWXY]"
_CHANGE = rf"{_AMINO_ACID}\d{{2,4}}(?:{_AMINO_ACID}|del|dup|fs)|[A-Z][a-z]{{2}}\d+[A-Z][a-z]{{2}}"
_JOINED_ALLELE = rf"([A-Za-z0-9]{{3}})({_CHANGE}|KO|WT|wt|mut|flox|null|vIII)(?-u:\b)"
_THEN = r"(?:[-/\u2013]|, ?|,? (?:and|or|to) )"
_FIRST_OF_A_LIST = (
    rf"([A-Za-z][A-Za-z0-9]*[A-Za-z][- ]?)[0-9]+{_THEN}-?([0-9]+)(?-u:\b)"
    rf"|([A-Za-z]{{2}}(?:[0-9]+|-))[A-Za-z](?:/|{_THEN}-)([A-Za-z])(?-u:\b)"
)
_BRITISH = {
    "([A-Za-z]{3})our": "${1}or",
    "[ao]e([a-z])": "e$1",
    "([a-z]{3}[iy])s(e|ing|ation)": "${1}z$2",
    "geing": "ging",
}
_LONGEST_LIST = 5


def in_plain_letters(rows: pl.DataFrame, column: str) -> pl.DataFrame:
    """Add rows in which a column's Greek letters, ligatures, full widths and invisible characters are made plain."""
    text = pl.col(column)
    is_unusual = rows[column].str.len_bytes() != rows[column].str.len_chars()
    if not is_unusual.any():
        return rows
    plain = (
        text.str.replace_all(r"\p{Cf}", "")
        .str.replace_all(_STANDS_APART, " $0 ")
        .str.normalize("NFKC")
        .str.replace_all(_GREEK_WORD, " || ")
        .str.replace_all(_SHARP_S_FOR_BETA, "${1}\u03b2")
    )
    variants = (
        rows.filter(is_unusual).with_columns(_singly_spaced(plain.str.replace_many(letters)))
        for letters in (_SPELT_OUT, _AS_INITIALS)
    )
    return pl.concat([rows.with_columns(text.str.replace_all("\xad", "", literal=True)), *variants])


def taken_apart(rows: pl.DataFrame, column: str) -> pl.DataFrame:
    """Add rows in which "BRAFV600E" reads "BRAF V600E", and "CDK4/6" or "CDK4 and 6" reads "CDK6"."""
    variants = [_rewritten(rows, column, _JOINED_ALLELE, "$1 $2")]
    shortened = rows
    for _ in range(_LONGEST_LIST):
        shortened = _rewritten(shortened, column, _FIRST_OF_A_LIST, "$1$2$3$4")
        variants.append(shortened)
    return pl.concat([rows, *variants])


def in_american_spelling(rows: pl.DataFrame, column: str) -> pl.DataFrame:
    """Add rows in which "tumour" reads "tumor", and "haem" reads "hem"."""
    text = pl.col(column)
    for british, american in _BRITISH.items():
        text = text.str.replace_all(british, american)
    return pl.concat([rows, rows.filter(pl.col(column).str.contains("|".join(_BRITISH))).with_columns(text)])


def _rewritten(rows: pl.DataFrame, column: str, pattern: str, replacement: str) -> pl.DataFrame:
    text = pl.col(column)
    return rows.filter(text.str.contains(pattern)).with_columns(text.str.replace_all(pattern, replacement))


def _singly_spaced(text: pl.Expr) -> pl.Expr:
    return text.str.replace_all(" +", " ").str.strip_chars()
