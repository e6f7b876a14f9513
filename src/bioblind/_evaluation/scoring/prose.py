"""What a model's prose asserts: where its thinking ends, and which label it gives as its answer."""

import re
from collections.abc import Sequence

# Harmony's channels are written with their markers, or with those stripped by a tokenizer.
_END_OF_THINKING = re.compile(
    r"</(?:\w+:)?(?:think|thinking|thought|reasoning)>|\[/THINK\]|<\|end_of_thought\|>|<channel\|>"
    r"|<\|channel\|>final[^\n]{0,40}?<\|message\|>|(?-i:assistantfinal(?: ?json)?)",
    re.IGNORECASE,
)
_START_OF_THINKING = re.compile(
    r"<(?:\w+:)?(?:think|thinking|thought|reasoning)>|\[THINK\]|<\|begin_of_thought\|>|<\|channel\|?>"
    r"|(?-i:^analysis(?=[^\sa-z])|assistant(?:analysis|commentary))",
    re.IGNORECASE,
)
_END_OF_TURN = re.compile(r"<\|(?:return|end)\|>")

_INTRODUCTION = (
    r"\banswer[*_]{0,2}(?: is| would be| should be|\s?[:=])[:*_]{0,3}(?: option| choice)?"
    r"|<(?:final_)?answer>|\\boxed\{"
)
_DECORATION = r"""(?:[\s*_`"'\u201c\u201d\u2018\u2019(\[{$#>-]|\\(?:text|math)[a-z]{0,4}){0,8}"""
_CLOSING = r"""[*_`"'\u201d\u2019)\]}$]{0,6}"""
_ALSO = r"(?: ?[,;/&+]| \(?(?:or|and)\b| (?=\(?\w\b)){1,2}(?: (?:possibly|perhaps|maybe|also|option))?"

_CONTEXT = 200
_START_OF_CLAUSE = re.compile(r"[.!?;:,\n]|\b(?:so|therefore|thus|hence|but|and)\b", re.IGNORECASE)
_DISOWNS_WHAT_FOLLOWS = re.compile(
    r"n['\u2019]t\b|\b(?:not|never|cannot|no way|doubt\w*|unlikely|wrong\w*|incorrect\w*|mistaken\w*|tempt\w*|reject\w*"
    r"|if|whether|unless|suppose|assum\w*|might|could|would (?:say|think)|thought|at first|initial\w*|draft)\b",
    re.IGNORECASE,
)
_DISOWNS_WHAT_PRECEDES = re.compile(
    rf"{_CLOSING}(?:\?|,? (?:which |that )?(?:is|would be|seems|looks) (?:not|wrong|incorrect|unlikely))", re.IGNORECASE
)
_TAKES_BACK = re.compile(
    r"\b(?:wait\b[,.!:]|actually,|no[,.:!]|on (?:second thought|reflection)|correction:|scratch that"
    r"|let me reconsider|I was wrong|(?:that|this)(?: is|.s| would be) (?:wrong|not right))",
    re.IGNORECASE,
)


def after_thinking(text: str) -> str:
    """Remove a model's thinking from its reply.

    The opening tag may be absent. Thinking that was cut off has no closing one, and leaves no reply.
    """
    reply = _END_OF_THINKING.split(text)[-1]
    reply = _START_OF_THINKING.split(reply, maxsplit=1)[0]
    return _END_OF_TURN.sub("", reply).strip()


def is_disowned(text: str, start: int, end: int) -> bool:
    """Tell whether the words around a span deny it, or only suppose it."""
    clause = _START_OF_CLAUSE.split(text[max(0, start - _CONTEXT) : start].rstrip(": "))[-1]
    return bool(_DISOWNS_WHAT_FOLLOWS.search(clause) or _DISOWNS_WHAT_PRECEDES.match(text, end))


def is_taken_back(text: str, end: int) -> bool:
    """Tell whether the writer has second thoughts after this place."""
    return bool(_TAKES_BACK.search(text, end))


def label_key(spelling: str) -> str:
    return re.sub(r"[\s-]+", "_", spelling.lower().replace("\\", ""))


class StatedAnswers:
    """The finder of the labels that prose gives as its answer. One that it only mentions is none."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._labels = {label_key(label): label for label in labels}
        label = rf"(?:{'|'.join(map(_pattern_of, sorted(labels, key=len, reverse=True)))})(?![^\W_])"
        another = rf"(?:{_CLOSING}{_ALSO}{_DECORATION}({label}))?"
        self._statement = re.compile(rf"(?:{_INTRODUCTION}){_DECORATION}({label}){another}", re.IGNORECASE)
        self._alone = re.compile(rf"^{_DECORATION}({label}){_CLOSING}[.!]?{_CLOSING}[^\S\n]*$", re.I | re.MULTILINE)

    def found_in(self, text: str) -> list[tuple[str | None, int]]:
        """List each label that is stated as the answer, and where its statement ends.

        Lines that are only a label count if the text opens or closes with one.
        """
        statements = [match for match in self._statement.finditer(text) if not is_disowned(text, *match.span())]
        alone = list(self._alone.finditer(text))
        if alone and (alone[0].start() == 0 or alone[-1].end() == len(text)):
            statements += alone
        return [
            (self._labels.get(label_key(spelling)), match.end())
            for match in statements
            for spelling in filter(None, match.groups())
        ]


def _pattern_of(label: str) -> str:
    if len(label) > 1:
        return r"\\?[\s_-]".join(map(re.escape, re.split(r"[\s_-]+", label)))
    # A letter must be in its own case, and "A" and "I" must not begin a sentence.
    word_follows = r"(?! (?!because|since|as\b|and\b|or\b|which)[a-z])" if label in "AI" else ""
    return rf"(?-i:{re.escape(label)}{word_follows})(?!['\u2019-]\w)"
