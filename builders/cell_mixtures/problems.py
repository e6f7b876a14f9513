"""One question's numbers: how they are drawn and written, and their solution in exact fractions."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

from bioblind.authoring import text_hash

LABELS = SUPPORTED, UNSUPPORTED, INSUFFICIENT = ("supported", "unsupported", "insufficient_information")

Weights = Sequence[Fraction]

STEPS = 20  # weights are multiples of 0.05, so that two decimals state them exactly
FIXED, BOUNDED, UNRESTRICTED = "fixed", "bounded", "unrestricted"
NAMES = {"two": "AB", "three": "ABC", "four": "ABCD", "five": "ABCDE"}

_LEAST_STEPS = 3

Steps = Sequence[int]
"""A composition, in `STEPS` parts."""


@dataclass(frozen=True)
class CellType:
    name: str
    control: int
    treated: int


@dataclass(frozen=True)
class Key:
    verdict: str
    percent: Fraction | None
    low: Fraction
    high: Fraction


def percent_change(cell_types: Sequence[CellType], weights: Weights) -> Fraction:
    pairs = list(zip(cell_types, weights, strict=True))
    control = sum((cells.control * weight for cells, weight in pairs), Fraction())
    return 100 * (sum(cells.treated * weight for cells, weight in pairs) / control - 1)


def solve(cell_types: Sequence[CellType], vertices: Sequence[Weights]) -> Key:
    """Work out a problem's exact key.

    The change is a ratio of two linear functions of the weights, so it has its extremes at vertices.
    """
    changes = [percent_change(cell_types, vertex) for vertex in vertices]
    low, high = min(changes), max(changes)
    return Key(verdict_of(changes), low if low == high else None, low, high)


def verdict_of(changes: Sequence[Fraction | int]) -> str:
    """Give the verdict from the change at each vertex. A tie is not higher."""
    return SUPPORTED if min(changes) > 0 else UNSUPPORTED if max(changes) <= 0 else INSUFFICIENT


class Draws:
    """A stream of whole numbers from SHA-256, which no library upgrade changes."""

    def __init__(self, seed: str) -> None:
        self._state = seed

    def __call__(self, least: int, most: int) -> int:
        self._state = text_hash(self._state)
        return least + int(self._state, 16) % (most - least + 1)


def control_means(count: int, draw: Draws) -> list[int]:
    # Each type has its own band of expression. If two were equal, an additive change would be proportional.
    means = [draw(15 + 30 * band, 39 + 30 * band) for band in range(count)]
    turn = draw(0, count - 1)
    return means[turn:] + means[:turn]


def composition(count: int, draw: Draws) -> Steps:
    steps: list[int] = []
    for others in reversed(range(1, count)):
        steps.append(draw(_LEAST_STEPS, STEPS - sum(steps) - others * _LEAST_STEPS))
    return [*steps, STEPS - sum(steps)]


def references(count: int, draw: Draws) -> dict[str, Sequence[Steps]]:
    """Draw the vertices of each kind of reference."""
    steps = composition(count, draw)
    reach = draw(1, _LEAST_STEPS)
    # Each vertex moves weight to one type from the next, so that the fixed composition lies between them.
    around = [
        [step + reach * ((at == to) - (at == (to + 1) % count)) for at, step in enumerate(steps)] for to in range(count)
    ]
    pure = [[STEPS * (at == only) for at in range(count)] for only in range(count)]
    return {FIXED: [steps], BOUNDED: around, UNRESTRICTED: pure}


def as_weights(steps: Steps) -> Weights:
    return [Fraction(step, STEPS) for step in steps]


@dataclass(frozen=True)
class Problem:
    cell_types: Sequence[CellType]
    reference: str
    vertices: Sequence[Steps]
    sampled: tuple[Steps, Steps] | None = None
    """The control and the treated group's own compositions. The answer does not depend on them."""

    def in_reverse(self) -> Self:
        sampled = self.sampled and (self.sampled[0][::-1], self.sampled[1][::-1])
        return type(self)(self.cell_types[::-1], self.reference, [vertex[::-1] for vertex in self.vertices], sampled)

    def means_text(self) -> str:
        lines = [f"{cells.name}: control {cells.control}, treated {cells.treated}" for cells in self.cell_types]
        if self.sampled is None:
            return "\n".join(lines)
        shares = [
            f"{line} ({control / STEPS:.0%} of control cells, {treated / STEPS:.0%} of treated cells)"
            for line, control, treated in zip(lines, *self.sampled, strict=True)
        ]
        control, treated = pooled_means(self.cell_types, self.sampled)
        return "\n".join([*shares, f"All cells pooled, as sampled: {control:.2f} in control, {treated:.2f} in treated"])

    def vertices_text(self) -> str:
        return "\n".join(
            ", ".join(f"{cells.name} {step / STEPS:.2f}" for cells, step in zip(self.cell_types, vertex, strict=True))
            for vertex in self.vertices
        )


def pooled_means(cell_types: Sequence[CellType], sampled: tuple[Steps, Steps]) -> tuple[float, float]:
    control = sum(cells.control * step for cells, step in zip(cell_types, sampled[0], strict=True))
    treated = sum(cells.treated * step for cells, step in zip(cell_types, sampled[1], strict=True))
    return control / STEPS, treated / STEPS
