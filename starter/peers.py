"""The starter beside TF-IDF, a public detector and its teacher, at one false-alarm rate."""

import time
from collections.abc import Callable

import numpy as np
import pandas as pd
import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from transformers import pipeline

from rsbe.arrays import Floats
from rsbe.model.folder import Model
from rsbe.scoring.scorer import Scorer
from starter import sources
from starter.card import bands_of, markdown
from starter.lessons import teacher_of
from starter.precision import DEVICE
from starter.recipe import Recipe
from starter.student import make_reader
from starter.variants import Pool

PUBLIC = "openai-community/roberta-base-openai-detector"
_FALSE_ALARM_RATE = 0.01
_SAMPLED_PER_SOURCE = 30
_SIGNS = {"Fake": 1, "Real": -1}
Detector = Callable[[list[str]], Floats]


def _tf_idf() -> Detector:
    rows = sources.load().query("source != 'unlabelled'")
    features = TfidfVectorizer(token_pattern=r"\w+(?:'\w+)?|\S", ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    detector: Detector = (
        make_pipeline(features, LinearSVC(class_weight="balanced")).fit(rows.text, rows.fake).decision_function
    )
    return detector


def _teacher() -> Detector:
    table = sources.load()
    reader = make_reader(table)
    teacher = teacher_of(Pool.of(table, reader), Recipe.read().teaching)
    return lambda texts: teacher.log_odds(reader.read(reader.encode(reader.tokenise(texts))))


def _public() -> Detector:
    classify = pipeline("text-classification", PUBLIC, device=DEVICE, top_k=None, function_to_apply="none")

    def detect(texts: list[str]) -> Floats:
        answers = classify(texts, truncation=True, max_length=512)
        return np.array([sum(each["score"] * _SIGNS[each["label"]] for each in answer) for answer in answers])

    return detect


def _caught(reviews: pd.DataFrame, scores: Floats) -> float:
    """The mean over sources, with a threshold for each band of length."""
    table = reviews.assign(score=scores, band=bands_of(reviews.words))
    lines = table[~table.fake].groupby("band", observed=False).score.quantile(1 - _FALSE_ALARM_RATE)
    caught = table.score > lines.to_numpy()[table.band.cat.codes]
    return float(caught[table.fake].groupby(table.source).mean().mean())


def _timed(detect: Detector, texts: list[str]) -> tuple[Floats, float]:
    """The scores, and the reviews a second."""
    detect(texts[:8])
    started = time.perf_counter()
    return detect(texts), len(texts) / (time.perf_counter() - started)


def compare(model: Model, reviews: pd.DataFrame) -> str:
    """On the reviews that the starter scores. The transformers are slow, and score only a sample of them."""
    reviews = reviews[reviews.flagged.notna()].sample(frac=1, random_state=0)
    fakes = reviews[reviews.fake].groupby("source").head(_SAMPLED_PER_SOURCE)
    sample = pd.concat([fakes, reviews[~reviews.fake][: len(fakes)]])
    scorer = Scorer(model)
    fast: dict[str, Detector] = {
        "This model": lambda texts: scorer.raw(scorer.reader.tokenise(texts))[0],
        "TF-IDF of words and pairs with an SVM, on the same reviews": _tf_idf(),
    }
    torch.set_num_threads(1)
    rows = []
    for name, detect in (fast | {"Its teacher": _teacher(), f"`{PUBLIC}`": _public()}).items():
        caught = f"{_caught(reviews, detect(list(reviews.text))):.1%}" if name in fast else ""
        scores, speed = _timed(detect, list(sample.text))
        rows.append([name, caught, f"{roc_auc_score(sample.fake, scores):.3f}", f"{speed:,.0f}"])
    caught = f"Fakes caught at {_FALSE_ALARM_RATE:.0%} false alarms"
    return markdown(["Detector", caught, f"ROC-AUC on a sample of {len(sample)}", "Reviews a second"], rows)
