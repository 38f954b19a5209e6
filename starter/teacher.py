"""RoBERTa (Liu et al. 2019, MIT licence), read at the level of our tokens."""

from collections.abc import Iterator
from functools import cache
from itertools import chain

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor, nn

from rsbe.arrays import Ints, offsets_of, runs_within
from rsbe.text.reviews import Reviews

NAME = "FacebookAI/roberta-base"
_LAYERS_READ = (4, 8)
_WIDTH = 768
STATE_SIZE = len(_LAYERS_READ) * _WIDTH
_START, _PADDING, _END = range(3)
_MOST_PIECES = 510
_PIECES_AT_ONCE = 1_500
_THEIR_NAMES = {
    "self_attn.out_proj": "attention.output.dense",
    "norm1": "attention.output.LayerNorm",
    "linear1": "intermediate.dense",
    "linear2": "output.dense",
    "norm2": "output.LayerNorm",
}


def _layer(weights: dict[str, Tensor], number: int) -> nn.Module:
    def theirs(name: str, kind: str) -> Tensor:
        return weights[f"encoder.layer.{number}.{name}.{kind}"]

    state: dict[str, Tensor] = {}
    for kind in ("weight", "bias"):
        state |= {f"{ours}.{kind}": theirs(name, kind) for ours, name in _THEIR_NAMES.items()}
        parts = [theirs(f"attention.self.{part}", kind) for part in ("query", "key", "value")]
        state[f"self_attn.in_proj_{kind}"] = torch.cat(parts)
    layer = nn.TransformerEncoderLayer(_WIDTH, 12, 4 * _WIDTH, activation="gelu", batch_first=True)
    layer.load_state_dict(state)
    return layer.eval().bfloat16()


class Teacher:
    def __init__(self) -> None:
        self._tokenizer = Tokenizer.from_file(hf_hub_download(NAME, "tokenizer.json")).compile()
        stored = load_file(hf_hub_download(NAME, "model.safetensors"))
        self._weights = {name.removeprefix("roberta."): weight for name, weight in stored.items()}
        self._layers = [_layer(self._weights, number) for number in range(max(_LAYERS_READ))]
        self._table = self._weights["embeddings.word_embeddings.weight"]
        self._pieces = cache(self._spell)

    def own_words(self) -> list[str]:
        """Its whole words, commonest first, in our lower case."""
        pieces = (self._tokenizer.decode([piece]) for piece in range(len(self._table)))
        return list(dict.fromkeys(piece[1:].lower() for piece in pieces if piece.startswith(" ")))

    def _spell(self, word: str, opens_sentence: bool = False) -> list[int]:
        """Our tokens have lost their capitals and spaces, which the teacher expects."""
        if word in set(".,!?;:)%"):
            spellings = [word]
        elif opens_sentence or word.partition("'")[0] == "i":
            spellings = [f" {word.capitalize()}"]
        else:
            spellings = [f" {word}", f" {word.capitalize()}", f" {word.upper()}"]
        return min((list(self._tokenizer.encode(each, add_special_tokens=False).ids) for each in spellings), key=len)

    def vectors(self, words: list[str]) -> Tensor:
        """[words, 768]: the mean input embedding of each word's pieces."""
        return torch.stack([self._table[self._pieces(word)].mean(dim=0) for word in words])

    @torch.no_grad()
    def states(self, words: list[str], reviews: Reviews) -> Iterator[tuple[int, Tensor]]:
        """Each review's row and its [tokens, STATE_SIZE] states, shortest first. A long review loses its end."""
        spelt = []
        for ids in np.split(reviews.ids, offsets_of(reviews.lengths)[1:-1]):
            tokens = [words[each] for each in ids]
            pieces = [self._pieces(word, before in ".!?") for before, word in zip([".", *tokens], tokens, strict=False)]
            spelt.append(pieces[: np.searchsorted(np.cumsum(list(map(len, pieces))), _MOST_PIECES, "right")])
        sizes: Ints = np.array([sum(map(len, pieces)) for pieces in spelt])
        order = np.argsort(sizes, kind="stable")
        for run in runs_within(sizes[order], _PIECES_AT_ONCE):
            rows = order[run].tolist()
            batch = [torch.tensor([_START, *chain(*spelt[row]), _END]) for row in rows]
            encoded = self._encode(nn.utils.rnn.pad_sequence(batch, batch_first=True, padding_value=_PADDING))
            for row, states in zip(rows, encoded, strict=True):
                counts = torch.tensor(list(map(len, spelt[row])))
                yield row, torch.segment_reduce(states[1 : 1 + sizes[row]].float(), "mean", lengths=counts)

    def _encode(self, pieces: Tensor) -> Tensor:
        def weight(name: str) -> Tensor:
            return self._weights[f"embeddings.{name}"]

        places = weight("position_embeddings.weight")[_PADDING + 1 :][: pieces.shape[1]]
        x = self._table[pieces] + places + weight("token_type_embeddings.weight")
        x = nn.functional.layer_norm(x, [_WIDTH], weight("LayerNorm.weight"), weight("LayerNorm.bias")).bfloat16()
        read = []
        for number, layer in enumerate(self._layers, 1):
            x = layer(x, src_key_padding_mask=pieces == _PADDING)
            if number in _LAYERS_READ:
                read.append(x)
        return torch.cat(read, dim=2)
