"""Finding label language: listed words and phrases, and the long ones also misspelt, broken up or prefixed."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib.resources import files
from itertools import compress
from typing import Self

import polars as pl
from rapidfuzz import process
from rapidfuzz.distance import OSA

from bioblind.qc.leaks.english import is_everyday_word, is_word
from bioblind.qc.leaks.typography import in_american_spelling, in_plain_letters

_BATCH_TEXTS = 10_000
_FUZZY_FROM_LETTERS = 6
_BETWEEN_LETTERS = r"[\s!-,./:-@\[-`-]*"
_PREFIX = "(?:non|un|in|im|sub|semi|anti|pro|co|hypo|hyper|super|over|under)"


def bundled_lexicon(file: str) -> list[str]:
    lines = (files(__package__) / "lexicons" / file).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]


@dataclass(frozen=True)
class Lexicon:
    entries: tuple[str, ...] = ()
    harmless: tuple[str, ...] = ()

    @classmethod
    def parse(cls, lines: Iterable[str]) -> Self:
        plain = in_plain_letters(pl.DataFrame({"line": list(lines)}, {"line": pl.String}), "line")
        spellings = in_american_spelling(plain, "line")["line"]
        entries = [line.strip().lower() for line in spellings.unique(maintain_order=True) if re.search(r"[^\W_]", line)]
        return cls(
            tuple(entry for entry in entries if entry[0] not in "#!"),
            tuple(entry[1:] for entry in entries if entry[0] == "!"),
        )

    def matches(self, texts: pl.Series) -> pl.Series:
        """List the stretches of each text that are label language."""
        if not self.entries:
            return pl.repeat([], texts.len(), dtype=pl.List(pl.String), eager=True)
        texts = texts.str.replace_all("_", " ", literal=True)
        if self.harmless:
            texts = texts.str.replace_all(_pattern(self.harmless, {}), "|||")
        return texts.str.extract_all(_pattern(self.entries, self._misspellings(texts)) + self._anywhere(texts))

    def _anywhere(self, texts: pl.Series) -> str:
        """Make further alternatives for the last and broadest test: a long entry broken up, or ending another word.

        The words that it ends are looked up, so that "predominant" does not count as "dominant".
        """
        keys = {
            "".join(re.findall(r"[^\W_]+", entry)): r"\w*" if entry.endswith("*") else "s?" for entry in self.entries
        }
        telling = {key: ending for key, ending in keys.items() if len(key) >= _FUZZY_FROM_LETTERS}
        if not telling:
            return ""
        holding = texts.filter(texts.str.contains_any(list(telling), ascii_case_insensitive=True))
        inside = "|".join(key + ending for key, ending in telling.items())
        words = holding.str.to_lowercase().str.extract_all(rf"\w+(?:{inside})\b").explode().drop_nulls().unique().sort()
        prefixed = [word for word in words if not is_word(word) or re.fullmatch(f"{_PREFIX}(?:{inside})", word)]
        broken = [_BETWEEN_LETTERS.join(key) + ending for key, ending in telling.items()]
        return rf"|\b(?:{'|'.join([*prefixed, *broken])})\b"

    def _misspellings(self, texts: pl.Series) -> dict[str, list[str]]:
        """Find how these texts misspell each long word of the entries."""
        words = {word for entry in self.entries for word in re.findall(r"[^\W_]+\*?", entry)}
        # A stem such as "surviv*" is not a spelling of anything.
        spellings = {word.rstrip("*") for word in words if not word.endswith("*") or is_word(word[:-1])}
        targets = [word for word in spellings if len(word) >= _FUZZY_FROM_LETTERS]
        if not targets:
            return {}
        tokens = _distinct_tokens(texts).str.to_lowercase()
        long_words = tokens.str.extract_all(rf"\p{{L}}{{{_FUZZY_FROM_LETTERS - 1},}}")
        found = long_words.explode().drop_nulls().unique().sort().to_list()
        near = process.cdist(targets, found, scorer=OSA.distance, score_cutoff=1) == 1
        return {
            target: [word for word in compress(found, row) if not is_everyday_word(word)]
            for target, row in zip(targets, near, strict=True)
        }


def _distinct_tokens(texts: pl.Series) -> pl.Series:
    """Collect the distinct tokens. They are few, so batches need far less memory than all at once."""
    batches = [batch.to_series() for batch in texts.to_frame().iter_slices(_BATCH_TEXTS)]
    return pl.concat([texts.clear(), *(batch.str.split(" ").explode().unique() for batch in batches)]).unique()


def _pattern(entries: Iterable[str], misspellings: Mapping[str, list[str]]) -> str:
    def spelt(entry: str) -> str:
        words = ("|".join([word, *misspellings.get(word, ())]) for word in re.findall(r"[^\W_]+", entry))
        return r"\W{0,2}".join(f"(?:{word})" for word in words) + (r"\w*" if entry.endswith("*") else "")

    return rf"(?i)\b(?:{'|'.join(map(spelt, sorted(entries, key=lambda entry: (-len(entry), entry))))})\b"
