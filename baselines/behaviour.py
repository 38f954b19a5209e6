"""python -m baselines.behaviour [risk | attacks]: `investigate` on labelled review graphs, and on planted attacks."""

import logging
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

import rsbe
from baselines.attacks import Planter
from baselines.corpora import data_folder
from baselines.fraudar import dense_blocks
from rsbe.cli import run
from rsbe.evaluation.metrics import top_precision

_FILES = {
    "YelpChi": "behaviour/yelp_chi",
    "YelpNYC": "behaviour/yelp_nyc",
    "Amazon colluders": "behaviour/amazon_cn_collusive",
    "Ciao": "behaviour/ciao_dvd",
    "Ordinary reviews": "unlabelled/reviews",
}
_SPLITS = 3
_SEEDS, _ATTACKS_OF_A_KIND = range(100, 104), 5
_RINGS = {
    "15 on 6": (15, 6, 0.2, 7),
    "5 on 4": (5, 4, 0, 7),
    "15 on 6, over 90 days": (15, 6, 0.2, 90),
    "3 on 4": (3, 4, 0, 7),
}
_BURSTS = {"20 up": (5, 20, 5), "20 down": (1, 20, 5), "10 up in 3 days": (5, 10, 3), "20 up in 60 days": (5, 20, 60)}
_FRAUDAR_BLOCKS = 10


def graph(name: str) -> pd.DataFrame:
    table = pd.read_parquet(data_folder() / f"{_FILES[name]}.parquet").drop(
        columns=["review_id", "source"], errors="ignore"
    )
    for column in ("product_id", "reviewer_id"):
        table[column] = table[column].astype(str).where(table[column].notna())
    return table.assign(date=pd.to_datetime(table.date)) if "date" in table else table


def _plain_boosting(table: pd.DataFrame, labelled: pd.Series) -> np.ndarray:
    """What an afternoon gives: scikit-learn's defaults on a few counts and means."""
    days = (table.date - table.date.min()).dt.days if "date" in table else table.rating * 0
    features = {"rating": table.rating, "day": days}
    for role in ("reviewer_id", "product_id"):
        features |= {
            f"{role} {how}": table.rating.groupby(table[role]).transform(how) for how in ("size", "mean", "std")
        }
        features |= {f"{role} since {how}": days - days.groupby(table[role]).transform(how) for how in ("min", "max")}
    matrix = pd.DataFrame(features)
    model = HistGradientBoostingClassifier(random_state=0).fit(matrix[labelled], table.label[labelled] == "fake")
    return np.asarray(model.predict_proba(matrix)[:, 1])


def _learnt_risk(table: pd.DataFrame, labelled: pd.Series) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        table.assign(label=table.label.where(labelled)).to_parquet(source := Path(folder, "reviews.parquet"))
        run(["train", "--behaviour", "--input", str(source), "--output", f"{folder}/model"])
        return np.asarray(rsbe.load(f"{folder}/model").investigate(table.drop(columns="label")).reviews.risk)


def risk_table() -> pd.DataFrame:
    cells = {}
    for name in ("YelpChi", "YelpNYC", "Amazon colluders"):
        table, runs = graph(name), []
        fake, reviewers = (table.label == "fake").to_numpy(), np.sort(table.reviewer_id.unique())
        everyone = np.ones(len(table), bool)
        runs.append(
            ("Fewest reviews first", -table.groupby("reviewer_id").rating.transform("size").to_numpy(), everyone)
        )
        runs.append(
            ("No labels", rsbe.load().investigate(table.drop(columns="label")).reviews.risk.to_numpy(), everyone)
        )
        for seed in range(_SPLITS):
            rng = np.random.default_rng(100 + seed)
            labelled = table.reviewer_id.isin(rng.choice(reviewers, int(0.7 * len(reviewers)), replace=False))
            runs.append(("Plain boosting, 70% labelled", _plain_boosting(table, labelled), ~labelled))
            runs.append(("70% of reviewers labelled", _learnt_risk(table, labelled), ~labelled))
            few = labelled & (rng.random(len(table)) < 300 / labelled.sum())
            runs.append(("About 300 labels", _learnt_risk(table, few), ~labelled))
            runs.append(("No labels, on those test reviews", runs[1][1], ~labelled))
        measured = pd.DataFrame(
            (way, roc_auc_score(fake[rows], risk[rows]), top_precision(fake[rows], risk[rows], np.ones(rows.sum())))
            for way, risk, rows in runs
        )
        cells[name] = measured.groupby(0, sort=False).mean().apply(lambda row: f"{row[1]:.3f}, {row[2]:.1%}", axis=1)
    return pd.DataFrame(cells)


