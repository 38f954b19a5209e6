"""RSBE as published. Numbers in brackets are the paper's equations; docs/models.md lists our readings of it."""

import torch
from torch import Tensor, nn

from rsbe.config import NetworkConfig
from rsbe.networks.recurrent import Cell, Recurrent
from rsbe.networks.sequences import Sequences, Words
from rsbe.text.reviews import Reviews

PARTS = 3


class BiLstm(nn.Module):
    def __init__(self, network: NetworkConfig) -> None:
        super().__init__()
        self.directions = nn.ModuleList(
            Recurrent(Cell.LSTM, network.embedding_size, network.hidden_size, network.recurrent_dropout, reverse)
            for reverse in (False, True)
        )

    def forward(self, words: Sequences) -> Tensor:
        """[batch, d_m]: the last state of each direction, (7)-(9)."""
        return torch.cat([direction(words) for direction in self.directions], dim=1)


def positional_encoding(width: int) -> Tensor:
    """[3, d_m], (13) and (14)."""
    angles = torch.arange(PARTS)[:, None] / 10_000 ** (torch.arange(0, width, 2) / width)
    return torch.stack([angles.sin(), angles.cos()], dim=2).flatten(1)


class Rsbe(nn.Module):
    positions: Tensor

    def __init__(self, network: NetworkConfig) -> None:
        super().__init__()
        width = 2 * network.hidden_size  # d_m
        self.words = Words(network.vocabulary_size, network.embedding_size)
        self.part_encoders = nn.ModuleList(BiLstm(network) for _ in range(PARTS))
        self.whole_encoder = BiLstm(network)
        self.adapt = nn.Linear(width, PARTS, bias=False)  # W of (10)
        self.adapt_bias = nn.Parameter(torch.zeros(PARTS, PARTS))
        self.register_buffer("positions", positional_encoding(width), persistent=False)
        self.query = nn.Linear(width, PARTS)  # W_q and b of (15)
        self.key = nn.Linear(width, 1, bias=False)  # W_z of (15)
        self.dense = nn.Linear(width, network.dense_size)
        self.output = nn.Linear(network.dense_size, 2)
        self.dropout = nn.Dropout(network.dropout)

    def attend(self, reviews: Reviews) -> tuple[Tensor, Tensor, Tensor]:
        """O, [batch, d_m]; the self-attention weights, [batch, 3, 3]; the attention weights, [batch, 3]."""
        parts = [encoder(self.words(*reviews.part(index))) for index, encoder in enumerate(self.part_encoders)]
        s = self.dropout(torch.stack(parts, dim=1))  # [batch, 3, d_m]
        s_c = self.dropout(self.whole_encoder(self.words(reviews.ids, reviews.lengths)))  # [batch, d_m]

        self_attention = (self.adapt(s).transpose(1, 2) + self.adapt_bias).tanh().softmax(dim=2)  # (10)-(12)
        z = self.dropout(self_attention @ s) + self.positions  # [batch, 3, d_m]

        attention = (self.query(s_c) + self.key(z).squeeze(2)).tanh().softmax(dim=1)  # (15)-(17)
        o = (attention[:, :, None] * z).sum(dim=1)  # (18)
        return self.dropout(o), self_attention, attention

    def attention(self, reviews: Reviews) -> Tensor:
        """[batch, 3]: how much of O comes from each part, through both attentions."""
        _, self_attention, attention = self.attend(reviews)
        return (attention[:, None] @ self_attention).squeeze(1)

    def forward(self, reviews: Reviews) -> Tensor:
        """[batch]: the log-odds of a fake, whose sigmoid is (20)."""
        o, _, _ = self.attend(reviews)
        y: Tensor = self.output(self.dropout(self.dense(o).tanh()))  # (19), with Table 6's layer
        return y[:, 1] - y[:, 0]
