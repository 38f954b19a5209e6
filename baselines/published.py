"""Every row of the papers' tables: what to run, and what was published (in percent)."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from baselines.experiments import Experiment
from baselines.linear import FEATURES

Scores = tuple[float | None, ...]  # accuracy, precision, recall, F1
METRICS = ("accuracy", "precision", "recall", "f1")


@dataclass(frozen=True)
class Row:
    paper: str
    table: str
    task: str
    model: str
    experiment: Experiment
    published: dict[str, float] = field(default_factory=dict)
    local: bool = False  # whether `make reproduce-local` runs it

    @property
    def table_name(self) -> str:
        return f"{self.paper}-{self.table}"


# Table 5 misprints SAGE's 78.5, 55.0 and 61.7 as 7850.0, 5500.0 and 6170.0.
_RSBE: dict[tuple[str, str], dict[str, Scores]] = {
    ("3", "hotel"): {
        "rsbe": (85.7, 85.5, 86.1, 85.7),
        "sage": (81.8, 81.2, 84.0, 82.6),
        "swnn": (None, 84.1, 83.3, 83.7),
    },
    ("3", "restaurant"): {
        "rsbe": (85.5, 84.1, 88.5, 85.8),
        "sage": (81.7, 84.2, 81.6, 82.8),
        "swnn": (None, 87.0, 88.2, 87.6),
    },
    ("3", "doctor"): {
        "rsbe": (84.7, 83.6, 86.5, 85.0),
        "sage": (74.5, 77.2, 70.1, 73.5),
        "swnn": (None, 85.0, 81.0, 82.9),
    },
    ("4", "mix"): {
        "rsbe": (83.4, 82.5, 82.1, 82.3),
        "sage": (),
        "swnn": (80.1, 80.0, 87.3, 83.4),
        "basic-lstm": (55, 59, 72, 72),
        "hier-lstm": (62, 61, 95, 74),
        "basic-cnn": (71, 69, 88, 78),
    },
    ("5", "hotel-to-restaurant"): {
        "rsbe": (71.6, 69.4, 77.2, 72.9),
        "sage": (78.5, 81.3, 74.2, 77.8),
        "swnn": (69.0, 64.4, 85.0, 73.3),
    },
    ("5", "hotel-to-doctor"): {
        "rsbe": (60.5, 60.0, 65.7, 62.3),
        "sage": (55.0, 57.3, 72.5, 61.7),
        "swnn": (61.0, 57.3, 86.0, 68.8),
    },
}
DOMAINS = ("hotel", "restaurant", "doctor")
_SWEEP_FOLDS = 1
# Table 7: F1 in each domain. `lstm` is the BiLSTM's output, which is twice our hidden_size.
SWEEPS: dict[str, dict[float, tuple[float, float, float]]] = {
    "dropout": {
        0.3: (82.0, 81.0, 82.7),
        0.4: (82.1, 81.1, 84.4),
        0.5: (81.5, 79.7, 82.3),
        0.6: (83.1, 82.1, 83.0),
        0.7: (80.5, 80.3, 81.2),
    },
    "dense": {64: (85.6, 82.3, 82.5), 96: (84.7, 82.8, 82.9), 128: (85.7, 83.2, 83.4)},
    "lstm": {128: (83.7, 80.2, 83.5), 192: (85.1, 82.3, 85.0), 256: (83.4, 80.1, 81.4)},
}
_STACKS: dict[str, dict[str, Scores]] = {
    "1": {"lstm": (79, 77, 80, 78), "lstm-lstm": (74, 71, 79, 75), "lstm-lstm-lstm": (73, 68, 87, 76)},
    "2": {"rnn": (59, 57, 62, 59), "rnn-rnn": (53, 50, 59, 54), "rnn-rnn-rnn": (61, 58, 63, 60)},
    "3": {"cnn": (81, 78, 84, 81), "cnn-cnn": (70, 66, 80, 72), "cnn-cnn-cnn": (69, 65, 76, 70)},
    "5": {
        "rnn-cnn": (75, 74, 76, 75),
        "cnn-rnn": (75, 71, 82, 76),
        "lstm-cnn": (76, 71, 84, 77),
        "lstm-rnn": (74, 71, 77, 74),
        "cnn-lstm": (77, 76, 76, 76),
        "rnn-lstm": (69, 68, 68, 68),
    },
    "6": {
        "lstm-rnn-cnn": (57.5, 54.36, 70.44, 61.36),
        "lstm-cnn-rnn": (57.92, 56.03, 56.52, 56.27),
        "rnn-lstm-cnn": (71.67, 68.8, 74.78, 71.67),
        "cnn-lstm-rnn": (73.33, 69.46, 79.13, 73.98),
        "rnn-cnn-lstm": (59.17, 57.14, 59.13, 58.12),
        "cnn-rnn-lstm": (78.75, 75.0, 83.48, 79.01),
    },
}
_EMBEDDING_SIZES: dict[int, Scores] = {
    512: (81.25, 78.22, 84.35, 81.17),
    256: (79.17, 74.8, 85.22, 79.67),
    128: (79.17, 77.0, 79.13, 78.44),
    64: (77.92, 73.84, 83.47, 78.37),
    32: (76.25, 71.01, 85.22, 77.47),
    16: (70.83, 65.52, 82.61, 73.07),
}
# Figures 5 and 6, as far as the text gives their values.
_FIGURES: dict[str, dict[str, Scores]] = {
    "figure-5": dict.fromkeys(FEATURES, ())
    | {
        "bag-of-words": (86.25, None, 87.83, 85.96),
        "hotel-name": (64.58, None, None, 63.52),
        "length": (None, None, 73.04),
        "positive-polarity": (None, None, 82.61),
    },
    "figure-6": {"logistic-regression": (87, 86.2, 86.96, 86.58), "naive-bayes": (73, 70, 77, 73), "svm": ()},
}
_STRONG: dict[str, Scores] = {"tfidf-svm": ()}


def _named(scores: Scores, task: str = "") -> dict[str, float]:
    """The paper's doctor figures imply a balanced set, which the corpus is not."""
    names = ("balanced_accuracy", *METRICS[1:]) if task.endswith("doctor") else METRICS
    return {name: score for name, score in zip(names, scores, strict=False) if score is not None}


