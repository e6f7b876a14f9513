"""The models that are trained on an embedding, each for thousands of sparse targets at once.

Their settings are the same for every embedding.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve
from scipy.sparse import csr_array
from scipy.special import logit

from bioblind._core.intervals import Floats
from bioblind._evaluation.probes.descent import Array, Rows, minimised

_TOLERANCE = 5e-4
_BLOCK_TARGETS = 192
_LOGIT_RANGE = (-40, 80)  # beyond it, float32 becomes denormal and slow, or overflows

UNITS = 512
EPOCHS = 15
BATCH_GENES = 256
LEARNING_RATE = 0.015  # at first: it falls in a straight line to zero

_MEAN_DECAY, _SQUARE_DECAY = 0.9, 0.99
_CACHED_CELLS = 24_000

RIDGE_PENALTY = 1  # against the mean squared error, so it weighs the same whatever the number of genes

Predictor = Callable[[Floats], Floats]


def fit_logistic(features: Floats, targets: csr_array) -> Callable[[Floats], Floats]:
    """Fit a logistic regression with the objective of scikit-learn's `C=1`."""
    turned, variances = on_principal_axes(features)
    inputs = np.column_stack([turned(features), np.ones(len(features))]).astype(np.float32)
    by_target = csr_array(targets.T, dtype=np.float32)
    blocks = (by_target[start : start + _BLOCK_TARGETS] for start in range(0, targets.shape[1], _BLOCK_TARGETS))
    problems = (_Problem(inputs, variances.astype(np.float32), block) for block in blocks)
    coefficients = np.concatenate([minimised(problem, _TOLERANCE) for problem in problems]).astype(np.float64)
    return lambda unseen: turned(unseen) @ coefficients[:, :-1].T + coefficients[:, -1]


def on_principal_axes(features: Floats) -> tuple[Callable[[Floats], Floats], Floats]:
    """Find the rotation onto the principal axes, and each one's variance.

    What turns vectors onto them, and each one's variance. The penalty is the same there, and descent is quicker.
    """
    centre = features.mean(axis=0)
    centred = features - centre
    variances, axes = np.linalg.eigh(centred.T @ centred / len(features))
    return lambda vectors: (vectors - centre) @ axes, variances


class _Problem:
    """The logistic losses of a block of targets.

    Every array has a row for each target. The last input is 1, and its coefficient has no penalty.
    """

    def __init__(self, inputs: Array, variances: Array, targets: csr_array) -> None:
        self._inputs, self._variances = inputs, variances
        self._sums = targets @ inputs
        positives, genes = self._sums[:, -1:], len(inputs)
        self._positive_means = self._sums[:, :-1] / np.maximum(positives, 1)
        self.start = np.zeros_like(self._sums)
        self.start[:, -1:] = logit((positives + 0.5) / (genes + 1))

    def at(self, coefficients: Array, rows: Rows) -> tuple[Array, Array, Array]:
        odds = coefficients @ self._inputs.T
        np.exp(np.clip(odds, *_LOGIT_RANGE, out=odds), out=odds)
        spare = odds + 1
        chances = np.divide(odds, spare, out=odds)
        log_partition = np.log(spare, out=spare).sum(axis=1)
        gradient = chances @ self._inputs
        curvature = gradient[:, -1] - np.vecdot(chances, chances)
        weights, sums = coefficients[:, :-1], self._sums[rows]
        gradient -= sums
        gradient[:, :-1] += weights
        return log_partition - np.vecdot(coefficients, sums) + np.vecdot(weights, weights) / 2, gradient, curvature

    def newton_guess(self, gradient: Array, curvature: Array, rows: Rows) -> Array:
        """Estimate a Newton step, as if the uncertain genes lay around the positives, spread as all genes are."""
        means, curvature = self._positive_means[rows], np.maximum(curvature, 1e-2)[:, None]
        weights = (gradient[:, :-1] - gradient[:, -1:] * means) / (curvature * self._variances + 1)
        return np.column_stack([weights, gradient[:, -1] / curvature[:, 0] - np.vecdot(weights, means)])


