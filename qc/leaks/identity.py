"""Finding a gene's or a variant's names in a text that should not hold them.

Text and name are cut into pieces at every change of case or between letters and digits, and runs of pieces are
compared. So "DAF-2", "daf 2", "Fis1p" and "dFOXO" are found without a list of such forms.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from string import ascii_letters, digits
from typing import NamedTuple

import polars as pl
from Bio.Data.IUPACData import protein_letters_3to1
from rapidfuzz.distance import OSA

from bioblind._core.frames import lists_of
from bioblind.qc.leaks.english import is_everyday_word, is_grammar_word, is_technical, is_word

_WORD = re.compile(r"[^\W_]+")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+|[^\W_]")
_SENTENCE_BREAK = re.compile(r"[.;] |[\W_]{4}")
_LOCUS_TAG = re.compile(r"[^_\\]*[_\\](?=.{5})([A-Za-z].*\d.*)")
_NOT_ALPHANUMERIC = bytes(range(128)).translate(None, (ascii_letters + digits).encode())
_TO_SPACES = bytes.maketrans(_NOT_ALPHANUMERIC, b" " * len(_NOT_ALPHANUMERIC))
_FUZZY_FROM_LETTERS = 7
_FEWEST_LETTERS = 4
_TELLING_LETTERS = 6  # a shorter name without a digit must have its own case
_NO_RELATIVE = r"(?!(?-i:[A-Z]*\d|[A-Z]+\b))"
_BETWEEN_LETTERS = r"(?:[^\w|]|_)*"  # a bar is part of the gap that stands for a mask

_ONE_LETTER = {three.upper(): one for three, one in protein_letters_3to1.items()} | {"TER": "*", "STOP": "*", "X": "*"}
_RESIDUE = re.compile("|".join(_ONE_LETTER))
_SPACED_OUT = re.compile(r"\s*(-*>|\u2192)\s*|(?<=\d)\s+(?=[ACGT]\s*-*>|DEL|DUP|INS)")
_VARIANT_ID = re.compile(
    r"(?i:\b(?:PMID|PubMed|ClinVar|Variation|Var(?:iant)? ?ID|Allele ID)(?:\W|s\b|IDs?|variation|variant){0,8}\d{4,})"
    r"|\b(?:rs|CA|PMC|[RSV]CV)\d{4,}"
)

_BATCH_TEXTS = 20_000
_KEY = pl.col("key")


class Name(NamedTuple):
    spelling: str
    key: str
    is_symbol: bool


def bare_tag(symbol: str) -> str | None:
    """Strip the species prefix from a locus tag. None for any other symbol."""
    tag = _LOCUS_TAG.fullmatch(symbol)
    return tag[1] if tag else None


def find_names(text: str, names: Iterable[Name]) -> list[str]:
    """Find the stretches of the text that spell one of the names, or misspell a long one by one letter."""
    letters = letters_of(text)
    found: list[str] = []
    pieces: list[re.Match[str]] = []
    words: list[str] = []
    for name in names:
        is_long = len(name.key) >= _FUZZY_FROM_LETTERS
        if name.key in letters:
            pieces = pieces or list(_PIECE.finditer(text))
            found += _exact(text, pieces, name)
            found = found or _anywhere(text, name)
            if is_long and not name.is_symbol:
                found += [word for word in _WORD.findall(text) if name.key in word.lower()]
        if is_long:
            words = words or words_of(text)
            found += _misspelt(text, words, name)
    return list(dict.fromkeys(found))


def letters_of(text: str) -> str:
    if text.isascii():  # ten times as fast
        return text.lower().encode().translate(None, _NOT_ALPHANUMERIC).decode()
    return "".join(_WORD.findall(text.lower()))


def words_of(text: str) -> list[str]:
    """Split a text into words, in lower case."""
    if text.isascii():
        return text.lower().encode().translate(_TO_SPACES).decode().split()
    return list(map(str.lower, _WORD.findall(text)))


def may_hold(letters: pl.Expr, key: pl.Expr) -> list[pl.Expr]:
    """Make quick tests that every text passes in which `find_names` finds the name, and few others do.

    One edit, even a swap of two letters, leaves one half of a long key whole, and two of its thirds.
    """
    length = key.str.len_chars()
    is_long, half, third = length >= _FUZZY_FROM_LETTERS, length // 2, length // 3

    def holds(start: pl.Expr | int, end: pl.Expr) -> pl.Expr:
        part = pl.when(is_long).then(key.str.head(end).str.slice(start)).otherwise(key)
        return letters.str.contains(part, literal=True)

    thirds = [holds(0, third), holds(third + 1, 2 * third), holds(2 * third + 1, length)]
    return [holds(0, half) | holds(half + 1, length), pl.sum_horizontal(thirds) > 1]


def _exact(text: str, pieces: Sequence[re.Match[str]], name: Name) -> Iterator[str]:
    key = name.key
    for first in [at for at, piece in enumerate(pieces) if key.startswith(piece[0].lower())]:
        joined, last = pieces[first][0].lower(), first
        while joined != key and key.startswith(joined) and last + 1 < len(pieces):
            last += 1
            joined += pieces[last][0].lower()
        start, end = pieces[first].start(), pieces[last].end()
        if joined != key or (_SENTENCE_BREAK.search(text, start, end) and text[start:end] != name.spelling):
            continue
        word_start, word_end = _whole_words(text, start, end)
        before, after = text[word_start:start], text[end:word_end]
        if not (_is_form_of(name, before, after) or _stands_out(name, before, after)):
            continue
        if not (name.is_symbol and (_is_function_word(text, start, end) or _is_plain_language(text, start, end, name))):
            yield text[word_start:word_end]


def _anywhere(text: str, name: Name) -> list[str]:
    """Find a name's letters and digits in order, whatever stands between or around them.

    This is the last and broadest test, for spellings that nobody foresaw. It excuses only names too short to be
    telling, a relative ("keratin 10" for "keratin 1", ATP6V1A for ATP6), and stretches of ordinary words.
    """
    key, words = name.key, _WORD.findall(name.spelling)
    if len(key) < _FEWEST_LETTERS or key.isdigit():
        return []
    is_telling = not key.isalpha() or len(key) >= _TELLING_LETTERS
    letters = _BETWEEN_LETTERS.join(map(re.escape, key if is_telling else "".join(words)))
    before = r"(?<!\d)" if key[0].isdigit() else r"(?<![^\W\d])" if len(words[0]) < 3 else ""
    after = r"(?![^\W_])" if len(words[-1]) < 3 and key[-1].isalpha() else _NO_RELATIVE
    pattern = re.compile(rf"{before}{letters}{after}", re.IGNORECASE if is_telling else 0)
    spans = (match.span() for match in pattern.finditer(text) if not _is_function_word(text, *match.span()))
    return [text[slice(*_whole_words(text, *span))] for span in spans if not _is_by_chance(text, *span, name)]


def _is_by_chance(text: str, start: int, end: int, name: Name) -> bool:
    """Tell whether a stretch has a name's letters by chance, as "signals 2" has those of ALS2."""
    stretch = text[slice(*_whole_words(text, start, end))]
    words = _WORD.findall(stretch)
    if len(words) == len(name.key):  # spelt letter by letter
        return False
    ends_in_another_word = " " in stretch and " " not in name.spelling and text[end : end + 1].isalpha()
    spans_sentences = re.search(r"[a-z]\. ", stretch) is not None
    is_language = all(word.isdigit() or is_word(word) or is_technical(word.lower()) for word in words)
    return ends_in_another_word or spans_sentences or is_language or is_word(name.key)


