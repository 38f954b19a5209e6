"""RoBERTa models as teachers. They read our tokens, and so see what their students see."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm
from transformers import AutoModel, AutoModelForTokenClassification, AutoTokenizer, get_linear_schedule_with_warmup

from rsbe.arrays import Floats, Ints, offsets_of, positions_of, runs_within
from rsbe.config import make_settings
from rsbe.datasets.batches import Examples, shuffled_batches
from rsbe.text.reviews import Reviews
from starter.precision import DEVICE, FASTEST_FLOAT, mixed_precision
from starter.recipe import Teaching

NAME = "FacebookAI/roberta-base"
_LAYERS_READ = (4, 8)
_START, _PADDING, _END = range(3)
_MOST_PIECES = 510
_TOKENS_AT_ONCE = {"cuda": 16_000, "cpu": 1_500}
_LABEL_SMOOTHING = 0.01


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

    def inputs(self, reviews: Reviews) -> dict[str, Tensor]:
        """A padded batch. A long review loses its end."""
        forms = self._forms(reviews)
        pieces = self._pieces[positions_of(self._starts[forms], self._counts[forms])]
        offsets = offsets_of(self._counts[forms])[offsets_of(reviews.lengths)]
        lengths = np.minimum(np.diff(offsets), _MOST_PIECES)
        batch = np.full((len(reviews), lengths.max() + 2), _PADDING)
        batch[:, 1:][np.arange(batch.shape[1] - 1) < lengths[:, None]] = pieces[positions_of(offsets[:-1], lengths)]
        batch[:, 0], batch[np.arange(len(batch)), lengths + 1] = _START, _END
        ids = torch.from_numpy(batch).to(DEVICE)
        return {"input_ids": ids, "attention_mask": (ids != _PADDING).long()}

    def by_token(self, reviews: Reviews, inputs: dict[str, Tensor], layers: list[Tensor]) -> Tensor:
        """[tokens, layers x width]: the mean state of each token's pieces. No review may have lost its end."""
        states = torch.cat([layer[inputs["input_ids"] > _END] for layer in layers], dim=1).float()
        return torch.segment_reduce(states, "mean", lengths=torch.tensor(self.piece_counts(reviews), device=DEVICE))


def _by_length(reviews: Reviews) -> Iterator[Ints]:
    order = np.argsort(reviews.lengths, kind="stable")
    return (order[run] for run in runs_within(reviews.lengths[order] + 2, _TOKENS_AT_ONCE[DEVICE]))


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
            yield rows, speller.by_token(run, inputs, [layers[number] for number in _LAYERS_READ])


class Teacher:
    """A RoBERTa that gives each piece a score. Their mean is the log-odds of a fake."""

    def __init__(self, words: list[str], weights: str | Path) -> None:
        torch.manual_seed(0)
        self._speller = Speller(words)
        # In one pass it sees no example twice, and dropout is slow on a CPU.
        options = {
            "num_labels": 1,
            "dtype": torch.float32,
            "hidden_dropout_prob": 0.0,
            "attention_probs_dropout_prob": 0.0,
        }
        self.model: Any = AutoModelForTokenClassification.from_pretrained(weights, **options).to(DEVICE)

    def _forward(self, inputs: dict[str, Tensor]) -> tuple[Tensor, tuple[Tensor, ...]]:
        """The log-odds, and each layer's states."""
        with mixed_precision():
            output = self.model(**inputs, output_hidden_states=True)
        scores, present = output.logits.squeeze(2).float(), inputs["attention_mask"]
        return (scores * present).sum(dim=1) / present.sum(dim=1), output.hidden_states

    def fit(self, examples: Examples, teaching: Teaching) -> None:
        """Fine-tune for one pass."""
        body = self.model.base_model
        for frozen in (body.embeddings, *body.encoder.layer[: teaching.frozen_layers]):
            frozen.requires_grad_(False)
        steps = -(-len(examples) // teaching.batch_size)
        optimiser = torch.optim.AdamW(self.model.parameters(), teaching.learning_rate, fused=True)
        schedule = get_linear_schedule_with_warmup(optimiser, steps // 15, steps)
        batching = make_settings(batch_size=teaching.batch_size, word_dropout=0, balance_classes=False)
        losses = []
        for batch in (bar := tqdm(shuffled_batches(examples, batching, np.random.default_rng(0)), "Teacher", steps)):
            scores, _ = self._forward(self._speller.inputs(batch.reviews))
            targets = torch.tensor(batch.fake).to(scores) * (1 - _LABEL_SMOOTHING) + _LABEL_SMOOTHING / 2
            weights = torch.tensor(batch.weights).to(scores)
            loss = nn.functional.binary_cross_entropy_with_logits(scores, targets, weights)
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(self.model.parameters(), 1)
            optimiser.step()
            schedule.step()
            losses.append(loss.item())
            bar.set_postfix(loss=np.mean(losses[-100:]), refresh=False)

    def for_scoring(self) -> "Teacher":
        """Its weights are converted once, and not for every batch."""
        self.model.to(FASTEST_FLOAT)
        return self

    @torch.no_grad()
    def log_odds(self, reviews: Reviews) -> Floats:
        scores = np.zeros(len(reviews))
        for rows in _by_length(reviews):
            scores[rows] = self._forward(self._speller.inputs(reviews.take(rows)))[0].cpu().numpy()
        return scores

    @torch.no_grad()
    def read(self, reviews: Reviews, layers: list[int], shrink: Callable[[Tensor], Tensor]) -> tuple[Floats, Tensor]:
        """Each review's log-odds, and what `shrink` makes of each token's states in these layers."""
        scores, offsets, positions, states = np.zeros(len(reviews)), offsets_of(reviews.lengths), [], []
        for rows in _by_length(reviews):
            inputs = self._speller.inputs(run := reviews.take(rows))
            log_odds, every_layer = self._forward(inputs)
            scores[rows] = log_odds.cpu().numpy()
            positions.append(positions_of(offsets[rows], run.lengths))
            states.append(shrink(self._speller.by_token(run, inputs, [every_layer[number] for number in layers])))
        return scores, torch.cat(states)[np.argsort(np.concatenate(positions))]
