"""python -m baselines.reproduce local|full: the papers' results beside the published ones."""

import argparse
import logging
import sys
from collections.abc import Sequence
from pathlib import Path

import joblib
import pandas as pd

from baselines import corpora
from baselines.experiments import Protocol
from baselines.figures import draw_all
from baselines.page import write_page
from baselines.published import ROWS, Row
from baselines.results import Result, tabulate
from baselines.runner import outcomes
from rsbe.errors import RsbeError


def reproduce(
    rows: Sequence[Row], protocol: Protocol, folder: Path, workers: int, runs_in: Path | None = None
) -> pd.DataFrame:
    planned = [protocol.runs(row.experiment) for row in rows]
    done = outcomes((run for runs in planned for run in runs), runs_in or folder / "runs", workers)
    results = [Result(row, [(run, done[run.key]) for run in runs]) for row, runs in zip(rows, planned, strict=True)]
    table = tabulate(results)
    folder.mkdir(parents=True, exist_ok=True)
    table.to_csv(folder / "results.csv", index=False)
    vectors = sorted({run.settings.vectors for runs in planned for run in runs if run.settings})
    minutes = sum(float(outcome["cpu_seconds"]) for outcome in done.values()) / 60
    method = f"{len(done)} runs, in {minutes:.0f} minutes of CPU time. Word vectors: `{', '.join(vectors) or 'none'}`."
    write_page(table, list(draw_all(table, results, folder)), method, folder)
    return table


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scope", choices=["local", "full"])
    parser.add_argument("--table", choices=list(dict.fromkeys(row.table_name for row in ROWS)), help="this table alone")
    parser.add_argument("--vectors", help="for RSBE and its comparators, in place of the recipe's")
    parser.add_argument("--output", type=Path, default=Path("results/reproduce"))
    parser.add_argument("--workers", type=int, default=joblib.cpu_count())
    arguments = parser.parse_args(argv)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("baselines").setLevel(logging.INFO)
    rows = [
        row for row in ROWS if (row.local or arguments.scope == "full") and arguments.table in (None, row.table_name)
    ]
    if not rows:
        parser.error(f"{arguments.table} is part of reproduce-full only")
    # One table gets a folder of its own, so that it does not replace the page of all of them.
    folder = arguments.output / (arguments.table or "")
    try:
        protocol = Protocol(corpora.three_domains(), corpora.hotels(), arguments.vectors)
        table = reproduce(rows, protocol, folder, arguments.workers, arguments.output / "runs")
    except RsbeError as error:
        print(error, file=sys.stderr)
        return 2
    accuracy = table[table.metric.str.endswith("accuracy") & table.published.notna()]
    print(f"{accuracy.to_string(index=False, na_rep='')}\n\nEvery table and figure: {folder / 'index.html'}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