def _whole_words(text: str, start: int, end: int) -> tuple[int, int]:
    while start and text[start - 1].isalnum():
        start -= 1
    while text[end : end + 1].isalnum():
        end += 1
    return start, end


def _is_form_of(name: Name, before: str, after: str) -> bool:
    if not before and not after:
        return True
    species = before in ("", "d", "h", "m", "r", "y", "Ce", "Dm", "Sc")
    product = after in ("", "p", "s") or (name.key[-1].isdigit() and len(after) == 1 and after.islower())
    return (len(name.key) > 2 or (after == "p" and name.key[-1].isdigit())) and species and product


def _stands_out(name: Name, before: str, after: str) -> bool:
    """Tell whether a symbol is the body of its word: at most one piece stands on each side, and neither is a number.

    After a symbol that ends in letters, a piece makes another word (ATPase), so only a product's ending counts.
    """
    if not name.is_symbol or len(name.key) < 3:
        return False
    is_prefix = not before or (before.isalpha() and before[-1].islower() and _PIECE.fullmatch(before) is not None)
    is_tag = name.key[-1].isdigit() and after.isalpha() and len(after) <= (3 if after.islower() else 1)
    return is_prefix and (is_tag or after in ("", "p", "s"))


def _is_function_word(text: str, start: int, end: int) -> bool:
    found = text[start:end]
    is_spelt_as_a_word = re.fullmatch(r"[A-Za-z][-a-z ]{4,}", found) is not None
    return is_spelt_as_a_word and (found.endswith("ase") or text.startswith(" activity", end))


