"""Reviews that an API has wrapped in an outer object, as in {"reviews": [...], "next": null}."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from rsbe.columns import USUAL_ROLES, simplified
from rsbe.io.kinds import kind_by_columns
from rsbe.io.records import ReadOptions

Path = tuple[str, ...]

_DEEPEST = 6
_ITEMS_SEARCHED = 50
_LEAST_NAMED_ENTRIES = 4  # Fewer keys without digits are more likely the fields of one record than ids.
_LISTS_OF_ROWS = frozenset("data items results records rows entries entry feedback".split())


@dataclass(frozen=True)
class Wrapper:
    """Where the reviews are in each of a file's top-level objects."""

    path: Path
    inherited: frozenset[str]  # the simplified names of the outer fields that each review takes on

    @staticmethod
    def find(objects: Sequence[dict[str, Any]], options: ReadOptions) -> "Wrapper | None":
        """None if the objects, which are a file's first, are the reviews themselves."""
        if objects and kind_by_columns(list(objects[0])):
            return None
        words = frozenset(options.text_words)
        found = dict(each for outer in objects for each in _collections(outer, (), words))
        with_text = [path for path, has_text in found.items() if has_text]
        if any(_has_text(outer, words) for outer in objects):
            # Either an export with a remark of its own, or a review with replies.
            paths = [path for path in with_text if _says_reviews(path) or (len(objects) == 1 and _says_rows(path))]
        else:
            named = [path for path in found if _says_reviews(path) or (len(objects) == 1 and _says_rows(path))]
            # Many objects with a list of another name are more likely reviews whose text has an unusual name.
            likely = [path for path in with_text if len(objects) == 1 or not path or _says_rows(path)]
            paths = [path for path in with_text if path in named] or likely or named
        if len(paths) > 1:
            paths = [path for path in paths if path and simplified(path[-1]) == "reviews"] or paths
        if len(paths) > 1:
            listed = ", ".join(repr(".".join(path)) for path in paths[:10])
            raise ValueError(f"several lists in it could be the reviews ({listed}). Save one as a file of its own")
        inherited = frozenset([*USUAL_ROLES["product"], *map(simplified, options.header_hints)])
        return Wrapper(paths[0], inherited) if paths else None

    def reviews(self, outer: dict[str, Any]) -> Iterator[Any]:
        """The reviews in one object. Each keeps its product from the outer fields, and its key in a map."""
        inner: Any = outer
        around: dict[str, Any] = {}
        for step in self.path:
            if not isinstance(inner, dict):
                return
            around |= {name: inner[name] for name in inner if name != step and simplified(name) in self.inherited}
            inner = inner.get(step)
        for key, item in _entries(inner):
            if isinstance(item, dict):
                keyed = {} if key is None or key in map(str, item.values()) else {"key": key}
                item.update({name: value for name, value in (around | keyed).items() if name not in item})
            yield item


def _entries(collection: Any) -> Iterator[tuple[str | None, Any]]:
    """The items of a list, a map or a map of lists, each with its key."""
    if isinstance(collection, list):
        yield from ((None, item) for item in collection)
    elif isinstance(collection, dict):
        for key, value in collection.items():
            yield from ((key, item) for item in (value if isinstance(value, list) else [value]))


def _is_collection(value: Any) -> bool:
    """Whether it is a list of objects, or a map from ids to objects or to lists of them."""
    if isinstance(value, list):
        return any(isinstance(item, dict) for item in value[:_ITEMS_SEARCHED])
    if not isinstance(value, dict) or not value:
        return False
    if not all(isinstance(item, dict) for _, item in islice(_entries(value), _ITEMS_SEARCHED)):
        return False
    keys = list(islice(value, _ITEMS_SEARCHED))
    if any(_says_reviews((key,)) or _says_rows((key,)) for key in keys):
        return False
    return len(keys) >= _LEAST_NAMED_ENTRIES or all(any(map(str.isdigit, key)) for key in keys)


def _collections(value: Any, path: Path, words: frozenset[str]) -> Iterator[tuple[Path, bool]]:
    """The path of each collection, and whether its items have a text."""
    if _is_collection(value):
        items = [item for _, item in islice(_entries(value), _ITEMS_SEARCHED) if isinstance(item, dict)]
        with_text = sum(_has_text(item, words) for item in items)
        # Among the values of one record, a review and a reply may have a text while the others have none.
        has_text = with_text > 0 if isinstance(value, list) else 2 * with_text > len(items)
        yield path, has_text
        if has_text:
            return
    if isinstance(value, dict) and len(path) < _DEEPEST:
        for key, inner in value.items():
            yield from _collections(inner, (*path, key), words)


def _has_text(record: dict[str, Any], words: frozenset[str]) -> bool:
    return any(
        simplified(key) in words and (isinstance(value, str) or (isinstance(value, dict) and not _is_collection(value)))
        for key, value in record.items()
    )


def _says_reviews(path: Path) -> bool:
    return bool(path) and simplified(path[-1]).endswith(("reviews", "reviewlist"))


def _says_rows(path: Path) -> bool:
    return bool(path) and simplified(path[-1]) in _LISTS_OF_ROWS
