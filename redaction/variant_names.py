"""Masking a variant wherever prose names it, and removing the ids by which it could be looked up."""

import re
from collections.abc import Iterable

from Bio.Data.IUPACData import protein_letters_1to3, protein_letters_3to1

VARIANT_MASK = "VARIANT-X"
"""What stands for a variant's name."""

_THREE = "|".join(protein_letters_3to1)
_RESIDUE = rf"(?:{_THREE}|Ter|[{''.join(protein_letters_1to3)}X*])"
_BASE = r"[-*]?\d+(?:[-+]\d+)?"
_DNA_CHANGE = (
    rf"[cgmn]\.{_BASE}(?:_{_BASE})?(?: ?[ACGT]>[ACGT]|(?:del|dup|ins|inv)(?:del|ins|[ACGT\d])*|[ACGT]*=|[ACGT]+\[\d+\])"
)
_PROTEIN_CHANGE = (
    rf"p\. ?\(?{_RESIDUE}\d+(?:_{_RESIDUE}\d+)?"
    rf"(?:(?:del|dup|ins)(?:ins|{_RESIDUE})*|{_RESIDUE}?fs|{_RESIDUE}|[=?])"
)
_CHANGE = re.compile(rf"(?<![A-Za-z])(?:{_DNA_CHANGE}|{_PROTEIN_CHANGE})")
_CODING_POSITION = re.compile(r"c\.(\d+)")
_OPENING_CHARACTERS = 50
_NEAR_CODONS = 5  # a frameshift's first changed residue may lie a little further on
_PROTEIN_PARTS = re.compile(rf"(?P<residue>{_RESIDUE})|\d+|[a-z]+|.")

_ACCESSION = r"(?:[NX][CGMPR]_ ?\d+|ENS[A-Z]{0,3}[GPT]\d{6,}|LRG_\d+(?:[pt]\d+)?)(?:\.\d+)?"
_ON_ACCESSION = re.compile(rf"N?{_ACCESSION}(?: ?\([\w-]+\))? ?[:.]? ?(?=[cgmnp]\.|\0)")
_NUMBERS = r"\d+(?:(?:[,;/&]|,? and)? ?#?\d{4,}(?![.\d]*%))*"
_DOI = r"(?:https?://\S*)?\b(?:doi\W+)?10\.\d{4}/[^\s);,]*[^\s);,.]"
_ID_WORDS = {
    rf"(?:PMIDs?|PubMed(?: IDs?)?)\W{{0,3}}{_NUMBERS}|PMC\d+|{_DOI}": "a publication",
    rf"(?:ClinVar\W{{0,3}})?(?:(?:Variation|Variant|Var|Allele) ?|\b)IDs?\W{{0,3}}{_NUMBERS}": "a database record",
    rf"(?:ClinVar(?: Variation| Variant)?|Variation)\W{{0,3}}(?=\d{{4}}){_NUMBERS}": "a database record",
    r"(?:ClinVar\W{0,3})?(?:[RSV]CV|CA|rs) ?\d{4,}(?:\.\d+)?": "a database record",
    rf"(?:transcript )?{_ACCESSION}": "the transcript",
}
_IDS = {re.compile(rf"\b(?:{ids})(?:(?:[,;]|,? and) ?(?:{ids}))*", re.I): words for ids, words in _ID_WORDS.items()}
_BRACKETS = re.compile(r" ?[(\[]([^()\[\]]*)[)\]]")
# While brackets are read, \1 stands for an id.
_CITATION = re.compile(r"(?:[A-Z][\w'-]+ (?:et al\.? )?\d{4}|\b(?:see|in|from|and))? ?\x01 ?")
# Until the end a NUL stands for the mask, so that a run of names becomes one mask.
_RUN_OF_NAMES = re.compile(r"\0(?:[ ,:;/]*(?:\0|\(\0\)|\[\0\]))+")


def variant_names(text: str) -> list[str]:
    """List the changes that a text gives in HGVS notation, without their accessions, in order.

    Args:
        text: Such as "NM_007294.4(BRCA1):c.190T>G (p.Cys64Gly)", which gives c.190T>G and p.Cys64Gly.
    """
    return list(dict.fromkeys(re.sub(r"[( ]", "", change) for change in _CHANGE.findall(text)))


