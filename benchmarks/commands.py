"""Whole processes on 10,000 real reviews: in one process, on Spark, and as release 0.2.0 ran them."""

import io
import subprocess
import tarfile
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.inputs import marketplace, short_reviews
from benchmarks.processes import watch

_ROWS = 10_000
_RELEASE = "50b94b3"  # 0.2.0
_OUTPUTS = {"report": "report.html", "rollup": "products.csv", "campaigns": "campaigns.csv", "sample": "sample.csv"}


def _seconds(folder: Path, name: str, *options: str, release: Path | None = None) -> dict[str, float]:
    """After a first `score` and `report`, which compile the kernels."""

    def timed(command: str, source: Path, output: str) -> float:
        arguments = command, "--input", source, "--output", folder / name / output, "--overwrite", *options
        return watch(*arguments, release=release)["seconds"]

    timed("score", folder / "reviews.csv", "scores.csv")
    timed("report", folder / name / "scores.csv", "report.html")
    found = {"score": timed("score", folder / "reviews.csv", "scores.csv")}
    found |= {command: timed(command, folder / name / "scores.csv", output) for command, output in _OUTPUTS.items()}
    raw = found["score"] + found["report"] if release else timed("report", folder / "reviews.csv", "report.html")
    return found | {"from raw reviews to a report": raw}


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, products = Path(name), np.random.default_rng(1).zipf(1.5, _ROWS) % 500
        table = marketplace(_ROWS).assign(text=short_reviews()[:_ROWS], product_id=products).drop(columns="label")
        table.to_csv(folder / "reviews.csv", index=False)
        archive = subprocess.run(["git", "archive", _RELEASE, "rsbe"], capture_output=True, check=True).stdout
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder / "release", filter="data")
        ours, on_spark = _seconds(folder, "ours"), _seconds(folder, "spark", "--engine", "spark")
        released = _seconds(folder, "released", release=folder / "release")
    print(f"\n| Seconds, {_ROWS:,} reviews | Now | On Spark | 0.2.0 | Speed-up |\n|---|---|---|---|---|")
    for what, seconds in ours.items():
        before = released[what]
        print(f"| {what} | {seconds:.1f} | {on_spark[what]:.1f} | {before:.1f} | {before / seconds:.1f}x |")


if __name__ == "__main__":
    main()
