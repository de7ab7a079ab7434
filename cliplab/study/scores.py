"""Balanced accuracy, with an interval that counts groups and not images."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

DRAWS = 2000
AT_ONCE = 100


@dataclass(frozen=True, eq=False)
class Score:
    """A measured value, and the values that other samples of groups might have given."""

    value: float
    draws: np.ndarray

    @property
    def low(self) -> float:
        return min(self.value, float(np.quantile(self.draws, 0.025)))

    @property
    def high(self) -> float:
        return max(self.value, float(np.quantile(self.draws, 0.975)))

    def __sub__(self, other: "Score") -> "Score":
        """The difference of two scores on the same images, compared group by group."""
        return Score(self.value - other.value, self.draws - other.draws)

    def __repr__(self) -> str:
        return f"{self.value:z.2f} ({self.low:z.2f} to {self.high:z.2f})"


def score(labels: np.ndarray, predicted: np.ndarray, groups: np.ndarray) -> Score:
    """Return the balanced accuracy of the predictions, with a 95 % interval over the groups.

    The interval is a Bayesian bootstrap: each draw gives every group a random weight. One more
    group, part right and part wrong, keeps a perfect score on a few groups from looking certain.
    """
    outcomes = pd.Series(predicted == labels).groupby([groups, labels])
    right, total = (
        t.unstack(fill_value=0).to_numpy(float) for t in (outcomes.sum(), outcomes.size())
    )
    group_count, class_count = total.shape
    typical = total.sum(axis=0) / (total > 0).sum(axis=0)  # images of each class in a group
    rng = np.random.default_rng(0)
    draws = []
    for _ in range(DRAWS // AT_ONCE):
        weights = rng.standard_exponential((AT_ONCE, group_count))
        hits, misses = typical * rng.gamma(1 / class_count, size=(2, AT_ONCE, class_count))
        draws.append(np.mean((weights @ right + hits) / (weights @ total + hits + misses), axis=1))
    return Score(float(np.mean(right.sum(axis=0) / total.sum(axis=0))), np.concatenate(draws))
