"""Training with the default threads beside one thread, on a quiet machine and on a busy one."""

import os
import subprocess
import sys
from contextlib import ExitStack
from functools import partial

import torch

import rsbe
from baselines.corpora import hotels
from benchmarks.measure import best_seconds, show

_REVIEWS = 500


def _train(threads: int) -> None:
    torch.set_num_threads(threads)
    reviews = hotels().sample(_REVIEWS, random_state=0)
    rsbe.train(reviews, label_column="fake", epochs=2)


def main() -> None:
    cores = torch.get_num_threads()
    contenders = {f"The default, {cores} threads": partial(_train, cores), "One thread": partial(_train, 1)}
    _train(cores)
    for loops in (0, 2 * (os.cpu_count() or 1)):
        with ExitStack() as cleanup:
            for _ in range(loops):
                cleanup.callback(subprocess.Popen([sys.executable, "-c", "while True: pass"]).kill)
            times = best_seconds(contenders, rounds=2)
        show(f"rsbe.train beside {loops} busy processes", {name: _REVIEWS / time for name, time in times.items()})


if __name__ == "__main__":
    main()
