"""Redacting what gives a label away: listed words, whole sentences, or a multiple-choice question's options."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import polars as pl

from bioblind._core.frames import for_each_distinct
from bioblind._dataset import TEXT_MASK
from bioblind.redaction.mentions import Span, Text, masked, parts_of, searchable, squashed
from bioblind.redaction.policy import LabelLanguagePolicy
from bioblind.redaction.readings import plain_spellings, readings

# As one class with the others, the typographic dashes would double the time to compile.
_JOINT = r"[-\s_]*(?:[\u2010-\u2015][-\s_]*)*"
_START, _END = r"(?<![^\W_])", r"(?![^\W_])"
_NOTHING = "(?!)"

# A shorter term or a phrase may be inside other words by chance: "packaging", "voltage-dependent".
_TELLING_LENGTH = 8

_PREFIXABLE_LENGTH = 6
_CLOSED_PREFIX = (
    "(?:non|un|in|im(?=[bmp])|sub|semi|anti|pro|co|hypo|hyper|super|supra|over|under|haplo|auto|pseudo|quasi)"
)
_EITHER_SPELLING = {
    r"(?<=\w{3})ou?r": "ou?r",  # tumour
    r"(?<=\w{3}[iy])[sz](?=e|ing|ation)": "[sz]",  # immortalised
    r"[ao]?e(?=[mdt]|st|so|li|a$)": "[ao]?e",  # anaemia, oedema
    r"(?<=\wg)e?(?=ing)": "e?",  # ageing
    r"(?<=sul)(?:f|ph)": "(?:f|ph)",
}

_GAPS = {
    r"[(\[][\s,;]*[)\]]": "",
    r"\s+": " ",
    r" ([.,;:)\]](?!\d))": r"\1",
    r"[,;:]+([.,;:)\]])|(\.)\.(?!\.)": r"\1\2",
    r"([(\[])[ ,;]+|^[ .,;:]+(?!\d)": r"\1",
}

_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!e\.g\.)(?<!i\.e\.)(?<!et al\.)\s+|\s*\n\s*")

_ACRONYM_LETTERS = 4


class Redactor:
    """The masker of whole words and phrases, whether their words are spaced, hyphenated or closed up."""

    def __init__(self, policy: LabelLanguagePolicy, ontology_names: Sequence[str] = ()) -> None:
        inflect = _inflections if policy.inflections else lambda phrase: [phrase]
        acronyms = [name for name in ontology_names if name.isupper()]
        phrases = [form for term in [*policy.terms, *policy.telltale_names] for form in inflect(term)]
        phrases += [name for name in ontology_names if name not in acronyms]
        protected = _any_of(form for phrase in policy.protected for form in inflect(phrase))
        self._protected = re.compile(rf"{re.escape(TEXT_MASK)}|{_START}(?:{protected}){_END}", re.IGNORECASE)
        prefix = f"(?:(?:{_any_of(policy.prefixes)}){_JOINT})*"
        prefixable = _any_of(phrase for phrase in phrases if policy.inflections and len(phrase) >= _PREFIXABLE_LENGTH)
        terms = f"{prefix}(?:{_any_of(phrases)}|{_CLOSED_PREFIX}(?:{prefixable}))|(?-i:{_any_of(acronyms)})"
        words = f"{_START}(?:(?P<protected>{protected})|{terms}){_END}"
        self._pattern = re.compile(f"(?P<mask>{re.escape(TEXT_MASK)})|{words}", re.IGNORECASE)
        telling = _any_of(term for term in policy.terms if term.isalpha() and len(term) >= _TELLING_LENGTH)
        self._embedded = re.compile(telling, re.IGNORECASE)

    def redact(self, text: str) -> str:
        spans = [span for reading in readings(text) for span in reading.as_written(self._terms_in(reading.text))]
        return masked(text, spans, TEXT_MASK)

    def _terms_in(self, text: str) -> Iterator[Span]:
        return (match.span() for match in self._pattern.finditer(text) if not (match["mask"] or match["protected"]))

    def leftover(self, redacted: str) -> str | None:
        """Find a long term that survived as part of another word, as in "nonsenescent"."""
        for reading in readings(redacted):
            may_hold_term = self._embedded.search(reading.text)  # far quicker than looking for protected phrases
            if may_hold_term and (match := self._embedded.search(self._protected.sub("|", reading.text))):
                return match[0]
        return None

    def redact_column(self, column: str) -> pl.Expr:
        return for_each_distinct(self.redact, column).alias(column)


def word_count(column: str) -> pl.Expr:
    """Count the words in each text.

    Args:
        column: The column of texts.
    """
    return pl.col(column).str.count_matches(r"\S+").cast(pl.Int64)


def redacted_share(original: str, redacted: str) -> pl.Expr:
    """Compute the share of the original's words that a mask has replaced, in whole or in part.

    Args:
        original: The column with the text as it was.
        redacted: The column with the masks.
    """
    masked = pl.col(redacted).str.count_matches(rf"\S*{re.escape(TEXT_MASK)}\S*")
    return (word_count(original) - word_count(redacted) + masked) / word_count(original).clip(lower_bound=1)


def _inflections(phrase: str) -> list[str]:
    if not phrase[-1].isalpha():
        return [phrase]
    stem = phrase.removesuffix("e")
    plural = phrase[:-1] + "ies" if phrase.endswith("y") else phrase + "s"
    return [phrase, plural, stem + "es", stem + "ed", stem + "ing"]


def _any_of(phrases: Iterable[str]) -> str:
    """Make a pattern for any of the phrases.

    Longest first, so that a phrase wins over a word in it. Only those with the right first letter are tried.
    """
    by_initial = defaultdict(list)
    spellings = {spelling.replace(" *", "*") for phrase in phrases for spelling in plain_spellings(phrase)}
    for phrase in sorted(spellings, key=lambda phrase: (-len(phrase), phrase)):
        by_initial[phrase[:1].lower()].append(_pattern_of(phrase))
    return "|".join(_starting_with(*group) for group in by_initial.items()) or _NOTHING


def _starting_with(initial: str, patterns: list[str]) -> str:
    initials = "[aeo]" if initial in "aeo" else initial  # estrogen, oestrogen
    quick_test = f"(?=(?i:{initials}))" if initial.isascii() and initial.isalnum() else ""
    return f"{quick_test}(?:{'|'.join(patterns)})"


def _pattern_of(phrase: str) -> str:
    words = (_in_either_spelling(re.escape(word)) for word in re.split(r"[-\s_]+", phrase.removesuffix("*")))
    return _JOINT.join(words).replace("'", "['\u2019]?") + (r"[^\W_]*" if phrase.endswith("*") else "")


def _in_either_spelling(word: str) -> str:
    """Make a pattern for a word in British and in American English."""
    patterns = list(_EITHER_SPELLING.values())
    differences = "|".join(f"({difference})" for difference in _EITHER_SPELLING)
    return re.sub(differences, lambda found: patterns[(found.lastindex or 1) - 1], word) if len(word) > 4 else word


def without_matches(text: str, patterns: Sequence[str]) -> str:
    """Remove what the patterns match. Every text's spacing is then tidied alike, so that no gap can be counted."""
    for pattern in patterns:
        text = re.sub(pattern, " ", text)
    for gap, tidy in _GAPS.items():
        text = re.sub(gap, tidy, text)
    return text.strip()