def _is_plain_language(text: str, start: int, end: int, name: Name) -> bool:
    found = text[start:end]
    if (start == 0 or text.endswith((". ", ";", "; "), 0, start)) and re.match(r"\.?$|\. |;", text[end:]):
        return False  # it stands alone, as a name does
    if len(name.key) == 1 or name.key.isdigit():
        return len(name.key) < 4 or found.isdigit() or found != name.spelling  # but "14-3-3" is a name
    if len(name.key) < 4 and " " in found and " " not in name.spelling and not re.fullmatch(r"[A-Z]{2} \d", found):
        return True
    if not re.fullmatch(r"[^\W\d]+(?:[- ][^\W\d]+)*", name.spelling):
        return False
    if found.islower() and not all(map(is_word, _WORD.findall(found))):
        return False
    if not (len(name.key) == 2 or all(map(is_everyday_word, _WORD.findall(found)))):
        return False
    if text.isupper() and len(_WORD.findall(text)) > 1:
        return not re.match(r"[- ](?:RELATED|ASSOCIATED|GENE)\b", text[end:])
    if found.isupper():
        return len(found) == 2 and found != name.spelling
    # "met" is not MET, but "clock" may well be Clock.
    return is_grammar_word(found) or (found != name.spelling and (name.spelling.isupper() or len(found) < 3))


def _misspelt(text: str, lowered: Sequence[str], name: Name) -> Iterator[str]:
    """Find misspellings of a name. `lowered` has the text's words in lower case."""
    name_words = _WORD.findall(name.spelling.lower())
    count = len(name_words)
    for first in _likely_starts(lowered, name_words):
        differing = [
            pair for pair in zip(lowered[first : first + count], name_words, strict=True) if pair[0] != pair[1]
        ]
        if len(differing) != 1:
            continue
        seen, right = differing[0]
        # Short words and numbers tell relatives apart: "hexokinase C" is not a misspelt "hexokinase A".
        if min(len(seen), len(right)) < 4 or not (seen + right).isalpha():
            continue
        if OSA.distance(seen, right, score_cutoff=1) == 1 and (count > 1 or not is_word(seen)):
            words = list(_WORD.finditer(text))
            yield text[words[first].start() : words[first + count - 1].end()]


def _likely_starts(words: Sequence[str], name_words: Sequence[str]) -> list[int]:
    """Find where a misspelt name could start.

    With one word of a name misspelt, the first or the last is right, unless it is the only one.
    """
    first, last = name_words[0], name_words[-1]
    if len(name_words) == 1:
        return [at for at, word in enumerate(words) if abs(len(word) - len(first)) <= 1]
    ends = zip(words, words[len(name_words) - 1 :], strict=False)
    return [at for at, (opening, closing) in enumerate(ends) if opening == first or closing == last]


