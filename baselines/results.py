"""From the runs' outcomes to figures beside the published ones."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from baselines.experiments import Run
from baselines.published import Row
from baselines.runner import Outcome
from rsbe.training.metrics import measure

COLUMNS = ["paper", "table", "task", "model", "metric", "ours", "std", "published"]


@dataclass(frozen=True)
class Result:
    row: Row
    splits: list[tuple[Run, Outcome]]

    def measures(self) -> pd.DataFrame:
        """One row for each split."""
        return pd.DataFrame([self._measure(run, outcome) for run, outcome in self.splits])

    def _measure(self, run: Run, outcome: Outcome) -> dict[str, float]:
        target = self.row.task.partition("-to-")[2]
        rows = (run.test.domain == target).to_numpy() if target else np.ones(len(run.test), bool)
        measures = measure(
            run.test.fake.to_numpy()[rows], outcome["margin" if "margin" in outcome else "probability"][rows]
        )
        if "margin" in outcome:  # An SVM ranks, but gives no probability.
            del measures["calibration_error"]
        return measures


def tabulate(results: list[Result]) -> pd.DataFrame:
    records = [
        (row.paper, row.table, row.task, row.model, metric, values.mean(), values.std(), row.published.get(str(metric)))
        for result in results
        for row in [result.row]
        for metric, values in result.measures().items()
    ]
    return pd.DataFrame(records, columns=COLUMNS).astype({"published": float}).round(2)
