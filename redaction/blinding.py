"""Masking a gene wherever its own text names it."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import product
from typing import NamedTuple

import polars as pl

from bioblind._core.frames import for_each_distinct
from bioblind._dataset import GENE_MASK, TEXT_MASK
from bioblind.redaction.kinds import Kinds, is_enzyme
from bioblind.redaction.mentions import Span, Text, masked, parts_of, replaced, searchable, squashed, whole_form
from bioblind.redaction.policy import BlindingPolicy
from bioblind.redaction.readings import plain_spellings, readings

_UNTOUCHABLE = re.compile(
    rf"{re.escape(GENE_MASK)}|{re.escape(TEXT_MASK)}"
    r"|\b[cgmnr]\.[-*]?\d[\w>+*=-]*"  # HGVS: c.80_83del
    r"|\bp\.\(?(?:[A-Z][a-z]{2}|[A-Z])\d[\w*=?]*"  # HGVS: p.Met1131Thr
)
_ACCESSION = re.compile(r"\b(?:[NX][CGMPR]_\d+|ENS[A-Z]{0,3}[GPT]\d{6,}|LRG_\d+(?:[pt]\d+)?)(?:\.\d+)?")

_LOCUS_PREFIX = re.compile(r"[A-Za-z]{3,5}[_\\](?=.*\d)")  # Dmel\CG3979, CELE_F52C6.2
_GREEK_ENDING = re.compile(r"[\u03b1-\u03c9]\d*(?![\u0370-\u03ff])")  # an allele, such as APOE's epsilon 4
_TELLING_LETTERS = 7

_PHRASE_START = re.compile(r"(?:^|[.;] ?|\b(?:[Pp]rotein|[Gg]ene) )$")
_PHRASE_END = re.compile(r"$|\.(?: |$)|;")
_CALLED_A_GENE = re.compile(r" gene\b|-[PR][A-Z]\b")
_PLAIN_WORDS = re.compile(r"(?:[A-Za-z][a-z]*[ -])*(?P<last>[A-Za-z][a-z]{4,})")
_CALLED_AN_ACTIVITY = re.compile(r" activity\b")
_CALLED_A_CAUSE = re.compile(r"[- ](?:related|associated|gene)\b", re.IGNORECASE)


class _Name(NamedTuple):
    spelling: str
    key: str
    is_symbol: bool


class _Names(NamedTuple):
    """One gene's."""

    symbols: list[_Name]
    full: list[_Name]
    parts: set[str]
    """A text that names the gene has one of these among its letters."""


