"""Folds, tuning and intervals."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import beta
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from cliplab.study.folds import grouped_folds, groups_per_class, untested
from cliplab.study.probe import cross_predict, fit_probe, tuned_probe
from cliplab.study.scores import Score, score


@given(st.lists(st.tuples(st.sampled_from(["", *"abc"]), st.integers(0, 9)), min_size=1))
def test_folds_keep_groups_whole_and_test_all_that_can_be_tested(rows):
    labels, groups = map(np.array, zip(*rows, strict=True))
    folds = grouped_folds(labels, groups)
    usable = [name for name, count in groups_per_class(labels, groups).items() if count > 1]
    if len(usable) < 2:
        assert not folds and untested(labels, groups)
        return
    tested = np.concatenate([test for _, test in folds])
    assert sorted(tested) == np.flatnonzero(np.isin(labels, usable)).tolist()
    for train, test in folds:
        assert not set(groups[train]) & set(groups[test])
        assert len(set(labels[train])) > 1


@pytest.mark.parametrize("classes", [2, 3])
def test_the_probabilities_are_those_of_scikit_learn(classes):
    rng = np.random.default_rng(0)
    labels = rng.integers(4, size=90).clip(max=classes - 1)
    features = 5 + rng.normal(size=(90, 7)) * np.arange(1, 8) + labels[:, None]
    model = make_pipeline(StandardScaler(), LogisticRegression(C=0.1, class_weight="balanced"))
    expected = model.fit(features, labels).predict_proba(features)
    assert fit_probe(features, labels, 0.1).probabilities(features) == pytest.approx(
        expected, abs=0.01
    )


def test_tuning_does_not_reward_memorising_a_group():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(40), 4)
    features, labels = rng.normal(size=(40, 64))[groups], (groups % 2).astype(str)
    assert tuned_probe(features, labels, groups).C <= 0.01
    assert tuned_probe(features, labels, np.arange(160)).C == 1
    assert np.mean(cross_predict(features, labels, groups)[0] == labels) < 0.7


def test_whole_numbers_will_do_and_the_features_are_left_as_they_were():
    features, labels = np.arange(40).reshape(20, 2), np.arange(20) // 10
    for given_features in (features, features.astype("f4")):
        probe = tuned_probe(given_features, labels, np.arange(20))
        assert probe.predict(features).tolist() == labels.tolist()
        assert given_features.ravel().tolist() == list(range(40))


def test_tuning_within_folds_holds_less_than_one_more_copy_of_the_features():
    rng, labels = np.random.default_rng(0), np.tile(["a", "b"], 1500)
    features = rng.standard_normal((3000, 512), np.float32)
    features[::2, :20] += 1
    tracemalloc.start()
    predicted, _ = cross_predict(features, labels, np.arange(3000) // 30)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.mean(predicted == labels) > 0.95 and peak < features.nbytes


def test_with_independent_images_a_recall_has_the_jeffreys_interval():
    labels = np.repeat(["a", "b"], [20, 2000])
    predicted = np.where(np.arange(2020) < 4, "b", labels)
    result = score(labels, predicted, np.arange(2020))
    assert result.value == pytest.approx(balanced_accuracy_score(labels, predicted))
    expected = (1 + beta(16.5, 4.5).ppf([0.025, 0.975])) / 2
    assert [result.low, result.high] == pytest.approx(expected, abs=0.01)


def test_a_tiny_loss_is_printed_as_zero():
    assert repr(Score(-0.001, np.array([-0.002, 0.1]))) == "0.00 (0.00 to 0.10)"


def test_more_pictures_of_the_same_groups_do_not_narrow_the_interval():
    labels, groups = np.array(list("aabb")), np.arange(4)
    few, many = (score(*(np.repeat(x, n) for x in (labels, labels, groups))) for n in (1, 50))
    assert few.low == pytest.approx(many.low) and few.low < 0.7 and few.high == 1


def test_intervals_cover_the_truth_when_groups_differ():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(16), 12)
    labels, covered = groups % 2, []
    for _ in range(40):
        right = rng.random(len(groups)) < rng.beta(4, 1, 16)[groups]  # 0.8 on average
        result = score(labels, np.where(right, labels, 1 - labels), groups)
        covered.append(result.low <= 0.8 <= result.high)
    assert np.mean(covered) >= 0.9