def fit_network(features: Floats, targets: csr_array) -> Callable[[Floats], Floats]:
    """Fit a perceptron with one hidden layer. Adam minimises the summed cross-entropy plus half the squared weights.

    scikit-learn's MLPClassifier needs the targets dense, and starts from random output weights, whose noise stays in
    every direction that the training folds do not span.
    """
    turned, _ = on_principal_axes(features)  # Adam scales each weight alone, so it needs uncorrelated inputs
    generator, inputs = np.random.default_rng(0), turned(features).astype(np.float32)
    genes, width = inputs.shape
    spread = (2 / max(1, np.square(inputs).sum() / genes)) ** 0.5
    hidden = generator.normal(0, spread, (width, UNITS)).astype(np.float32)
    hidden_bias = np.zeros((1, UNITS), np.float32)
    output = np.zeros((UNITS, targets.shape[1]), np.float32)
    bias = logit((targets.sum(axis=0)[None] + 0.5) / (genes + 1)).astype(np.float32)
    batches = -(-genes // BATCH_GENES)
    penalties = [1 / batches, 0, 1 / batches, 0]
    optimiser = _Adam([output, bias, hidden, hidden_bias], penalties, EPOCHS * batches)

    for _ in range(EPOCHS if inputs.any() else 0):
        for batch in np.array_split(generator.permutation(genes), batches):
            seen = inputs[batch]
            layer = np.maximum(seen @ hidden + hidden_bias, 0)
            error = _chances(layer @ output, bias)
            error[targets[batch].nonzero()] -= 1
            passed_back = (error @ output.T) * (layer > 0)
            optimiser.descend([layer.T @ error, _total(error), seen.T @ passed_back, _total(passed_back)])

    def logits(unseen: Floats) -> Floats:
        """Predict logits. Probabilities would saturate into ties."""
        return np.asarray(np.maximum(turned(unseen) @ hidden + hidden_bias, 0) @ output + bias)

    return logits


def _total(rows: Array) -> Array:
    return np.asarray(rows.sum(axis=0, keepdims=True))


def _chances(logits: Array, bias: Array) -> Array:
    """Apply the logistic function in place, through tanh, which NumPy vectorises and which never gives a denormal."""
    logits += bias
    logits *= 0.5
    np.tanh(logits, out=logits)
    logits += 1
    logits *= 0.5
    return logits


class _Adam:
    def __init__(self, parameters: Sequence[Array], penalties: Sequence[float], total_steps: int) -> None:
        self._states = [(part, np.zeros_like(part), np.zeros_like(part)) for part in parameters]
        self._penalties, self._total_steps, self._steps = penalties, total_steps, 0

    def descend(self, gradients: Sequence[Array]) -> None:
        remaining = 1 - self._steps / self._total_steps
        self._steps += 1
        unbiased = (1 - _SQUARE_DECAY**self._steps) ** 0.5 / (1 - _MEAN_DECAY**self._steps)
        for state, gradient, penalty in zip(self._states, gradients, self._penalties, strict=True):
            # A few rows at a time stay in the processor's cache.
            rows = max(1, _CACHED_CELLS // gradient.shape[1])
            for start in range(0, len(gradient), rows):
                weights, mean, square, slope = (array[start : start + rows] for array in (*state, gradient))
                slope += penalty * weights
                mean += (1 - _MEAN_DECAY) * (slope - mean)
                square += (1 - _SQUARE_DECAY) * (slope * slope - square)
                weights -= LEARNING_RATE * remaining * unbiased * mean / (np.sqrt(square) + 1e-8)


@dataclass(frozen=True)
class Probe:
    description: str
    fit: Callable[[Floats, csr_array], Predictor]


def _ridge(features: Floats, targets: csr_array) -> Predictor:
    # scikit-learn's Ridge gives the same scores, but needs the thousands of targets as a dense matrix.
    centre, frequencies = features.mean(axis=0), targets.sum(axis=0, dtype=np.float64) / len(features)
    centred = features - centre
    gram = centred.T @ centred + RIDGE_PENALTY * len(features) * np.eye(features.shape[1])
    weights = solve(gram, (targets.T @ centred).T, assume_a="pos")
    return lambda unseen: (unseen - centre) @ weights + frequencies


PROBES = {
    "ridge": Probe(f"ridge regression, penalty {RIDGE_PENALTY} per gene", _ridge),
    "logistic": Probe("logistic regression, C=1", fit_logistic),
    "mlp": Probe(f"MLP-{UNITS}, {EPOCHS} epochs", fit_network),
}
