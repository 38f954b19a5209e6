"""RoBERTa (Liu et al. 2019, MIT licence) as a teacher. It reads our tokens, and so sees what its student sees."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer, get_linear_schedule_with_warmup

from rsbe.arrays import Floats, Ints, offsets_of, positions_of, runs_within
from rsbe.config import make_settings
from rsbe.datasets.batches import Examples, shuffled_batches
from rsbe.text.reviews import Reviews

NAME = "FacebookAI/roberta-base"
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
_LAYERS_READ = (4, 8)
_START, _PADDING, _END = range(3)
_MOST_PIECES = 510
_TOKENS_AT_ONCE = {"cuda": 50_000, "cpu": 1_500}
_BATCH_SIZE, _LEARNING_RATE, _LABEL_SMOOTHING = 128, 4e-5, 0.01


# cuDNN's attention plans afresh for every shape of batch.
torch.backends.cuda.enable_cudnn_sdp(False)


def mixed_precision(device: str = DEVICE) -> torch.autocast:
    return torch.autocast(device, torch.bfloat16, enabled=device != "cpu")


def own_words() -> list[str]:
    """RoBERTa's whole words, commonest first, in our lower case."""
    tokenizer = AutoTokenizer.from_pretrained(NAME)
    pieces = tokenizer.batch_decode([[piece] for piece in range(len(tokenizer))])
    return list(dict.fromkeys(piece[1:].lower() for piece in pieces if piece.startswith(" ")))


class Speller:
    """From our token ids to RoBERTa's pieces. Our tokens have lost the capitals and spaces that it expects."""

    def __init__(self, words: list[str]) -> None:
        tokenizer = AutoTokenizer.from_pretrained(NAME)
        forms = [[f" {form(word)}" for word in words] for form in (str, str.capitalize, str.upper)]
        lower, capital, upper, bare = (
            tokenizer(each, add_special_tokens=False)["input_ids"] for each in (*forms, words)
        )
        inside, opening = list(map(lambda *spellings: min(spellings, key=len), lower, capital, upper)), list(capital)
        for number, word in enumerate(words):
            if word in set(".,!?;:)%"):
                inside[number] = opening[number] = bare[number]
            elif word.partition("'")[0] == "i":
                inside[number] = capital[number]
        self.spellings: list[list[int]] = inside
        self._counts = np.array(list(map(len, inside + opening)))
        self._pieces, self._starts = np.concatenate(inside + opening), offsets_of(self._counts)
        self._is_stop = np.isin(words, [".", "!", "?"])

    def _forms(self, reviews: Reviews) -> Ints:
        opens = np.roll(self._is_stop[reviews.ids], 1)
        opens[offsets_of(reviews.lengths)[:-1][reviews.lengths > 0]] = True
        forms: Ints = reviews.ids + len(self._is_stop) * opens
        return forms

    def piece_counts(self, reviews: Reviews) -> Ints:
        """For each token."""
        return self._counts[self._forms(reviews)]

    def inputs(self, reviews: Reviews, device: str = DEVICE) -> dict[str, Tensor]:
        """A padded batch. A long review loses its end."""
        forms = self._forms(reviews)
        pieces = self._pieces[positions_of(self._starts[forms], self._counts[forms])]
        offsets = offsets_of(self._counts[forms])[offsets_of(reviews.lengths)]
        lengths = np.minimum(np.diff(offsets), _MOST_PIECES)
        batch = np.full((len(reviews), -(-(lengths.max() + 2) // 8) * 8), _PADDING)
        batch[:, 1:][np.arange(batch.shape[1] - 1) < lengths[:, None]] = pieces[positions_of(offsets[:-1], lengths)]
        batch[:, 0], batch[np.arange(len(batch)), lengths + 1] = _START, _END
        ids = torch.from_numpy(batch).to(device)
        return {"input_ids": ids, "attention_mask": (ids != _PADDING).long()}


def _by_length(reviews: Reviews, device: str = DEVICE) -> Iterator[Ints]:
    order = np.argsort(reviews.lengths, kind="stable")
    return (order[run] for run in runs_within(reviews.lengths[order] + 2, _TOKENS_AT_ONCE[device]))


class Encoder:
    """RoBERTa as it was pretrained, up to the last layer that is read."""

    def __init__(self) -> None:
        self._model = AutoModel.from_pretrained(NAME, num_hidden_layers=max(_LAYERS_READ)).to(DEVICE).eval()

    @torch.no_grad()
    def vectors(self, words: list[str]) -> Tensor:
        """[words, 768]: the mean input embedding of each word's pieces."""
        spellings, table = Speller(words).spellings, self._model.get_input_embeddings().weight
        pieces, starts = np.concatenate(spellings), offsets_of(np.array(list(map(len, spellings))))[:-1]
        return nn.functional.embedding_bag(
            torch.tensor(pieces, device=DEVICE), table, torch.tensor(starts, device=DEVICE)
        )

    @torch.no_grad()
    def states(self, speller: Speller, reviews: Reviews) -> Iterator[tuple[Ints, Tensor]]:
        """Runs of rows, and their tokens' states, [tokens, 1536]. No review may be too long to read whole."""
        for rows in _by_length(reviews):
            inputs = speller.inputs(run := reviews.take(rows))
            with mixed_precision():
                layers = self._model(**inputs, output_hidden_states=True).hidden_states
            states = torch.cat([layers[number][inputs["input_ids"] > _END] for number in _LAYERS_READ], dim=1)
            yield (
                rows,
                torch.segment_reduce(
                    states.float(), "mean", lengths=torch.tensor(speller.piece_counts(run), device=DEVICE)
                ),
            )


class Teacher:
    """RoBERTa with a head that gives the log-odds of a fake."""

    def __init__(self, words: list[str], weights: str | Path = NAME, device: str = DEVICE) -> None:
        torch.manual_seed(0)
        self._speller, self._device = Speller(words), device
        self.model: Any = AutoModelForSequenceClassification.from_pretrained(weights, num_labels=1).to(device).eval()

    def _forward(self, reviews: Reviews) -> Tensor:
        with mixed_precision(self._device):
            scores: Tensor = self.model(**self._speller.inputs(reviews, self._device)).logits.squeeze(1).float()
        return scores

    def fit(self, examples: Examples) -> None:
        """Fine-tune for one pass."""
        steps = -(-len(examples) // _BATCH_SIZE)
        optimiser = torch.optim.AdamW(self.model.train().parameters(), _LEARNING_RATE, fused=True)
        schedule = get_linear_schedule_with_warmup(optimiser, steps // 15, steps)
        batching = make_settings(batch_size=_BATCH_SIZE, word_dropout=0, balance_classes=False)
        for batch in shuffled_batches(examples, batching, np.random.default_rng(0)):
            scores = self._forward(batch.reviews)
            targets = torch.tensor(batch.fake).to(scores) * (1 - _LABEL_SMOOTHING) + _LABEL_SMOOTHING / 2
            optimiser.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(
                scores, targets, torch.tensor(batch.weights).to(scores)
            ).backward()
            nn.utils.clip_grad_norm_(self.model.parameters(), 1)
            optimiser.step()
            schedule.step()
        self.model.eval()

    @torch.no_grad()
    def log_odds(self, reviews: Reviews) -> Floats:
        runs = list(_by_length(reviews, self._device))
        scores = np.zeros(len(reviews))
        scores[np.concatenate(runs)] = torch.cat([self._forward(reviews.take(rows)) for rows in runs]).cpu().numpy()
        return scores
