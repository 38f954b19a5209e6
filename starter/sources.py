"""The starter's reviews, from the folder that RSBE_DATA names. All that it learns from allow commercial use."""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from baselines.corpora import data_folder, maide_up
from rsbe.errors import RsbeError
from starter.work import WORK

GENERATED = WORK / "generated.parquet"
_MODEL_WRITTEN = Path(__file__).with_name("model_written")
_COLUMNS = ["text", "fake", "site", "subject", "source", "writer"]


def run(main: Callable[[], None]) -> None:
    """Run a script, and end it with a message if a source is missing."""
    try:
        main()
    except FileNotFoundError as error:
        sys.exit(f"{error}. docs/starter.md says what RSBE_DATA must hold, and in which order the steps run.")
    except RsbeError as error:
        sys.exit(str(error))


def published() -> pd.DataFrame:
    """Other people's corpora. A fake's `site` is that of the reviews which it rewrites or imitates."""
    return _distinct([_wider("open"), _salminen(), _maide_up()])


def load() -> pd.DataFrame:
    """Every distinct review that the starter may learn from."""
    return _distinct([published(), model_written(), pd.read_parquet(GENERATED)])


def for_distilling() -> pd.DataFrame:
    return _distinct([_salminen(), _maide_up()])


def for_measuring() -> pd.DataFrame:
    """Reviews that nothing may be trained or chosen on. Nobody checked the ordinary ones, which count as genuine."""
    ordinary = pd.read_parquet(data_folder() / "unlabelled" / "reviews.parquet")
    ordinary = ordinary.assign(fake=False, site=ordinary.source, subject="", source="ordinary", writer="human")
    return pd.concat([_wider("check"), _distinct([ordinary])], ignore_index=True)[_COLUMNS]


def model_written() -> pd.DataFrame:
    table = pd.concat(pd.read_csv(file) for file in sorted(_MODEL_WRITTEN.glob("*.csv")))
    return table.assign(fake=True, site="", subject=table.kind, source="model-written", writer="model-written")


def _distinct(tables: list[pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat([each[_COLUMNS] for each in tables]).dropna(subset="text")
    return table.drop_duplicates("text", ignore_index=True)


def _wider(part: str) -> pd.DataFrame:
    table = pd.read_parquet(data_folder() / "wider" / part)
    return table.assign(fake=table.label == "fake", subject=table.site)


def _salminen() -> pd.DataFrame:
    table = pd.read_parquet(data_folder() / "labelled" / "amazon_generated.parquet")
    category = "amazon-" + table.category.fillna("other").str.extract("([A-Za-z]+)", expand=False).str.lower()
    # GPT-2 was tuned on these very reviews, and learning to accuse it accuses their writers. It is unlabelled text.
    source = np.where(table.writer == "gpt-2", "unlabelled", "salminen")
    return table.assign(fake=table.label == "CG", site=category, subject=category, source=source)


def _maide_up() -> pd.DataFrame:
    table = maide_up("English")
    writer = np.where(table.fake, "gpt-4", "human")
    return table.assign(site="booking", subject="booking", source="maide-up", writer=writer)
