"""The stretches of the input that one task can read, with what the survey learnt about each."""

from dataclasses import dataclass, field

from rsbe.io.dialect import Dialect
from rsbe.io.records import Bookmark

_CHUNKS_IN_A_SPLIT = 16


@dataclass(frozen=True)
class Split:
    """A whole file, or a part of a large CSV or TSV."""

    source: int
    dialect: Dialect | None  # None for other formats
    start: Bookmark | None = None
    rows: int | None = None  # None is all the rest
    # The number of rows in each well-formed chunk, by the position of its end and its length.
    checked: dict[tuple[str, int], int] = field(default_factory=dict)


def splits_of(source: int, dialect: Dialect | None, bookmarks: list[tuple[int, Bookmark]], packed: bool) -> list[Split]:
    """Each bookmark comes with the number of rows before it. A packed file can only be read from its start."""
    splits: list[Split] = []
    checked: dict[tuple[str, int], int] = {}
    start, rows_before = None, 0
    for rows, bookmark in bookmarks:
        checked[bookmark.position, bookmark.chunk_length] = bookmark.chunk_rows
        if len(checked) == _CHUNKS_IN_A_SPLIT and not packed:
            splits.append(Split(source, dialect, start, rows - rows_before, checked))
            start, rows_before, checked = bookmark, rows, {}
    return [*splits, Split(source, dialect, start, None, checked)]
