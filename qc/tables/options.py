"""Multiple choice as benchmarks publish it: where a row's options are, and which of them is right."""

import re
from collections.abc import Callable, Mapping, Sequence
from os.path import commonprefix
from string import ascii_lowercase
from typing import NamedTuple

from bioblind._core.errors import InputError, listing
from bioblind._core.hashing import text_hash
from bioblind._io.foreign import as_cell
from bioblind._io.lists import structure_in, text_in
from bioblind.qc.tables.marks import are_keys, key_order, options_within, split_header, split_label, split_marks

MOST_UNREAD = 0.05
"""The share of rows whose answer may be unknown. With more, the table is not what we take it for."""

_KEY_FIELDS = ("label", "labels", "key", "keys", "letter", "id", "index")
_TEXT_FIELDS = ("text", "texts", "content", "value", "option", "options", "choice", "choices", "answer")
_BY_PLACE = ("letter", "from-0", "from-1")


class Options(NamedTuple):
    texts: Sequence[str]
    keys: Sequence[str] = ()
    """What the table calls each, in lower case. Empty if they only have places."""


def options_in(cells: Sequence[str | None], headers: Sequence[str] = ()) -> Options:
    """Read a row's options from several columns, less the empty ones at the end, or from one cell."""
    if len(cells) > 1:
        keys = [split_header(header)[1] for header in headers]
        keys = keys if are_keys(keys) else []
        ordered = [cells[at] for at in key_order(keys)] or list(cells)
        count = max((at + 1 for at, cell in enumerate(ordered) if cell is not None), default=0)
        return _keyed([text_in(cell or "") for cell in ordered[:count]], [keys[at] for at in key_order(keys)][:count])
    match structure_in(cells[0] or "[]"):
        case str() as text:
            return _from_text(text)
        case dict() as mapping:
            return _from_mapping(mapping)
        case list() | tuple() as parts:
            entries = list(map(_key_and_text, parts))
            return _keyed([text for _, text in entries], [key for key, _ in entries])
    return Options([])


def _from_text(text: str) -> Options:
    if (listed := options_within(text)) and not re.search(r"\w", listed.question):
        return Options(listed.options, listed.keys)
    separator = next((mark for mark in "\n|;" if mark in text), "\n")
    return _keyed([option.strip() for option in text.split(separator)], [])


def _from_mapping(mapping: Mapping[object, object]) -> Options:
    """Read options under their keys, or a list of texts beside a list of keys."""
    texts, keys = _field(mapping, _TEXT_FIELDS), _field(mapping, _KEY_FIELDS)
    if isinstance(texts, list):
        return _keyed(list(map(_text_of, texts)), keys if isinstance(keys, list) else [])
    offered = {key: option for key, option in mapping.items() if option is not None}
    return _keyed([_key_and_text(option)[1] for option in offered.values()], list(offered))


def _key_and_text(option: object) -> tuple[object, str]:
    match option:
        case dict() if (text := _field(option, _TEXT_FIELDS)) is not None:
            return _field(option, _KEY_FIELDS), _text_of(text)
        case dict() if len(filled := [entry for entry in option.items() if entry[1] is not None]) == 1:
            return filled[0][0], _text_of(filled[0][1])
        case [str() as key, str() as text] if len(key) == 1:
            return key, text
    return None, _text_of(option)


def _field(mapping: Mapping[object, object], names: Sequence[str]) -> object:
    fields = {str(name).lower(): value for name, value in mapping.items()}
    return next((fields[name] for name in names if name in fields), None)


def _text_of(option: object) -> str:
    return text_in(as_cell(list(option) if isinstance(option, tuple) else option) or "")


def _keyed(texts: Sequence[str], given: Sequence[object]) -> Options:
    """Put options in the order of their keys: those given, or else the marks that they carry."""
    marks, texts = split_marks(texts)
    keys = ["" if key is None else split_label(str(key))[0] or str(key).lower() for key in given]
    if not (all(keys) and len(set(keys)) == len(keys) == len(texts)):
        keys = marks
    order = key_order(keys) or range(len(texts))
    return Options([texts[at] for at in order], [keys[at] for at in order] if keys else ())


def without_instructions(offered: Sequence[Options]) -> list[Options]:
    """Take off a sentence that follows the last option of every row, such as "Answer with a letter."."""
    lasts = [options.texts[-1] for options in offered if options.texts]
    shared = commonprefix([last[::-1] for last in lasts])[::-1]  # noqa: RUF071  # these are no paths
    sentence = re.search(r"\s+[A-Z(\[].*", shared)
    if sentence is None or shared in lasts:
        return list(offered)
    return [
        Options([*texts[:-1], *(last.removesuffix(sentence[0]) for last in texts[-1:])], keys)
        for texts, keys in offered
    ]


