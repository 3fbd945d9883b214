import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from patching import AdaptivePatchingClassifier, PatchingClassifier
from patching._adaptive.change import Tallies
from patching._adaptive.experts import Member, rolled
from patching._batches.store import recency_weights
from patching._regions.ripper import ripper
from patching.rules import first_match
from patching.trees import RandomForest

REGIONS = ["forest", "tree", "rules", "clusters", DecisionTreeClassifier(max_depth=3), KNeighborsClassifier()]


def base(X):
    return (X[:, [0]].toarray()[:, 0] if sparse.issparse(X) else np.asarray(X)[:, 0]) > 0.5


def drifted(n, seed=0):
    """The base is wrong wherever the second feature is above 0.7."""
    X = np.random.default_rng(seed).random((n, 3))
    return X, base(X) ^ (X[:, 1] > 0.7)


@pytest.fixture(params=[PatchingClassifier, AdaptivePatchingClassifier])
def cls(request):
    return request.param


@pytest.mark.parametrize("regions", REGIONS, ids=str)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_every_kind_of_region_mends_the_base(cls, regions, form):
    (X, y), (X_new, y_new) = drifted(900), drifted(500, 1)
    model = cls(base, regions=regions, random_state=0).fit(form(X), y)
    assert model.score(form(X_new), y_new) > (0.85 if regions == "clusters" else 0.92)
    table = model.explain(form(X_new), y_new)
    assert table["errors_after"].sum() < table["errors_before"].sum() / 2
    assert "x1 > 0." in " ".join(table["rule"])


def test_the_base_is_never_changed_or_cloned(cls):
    X, y = drifted(300)
    fitted = LogisticRegression().fit(X, base(X))
    before = pickle.dumps(fitted)
    pipeline = make_pipeline(FunctionTransformer(), cls(fitted, random_state=0))
    search = GridSearchCV(pipeline, {f"{cls.__name__.lower()}__regions": ["forest", "tree"]}, cv=2, error_score="raise")
    assert search.fit(X, y).best_score_ > 0.8
    assert pickle.dumps(fitted) == before
    assert clone(cls(fitted)).base is fitted
    with pytest.raises(ValueError, match="never changed"):
        cls(fitted).set_params(base__C=2)


def test_logged_predictions_equal_calling_the_base(cls):
    (X, y), (X_new, _) = drifted(300), drifted(200, 1)
    logged = cls(random_state=0).partial_fit(X, y, base_prediction=base(X))
    assert (
        logged.predict(X_new, base_prediction=base(X_new)) == cls(base, random_state=0).fit(X, y).predict(X_new)
    ).all()
    with pytest.raises(ValueError, match="base_prediction"):
        logged.predict(X_new)


def test_probabilities_span_a_class_that_the_base_never_knew(cls):
    X, _ = drifted(400)
    old = np.where(base(X), "b", "c")
    model = cls(LogisticRegression().fit(X, old), random_state=0).fit(X[:50], old[:50])
    y = np.where(X[:, 1] > 0.7, "a long new name", old)
    probabilities = model.partial_fit(X, y).predict_proba(X)
    assert model.classes_.tolist() == ["a long new name", "b", "c"]
    assert probabilities.sum(axis=1) == pytest.approx(np.ones(400))
    assert (model.classes_[probabilities.argmax(axis=1)] == model.predict(X)).all()
    assert model.score(X, y) > 0.95
    assert not hasattr(PatchingClassifier(base), "predict_proba")


@pytest.mark.parametrize("regions", REGIONS[:4])
def test_a_base_that_is_always_or_never_right(cls, regions):
    X, _ = drifted(200)
    right = cls(base, regions=regions).fit(X, base(X))
    assert right.explain().empty
    assert (right.predict(X) == base(X)).all()
    wrong = cls(base, regions=regions).fit(X, ~base(X))
    assert wrong.explain()[["rule", "support"]].to_numpy().tolist() == [["every row", 200]]
    assert (wrong.predict(X) != base(X)).all()


def test_batches_of_one_row_and_of_one_class(cls):
    X, _ = drifted(40)
    model = cls(lambda X: np.zeros(len(X), int), window=None, random_state=0)
    for row in X:
        model.partial_fit([row], [7])
    assert set(model.predict(X)) == {7}


