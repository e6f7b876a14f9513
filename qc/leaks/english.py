"""What counts as an English word, by a published dictionary and not by the redactor's lists."""

import gzip
from functools import cache
from importlib.resources import files
from threading import Lock

from pydantic_core import from_json

# The dictionary gives this count to words that its corpus of everyday speech lacks, such as "catalase".
_RARE = 50
_GRAMMATICAL = 1_000_000

_LOADING = Lock()  # or each thread of the first scan would load the dictionary


@cache
def _counts() -> dict[str, int]:
    with _LOADING:
        return _read_counts()


@cache
def _read_counts() -> dict[str, int]:
    """pyspellchecker's. Its own class would take three times as long to load them."""
    packed = (files("spellchecker") / "resources/en.json.gz").read_bytes()
    counts: dict[str, int] = from_json(gzip.decompress(packed), cache_strings=False)
    return counts


def is_word(word: str) -> bool:
    return word.lower() in _counts()


def is_everyday_word(word: str) -> bool:
    return _counts().get(word.lower(), 0) > _RARE


def is_grammar_word(word: str) -> bool:
    return _counts().get(word.lower(), 0) > _GRAMMATICAL
