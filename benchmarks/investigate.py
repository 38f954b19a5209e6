"""On two cores: `investigate` beside window functions and a self-join, on a review graph with attacks planted."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

import rsbe
from baselines.attacks import Planter
from baselines.behaviour import graph
from benchmarks.measure import seconds, show
from benchmarks.processes import watch
from rsbe.analysis.graphs import components
from rsbe.spark.session import spark_session

_ATTACKS_OF_A_KIND = 10
_HOT_ROWS = 100_000


def _obvious(frame: DataFrame, output: str) -> None:
    """Bursts by window functions, rings by a self-join on the product, and a risk from the account's counts."""
    side = F.when(F.col("rating") >= 4, 1).when(F.col("rating") <= 2, -1).otherwise(0)
    rows = frame.withColumns({"side": side, "day": F.unix_date(F.to_date("date"))})
    in_time, account = Window.partitionBy("product_id", "side").orderBy("day"), Window.partitionBy("reviewer_id")
    rows = rows.withColumns(
        {
            "week": F.count("*").over(in_time.rangeBetween(-3, 3)),
            "crowd": F.count("*").over(in_time.rangeBetween(-14, 14)),
            "year": F.count("*").over(in_time.rangeBetween(-180, 180)),
            "written": F.count("*").over(account),
        }
    ).cache()
    total = rows.count()
    one = rows.where("side != 0 and written >= 3").select(
        "product_id", "side", "day", "reviewer_id", "written", "crowd"
    )
    other = one.toDF("product_id", "side", "other_day", "other", "other_written", "other_crowd")
    meetings = one.join(other, ["product_id", "side"]).where("reviewer_id < other and abs(day - other_day) <= 14")
    rarity = F.sum(F.log10(total / (F.col("crowd") * F.col("written") * F.col("other_written")))).alias("rarity")
    pairs = (
        meetings.groupBy("reviewer_id", "other").agg(F.count("*").alias("met"), rarity).where("met >= 3 and rarity > 5")
    )
    links: np.ndarray = np.array(pairs.select("reviewer_id", "other").collect()).reshape(-1, 2)
    names, numbers = np.unique(links, return_inverse=True)
    groups = components(pl.DataFrame(numbers.reshape(-1, 2))).filter(pl.len().over("group") >= 4)
    expected = (F.col("year") - F.col("week") + 1) * 7 / 354
    in_burst = (F.col("week") >= 10) & (F.col("week") - expected > 4 * F.sqrt(expected + 1))
    accused = in_burst | F.col("reviewer_id").isin(names[groups["node"]].tolist())
    risk = 1 / F.sqrt("written") + F.abs(F.col("rating") - F.avg("rating").over(Window.partitionBy("product_id"))) / 4
    rows.select(*frame.columns, risk.alias("risk"), F.when(accused, "a case").alias("case_id")).write.parquet(output)
    rows.unpersist()


def _trial(work: Callable[[str], object], output: Path, rows: int) -> tuple[str, float]:
    rate = rows / seconds(lambda: work(str(output)))
    found = pd.read_parquet(output)
    planted = found.reviewer_id.str.contains("/")
    recall = found.case_id.notna()[found.attack.notna()].mean()
    return f"{recall:.1%} of planted reviews, {found.case_id.notna()[~planted].mean():.2%} of real ones", rate


def _beside_the_obvious(folder: Path) -> None:
    site = graph("YelpNYC").drop(columns="label")
    planter = Planter(site, 0)
    for number in range(_ATTACKS_OF_A_KIND):
        planter.ring(f"large{number}", 15, 6, 0.2)
        planter.ring(f"small{number}", 5, 4)
        planter.burst(f"burst{number}", 1 + 4 * (number % 2))
    table = pd.concat([site, planter.planted()], ignore_index=True)
    table.assign(date=table.date.dt.date).to_parquet(source := folder / "reviews.parquet")
    detector, rates = rsbe.load(), {}
    with spark_session("local[2]") as spark:
        frame = spark.read.parquet(str(source))
        ways: dict[str, Callable[[str], object]] = {
            "one process": lambda output: detector.investigate(pd.read_parquet(source)).reviews.to_parquet(output),
            "a Spark DataFrame": lambda output: detector.investigate(frame).reviews.write.parquet(output),
            "window functions and a self-join": lambda output: _obvious(frame, output),
        }
        for number, (name, work) in enumerate(ways.items()):
            work(str(folder / f"warm{number}"))
            found, rate = _trial(work, folder / f"timed{number}", len(table))
            rates[f"{name}: {found}"] = rate
    show(f"Investigating {len(table):,} reviews, with Spark warm on local[2]", rates)


def _hot_keys(folder: Path) -> None:
    numbers = np.arange(_HOT_ROWS)
    tables = {
        "One product on one day": {"product_id": 0, "reviewer_id": numbers},
        "The same accounts on three products in one day": {"product_id": numbers % 3, "reviewer_id": numbers // 3},
        "One account": {"product_id": numbers % 20_000, "reviewer_id": 7},
    }
    print(f"\n| {_HOT_ROWS:,} reviews added to YelpChi | Seconds | Peak MB |\n|---|---|---|")
    for name, columns in tables.items():
        hot = pd.DataFrame(columns).astype(str).radd("x").assign(rating=5, date=pd.Timestamp("2011-06-01"))
        pd.concat([graph("YelpChi").drop(columns="label"), hot]).to_parquet(folder / "hot.parquet")
        used = watch("investigate", "--input", folder / "hot.parquet", "--output", folder / "hot", "--overwrite")
        print(f"| {name} | {used['seconds']:.1f} | {used['MB']:,.0f} |")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        _beside_the_obvious(Path(folder))
        _hot_keys(Path(folder))


if __name__ == "__main__":
    main()
