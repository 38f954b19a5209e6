"""The starter beside TF-IDF, a public detector and any teacher, at one false-alarm rate."""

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
from starter.build import TEACHER
from starter.card import bands_of, markdown
from starter.recipe import Recipe
from starter.teacher import DEVICE, Teacher

PUBLIC = "openai-community/roberta-base-openai-detector"
_FALSE_ALARM_RATE = 0.01
_SAMPLED_PER_SOURCE = 12
Detector = Callable[[list[str]], Floats]


def _tf_idf() -> Detector:
    rows = sources.load(Recipe.read().uses_generated).query("source != 'unlabelled'")
    features = TfidfVectorizer(token_pattern=r"\w+(?:'\w+)?|\S", ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    detector: Detector = (
        make_pipeline(features, LinearSVC(class_weight="balanced")).fit(rows.text, rows.fake).decision_function
    )
    return detector


def _teacher(scorer: Scorer, device: str) -> Detector:
    reader, teacher = scorer.reader, Teacher(scorer.reader.vocabulary.words, TEACHER, device)
    return lambda texts: teacher.log_odds(reader.read(reader.encode(reader.tokenise(texts))))


def _public(device: str) -> Detector:
    classify = pipeline("text-classification", PUBLIC, device=device, top_k=None, function_to_apply="none")

    def detect(texts: list[str]) -> Floats:
        order, scores = np.argsort(list(map(len, texts))), np.zeros(len(texts))
        answers = classify(
            [texts[row] for row in order], truncation=True, max_length=512, batch_size=1 if device == "cpu" else 256
        )
        scores[order] = [
            sum(each["score"] * (1 if each["label"] == "Fake" else -1) for each in answer) for answer in answers
        ]
        return scores

    return detect


def _caught(reviews: pd.DataFrame, scores: Floats) -> float:
    """The mean over sources, with a threshold for each band of length."""
    table = reviews.assign(score=scores, band=bands_of(reviews.words))
    lines = table[~table.fake].groupby("band", observed=False).score.quantile(1 - _FALSE_ALARM_RATE)
    caught = table.score > lines.to_numpy()[table.band.cat.codes]
    return float(caught[table.fake].groupby(table.source).mean().mean())


def _speed(detect: Detector, texts: list[str]) -> float:
    detect(texts[:8])
    started = time.process_time()
    detect(texts)
    return len(texts) / (time.process_time() - started)


def compare(model: Model, reviews: pd.DataFrame) -> str:
    """On the reviews that the starter scores. Without a GPU, the transformers score only the sample."""
    reviews = reviews[reviews.flagged.notna()].sample(frac=1, random_state=0)
    fakes = reviews[reviews.fake].groupby("source").head(_SAMPLED_PER_SOURCE)
    sample = pd.concat([fakes, reviews[~reviews.fake][: len(fakes)]])
    scorer, tf_idf = Scorer(model), _tf_idf()

    def starter(texts: list[str]) -> Floats:
        return scorer.raw(scorer.reader.tokenise(texts))[0]

    # For each: what scores the reviews, what is timed on the CPU, and whether it is a transformer.
    systems = {
        "This model": (starter, starter, False),
        "TF-IDF of words and pairs with an SVM, on the same reviews": (tf_idf, tf_idf, False),
        f"`{PUBLIC}`": (_public(DEVICE), _public("cpu"), True),
    }
    if Recipe.read().teaching.teacher_examples:
        systems["Its teacher"] = _teacher(scorer, DEVICE), _teacher(scorer, "cpu"), True
    torch.set_num_threads(1)
    rows = []
    for name, (detect, on_cpu, is_slow) in systems.items():
        caught = "" if is_slow and DEVICE == "cpu" else f"{_caught(reviews, detect(list(reviews.text))):.1%}"
        auc = roc_auc_score(sample.fake, detect(list(sample.text)))
        rows.append(
            [name, caught, f"{auc:.3f}", f"{_speed(on_cpu, list(reviews.text[: 32 if is_slow else 5_000])):,.0f}"]
        )
    caught = f"Fakes caught at {_FALSE_ALARM_RATE:.0%} false alarms"
    return markdown(["Detector", caught, f"ROC-AUC on a sample of {len(sample)}", "Reviews a second"], rows)
