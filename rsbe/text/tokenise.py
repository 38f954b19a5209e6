"""The one tokeniser. Model folders depend on these rules."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from rsbe.arrays import Flags, Ints, offsets_of, positions_of
from rsbe.text import TEXT_RULES
from rsbe.text.normalise import normalise
from rsbe.text.reviews import Reviews
from rsbe.text.sentences import three_parts

MAX_TOKENS = 4_096
MIN_WORDS = 5

# A character of these scripts is a token. Korean has spaces, but its words are too many to list.
BY_CHARACTER = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー]"
_NUMBER = r"\pN+(?:[.,:]\pN+)*"
_WORD = rf"[\pL--{BY_CHARACTER}][\pL\pM--{BY_CHARACTER}]*(?:'[a-z]+)?"
TOKEN = rf"{_NUMBER}|{_WORD}|\S\pM*"
# A mix of letters and digits, such as a8f3k2, but not 2nd or mp3. In pieces, such gibberish would be known tokens.
_CODE = r"[a-z0-9]*(?:[a-z][0-9]+[a-z]|[0-9][a-z]+[0-9]|[a-z]{3}[0-9]|[0-9][a-z]{3})[a-z0-9]*"
WORD_START = r"[\pL\pN]"


@dataclass(frozen=True)
class Tokenised:
    """Texts as tokens, before any model's vocabulary is applied."""

    tokens: pl.Series  # each distinct token once
    reviews: Reviews  # its ids are positions in `tokens`
    blank: Flags
    truncated: Flags

    @staticmethod
    def of(tokens: pl.Series, reviews: Reviews) -> "Tokenised":
        return Tokenised(tokens, reviews, reviews.lengths == 0, reviews.lengths > MAX_TOKENS)

    def count(self, wanted: Flags) -> Ints:
        """How many tokens of each review are among the wanted distinct tokens."""
        return self.reviews.count(wanted[self.reviews.ids])

    def starting_with(self, pattern: str) -> Flags:
        return self.tokens.str.contains(f"^{pattern}").to_numpy()

    @property
    def too_short(self) -> Flags:
        return self.count(self.starting_with(WORD_START)) < MIN_WORDS

    @property
    def token_hashes(self) -> Ints:
        """Equal for equal tokens, in whichever batch they are."""
        return self.tokens.hash(0).to_numpy().view(np.int64)

    def take(self, rows: Ints) -> "Tokenised":
        return Tokenised(self.tokens, self.reviews.take(rows), self.blank[rows], self.truncated[rows])


def split(
    texts: Iterable[str | None], cut: Callable[[str], tuple[str, str, str]] = three_parts, rules: int = TEXT_RULES
) -> pl.Series:
    """Three normalised strings for each text: its first sentence, middle and last sentence."""
    return pl.Series([part for text in normalise(texts, rules).to_list() for part in cut(text)], dtype=pl.String)


def tokenise(texts: Iterable[str | None], rules: int = TEXT_RULES, whole: bool = False) -> Tokenised:
    """A text of more than MAX_TOKENS loses its middle, unless it is wanted `whole`."""
    return tokenise_parts(split(texts, rules=rules), rules, whole)


def tokenise_parts(parts: pl.Series, rules: int = TEXT_RULES, whole: bool = False) -> Tokenised:
    pattern = f"{_CODE}|{TOKEN}" if rules > 1 else TOKEN
    # No token holds a space, so the costly pattern need only see each distinct stretch between spaces once.
    stretches, in_part = _coded(pc.split_pattern(parts.str.to_lowercase().to_arrow(), " "))
    tokens, in_stretch = _coded(pl.Series(stretches.dictionary).str.extract_all(pattern).to_arrow())
    numbers = stretches.indices.to_numpy()
    counts = in_stretch[numbers]
    ids = tokens.indices.to_numpy()[positions_of(offsets_of(in_stretch)[numbers], counts)]
    reviews = Reviews(ids, np.diff(offsets_of(counts)[offsets_of(in_part)]).reshape(-1, 3))
    texts = Tokenised.of(pl.Series(tokens.dictionary), reviews)
    return texts if whole else replace(texts, reviews=keep_ends(reviews))


def _coded(lists: pa.Array) -> tuple[pa.DictionaryArray, Ints]:
    """The lists' strings, one after another, and how many each list has."""
    return pc.dictionary_encode(lists.flatten()), pc.list_value_length(lists).to_numpy().astype(np.int64)


def is_token(words: list[str]) -> Flags:
    """Which of the words the tokeniser could give."""
    series = pl.Series(words, dtype=pl.String)
    return (series.str.contains(f"^(?:{TOKEN})$") & (series == series.str.to_lowercase())).to_numpy()


def keep_ends(reviews: Reviews) -> Reviews:
    """At most MAX_TOKENS of each review."""
    lengths = reviews.lengths
    excess = np.maximum(lengths - MAX_TOKENS, 0)
    if not excess.any():
        return reviews
    kept = np.ones(len(reviews.ids), bool)
    kept[positions_of(np.cumsum(lengths) - lengths + MAX_TOKENS // 2, excess)] = False
    return reviews.keep_tokens(kept)
