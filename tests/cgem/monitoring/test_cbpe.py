import numpy as np
import pytest

from cgem.monitoring import calibrated, cbpe
from cgem.monitoring._cbpe import _calibration_error


def biased(rng, n, n_classes):
    """Scores that overrate the first class, and classes drawn from the true probabilities."""
    truth = rng.dirichlet(np.full(n_classes, 0.4), n)
    scores = truth * np.r_[4, np.ones(n_classes - 1)]
    return scores / scores.sum(axis=1, keepdims=True), (rng.random((n, 1)) > truth.cumsum(axis=1)).sum(axis=1)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_cbpe_follows_a_biased_model_into_new_class_shares(n_classes):
    rng = np.random.default_rng(0)
    known, known_y = biased(rng, 6000, n_classes)
    scores, y = biased(rng, 20000, n_classes)
    kept = (scores[:, 0] > 0.5) & (scores[:, 0] < 0.9)
    scores, truth = scores[kept], (scores.argmax(axis=1) == y)[kept].mean()
    assert abs(scores.max(axis=1).mean() - truth) > 0.2
    assert cbpe(known, known_y, scores) == pytest.approx(truth, abs=0.03 if n_classes == 2 else 0.06)
    assert calibrated(known, known_y, scores).sum(axis=1) == pytest.approx(1)


def test_scores_stay_as_they_are_when_the_reference_has_one_class():
    assert cbpe([[0.2, 0.8]] * 30, [1] * 30, [[0.3, 0.7], [0.9, 0.1]], [1, 1]) == pytest.approx(0.4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[20, 80]], [1], [[20, 80]]), "probabilities"),
        (([[0.2, 0.8]], ["a"], [[0.2, 0.8]]), "number of its column"),
        (([[0.2, 0.8]], [1], [0.8]), "shapes"),
        (([[0.2, 0.8]], [1], [[0.2, 0.8]], [2]), "prediction"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        cbpe(*arguments)


def test_tied_scores_fill_the_bins_in_the_order_of_their_rows():
    """numpy's quickest sort orders ties by the processor's vector width, and that decided whether to calibrate."""
    rng = np.random.default_rng(0)
    scores, is_class = rng.choice([0.3, 0.6], 1000), rng.random(1000) < 0.45
    gaps = np.concatenate([(scores - is_class)[scores == value] for value in (0.3, 0.6)])
    assert _calibration_error(scores, is_class) == pytest.approx(np.abs(gaps.reshape(10, 100).sum(axis=1)).sum() / 1000)
