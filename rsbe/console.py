"""Show the package's log while a command or a training run lasts."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def showing_log() -> Iterator[None]:
    """A program that has set the level of the `rsbe` logger keeps its own arrangement."""
    log, handler = logging.getLogger("rsbe"), logging.StreamHandler()
    if log.level:
        yield
        return
    propagate = log.propagate
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(logging.NOTSET)
        log.propagate = propagate
