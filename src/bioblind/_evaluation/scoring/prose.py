"""What a model's prose asserts: where its thinking and its turn end, and which label it gives as its answer."""

import re
from collections.abc import Sequence

LABEL_GAP = r"\b[\s-]+\b"
"""What may stand for an underscore between a label's words."""

_OPEN, _CLOSE = r"[<\u25c1\u3008\u300a\u3010\u00ab][|\uff5c]?", r"[|\uff5c]?[>\u25b7\u3009\u300b\u3011\u00bb]"
_GAP = r"[_ \u2581-]"
_THOUGHT = r"(?:\w{1,12}[:_])??(?:think|thinking|thoughts?|reasoning|scratch_?pad|monologue)"
_THOUGHT_ENDS = rf"(?:(?:/|(?:end|stop){_GAP}(?:of{_GAP})?){_THOUGHT}|{_THOUGHT}{_GAP}end)"
_THOUGHT_STARTS = rf"(?!{_THOUGHT_ENDS})(?:(?:begin|start){_GAP}(?:of{_GAP})?)?{_THOUGHT}(?:{_GAP}(?:begin|start))?"
# Harmony's channels are written with their markers, or with those stripped by a tokenizer.
_END_OF_THINKING = re.compile(
    rf"{_OPEN}{_THOUGHT_ENDS}{_CLOSE}|\[{_THOUGHT_ENDS}\]|<channel\|>|<unused95>|<\|inner_suffix\|>"
    r"|(?:<\|start\|>assistant)?<\|channel\|>final[^\n]{0,40}?<\|message\|>|(?-i:assistantfinal(?: ?json)?)"
    r"|\.\.\.done thinking\.|\[BEGIN FINAL RESPONSE\]|\n#+ Final Response\n|\nHere is my response:",
    re.IGNORECASE,
)
_THINKING = re.compile(
    rf"(?:{_OPEN}{_THOUGHT_STARTS}{_CLOSE}|\[THINK\]|<\|channel\|?>(?!final)|<unused94>|<\|inner_prefix\|>"
    r"|(?-i:^analysis(?=[^\sa-z])|assistant(?:analysis|commentary)))"
    rf"(?s:.*?)(?:{_END_OF_THINKING.pattern}|\Z)",
    re.IGNORECASE,
)
# Whatever a pair of marks sets apart before the reply may be a draft, unless the mark names an answer or a style.
_PREAMBLE = re.compile(
    r"\A([^\w\s]{1,2})(?!\w*(?:answer|final|response|output|result|solution|json|code|span|strong))"
    r"(\w{4,30})([^\w\s]{1,2}).*?\1/\2\3(?=\s*\S)",
    re.IGNORECASE | re.DOTALL,
)
_END_OF_MESSAGE = re.compile(r"<\|(?:return|end)\|>\s*\Z")

_ROLE_TOKEN = r"(?:<\|(?:im_start|start|start_header_id)\|>|<start_of_turn>|<[|\uff5c])"
_HEADING = r"(?m:^)[#* ]{0,5}"
_ASSISTANT = re.compile(
    rf"{_ROLE_TOKEN}(?:assistant|model)(?:[|\uff5c]>)?|\[/INST\]|{_HEADING}(?:Assistant|AI):|(?m:^assistant$)",
    re.IGNORECASE,
)
_USER = rf"{_ROLE_TOKEN}(?:user|system)|\[INST\]|{_HEADING}(?:User|Instruction):|(?m:^user$)"
_ECHOED_PROMPT = re.compile(rf"\A(?:<[^<>]+>\s*)??(?:{_USER}|Human:)(?s:.*?)(?:{_ASSISTANT.pattern})", re.IGNORECASE)
_HUMAN = re.compile(rf"{_HEADING}Human:", re.IGNORECASE)
_END_OF_TURN = re.compile(
    r"</s>|<eos>|<end_of_turn>|<[|\uff5c](?:im_end|eot_id|eom_id|eot|end|return|endoftext|end.of.(?:text|sentence|turn\w*))"
    rf"[|\uff5c]>|{_USER}"
    rf"|\n{_HEADING}(?:(?:Next |New )?Question|Q)(?: ?\d+)?:",
    re.IGNORECASE,
)
_SPECIAL_TOKEN = re.compile(r"<[|\uff5c][^<>\s]{1,40}>|<unused\d+>|<pad>|<s>")
_MINUS = re.compile(r"[\u2010-\u2013\u2212\uff0d](?=\d)")

