"""An honest site, and attacks on it."""

import numpy as np
import pandas as pd

from baselines.attacks import Planter
from tests.conftest import make_reviews

COPIED = "We had a very small room with parking in the block and the staff of the hotel was in the elevator for our {}."
REWARD = "We had the room for free in exchange for an honest review."
SPAM = "The room was small. WhatsApp me on +44 7911 123456 for a very small bed."


def honest_site(rows=4_000, seed=0, texts=True):
    """Eighty products of unequal popularity, over two years. Half of the reviews are by regulars."""
    rng = np.random.default_rng(seed)
    popularity = rng.gamma(3, size=80)
    accounts = np.where(rng.random(rows) < 0.5, rng.integers(rows // 12, size=rows), rows + np.arange(rows))
    table = pd.DataFrame(
        {
            "reviewer_id": [f"u{number}" for number in accounts],
            "product_id": [f"p{number}" for number in rng.choice(80, rows, p=popularity / popularity.sum())],
            "rating": rng.choice([1.0, 2, 3, 4, 5], rows, p=[0.08, 0.07, 0.15, 0.3, 0.4]),
            "date": pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(730, size=rows), "D"),
        }
    )
    return table.assign(text=honest_texts(rows, seed)) if texts else table


def honest_texts(count, seed):
    return list(make_reviews(2 * count, seed + 100).text[1::2])


def attacked_site(rows=4_000):
    """One attack of each kind, which `attack` names."""
    site = honest_site(rows)
    planter = Planter(site, 0, honest_texts(400, 1))
    planter.ring("ring", 15, 6, missing=0.2)
    planter.burst("up", 5)
    planter.burst("down", 1)
    planted = planter.planted()
    planted.loc[planted.attack == "down", "text"] = None
    fakes = make_reviews(200, 7).text[::2]
    fakes = fakes[fakes.str.count("amazing|luxury|perfect|husband|vacation") >= 8]
    others = [
        *(
            ("copies", f"copier{n}", f"p{n}", COPIED.format(word))
            for n, word in enumerate("stay night bed room we it".split())
        ),
        *(("text", "writer", f"p{10 + n}", text) for n, text in enumerate(fakes[:12])),
        ("reward", "guest1", "p30", REWARD),
        *(("spam", f"spammer{n}", f"p{40 + n}", SPAM) for n in range(2)),
    ]
    others = pd.DataFrame(others, columns=["attack", "reviewer_id", "product_id", "text"]).assign(rating=4.0)
    others["date"] = pd.Timestamp("2023-02-01") + pd.to_timedelta(20 * others.index, "D")
    table = pd.concat([site, planted, others], ignore_index=True).sample(frac=1, random_state=0, ignore_index=True)
    return table.assign(review_id=[f"r{number}" for number in table.index], seller=table.product_id.str[-1])