class Names:
    """An index of names, each with its `owner`, its `spelling`, and whether it `is_symbol`."""

    def __init__(self, names: pl.DataFrame) -> None:
        names = names.with_row_index("place")
        may_be_tags = names.filter("is_symbol", pl.col("spelling").str.contains(r"[_\\]"))
        bare_tags = may_be_tags.with_columns(pl.col("spelling").map_elements(bare_tag, pl.String)).drop_nulls()
        forms = pl.concat([names, bare_tags]).sort("place", maintain_order=True)
        self._forms = forms.select("owner", "spelling", "is_symbol", key=_letters(forms["spelling"])).filter(_KEY != "")

    def found_in(self, texts: pl.Series, owners: pl.Series) -> pl.Series:
        """List the stretches of each text that name its owner, or one in its list of owners."""
        found: list[list[str] | None] = [None] * texts.len()
        rows = pl.DataFrame({"text": texts, "owner": owners}).with_row_index("row")
        for batch in rows.iter_slices(_BATCH_TEXTS):
            for row, text, *forms in self._candidates(batch).iter_rows():
                found[row] = find_names(text, map(Name, *forms))
        return lists_of("", found).fill_null([])

    def _candidates(self, rows: pl.DataFrame) -> pl.DataFrame:
        rows = rows.with_columns(letters=_letters(rows["text"]))
        owners = rows.explode("owner") if rows.schema["owner"] == pl.List else rows
        pairs = owners.join(self._forms, on="owner", maintain_order="left_right")
        for test in may_hold(pl.col("letters"), _KEY):
            pairs = pairs.filter(test)
        return pairs.group_by("row").agg(pl.col("text").first(), *Name._fields)


def _letters(texts: pl.Series) -> pl.Series:
    return pl.Series(list(map(letters_of, texts.to_list())), dtype=pl.String)


def is_variant_name(name: pl.Expr) -> pl.Expr:
    """Tell whether a name is a change in HGVS notation, without its accession."""
    return name.str.contains(r"^(?:[cgmn]\.[-*]?\d.*[A-Za-z=]|p\.\(?[A-Z](?:[a-z]{2})?\d+[^\d)])")


class VariantNames:
    """An index of variants' changes, each a `name` with its owner in `gene`.

    Text and name are both put into capitals and one-letter residues. So "Arg408Trp" and "p.(R408W)" compare equal.
    """

    def __init__(self, names: pl.DataFrame) -> None:
        self._changes = dict(names.group_by("gene").agg(pl.col("name").unique().sort()).iter_rows())

    def __bool__(self) -> bool:
        return bool(self._changes)

    def found_in(self, texts: pl.Series, owners: pl.Series) -> pl.Series:
        """List in each text its owner's changes, and the ids by which any variant could be looked up."""
        return lists_of("", list(map(self._find, texts, owners)))

    def _find(self, text: str, owner: str) -> list[str]:
        if owner not in self._changes:
            return []
        plain = _plain_notation(text)
        return [name for name in self._changes[owner] if _holds_change(plain, name)] + _VARIANT_ID.findall(text)


def _plain_notation(text: str) -> str:
    closed_up = _SPACED_OUT.sub(lambda gap: ">" if gap[1] else "", text.upper())
    return _RESIDUE.sub(lambda residue: _ONE_LETTER[residue[0]], closed_up)


def _holds_change(plain: str, name: str) -> bool:
    """Tell whether a text has a change, whatever it adds after "del", "dup" or "fs"."""
    change = _plain_notation(name[2:].strip("()"))
    core = re.sub(r"(DEL|DUP)[ACGT]+$|(?<=\d)[A-Z]?(FS).*", r"\1\2", change)
    start, _, _ = core.partition("FS")
    if start not in plain:
        return False
    if name.startswith("p."):
        ending = "[A-Z]?FS" if core.endswith("FS") else "" if core.endswith(("DEL", "DUP")) else "(?![A-Z0-9])"
        return re.search(rf"(?<![A-OQ-Z0-9]){re.escape(start)}{ending}", plain) is not None
    return re.search(rf"(?<![\d_+*])(?<![\d.]-){re.escape(core)}(?!INS)", plain) is not None
