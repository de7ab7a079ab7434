"""Pieces from which several exercises build their known mistakes."""

from collections.abc import Callable
from typing import Any

import numpy as np

# What people add to a probability to keep its logarithm finite.
EPSILONS = (1e-8, 1e-9, 1e-10, 1e-12, 1e-15)


def overwriting(answer: Callable) -> Callable:
    """The right answer, which then scribbles on its first argument."""

    def wrong(*args: Any) -> Any:
        value = answer(*args)
        args[0][...] = args[0] + 1
        return value

    return wrong


def unshifted_softmax(logits: np.ndarray) -> np.ndarray:
    return np.exp(logits) / np.exp(logits).sum(axis=-1, keepdims=True)


def picked_loss(probabilities: np.ndarray, targets: np.ndarray | None = None) -> float:
    """Mean of minus the logarithm of each row's target, by default the diagonal."""
    rows = np.arange(len(probabilities))
    return -np.log(probabilities[rows, rows if targets is None else targets]).mean()
