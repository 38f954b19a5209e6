"""Ratings, as people write them, and the scale that a column's are on."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

# An error such as #DIV/0!, or the date that it made of 4/5.
_SPOILT_BY_A_SPREADSHEET = r"#\D|Err:|\d+[-/]\d+[-/]\d|\d+-[A-Z][a-z]{2}$"
_NUMBER = r"-?\d{1,3}(?:[.,]\d+)?"
_WORDS = {word: float(number) for number, word in enumerate("zero one two three four five".split())}
_VERDICTS = {
    **dict.fromkeys(["true", "yes", "recommended", "positive", "up"], 1.0),
    **dict.fromkeys(["false", "no", "not recommended", "negative", "down"], 0.0),
}
_TOPS = (1, 5, 10, 20, 50, 100)
_MOST_STRAYS = 0.02  # of a column's ratings may lie above its scale, as typing errors
_UNRATED_ZEROS = 10  # On a scale of ten or more, zeros mean "no rating" when they are this many times the ones.


def read_rating(text: str) -> tuple[float, float | None] | None:
    """The value of 4, 4,5, 8/10, 80%, `4.0 out of 5 stars`, `Four stars` or a row of stars, and any scale it states."""
    if re.match(_SPOILT_BY_A_SPREADSHEET, text):
        return None
    half = 0.5 * ("½" in text)
    if (stars := len(re.findall("[★⭐🌟]", text))) > 1 or "☆" in text:
        return stars + half, None
    if numbers := [float(number.replace(",", ".")) for number in re.findall(_NUMBER, text)]:
        if re.search("のうち|점? 중 |만점|üzerinden", text):  # These languages put the scale first.
            return numbers[-1] + half, numbers[0]
        states_scale = len(numbers) > 1 and numbers[1] in _TOPS and re.search(r"[\d½]\s*(/|[^\W\d][\w ]*\s)\s*\d", text)
        return numbers[0] + half, numbers[1] if states_scale else 100 if "%" in text else None
    if stars := stars or text.count("*"):
        return stars + half, None
    if text.lower() in _VERDICTS:
        return _VERDICTS[text.lower()], 1
    return next(((_WORDS[word], None) for word in re.findall("[a-z]+", text.lower()) if word in _WORDS), None)


@dataclass(frozen=True)
class Scale:
    """The lowest and highest rating that a site allows."""

    bottom: float = 1
    top: float = 5

    def as_stars(self, rating: pl.Expr) -> pl.Expr:
        """From 1 to 5, whatever the scale."""
        return (1 + 4 * (rating - self.bottom) / (self.top - self.bottom)).clip(1, 5)


def read_ratings(counts: Mapping[str, int]) -> tuple[dict[str, float | None], Scale]:
    """Each readable text's rating on the column's commonest scale, or None where it stands for no rating."""
    found = {text: rating for text in counts if (rating := read_rating(text))}
    bare: Counter[float] = Counter()
    for text, (value, stated) in found.items():
        bare[value] += 0 if stated else counts[text]
    fits = (top for top in _TOPS if sum(bare[value] for value in bare if value > top) <= _MOST_STRAYS * bare.total())
    bare_top = next(fits, _TOPS[-1])
    if bare_top == 1 and all(value == 1 for value in +bare):  # All one star, and not all thumbs up.
        bare_top = 5
    tops: Counter[float] = Counter()
    for text, (_, stated) in found.items():
        tops[stated or bare_top] += counts[text]
    top = max(sorted(tops), key=tops.__getitem__, default=5)
    zero_is_unrated = bare_top == 5 or (bare_top > 5 and bare[0] > _UNRATED_ZEROS * bare[1])
    lowest = -1 if bare_top == 1 else 0  # Thumbs down is 0 or -1.
    ratings: dict[str, float | None] = {}
    for text, (value, stated) in found.items():
        if not stated and (value == -1 != lowest or (value == 0 and zero_is_unrated)):
            ratings[text] = None
        elif lowest <= value <= (stated or bare_top):
            ratings[text] = value * top / (stated or bare_top)
    return ratings, Scale(-1 if bare[-1] else 0, 1) if top == 1 else Scale(top / 5 if top in (5, 50) else 1, top)
