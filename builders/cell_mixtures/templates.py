"""The kinds of question.

A basic template draws its means once, and asks them under three kinds of reference. One that `--families all` adds
has a set list of verdicts, and draws numbers until they give each.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

from bioblind.builders.cell_mixtures.problems import (
    BOUNDED,
    FIXED,
    INSUFFICIENT,
    LABELS,
    NAMES,
    STEPS,
    SUPPORTED,
    UNRESTRICTED,
    UNSUPPORTED,
    CellType,
    Draws,
    Problem,
    composition,
    control_means,
    pooled_means,
    references,
    verdict_of,
)

_CHANGES = ("mixed", "additive", "proportional", "no_change")

BASIC_TEMPLATES = list(product(("two", "three"), _CHANGES))

_LARGEST_SHIFT = 9

Case = tuple[str, str]
"""A kind of reference and a verdict."""

# A single composition always settles the claim.
_NARROW_CASES = [(FIXED, SUPPORTED), (FIXED, UNSUPPORTED), *((BOUNDED, verdict) for verdict in LABELS)]
_EVERY_CASE = [*_NARROW_CASES, *((UNRESTRICTED, verdict) for verdict in LABELS)]
# Types that move in opposite directions settle nothing without bounds.
_OPPOSED_CASES = [*_NARROW_CASES, (BOUNDED, INSUFFICIENT), (UNRESTRICTED, INSUFFICIENT)]
HELD_OUT_FAMILIES = ("zero_vertex", "many_types")


def basic_problems(size: str, change: str, turn: int, draw: Draws) -> dict[str, Problem]:
    """Draw a basic template's problems.

    Each under the end of its `source_id`. The direction of the change alternates with `turn`.
    """
    # Two and three cell types move in opposite directions, so that every seed has both verdicts.
    sign = (-1) ** (turn + _CHANGES.index(change) + len(NAMES[size]))
    cell_types = _cell_types(NAMES[size], change, sign, draw)
    return {kind: Problem(cell_types, kind, vertices) for kind, vertices in references(len(cell_types), draw).items()}


def _cell_types(names: str, change: str, sign: int, draw: Draws) -> list[CellType]:
    means = control_means(len(names), draw)
    if change == "proportional":
        means, tenths = [10 * (mean // 10) for mean in means], sign * draw(1, 4)
        shifts = [mean * tenths // 10 for mean in means]
    elif change == "mixed":
        shifts = [sign * (-1) ** position * draw(2, 9) for position in range(len(names))]
    else:
        shifts = [sign * draw(2, 9) * (change == "additive")] * len(names)
    return [CellType(name, mean, mean + shift) for name, mean, shift in zip(names, means, shifts, strict=True)]


def _gains(problem: Problem) -> list[int]:
    """Compute treated minus control at each vertex, times `STEPS`."""
    shifts = [cells.treated - cells.control for cells in problem.cell_types]
    return [sum(shift * step for shift, step in zip(shifts, vertex, strict=True)) for vertex in problem.vertices]


def _are_opposed(problem: Problem) -> bool:
    shifts = [cells.treated - cells.control for cells in problem.cell_types]
    return min(shifts) < 0 < max(shifts)


def _needs_the_weights(problem: Problem) -> bool:
    return problem.reference == UNRESTRICTED or _are_opposed(problem)


def _is_reversal(problem: Problem, verdict: str) -> bool:
    """Tell whether the pooled mean misleads.

    Every type moves one way, and the pooled mean the other. Or it moves although the types disagree.
    """
    assert problem.sampled is not None
    control, treated = pooled_means(problem.cell_types, problem.sampled)
    if verdict == INSUFFICIENT:
        return treated != control and 0 not in _gains(problem)
    return all((cells.treated - cells.control) * (treated - control) < 0 for cells in problem.cell_types)


def _has_no_tie(problem: Problem, _verdict: str) -> bool:
    return _needs_the_weights(problem) and 0 not in _gains(problem)


def _turns_on_a_tie(problem: Problem, verdict: str) -> bool:
    """Tell whether a tie decides the verdict.

    One vertex has no change, and the others agree. `supported` has no tie, so it misses one narrowly.
    """
    gains = _gains(problem)
    if verdict == SUPPORTED:
        return _needs_the_weights(problem) and min(gains) <= STEPS
    return _needs_the_weights(problem) and gains.count(0) == 1 and 0 in (min(gains), max(gains))


@dataclass(frozen=True)
class _Family:
    sizes: Sequence[str]
    cases: Sequence[Case]
    fits: Callable[[Problem, str], bool]
    shows_samples: bool = False


_FAMILIES = {
    "reversal": _Family(("two", "three"), _EVERY_CASE, _is_reversal, shows_samples=True),
    "crossing": _Family(("two", "three"), _OPPOSED_CASES, _has_no_tie),
    "zero_vertex": _Family(("two", "three"), _EVERY_CASE, _turns_on_a_tie),
    "many_types": _Family(("four", "five"), _EVERY_CASE, _has_no_tie),
}

BALANCED_TEMPLATES = [(size, change) for change, family in _FAMILIES.items() for size in family.sizes]


def balanced_problems(size: str, change: str, draw: Draws) -> dict[str, Problem]:
    """Draw a problem for each of a family's cases.

    Each under the end of its `source_id`. They are shuffled, so that an id has no verdict of its own.
    """
    family = _FAMILIES[change]
    cases = sorted(family.cases, key=lambda _: draw(0, 2**64))
    return {str(number): _problem(NAMES[size], family, case, draw) for number, case in enumerate(cases, start=1)}


def _problem(names: str, family: _Family, case: Case, draw: Draws) -> Problem:
    reference, verdict = case
    count = len(names)
    while True:
        cell_types = [
            CellType(name, mean, mean + draw(-_LARGEST_SHIFT, _LARGEST_SHIFT))
            for name, mean in zip(names, control_means(count, draw), strict=True)
        ]
        sampled = (composition(count, draw), composition(count, draw)) if family.shows_samples else None
        problem = Problem(cell_types, reference, references(count, draw)[reference], sampled)
        if verdict_of(_gains(problem)) == verdict and family.fits(problem, verdict):
            return problem
