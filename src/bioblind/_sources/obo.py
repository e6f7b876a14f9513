"""The terms of a file in OBO format.

Only the few clauses that we use are read, as columns. fastobo would take three times as long, and hold the GIL.
The tests check the result against it.
"""

from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from bioblind._core.errors import InputError
from bioblind._io.tables.cells import LINE, require
from bioblind._io.text import require_small_text, text_blocks

_TEXT, _VALUE = pl.col("text"), pl.col("value")

_ID = r"[^\s!{]+"
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_END = r"(?:\s+\{.*\})?\s*(?:!.*)?$"  # qualifiers, and a comment
_VALUES = {
    **dict.fromkeys(["id", "namespace", "alt_id", "is_a", "replaced_by"], _ID),
    "name": r"(?:[^!\\]|\\.)*?",
    "relationship": rf"{_ID}\s+{_ID}",
    "synonym": rf"{_QUOTED}\s+(?:EXACT|RELATED|BROAD|NARROW)(?:\s+{_ID})?\s*\[.*?\]",
    "is_obsolete": "true|false",
}
_UNUSED_TAGS = (
    *("builtin", "comment", "consider", "created_by", "creation_date", "def", "disjoint_from", "equivalent_to"),
    *("intersection_of", "is_anonymous", "property_value", "subset", "union_of", "xref"),
)
_ESCAPES = {r"\n": "\n", r"\t": "\t", r"\\": r"\\"}  # the last keeps the n of \\n a letter


def read_terms(path: Path) -> pl.DataFrame:
    """A row for each term. Its `parents` are by `is_a` and `part_of`, and `synonyms` has those of every scope."""
    clauses = _term_clauses(_lines(path), path)
    terms = clauses.select(pl.col("stanza").unique(maintain_order=True))
    for name, rows in _fields(clauses, path).items():
        listed = rows.group_by("stanza").agg(_VALUE.alias(name))
        terms = terms.join(listed, on="stanza", how="left", maintain_order="left")
    terms = terms.with_columns(pl.exclude("stanza").fill_null([]))

    misfits = terms.filter(pl.col("id").list.len() != 1)
    if misfits.height:
        raise InputError(f"{path}, line {misfits['stanza'][0]}: not valid OBO, for a term needs exactly one id.")
    return terms.drop("stanza").with_columns(
        pl.col("id", "name", "aspect").list.first().fill_null(""),
        pl.col("is_obsolete").list.contains("true"),
    )


def _lines(path: Path) -> pl.DataFrame:
    """Less the empty ones and the comments."""
    require_small_text(path)
    blocks = list(text_blocks(path))
    if not any(b"[Term]" in block for block in blocks):
        raise InputError(f"{path}: expected an ontology in OBO format, such as go-basic.obo; found no [Term].")
    lines = pl.concat(map(_stripped_lines, blocks)).to_frame("text").with_row_index(LINE, offset=1)
    return lines.filter(_TEXT != "", ~_TEXT.str.starts_with("!"))


def _stripped_lines(block: bytes) -> pl.Series:
    pieces = pc.split_pattern(pa.array([block], pa.large_string()), "\n").flatten()
    return pl.Series(pieces[:-1]).str.strip_chars()  # a block ends with a line feed


def _term_clauses(lines: pl.DataFrame, path: Path) -> pl.DataFrame:
    """Each has a `tag`, and as `stanza` the line on which its term starts."""
    opens_stanza = pl.col("opens_stanza")
    lines = lines.with_columns(
        opens_stanza=_TEXT.str.contains(r"^\[(?:Term|Typedef|Instance)\]"),
        tag=_TEXT.str.extract(r"^[\w-]+:", 0).str.strip_suffix(":"),
    )
    has_tag = pl.col("tag").is_not_null()
    require(lines, opens_stanza | has_tag, "text", path, 'a line such as "name: ...". This is not valid OBO')

    is_in_term = pl.when(opens_stanza).then(_TEXT.str.starts_with("[Term]")).forward_fill()
    clauses = lines.filter(is_in_term).with_columns(stanza=pl.when(opens_stanza).then(LINE).forward_fill())
    is_known = pl.col("tag").is_in([*_VALUES, *_UNUSED_TAGS])
    require(clauses, opens_stanza | is_known, "text", path, "one of a term's tags. This is not valid OBO")
    return clauses


def _fields(clauses: pl.DataFrame, path: Path) -> dict[str, pl.DataFrame]:
    """For each column of the terms, its values with their stanzas."""
    of_tag = {tag: _values(clauses.filter(tag=tag), tag, path) for tag in _VALUES}
    wholes = of_tag["relationship"].with_columns(_VALUE.str.extract(r"^part_of\s+(.*)")).drop_nulls()
    between_quotes = _VALUE.str.extract(f"^{_QUOTED}", 0).str.strip_prefix('"').str.strip_suffix('"')
    is_exact = _VALUE.str.contains(rf"^{_QUOTED}\s+EXACT")
    synonyms = of_tag["synonym"].with_columns(_unescaped(between_quotes), is_exact=is_exact)
    return {
        "id": of_tag["id"],
        "name": of_tag["name"].with_columns(_unescaped(_VALUE)),
        "aspect": of_tag["namespace"],
        "parents": pl.concat([of_tag["is_a"], wholes]),
        "synonyms": synonyms,
        "exact_synonyms": synonyms.filter("is_exact"),
        "alternative_ids": of_tag["alt_id"],
        "is_obsolete": of_tag["is_obsolete"],
        "replaced_by": of_tag["replaced_by"],
    }


def _values(clauses: pl.DataFrame, tag: str, path: Path) -> pl.DataFrame:
    pattern = _VALUES[tag]
    clauses = clauses.with_columns(value=_TEXT.str.strip_prefix(f"{tag}:").str.strip_chars_start())
    require(
        clauses, _VALUE.str.contains(f"^(?:{pattern}){_END}"), "text", path, "a whole clause. This is not valid OBO"
    )
    return clauses.select("stanza", _name() if tag == "name" else _VALUE.str.extract(f"^(?:{pattern})", 0))


def _name() -> pl.Expr:
    """Only what follows a name shows where it ends. That takes a pattern with a group, which is slow."""
    may_be_followed = pl.when(_VALUE.str.contains("[!{]")).then(_VALUE)
    return may_be_followed.str.extract(f"^({_VALUES['name']}){_END}").fill_null(_VALUE)


def _unescaped(text: pl.Expr) -> pl.Expr:
    return text.str.replace_many(_ESCAPES).str.replace_all(r"\\(.)", "$1")
