"""Finding the reply in what a model wrote: after its thinking, and among its prose."""

import re
from collections.abc import Sequence

_END_OF_THINKING = re.compile(r"</think(?:ing)?>", re.IGNORECASE)
_START_OF_THINKING = re.compile(r"<think(?:ing)?>", re.IGNORECASE)
_INTRODUCTION = (
    r"\banswer[*_]{0,2}(?: is| would be| should be|\s?[:=])[:*_]{0,3}(?: option| choice)?|\\boxed\{(?:\\text\{)?"
)
_DECORATION = r"""[\s*_`"'\u201c\u201d\u2018\u2019(\[{$#>-]{0,8}"""
_CLOSING = r"""[*_`"'\u201d\u2019)\]}$]{0,6}"""


def after_thinking(text: str) -> str:
    """The opening tag may be absent. Thinking that was cut off has no closing one, and leaves no reply."""
    reply = _END_OF_THINKING.split(text)[-1]
    return _START_OF_THINKING.split(reply, maxsplit=1)[0].strip()


def label_key(spelling: str) -> str:
    return re.sub(r"[\s-]+", "_", spelling.lower())


class StatedAnswers:
    """Finds a label that prose gives as its answer. One that it only mentions is none."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._labels = {label_key(label): label for label in labels}
        label = rf"(?:{'|'.join(map(_pattern_of, sorted(labels, key=len, reverse=True)))})(?![^\W_])"
        alternative = rf"(?:{_CLOSING},? ?(?:or|and|/){_DECORATION}(?P<other>{label}))?"
        self._statement = re.compile(rf"(?:{_INTRODUCTION}){_DECORATION}(?P<label>{label}){alternative}", re.IGNORECASE)
        self._alone = re.compile(rf"{_DECORATION}({label}){_CLOSING}[.!]?{_CLOSING}\s*", re.IGNORECASE)

    def only_one_in(self, text: str) -> str | None:
        """None unless every statement, and a first or last line that is only a label, give the same label."""
        spellings = [found for match in self._statement.finditer(text) for found in match.groups() if found]
        lines = text.splitlines() or [""]
        alone = [self._alone.fullmatch(line) for line in lines]
        if alone[0] or alone[-1]:
            spellings += [match[1] for match in alone if match]
        stated = {self._labels.get(label_key(spelling)) for spelling in spellings}
        return stated.pop() if len(stated) == 1 else None


def _pattern_of(label: str) -> str:
    if len(label) > 1:
        return r"[\s_-]".join(map(re.escape, re.split(r"[\s_-]+", label)))
    # A letter must be in its own case, and "A" and "I" must not begin a sentence.
    word_follows = r"(?! (?!because|since|as\b|and\b|or\b|which)[a-z])" if label in "AI" else ""
    return rf"(?-i:{re.escape(label)}{word_follows})(?!['\u2019-]\w)"
