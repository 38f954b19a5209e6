"""Perform the runs that are not on disk yet, one on each core."""

import logging
import time
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from tqdm import tqdm

from baselines.experiments import Run, perform

log = logging.getLogger(__name__)

Outcome = dict[str, Any]


def _perform_and_keep(run: Run, path: Path) -> float:
    started = time.process_time()
    outcome = perform(run)
    with (partial := path.with_suffix(".partial")).open("wb") as file:
        np.savez(file, cpu_seconds=time.process_time() - started, **outcome)
    partial.replace(path)
    return run.cost


def outcomes(runs: Iterable[Run], folder: Path, workers: int) -> dict[str, Outcome]:
    """By each run's key."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = {folder / f"{run.key}.npz": run for run in runs}
    missing = sorted((path for path in paths if not path.exists()), key=lambda path: -paths[path].cost)
    log.info("%d runs, of which %d are done already.", len(paths), len(paths) - len(missing))
    warnings.filterwarnings("ignore", "A worker stopped")  # joblib replaces one whose memory has grown.
    layout = "{percentage:3.0f}% |{bar}| {elapsed} so far, about {remaining} left"
    with tqdm(
        total=sum(paths[path].cost for path in missing), bar_format=layout, smoothing=0, disable=not missing
    ) as bar:
        pool = Parallel(workers, return_as="generator_unordered", batch_size=1)
        for cost in pool(delayed(_perform_and_keep)(paths[path], path) for path in missing):
            bar.update(min(cost, bar.total - bar.n))
    return {run.key: dict(np.load(path)) for path, run in paths.items()}
