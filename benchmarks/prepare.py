"""On two cores: prepare beside a Python UDF for each row."""

import html
import logging
import tempfile
import unicodedata
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from io import StringIO
from pathlib import Path
from typing import Any

import pandas as pd
import regex
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from benchmarks.inputs import many_reviews
from benchmarks.measure import best_seconds, seconds, show
from rsbe.cli import run
from rsbe.spark.session import spark_session
from rsbe.text.sentences import three_parts
from rsbe.text.tokenise import TOKEN, tokenise

_PREPARED_ROWS = 200_000
_ROWS_FOR_THE_SLOWEST = 10_000


def write_labelled(texts: list[str], path: Path) -> Path:
    """The labels mean nothing, which the timings do not notice."""
    pd.DataFrame({"text": texts, "label": ["fake", "real"] * (len(texts) // 2)}).to_parquet(path)
    return path


def run_quietly(*arguments: object) -> None:
    with redirect_stdout(StringIO()):
        run(list(map(str, arguments)))


def _with_our_tokeniser(text: str) -> list[list[str]]:
    texts = tokenise([text])
    return [texts.tokens.gather(texts.reviews.part(index)[0]).to_list() for index in range(3)]


def _with_regex(text: str) -> list[list[str]]:
    """polars is slow on one string at a time, so this is the stronger peer. It skips most of our text rules."""
    plain = " ".join(unicodedata.normalize("NFKC", html.unescape(text)).split())
    return [regex.findall(TOKEN, part.lower(), flags=regex.V1) for part in three_parts(plain)]


def _row_by_row(spark: SparkSession, split: Callable[[str], list[list[str]]], source: Path, target: Path) -> None:
    parts_of = F.udf(split, "array<array<string>>")
    reviews = spark.read.parquet(str(source)).repartition(2).select(parts_of("text").alias("parts"), "label").cache()
    counts = reviews.select(F.explode(F.flatten("parts")).alias("word")).groupBy("word").count()
    ids = {row.word: n for n, row in enumerate(counts.orderBy(F.desc("count")).limit(19_999).collect(), 1)}
    encode: Any = F.udf(lambda words: [ids.get(word, 0) for word in words], "array<int>")
    rows = reviews.select(encode(F.flatten("parts")).alias("ids"), F.transform("parts", F.size).alias("spans"), "label")
    rows.repartition(2).write.parquet(str(target), "overwrite")
    reviews.unpersist()


def main() -> None:
    warnings.filterwarnings("ignore", "Cannot infer the eval type")
    logging.getLogger("rsbe").setLevel(logging.WARNING)
    with tempfile.TemporaryDirectory() as name, spark_session("local[2]") as spark:
        folder = Path(name)
        source = write_labelled(many_reviews(_PREPARED_ROWS), folder / "many.parquet")
        contenders = {
            "rsbe prepare": partial(
                run_quietly, "prepare", "--input", source, "--output", folder / "ours", "--overwrite"
            ),
            "a UDF for each row, with regex and sentencex": partial(
                _row_by_row, spark, _with_regex, source, folder / "theirs"
            ),
        }
        rates = {name: _PREPARED_ROWS / time for name, time in best_seconds(contenders, rounds=2).items()}
        some = write_labelled(many_reviews(_ROWS_FOR_THE_SLOWEST), folder / "some.parquet")
        slowest = seconds(partial(_row_by_row, spark, _with_our_tokeniser, some, folder / "theirs"))
        rates[f"a UDF for each row, with our libraries ({_ROWS_FOR_THE_SLOWEST:,} rows)"] = (
            _ROWS_FOR_THE_SLOWEST / slowest
        )
        show(f"Preparing {_PREPARED_ROWS:,} reviews on a warm local[2]", rates)


if __name__ == "__main__":
    main()
