"""Redacting a multiple-choice question's options from its text.

All the options go, right or wrong, so a mask does not say which one stood there.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from bioblind._dataset.conventions import TEXT_MASK
from bioblind.redaction.mentions import Span, Text, masked, parts_of, searchable, squashed

_ACRONYM_LETTERS = 4


class OptionRedactor:
    """`options` maps each option's id to its name and its synonyms."""

    def __init__(self, options: Mapping[str, tuple[str, Sequence[str]]]) -> None:
        self._options = options
        self._phrases: dict[str, list[tuple[str, str]]] = {}

    def redact(self, text: str, options: Iterable[str]) -> str:
        if not text:
            return text
        searched = searchable(text)
        likely = {phrase for option in options for part, phrase in self._of(option) if part in searched.squashed}
        spans = [span for phrase in likely for span in _mentions(searched, phrase)]
        return masked(text, spans, TEXT_MASK)

    def _of(self, option: str) -> list[tuple[str, str]]:
        """Pairs of a part and its phrase. A text that mentions a phrase has one of its parts among its letters."""
        if option not in self._phrases:
            name, synonyms = self._options[option]
            # Prose calls a protein with "catalase activity" a catalase.
            phrases = {phrase.removesuffix(ending) for phrase in (name, *synonyms) for ending in ("", " activity")}
            self._phrases[option] = [(part, phrase) for phrase in phrases for part in parts_of(squashed(phrase))]
        return self._phrases[option]


def _mentions(text: Text, phrase: str) -> Iterator[Span]:
    key = squashed(phrase)
    is_acronym = len(key) <= _ACRONYM_LETTERS and not phrase.islower()
    for start, end in text.spellings(phrase, key):
        found = text.text[start:end]
        if is_acronym or len(key) < _ACRONYM_LETTERS:
            if found == phrase and text.starts_word(start) and text.ends_word(end):
                yield start, end
        elif (
            text.starts_word(start) and (text.ends_word(end) or len(key) > 2 * _ACRONYM_LETTERS)
        ) or found.lower() == phrase.lower():
            yield text.whole_words(start, end)  # "axonal" holds "axon"
    yield from text.near_spellings(phrase, key)
