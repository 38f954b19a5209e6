"""The systems that need no neural network. Each is a scikit-learn pipeline over a table of reviews."""

import re
import warnings
from collections.abc import Callable
from functools import cache
from string import punctuation
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, MaxAbsScaler
from sklearn.svm import SVC, LinearSVC
from textblob.en import sentiment, tag

from baselines.sage import Sage

# Another solver would change the reproduced figures, and Databricks' scikit-learn has no replacement for C.
warnings.filterwarnings("ignore", "(The solver 'liblinear'|'C') was deprecated", FutureWarning)


@cache
def _tags(text: str) -> list[str]:
    return [part for _, part in tag(text)]


@cache
def _opinion(text: str) -> tuple[float, float, float]:
    """The sums of the positive and of the negative words' polarity, and the text's subjectivity."""
    found = sentiment(text)
    polarities = np.array([polarity for _, polarity, _, _ in found.assessments])
    return polarities[polarities > 0].sum(), -polarities[polarities < 0].sum(), found[1]


def _of_text(vectoriser: Any) -> Any:
    return make_column_transformer((vectoriser, "text"), sparse_threshold=1)


def _bag(**options: Any) -> Any:
    return _of_text(TfidfVectorizer(sublinear_tf=True, **options))


def _numbers(of_review: Callable[[Any], Any]) -> Any:
    def table(reviews: pd.DataFrame) -> Any:
        return np.array([np.ravel(of_review(review)) for review in reviews.itertuples()], float)

    return make_pipeline(FunctionTransformer(table), MaxAbsScaler())


# The sequential paper's section 4.
FEATURES: dict[str, Callable[[], Any]] = {
    "bag-of-words": _bag,
    "uni-bigrams": lambda: _bag(ngram_range=(1, 2)),
    "pos-ngrams": lambda: _bag(tokenizer=_tags, token_pattern=None, lowercase=False, ngram_range=(1, 3)),
    "punctuation": lambda: _numbers(lambda review: [review.text.count(mark) for mark in punctuation]),
    "hotel-name": lambda: _numbers(lambda review: re.sub(r"\W", "", review.text.lower()).count(review.hotel)),
    "length": lambda: _numbers(lambda review: len(review.text.split())),
    "positive-polarity": lambda: _numbers(lambda review: _opinion(review.text)[0]),
    "negative-polarity": lambda: _numbers(lambda review: _opinion(review.text)[1]),
    "subjectivity": lambda: _numbers(lambda review: _opinion(review.text)[2]),
}


def _tuned(classifier: Any, **grid: list[float]) -> Any:
    """The choice is made on inner folds of the training reviews."""
    return GridSearchCV(
        classifier, grid, scoring="balanced_accuracy", cv=StratifiedKFold(3, shuffle=True, random_state=0)
    )


def _logistic_regression() -> Any:
    return _tuned(LogisticRegression(solver="liblinear", random_state=0), C=[1, 10, 100])


_CLASSIFIERS = {"logistic-regression": _logistic_regression, "naive-bayes": MultinomialNB, "svm": SVC}
NAMES = ("tfidf-svm", "char-tfidf-svm", "sage", *_CLASSIFIERS, *FEATURES)


def make(name: str) -> Any:
    if name == "tfidf-svm":
        grams = make_union(_bag(ngram_range=(1, 2)), _bag(analyzer="char_wb", ngram_range=(2, 5)))
        return make_pipeline(grams, LinearSVC(random_state=0))
    if name == "char-tfidf-svm":
        return make_pipeline(_bag(analyzer="char", ngram_range=(1, 4)), LinearSVC(random_state=0))
    if name == "sage":
        counts = CountVectorizer(ngram_range=(1, 2), token_pattern=r"\w+|[^\w\s]", min_df=2)
        return make_pipeline(_of_text(counts), _tuned(Sage(), penalty=[0.1, 0.3, 1, 3]))
    if name in FEATURES:
        return make_pipeline(FEATURES[name](), _logistic_regression())
    return make_pipeline(make_union(*(feature() for feature in FEATURES.values())), _CLASSIFIERS[name]())
