"""The letters and numbers that mark options, in a question, on an option, in a header or in a label."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from string import ascii_lowercase
from typing import NamedTuple

_ROMAN = ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x"]
_SEQUENCES = [list(ascii_lowercase), _ROMAN, *([str(number) for number in range(first, 99)] for first in (0, 1))]
_MOST_RUNS = 30
_KEY = r"[ivx]{2,4}|[IVX]{2,4}|[A-Za-z]|\d{1,2}(?![.,:]\d)"
_EMPHASIS = r"[*_`]{1,3}|</?(?:b|i|em|strong|li|p)>"
_MARK = re.compile(
    r"(?:^|(?<=[\s|,;?:\uff1f])|(?<=<br>))"
    rf"(?P<before>(?:[-*+\u2022#>|]+ +)?(?:{_EMPHASIS})*(?i:(?:option|choice|answer)[ _]?)?[(\[{{<\uff08\u3010]?)"
    rf"(?P<key>{_KEY})(?![^\W_])"
    rf"(?P<after>(?:{_EMPHASIS})?(?: ?[)\]}}>\uff09\u3011])?"
    r"(?:[.\uff0e\u3001\uff1a]| ?:| ?(?:[-=]>|[-\u2013\u2014=|])(?= ))?"
    rf"(?:(?:{_EMPHASIS})(?=\s|$))?)[^\S\n]*"
)
_LABEL = re.compile(
    r"[\W_]*(?i:boxed\W+|(?:the )?(?:correct )?answer(?: is)?\W+)?(?i:(?:option|choice|answer)[ _]?)?"
    rf"\W*?({_KEY})(?:[\W_]*|(?:\W*[^\w\s]\W*)(\w.*))",
    re.DOTALL,
)
_HEADER = re.compile(r"(.*?)[\W_]*(\d{1,2}|[a-z])\W*")
_JOINING_WORDS = re.compile(r"[\s,/]*(?:or|and|to|through)?")
_TAG_AT_THE_END = re.compile(r"(?:<br ?/?>|</li>|</p>)$")


class Listing(NamedTuple):
    """The options in a text."""

    question: str
    """The text without them."""
    keys: list[str]
    options: list[str]
    is_set_off: bool
    """False if it may be prose, as in "vitamin A. It causes hepatitis B."."""


def are_keys(keys: Sequence[str]) -> bool:
    """Tell whether these are the first letters or numbers, in any order."""
    return len(keys) > 1 and any(sorted(keys) == sorted(sequence[: len(keys)]) for sequence in _SEQUENCES)


def key_order(keys: Sequence[str]) -> list[int]:
    """Give the places of keys in their natural order, or as they stand if they have none."""
    sequence = next((sequence for sequence in _SEQUENCES if set(keys) <= set(sequence)), keys)
    return sorted(range(len(keys)), key=lambda at: sequence.index(keys[at]))


def split_label(label: str) -> tuple[str, str]:
    """Divide a label such as "(B)", "option 3" or "B. text" into its key and any text. Both are empty if it is none."""
    found = _LABEL.fullmatch(re.sub(r"^(\d+)[.,]0$", r"\1", label))
    return (found[1].lower(), found[2] or "") if found and not re.match(r"-\d", label) else ("", "")


def split_header(header: str) -> tuple[str, str]:
    """Divide a header such as "option_b" or "ending0" into its stem and its key, which may be empty."""
    found = _HEADER.fullmatch(header.lower())
    return (found[1].strip("([ "), found[2]) if found else (header.lower(), "")


def split_marks(options: Sequence[str]) -> tuple[list[str], list[str]]:
    """Take each option's own letter or number off it. There are no keys unless every option has one."""
    marks = [mark for option in options if (mark := _MARK.match(option)) and _is_punctuated(mark)]
    keys = [mark["key"].lower() for mark in marks]
    if len(marks) < len(options) or not are_keys(keys) or not any(mark.string[mark.end() :] for mark in marks):
        return [], list(options)
    return keys, [mark.string[mark.end() :] for mark in marks]


