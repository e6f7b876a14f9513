"""Lists and nested values in a cell, as programs and people write them."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress

_QUOTED = re.compile(r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")
_NUMPY_NUMBER = re.compile(r"-?\d+(?:\.\d*)?(?:e[-+]?\d+)?")
_NUMPY_SCALAR = re.compile(r"\bnp\.(?:u?int\d+|float\d+|str_)(\()")
_CHAT_KEYS = {"role", "content", "type", "text", "parts", "from", "value"}
_NAME_SEPARATORS = re.compile(r"[|;\n]")
_WEAK_SEPARATORS = re.compile(r"[,/()\[\]{}]| (?:and|or|aka) ")
_NO_NAME = {"", "-", "NA", "N/A", "n/a", "#N/A", "None", "null", "NULL", "NaN"}
_LONGEST_LITERAL = 100_000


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
    for entry in map(str.strip, _NAME_SEPARATORS.split(text_in(cell))):
        parts = [part.strip(" '\"") for part in _WEAK_SEPARATORS.split(entry)]
        parts = [part for part in parts if part]
        is_list = any(map(_is_symbol, parts)) or not any(" " in part for part in parts)
        words = [word for part in parts if all(map(_is_symbol, part.split())) for word in part.split()]
        listed = [*parts, *words] if is_list else words
        whole = [] if is_list and " " in entry else [entry]
        names += [*whole, *(name for name in listed if len(name) > 1 and not name.isdigit())]
    return [name for name in dict.fromkeys(names) if name not in _NO_NAME]


def _is_symbol(word: str) -> bool:
    return " " not in word and not word.isdigit() and (any(map(str.isdigit, word)) or word[1:] != word[1:].lower())