def with_distractors(
    rights: Sequence[str], wrongs: Sequence[Sequence[str | None]]
) -> tuple[list[list[str]], list[int]]:
    """Shuffle each right answer among its distractors. Return the options, and the right one's place.

    `wrongs` has a cell for each distractor, or one cell that lists them all.
    """
    listed = [options_in(cells).texts for cells in wrongs]
    are_lists = 2 * sum(len(options) > 1 for options in listed) >= len(listed)
    if not are_lists:  # then a ";" is part of a lone distractor
        listed = [[text_in(cell) for cell in cells if cell] for cells in wrongs]
    shuffled, places = [], []
    for row, (right, others) in enumerate(zip(rights, listed, strict=True)):
        options = [right, *sorted(filter(None, others))]
        order = [at for _, at in sorted((text_hash("option", str(row), str(at)), at) for at in range(len(options)))]
        shuffled.append([options[at] for at in order])
        places.append(order.index(0))
    return shuffled, places


def readings_of(
    labels: Sequence[str], offered: Sequence[Options], columns: Sequence[str] = (), form: str | None = None
) -> dict[str, list[int | None]]:
    """Find each right option under the readings of the labels that fit most rows. None where a label names none."""
    readers: dict[str, Callable[[str, Options], int | None]] = {
        "key": _by_key,
        "letter": _by_letter,
        "text": lambda label, options: _by_text(label, options.texts),
        "from-0": lambda label, options: _by_number(label, options, 0),
        "from-1": lambda label, options: _by_number(label, options, 1),
        "column": lambda label, options: _by_column(label, options, columns),
    }
    if form is not None and form not in readers:
        raise InputError(f"Expected --answer-as to be one of {listing([*readers, 'class'])}, found {form!r}.")
    readings = {
        name: [reader(label, options) for label, options in zip(labels, offered, strict=True)]
        for name, reader in readers.items()
        if form in (None, name)
    }
    fewest = min(found.count(None) for found in readings.values())
    best = {name: found for name, found in readings.items() if found.count(None) == fewest}
    # What the table itself calls an option goes before its place.
    return {name: found for name, found in best.items() if "key" not in best or name not in _BY_PLACE}


def answer_places(
    labels: Sequence[str], offered: Sequence[Options], places: Sequence[str], columns: Sequence[str], form: str | None
) -> list[int | None]:
    """Find each right option by the one reading of the labels that fits nearly every row.

    `places` say where the rows are, for a message.
    """
    readings = readings_of(labels, offered, columns, form)
    name, answers = next(iter(readings.items()))
    if answers.count(None) > MOST_UNREAD * len(answers):
        row = answers.index(None)
        raise InputError(
            f"{places[row]}: the label {labels[row]!r:.60} is none of its {len(offered[row].texts)} options, "
            f"read as {name}, which fits best. {answers.count(None):,} rows have this fault. Mend them, or audit them "
            "apart. If the label is the right answer and the options are its distractors, name its column with "
            "--choices too. If this is no multiple choice, give --answer-as class."
        )
    if any(other != answers for other in readings.values()):
        raise InputError(
            f"{places[0]}: the labels can be read as {' or '.join(readings)}, which give different answers. "
            "Choose one with --answer-as."
        )
    return answers


def _by_key(label: str, options: Options) -> int | None:
    key, text = (label.lower(), "") if label.lower() in options.keys else split_label(label)
    return _confirmed(options.keys.index(key), text, options) if key in options.keys else None


def _by_letter(label: str, options: Options) -> int | None:
    key, text = split_label(label)
    if len(key) != 1 or not key.isalpha():
        return None
    is_lettered = "a" in options.keys or key in options.keys
    return _by_key(label, options) if is_lettered else _confirmed(ascii_lowercase.index(key), text, options)


def _by_number(label: str, options: Options, first: int) -> int | None:
    key, text = (label, "") if re.fullmatch(r"\d{3,4}", label) else split_label(label)
    return _confirmed(int(key) - first, text, options) if key.isdecimal() else None


def _by_column(label: str, options: Options, columns: Sequence[str]) -> int | None:
    if label.isdecimal() or len(columns) < 2 or (place := _by_text(label, columns)) is None:
        return None
    key = split_header(columns[place])[1]
    return _confirmed(options.keys.index(key) if key in options.keys else place, "", options)


def _confirmed(place: int, text: str, options: Options) -> int | None:
    """Give a place if there is such an option, and any text that follows the label's key is that option's."""
    if not 0 <= place < len(options.texts):
        return None
    words, its_words = (re.findall(r"\w+", spelt.casefold()) for spelt in (text, options.texts[place]))
    return place if not text or words == its_words else None


def _by_text(label: str, options: Sequence[str]) -> int | None:
    """Find an option by its text. The exact spelling goes first, since case may matter: AA, Aa and aa."""
    for spelt in (str.strip, lambda text: " ".join(text.casefold().split()).rstrip(".")):
        if spelt(label) in (spellings := list(map(spelt, options))):
            return spellings.index(spelt(label))
    return None
