"""The starter's training reviews, from the folder that RSBE_DATA names."""

import pandas as pd

from baselines.corpora import data_folder, three_domains
from rsbe.errors import RsbeError


def load() -> pd.DataFrame:
    """Distinct reviews, with `text`, `fake`, `site` and `writer`. A fake's site is the one it imitates."""
    try:
        table = pd.concat([_paid_writers(), _amazon_generated(), _maide_up(), _ordinary()], ignore_index=True)
    except FileNotFoundError as error:
        raise RsbeError(f"{error}. Set RSBE_DATA to a folder laid out as docs/starter.md describes.") from None
    return table.dropna(subset="text").drop_duplicates("text", ignore_index=True)[["text", "fake", "site", "writer"]]


def _paid_writers() -> pd.DataFrame:
    table = three_domains()
    return table.assign(site="li-2014", writer=table.fake.map({True: "paid", False: "customer"}))


def _amazon_generated() -> pd.DataFrame:
    table = pd.read_parquet(data_folder() / "labelled" / "amazon_generated.parquet")
    return table.assign(fake=table.label == "CG", site="amazon", writer=table.writer.replace("human", "customer"))


def _maide_up() -> pd.DataFrame:
    folder, tables = data_folder() / "labelled" / "maide_up", []
    for name, writer in (("generated_English_reviews.csv", "gpt-4"), ("real_English.csv", "customer")):
        table = pd.read_csv(folder / name, keep_default_na=False)
        text = (table.Upside_Review + " " + table.Downside_Review).str.strip()
        tables.append(pd.DataFrame({"text": text, "fake": writer != "customer", "site": "booking", "writer": writer}))
    return pd.concat(tables)


def _ordinary() -> pd.DataFrame:
    """Nobody checked these, and they are taken as genuine. Without them a model flags whatever looks new."""
    table = pd.read_parquet(data_folder() / "unlabelled" / "reviews.parquet")
    return table.assign(
        fake=False, site=table.source.replace(r"^(amazon.*|alexa)$", "amazon", regex=True), writer="customer"
    )