@pytest.mark.parametrize("names", [["no", "yes"], [3, 70]])
def test_renamed_labels(cls, names):
    (X, y), (X_new, _), names = drifted(200), drifted(200, 1), np.array(names)
    renamed = cls(lambda X: names[base(X) * 1], random_state=0).fit(X, names[y * 1])
    assert (renamed.predict(X_new) == names[cls(base, random_state=0).fit(X, y).predict(X_new) * 1]).all()


def frame(n, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"size": rng.random(n), "colour": pd.Categorical(rng.choice(["red", "blue", None], n))})
    X = X.assign(day=pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(99, size=n), "D"))
    X["count"] = pd.array(np.where(rng.random(n) < 0.2, None, rng.integers(9, size=n)), "Int64")
    return X, np.where((X["colour"] == "red") | X["count"].isna(), "bad", "good")


@pytest.mark.parametrize("regions", REGIONS[:3])
def test_frames_with_categories_gaps_and_times(cls, regions):
    model = cls(lambda X: np.full(len(X), "good"), regions=regions, random_state=0)
    X, y = frame(300, 2)
    assert model.fit(*frame(300)).partial_fit(*frame(300, 1)).score(X, y) > 0.98
    rules = " ".join(model.explain()["rule"])
    assert "colour = red" in rules or "colour != red" in rules
    assert "count is" in rules
    assert len(model.predict(X.assign(colour="unseen"))) == 300


def test_a_learner_that_refuses_a_column_names_it(cls):
    X, y = frame(100)
    with pytest.raises(ValueError, match="'colour' holds categories"):
        cls(lambda X: np.full(len(X), "other"), patch=LogisticRegression()).fit(X, y)


def test_a_bad_batch_loses_nothing_and_input_is_copied(cls):
    X, y = drifted(200)
    model = cls(base, random_state=0).fit(X, y)
    state = pickle.dumps(model)
    model.predict(X)
    X[0, 1] = np.inf
    for batch in ((X, y), (X[1:], y[1:].astype(str)), (X[1:, :2], y[1:]), (X[1:], y)):
        with pytest.raises(ValueError):
            model.partial_fit(*batch)
    assert pickle.dumps(model) == state


def test_a_torch_base(cls):
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    net = torch.nn.Sequential(torch.nn.BatchNorm1d(3), torch.nn.Linear(3, 2))
    X, y = drifted(600)
    assert cls(net, random_state=0).fit(X, y * 1).score(*drifted(300, 1)) > 0.85
    assert net.training
    assert not net[0].running_mean.any()


class TestPaperMethod:
    def test_window_recency_and_fit_forgets(self):
        model = PatchingClassifier(
            base, window=4, recency=True, patch=make_pipeline(StandardScaler(), KNeighborsClassifier(1))
        )
        for seed in range(6):
            model.partial_fit(*drifted(20, seed))
        assert recency_weights(model.batches_)[::20].tolist() == [1, 1, 2, 3]
        assert (drifted(20, 2)[0] == model.batches_[0].X).all()
        assert len(model.fit(*drifted(20)).batches_) == 1

    @pytest.mark.parametrize(("n_wrong", "patched"), [(4, False), (5, True)])
    def test_under_five_rows_the_base_answers(self, n_wrong, patched):
        X = np.arange(30.0)[:, None]
        model = PatchingClassifier(lambda X: np.zeros(len(X), int), regions=DecisionTreeClassifier())
        assert model.fit(X, (X[:, 0] < n_wrong) * 1).predict(X).any() == patched

    def test_the_bases_answer_as_a_feature(self):
        X, answers = drifted(600)[0], np.arange(600) % 3
        y = np.array([0, 2, 1])[answers]
        scores = [
            np.mean(
                PatchingClassifier(base_as_feature=on, random_state=0)
                .fit(X[:300], y[:300], answers[:300])
                .predict(X[300:], answers[300:])
                == y[300:]
            )
            for on in (False, True)
        ]
        assert scores[0] < 0.6 < 0.98 < scores[1]

    def test_ripper_finds_two_boxes_in_noise(self):
        rng = np.random.default_rng(0)
        X = rng.random((3000, 5))
        inside = ((X[:, 0] < 0.3) & (X[:, 1] > 0.6)) | (X[:, 2] > 0.85)
        rules = ripper(X, inside ^ (rng.random(3000) < 0.03), np.ones(3000), 0)
        assert sorted(sorted({c.feature for c in rule}) for rule in rules) == [[0, 1], [2]]
        assert np.mean((first_match(rules, X) >= 0) == inside) > 0.99
        assert ripper(X, rng.random(3000) < 0.2, np.ones(3000), 0) == []


