"""Boosted trees' predictions, split among their features."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from rsbe.arrays import Floats, Ints

if TYPE_CHECKING:
    from lightgbm import Booster

_ROWS_AT_ONCE = 20_000


@lru_cache(maxsize=2)
def _loaded(trees: str) -> tuple["Booster", list[dict[str, Any]]]:
    from lightgbm import Booster  # Slow to import, and only a learnt risk needs it.

    booster = Booster(model_str=trees)
    return booster, booster.dump_model()["tree_info"]


def _leaf_table(tree: dict[str, Any], groups: Ints) -> Floats:
    """[leaves, 1 + groups]: each leaf's value, and how much the splits on each group of features moved it there."""
    table = np.zeros((tree["num_leaves"], groups.max() + 2))
    open_nodes = [(tree["tree_structure"], np.zeros(groups.max() + 1))]
    while open_nodes:
        node, moved = open_nodes.pop()
        if "leaf_value" in node:
            table[node.get("leaf_index", 0)] = node["leaf_value"], *moved
            continue
        for child in (node["left_child"], node["right_child"]):
            further = moved.copy()
            further[groups[node["split_feature"]]] += (
                child.get("leaf_value", child.get("internal_value")) - node["internal_value"]
            )
            open_nodes.append((child, further))
    return table


def explained(trees: str, matrix: Floats, groups: Ints) -> tuple[Floats, Floats]:
    """Each row's raw score, and [rows, groups] contributions to it. `groups` has a number for each feature.

    A contribution is the change along the row's own path (Saabas's method). TreeSHAP is many times slower.
    """
    booster, structures = _loaded(trees)
    tables = [_leaf_table(tree, groups) for tree in structures]
    totals = np.zeros((len(matrix), groups.max() + 2))
    for start in range(0, len(matrix), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        leaves = np.asarray(booster.predict(matrix[rows], pred_leaf=True, num_threads=1)).reshape(-1, len(tables))
        for table, reached in zip(tables, leaves.T, strict=True):
            totals[rows] += table[reached]
    return totals[:, 0], totals[:, 1:]
