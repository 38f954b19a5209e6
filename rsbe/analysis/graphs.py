"""Connected components."""

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse.csgraph import connected_components


def components(links: pl.DataFrame) -> pl.DataFrame:
    """From two columns of linked integers, each `node` and as `group` the least node that a chain of links leads to."""
    nodes, numbers = np.unique(links.to_numpy().ravel(), return_inverse=True)
    if not len(nodes):
        return pl.DataFrame(schema={"node": pl.Int64, "group": pl.Int64})
    graph = sparse.coo_matrix((np.ones(len(links), bool), tuple(numbers.reshape(-1, 2).T)), (len(nodes),) * 2)
    groups = connected_components(graph, directed=False)[1]
    least = nodes[np.unique(groups, return_index=True)[1]]
    return pl.DataFrame({"node": nodes, "group": least[groups]}, {"node": pl.Int64, "group": pl.Int64})