_INTRODUCTION = (
    r"\banswer[*_]{0,2}(?: is| would be| should be|\s?[:=])[:*_]{0,3}(?: option| choice)?"
    r"|<(?:final_)?answer>|\\boxed\{"
)
# Before a digit, a hyphen is a sign and no bullet.
_DECORATION = r"""(?:[\s*_`"'\u201c\u201d\u2018\u2019(\[{$#]|[>-](?!-| ?\d)|\+(?=\d)|\\(?:text|math)[a-z]{0,4}){0,8}"""
_CLOSING = r"""[*_`"'\u201d\u2019)\]}$]{0,6}"""
_ALSO = r"(?: ?[,;/&+]| \(?(?:or|and)\b| (?=\(?\w\b)){1,2}(?: (?:possibly|perhaps|maybe|also|option))?"
_END_OF_LABEL = r"(?![^\W_]|['\u2019_-][^\W_]|[.,]\d|%|[+-](?!\S))"
_CONNECTIVE = (
    r"because|since|as|and|or|but|which|though|although|so|with|for|based|due|according|considering|here|is|was"
    r"|(?:given|in|from|by|on|under) (?:the|that|this|these|its|my|all)"
)
_SPECIES = r"elegans|briggsae|coli|melanogaster|rerio|subtilis|thaliana|albicans|difficile|discoideum|sapiens|pylori"
# What makes a label the first word of a phrase: "B cell", "no longer", "C. elegans", "C. nova, option B."
_REST_OF_PHRASE = re.compile(
    rf" (?!(?:{_CONNECTIVE})\b)[^\W_]|\. ?(?:{_SPECIES})\b"
    r"|\. (?-i:[a-z])[^.\n]{0,80}?(?:(?:,| is| \() ?(?:option|choice) \(?| \()(?-i:[A-Z])\)?\.?(?m:$)",
    re.IGNORECASE,
)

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

    The opening mark may be absent. Thinking that was cut off has no closing one, and runs to the end.
    """
    reply = _THINKING.sub("\n", text).strip()
    if not (first := _END_OF_THINKING.search(reply)):
        return _END_OF_MESSAGE.sub("", reply).strip()
    # A closing mark in a turn that the model made up says nothing of what came before that turn.
    later_turns = filter(None, [_ASSISTANT.search(reply, 1), _END_OF_TURN.search(reply, first.end())])
    turn_ends = min((turn.start() for turn in later_turns), default=len(reply))
    ends = [mark.end() for mark in _END_OF_THINKING.finditer(reply, 0, turn_ends)]
    return _END_OF_MESSAGE.sub("", reply[max(ends, default=0) :]).strip()


def own_turn(text: str) -> str:
    """Extract the reply itself: no echo of the prompt, no thinking, and no turn that the model went on to make up."""
    reply = _PREAMBLE.sub("", after_thinking(_ECHOED_PROMPT.sub("", text)))
    reply = _END_OF_TURN.split(reply, maxsplit=1)[0]
    # Unless an assistant answers it, "Human:" may head a line about a human gene.
    if (human := _HUMAN.search(reply)) and _ASSISTANT.search(reply, human.end()):
        reply = reply[: human.start()]
    return _MINUS.sub("-", _SPECIAL_TOKEN.sub("\n", reply)).strip()


def is_disowned(text: str, start: int, end: int) -> bool:
    """Tell whether the words around a span deny it, or only suppose it."""
    clause = _START_OF_CLAUSE.split(text[max(0, start - _CONTEXT) : start].rstrip(": "))[-1]
    return bool(_DISOWNS_WHAT_FOLLOWS.search(clause) or _DISOWNS_WHAT_PRECEDES.match(text, end))


def is_taken_back(text: str, end: int) -> bool:
    """Tell whether the writer has second thoughts after this place."""
    return bool(_TAKES_BACK.search(text, end))


def label_key(spelling: str) -> str:
    return re.sub(LABEL_GAP, "_", spelling.lower().replace("\\", ""))


class StatedAnswers:
    """The finder of the labels that prose gives as its answer. One that it only mentions is none."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._labels = {label_key(label): label for label in labels}
        label = rf"(?:{'|'.join(map(_pattern_of, sorted(labels, key=len, reverse=True)))}){_END_OF_LABEL}"
        another = rf"(?:{_CLOSING}{_ALSO}{_DECORATION}({label}))?"
        self._statement = re.compile(rf"(?:{_INTRODUCTION}){_DECORATION}({label}){another}", re.IGNORECASE)
        self._alone = re.compile(rf"^{_DECORATION}({label}){_CLOSING}[.!]?{_CLOSING}[^\S\n]*$", re.I | re.MULTILINE)
        self._listed = re.compile(rf"(?:\b(?:or|and|option) |[,;/(]){_DECORATION}({label})", re.IGNORECASE)

    def found_in(self, text: str) -> list[tuple[str | None, int]]:
        """List each label that is stated as the answer, and where its statement ends.

        Lines that are only a label count if the text opens or closes with one.
        """
        statements = [match for match in self._statement.finditer(text) if not is_disowned(text, *match.span())]
        phrases = {match for match in statements if _REST_OF_PHRASE.match(text, match.end(1)) and not match[2]}
        # A phrase states no label. As the last word, it can still contradict one that was stated before.
        last_phrase = [match for match in statements[-1:] if match in phrases]
        statements = [match for match in statements if match not in phrases]
        alone = list(self._alone.finditer(text))
        if alone and (alone[0].start() == 0 or alone[-1].end() == len(text)):
            statements += alone
        return [
            (self._labels.get(label_key(spelling)), match.end())
            for match in (statements + last_phrase if statements else [])
            for spelling in filter(None, match.groups())
        ]

    def label_in(self, value: object) -> str | None:
        """Find the one label that the value of an object's answer gives, such as 1, true or "B. cilium"."""
        if isinstance(value, bool):
            return self._labels.get(str(value).lower()) or self._labels.get("yes" if value else "no")
        if isinstance(value, int | float):
            return self._labels.get(str(value)) or self._labels.get(str(value).removesuffix(".0"))
        if not isinstance(value, str):
            return None
        text = _MINUS.sub("-", f"Answer: {value}")
        stated = {label for label, _ in self.found_in(text)}
        listed = {self._labels.get(label_key(spelling)) for spelling in self._listed.findall(text)}
        return stated.pop() if len(stated) == 1 and listed <= stated else None


def _pattern_of(label: str) -> str:
    if len(label) > 1 or not label.isalpha():
        return r"\\?[\s_-]".join(map(re.escape, re.split(r"(?<=[^\W_])[\s_-]+(?=[^\W_])", label)))
    # In lower case a letter must end its clause, and "A" and "I" must not begin a sentence.
    word_follows = rf"(?! (?!{_CONNECTIVE})[a-z])" if label in "AI" else ""
    clause_ends = rf"(?={_CLOSING}(?:[^\S\n]*(?m:$)|<|[.,;:!](?!\w)| because| since)|(?<!\(.)\) )"
    return rf"(?-i:{label.upper()}{word_follows}|{label.lower()}{clause_ends})"
