"""python -m starter.build: rebuild the starter model. With `check`, leave each site out of its recipe in turn."""

import argparse
import logging
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from rsbe.config import make_settings
from rsbe.errors import RsbeError
from rsbe.scoring.model import STARTER, Model
from rsbe.scoring.scorer import Scorer
from rsbe.training.labels import Labelled
from rsbe.training.train import train_model
from starter import sources

_HERE = Path(__file__).parent
_RECIPE = _HERE.parent / "conf" / "starter.yaml"
_FAKES_HELD_OUT = 0.1


def _train(reviews: pd.DataFrame) -> Model:
    return train_model(Labelled(list(reviews.text), reviews.fake.to_numpy(bool)), make_settings(_RECIPE))


def build(reviews: pd.DataFrame) -> None:
    model = _train(reviews)
    card = f"{model.card}\n{(_HERE / 'card.md').read_text(encoding='utf-8')}"
    replace(model, card=card).save(STARTER, overwrite=True)
    print(card)


def leave_out(reviews: pd.DataFrame, site: str) -> str:
    """The site's fakes are left out with it. So is a tenth of the other fakes, to measure recall on."""
    unseen = reviews.site == site
    held_out = reviews.fake & ~unseen & (np.random.default_rng(0).random(len(reviews)) < _FAKES_HELD_OUT)
    scorer = Scorer(_train(reviews[~unseen & ~held_out]))

    def flagged(rows: pd.Series) -> pd.Series:
        return scorer.score(list(reviews.text[rows])).flagged

    genuine, own_fakes = flagged(unseen & ~reviews.fake).dropna(), flagged(unseen & reviews.fake)
    own = f"{own_fakes.fillna(False).mean():.1%}" if len(own_fakes) else "none"
    return (
        f"| {site} | {len(genuine):,} | {genuine.mean():.1%} | {flagged(held_out).fillna(False).mean():.1%} | {own} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", nargs="?", choices=["check"])
    parser.add_argument("sites", nargs="*")
    arguments = parser.parse_args()
    reviews = sources.load()
    if not arguments.action:
        logging.basicConfig(level=logging.INFO, format="%(message)s")
        build(reviews)
        return
    print("| Site left out | Its genuine reviews scored | Flagged | Held-out fakes caught | Its own fakes caught |")
    print("|---|---|---|---|---|")
    for site in arguments.sites or sorted(set(reviews.site)):
        print(leave_out(reviews, site), flush=True)


if __name__ == "__main__":
    try:
        main()
    except RsbeError as error:
        sys.exit(str(error))