def options_within(text: str, *, prefers_letters: bool = False) -> Listing | None:
    """Find the last run of marked options in a text.

    With `prefers_letters`, numbered steps after lettered options are passed over.
    """
    marks = [mark for mark in _MARK.finditer(text) if _is_punctuated(mark) or _starts_a_line(mark)]
    on_lines = list(filter(_starts_a_line, marks))
    after_a_heading = [mark for mark in marks if _starts_a_line(mark) or mark["key"] in "Aa1"]
    runs = [*_runs(on_lines), *_runs(after_a_heading), *_runs(list(filter(_is_punctuated, marks)))]
    runs = sorted(runs, key=lambda run: run[-1].start())[-_MOST_RUNS:]
    found = [(run, listed) for run in runs if (listed := _listing(run, text))]

    def rank(run: list[re.Match[str]], listed: Listing) -> tuple[bool, bool, bool, int, int]:
        is_nested = any(_ends_within(run, other) for other, _ in found)
        return prefers_letters and listed.keys[0] == "a", not is_nested, listed.is_set_off, run[-1].start(), len(run)

    return max(found, key=lambda pair: rank(*pair))[1] if found else None


def _runs(marks: Sequence[re.Match[str]]) -> Iterator[list[re.Match[str]]]:
    """Yield marks of one style that count up, so that "B. subtilis" within an option does not start the next."""
    keys = {mark["key"].lower() for mark in marks}
    for sequence in (sequence for sequence in _SEQUENCES if keys.issuperset(sequence[:2])):
        runs: dict[tuple[object, ...], list[list[re.Match[str]]]] = {}
        for mark in marks:
            key = mark["key"].lower()
            alike = runs.setdefault(_style(mark), [])
            if key == sequence[0]:
                alike.append([mark])
            elif run := next((run for run in reversed(alike[-2:]) if _continues(mark, run, sequence)), None):
                run.append(mark)
        yield from (run for alike in runs.values() for run in alike if len(run) > 1)


def _continues(mark: re.Match[str], run: Sequence[re.Match[str]], sequence: Sequence[str]) -> bool:
    return mark["key"].lower() in sequence[len(run) : len(run) + 1] and mark.start() > run[-1].end()


def _listing(run: Sequence[re.Match[str]], text: str) -> Listing | None:
    """Cut a text at its marks. None if they have nothing between them, as in "Answer with (A), (B) or (C)"."""
    options = [text[mark.end() : following.start()].strip() for mark, following in pairwise(run)]
    if not _starts_a_line(run[-1]) and all(map(_JOINING_WORDS.fullmatch, options)):
        return None
    ending = "\n\n" if all("\n" in option for option in options) else "\n"
    last_option, _, instructions = text[run[-1].end() :].lstrip().partition(ending)
    before = text[: run[0].start()].strip()
    return Listing(
        question=f"{before}\n{instructions}".strip(),
        keys=[mark["key"].lower() for mark in run],
        options=[_TAG_AT_THE_END.sub("", option).rstrip(",;| \t") for option in [*options, last_option]],
        is_set_off=_starts_a_line(run[-1]) or not before[-1:].isalnum() or run[0][0].strip()[1:] not in (".", ":"),
    )


def _ends_within(run: Sequence[re.Match[str]], other: Sequence[re.Match[str]]) -> bool:
    """Tell whether a run ends inside an option that has a line of its own, as it would at "E. coli"."""
    if _starts_a_line(run[-1]) or not _starts_a_line(other[-1]):
        return False
    return other[0].start() < run[-1].start() and "\n" not in run[-1].string[other[-1].end() : run[-1].start()]


def _style(mark: re.Match[str]) -> tuple[object, ...]:
    return mark["before"].lower(), mark["after"], mark["key"].isupper()


def _is_punctuated(mark: re.Match[str]) -> bool:
    return bool(mark["after"] or mark["before"].strip("-*+ ([{<"))


def _starts_a_line(mark: re.Match[str]) -> bool:
    return not mark.string[max(0, mark.start() - 16) : mark.start()].rpartition("\n")[2].strip()