class Blinder:
    """The masker of genes' names. `names` lists them all, in the columns `gene`, `name` and `is_symbol`."""

    def __init__(self, names: pl.DataFrame, policy: BlindingPolicy) -> None:
        self.kinds = Kinds(policy.kind_words)
        self._ordinary = {word.lower() for word in policy.ordinary_words}
        self._grammar = {word.lower() for word in policy.grammar_words}
        listed = names.group_by("gene").agg("name", "is_symbol").to_arrow().to_pydict()  # polars is slow with lists
        self._listed = dict(zip(listed["gene"], zip(listed["name"], listed["is_symbol"], strict=True), strict=True))
        self._prepared: dict[str, _Names] = {}

    def blind(self, gene: str, text: str, *, full_names: bool = False) -> str:
        """Mask a gene's symbols, and leave of a full name only its kind. With `full_names`, mask that too."""
        parts = self._names_of(gene).parts
        may_hold_name = any(searchable(reading.text).holds_any(parts) for reading in readings(text))
        if not (may_hold_name or _may_hold_accession(text)):
            return text
        if not full_names:
            text = self._with_kinds_for_names(gene, text)
        return self._masked(gene, text, full_names)

    def blind_name(self, gene: str, name: str) -> str:
        """Blind a text that is known to be a name of the gene, even if redaction has changed it."""
        nameless = self._masked(gene, name, full_names=False)
        return self.blind(gene, self.kinds.kind_of(nameless)) if name else name

    def names_the_gene(self, gene: str, text: str) -> bool:
        """Tell whether `blind` would change a text."""
        return self.blind(gene, text) != text

    def longest_name(self, gene: str) -> int:
        """Count the characters of a gene's longest name."""
        return max(map(len, self._listed.get(gene, ((), ()))[0]), default=0)

    def blind_column(self, gene: str, text: str, *, full_names: bool = False) -> pl.Expr:
        return for_each_distinct(partial(self.blind, full_names=full_names), gene, text)

    def _names_of(self, gene: str) -> _Names:
        if gene not in self._prepared:
            names = {
                _Name(spelling, squashed(spelling), is_symbol)
                for name, is_symbol in zip(*self._listed.get(gene, ((), ())), strict=True)
                for spelling in self._spellings_of(name, is_symbol)
            }
            self._prepared[gene] = _Names(
                symbols=[name for name in names if name.is_symbol],
                full=sorted(name for name in names if not name.is_symbol),
                parts={part for name in names for part in parts_of(name.key)},
            )
        return self._prepared[gene]

    def _spellings_of(self, name: str, is_symbol: bool) -> Iterator[str]:
        yield from plain_spellings(name, is_symbol=is_symbol)
        if is_symbol and (prefix := _LOCUS_PREFIX.match(name)):
            yield name[prefix.end() :]
        if not is_symbol and ", " in name:
            yield from filter(None, [self.kinds.proper_name_in(name)])

    def _masked(self, gene: str, text: str, full_names: bool) -> str:
        spans = [match.span() for match in _ACCESSION.finditer(text)] if _may_hold_accession(text) else []
        for reading in readings(text):
            found = reading.as_written(self._mentions_of_gene(gene, searchable(reading.text), full_names))
            spans += (_with_greek_ending(text, *span) for span in found)
        return masked(text, _touchable(text, spans), GENE_MASK) if spans else text

    def _mentions_of_gene(self, gene: str, text: Text, full_names: bool) -> Iterator[Span]:
        names = self._names_of(gene)
        for name in names.symbols + names.full if full_names else names.symbols:
            if name.is_symbol and not (full_names and name.key.isalpha()):
                if name.key in text.squashed:
                    yield from self._mentions(text, name)
            elif text.may_hold(name.key):
                yield from self._mentions(text, name)
                yield from text.near_spellings(name.spelling, name.key)  # "leucodystrophy", "Sjögren"

    def _with_kinds_for_names(self, gene: str, text: str) -> str:
        kinds: dict[Span, str] = {}
        for reading, name in product(readings(text), self._names_of(gene).full):
            searched = searchable(reading.text)
            if not searched.may_nearly_hold(name.key):
                continue
            kind = self.kinds.kind_of(self._masked(gene, name.spelling, full_names=False))
            if kind != name.spelling:
                spans = reading.as_written(self._mentions_of_full_name(searched, name))
                kinds |= dict.fromkeys(_touchable(text, spans), kind)
        return replaced(text, kinds) if kinds else text

    def _mentions_of_full_name(self, text: Text, name: _Name) -> Iterator[Span]:
        """Find where a text has a full name.

        A name with a member must end where the word does: "keratin 1" is not in "keratin 10".
        """
        is_identity = self.kinds.is_identity(name.spelling)
        for start, end in text.spellings(name.spelling, name.key):
            if is_identity and not self._names_the_gene(text.text, start, end, name):
                continue
            if is_identity and len(name.key) >= _TELLING_LETTERS:
                yield text.whole_words(start, end)
            elif form := whole_form(text, start, end, name.key):
                yield form
        for start, end in text.near_spellings(name.spelling, name.key):
            if not is_identity or self._names_the_gene(text.text, start, end, name):
                yield start, end

    def _mentions(self, text: Text, name: _Name) -> Iterator[Span]:
        for start, end in text.spellings(name.spelling, name.key):
            if not name.is_symbol and len(name.key) >= _TELLING_LETTERS:
                yield text.whole_words(start, end)  # "Atransferrinemia" names transferrin
            elif (form := whole_form(text, start, end, name.key)) and (
                not name.is_symbol or self._names_the_gene(text.text, start, end, name)
            ):
                yield form

    def _names_the_gene(self, text: str, start: int, end: int, name: _Name) -> bool:
        """Tell whether this spelling of a symbol means the gene, or is a word that happens to look like it."""
        found = text[start:end]
        own_case = found == name.spelling
        if _is_function_word(text, start, end):
            return False
        if _PHRASE_START.search(text, max(0, start - 8), start) and _PHRASE_END.match(text, end):
            return True  # a name on its own: "hook", "Heat shock protein 26"
        if own_case and name.key.isdigit() and len(name.key) > 3 and not found.isdigit():
            return True  # "14-3-3"
        if len(name.key) == 1 or name.key.isdigit() or (name.key in self._grammar and not found.isupper()):
            return own_case and bool(_CALLED_A_GENE.match(text, end))  # not "G protein", not "binding to"
        if name.key in self._grammar or name.key in self._ordinary or (len(name.key) == 2 and found.isalpha()):
            # In a text that is all capitals, case says nothing: "NEUROPATHY, TYPE II".
            return own_case and (not text.isupper() or bool(_CALLED_A_CAUSE.match(text, end)))
        # "NS 1" is NS1, but "as a" is not ASA.
        return len(name.key) > 3 or " " not in found or " " in name.spelling or found[:2].isupper()


def _may_hold_accession(text: str) -> bool:
    return "_" in text or "ENS" in text


def _with_greek_ending(text: str, start: int, end: int) -> Span:
    ending = _GREEK_ENDING.match(text, end)
    return start, ending.end() if ending else end


def _is_function_word(text: str, start: int, end: int) -> bool:
    """Tell whether an alias only says what the protein does: "catalase", or "chaperone" in "chaperone activity"."""
    words = _PLAIN_WORDS.fullmatch(text, start, end)
    return bool(words and (is_enzyme(words["last"]) or _CALLED_AN_ACTIVITY.match(text, end)))


def _touchable(text: str, spans: Iterable[Span]) -> list[Span]:
    spans = list(spans)
    untouchable = [match.span() for match in _UNTOUCHABLE.finditer(text)] if spans else []
    return [(start, end) for start, end in spans if not any(a < end and start < b for a, b in untouchable)]
