"""Cutting a panel's summary into passages, each with its criteria, and taking the panel's verdicts out of them."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from bioblind.authoring import Strict, remove_citations, variant_names
from bioblind.builders.clingen.criteria import Criterion, topics_of

CODE_MARK = "\N{SECTION SIGN}"
"""What stands for a code and its strength, when the policy's patterns see a text."""

_STRENGTH = r"(?:very[ _-]?strong|strong|moderate|supporting|supportive|stand[ _-]?alone|supp?|mod|met)"
_CODE = rf"(?<![A-Za-z\d])(PVS1|P[SMP][1-6]|B[ASP][1-7])(?!\d)(?i:[ _-]{{0,2}}{_STRENGTH}\b|_[a-z]+)*(?: ?\(RNA\))?"
_CODES = re.compile(_CODE)
_HEADING = re.compile(rf"{_CODE}(?: (?:is )?[Mm]et)? ?(?::|-(?= |[A-Z]))\s*")
_ABBREVIATION = r"(?<!\b[A-Zcgmnpr])(?<!\bal)(?<!\bvs)(?<!\bDr)(?<!\bSt)(?<!\bFig)(?<!\bProf)(?<!\bi\.e)"
_SENTENCE_END = re.compile(
    rf"(?<=[^.]){_ABBREVIATION}\.+(?:\s+(?=[A-Z]|[cmp]\.|\d+ [a-z])|(?=[A-Z][a-z ]|REVEL|{_CODE}))"
    r"|(?<=\)) (?=(?:This|The|It) )"  # the full stop was forgotten, or stands before the brackets
)
_CLAUSE_WITH_CODE = re.compile(rf"(?!While|Although|Despite).*?\({_CODE}[^()]*\)(?=[,;]| and | but )")
_REMARK = re.compile(r"\s*[(\[]((?:[^()\[\]]|\([^()]*\))*)[)\]]")
_ENTRY = re.compile(r"(?:[^;,()]|,(?=\d{3}\b)|\([^()]*\))+")


class Rewrite(Strict):
    """A change of wording. `to` may name the pattern's groups."""

    pattern: re.Pattern[str]
    to: str = ""


class WordingPolicy(Strict):
    """The panels' turns of phrase, as regular expressions. The default policy explains each."""

    closing: re.Pattern[str]
    preamble: re.Pattern[str]
    naming: re.Pattern[str]
    not_met: re.Pattern[str]
    refers_back: re.Pattern[str]
    scoring_remark: re.Pattern[str]
    rewrites: list[Rewrite]
    leftovers: list[re.Pattern[str]]


class Passage(NamedTuple):
    """One piece of evidence, without its codes, and the criteria that it meets."""

    text: str
    criteria: tuple[Criterion, ...]


class UncutError(Exception):
    """A summary cannot be cut with confidence. The arguments are the reason and a detail."""


@dataclass
class _Stretch:
    """Sentences that belong together, and the codes that they meet."""

    sentences: list[str]
    codes: set[str] = field(default_factory=set)


def cut(summary: str, criteria: Sequence[Criterion], names: Collection[str], policy: WordingPolicy) -> list[Passage]:
    """Cut a summary so that each criterion has one passage. Sentences that earned no points are left out.

    Args:
        summary: The panel's prose.
        criteria: Those that it found met.
        names: The variant's own changes.
        policy: The panels' turns of phrase.

    Raises:
        UncutError: If a criterion has no passage or several, or a passage cannot be freed of the panel's verdict.
    """
    met = {criterion.code: criterion for criterion in criteria}
    body = policy.closing.split(policy.preamble.sub("", " ".join(summary.split())), maxsplit=1)[0]
    body = policy.naming.sub(lambda phrase: _without_name(phrase[0], names), body)
    is_headed = {heading[1] for heading in _HEADING.finditer(body)} >= met.keys()
    stretches = list(_under_headings(body, met, policy)) if is_headed else _before_codes(body, met, policy)
    for code in met:
        if (count := sum(code in stretch.codes for stretch in stretches)) != 1:
            raise UncutError("not_one_passage", f"{code} has {count}")
    return [
        _passage(stretch.sentences, tuple(met[code] for code in sorted(stretch.codes)), policy) for stretch in stretches
    ]


def _without_name(phrase: str, names: Collection[str]) -> str:
    is_own = any(name in names for name in variant_names(phrase)[:1])
    return f"{phrase[0]}his variant" if is_own else phrase


def _sentences(text: str) -> list[str]:
    """Split a text at its full stops, but never within brackets."""
    sentences, start = [], 0
    for end in _SENTENCE_END.finditer(text):
        if text.count("(", start, end.start()) <= text.count(")", start, end.start()):
            sentences.append(text[start : end.start()])
            start = end.end()
    return [stripped for sentence in [*sentences, text[start:]] if (stripped := sentence.strip(" .;,"))]


def _under_headings(body: str, met: dict[str, Criterion], policy: WordingPolicy) -> Iterator[_Stretch]:
    """Cut a summary in which each passage starts with its code."""
    _, *parts = _HEADING.split(body)
    for code, text in zip(parts[::2], parts[1::2], strict=True):
        if code in met:
            yield _Stretch([each for each in _sentences(text) if not _denies(each, met, policy)], {code})