def without_sentences(text: str, masked: Callable[[str], str]) -> str:
    """Remove the sentences that `masked` would change. All are joined alike, whether any was removed or not."""
    kept = " ".join(sentence for sentence in _SENTENCE_END.split(text.strip()) if masked(sentence) == sentence)
    return kept if masked(kept) == kept else ""  # a phrase that spans two sentences


class OptionRedactor:
    """The masker of a question's options. All go, right or wrong, so a mask does not say which one stood there.

    `options` maps each option's id to its name and its synonyms.
    """

    def __init__(self, options: Mapping[str, tuple[str, Sequence[str]]]) -> None:
        self._options = options
        self._phrases: dict[str, list[tuple[str, str]]] = {}

    def redact(self, text: str, options: Iterable[str]) -> str:
        if not text:
            return text
        phrases = [pair for option in options for pair in self._of(option)]
        spans = []
        for reading in readings(text):
            searched = searchable(reading.text)
            likely = {phrase for part, phrase in phrases if part in searched.squashed}
            spans += reading.as_written(span for phrase in likely for span in _mentions(searched, phrase))
        return masked(text, spans, TEXT_MASK)

    def _of(self, option: str) -> list[tuple[str, str]]:
        """Pair each of an option's phrases with its parts, one of which a text must have to mention it."""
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
