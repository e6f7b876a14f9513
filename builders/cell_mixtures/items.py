"""Eight templates, each under three kinds of reference."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product
from typing import Annotated

import polars as pl
from pydantic import Field

from bioblind._core.hashing import text_hash
from bioblind._core.settings import Strict
from bioblind._dataset.declaration import Draft, Inputs, NoOptions
from bioblind._dataset.selection import Selection
from bioblind.builders.cell_mixtures.mixtures import CellType, Weights, solve
from bioblind.builders.cell_mixtures.tables import MIXTURE_TABLES

_NAMES = {"two": "AB", "three": "ABC"}
_CHANGES = ("mixed", "additive", "proportional", "no_change")
_STEPS = 20  # weights are multiples of 0.05, so that two decimals state them exactly
_LEAST_STEPS = 3


class Options(Strict):
    seed: int = 0
    repeats: Annotated[int, Field(ge=1, le=10_000)] = 1


def draft(inputs: Inputs[NoOptions, Options]) -> Draft:
    templates = product(_NAMES, _CHANGES, range(1, inputs.options.repeats + 1))
    rows = [item for template in templates for item in _items(*template, inputs.options.seed)]
    return Draft(Selection.of(pl.DataFrame(rows, infer_schema_length=None)), MIXTURE_TABLES)


def _items(size: str, change: str, repeat: int, seed: int) -> Iterator[dict[str, str | None]]:
    template = f"{size}-{change}-{repeat}"
    draw = _Draws(f"{seed} {template}")
    # Two and three cell types move in opposite directions, so that every seed has both verdicts.
    sign = (-1) ** (abs(seed) + repeat + _CHANGES.index(change) + len(_NAMES[size]))
    cell_types = _cell_types(_NAMES[size], change, sign, draw)
    for reference, vertices in _references(len(cell_types), draw).items():
        key = solve(cell_types, vertices)
        yield {
            "source_id": f"{template}/{reference}",
            "label": key.verdict,
            "group": template,
            "size": size,
            "change": change,
            "reference": reference,
            "percent": None if key.percent is None else str(key.percent),
            "range_low": str(key.low),
            "range_high": str(key.high),
            "cell_types": _means(cell_types),
            "references": _compositions(cell_types, vertices),
            "reversed_cell_types": _means(cell_types[::-1]),
            "reversed_references": _compositions(cell_types[::-1], [vertex[::-1] for vertex in vertices]),
        }


class _Draws:
    """Whole numbers from SHA-256, which no library upgrade changes."""

    def __init__(self, seed: str) -> None:
        self._state = seed

    def __call__(self, least: int, most: int) -> int:
        self._state = text_hash(self._state)
        return least + int(self._state, 16) % (most - least + 1)


def _cell_types(names: str, change: str, sign: int, draw: _Draws) -> list[CellType]:
    # Each type has its own band of expression. If two were equal, an additive change would be proportional.
    means = [draw(15 + 30 * band, 39 + 30 * band) for band in range(len(names))]
    turn = draw(0, len(names) - 1)
    means = means[turn:] + means[:turn]
    if change == "proportional":
        means, tenths = [10 * (mean // 10) for mean in means], sign * draw(1, 4)
        shifts = [mean * tenths // 10 for mean in means]
    elif change == "mixed":
        shifts = [sign * (-1) ** position * draw(2, 9) for position in range(len(names))]
    else:
        shifts = [sign * draw(2, 9) * (change == "additive")] * len(names)
    return [CellType(name, mean, mean + shift) for name, mean, shift in zip(names, means, shifts, strict=True)]


def _references(count: int, draw: _Draws) -> dict[str, list[Weights]]:
    steps: list[int] = []
    for others in reversed(range(1, count)):
        steps.append(draw(_LEAST_STEPS, _STEPS - sum(steps) - others * _LEAST_STEPS))
    steps.append(_STEPS - sum(steps))
    reach = draw(1, _LEAST_STEPS)
    # Each vertex moves weight to one type from the next, so that the fixed composition lies between them.
    around = [
        [step + reach * ((at == to) - (at == (to + 1) % count)) for at, step in enumerate(steps)] for to in range(count)
    ]
    pure = [[_STEPS * (at == only) for at in range(count)] for only in range(count)]
    return {
        name: [[Fraction(step, _STEPS) for step in vertex] for vertex in vertices]
        for name, vertices in {"fixed": [steps], "bounded": around, "unrestricted": pure}.items()
    }


def _means(cell_types: Sequence[CellType]) -> str:
    return "\n".join(f"{cells.name}: control {cells.control}, treated {cells.treated}" for cells in cell_types)


def _compositions(cell_types: Sequence[CellType], vertices: Sequence[Weights]) -> str:
    return "\n".join(
        ", ".join(f"{cells.name} {float(weight):.2f}" for cells, weight in zip(cell_types, vertex, strict=True))
        for vertex in vertices
    )
