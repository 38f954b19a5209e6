"""The papers' figures, from our results. One whose runs are missing is left out."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.manifold import TSNE
from sklearn.metrics import RocCurveDisplay

from baselines.published import DOMAINS, METRICS, SWEEPS
from baselines.results import Result

Draw = Callable[[Figure, pd.DataFrame, dict[tuple[str, str, str], Result]], None]
_KNOBS = {"dropout": "dropout rate", "dense": "fully-connected units", "lstm": "BiLSTM output"}
_LAYERS = ("lstm", "rnn", "cnn")


def _sweeps(figure: Figure, table: pd.DataFrame, results: Any) -> None:
    f1 = table.query("paper == 'rsbe' and table == '7' and metric == 'f1'").set_index(["task", "model"])
    panels = figure.subplots(1, len(SWEEPS), sharey=True)
    for axes, (knob, values) in zip(panels, SWEEPS.items(), strict=True):
        for colour, domain in enumerate(DOMAINS):
            rows = f1.loc[domain].loc[[f"rsbe-{knob}-{value}" for value in values]]
            axes.plot(list(values), rows.ours, "o-", color=f"C{colour}", label=domain)
            axes.plot(list(values), rows.published, "x:", color=f"C{colour}", label=f"{domain}, published")
        axes.set(xlabel=_KNOBS[knob], xticks=list(values))
    panels[0].set_ylabel("F1, %")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)


def _attention(figure: Figure, table: pd.DataFrame, results: Any) -> None:
    panels = figure.subplots(1, 2, sharey=True)
    layers = {"self_attention": ["first", "middle", "last"], "attention": ["z1", "z2", "z3"]}
    for axes, (layer, parts) in zip(panels, layers.items(), strict=True):
        means = {
            domain: np.concatenate([outcome[layer] for _, outcome in results["rsbe", domain, "rsbe"].splits]).mean(
                axis=0
            )
            for domain in DOMAINS
        }
        pd.DataFrame(means, parts).T.plot.bar(
            ax=axes, rot=0, title=layer.replace("_", "-"), ylabel="mean weight", ylim=(0, 0.9), width=0.8
        )
        axes.legend(ncols=3)
        for bars in axes.containers:
            axes.bar_label(bars, fmt="%.2f", fontsize=8)


def _comparison(name: str) -> Draw:
    def draw(figure: Figure, table: pd.DataFrame, results: Any) -> None:
        rows = table[table.table == name]
        scores = rows.pivot(index="model", columns="metric", values="ours").loc[rows.model.unique(), list(METRICS)]
        axes = scores.plot.bar(ax=figure.subplots(), xlabel="", ylabel="%", ylim=(0, 110), width=0.8)
        axes.set_xticklabels([model.replace("-", "\n", 1) for model in scores.index], rotation=0)
        axes.legend(ncols=4, loc="upper center")

    return draw


def _depth(figure: Figure, table: pd.DataFrame, results: Any) -> None:
    rows = table.query("paper == 'sequential' and metric == 'accuracy'").drop_duplicates("model").set_index("model")
    axes = figure.subplots()
    for colour, layer in enumerate(_LAYERS):
        stacks = rows.loc[["-".join([layer] * depth) for depth in (1, 2, 3)]]
        axes.plot([1, 2, 3], stacks.ours, "o-", color=f"C{colour}", label=layer)
        axes.plot([1, 2, 3], stacks.published, "x:", color=f"C{colour}", label=f"{layer}, published")
    axes.set(xlabel="layers", ylabel="accuracy, %", xticks=[1, 2, 3])
    figure.legend(loc="outside right center")


def _tsne(figure: Figure, table: pd.DataFrame, results: Any) -> None:
    run, outcome = results["sequential", "hotel", "cnn"].splits[0]
    features, fake = outcome["features"], run.test.fake.to_numpy()
    points = TSNE(perplexity=min(30, len(features) // 2), random_state=0).fit_transform(features)
    axes = figure.subplots()
    for label, rows, marker in (("truthful", ~fake, "o"), ("deceptive", fake, "x")):
        axes.scatter(points[rows, 0], points[rows, 1], s=16, marker=marker, label=label)
    axes.set(xticks=[], yticks=[])
    axes.legend()


def _roc(figure: Figure, table: pd.DataFrame, results: Any) -> None:
    axes = figure.subplots()
    for layer in _LAYERS:
        run, outcome = results["sequential", "hotel", layer].splits[0]
        RocCurveDisplay.from_predictions(run.test.fake, outcome["probability"], name=layer, ax=axes)
    axes.plot([0, 1], [0, 1], ":", color="grey")
    axes.set(xlabel="false-alarm rate", ylabel="recall")


_FIGURES: dict[str, tuple[str, Draw]] = {
    "rsbe-hyper-parameters": ("RSBE, Figure 5: hyper-parameters", _sweeps),
    "rsbe-attention": ("RSBE, Figure 6: attention on the test folds", _attention),
    "sequential-features": ("Sequential, Figure 5: each feature alone", _comparison("figure-5")),
    "sequential-classifiers": ("Sequential, Figure 6: classifiers on all features", _comparison("figure-6")),
    "sequential-depth": ("Sequential, Figure 7: depth", _depth),
    "sequential-tsne": ("Sequential, Figure 8: t-SNE of the CNN's penultimate layer, first test split", _tsne),
    "sequential-roc": ("Sequential, Figure 9: ROC, first test split", _roc),
}


def draw_all(table: pd.DataFrame, results: list[Result], folder: Path) -> Iterator[tuple[str, str]]:
    """Each figure's title and file name."""
    by_name = {(each.row.paper, each.row.task, each.row.model): each for each in results}
    for name, (title, draw) in _FIGURES.items():
        figure, path = Figure((9, 4.2), dpi=100, layout="constrained"), folder / f"{name}.png"
        path.unlink(missing_ok=True)
        try:
            draw(figure, table, by_name)
        except KeyError:
            continue
        figure.suptitle(title)
        figure.savefig(path)
        yield title, path.name