def _rsbe_rows() -> Iterator[Row]:
    for (table, task), models in _RSBE.items():
        for model, scores in (models | _STRONG).items():
            experiment = Experiment(model, "cross" if "-to-" in task else task)
            yield Row("rsbe", table, task, model, experiment, _named(scores, task), model in ("rsbe", "sage", *_STRONG))
    for position, domain in enumerate(DOMAINS):
        for knob, values in SWEEPS.items():
            for value, f1 in values.items():
                change = {
                    "dropout": ("dropout", value),
                    "dense": ("dense_size", value),
                    "lstm": ("hidden_size", value // 2),
                }
                experiment = Experiment("rsbe", domain, (change[knob],), _SWEEP_FOLDS)
                yield Row("rsbe", "7", domain, f"rsbe-{knob}-{value}", experiment, {"f1": f1[position]})
        yield Row("rsbe", "7", domain, "tfidf-svm", Experiment("tfidf-svm", domain, splits=_SWEEP_FOLDS))


def _sequential_rows() -> Iterator[Row]:
    for table, models in (_STACKS | _FIGURES).items():
        for model, scores in (models | _STRONG).items():
            deep = model in _STACKS.get(table, ()) and "-" in model
            experiment = Experiment(model, "ott", splits=1 if deep else None)
            yield Row("sequential", table, "hotel", model, experiment, _named(scores), not deep and table not in "56")
    for size, scores in _EMBEDDING_SIZES.items():
        experiment = Experiment("cnn", "ott", (("embedding_size", size),))
        yield Row("sequential", "7", "hotel", f"cnn-{size}", experiment, _named(scores))
    yield Row("sequential", "7", "hotel", "tfidf-svm", Experiment("tfidf-svm", "ott"))


ROWS = [*_rsbe_rows(), *_sequential_rows()]
