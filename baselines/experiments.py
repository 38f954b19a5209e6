"""The protocol: which reviews train, which test, and how one system is run on them."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from baselines import linear
from baselines.neural import COMPARATORS
from rsbe.arrays import Ints
from rsbe.calibration.threshold import sigmoid
from rsbe.config import Settings, make_settings
from rsbe.datasets.corpus import LabelledTokens, split_in_memory
from rsbe.datasets.held_out import Shares
from rsbe.datasets.labels import Labelled
from rsbe.datasets.splits import folds, inseparable
from rsbe.networks.rsbe import Rsbe
from rsbe.networks.stack import Stack
from rsbe.scoring.scorer import Scorer
from rsbe.text import TEXT_RULES
from rsbe.text.tokenise import tokenise
from rsbe.training.train import Trained, train_model, train_network

_ROOT = Path(__file__).parents[1]
CALIBRATED = "rsbe-plus-calibrated"  # as `rsbe train` makes it, with a share held out to calibrate on
_PAPERS_RULES = 1  # The papers' models read every token.
_FOLDS = 5
_SEEDS = 3
_DOCTOR = {
    "dropout": 0.4,  # Table 6
    "balance_classes": True,  # The paper's set was balanced.
    # With only 44 reviews to stop on, these steady the loss that picks the epoch.
    "epochs": 20,
    "patience": 20,
    "averaged_epochs": 7,
    "label_smoothing": 0.6,
}
_DECIDING_CODE = (
    *(
        "rsbe/config.py",
        "rsbe/text/*.py",
        "rsbe/datasets/*.py",
        "rsbe/calibration/*.py",
        "rsbe/networks/*.py",
        "rsbe/scoring/*.py",
        "rsbe/training/*.py",
        "rsbe/distilled/*.safetensors",
    ),
    *("baselines/experiments.py", "baselines/linear.py", "baselines/neural.py", "baselines/sage.py"),
)
_DECIDING_LIBRARIES = ("torch", "numba", "numpy", "scipy", "scikit-learn", "textblob", "polars", "sentencex")


@dataclass(frozen=True)
class Experiment:
    """`corpus` is a domain or `mix` (five folds), `cross` (hotel to the others) or `ott` (80:20 splits)."""

    system: str
    corpus: str
    changes: tuple[tuple[str, float], ...] = ()
    splits: int | None = None  # None for all of them


@dataclass(frozen=True)
class Run:
    """One system on one split."""

    system: str
    settings: Settings | None
    training: pd.DataFrame
    test: pd.DataFrame

    @cached_property
    def key(self) -> str:
        """Differs whenever the code, a library, a setting, a vector file or a review does."""
        parts = [_code_digest(), self.system, repr(self.settings), self.training.to_json(), self.test.to_json()]
        if self.settings and (vectors := Path(self.settings.vectors)).exists():
            files = sorted(vectors.iterdir()) if vectors.is_dir() else [vectors]
            parts += [f"{file.stat().st_size} {file.stat().st_mtime_ns}" for file in files]
        return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:24]

    @property
    def cost(self) -> float:
        """In no unit: for the estimate of the time left, and to start the longest runs first."""
        if not self.settings:
            return 0.1 * len(self.training)
        layers = {"lstm": 1.5, "rnn": 0.6, "cnn": 0.1 + self.settings.embedding_size / 1_500}
        return len(self.training) * sum(layers.get(part, 1.0) for part in self.system.split("-"))


@cache
def _code_digest() -> str:
    files = sorted(file for pattern in _DECIDING_CODE for file in _ROOT.glob(pattern))
    versions = " ".join(map(version, _DECIDING_LIBRARIES)).encode()
    return hashlib.sha256(b"\0".join([versions, *(file.read_bytes() for file in files)])).hexdigest()


@dataclass(frozen=True)
class Protocol:
    three_domains: pd.DataFrame
    hotels: pd.DataFrame
    vectors: str | None = None  # in place of the RSBE recipe's
    overrides: dict[str, Any] = field(default_factory=dict)
    most_splits: int | None = None

    def runs(self, experiment: Experiment) -> list[Run]:
        splits = self.splits[experiment.corpus][: experiment.splits][: self.most_splits]
        return [Run(experiment.system, self.settings(experiment, seed), *split) for seed, split in enumerate(splits)]

    def settings(self, experiment: Experiment, seed: int = 0) -> Settings | None:
        if experiment.system in linear.NAMES:
            return None
        changes = {"seed": seed, **dict(experiment.changes), **self.overrides}
        if experiment.corpus == "ott":
            return make_settings(_ROOT / "conf" / "sequential-paper.yaml", architecture=experiment.system, **changes)
        if experiment.corpus == "doctor":
            changes = _DOCTOR | changes
        return make_settings(_ROOT / "conf" / "rsbe-paper.yaml", **{"vectors": self.vectors, **changes})

    @cached_property
    def splits(self) -> dict[str, list[tuple[pd.DataFrame, pd.DataFrame]]]:
        mix = self.three_domains[~self.three_domains.expert]
        corpora = {"mix": mix, **dict(list(mix.groupby("domain")))}
        return {name: five_folds(reviews, seed=0) for name, reviews in corpora.items()} | {
            "cross": [(corpora["hotel"], mix[mix.domain != "hotel"])] * _SEEDS,
            "ott": [five_folds(self.hotels, seed)[0] for seed in range(_SEEDS)],
        }


def _units(reviews: pd.DataFrame, groups: pd.Series | None = None) -> Ints:
    return inseparable(tokenise(reviews.text, _PAPERS_RULES).reviews, None if groups is None else list(groups))


def five_folds(
    reviews: pd.DataFrame, seed: int, groups: pd.Series | None = None
) -> list[tuple[pd.DataFrame, pd.DataFrame]]:
    rows = folds(reviews.fake.to_numpy(), _units(reviews, groups), _FOLDS, seed)
    return [(reviews.iloc[training], reviews.iloc[test]) for training, test in rows]


def _midpoint(trained: Trained, stopping: LabelledTokens) -> float:
    """Halfway between the classes' mean scores on the stopping reviews: an even base rate, as in the papers."""
    scores = trained.log_odds(stopping.texts)
    return float(scores[stopping.fake].mean() + scores[~stopping.fake].mean()) / 2


