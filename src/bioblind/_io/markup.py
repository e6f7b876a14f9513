"""Cleaning text as it comes from web pages and exports, before the redactor or the scan reads it."""

import re
from urllib.parse import unquote

import ftfy
import polars as pl

from bioblind._core.frames import for_each_distinct

# What a person would see stays as it is: quotes, ligatures, full widths and line breaks.
_MENDING = ftfy.TextFixerConfig(
    unescape_html=True,
    uncurl_quotes=False,
    fix_latin_ligatures=False,
    fix_character_width=False,
    fix_line_breaks=False,
    normalization=None,
    explain=False,
)
_MAY_NEED_CLEANING = r"[^\n\t -~]|&#?\w+;|</?[A-Za-z]|%[0-9A-Fa-f]{2}"

_TAG = r"""</?(?:{})(?:\s+[\w:-]+=(?:"[^"<>]*"|'[^'<>]*'|[^\s<>]+))*\s*/?>"""
# Only known tags go, so that "p<a and b>c" stays.
_INLINE = re.compile(_TAG.format("a|b|i|u|em|strong|su[bp]|inf|span|font|small|sc|italic|bold|mark|wbr"), re.IGNORECASE)
_BLOCK = re.compile(rf"\s*(?:{_TAG.format('p|br|div|li|[ou]l|t[dhr]|h[1-6]')}\s*)+", re.IGNORECASE)
_POWER = re.compile(r"(?<=\d)<sup>(?=[-+\u2212]?\d)", re.IGNORECASE)
_ADDRESS = re.compile(r"(?<!\S)[^\s/?=]*[/?=]\S*")
_ESCAPE = re.compile(r"(?:%[2-9A-Fa-f][0-9A-Fa-f])+")


def clean_text(text: str) -> str:
    """Mend garbled UTF-8, and undo HTML's tags and entities, a terminal's colour codes and the escapes in addresses."""
    mended = ftfy.fix_text(text, _MENDING).replace("\xa0", " ")
    if "<" in mended:
        without_tags = _BLOCK.sub(" ", _INLINE.sub("", _POWER.sub("^", mended)))
        mended = without_tags.strip() if without_tags != mended else mended
    return _ADDRESS.sub(_unescape_address, mended) if "%" in mended else mended


def _unescape_address(address: re.Match[str]) -> str:
    return _ESCAPE.sub(lambda escape: unquote(escape[0]), address[0])


def cleaned(texts: pl.Expr) -> pl.Expr:
    """Mend garbled UTF-8 and remove markup, in the few texts of a column that may need it.

    Args:
        texts: One column. Clean it before it is redacted or blinded.
    """
    suspects = pl.when(texts.str.contains(_MAY_NEED_CLEANING)).then(texts)
    return pl.when(suspects.is_null()).then(texts).otherwise(for_each_distinct(clean_text, suspects))
