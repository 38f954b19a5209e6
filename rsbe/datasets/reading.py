"""A corpus's labels and texts, brought into this process to train or evaluate on."""

from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl

from rsbe.arrays import Ints
from rsbe.datasets.labels import Labelled, LabelledColumns
from rsbe.datasets.unlabelled import sample_texts
from rsbe.engines.base import Corpus


def read_labelled(corpus: Corpus, label: str | None, fake_label: object, group: str | None = None) -> Labelled:
    """The sound records, in the order of the input."""
    columns = _columns(corpus, label, group)
    return _labelled(corpus, columns, _cells(corpus, columns), fake_label)


def read_some_labelled(corpus: Corpus, label: str | None, fake_label: object) -> tuple[Labelled, Ints]:
    """The rows of a staged corpus that have a label, and their numbers. The others are context."""
    columns = _columns(corpus, label, None)
    # Each row is its own group, which tells afterwards which rows were kept.
    data = _labelled(
        corpus, replace(columns, group="_rsbe_row"), _cells(corpus, columns, only_labelled=True), fake_label
    )
    return replace(data, groups=None), np.array(data.groups or [], np.int64)


def _columns(corpus: Corpus, label: str | None, group: str | None) -> LabelledColumns:
    found = LabelledColumns.find(corpus.columns, corpus.columns[:1], label, group)
    return replace(found, text=["_rsbe_text"])


def _cells(corpus: Corpus, columns: LabelledColumns, only_labelled: bool = False) -> pd.DataFrame:
    aliases = {f"field_{number}": name for number, name in enumerate(columns.names) if name not in columns.text}
    label = next(alias for alias, name in aliases.items() if name == columns.label)
    wanted = ~pl.col("malformed") & ((pl.col(label).str.strip_chars() != "") if only_labelled else True)
    rows = corpus.fields(True, **aliases).map(lambda batch: batch.filter(wanted)).collect().sort("row")
    names = aliases | {"text": "_rsbe_text", "row": "_rsbe_row"}
    return pd.DataFrame({name: pd.Series(rows[alias].to_list(), dtype=object) for alias, name in names.items()})


def _labelled(corpus: Corpus, columns: LabelledColumns, cells: pd.DataFrame, fake_label: object) -> Labelled:
    return replace(columns.read(cells, fake_label), text_columns=corpus.text_columns)


def some_texts(corpus: Corpus) -> list[str]:
    """As many distinct texts as adapting needs, chosen alike on every engine."""

    def sampled(batch: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame({"text": sample_texts(batch["text"])}, {"text": pl.String})

    # Each task keeps only those that could be among the whole corpus's.
    texts = corpus.fields(text=True).select("text").by_key("text", sampled)
    return sample_texts(texts.collect()["text"])
