import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from rsbe.datasets.batches import Examples
from rsbe.text.reviews import Reviews
from rsbe.training.workers import WorkerGroup


def in_threads(size, work):
    """What `work` gives on each worker of a group."""
    barrier, sent = threading.Barrier(size, timeout=30), [None] * size

    def run(rank):
        def add_in_place(tensor):
            sent[rank] = tensor.clone()
            barrier.wait()
            tensor.copy_(sum(sent))
            barrier.wait()

        return work(WorkerGroup(rank, size, add_in_place))

    with ThreadPoolExecutor(size) as pool:
        return list(pool.map(run, range(size)))


def test_one_worker_reads_each_shard_and_all_get_every_piece_in_order():
    def work(workers):
        opened = []

        def shard(number, pieces):
            opened.append(number)
            for piece in range(pieces):
                yield Examples(Reviews(np.array([number, piece], np.int32), np.array([[2, 0, 0]])), np.ones(1, bool))

        read = workers.read_in_turns([shard(number, pieces) for number, pieces in enumerate([3, 0, 1, 1])])
        return [each.reviews.ids.tolist() for each in read], opened

    pieces, opened = zip(*in_threads(3, work), strict=True)
    assert pieces == ([[0, 0], [0, 1], [0, 2], [2, 0], [3, 0]],) * 3
    assert opened == ([0, 3], [1], [2])
