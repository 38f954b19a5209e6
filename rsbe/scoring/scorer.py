"""The one scorer: texts in, the four score columns out."""

from collections.abc import Sequence
from itertools import compress, islice

import numpy as np
import pandas as pd
import safetensors.torch
import torch
from torch import nn

from rsbe.arrays import Flags, Floats, Ints, runs_within
from rsbe.calibration.length import evened
from rsbe.calibration.threshold import sigmoid
from rsbe.columns import EVIDENCE, SCORE_COLUMNS
from rsbe.errors import RsbeError
from rsbe.kernels.gpu import for_gpu_scoring
from rsbe.kernels.matmul import INTEGERS_ARE_FASTER
from rsbe.kernels.tuned import tune
from rsbe.model.folder import Model
from rsbe.networks.architectures import build
from rsbe.scoring.evidence import find_evidence
from rsbe.scoring.forward import attention, log_odds
from rsbe.scoring.job import STATUSES
from rsbe.text.boilerplate import is_notice
from rsbe.text.normalise import as_series
from rsbe.text.reading import Reader
from rsbe.text.reviews import Reviews
from rsbe.text.tokenise import Tokenised
from rsbe.text.vocabulary import Vocabulary

_STATUSES = np.array(STATUSES, object)
_OK, _TRUNCATED, _EMPTY, _TOO_SHORT, _UNKNOWN_LANGUAGE, _, _BOILERPLATE = range(len(STATUSES))
_CHARACTERS_AT_ONCE = 2_000_000


def reference_network(model: Model) -> nn.Module:
    try:
        with torch.random.fork_rng(devices=[]):  # Loading a model must not disturb the caller's random numbers.
            network = build(model.network)
        weights = safetensors.torch.load(model.weights)
        network.load_state_dict({name: weight.float() for name, weight in weights.items()}, assign=True)
        if len(model.words) > model.network.vocabulary_size:
            raise RuntimeError("there are more words than vectors")
    except (RuntimeError, safetensors.SafetensorError) as error:
        raise RsbeError(f"The model is damaged: its weights do not fit the network in model.json. {error}") from None
    return network.eval()


class Scorer:
    """`path` is integer, fp32, reference or a CUDA device. The default is the fastest that this CPU gets right."""

    def __init__(self, model: Model, path: str | None = None) -> None:
        self.path = path or ("integer" if INTEGERS_ARE_FASTER else "fp32")
        self._model_id, self._calibration = model.id, model.calibration
        self.reader = Reader(Vocabulary(model.words), model.text_rules)
        network = reference_network(model)
        if self.path in ("integer", "fp32"):
            network = tune(network, len(model.words), self.path == "integer")
        self._network = for_gpu_scoring(network, self.path) if self.path.startswith("cuda") else network

    def score(self, texts: Sequence[str | None], explain: bool = False) -> pd.DataFrame:
        sizes = np.array([len(text or "") + 20 for text in texts], np.int64)
        stream = iter(texts)
        runs = [
            self.raw(self.reader.tokenise(islice(stream, len(rows))))
            for rows in runs_within(sizes, _CHARACTERS_AT_ONCE)
        ]
        scores, status = (np.concatenate(column) for column in zip(*runs, strict=True))
        status[is_notice(as_series(texts))] = _BOILERPLATE
        probability = sigmoid(self._calibration.slope * np.nan_to_num(scores) + self._calibration.intercept)
        unscored = status > _TRUNCATED
        columns = (
            pd.arrays.FloatingArray(probability, unscored),
            pd.arrays.BooleanArray(probability > self._calibration.threshold, unscored.copy()),
            pd.Series(_STATUSES[status], dtype=object),  # or pandas 3 gives no rows another type than some
            pd.Series(self._model_id, range(len(status)), object),
        )
        table = pd.DataFrame(dict(zip(SCORE_COLUMNS, columns, strict=True)))
        if explain:
            table[EVIDENCE] = self.evidence(texts, table.flagged.to_numpy(bool, na_value=False))
        return table

    def evidence(self, texts: Sequence[str | None], wanted: Flags) -> pd.Series:
        """A list of sentences for each wanted text, and None for the others."""

        def calibrated(variants: list[str]) -> Floats:
            return self._calibration.slope * self._scores(self._read(variants))

        found = iter(find_evidence([text or "" for text in compress(texts, wanted)], calibrated))
        return pd.Series([next(found) if is_wanted else None for is_wanted in wanted], dtype=object)

    def attention(self, texts: Sequence[str]) -> Floats:
        """[texts, 3]: the weights of the first sentence, the middle and the last, in a network that has them."""
        return attention(self._network, self._read(texts))

    def _read(self, texts: Sequence[str]) -> Reviews:
        return self.reader.read(self.reader.encode(self.reader.tokenise(texts)))

    def _scores(self, reviews: Reviews) -> Floats:
        return evened(log_odds(self._network, reviews), reviews.lengths, self._calibration.by_length)

    def raw(self, tokenised: Tokenised) -> tuple[Floats, Ints]:
        """The scores before Platt scaling, NaN where a review is not scored, and the number of each review's status."""
        reviews = self.reader.encode(tokenised)
        foreign = self.reader.is_foreign(tokenised, reviews, self._calibration.least_known_share)
        status = np.select(
            [tokenised.blank, tokenised.too_short, foreign, tokenised.truncated],
            [_EMPTY, _TOO_SHORT, _UNKNOWN_LANGUAGE, _TRUNCATED],
            _OK,
        )
        scored = np.flatnonzero(status <= _TRUNCATED)
        scores = np.full(len(status), np.nan)
        scores[scored] = self._scores(self.reader.read(reviews.take(scored)))
        return scores, status
