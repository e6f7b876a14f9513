"""Signs that a table is multiple choice, for one whose options were not read."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from string import ascii_lowercase

from bioblind._io.lists import structure_in
from bioblind.qc.tables.marks import split_header, split_label
from bioblind.qc.tables.options import options_in

FEWEST_TELLING_KEYS = 3
"""Two letters or numbers are as likely to be classes, so they need a clearer sign."""

_LISTS_OPTIONS = re.compile(r"option|choice|distractor|incorrect|wrong.?answer|alternatives|candidates|endings|answers")
_STEM_OF_AN_OPTION = re.compile(r"|op|opt|ans|sol|.*(?:option|choice|answer|distractor|alternative|ending|solution)")
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
_HEADING = re.compile(r"(?im)(?:^|[?.])\W*(?:answer |possible )?(?:options|choices|answers)\W*:")
_SEPARATORS = ("\n", "|", ";", "/", "\t", "<li>", ",")
_MOST_OPTIONS = 26


def keys_among(labels: Sequence[str]) -> list[str]:
    """List the letters or small numbers that the labels are, if most are such."""
    counts = Counter(split_label(label)[0] for label in labels)
    for sequence in (list(ascii_lowercase), [str(number) for number in range(_MOST_OPTIONS)]):
        keys = [key for key in sequence if key in counts]
        if 2 * sum(counts[key] for key in keys) > len(labels) and keys[0] in sequence[:4]:
            return keys
    return []


def option_columns(labels: Sequence[str], columns: Mapping[str, Sequence[str | None]]) -> list[str]:
    """Name the columns that seem to hold the options of which each label names one."""
    keys = keys_among(labels)
    for stem, names in _series(columns):
        is_named = bool(_STEM_OF_AN_OPTION.fullmatch(stem)) and not names[0].isdecimal()
        is_as_long = FEWEST_TELLING_KEYS <= len(keys) <= len(names) and (keys[0].isalpha() or len(keys) == len(names))
        rows = zip(*(columns[name] for name in names), strict=True)
        if (keys and is_named) or is_as_long or set(labels) <= set(names) or _hold(labels, list(rows)):
            return names
    for name, cells in columns.items():
        offered = [options_in([cell]) for cell in cells]
        lists = [texts for texts, _ in offered]
        is_listed = 2 * sum(len(options) > 1 for options in lists) > len(lists)
        # The lines of a text are no list, unless they are marked.
        lengths = [len(texts) for (texts, marks), cell in zip(offered, cells, strict=True) if marks or _is_nested(cell)]
        is_as_long = len(keys) >= FEWEST_TELLING_KEYS and 2 * lengths.count(len(keys)) > len(lists)
        is_named = bool(_LISTS_OPTIONS.search(name.lower()))
        if (is_named and (is_listed or keys)) or (is_listed and (is_as_long or _hold(labels, lists))):
            return [name]
    return []


def seems_to_list_options(labels: Sequence[str], texts: Sequence[str]) -> bool:
    """Tell whether the labels are letters or numbers, and many texts have a list in some form that they could name."""
    if not (keys := keys_among(labels)):
        return False
    texts = [unicodedata.normalize("NFKC", text) for text in texts]
    if len(keys) < FEWEST_TELLING_KEYS:
        return 2 * sum(_has_heading_or_marks(text, keys) for text in texts) > len(texts)
    return 4 * sum(_has_heading_or_marks(text, keys) or _has_parts(text, len(keys)) for text in texts) > len(texts)


def _series(headers: Collection[str]) -> Iterator[tuple[str, list[str]]]:
    """Yield headers that differ in a last letter or number alone, or in an ordinal, after what they share."""
    series = defaultdict(list)
    for header in headers:
        ordinal = next((word for word in _ORDINALS if word in header.lower()), None)
        stem, key = (header.lower().replace(ordinal, "").strip("_ "), ordinal) if ordinal else split_header(header)
        if key:
            series[stem].append(header)
    return ((stem, names) for stem, names in series.items() if len(names) > 1)


def _is_nested(cell: str | None) -> bool:
    return not isinstance(structure_in(cell or ""), str)


def _hold(labels: Sequence[str], options: Sequence[Sequence[str | None]]) -> bool:
    """Tell whether nearly every label is one of its row's options, spelt out."""
    held = sum(label in offered for label, offered in zip(labels, options, strict=True))
    return 10 * held > 9 * len(labels) and not keys_among(labels)


def _has_heading_or_marks(text: str, keys: Sequence[str]) -> bool:
    """Tell whether a text announces options, or has the first keys standing alone. "Vitamin A." starts no list."""
    if _HEADING.search(text):
        return True
    if len(keys) < FEWEST_TELLING_KEYS:
        return keys[0].isalpha() and all(re.search(rf"(?im)^\W*{key}[^\w\s]", text) for key in "ab")
    alphabets = map(list, ("ABC", "abc", "123"))
    return any(
        re.search(rf"(?<![^\W_])(?<!\w ){first}(?![^\W_]|[.,]\d)|\b{first}[^\w\s.,]", text)
        and all(re.search(rf"(?<![^\W_])(?<!\d[.,]){key}(?![^\W_]|[.,]\d)", text) for key in others)
        for first, *others in alphabets
    )


def _has_parts(text: str, count: int) -> bool:
    """Tell whether so many bullets, or so many parts after the question mark, stand in a text."""
    bullets = re.findall(r"(?m)^\s*[-*+\u2022\u25a1\u25cb\u2610] ", text)
    rest = text.partition("?")[2]
    parts = [sum(bool(re.search(r"\w", part)) for part in rest.split(mark)) for mark in _SEPARATORS]
    return len(bullets) == count or count in parts or parts[0] == count + 1
