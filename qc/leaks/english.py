"""What counts as an English word, by a published dictionary and not by the redactor's lists."""

from functools import cache

from spellchecker import SpellChecker

# The dictionary gives this count to words that its corpus of everyday speech lacks, such as "catalase".
_RARE = 50
_GRAMMATICAL = 1_000_000


@cache
def _counts() -> dict[str, int]:
    return dict(SpellChecker().word_frequency.dictionary)


def is_word(word: str) -> bool:
    return word.lower() in _counts()


def is_everyday_word(word: str) -> bool:
    return _counts().get(word.lower(), 0) > _RARE


def is_grammar_word(word: str) -> bool:
    return _counts().get(word.lower(), 0) > _GRAMMATICAL
