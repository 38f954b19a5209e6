"""python -m starter.check: measure the starter on reviews that played no part in it, and put that on its card."""

import argparse
import re
import string
from collections.abc import Callable

import numpy as np
import pandas as pd

from rsbe.model.folder import STARTER, Model
from rsbe.scoring.scorer import Scorer
from starter import sources
from starter.card import flag_table, keep_table, markdown, with_starter_card

_DISGUISED_PER_SOURCE = 300
_LOOKALIKES = str.maketrans("aceopxyiABEHKMOPT", "асеοрхуіΑВЕНКМОРТ")


def disguises(genuine: list[str]) -> dict[str, Callable[[str], str]]:
    """What a seller might do to a fake, by name."""
    rng = np.random.default_rng(0)

    def gibberish() -> str:
        return "".join(rng.choice(list(string.ascii_lowercase), rng.integers(3, 10)))

    def typo(word: re.Match[str]) -> str:
        letters, at = word[0], rng.integers(len(word[0]) - 1)
        swapped, dropped, doubled = letters[at + 1] + letters[at], letters[at], letters[at] + letters[at : at + 2]
        return (
            letters[:at] + str(rng.choice([swapped, dropped, doubled])) + letters[at + 2 :]
            if rng.random() < 0.05
            else letters
        )

    return {
        "Look-alike letters": lambda text: text.translate(_LOOKALIKES),
        "As much gibberish again": lambda text: " ".join([text, *(gibberish() for _ in text.split())]),
        "A typo in one word of twenty": lambda text: re.sub(r"[A-Za-z]{2,}", typo, text),
        "Other final punctuation": lambda text: text.rstrip(".!? ") + str(rng.choice(["", " ...", "!!!", "?"])),
        "A genuine review appended": lambda text: f"{text} {genuine[rng.integers(len(genuine))]}",
    }


def _robustness(scorer: Scorer, reviews: pd.DataFrame) -> str:
    fakes = reviews[reviews.fake].sample(frac=1, random_state=0).groupby("source").head(_DISGUISED_PER_SOURCE)
    flagged = fakes.text[fakes.flagged.fillna(False)]
    genuine = list(reviews.text[~reviews.fake & reviews.flagged.notna() & (reviews.source != "ordinary")])
    rows = [
        [name, f"{scorer.score(list(map(disguise, flagged))).flagged.fillna(False).mean():.1%}"]
        for name, disguise in disguises(genuine).items()
    ]
    return markdown([f"Done to {len(flagged):,} flagged fakes", "Still flagged"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", action="store_true", help="also measure other detectors, which needs transformers")
    with_peers = parser.parse_args().peers
    model, reviews = Model.load(), sources.for_measuring()
    scorer = Scorer(model)
    reviews = reviews.join(scorer.score(list(reviews.text))).assign(words=reviews.text.str.split().str.len())
    outside = reviews[reviews.source != "ordinary"]
    tables = (
        flag_table("Fakes, by source", outside[outside.fake], "source"),
        flag_table("Genuine reviews, by site", outside[~outside.fake], "site"),
        flag_table("Ordinary reviews, by source", reviews[reviews.source == "ordinary"], "site"),
        _robustness(scorer, reviews),
    )
    keep_table("outside", "\n".join(tables))
    if with_peers:
        from starter.peers import compare

        keep_table("peers", compare(model, outside))
    with_starter_card(model).save(STARTER, overwrite=True)


if __name__ == "__main__":
    sources.run(main)
