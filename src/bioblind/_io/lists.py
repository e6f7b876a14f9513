"""Lists, nested values and names in a cell, as programs and people write them."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress

from bioblind._io.markup import clean_text

_QUOTED = re.compile(r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")
_NUMPY_NUMBER = re.compile(r"-?\d+(?:\.\d*)?(?:e[-+]?\d+)?")
_NUMPY_SCALAR = re.compile(r"\bnp\.(?:u?int\d+|float\d+|str_)(\()")
_CHAT_KEYS = {"role", "content", "type", "text", "parts", "from", "value"}
_NAME_SEPARATORS = re.compile(r"[|;\n]|///")
_WEAK_SEPARATORS = re.compile(r"[,/()\[\]{}]| (?:and|or|aka) ")
_NO_NAME = {"", "-", "NA", "N/A", "n/a", "#N/A", "None", "null", "NULL", "NaN"}
_LONGEST_LITERAL = 100_000

_BRACKETED = re.compile(r" [(\[]([^()\[\]]+)[)\]](?= |$)")
_SALT = (
    "(?:mono|di|tri|hemi)?(?:hydro(?:chloride|bromide)|hydrate|sodium|potassium|calcium|hcl|salt|chloride|bromide|"
    "sul(?:f|ph)ate|phosphate|acetate|citrate|(?:bi)?tartrate|maleate|malate|fumarate|succinate|(?:me|be|to)s[iy]late|"
    "nitrate|oxalate|lactate|pamoate|hyclate|anhydrous|free base)"
)
_QUALIFIERS = [
    _BRACKETED,
    re.compile(r"^(?:(?:\([-+/\u00b1\u2212\d,RSEZ]+\)|[DL]|DL|cis|trans|all-trans|rac)-)+"),  # stereochemistry
    re.compile(rf"(?<=\w{{4}})(?:,? {_SALT})+$", re.IGNORECASE),
    re.compile(r"^(?:di)?(?:sodium|potassium|calcium|magnesium|lithium) (?=\w{5,}ate$)", re.IGNORECASE),
    re.compile(r"(?<=\w)_(?:HUMAN|MOUSE|RAT|YEAST|DROME|CAEEL|DANRE|ARATH|ECOLI|BOVIN)$"),  # UniProt's entry names
    re.compile(r"(?<=[a-z])['\u2019]s\b"),
    re.compile(r"^[A-Z]\. (?=[a-z]{4})"),  # an abbreviated genus
]
_EPONYM = re.compile(r"([A-Z][a-z]{3,})( [a-z]+)")
_BINOMIAL = re.compile(r"([A-Z])[a-z]+( [a-z]{2,}(?:[ai]|ae|u[ms]|is|[ae]ns|[dn]es|aster|be|io))")


def structure_in(cell: str) -> object:
    """Parse the list or object that a cell spells in JSON, or as Python or NumPy prints it.

    Otherwise the cell itself.
    """
    if cell[:1] + cell[-1:] not in ("[]", "{}", "()"):
        return cell
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    if len(cell) > _LONGEST_LITERAL:
        return cell
    numbers = cell[1:-1].split()
    if cell[0] == "[" and numbers and all(map(_NUMPY_NUMBER.fullmatch, numbers)):
        return [number.removesuffix(".") for number in numbers]
    with (
        warnings.catch_warnings(action="ignore"),
        suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
    ):
        # NumPy puts no commas between the items, and Python would read them as one.
        if not _QUOTED.sub("", cell).strip("[] \n"):
            return [ast.literal_eval(item) for item in _QUOTED.findall(cell)]
        found = ast.literal_eval(_NUMPY_SCALAR.sub(r"\1", cell))
        return found if isinstance(found, list | tuple | dict | set) else cell
    return cell


def text_in(cell: str) -> str:
    """Extract what a model would read: each text of a nested value on a line of its own, without escapes."""
    return "\n".join(_texts_in(structure_in(cell))).encode(errors="replace").decode()


def _texts_in(value: object) -> Iterator[str]:
    waiting = [value]
    while waiting:
        match waiting.pop():
            case dict() as mapping:
                spoken = ((key, part) for key, part in reversed(mapping.items()) if key != "role")
                waiting += (item for key, part in spoken for item in ([part] if key in _CHAT_KEYS else [part, key]))
            case list() | tuple() | set() as parts:
                waiting += reversed(list(parts))
            case str() as text if (inner := structure_in(text)) is not text:
                waiting.append(inner)
            case None:
                pass
            case leaf:
                yield str(leaf)


def names_in(cell: str) -> list[str]:
    """Find the names in a list of any usual spelling. A cell that may be one name with a comma stands whole as well."""
    names = []
    for entry in _entries_in(cell):
        parts = [part.strip(" '\"") for part in _WEAK_SEPARATORS.split(entry)]
        parts = [part for part in parts if part]
        is_list = any(map(_is_symbol, parts)) or not any(" " in part for part in parts)
        words = [word for part in parts if all(map(_is_symbol, part.split())) for word in part.split()]
        listed = [*parts, *words] if is_list else words
        whole = [] if is_list and " " in entry else [entry]
        names += [*whole, *(name for name in listed if len(name) > 1 and not name.isdigit())]
    forms = (form for name in names for form in forms_of(name))
    return [name for name in dict.fromkeys(forms) if name not in _NO_NAME]


def _entries_in(cell: str) -> list[str]:
    return [entry.strip() for entry in _NAME_SEPARATORS.split(clean_text(text_in(cell)))]


def forms_of(name: str) -> list[str]:
    """List a name with the shorter ones that a text may use, such as "Tarnosine" for "L-Tarnosine acetate (TRN)"."""
    forms = [name]
    for core in _entries_in(name):
        forms += [core, *(aside for aside in _BRACKETED.findall(core) if _is_another_name(aside))]
        for qualifier in _QUALIFIERS:
            forms.append(core := qualifier.sub("", core))
    forms += [f"{eponym[1]}'s{eponym[2]}" for eponym in map(_EPONYM.fullmatch, forms) if eponym]
    forms += [f"{species[1]}.{species[2]}" for species in map(_BINOMIAL.fullmatch, forms) if species]
    return [form for form in dict.fromkeys(forms) if form == name or len(form) > 2]


def _is_another_name(aside: str) -> bool:
    """Tell "(Zorbex)" from "(1234)" and "(high dose)"."""
    return not aside[0].isdigit() and (" " not in aside or aside[0].isupper())


def _is_symbol(word: str) -> bool:
    return " " not in word and not word.isdigit() and (any(map(str.isdigit, word)) or word[1:] != word[1:].lower())