def _accused(table: pd.DataFrame) -> pd.DataFrame:
    """The reviews, with the `kind` of each one's case."""
    found = rsbe.load().investigate(table)
    return found.reviews.assign(kind=found.reviews.case_id.map(found.cases.set_index("case_id").kind))


def _false_alarms(table: pd.DataFrame, kinds: list[str]) -> str:
    accused, sizes = _accused(table).query("kind in @kinds"), table.product_id.value_counts()
    products = sizes.index[sizes >= 20].isin(accused.product_id).mean()
    hidden = f" ({(accused.label == 'fake').mean():.0%} hidden by Yelp)" if "label" in table and len(accused) else ""
    return f"{products:.2%}, {accused.reviewer_id.nunique() / table.reviewer_id.nunique():.2%}{hidden}"


def _planted(table: pd.DataFrame, seed: int, with_fraudar: bool) -> list[tuple[str, float]]:
    """For each attack, the share of its accounts in one case that is mostly that attack's, or whether a burst is."""
    spare = table.text.dropna().drop_duplicates() if "text" in table else pd.Series()
    # Their own words in another order: ordinary texts that copy nobody's.
    planter = Planter(
        table, seed, [" ".join(text.split()[::-1]) for text in spare[spare.str.len().between(60, 400)][:6_000]]
    )
    for number in range(_ATTACKS_OF_A_KIND):
        for name, ring in _RINGS.items():
            planter.ring(f"Rings: {name}#{number}", *ring)
        for name, (rating, size, days) in _BURSTS.items():
            planter.burst(f"Bursts: {name}#{number}", rating, size, days)
    reviews = _accused(pd.concat([table, planter.planted()], ignore_index=True))
    blocks = dense_blocks(reviews, _FRAUDAR_BLOCKS) if with_fraudar else []
    found = []
    for attack, rows in reviews.dropna(subset="attack").groupby("attack"):
        name, accounts = str(attack).partition("#")[0], set(rows.reviewer_id)
        own = rows[rows.case_id.isin(rows.case_id.mode()[:1])]
        is_its_own = len(own) and reviews.attack[reviews.case_id == own.case_id.iloc[0]].dropna().eq(attack).all()
        share = own.reviewer_id.nunique() / len(accounts) if is_its_own else 0
        found.append((name, share if name.startswith("Rings") else float(share > 0.5)))
        if blocks and name.startswith("Rings") and "," not in name and "3" not in name:
            small = set().union(*(block for block in blocks if len(block) <= 0.01 * table.reviewer_id.nunique()))
            found.append((f"FRAUDAR, {name}", len(accounts & small) / len(accounts)))
    return found


def attack_table() -> pd.DataFrame:
    columns = {}
    for name in ("YelpChi", "YelpNYC", "Ciao", "Ordinary reviews"):
        table = graph(name)
        table = table.join(rsbe.load().predict(table.text)) if "text" in table else table
        found = pd.DataFrame(each for seed in _SEEDS for each in _planted(table, seed, seed == _SEEDS[0]))
        shuffled = table.assign(date=table.groupby("product_id").date.transform(np.random.default_rng(0).permutation))
        columns[name] = dict(found.groupby(0)[1].mean().map("{:.0%}".format)) | {
            "Unplanted, in a burst or ring: products, accounts": _false_alarms(table, ["burst", "ring"]),
            "Dates shuffled, in a ring: products, accounts": _false_alarms(shuffled, ["ring"]),
        }
    return pd.DataFrame(columns)


def main(names: list[str]) -> None:
    logging.getLogger("rsbe").setLevel(logging.ERROR)
    if not (data_folder() / "behaviour").exists():
        sys.exit("Set RSBE_DATA to a folder laid out as docs/results.md describes.")
    for name in names or ("risk", "attacks"):
        table = {"risk": risk_table, "attacks": attack_table}[name]()
        print(f"\n| | {' | '.join(table)} |\n{'|---' * (1 + table.shape[1])}|")
        for label, row in table.iterrows():
            print(f"| {label} | {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
