"""python -m baselines.contest: rsbe-plus beside TF-IDF, on the RSBE paper's six tasks and a few more."""

import argparse
import logging
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib
import pandas as pd

from baselines import corpora
from baselines.experiments import CALIBRATED, Protocol, Run, five_folds
from baselines.results import measure_together
from baselines.runner import outcomes
from rsbe.config import make_settings
from rsbe.errors import RsbeError

_SEEDS = 3
_LANGUAGES = ("Spanish", "Korean", "Chinese")
Splits = list[tuple[pd.DataFrame, pd.DataFrame]]


@dataclass(frozen=True)
class Task:
    name: str
    splits: Splits
    system: str = "rsbe-plus"
    seeds: int = _SEEDS
    peer: str = "tfidf-svm"
    domain: str | None = None  # of the test reviews that count

    def runs(self, overrides: dict[str, Any]) -> list[list[Run]]:
        """The peer's runs, and then each seed's."""
        settings = [make_settings(seed=seed, bfloat16=True, **overrides) for seed in range(self.seeds)]
        systems = [(self.peer, None), *((self.system, each) for each in settings)]
        return [[Run(system, each, *split) for split in self.splits] for system, each in systems]


def tasks(protocol: Protocol, languages: dict[str, pd.DataFrame]) -> list[Task]:
    splits, targets = protocol.splits, ("restaurant", "doctor")
    [(hotels, others), *_] = splits["cross"]
    return [
        *(Task(name, splits[name]) for name in ("hotel", *targets, "mix")),
        *(Task(f"hotel to {name}", [(hotels, others)], domain=name) for name in targets),
        Task("hotel, folds grouped by hotel", five_folds(protocol.hotels, 0, protocol.hotels.hotel)),
        Task("mix, as `rsbe train` calibrates it", splits["mix"], CALIBRATED, seeds=1),
        *(Task(name, five_folds(reviews, 0), CALIBRATED, 1, "char-tfidf-svm") for name, reviews in languages.items()),
    ]


def contest(chosen: Sequence[Task], folder: Path, workers: int, **overrides: Any) -> str:
    planned = [task.runs(overrides) for task in chosen]
    done = outcomes((run for groups in planned for runs in groups for run in runs), folder, workers)
    lines = ["| Task | TF-IDF + SVM | rsbe-plus | Its seeds | ROC-AUC of each | Calibration error |", "|---" * 6 + "|"]
    for task, groups in zip(chosen, planned, strict=True):
        table = pd.DataFrame([measure_together([(run, done[run.key]) for run in runs], task.domain) for runs in groups])
        accuracy = table["balanced_accuracy" if "doctor" in task.name else "accuracy"]
        cells = (
            *(task.name.capitalize(), f"{accuracy[0]:.1f}", f"{accuracy[1:].mean():.1f}"),
            ", ".join(f"{each:.1f}" for each in accuracy[1:]),
            f"{table.roc_auc[0]:.1f}, {table.roc_auc[1:].mean():.1f}",
            f"{table.calibration_error[1:].mean() / 100:.3f}" if task.system == CALIBRATED else "",
        )
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="the tasks whose names start so")
    parser.add_argument("--workers", type=int, default=joblib.cpu_count())
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("baselines").setLevel(logging.INFO)
    has_languages = (corpora.data_folder() / "labelled" / "maide_up").exists()
    languages = {name: corpora.maide_up(name) for name in _LANGUAGES if has_languages}
    every = tasks(Protocol(corpora.three_domains(), corpora.hotels()), languages)
    chosen = [task for task in every if task.name.startswith(tuple(arguments.only) or "")]
    print(contest(chosen, Path("results/reproduce/runs"), arguments.workers))


if __name__ == "__main__":
    try:
        main()
    except RsbeError as error:
        sys.exit(str(error))
