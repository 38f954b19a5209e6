"""One page with every table and figure, as Markdown and as HTML."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from markdown_it import MarkdownIt

_TITLES = {
    "rsbe-3": "in-domain, five folds",
    "rsbe-4": "mix-domain, five folds",
    "rsbe-5": "cross-domain, three seeds",
    "rsbe-7": "hyper-parameters, the first fold",
    "sequential-1": "LSTM",
    "sequential-2": "RNN",
    "sequential-3": "CNN",
    "sequential-5": "two layers",
    "sequential-6": "three layers",
    "sequential-7": "the CNN's embedding size",
    "sequential-figure-5": "each feature alone, under logistic regression",
    "sequential-figure-6": "all features together",
}
_HEADINGS = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
}
_STYLE = (
    "body{font:15px/1.5 system-ui;max-width:62em;margin:2em auto;padding:0 1em}table{border-collapse:collapse}"
    "td,th{border-bottom:1px solid #ddd;padding:.2em .9em;text-align:left}img{max-width:100%}"
)


def _cell(row: Any) -> str:
    spread = "" if pd.isna(row["std"]) else f" ± {row['std']:.1f}"
    return f"{row.ours:.1f}{spread}" + ("" if pd.isna(row.published) else f" ({row.published:.1f})")


def _tables(table: pd.DataFrame) -> Iterator[str]:
    cells = table.assign(cell=table.apply(_cell, axis=1))
    for (paper, number), rows in cells.groupby(["paper", "table"], sort=False):
        label = number.replace("figure-", "Figure ") if "figure" in number else f"Table {number}"
        if (paper, number) == ("rsbe", "7"):
            wide = (
                rows[rows.metric == "f1"].pivot_table("cell", "model", "task", "first", sort=False).add_prefix("F1, ")
            )
        else:
            wide = rows.pivot_table("cell", ["task", "model"], "metric", "first", sort=False)[list(_HEADINGS)]
            if not rows.task.str.endswith("doctor").any():
                wide = wide.drop(columns="balanced_accuracy")
            wide = wide.rename(columns=_HEADINGS).droplevel([] if rows.task.nunique() > 1 else "task")
        wide = wide.reset_index().rename(columns={"task": "Task", "model": "Model"})
        lines = [wide.columns, ["---"] * wide.shape[1], *wide.itertuples(index=False)]
        yield f"## {'RSBE' if paper == 'rsbe' else 'Sequential'}, {label}: {_TITLES[f'{paper}-{number}']}"
        yield "\n".join(f"| {' | '.join(line)} |" for line in lines)


def write_page(table: pd.DataFrame, figures: Iterable[tuple[str, str]], method: str, folder: Path) -> None:
    blocks = [
        "# The two papers, reproduced",
        "Percent: our mean ± standard deviation over splits, and the published figure in brackets. "
        "The deeper stacks have one split. "
        "On the doctor tasks, balanced accuracy stands against the published accuracy.",
        method,
        *_tables(table),
        "## Figures",
        *(f"![{title}]({name})" for title, name in figures),
    ]
    text = "\n\n".join(blocks) + "\n"
    (folder / "README.md").write_text(text, encoding="utf-8")
    body = MarkdownIt("js-default").render(text)
    head = f'<!doctype html><meta charset="utf-8"><title>Reproduction</title><style>{_STYLE}</style>'
    (folder / "index.html").write_text(head + body, encoding="utf-8")
