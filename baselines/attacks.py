"""Attacks to plant in a table of `reviewer_id`, `product_id`, `rating` and `date`. Each row names its `attack`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

_LEAST_REVIEWS = 20  # of a product that is attacked
_RING_DAYS = 7  # in which a ring's accounts rate each product


class Planter:
    """It attacks each product once, on a day when that product is being reviewed."""

    def __init__(self, reviews: pd.DataFrame, seed: int, texts: Sequence[str] = ()) -> None:
        self._reviews, self._rng = reviews.dropna(subset=["product_id", "date"]), np.random.default_rng(seed)
        sizes = self._reviews.product_id.value_counts().sort_index()
        self._targets = list(self._rng.permutation(sizes.index[sizes >= _LEAST_REVIEWS].to_numpy()))
        self._texts = list(self._rng.permutation(np.array(texts, object)))
        self._rows: list[tuple[str, str, float, pd.Timestamp, str | None]] = []

    def _target(self) -> tuple[str, pd.Timestamp]:
        product = self._targets.pop()
        dates = self._reviews.date[self._reviews.product_id == product]
        return product, dates.iloc[self._rng.integers(len(dates))]

    def _add(self, attack: str, account: str, target: tuple[str, pd.Timestamp], rating: float, days: int) -> None:
        product, start = target
        self._rows.append((account, product, rating, start + pd.Timedelta(days=int(self._rng.integers(days))), attack))

    def burst(self, name: str, rating: float, size: int = 20, days: int = 5) -> None:
        target = self._target()
        for number in range(size):
            self._add(name, f"{name}/{number}", target, rating, days)

    def ring(self, name: str, accounts: int, products: int, missing: float = 0, days: int = _RING_DAYS) -> None:
        """Each account also has five to ten reviews of camouflage, drawn from the site's own."""
        targets = [self._target() for _ in range(products)]
        for number in range(accounts):
            for target in targets:
                if self._rng.random() >= missing:
                    self._add(name, f"{name}/{number}", target, 5, days)
            for row in self._reviews.sample(self._rng.integers(5, 11), random_state=self._rng).itertuples():
                self._rows.append((f"{name}/{number}", row.product_id, row.rating, row.date, None))

    def planted(self) -> pd.DataFrame:
        table = pd.DataFrame(self._rows, columns=["reviewer_id", "product_id", "rating", "date", "attack"])
        return table.assign(text=self._texts[: len(table)]) if self._texts else table
