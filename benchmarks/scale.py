"""How time and peak memory grow from 100,000 to 1,000,000 reviews, for whole `rsbe` processes.

`python -m benchmarks.scale local` or `spark` times one engine alone.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.inputs import marketplace
from benchmarks.processes import watch
from rsbe.model.folder import Model

_SIZES = (100_000, 1_000_000)
_SMALL_CNN = "{architecture: cnn, embedding_size: 16, dense_size: 16, batch_size: 256, epochs: 1}"


def measure_all(size: int, folder: Path) -> dict[str, dict[str, float]]:
    table = marketplace(size)
    table.to_csv(folder / "in.csv", index=False)
    (folder / "cnn.yaml").write_text(_SMALL_CNN)
    jobs = {
        "score, one CSV": ("score", "--input", folder / "in.csv", "--output", folder / "a"),
        "campaigns": ("campaigns", "--input", folder / "a", "--output", folder / "campaigns"),
        "rollup": ("rollup", "--input", folder / "a", "--output", folder / "products"),
        "investigate": ("investigate", "--input", folder / "a", "--output", folder / "investigated"),
        "report": ("report", "--input", folder / "a", "--output", folder / "report.html"),
    }
    found = {
        f"{name}, {engine}": watch(*arguments, "--engine", engine, "--overwrite")
        for name, arguments in jobs.items()
        for engine in sys.argv[1:] or ("local", "spark")
    }
    found["prepare"] = watch("prepare", "--input", folder / "in.csv", "--output", folder / "prepared")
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
