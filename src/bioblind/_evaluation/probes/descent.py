"""L-BFGS for many problems at once.

Each problem has a search of its own, but the searches advance together, so that their gradients are one matrix
product. scikit-learn and SciPy solve one problem at a time, and spend it on reading the features again.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

MOST_STEPS = 200

_REMEMBERED_STEPS = 10
_SUFFICIENT_DECREASE = 1e-4
_NEGLIGIBLE_LOSS = 1e-6  # with one class the loss has no minimum, and would fall until it underflows

Array = NDArray[np.floating[Any]]
Rows = NDArray[np.intp]


class Problems(Protocol):
    """Several minimisation problems of one shape.

    Every array has a row for each problem, or for each of those in `rows`.
    """

    start: Array

    def at(self, coefficients: Array, rows: Rows) -> tuple[Array, Array, Array]:
        """Compute the loss, its gradient, and the summed curvature of the items' losses."""

    def newton_guess(self, gradient: Array, curvature: Array, rows: Rows) -> Array:
        """Estimate roughly the gradient divided by the Hessian."""


class _Step(NamedTuple):
    """A step that was not taken is zero, and has no say."""

    move: Array
    change: Array
    """In the gradient."""
    bend: Array
    """The product of the two."""

    def among(self, chosen: NDArray[np.bool_]) -> "_Step":
        return _Step(*(values[chosen] for values in self))


def minimised(problems: Problems, tolerance: float) -> Array:
    """Minimise each problem's loss.

    A search ends when its next step promises less than the share `tolerance` of the loss.
    """
    best = problems.start
    rows = np.arange(len(best))
    loss, gradient, curvature = problems.at(best, rows)
    history: list[_Step] = []
    rates = np.ones(len(best), best.dtype)
    for _ in range(MOST_STEPS):
        guess = partial(problems.newton_guess, curvature=curvature[rows], rows=rows)
        direction = _direction(gradient[rows], history, guess)
        promised = np.vecdot(gradient[rows], direction)
        goes_on = promised > tolerance * loss[rows].clip(min=_NEGLIGIBLE_LOSS)
        if not goes_on.any():
            break
        if not goes_on.all():
            rows, direction, promised = rows[goes_on], direction[goes_on], promised[goes_on]
            history = [step.among(goes_on) for step in history]

        trial = best[rows] - rates[rows, None] * direction
        trial_loss, trial_gradient, trial_curvature = problems.at(trial, rows)
        is_better = trial_loss <= loss[rows] - _SUFFICIENT_DECREASE * rates[rows] * promised
        rates[rows] = np.where(is_better, np.minimum(1, 4 * rates[rows]), rates[rows] / 4)
        move, change = trial - best[rows], trial_gradient - gradient[rows]
        move[~is_better] = change[~is_better] = 0
        history = [*history, _Step(move, change, np.vecdot(move, change))][-_REMEMBERED_STEPS:]
        moved = rows[is_better]
        best[moved], loss[moved] = trial[is_better], trial_loss[is_better]
        gradient[moved], curvature[moved] = trial_gradient[is_better], trial_curvature[is_better]
    return best


def _direction(gradient: Array, history: list[_Step], guess: Callable[[Array], Array]) -> Array:
    """Find the next direction by L-BFGS's two loops (Nocedal and Wright, algorithm 7.4)."""
    direction, corrections = gradient.copy(), []
    for step in reversed(history):
        inverse_bend = 1 / np.where(step.bend > 0, step.bend, np.inf)
        share = inverse_bend * np.vecdot(step.move, direction)
        direction -= share[:, None] * step.change
        corrections.append((step, inverse_bend, share))
    direction = _scale(history[-2:], guess) * guess(direction) if history else guess(direction)
    for step, inverse_bend, share in reversed(corrections):
        direction += (share - inverse_bend * np.vecdot(step.change, direction))[:, None] * step.move
    return direction


def _scale(recent: list[_Step], guess: Callable[[Array], Array]) -> Array:
    """Measure how far the guess fell short on recent steps. Correcting it halves the number of steps."""
    found = sum(step.bend for step in recent)
    guessed = np.asarray(sum(np.vecdot(step.change, guess(step.change)) for step in recent))
    scale: Array = np.divide(found, guessed, out=np.ones_like(guessed), where=guessed > 0)
    return scale[:, None]
