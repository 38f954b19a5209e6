"""On two cores: two workers of one thread each, beside one worker."""

import logging
import tempfile
from importlib.util import find_spec
from pathlib import Path

from benchmarks.inputs import many_reviews
from benchmarks.measure import show
from benchmarks.prepare import run_quietly, write_labelled
from rsbe.model.folder import Model
from rsbe.spark.session import spark_session

_ROWS = 4_000
_CLUSTER = Path(__file__).parents[1] / "conf" / "cluster.yaml"
_RECIPES = {
    "rsbe-plus at the default batch size": [],
    "RSBE with conf/cluster.yaml": ["--architecture", "rsbe", "--config", str(_CLUSTER)],
}


def _rate(prepared: Path, recipe: list[str], launcher: str, workers: int) -> float:
    """Reviews a second in the second epoch."""
    model, crew = prepared.with_name("model"), ("--workers", workers, "--launcher", launcher)
    run_quietly("train", "--input", prepared, "--output", model, "--overwrite", "--epochs", 2, *recipe, *crew)
    return float(Model.load(model).training["reviews_per_second"])


def main() -> None:
    logging.getLogger("rsbe").setLevel(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder, spark_session("local[2]"):
        source, prepared = (
            write_labelled(many_reviews(_ROWS), Path(folder, "reviews.parquet")),
            Path(folder, "prepared"),
        )
        run_quietly("prepare", "--input", source, "--output", prepared)
        launchers = ("horovod", "torch") if find_spec("horovod") else ("torch",)
        for name, recipe in _RECIPES.items():
            rates = {"One worker": _rate(prepared, recipe, "torch", 1)}
            for launcher in launchers:
                show(name, {f"Two workers, {launcher}": _rate(prepared, recipe, launcher, 2)} | rates)


if __name__ == "__main__":
    main()
