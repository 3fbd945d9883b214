"""Batchwise patching (Kauschke and Fürnkranz 2018)."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from ._base_model import AroundBase
from ._encoding import Encoding
from ._explain import region_table
from ._incremental import one_hot, probabilities_of, union
from ._regions import check_regions, find_regions
from ._store import Batch, default_forest, fitted, joined, keep, recency_weights, take
from ._typing import Array, Estimator, Rows, Seed
from ._validation import any_rows, check_count, class_labels


class Patcher(AroundBase):
    """The calls that both patching classifiers answer."""

    regions: Any
    patch: Estimator | None
    batches_: list[Batch]
    encoding_: Encoding

    def fit(self, X: Rows, y: Any, base_prediction: Any = None) -> Self:
        """Forget every batch, then learn this one."""
        self._forget()
        return self.partial_fit(X, y, base_prediction=base_prediction)

    def partial_fit(self, X: Rows, y: Any, classes: Any = None, *, base_prediction: Any = None) -> Self:
        """Learn one batch. If that fails, the model stays as it was.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame of shape (n_samples, n_features)
        y : array of shape (n_samples,)
        classes : array, optional
            Classes to list in ``classes_`` before they appear. Never needed.
        base_prediction : array of shape (n_samples,), optional
            The base's logged answers, used instead of calling it.
        """
        check_regions(self.regions)
        X = any_rows(self, X, reset=not hasattr(self, "classes_"))
        batch = Batch(X, class_labels(y, X), self._base_answers(X, base_prediction))
        known = self._classes_with(batch.y, batch.answers, classes, getattr(self.base, "classes_", None))
        with self._next_batch(known) as seed:
            self._learn(batch, known, seed)
        return self

    def predict(self, X: Rows, base_prediction: Any = None) -> Array:
        """The base's answers, corrected in the error regions."""
        check_is_fitted(self)
        X = any_rows(self, X, reset=False)
        return self._corrected(X, self._base_answers(X, base_prediction))[0]

    @available_if(lambda self: self._base_has_probabilities())
    def predict_proba(self, X: Rows, base_prediction: Any = None) -> Array:
        """Probabilities of shape (n_samples, n_classes), over ``classes_``. Needs a base that has them."""
        check_is_fitted(self)
        X = any_rows(self, X, reset=False)
        answers = self._base_answers(X, base_prediction)
        if base_prediction is None:
            return self._probabilities(X, answers, probabilities_of(self.base, X, self.classes_))
        if len(unknown := np.setdiff1d(answers, self.classes_)):
            raise ValueError(f"base_prediction holds {unknown[:1].tolist()[0]!r}, which is not in classes_.")
        return self._probabilities(X, answers, one_hot(answers, self.classes_))

    def explain(self, X: Rows = None, y: Any = None, base_prediction: Any = None, patched: Any = None) -> pd.DataFrame:
        """List the error regions, a row each.

        ``support``, ``errors_before`` and ``errors_after`` count rows of X. Without X they count the stored rows,
        which the patches have learned, so ``errors_after`` is then optimistic. For rows that were learned since,
        pass as ``patched`` the answers that were given at the time. A region that is no rule is
        described by a shallow tree, and ``fidelity`` is the share of rows on which the two agree.
        """
        check_is_fitted(self)
        if X is None:
            rows = joined(self.batches_)
        else:
            X = any_rows(self, X, reset=False)
            rows = Batch(X, class_labels(y, X), self._base_answers(X, base_prediction))
        after, assigned = self._corrected(rows.X, rows.answers)
        after = after if patched is None else class_labels(patched, rows.X, "patched")
        return region_table(getattr(self, "regions_", None), self.encoding_, rows, assigned, after)

    def _learn(self, batch: Batch, classes: Array, seed: int) -> None:
        raise NotImplementedError

    def _catch_up(self) -> None:
        """Learn now from any stored batch that waits for further ones."""

    def _corrected(self, X: Rows, answers: Array) -> tuple[Array, Array]:
        """Each row's label and region."""
        raise NotImplementedError

    def _probabilities(self, X: Rows, answers: Array, of_base: Array) -> Array:
        raise NotImplementedError

    def _inputs(self, encoding: Encoding, X: Rows, answers: Array) -> tuple[Rows, Rows]:
        """X for the region model and for the patches: encoded for built-in learners, as given for the user's."""
        built_in = isinstance(self.regions, str), self.patch is None
        forms = {own: (encoding.numbers if own else encoding.given)(X, answers) for own in set(built_in)}
        return forms[built_in[0]], forms[built_in[1]]

    def _labels_like(self, answers: Array) -> Array:
        """A copy of the answers in a type that can hold every class."""
        return answers.astype(union(self.classes_, answers).dtype)


