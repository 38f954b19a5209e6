"""How time and peak memory grow from 100,000 to 1,000,000 reviews, for whole `rsbe` processes."""

import gzip
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from benchmarks.inputs import stitched_reviews
from rsbe.model.folder import Model

_SIZES = (100_000, 1_000_000)
_ON_SPARK = "--master", "local[2]"
_SMALL_CNN = "{architecture: cnn, embedding_size: 16, dense_size: 16, batch_size: 256, epochs: 1}"


def watch(*arguments: object) -> dict[str, float]:
    """Memory is the largest sum, over the process and its children, of what each holds (shared pages split)."""
    started, busy, peak = time.perf_counter(), sum(psutil.cpu_times()[:3]), 0
    job = psutil.Popen(
        [sys.executable, "-m", "rsbe", *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while job.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_full_info().pss for each in [job, *job.children(recursive=True)]))
        time.sleep(0.5)
    if job.returncode:
        raise SystemExit(f"rsbe {arguments} failed.")
    seconds = time.perf_counter() - started
    return {"seconds": seconds, "MB": peak / 1e6, "busy cores": (sum(psutil.cpu_times()[:3]) - busy) / seconds}


def measure_all(size: int, folder: Path) -> dict[str, dict[str, float]]:
    texts, rng = stitched_reviews(size), np.random.default_rng(0)
    table = pd.DataFrame({"id": range(size), "text": texts, "label": ["fake", "real"] * (size // 2)})
    table = table.assign(
        product_id=rng.integers(size // 20, size=size) * (rng.random(size) > 0.9),  # One product has 90% of the rows.
        reviewer_id=rng.integers(size // 2, size=size),
        rating=rng.integers(1, 6, size),
        date=pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(10**8, size=size), "s"),
    )
    table.to_csv(folder / "in.csv", index=False)
    with gzip.open(folder / "in.json.gz", "wt", compresslevel=1) as file:
        table.to_json(file, orient="records", lines=True)
    (folder / "cnn.yaml").write_text(_SMALL_CNN)
    found = {
        "score, one CSV": watch("score", "--input", folder / "in.csv", "--output", folder / "a", *_ON_SPARK),
        "score, one .json.gz": watch("score", "--input", folder / "in.json.gz", "--output", folder / "b", *_ON_SPARK),
        "campaigns": watch("campaigns", "--input", folder / "a", "--output", folder / "campaigns"),
        "rollup": watch("rollup", "--input", folder / "a", "--output", folder / "products"),
        "report": watch("report", "--input", folder / "a", "--output", folder / "report.html"),
        "prepare": watch("prepare", "--input", folder / "in.csv", "--output", folder / "prepared"),
    }
    print(f"The report on {size:,} reviews weighs {(folder / 'report.html').stat().st_size / 1e6:.2f} MB.")
    training = watch("train", "--input", folder / "prepared", "--output", folder / "m", "--config", folder / "cnn.yaml")
    record = Model.load(folder / "m").training
    return found | {
        "an epoch of a small CNN": training | {"seconds": record["training_rows"] / record["reviews_per_second"]}
    }


def main() -> None:
    results = []
    for size in _SIZES:
        with tempfile.TemporaryDirectory() as folder:
            results.append(measure_all(size, Path(folder)))
    print(f"\nFrom {_SIZES[0]:,} to {_SIZES[1]:,} reviews\n\n| | Seconds | Peak MB | Busy cores |\n|---|---|---|---|")
    for name in results[0]:
        small, large = (result[name] for result in results)
        growth = [
            f"{small[key]:,.1f} to {large[key]:,.1f} ({large[key] / small[key]:.2f}x)" for key in ("seconds", "MB")
        ]
        print(f"| {name} | {' | '.join(growth)} | {large['busy cores']:.1f} |")


if __name__ == "__main__":
    main()
