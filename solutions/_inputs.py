"""Random inputs for cases. They are small and rounded, so that feedback can show them."""

import numpy as np

from solutions._exercise import Random


def matrix(random: Random, *shape: int, scale: float = 1.0) -> np.ndarray:
    """Normal numbers, none so near to zero that a whole row could vanish."""
    values = random.normal(size=shape)
    return (scale * (values + 0.1 * np.sign(values))).round(2)


def unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def unit_rows(random: Random, *shape: int) -> np.ndarray:
    return unit(matrix(random, *shape)).round(6)


def long_rows(random: Random, count: int, width: int) -> np.ndarray:
    """Rows whose lengths differ from 1 and from each other."""
    lengths = random.permutation(np.linspace(1.5, 4, count))
    return (unit_rows(random, count, width) * lengths[:, None]).round(2)


def between(random: Random, low: float, high: float) -> float:
    return round(float(random.uniform(low, high)), 3)
