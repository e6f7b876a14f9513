"""Finding where a text spells a name, whatever its case, its punctuation and its affixes."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate

from rapidfuzz.distance import LCSseq, Levenshtein

Span = tuple[int, int]

_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_ASCII_PUNCTUATION = bytes(code for code in range(128) if not chr(code).isalnum())
_WORD = re.compile(r"[^\W_]+")
_NUMBER = re.compile(r"\d+")
_BREAK = re.compile(r"[.;] |[\W_]{4}")

_NEAR_FROM_LETTERS = 7
_TWO_EDITS_FROM_LETTERS = 20
_MOST_EDITS = 2

_LOCUS_PREFIX_BEFORE = re.compile(r"\b[A-Za-z]{3,5}[_\\]$")  # Dmel\CG3979, CELE_F52C6.2
_PREFIX_BEFORE = re.compile(r"\b[A-Z]?[a-z]+$")  # dFOXO, huFOXO3, pSMAD2, AtTOR, proBDNF
_LONGEST_PREFIX = 12
_ISOFORM = re.compile(r"-[PR][A-Z]\b")  # CG3979-PA
_LETTER = re.compile(r"[a-z](?![^\W_])")  # Fis1p, Rab-7a, SMADs
_ALLELE = re.compile(
    r"(?:[A-Z]\d{2,4}(?:[A-Z]|del|dup|fs)|[A-Z][a-z]{2}\d{1,4}[A-Z][a-z]{2}"  # BRAFV600E, BRAFVal600Glu
    r"|KO|WT|wt|mut|null|fl|flox|vIII)(?![^\W_])"
)
_TAG_AFTER_A_NUMBER = re.compile(r"(?<=\d)(?:[a-z]{2,3}|[A-Z])(?![^\W_])")  # BRCA1mut, FOXO3A


def squashed(text: str) -> str:
    """Keep letters and digits alone, in lower case: "DAF-2", "daf 2" and "Daf2" are one name."""
    if text.isascii():  # ten times as fast
        return text.encode().translate(None, _ASCII_PUNCTUATION).decode().lower()
    # The dotted capital I is the one letter that grows when lowered, which would shift every position.
    return _NOT_ALPHANUMERIC.sub("", text).replace("\u0130", "I").lower()


def parts_of(key: str) -> tuple[str, ...]:
    """Cut a key into one part more than the edits that a near spelling may have, so that one stays whole."""
    length = len(key)
    if length < _NEAR_FROM_LETTERS:
        return (key,)
    if length < _TWO_EDITS_FROM_LETTERS:
        return key[: length // 2], key[length // 2 :]
    first_cut, second_cut = length // 3, 2 * length // 3
    return key[:first_cut], key[first_cut:second_cut], key[second_cut:]


class Text:
    def __init__(self, text: str) -> None:
        self.text = text
        self.squashed = squashed(text)

    def _position(self, letter: int) -> int:
        """Find where the text has this letter of its squashed form."""
        word = bisect_right(self._offsets, letter) - 1
        return self._words[word].start() + letter - self._offsets[word]

    def holds_any(self, parts: Iterable[str]) -> bool:
        for part in parts:  # noqa: SIM110  (twice as fast as any(), and it runs a million times)
            if part in self.squashed:
                return True
        return False

    def may_hold(self, key: str) -> bool:
        """Test quickly for a name: false for most, and true wherever there is an exact or a near spelling."""
        return self.holds_any(parts_of(key))

    def may_nearly_hold(self, key: str) -> bool:
        """Test as `may_hold` does, but more slowly, and false for more names."""
        edits = len(parts_of(key)) - 1
        return key in self.squashed or bool(edits and _origins(self.squashed, key, edits))

    def spellings(self, name: str, key: str) -> Iterator[Span]:
        """Yield each stretch with the letters and digits of `key`, the squashed `name`. It may be part of a word."""
        at = self.squashed.find(key) if key else -1
        while at >= 0:
            start, end = self._position(at), self._position(at + len(key) - 1) + 1
            found = self.text[start:end]
            if not _BREAK.search(found) or _BREAK.search(name):
                closes = found.count("(") > found.count(")") and self.text.startswith(")", end)
                yield start, end + closes
            at = self.squashed.find(key, at + 1)

    def near_spellings(self, name: str, key: str) -> Iterator[Span]:
        """Yield runs of as many words as the name has, within one edit for every ten letters, and with its numbers."""
        edits = len(parts_of(key)) - 1
        origins = _origins(self.squashed, key, edits) if edits else []
        if not origins:
            return
        count, offsets = len(_WORD.findall(name)), self._offsets
        for first in _starts_near(origins, offsets[:-count]):
            candidate = self.squashed[offsets[first] : offsets[first + count]]
            start, end = self._words[first].start(), self._words[first + count - 1].end()
            if (
                Levenshtein.distance(candidate, key, score_cutoff=edits) <= edits
                and _NUMBER.findall(candidate) == _NUMBER.findall(key)
                and not _BREAK.search(self.text, start, end)
                and not (self.text[start + 1] == " " and candidate[0] != key[0])  # "2 g ascorbic acid" has no L-
            ):
                yield start, end

    @cached_property
    def _words(self) -> list[re.Match[str]]:
        return list(_WORD.finditer(self.text))

    @cached_property
    def _offsets(self) -> list[int]:
        """Where each word starts in the squashed form, and last its length."""
        return [0, *accumulate(map(len, map(re.Match.group, self._words)))]

    def whole_words(self, start: int, end: int) -> Span:
        while not self.starts_word(start):
            start -= 1
        while not self.ends_word(end):
            end += 1
        return start, end

    def starts_word(self, position: int) -> bool:
        return position == 0 or not self.text[position - 1].isalnum()

    def ends_word(self, position: int) -> bool:
        return not self.text[position : position + 1].isalnum()


@lru_cache(maxsize=16)
def searchable(text: str) -> Text:
    """Prepare a text for searching. It is cached, since each step of redaction and blinding searches it again."""
    return Text(text)


def _origins(letters: str, key: str, edits: int) -> list[int]:
    """Find about where a near spelling could begin: a part of the key stands whole, amid nearly all of its letters."""
    origins, before = [], 0
    for part in parts_of(key):
        at = letters.find(part)
        while at >= 0:
            origin = at - before
            around = letters[max(0, origin - _MOST_EDITS) : origin + _MOST_EDITS + len(key) + edits]
            if LCSseq.similarity(around, key) >= len(key) - edits:
                origins.append(origin)
            at = letters.find(part, at + 1)
        before += len(part)
    return origins


def _starts_near(origins: Iterable[int], starts: Sequence[int]) -> set[int]:
    """Find the places in the sorted `starts` that lie near an origin."""
    return {
        place
        for origin in origins
        for place in range(bisect_left(starts, origin - _MOST_EDITS), bisect_right(starts, origin + _MOST_EDITS))
    }


def masked(text: str, spans: Iterable[Span], mask: str) -> str:
    """Put one mask in place of each run of overlapping spans."""
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], mask]
        done = max(done, end)
    return "".join(pieces) + text[done:]


def replaced(text: str, replacements: Mapping[Span, str]) -> str:
    """Replace spans. Of those that overlap, the one that starts first wins, and of those the longest."""
    pieces, done = [], 0
    for start, end in sorted(replacements, key=lambda span: (span[0], -span[1])):
        if start >= done:
            replacement = replacements[start, end]
            if text[start].isupper() and text[start + 1 : end].islower():
                replacement = replacement[0].upper() + replacement[1:]
            pieces += [text[done:start], replacement]
            done = end
    return "".join(pieces) + text[done:]


def whole_form(text: Text, start: int, end: int, key: str) -> Span | None:
    """Grow a spelling over its affixes. None if it is only part of some other word."""
    form_start = _start_of_form(text, start, key)
    form_end = _end_of_form(text, end, key)
    return None if form_start is None or form_end is None else (form_start, form_end)


def _start_of_form(text: Text, start: int, key: str) -> int | None:
    string = text.text
    if locus := _LOCUS_PREFIX_BEFORE.search(string, max(0, start - 7), start):
        return locus.start()
    if text.starts_word(start):
        return start
    prefix = _PREFIX_BEFORE.search(string, max(0, start - _LONGEST_PREFIX), start)
    return prefix.start() if prefix and _takes_affixes(key) and string[start].isupper() else None


def _end_of_form(text: Text, end: int, key: str) -> int | None:
    string = text.text
    if isoform := _ISOFORM.match(string, end):
        return isoform.end()
    if text.ends_word(end):
        return end
    if not _takes_affixes(key):
        return None
    if tag := _ALLELE.match(string, end) or _TAG_AFTER_A_NUMBER.match(string, end):
        return tag.end()
    last, letter = string[end - 1], string[end]
    is_form = last.isdigit() or (letter in "ps" and last.isupper()) or (letter == "s" and len(key) > 5)
    return end + 1 if is_form and _LETTER.match(string, end) else None


def _takes_affixes(key: str) -> bool:
    return len(key) > 2
