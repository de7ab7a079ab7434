"""Pieces from which several exercises build their known mistakes."""

from collections.abc import Callable
from typing import Any

import numpy as np

# What people add to a probability to keep its logarithm finite.
EPSILONS = (1e-8, 1e-9, 1e-10, 1e-12, 1e-15)
OVERFLOW = (
    "Large logits make the exponentials overflow, or all round to 0. Subtract each row's own "
    "maximum first: the row's mean, or the maximum of the whole array, is not enough."
)


def overwriting(answer: Callable) -> Callable:
    """The right answer, which then scribbles on its first argument."""

    def wrong(*args: Any) -> Any:
        value = answer(*args)
        args[0][...] = args[0] + 1
        return value

    return wrong


def unshifted_softmax(logits: np.ndarray) -> np.ndarray:
    return np.exp(logits) / np.exp(logits).sum(axis=-1, keepdims=True)


def globally_shifted_softmax(logits: np.ndarray) -> np.ndarray:
    return unshifted_softmax(logits - logits.max())


def mean_shifted_softmax(logits: np.ndarray) -> np.ndarray:
    return unshifted_softmax(logits - logits.mean(axis=-1, keepdims=True))


UNSTABLE_SOFTMAXES = (unshifted_softmax, globally_shifted_softmax, mean_shifted_softmax)


def picked_loss(probabilities: np.ndarray, targets: np.ndarray | None = None) -> float:
    """Mean of minus the logarithm of each row's target, by default the diagonal."""
    rows = np.arange(len(probabilities))
    return -np.log(probabilities[rows, rows if targets is None else targets]).mean()
