"""The ACMG criteria: their kinds, their points (Tavtigian et al., 2020) and the class that a total gives."""

import re
import tomllib
from collections.abc import Collection, Iterable
from functools import lru_cache
from importlib.resources import files
from typing import NamedTuple

PATHOGENIC, BENIGN, UNCERTAIN = LABELS = ("pathogenic", "benign", "uncertain")
PATHOGENIC_FROM, BENIGN_FROM = 6, -2

_TEXTS_OF_A_RECORD = 32  # each is read again for every passage that could be withheld
_STAND_ALONE = "stand alone"
_POINTS = {_STAND_ALONE: 8, "very strong": 8, "strong": 4, "moderate": 2, "supporting": 1}
_DEFAULTS = {"A": _STAND_ALONE, "V": "very strong", "S": "strong", "M": "moderate", "P": "supporting"}


class Grade(NamedTuple):
    """An exception to a kind's usual points, which a passage itself shows."""

    points: int
    when: str
    shown_by: str


class Kind(NamedTuple):
    """A kind of evidence. kinds.toml explains the fields."""

    name: str
    points: int
    description: str
    topic: str
    stated_by: re.Pattern[str]
    hinted_by: re.Pattern[str]
    grades: tuple[Grade, ...]
    in_name: bool

    def points_for(self, text: str) -> int:
        """Give the points that a passage earns by the prompt's rules."""
        shown = (grade.points for grade in self.grades if re.search(grade.shown_by, text, re.IGNORECASE))
        return next(shown, self.points)


class Criterion(NamedTuple):
    """A criterion that a panel found met, at the panel's strength."""

    code: str
    points: int
    stands_alone: bool

    @property
    def kind(self) -> Kind:
        return _KIND_OF[self.code]


_TABLE = tomllib.loads((files(__package__) / "kinds.toml").read_text(encoding="utf-8"))
_TOPICS = {topic: re.compile(pattern, re.IGNORECASE) for topic, pattern in _TABLE["topics"].items()}
_KIND_OF = {
    code: Kind(
        name=entry["codes"][-1],
        points=entry["points"],
        description=entry["description"],
        topic=entry["topic"],
        stated_by=re.compile(entry["stated_by"], re.IGNORECASE),
        hinted_by=re.compile(entry.get("hinted_by", entry["stated_by"]), re.IGNORECASE),
        grades=tuple(Grade(**grade) for grade in entry.get("grades", [])),
        in_name=entry.get("in_name", False),
    )
    for entry in _TABLE["kind"]
    for code in entry["codes"]
}
KINDS = list(dict.fromkeys(_KIND_OF.values()))


def parse_criteria(codes: Collection[str]) -> list[Criterion] | None:
    """Parse codes such as PM2_Supporting. None if one is unknown, or if a kind of evidence comes twice."""
    criteria = []
    for written in codes:
        code, _, strength = written.partition("_")
        if code not in _KIND_OF:
            return None
        strength = re.sub(r"[-_]", " ", strength.lower()) or _DEFAULTS[code[1]]
        if strength not in _POINTS or (strength == _STAND_ALONE and code.startswith("P")):
            return None
        sign = 1 if code.startswith("P") else -1
        criteria.append(Criterion(code, sign * _POINTS[strength], strength == _STAND_ALONE))
    return criteria if len({criterion.kind for criterion in criteria}) == len(criteria) else None


def total(criteria: Iterable[Criterion]) -> int:
    return sum(criterion.points for criterion in criteria)


def class_of(points: int) -> str:
    return PATHOGENIC if points >= PATHOGENIC_FROM else BENIGN if points <= BENIGN_FROM else UNCERTAIN


def panel_class(criteria: Collection[Criterion]) -> str:
    """Compute the class at the panel's strengths."""
    return BENIGN if any(criterion.stands_alone for criterion in criteria) else class_of(total(criteria))


def distance(points: int) -> int:
    """Count the fewest points by which a total must change to give another class."""
    bounds = (BENIGN_FROM + 0.5, PATHOGENIC_FROM - 0.5)
    return int(min(abs(points - bound) for bound in bounds) + 0.5)


@lru_cache(_TEXTS_OF_A_RECORD)
def topics_of(text: str) -> frozenset[str]:
    return frozenset(topic for topic, pattern in _TOPICS.items() if pattern.search(text))


@lru_cache(_TEXTS_OF_A_RECORD * len(KINDS))
def hints_at(text: str, code: str) -> bool:
    """Tell whether a passage could be read as evidence of a code's kind."""
    return _KIND_OF[code].hinted_by.search(text) is not None


def points_table() -> str:
    """List the usual points for the prompt, one line for each kind."""

    def line(kind: Kind) -> str:
        grades = "; ".join(f"{grade.points:+} if {grade.when}" for grade in kind.grades)
        return f"{kind.points:+}: {kind.description}" + (f" ({grades})" if grades else "")

    return "\n".join(map(line, sorted(KINDS, key=lambda kind: -kind.points)))
