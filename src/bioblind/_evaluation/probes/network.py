"""A perceptron with one hidden layer, for thousands of sparse targets at once.

scikit-learn's MLPClassifier needs the targets dense, and starts from random output weights, whose noise stays in
every direction that the training folds do not span.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logit

from bioblind._core.descent import Array
from bioblind._core.intervals import Floats
from bioblind._evaluation.probes.logistic import on_principal_axes

UNITS = 512
EPOCHS = 15
BATCH_GENES = 256
LEARNING_RATE = 0.015  # at first: it falls in a straight line to zero

_MEAN_DECAY, _SQUARE_DECAY = 0.9, 0.99
_CACHED_CELLS = 24_000


def fit_network(features: Floats, targets: csr_array) -> Callable[[Floats], Floats]:
    """Minimise the summed cross-entropy plus half the squared weights, with Adam."""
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
        """Not probabilities, which saturate into ties."""
        return np.asarray(np.maximum(turned(unseen) @ hidden + hidden_bias, 0) @ output + bias)

    return logits


def _total(rows: Array) -> Array:
    return np.asarray(rows.sum(axis=0, keepdims=True))


def _chances(logits: Array, bias: Array) -> Array:
    """In place, and through tanh, which NumPy vectorises and which never gives a denormal."""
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