def own_changes(names: str, text: str) -> list[str]:
    """List a variant's changes. Prose opens with them, often in a spelling that the table lacks.

    Args:
        names: All that the table calls the variant.
        text: Prose about it.
    """
    opening = _CHANGE.search(text)
    changes = variant_names(f"{names}, {opening[0]}" if opening and opening.start() < _OPENING_CHARACTERS else names)
    codons = {(int(found[1]) + 2) // 3 for name in changes if (found := _CODING_POSITION.match(name))}
    first = next((name for name in variant_names(text) if name.startswith("p.")), "")
    position = re.search(r"\d+", first)
    is_own = position and (not codons or any(abs(int(position[0]) - codon) <= _NEAR_CODONS for codon in codons))
    return list(dict.fromkeys([*changes, first])) if is_own else changes


def blind_variant(text: str, names: Iterable[str], mask: str = VARIANT_MASK) -> str:
    """Mask a variant's own changes, and remove all accessions and all rs, ClinVar, CA and PubMed ids.

    A protein change is found in one letter or three, with or without "p.". Other variants' changes stay.
    An id in brackets goes without a trace, and one in a sentence becomes words such as "a publication".

    Args:
        text: Prose. Blind the gene afterwards, since that would mask the accessions as the gene.
        names: The variant's changes, as `variant_names` gives them.
        mask: What stands for the variant.
    """
    digits = set(re.findall(r"\d+", text))
    for name in names:
        position = re.search(r"\d+", name)
        if position and position[0] in digits:  # most names are on transcripts that no text uses
            text = re.sub(_spellings(name), "\0", text)
            if name.startswith("p."):  # the change may be spelt out in words
                text = re.sub(rf"\b(codon|amino acid|position|residue) {position[0]}\b(?!-)", r"this \1", text)
    text = remove_citations(_ON_ACCESSION.sub("", text))
    for ids, words in _IDS.items():
        text = ids.sub(words, text)
    return _RUN_OF_NAMES.sub("\0", text).replace("\0", mask)


def remove_citations(text: str) -> str:
    """Remove the ids and accessions that stand in brackets, with their authors and any brackets left empty.

    Args:
        text: Prose.
    """
    return _BRACKETS.sub(_without_ids, text)


def _spellings(name: str) -> str:
    """Make the pattern of a change, as people write it."""
    change = name[2:]
    if name.startswith("p."):
        body = _protein_spellings(change)
        return rf"(?<![A-Za-z\d])(?:p\.? ?\({body}\)|(?:p\.? ?)?{body})(?![A-Za-z\d])"
    bare = re.sub(r"(?<=del|dup)[ACGT\d]+(?=ins|$)", "", change)
    body = r"\s?".join(map(re.escape, re.findall(r"\d+|[a-z]{3}|.", bare)))
    body = re.sub("(del|dup)", r"\1(?:[ACGT]+|\\d+)?", body)
    return rf"(?:\b[cgmn]\.? ?|(?<![\w.+*-])){body}(?![A-Za-z\d])"


def _protein_spellings(change: str) -> str:
    stop = r"(?:Ter|Stop|X|\*)"

    def either_form(part: re.Match[str]) -> str:
        if part[0] in ("Ter", "X", "*"):
            return stop
        if not part["residue"]:
            return re.escape(part[0])
        letter = protein_letters_3to1.get(part[0], part[0])
        return f"(?:(?i:{protein_letters_1to3[letter]})|{letter})"

    if frameshift := re.fullmatch(rf"({_RESIDUE}\d+){_RESIDUE}?fs", change):
        return rf"{_PROTEIN_PARTS.sub(either_form, frameshift[1])}{_RESIDUE}?fs(?: ?{stop} ?[\d?]*)?"
    if silent := re.fullmatch(rf"({_RESIDUE})(\d+)=", change):
        residue = _PROTEIN_PARTS.sub(either_form, silent[1])
        return f"{residue}{silent[2]}(?:=|{residue})"
    return _PROTEIN_PARTS.sub(either_form, change)


def _without_ids(brackets: re.Match[str]) -> str:
    inside = brackets[1]
    if _ON_ACCESSION.search(inside):  # it is part of a variant's name
        return brackets[0]
    for ids in _IDS:
        inside = ids.sub("\1", inside)
    if inside == brackets[1]:
        return brackets[0]
    entries = (_CITATION.sub(" ", entry).strip(" .:") for entry in re.split(r";|, ", inside))
    kept = ", ".join(filter(None, entries))
    return f" ({kept})" if kept else ""
