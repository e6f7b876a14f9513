"""Multiple choice as benchmarks publish it: where a row's options are, and which of them is right."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from string import ascii_uppercase

from bioblind._core.errors import InputError, listing
from bioblind._core.hashing import text_hash
from bioblind._io.foreign import as_cell
from bioblind._io.lists import structure_in, text_in

Options = Sequence[str]

_LETTER_OF_AN_OPTION = re.compile(
    r"(?:^|(?<=\s))(?:[(\[]([A-Za-z])[)\]][.:]?|([A-Za-z])[.):](?=\s)|([A-Z])[.)])[^\S\n]*"
)


def options_in(cells: Sequence[str | None]) -> list[str]:
    """Read a row's options from several columns, less the empty ones at the end, or from one cell."""
    if len(cells) > 1:
        last = max((at for at, cell in enumerate(cells) if cell is not None), default=-1)
        return [text_in(cell or "") for cell in cells[: last + 1]]
    listed = structure_in(cells[0] or "[]")
    if isinstance(listed, dict):
        listed = (
            listed["text"] if isinstance(listed.get("text"), list) else [v for v in listed.values() if v is not None]
        )
    if isinstance(listed, str):
        separator = next((mark for mark in "\n|;" if mark in listed), "\n")
        return [option.strip() for option in listed.split(separator)]
    return [_text_of(option) for option in listed] if isinstance(listed, list | tuple) else []


def with_distractors(
    rights: Sequence[str], wrongs: Sequence[Sequence[str | None]]
) -> tuple[list[list[str]], list[int]]:
    """Shuffle each right answer among its distractors. Return the options, and the right one's place.

    `wrongs` has a cell for each distractor, or one cell that lists them all.
    """
    listed = [options_in(cells) for cells in wrongs]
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


def options_within(text: str) -> tuple[str, list[str]]:
    """Divide a question from the last run of lettered options in it. The list is empty if it has none."""
    runs: list[list[re.Match[str]]] = []
    for mark in _LETTER_OF_AN_OPTION.finditer(text):
        style, place = _style_and_place(mark)
        if place == 0:
            runs.append([mark])
        elif run := next((run for run in reversed(runs[-2:]) if _style_and_place(run[-1]) == (style, place - 1)), None):
            run.append(mark)
    marks = next((run for run in reversed(runs) if len(run) > 1), None)
    if marks is None:
        return text, []
    last_option, _, instructions = text[marks[-1].end() :].partition("\n")
    options = [text[mark.end() : following.start()] for mark, following in pairwise(marks)]
    question = f"{text[: marks[0].start()].strip()}\n{instructions}".strip()
    return question, [option.strip().rstrip(",;") for option in [*options, last_option]]


def _style_and_place(mark: re.Match[str]) -> tuple[tuple[object, ...], int]:
    """Describe how a letter is written, so that "B. subtilis" within an option does not start the next."""
    letter = mark[mark.lastindex or 0]
    starts_a_line = not mark.string[max(0, mark.start() - 8) : mark.start()].rpartition("\n")[2].strip(" \t-*")
    return (mark[0].strip().replace(letter, ""), letter.isupper(), starts_a_line), ascii_uppercase.index(letter.upper())


def _text_of(option: object) -> str:
    if isinstance(option, dict) and "text" in option:
        option = option["text"]
    return text_in(as_cell(list(option) if isinstance(option, tuple) else option) or "")


def answer_places(
    labels: Sequence[str], options: Sequence[Options], places: Sequence[str], columns: Sequence[str], form: str | None
) -> list[int]:
    """Find each right option by the one reading of the labels that fits every row.

    `places` say where the rows are, for a message.
    """
    readers: dict[str, Callable[[str, Options], int | None]] = {
        "letter": _by_letter,
        "text": _by_text,
        "from-0": lambda label, _: _by_number(label, 0),
        "from-1": lambda label, _: _by_number(label, 1),
        "column": lambda label, _: None if label.isdecimal() else _by_text(label, columns),
    }
    if form is not None and form not in readers:
        raise InputError(f"Expected --answer-as to be one of {listing(readers)}, found {form!r}.")
    readings = {
        name: [_within(reader(label, offered), offered) for label, offered in zip(labels, options, strict=True)]
        for name, reader in readers.items()
        if form in (None, name)
    }
    fitting = {name: tuple(found) for name, found in readings.items() if None not in found}
    if not fitting:
        name, closest = min(readings.items(), key=lambda reading: reading[1].count(None))
        row = closest.index(None)
        raise InputError(
            f"{places[row]}: the label {labels[row]!r:.60} is none of its {len(options[row])} options, "
            f"read as {name} like most others. {closest.count(None):,} rows have this fault. If the label is the right "
            "answer and the options are its distractors, name its column with --choices too."
        )
    if len(set(fitting.values())) > 1:
        raise InputError(
            f"{places[0]}: the labels can be read as {' or '.join(fitting)}, which give different answers. "
            "Choose one with --answer-as."
        )
    return [place for place in next(iter(fitting.values())) if place is not None]


def _within(place: int | None, options: Options) -> int | None:
    return place if place is not None and 0 <= place < len(options) else None


def _by_letter(label: str, options: Options) -> int | None:
    """Find an option by its letter, which its text may follow."""
    if not (letter := re.fullmatch(r"(?:option )?\(?([a-z])(?:[).:] ?(.*))?", label.lower(), re.DOTALL)):
        return None
    place = ord(letter[1]) - ord("a")
    return None if letter[2] and _by_text(letter[2], options[place : place + 1]) is None else place


def _by_number(label: str, first: int) -> int | None:
    number = re.fullmatch(r"(\d{1,4})(?:[.,]0)?", label)
    return int(number[1]) - first if number else None


def _by_text(label: str, options: Options) -> int | None:
    """Find an option by its text. The exact spelling goes first, since case may matter: AA, Aa and aa."""
    for spelt in (str.strip, lambda text: " ".join(text.casefold().split()).rstrip(".")):
        if spelt(label) in (spellings := list(map(spelt, options))):
            return spellings.index(spelt(label))
    return None
