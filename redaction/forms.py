"""The forms that a symbol takes in prose: with a species, a modification, an isoform or a plural."""

import re

from bioblind._dataset.rules import Rules
from bioblind.redaction.mentions import Span, Text

_LOCUS_PREFIX_BEFORE = re.compile(r"\b[A-Za-z]{3,5}[_\\]$")  # Dmel\CG3979, CELE_F52C6.2
_LISTED_PREFIX_BEFORE = re.compile(r"\b(?:[dhmry]|Ce|Dm|Hs|Mm|Sc|Sp)$")  # dFOXO, hTERT
_ANY_PREFIX_BEFORE = re.compile(r"\b[A-Z]?[a-z]+$")  # huFOXO3, pSMAD2, AtTOR, proBDNF
_LONGEST_PREFIX = 12
_ISOFORM = re.compile(r"-[PR][A-Z]\b")  # CG3979-PA
_LETTER = re.compile(r"[a-z](?![^\W_])")  # Fis1p, Rab-7a, SMADs
_TAG_AFTER_A_NUMBER = re.compile(r"(?<=\d)(?:[a-z]{2,3}|[A-Z])(?![^\W_])")  # BRCA1mut, FOXO3A


def whole_form(text: Text, start: int, end: int, key: str, rules: Rules) -> Span | None:
    """The span of a spelling grown over its affixes, or None if it is only part of some other word."""
    form_start = _start_of_form(text, start, key, rules)
    form_end = _end_of_form(text, end, key, rules)
    return None if form_start is None or form_end is None else (form_start, form_end)


def _start_of_form(text: Text, start: int, key: str, rules: Rules) -> int | None:
    string = text.text
    if locus := _LOCUS_PREFIX_BEFORE.search(string, max(0, start - 7), start):
        return locus.start()
    if text.starts_word(start):
        return start
    pattern = _ANY_PREFIX_BEFORE if rules.reads_any_affix else _LISTED_PREFIX_BEFORE
    prefix = pattern.search(string, max(0, start - _LONGEST_PREFIX), start)
    return prefix.start() if prefix and _takes_affixes(key) and string[start].isupper() else None


def _end_of_form(text: Text, end: int, key: str, rules: Rules) -> int | None:
    string = text.text
    if isoform := _ISOFORM.match(string, end):
        return isoform.end()
    if text.ends_word(end):
        return end
    if not _takes_affixes(key):
        return None
    if rules.reads_any_affix and (tag := _TAG_AFTER_A_NUMBER.match(string, end)):
        return tag.end()
    last, letter = string[end - 1], string[end]
    is_form = last.isdigit() or (letter in "ps" and last.isupper()) or (letter == "s" and len(key) > 5)
    return end + 1 if is_form and _LETTER.match(string, end) else None


def _takes_affixes(key: str) -> bool:
    return len(key) > 2
