"""Logistic regression and a one-layer perceptron, for thousands of sparse targets at once.

scikit-learn's MLPClassifier needs the targets dense, and starts from random output weights, whose noise stays in
every direction that the training folds do not span.
"""

from collections.abc import Callable, Sequence
from itertools import count

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import logit

from bioblind._core.intervals import Floats

LEARNING_RATE = 0.01  # at first: it falls in a straight line to zero
BATCH_GENES = 512

Array = NDArray[np.float32]


def train(features: Floats, targets: csr_array, *, units: int, epochs: int) -> Callable[[Floats], Floats]:
    """Minimise the summed cross-entropy plus half the squared weights, with Adam. Without `units` it is linear."""
    generator, inputs = np.random.default_rng(0), features.astype(np.float32)
    genes, width = inputs.shape
    hidden = generator.normal(0, (2 / width) ** 0.5, (width, units)).astype(np.float32)
    hidden_bias = np.zeros(units, np.float32)
    output = np.zeros((units or width, targets.shape[1]), np.float32)
    bias = logit((targets.sum(axis=0) + 0.5) / (genes + 1)).astype(np.float32)
    batches = -(-genes // BATCH_GENES)
    descend = _adam([output, bias, hidden, hidden_bias] if units else [output, bias], epochs * batches)

    for _ in range(epochs if inputs.any() else 0):
        for batch in np.array_split(generator.permutation(genes), batches):
            seen = inputs[batch]
            layer = np.maximum(seen @ hidden + hidden_bias, 0) if units else seen
            error = _sigmoid(layer @ output + bias)
            error[targets[batch].nonzero()] -= 1
            gradients = [layer.T @ error + output / batches, error.sum(axis=0)]
            if units:
                passed_back = (error @ output.T) * (layer > 0)
                gradients += [seen.T @ passed_back + hidden / batches, passed_back.sum(axis=0)]
            descend(gradients)

    def logits(unseen: Floats) -> Floats:
        """Not probabilities, which saturate into ties."""
        return np.asarray((np.maximum(unseen @ hidden + hidden_bias, 0) if units else unseen) @ output + bias)

    return logits


def _sigmoid(logits: Array) -> Array:
    """In place, and through tanh, which NumPy vectorises."""
    logits *= 0.5
    np.tanh(logits, out=logits)
    logits += 1
    logits *= 0.5
    return logits


def _adam(parameters: Sequence[Array], total_steps: int) -> Callable[[Sequence[Array]], None]:
    moments = [(np.zeros_like(parameter), np.zeros_like(parameter)) for parameter in parameters]
    steps = count(1)

    def descend(gradients: Sequence[Array]) -> None:
        step = next(steps)
        rate = LEARNING_RATE * (1 - (step - 1) / total_steps) * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
        for parameter, gradient, (mean, square) in zip(parameters, gradients, moments, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient * gradient - square)
            parameter -= rate * mean / (np.sqrt(square) + 1e-8)

    return descend
