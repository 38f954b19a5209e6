"""python -m baselines.planted: plant known fakes among real reviews, and see whether each feature finds them."""

import logging
import sys

import numpy as np
import pandas as pd

import rsbe
from baselines import corpora
from baselines.experiments import five_folds
from rsbe.text.sentences import sentence_spans

_FAKES_IN_THE_FILE = 0.08
_BURST = 12


def _sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def planted_sentence(detector: rsbe.Detector, test: pd.DataFrame) -> str:
    """Any whole sentence of a fake, at any place in a real review of three sentences or more."""
    rng = np.random.default_rng(0)
    pool = [each for text in test.text[test.fake] for each in _sentences(text) if each.endswith((".", "!"))]
    texts, middles, chances = [], [], []
    for own in map(_sentences, test.text[~test.fake]):
        if len(own) >= 3:
            place, sentence = rng.integers(len(own)), pool[rng.integers(len(pool))]
            texts.append(" ".join([*own[:place], sentence, *own[place:]]))
            middles.append(len(" ".join([*own[:place], sentence])) - len(sentence) // 2)
            chances.append(1 / (len(own) + 1))
    found = zip(detector.explain(texts).evidence, middles, strict=True)
    first = np.mean(
        [bool(evidence) and evidence[0]["start"] <= middle < evidence[0]["end"] for evidence, middle in found]
    )
    return f"first in {first:.1%} of {len(texts)} reviews, against {np.mean(chances):.1%} by chance"


def adapting(detector: rsbe.Detector, genuine: pd.Series, fakes: pd.Series) -> str:
    """Half of each class makes the unlabelled file, and the other half the test."""
    clean = list(genuine[::2][:5_000])
    planted = clean + list(
        fakes[::2].sample(
            round(len(clean) * _FAKES_IN_THE_FILE / (1 - _FAKES_IN_THE_FILE)), replace=False, random_state=0
        )
    )
    cells = []
    for file in (None, clean, planted):
        try:
            each = detector.adapt(file) if file else detector
        except rsbe.RsbeError:
            cells.append("refused")
            continue
        alarms = each.predict(genuine[1::2][:5_000]).flagged.dropna().mean()
        cells.append(f"{alarms:.1%}, {each.predict(fakes[1::2]).flagged.fillna(False).mean():.1%}")
    return " | ".join(cells)


def burst_rank(detector: rsbe.Detector, reviews: pd.DataFrame, fakes: pd.Series) -> str:
    """The fakes go, within five days, to a product of 50 to 100 reviews."""
    sizes = reviews.dropna(subset="date").product_id.value_counts()
    product = sizes[sizes.between(50, 100)].index[0]
    day = reviews.date[reviews.product_id == product].dropna().sort_values().iloc[25]
    burst = pd.DataFrame({"text": list(fakes[:_BURST]), "product_id": product, "rating": 5.0})
    burst = burst.assign(
        reviewer_id=burst.index.map(str), date=[day + pd.Timedelta(days=row % 5) for row in burst.index]
    )
    table = pd.concat([reviews[list(burst)], burst], ignore_index=True)
    ranked = detector.roll_up(table)
    rank = ranked.index[ranked["product"] == product][0]
    others = ranked.suspicion.drop(rank).max()
    return f"rank {rank + 1} of {len(ranked):,}, suspicion {ranked.suspicion[rank]:.1f} to {others:.1f}"


def main() -> None:
    logging.getLogger("rsbe").setLevel(logging.WARNING)
    folder, paid = corpora.data_folder(), corpora.three_domains()
    if not (folder / "unlabelled").exists():
        sys.exit("Set RSBE_DATA to a folder laid out as docs/starter.md describes.")
    ordinary = pd.read_parquet(folder / "unlabelled" / "reviews.parquet")
    amazon = pd.read_parquet(folder / "labelled" / "amazon_generated.parquet").sample(frac=1, random_state=0)
    amazon = amazon[amazon.writer != "gpt-2"].assign(fake=lambda table: table.label == "CG")
    splits = {"paid writers": five_folds(paid[(paid.domain == "hotel") & ~paid.expert], 0)[0]}
    splits["language models"] = amazon[:3_000], amazon[3_000:9_000]
    models = {name: rsbe.train(training, "fake", True, bfloat16=True) for name, (training, _) in splits.items()}
    unseen = {name: test.text[test.fake] for name, (_, test) in splits.items()}
    for name, (_, test) in splits.items():
        print(f"A sentence by {name}: {planted_sentence(models[name], test[:1_000])}.")
        print(f"A burst by {name}: {burst_rank(models[name], ordinary, unseen[name])}.")
    print("\n| Trained on | Adapted to | Before: false alarms, recall | A clean file | 8% fakes |\n" + "|---" * 5 + "|")
    distinct = ordinary.dropna(subset="text").drop_duplicates("text").sample(frac=1, random_state=0)
    for site in ("yelp", "clothing", "google-play", "amazon2018-magazine_subscriptions"):
        for name, fakes in {**unseen, "paid writers": paid.text[paid.fake & (paid.domain != "hotel")]}.items():
            genuine = distinct.text[distinct.source == site][:6_000]
            print(
                f"| {name} | {site} | {adapting(models[name], genuine, fakes.sample(frac=1, random_state=0))} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
