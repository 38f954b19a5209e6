"""`rsbe score` on one large CSV beside the same rows in Parquet, and on many one-row files beside one file."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.inputs import marketplace, short_reviews

_ROWS = 100_000
_FILES = 5_000


def _write_inputs(folder: Path) -> None:
    table = marketplace(_ROWS).astype(str)
    # As in real exports, some reviews run over several lines.
    table.loc[::5, "text"] = table.text[::5].str.replace(". ", ".\n\n", regex=False)
    table.to_csv(folder / "large.csv", index=False)
    table.to_parquet(folder / "large.parquet")
    few = table[:_FILES].assign(text=short_reviews()[:_FILES])
    few.to_csv(folder / "few.csv", index=False)
    (folder / "many").mkdir()
    for row in range(_FILES):
        few[row : row + 1].to_csv(folder / "many" / f"{row:04}.csv", index=False)


def _score(source: Path, engine: str) -> tuple[float, float]:
    """CPU seconds and wall seconds. The CPU's are sampled, as nothing waits for Spark's JVM and its workers."""
    arguments = "--input", source, "--output", source.parent / "scores", "--overwrite", "--engine", engine
    started, used = time.perf_counter(), {}
    job = psutil.Popen([sys.executable, "-m", "rsbe", "score", *arguments], stdout=subprocess.DEVNULL)
    while job.poll() is None:
        with suppress(psutil.Error):
            for process in [job, *job.children(recursive=True)]:
                used[process.pid] = sum(process.cpu_times()[:2])
        time.sleep(0.1)
    if job.returncode:
        raise SystemExit(f"rsbe score failed on {source}.")
    return sum(used.values()), time.perf_counter() - started


def main() -> None:
    comparisons = {
        (f"{_ROWS:,} rows in Parquet", "large.parquet"): ("The same in one CSV", "large.csv"),
        (f"{_FILES:,} rows in one CSV", "few.csv"): (f"The same in {_FILES:,} files", "many"),
    }
    with tempfile.TemporaryDirectory() as name:
        _write_inputs(folder := Path(name))
        _score(folder / "few.csv", "local")  # It compiles the kernels.
        print("\n| Input | Engine | CPU seconds | Wall seconds | Against the row above |\n|---|---|---|---|---|")
        for engine in sys.argv[1:] or ("local", "spark"):
            for (base, base_source), (what, source) in comparisons.items():
                base_cpu, base_wall = _score(folder / base_source, engine)
                print(f"| {base} | {engine} | {base_cpu:.1f} | {base_wall:.1f} | |")
                cpu, wall = _score(folder / source, engine)
                ratios = f"{cpu / base_cpu:.2f}x CPU, {wall / base_wall:.2f}x wall"
                print(f"| {what} | {engine} | {cpu:.1f} | {wall:.1f} | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
