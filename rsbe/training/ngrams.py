"""Fit rsbe-plus's linear term, as a support vector machine."""

import numpy as np
import torch
from scipy import sparse
from sklearn.svm import LinearSVC

from rsbe.arrays import Floats, Ints
from rsbe.config import Settings
from rsbe.datasets.batches import Examples
from rsbe.datasets.splits import stratified_draws, text_numbers
from rsbe.networks.ngrams import BLOCK_LENGTHS, frequencies, lengths_of
from rsbe.networks.plus import RsbePlus

MOST_ROWS = 50_000
_FOLDS = 5
_ENOUGH_TO_CENTRE = 2_000
# With few labels the network is the weaker of the two terms. It has half its full say at this many.
_ROWS_FOR_HALF_SAY = 500


def _tf_idf(blocks: list[sparse.csr_matrix], idf: Floats) -> sparse.csr_matrix:
    rows = (
        sparse.diags(length / lengths_of(block, idf**2)) @ block
        for length, block in zip(BLOCK_LENGTHS, blocks, strict=True)
    )
    return (sum(rows) @ sparse.diags(idf)).tocsr()


def _fit(blocks: list[sparse.csr_matrix], examples: Examples, rows: Ints) -> tuple[Floats, Floats]:
    """Each feature's weight and idf. A feature that these rows lack has neither."""
    blocks, learnt = [block[rows] for block in blocks], examples.take(rows).balanced()
    found = sum(np.bincount(block.indices, minlength=block.shape[1]) for block in blocks)
    idf = (1 + np.log((1 + len(rows)) / (1 + found))) * (found > 0)
    machine = LinearSVC(dual=True, tol=1e-2, random_state=0).fit(_tf_idf(blocks, idf), learnt.fake, learnt.weights)
    return machine.coef_[0], idf


def _midpoint(blocks: list[sparse.csr_matrix], examples: Examples, seed: int) -> float:
    """Halfway between the classes, out of fold. The machine's own intercept favours the larger class."""
    fold = (stratified_draws(examples.fake, text_numbers(examples.reviews), seed) * _FOLDS).astype(int)
    margins = np.full(len(examples), np.nan)
    for number in range(min(_FOLDS, -(-_ENOUGH_TO_CENTRE * _FOLDS // len(examples)))):
        rest, held_out = np.flatnonzero(fold != number), np.flatnonzero(fold == number)
        if len(set(examples.fake[rest])) == 2:
            weight, idf = _fit(blocks, examples, rest)
            margins[held_out] = _tf_idf([block[held_out] for block in blocks], idf) @ weight
    classes = [~np.isnan(margins) & (examples.fake == fake) for fake in (False, True)]
    return sum(np.average(margins[rows], weights=examples.weights[rows]) / 2 for rows in classes if rows.any())


@torch.no_grad()
def fit_ngrams(network: RsbePlus, examples: Examples, settings: Settings) -> None:
    """Each term learns alone, and they are added. Trained together, this one would learn every label by heart first."""
    if not settings.ngram_weight:
        return
    examples = examples.take(np.random.default_rng(settings.seed).permutation(len(examples))[:MOST_ROWS])
    blocks = frequencies(examples.reviews, network.ngrams.words)
    weight, idf = _fit(blocks, examples, np.arange(len(examples)))
    network.ngrams.weight.copy_(torch.from_numpy(settings.ngram_weight * weight * idf))
    network.ngrams.squared_idf.copy_(torch.from_numpy(idf**2))
    network.ngrams.bias.fill_(-settings.ngram_weight * _midpoint(blocks, examples, settings.seed))
    for tensor in network.output.parameters():
        tensor.mul_(len(examples) / (len(examples) + _ROWS_FOR_HALF_SAY))
