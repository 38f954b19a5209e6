"""FRAUDAR (Hooi et al. 2016): the densest blocks of the graph of accounts and products, by greedy peeling."""

import heapq

import numpy as np
import pandas as pd
from scipy import sparse


def dense_blocks(reviews: pd.DataFrame, count: int) -> list[set[str]]:
    """The accounts of each block. After each, its edges are removed."""
    edges = reviews[["reviewer_id", "product_id"]].dropna().drop_duplicates()
    accounts, names = pd.factorize(edges.reviewer_id)
    products = pd.factorize(edges.product_id)[0] + len(names)
    size, blocks = products.max() + 1, []
    for _ in range(count):
        weights = 1 / np.log(np.bincount(products)[products] + 5)  # Camouflage on popular products counts for little.
        graph = sparse.coo_matrix((weights, (accounts, products)), (size, size))
        inside = _peeled((graph + graph.T).tocsr())
        blocks.append(set(names[np.flatnonzero(inside[: len(names)])]))
        left = ~(inside[accounts] & inside[products])
        accounts, products = accounts[left], products[left]
    return blocks


def _peeled(graph: sparse.csr_matrix) -> np.ndarray:
    """Remove the lightest node again and again, and give the nodes that were left when the mean weight was highest."""
    degrees = np.asarray(graph.sum(axis=1)).ravel().tolist()
    starts, neighbours, weights = graph.indptr.tolist(), graph.indices.tolist(), graph.data.tolist()
    heap = sorted(zip(degrees, range(len(degrees)), strict=True))
    total, removed_at, turn, best = sum(degrees) / 2, [len(degrees)] * len(degrees), 0, (0.0, 0)
    while turn < len(degrees):
        _, node = heapq.heappop(heap)
        if removed_at[node] < len(degrees):
            continue
        best = max(best, (total / (len(degrees) - turn), turn))
        removed_at[node], total, turn = turn, total - degrees[node], turn + 1
        for edge in range(starts[node], starts[node + 1]):
            if removed_at[other := neighbours[edge]] == len(degrees):
                degrees[other] -= weights[edge]
                heapq.heappush(heap, (degrees[other], other))
    return np.array(removed_at) >= best[1]
