"""Telling a full name's kind from its member: "keratin 5" is a keratin, and "Tequila" is of no kind."""

import re
from collections.abc import Iterable
from functools import lru_cache

from bioblind._dataset import GENE_MASK, TEXT_MASK

_GREEK = "alpha|beta|gamma|delta|epsilon|zeta|eta|theta|iota|kappa|lambda|mu|nu|xi|pi|sigma|tau|omega"
_CODE = r"[A-Za-z]{0,2}\d+(?:[.,]\d+)*(?:[A-Za-z]{1,3}\d*)?"  # 5, 3B, 4I1, L23a
_ROMAN = r"[IVX]{1,5}[A-Ha-h]?"
_MARK = rf"(?:(?:{_CODE}|{_ROMAN})?(?i:{_GREEK})\d*|{_CODE}|{_ROMAN}|[A-Za-z])"
_RANK = r"(?i:member|type|subtype|subfamily|sub-?group|group|class|clade|isoform|isozyme|number|variant)"
_MEMBER = re.compile(
    rf"(?:(?:^|,? ){_RANK} (?:{_MARK}|[A-Z]{{2}})|(?:^|,? |-|(?<=\()){_MARK})(?:[-/]{_MARK})*"
    # Before a hyphen it is chemistry (6-phosphate, N-acetyl), unless a relation follows.
    r"(?=$|[ ;)]|,(?!\d)|-(?:like|related|associated|binding|interacting|type)\b)"
)
# An ortholog's or a family's symbol that ends the name, or a number that is closed up: BRICK1, ephexin4.
_FINAL_NUMBER = re.compile(r"(?<=[A-Za-z]{3})\d+[A-Za-z]?\d*$")
# Letters and codes that belong to the kind, and the masks.
_NO_MEMBER = re.compile(
    rf"{re.escape(GENE_MASK)}|{re.escape(TEXT_MASK)}"
    r"|\b(?:G protein|[BT] cell|[A-Z] box|E[123] (?:ubiquitin|SUMO)|[Cc]ytochrome (?:P450|[bc]\b)|C2H2"
    r"|\d\d?S (?=ribosom|proteasom|rRNA|subunit)"
    r"|(?:[Vv]itamin|[Cc]oenzyme) [A-Z]\d*\b|(?:is|of|with) a\b|[Aa] (?=disintegrin))"
)
_LITTER = re.compile(r"\(\s*\)|^[\s,-]+|[\s,-]+$|(?<=\() | (?=[ ,)])")
_WORD = re.compile(r"[^\W\d_]+")
_ENZYME = re.compile(r"[a-z]{2,}ases?")
_NO_ENZYME = re.compile(r"(?:disease|release|[a-z]*crease|[a-z]*phase|chase|erase|tease)s?")


@lru_cache(maxsize=2**16)
def without_member(name: str) -> str:
    """Remove from a name the numbers and letters that tell it from its relatives."""
    kept = [match.span() for match in _NO_MEMBER.finditer(name)]

    def dropped(match: re.Match[str]) -> str:
        is_kept = any(start < match.end() and match.start() < end for start, end in kept)
        return match[0] if is_kept else ""

    kind = _FINAL_NUMBER.sub(dropped, name)
    kind = _MEMBER.sub(dropped, kind)
    return name if kind == name else _LITTER.sub("", kind).strip()


def is_enzyme(word: str) -> bool:
    return bool(_ENZYME.fullmatch(word.lower())) and not _NO_ENZYME.fullmatch(word.lower())


class Kinds:
    def __init__(self, kind_words: Iterable[str]) -> None:
        self._words = {word.lower() for word in kind_words}

    def kind_of(self, name: str) -> str:
        """Give what is left of a name once it no longer says which gene it is. The mask, if nothing is."""
        kind = without_member(name)
        if kind != name:
            return kind if _WORD.search(kind) else GENE_MASK
        if not self.describes(name):
            return GENE_MASK
        proper_name = self.proper_name_in(name)
        return GENE_MASK + name.removeprefix(proper_name) if proper_name else name

    def is_identity(self, name: str) -> bool:
        return without_member(name) == name and not self.describes(name)

    def proper_name_in(self, name: str) -> str | None:
        """Find a name of one word before a description, as in HGNC's "pinin, desmosome associated protein"."""
        first, comma, _ = name.partition(", ")
        is_proper = comma and first.isalpha() and not self.describes(first) and without_member(name) == name
        return first if is_proper else None

    def describes(self, name: str) -> bool:
        words = _WORD.findall(name.lower())
        return any(
            word.removesuffix("s") in self._words or word.endswith("protein") or is_enzyme(word) for word in words
        )