def _before_codes(body: str, met: dict[str, Criterion], policy: WordingPolicy) -> list[_Stretch]:
    """Cut a summary in which each passage has its code in its last sentence."""
    stretches: list[_Stretch] = []
    waiting: list[str] = []
    follows_passage = False
    sentences = [part for sentence in _sentences(body) for part in _apart_from_denial(sentence, met, policy)]
    for sentence, codes in zip(sentences, _codes_met_by(sentences, met, policy), strict=True):
        if _denies(sentence, met, policy):
            waiting, follows_passage = [], False
        elif codes:
            lead = _lead_in(waiting, {met[code].kind.topic for code in codes})
            stretch = [*lead, sentence]
            if follows_passage and (codes <= stretches[-1].codes or _refers_back(stretch[0], policy)):
                stretches[-1].sentences += [*waiting, sentence]
                stretches[-1].codes |= codes
            else:
                stretches.append(_Stretch(stretch, codes))
            waiting, follows_passage = [], True
        else:
            waiting.append(sentence)
    return stretches


def _refers_back(sentence: str, policy: WordingPolicy) -> bool:
    return policy.refers_back.search(_reworded(sentence, policy)) is not None


def _apart_from_denial(sentence: str, met: dict[str, Criterion], policy: WordingPolicy) -> list[str]:
    """Divide a sentence that first meets one criterion, and then says why another is not met."""
    first = _CLAUSE_WITH_CODE.match(sentence)
    if first and _denies(sentence, met, policy) and not _denies(first[0], met, policy):
        return [first[0], sentence[first.end() :]]
    return [sentence]


def _codes_met_by(sentences: Sequence[str], met: dict[str, Criterion], policy: WordingPolicy) -> list[set[str]]:
    """Find each sentence's codes. A code that is never written goes to the one sentence that reports its kind."""
    codes = [set() if _denies(each, met, policy) else set(_CODES.findall(each)) & met.keys() for each in sentences]
    for code in sorted(met.keys() - set(_CODES.findall(" ".join(sentences)))):
        kind = met[code].kind
        reporting = [place for place, each in enumerate(sentences) if kind.hinted_by.search(each)] or [
            place
            for place, each in enumerate(sentences)
            if not codes[place] and kind.topic in topics_of(each) and kind.stated_by.search(each)
        ]
        if len(reporting) == 1:
            codes[reporting[0]].add(code)
    return codes


def _denies(sentence: str, met: dict[str, Criterion], policy: WordingPolicy) -> bool:
    """Tell whether a sentence is about criteria that were not met. It may name a met one as the reason."""
    codes = set(_CODES.findall(sentence))
    return bool(codes - met.keys()) and (not codes & met.keys() or policy.not_met.search(sentence) is not None)


def _lead_in(sentences: Sequence[str], topics: set[str]) -> list[str]:
    """Choose the sentences before a code that are on its topics, back to the last that is on another."""
    start = len(sentences)
    for place in reversed(range(len(sentences))):
        found = topics_of(sentences[place])
        if found - topics:
            break
        if found:
            start = place
    return list(sentences[start:])


def _passage(sentences: Sequence[str], criteria: tuple[Criterion, ...], policy: WordingPolicy) -> Passage:
    if unmet := set(_CODES.findall(" ".join(sentences))) - {"PM2", *(criterion.code for criterion in criteria)}:
        raise UncutError("not_one_passage", f"{min(unmet)} is named in the passage of {criteria[0].code}")
    text = " ".join(filter(None, (_reworded(sentence, policy) for sentence in sentences)))
    for pattern in policy.leftovers:
        if found := pattern.search(text):
            raise UncutError("verdict_remains", text[max(0, found.start() - 40) : found.end() + 30])
    if policy.refers_back.search(text):
        raise UncutError("refers_back", text[:60])
    if text.count("(") != text.count(")"):
        raise UncutError("verdict_remains", text[:60])
    for criterion in criteria:
        if not criterion.kind.stated_by.search(text):
            raise UncutError("evidence_unstated", f"{criterion.code}: {text[:200]}")
    return Passage(text, criteria)


def _reworded(sentence: str, policy: WordingPolicy) -> str:
    """Take the codes, the scoring and the citations out of a sentence. Empty if nothing else was in it."""

    def without_scoring(remark: re.Match[str]) -> str:
        entries = [entry.strip() for entry in _ENTRY.findall(remark[1])]
        kept = [entry for entry in entries if entry and not policy.scoring_remark.search(entry)]
        return remark[0] if kept == entries else f" ({', '.join(kept)})" if kept else ""

    text = remove_citations(_REMARK.sub(without_scoring, _CODES.sub(CODE_MARK, sentence)))
    for rewrite in policy.rewrites:
        text = rewrite.pattern.sub(rewrite.to, text)
    text = text.strip(" .,;:")
    # A name such as c.12A>G or gnomAD keeps its case.
    return re.sub(r"^[a-z](?=[a-z]*[ ,-])", lambda first: first[0].upper(), text) + "." if text else ""
