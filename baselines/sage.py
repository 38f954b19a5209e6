"""SAGE (Eisenstein, Ahmed and Xing 2011), as a classifier."""

from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin

from rsbe.arrays import Flags, Floats


class Sage(ClassifierMixin, BaseEstimator):
    """A class draws n-grams from softmax(m + eta): the corpus's log frequencies m, plus a deviation of its own.

    A Laplace prior of strength `penalty` keeps the deviation sparse.
    """

    def __init__(self, penalty: float = 1.0) -> None:
        self.penalty = penalty

    def fit(self, counts: Any, fake: Flags) -> "Sage":
        by_class = np.stack([np.asarray(counts[fake == label].sum(axis=0)).ravel() for label in (False, True)])
        background = (by_class.sum(axis=0) + 1) / (by_class.sum() + by_class.shape[1])
        self.classes_ = np.array([False, True])
        self.log_frequency_ = np.log([self._frequencies(own, background) for own in by_class])
        self.log_prior_ = np.log([1 - fake.mean(), fake.mean()])
        return self

    def _frequencies(self, counts: Floats, background: Floats) -> Floats:
        """At the optimum, eta is zero wherever the background explains a count to within the penalty.

        Elsewhere the expected count is that far from the count. Only the softmax's normaliser is left to find.
        """

        def expected(log_scale: float) -> Floats:
            return np.asarray(np.clip(np.exp(log_scale) * background, counts - self.penalty, counts + self.penalty))

        total = counts.sum()
        frequencies: Floats = expected(brentq(lambda log_scale: expected(log_scale).sum() - total, -50, 50)) / total
        return frequencies

    def predict_proba(self, counts: Any) -> Floats:
        return np.asarray(softmax(counts @ self.log_frequency_.T + self.log_prior_, axis=1))

    def predict(self, counts: Any) -> Flags:
        return self.predict_proba(counts)[:, 1] > 0.5
