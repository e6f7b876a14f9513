"""The plain ways to read a text as papers write it, such as "IL-1 beta" for a name with a Greek letter.

Names and label words are looked for in every reading, and masked in the text as it was written.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache

from bioblind.redaction.mentions import Span

_SOFT_HYPHEN = re.compile("\xad")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_FOREIGN_WORD = re.compile(r"[\u0370-\u03ff]{3,}|[\u0400-\u052f]+")  # Greek or Cyrillic prose
# A sharp s that ends no German word was typed for a beta.
_GREEK_LETTER = re.compile(r"(?<![\u0370-\u03ff]{2})[\u0391-\u03a9\u03b1-\u03c9](?![\u0370-\u03ff]{2})|(?<![a-z])\xdf")
_INITIALS = dict(
    zip("\u03b1\u03b2\xdf\u03b3\u03b4\u03b5\u03b6\u03ba", "abbgdezk", strict=True)
)  # as in PPARG and NFKB1

_BROKEN_WORD = re.compile(r"(?<=[A-Za-z])-\s+(?=[a-z])")  # at the end of a printed line

_RELATIVES = re.compile(
    r"\b(?:[A-Za-z]\w{0,12}[A-Za-z]-?(?P<numbers>\d+(?:/\d+){1,9})"  # CDK4/6
    r"|[A-Za-z]\w{1,12}\d(?P<letters>[A-Za-z](?:/[A-Za-z]){1,9}))\b"  # CDKN2A/B
)
_AND = r"(?:/|,? (?:and/or|and|or|to) |, ?|[-\u2013])"
_NUMBER, _LETTER = (
    r"[-\u2010-\u2013]?\d+[A-Za-z]?\b",
    r"(?:-[A-Za-z]|-?[A-Z]|(?<=/)[a-z]|-?(?:alpha|beta|gamma|delta))\b",
)
_SERIES = [
    # "MMP-2 and -9", "keratins 5, 6 and 14"
    re.compile(rf"\b(?P<stem>[A-Za-z]\w{{0,20}}[A-Za-z])[- ]?\d+[A-Za-z]?(?P<rest>(?:{_AND}{_NUMBER}){{1,9}})"),
    # "VEGF-A and -C"
    re.compile(rf"\b(?P<stem>[A-Za-z][\w-]{{1,12}}[\d-])(?:[A-Za-z]|alpha|beta)(?P<rest>(?:{_AND}{_LETTER}){{1,9}})"),
]
_MAY_HOLD_SERIES = re.compile(rf"[\d-](?:[A-Za-z]|alpha|beta)?{_AND}(?:{_NUMBER}|{_LETTER})")
_MEMBER = re.compile(r"(?:(?<= )[-\u2010-\u2013])?[^\W_]+")
_CONJUNCTIONS = {"and", "or", "to"}


@dataclass(frozen=True)
class Reading:
    text: str
    origins: list[Span] | None = None
    """For each character, the stretch of the written text that it stands for. None if this is that text."""

    def as_written(self, spans: Iterable[Span]) -> list[Span]:
        """Translate spans of this reading into spans of the written text."""
        if self.origins is None:
            return list(spans)
        return [(self.origins[start][0], self.origins[end - 1][1]) for start, end in spans]

    def rewritten(self, pattern: re.Pattern[str], rewrite: Callable[[re.Match[str]], str]) -> "Reading":
        """Rewrite each match of a pattern, and keep track of where the new text came from."""
        matches = list(pattern.finditer(self.text))
        if not matches:
            return self
        before = self.origins or [(at, at + 1) for at in range(len(self.text))]
        pieces, origins, done = [], [], 0
        for match in matches:
            new = rewrite(match)
            if new == match[0]:
                continue
            pieces += [self.text[done : match.start()], new]
            origins += before[done : match.start()] + self.as_written([match.span()]) * len(new)
            done = match.end()
        return Reading("".join(pieces) + self.text[done:], origins + before[done:])


@lru_cache(maxsize=16)
def readings(text: str) -> list[Reading]:
    """List the distinct readings of a text. Most texts have only one."""
    found = _in_latin_letters(text)
    if "/" in text:
        found += [reading.rewritten(_RELATIVES, _each_relative) for reading in found]
    if "- " in text or "-\n" in text:
        found += [reading.rewritten(_BROKEN_WORD, lambda _: "") for reading in found]
    found += [_spell_out_series(reading) for reading in found if _MAY_HOLD_SERIES.search(reading.text)]
    return list({reading.text: reading for reading in found}.values())


def plain_spellings(name: str, *, is_symbol: bool = False) -> set[str]:
    """List a name or a term as it is written, and as it stands in the readings of a text.

    Only a symbol takes an initial for its Greek letter. "a-synuclein" would be found in "gamma-synuclein".
    """
    forms = _in_latin_letters(name)[: None if is_symbol else 2]
    return {name, *(" ".join(form.text.split()) for form in forms)} - {""}


def _in_latin_letters(text: str) -> list[Reading]:
    """Read a text as it is written, with its Greek letters spelt out, and with their initials."""
    written = Reading(text)
    if text.isascii():
        return [written]
    plain = written.rewritten(_NOT_ASCII, _plain_form).rewritten(_FOREIGN_WORD, lambda word: f" {word[0]} ")
    return [
        written.rewritten(_SOFT_HYPHEN, lambda _: ""),
        plain.rewritten(_GREEK_LETTER, lambda letter: f" {_name_of(letter[0])} "),
        plain.rewritten(_GREEK_LETTER, lambda letter: _INITIALS.get(letter[0], f" {letter[0]} ")),
    ]


def _plain_form(match: re.Match[str]) -> str:
    """Drop an invisible character, and undo a ligature or full width.

    A footnote mark is set apart, and so is a letter of a script that has no spaces between words.
    """
    category, plain = unicodedata.category(match[0]), unicodedata.normalize("NFKC", match[0])
    if category == "Cf":
        return ""
    return f" {plain} " if category in ("Lo", "Lm", "No") else plain


def _name_of(letter: str) -> str:
    if letter == "\xdf":
        return "beta"
    return unicodedata.name(letter, "?").split()[-1].lower().replace("lamda", "lambda")


def _each_relative(match: re.Match[str]) -> str:
    members = match["numbers"] or match["letters"]
    stem = match[0].removesuffix(members)
    return ", ".join(stem + member for member in members.split("/"))


def _spell_out_series(reading: Reading) -> Reading:
    """Give each later member of a series its stem, so that "MMP-2 and -9" also reads "MMP-9"."""
    stems = {
        member.start(): _singular(series["stem"])
        for pattern in _SERIES
        for series in pattern.finditer(reading.text)
        for member in _MEMBER.finditer(reading.text, *series.span("rest"))
        if member[0] not in _CONJUNCTIONS
    }
    return reading.rewritten(
        _MEMBER, lambda word: f" {stems[word.start()]}{word[0]}" if word.start() in stems else word[0]
    )


def _singular(stem: str) -> str:
    return stem.removesuffix("s") if len(stem) > 3 else stem
