"""The errors that bioblind raises on purpose. Each message is complete enough to print alone."""

from collections.abc import Iterable
from difflib import get_close_matches


class BioblindError(Exception):
    """The base of every error below."""


class InputError(BioblindError):
    """Bad input, bad usage or a failed download. The command line exits 2."""


class CheckError(BioblindError):
    """The data failed a check. The command line exits 1."""


def listing(values: Iterable[object], most: int = 8) -> str:
    """Name the first few values in a message, and count the rest."""
    names = [str(value) for value in values]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def nearest(name: str, known: Iterable[str]) -> str | None:
    """Guess what a misspelt name may have been meant as."""
    by_case = {other.lower(): other for other in known if other.strip()}
    matches = get_close_matches(name.lower(), by_case, n=1, cutoff=0.4)
    return by_case[matches[0]] if matches else None
