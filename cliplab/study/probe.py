"""The linear probe that the classifier and the audit share: equal class weights, and a tuned C."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.utils import as_float_array
from sklearn.utils.class_weight import compute_sample_weight
from threadpoolctl import ThreadpoolController

from cliplab.study.folds import grouped_folds

C_VALUES = (0.001, 0.003, 0.01, 0.03, 0.1, 1.0)  # for standardised features
UNTUNED_C = 0.1  # when there are too few groups to choose
LEAST_SPREAD = 1e-4  # a feature that varies less must not have its rounding errors magnified
# In fits this small, NumPy's and SciPy's threads wait on each other: one is many times faster.
THREADS = ThreadpoolController()


@dataclass(frozen=True, eq=False)
class Probe:
    """The probabilities of the classes are ``softmax(features @ weights.T + bias)``."""

    classes: np.ndarray
    weights: np.ndarray  # (classes, features)
    bias: np.ndarray
    C: float | None = None  # None if the weights come from words

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        with THREADS.limit(limits=1):  # several threads would each keep a copy of their share
            return softmax(features @ self.weights.T + self.bias, axis=1)

    def predict(self, features: np.ndarray) -> np.ndarray:
        return self.classes[self.probabilities(features).argmax(axis=1)]


def fit_probe(features: np.ndarray, labels: np.ndarray, C: float) -> Probe:
    """Fit logistic regression to standardised features, giving each class the same total weight."""
    return next(_fit_each(features, labels, np.arange(len(labels)), [C]))


def tuned_probe(features: np.ndarray, labels: np.ndarray, groups: np.ndarray) -> Probe:
    """Fit a probe with the C whose probabilities are best on groups that it has not seen."""
    return fit_probe(features, labels, _best_C(features, labels, groups, np.arange(len(labels))))


def cross_predict(
    features: np.ndarray,
    labels: np.ndarray,
    groups: np.ndarray,
    seed: int = 0,
    C: float | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's predicted label and its probability, from a probe that never saw its group.

    Unless ``C`` is given, each fold tunes it on its own training rows. Rows that cannot be tested
    get the label "".
    """
    predicted, probability = np.full_like(labels, ""), np.full(len(labels), np.nan)
    for train, test in grouped_folds(labels, groups, seed):
        chosen = C or _best_C(features, labels, groups, train)
        probe = next(_fit_each(features, labels, train, [chosen]))
        shares = probe.probabilities(features[test])
        predicted[test] = probe.classes[shares.argmax(axis=1)]
        probability[test] = shares.max(axis=1)
    return predicted, probability


def _best_C(
    features: np.ndarray, labels: np.ndarray, groups: np.ndarray, rows: np.ndarray
) -> float:
    """Choose C by cross-validation within these rows."""
    folds = grouped_folds(labels[rows], groups[rows])
    if not folds:
        return UNTUNED_C
    given = np.ones((len(C_VALUES), len(rows)))  # the probability given to each true label
    for train, test in folds:
        for shares, probe in zip(given, _fit_each(features, labels, rows[train]), strict=True):
            is_true = probe.classes == labels[rows[test], None]
            shares[test] = probe.probabilities(features[rows[test]]).sum(axis=1, where=is_true)
    losses = -np.log(given + 1e-9) @ compute_sample_weight("balanced", labels[rows])
    return C_VALUES[losses.argmin()]


def _fit_each(
    features: np.ndarray, labels: np.ndarray, rows: np.ndarray, values: Sequence[float] = C_VALUES
) -> Iterator[Probe]:
    """Yield a probe of these rows for each C. Each fit starts from the one before, to save time."""
    standard, labels = as_float_array(np.take(features, rows, 0), copy=False), np.take(labels, rows)
    mean = standard.mean(axis=0)
    standard -= mean  # the one copy is changed in place; StandardScaler or np.std would make more
    spread = np.sqrt(np.einsum("ij,ij->j", standard, standard) / len(rows)).clip(min=LEAST_SPREAD)
    standard /= spread
    model = LogisticRegression(class_weight="balanced", tol=1e-3, max_iter=300, warm_start=True)
    for C in values:
        with (
            THREADS.limit(limits=1),
            warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        ):
            model.set_params(C=C).fit(standard, labels)
        weights = model.coef_ / spread
        bias = model.intercept_ - weights @ mean
        if len(model.classes_) == 2:  # scikit-learn keeps only the second class's row
            weights, bias = np.vstack([0 * weights, weights]), np.append(0, bias)
        yield Probe(model.classes_, weights, bias, C)