class PatchingClassifier(Patcher):
    """Correct a model that cannot be retrained, by patching the regions where it errs (Patching §2).

    After each batch, the error regions and one patch for each are learned anew from the stored batches.

    Parameters
    ----------
    base : fitted estimator, function, torch module or None, default=None
        The deployed model. It is only ever asked for predictions. With None, pass ``base_prediction`` to each call.
    regions : {"forest", "tree", "rules", "clusters"} or classifier, default="forest"
        One region from a forest; or one for each leaf of a tree, RIPPER rule or k-means cluster. A classifier gives
        one region, unless it is a scikit-learn decision tree.
    patch : classifier or None, default=None
        Cloned for each region. None is the paper's forest.
    window : int or None, default=8
        Batches kept. None keeps all.
    recency : bool, default=False
        Weigh the stored batches 1, 1, 2, 3, ... from the oldest, as the authors' code does.
    base_as_feature : bool, default=False
        Give the base's answer to the regions and the patches as further features.
    min_patch_rows : int, default=5
        In a region with fewer stored rows, the base answers.
    random_state : int, RandomState or None, default=None

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The base's classes and every label seen so far.
    patches_ : dict
        The fitted patch of each region that has one.

    Notes
    -----
    The built-in learners take categories, times, missing values and sparse matrices. Learners that you pass get X
    as you gave it.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from sklearn.naive_bayes import MultinomialNB
    >>> X, y = load_digits(return_X_y=True)
    >>> base = MultinomialNB().fit(X[::3], y[::3])
    >>> y[y == 4] = 9  # two classes merge after deployment
    >>> model = PatchingClassifier(base, random_state=0).fit(X[1::3], y[1::3])
    >>> round(base.score(X[2::3], y[2::3]), 1), round(model.score(X[2::3], y[2::3]), 1)
    (0.8, 0.9)
    """

    def __init__(
        self,
        base: Any = None,
        *,
        regions: Any = "forest",
        patch: Estimator | None = None,
        window: int | None = 8,
        recency: bool = False,
        base_as_feature: bool = False,
        min_patch_rows: int = 5,
        random_state: Seed = None,
    ) -> None:
        self.base = base
        self.regions = regions
        self.patch = patch
        self.window = window
        self.recency = recency
        self.base_as_feature = base_as_feature
        self.min_patch_rows = min_patch_rows
        self.random_state = random_state

    def _learn(self, batch: Batch, classes: Array, seed: int) -> None:
        fewest = check_count("min_patch_rows", self.min_patch_rows)
        batches = keep(getattr(self, "batches_", []), batch, self.window)
        X, y, answers = joined(batches)
        weights = recency_weights(batches) if self.recency else None
        encoding = Encoding.of(X, classes if self.base_as_feature else None)
        for_regions, for_patches = self._inputs(encoding, X, answers)
        regions = find_regions(self.regions, for_regions, answers != y, weights, seed)
        assigned, patches = regions.assign(for_regions), {}
        patch = default_forest(for_patches) if self.patch is None else self.patch
        for region in range(regions.n_regions):
            if len(rows := np.flatnonzero(assigned == region)) >= fewest:
                their_weights = None if weights is None else weights[rows]
                patches[region] = fitted(patch, take(for_patches, rows), y[rows], their_weights, seed, region + 1)
        self.batches_, self.encoding_, self.regions_, self.patches_ = batches, encoding, regions, patches

    def _routed(self, X: Rows, answers: Array) -> tuple[Array, Iterator[tuple[Estimator, Array, Rows]]]:
        """Each row's region, and each patch with its rows."""
        for_regions, for_patches = self._inputs(self.encoding_, X, answers)
        assigned = self.regions_.assign(for_regions)
        members = ((patch, np.flatnonzero(assigned == region)) for region, patch in self.patches_.items())
        return assigned, ((patch, rows, take(for_patches, rows)) for patch, rows in members if len(rows))

    def _corrected(self, X: Rows, answers: Array) -> tuple[Array, Array]:
        labels = self._labels_like(answers)
        assigned, patches = self._routed(X, answers)
        for patch, rows, features in patches:
            labels[rows] = patch.predict(features)
        return labels, assigned

    def _probabilities(self, X: Rows, answers: Array, of_base: Array) -> Array:
        probabilities = of_base.copy()
        for patch, rows, features in self._routed(X, answers)[1]:
            probabilities[rows] = probabilities_of(patch, features, self.classes_)
        return probabilities
