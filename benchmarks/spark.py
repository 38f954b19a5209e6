"""The scoring job on a warm local[2], Parquet to Parquet, beside twice the rate of one core."""

import tempfile
from functools import partial
from pathlib import Path

import pandas as pd
import psutil

from benchmarks.inputs import many_reviews, untrained_model
from benchmarks.measure import best_seconds, show
from rsbe.detector import Detector
from rsbe.spark.score import score
from rsbe.spark.session import spark_session
from rsbe.tables.address import Input
from rsbe.tables.records import Options

_ROWS = 200_000
_SHARE_ON_ONE_CORE = 5


def _worker_peak_megabytes() -> float:
    workers = [child for child in psutil.Process().children(recursive=True) if "pyspark.daemon" in child.cmdline()]
    statuses = [Path(f"/proc/{worker.pid}/status").read_text() for worker in workers]
    return max(int(status.split("VmHWM:")[1].split()[0]) for status in statuses) / 1_000


def main() -> None:
    model, texts = untrained_model("rsbe"), many_reviews(_ROWS)
    with tempfile.TemporaryDirectory() as folder, spark_session("local[2]"):
        pd.DataFrame({"id": range(_ROWS), "text": texts}).to_parquet(f"{folder}/reviews.parquet")
        source = Input.find(f"{folder}/reviews.parquet", Options())
        job = partial(score, source, f"{folder}/scores", model, overwrite=True)
        alone = partial(Detector(model).predict, texts[: _ROWS // _SHARE_ON_ONE_CORE])
        times = best_seconds({"job": job, "alone": alone})
        rates = {"rsbe score": _ROWS / times["job"], "twice one core": 2 * _ROWS / _SHARE_ON_ONE_CORE / times["alone"]}
        show(f"RSBE on a warm local[2], {_ROWS:,} reviews in one Parquet row group", rates)
        if psutil.LINUX:
            print(f"\nThe largest Python worker peaked at {_worker_peak_megabytes():,.0f} MB.")


if __name__ == "__main__":
    main()