class TestAdaptive:
    @pytest.mark.parametrize(
        ("counts", "n_since"),
        [
            ([[100, 10, 5]] * 6, 0),
            ([[100, 10, 5]] * 6 + [[100, 40, 5]] * 2, 2),
            ([[100, 10, 5]] * 6 + [[100, 10, 30]], 1),
            ([[100, 10, 40]] + [[100, 10, 5]] * 6, 0),  # a forest that learns is no change
            ([[100, 5, 5], [100, 35, 5]] * 4 + [[100, 55, 5]], 0),  # nor is one more burst
            ([[100, 20, 5]] * 8 + [[100, 55, 5]], 1),
        ],
    )
    def test_changes(self, counts, n_since):
        tallies = Tallies(np.array(counts), len(counts))
        assert tallies.since_change(tallies.dispersion()) == n_since

    def test_small_batches_wait_for_at_most_four_more(self):
        model, waiting = AdaptivePatchingClassifier(base, random_state=0).fit(*drifted(1000, 0)), []
        for seed in range(1, 8):
            waiting.append(model.partial_fit(*drifted(20, seed)).n_waiting_)
        assert waiting == [1, 2, 3, 4, 0, 1, 2]
        model.catch_up()
        assert (model.n_waiting_, model.panel_.meaning.counts.sum()) == (0, 1140)
        assert model.partial_fit(*drifted(250, 9)).n_waiting_ == 0

    def test_an_idea_can_be_turned_off_and_on_between_batches(self):
        model = AdaptivePatchingClassifier(base, random_state=0).fit(*drifted(1000, 0))
        for seed, without in enumerate((["linear"], ["meaning"], [], ["meaning", "recent forest"], []), 1):
            model.set_params(without=without).partial_fit(*drifted(20, seed))
            assert len(model.weights_) == 4 - len(without)
            assert model.score(*drifted(500, 9)) > 0.9

    def test_a_rolling_forest_votes_as_its_youngest_trees(self):
        X, y = drifted(300, 0)
        old, new = (RandomForest(n, min_samples_leaf=9, random_state=n).fit(X, y) for n in (7, 3))
        first_four, before = RandomForest(4, min_samples_leaf=9, random_state=7).fit(X, y), old.predict_proba(X)
        [(joined, n_trees)] = rolled(Member(new, 3), [Member(old, 7)], 7)
        joined.__restored__(3)
        assert n_trees == 7
        expected = (3 * new.predict_proba(X) + 4 * first_four.predict_proba(X)) / 7
        assert joined.predict_proba(X) == pytest.approx(expected, abs=1e-6)
        assert (old.predict_proba(X) == before).all()

    def test_it_keeps_batches_until_a_change_and_memory_is_bounded(self):
        model, sizes = AdaptivePatchingClassifier(base, max_rows=1500, random_state=0), []
        for seed in range(40):
            sizes.append(len(pickle.dumps(model.partial_fit(*drifted(150, seed)))))
        assert (len(model.batches_), model.active_) == (10, True)
        assert sizes[-1] < 1.1 * sizes[-6]
        X, _ = drifted(150, 99)
        assert (len(model.partial_fit(X, base(X)).batches_), model.active_) == (1, False)

    def test_it_does_no_harm_under_label_noise(self):
        rng, model, gains = np.random.default_rng(0), AdaptivePatchingClassifier(base, random_state=0), []
        for i in range(40):
            X = rng.random((50, 3))
            y = base(X) ^ (rng.random(50) < 0.1)
            gains += [model.score(X, y) - np.mean(base(X) == y)] if i else []
            model.partial_fit(X, y)
        assert np.mean(gains) > -0.003