def perform(run: Run) -> dict[str, Any]:
    """Arrays with one row for each test review. The test labels are not looked at here."""
    fake, unlabelled = run.training.fake.to_numpy(), run.test.drop(columns="fake")
    if not run.settings:
        pipeline = linear.make(run.system).fit(run.training.drop(columns="fake"), fake)
        if hasattr(pipeline, "predict_proba"):
            return {"probability": pipeline.predict_proba(unlabelled)[:, 1]}
        return {"margin": sigmoid(pipeline.decision_function(unlabelled))}

    if run.system == CALIBRATED:
        model, plain = train_model(Labelled(list(run.training.text), fake), run.settings), list(unlabelled.text)
        return {"probability": Scorer(model).score(plain).fake_probability.to_numpy(float, na_value=np.nan)}

    own: dict[str, Any] = {"make": COMPARATORS[run.system]} if run.system in COMPARATORS else {}
    rules = TEXT_RULES if run.settings.is_plus else _PAPERS_RULES
    reviews = LabelledTokens(tokenise(run.training.text, rules), fake, np.ones(len(fake)))
    shares = replace(Shares.of(run.settings, len(fake), int((~fake).sum())), calibration=0)
    corpus = split_in_memory(reviews, None, shares, run.settings, rules)
    # The papers' recipes were fixed with the stopping reviews as they come, even where training balances the classes.
    trained = train_network(corpus.balanced_for(run.settings) if run.settings.is_plus else corpus, run.settings, **own)
    texts = tokenise(unlabelled.text, rules)
    outcome = {
        # rsbe-plus learns at an even base rate, and its linear term has seen the stopping reviews.
        "probability": sigmoid(
            trained.log_odds(texts) - (0 if run.settings.is_plus else _midpoint(trained, corpus.stopping))
        ),
        "best_epoch": trained.record["best_epoch"],
    }
    with torch.no_grad():
        if isinstance(trained.network, Rsbe):
            _, self_attention, attention = trained.network.attend(trained.reader.encode(texts))
            outcome |= {"self_attention": self_attention.mean(dim=1).numpy(), "attention": attention.numpy()}
        elif isinstance(trained.network, Stack) and run.system == "cnn":
            outcome["features"] = trained.network.features(trained.reader.encode(texts)).numpy()
    return outcome
