"""The starter's card, and the tables of flags that go into it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from jinja2 import Environment, FileSystemLoader

from rsbe.model.card import with_card
from rsbe.model.folder import Model

MEASURED = Path(__file__).with_name("measured")
BANDS = {"5-10 words": 10, "11-20": 20, "21-50": 50, "51-100": 100, "Over 100": np.inf}
_LEAST_IN_A_CELL = 100


def bands_of(words: pd.Series) -> pd.Series:
    return pd.cut(words, [0, *BANDS.values()], labels=list(BANDS))


def markdown(header: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(cells)} |\n" for cells in (header, ["---"] * len(header), *rows))


def flag_table(heading: str, reviews: pd.DataFrame, by: str) -> str:
    """The share flagged in each group, and in each band of length. An unscored fake is a miss."""
    reviews = reviews.assign(flagged=reviews.flagged.astype(float).mask(reviews.fake & reviews.flagged.isna(), 0))
    reviews, rows = reviews.dropna(subset="flagged"), []
    for name, group in [*reviews.groupby(by), ("All", reviews)]:
        bands = group.flagged.groupby(bands_of(group.words), observed=False).agg(["mean", "size"]).to_numpy()
        cells = [f"{share:.1%}" if count >= _LEAST_IN_A_CELL else "" for share, count in bands]
        rows.append([str(name), f"{len(group):,}", f"{group.flagged.mean():.1%}", *cells])
    rows.append(["Mean of the rows", "", f"{reviews.groupby(by).flagged.mean().mean():.1%}", *[""] * len(BANDS)])
    return markdown([heading, "Reviews", "Flagged", *BANDS], rows)


def keep_table(name: str, table: str) -> None:
    MEASURED.mkdir(exist_ok=True)
    (MEASURED / f"{name}.md").write_text(table, encoding="utf-8")
    print(table)


def with_starter_card(model: Model) -> Model:
    pages = Environment(loader=FileSystemLoader(Path(__file__).parent), keep_trailing_newline=True)
    return with_card(replace(model, card=pages.get_template("card.md").render()))
