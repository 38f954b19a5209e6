"""From the runs' outcomes to figures beside the published ones."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from baselines.experiments import Run
from baselines.published import Row
from baselines.runner import Outcome
from rsbe.evaluation.metrics import measure

COLUMNS = ["paper", "table", "task", "model", "metric", "ours", "std", "published"]


@dataclass(frozen=True)
class Result:
    row: Row
    splits: list[tuple[Run, Outcome]]

    def measures(self) -> pd.DataFrame:
        """One row for each split."""
        domain = self.row.task.partition("-to-")[2]
        return pd.DataFrame([measure_together([split], domain) for split in self.splits])


def measure_together(splits: list[tuple[Run, Outcome]], domain: str | None) -> dict[str, float]:
    """Over the test reviews of all these splits, or those of them in one domain."""
    test = pd.concat([run.test for run, _ in splits])
    kind = "margin" if "margin" in splits[0][1] else "probability"
    scores = np.concatenate([outcome[kind] for _, outcome in splits])
    rows = (test.domain == domain).to_numpy() if domain else np.ones(len(test), bool)
    measures = measure(test.fake.to_numpy()[rows], scores[rows])
    if kind == "margin":  # An SVM ranks, but gives no probability.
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
