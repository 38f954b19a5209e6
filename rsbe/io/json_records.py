"""JSON Lines, JSON arrays of objects, and objects that wrap such an array."""

import json
import re
from collections.abc import Iterator
from itertools import chain, count, islice
from typing import IO, Any

from rsbe.io import limits
from rsbe.io.json_wrappers import Wrapper
from rsbe.io.records import Broken, ReadOptions, Records, decoded, lines_of, not_in, undecoded

_CHUNK = 1 << 20
_OBJECTS_SEARCHED = 50
# An array, an object that goes on past its first line, or a first line as long as a whole export.
_NOT_LINES = re.compile(rf"\[|\{{(?:[^\n]*[\[{{,])?[ \t\r]*\n|\{{[^\n]{{{_CHUNK // 2}}}")
_BETWEEN_ITEMS = re.compile(r"[\s,]*")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


def _distinct_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(pairs)) < len(pairs):
        return _RepeatedKey(record)
    return record


class _RepeatedKey(dict[str, Any]):
    """An object that has lost a value, because a key came twice."""


_decoder = json.JSONDecoder(strict=False, object_pairs_hook=_distinct_keys)


def read(stream: IO[bytes], options: ReadOptions) -> Records:
    text = decoded(stream, options.encoding)
    start = text.read(_CHUNK).lstrip("\ufeff \t\r\n")
    text.seek(0)
    if undecoded(start[:2]) or "\0" in start[:4]:
        raise ValueError(f"it starts with {not_in(options.encoding)}")
    items = _items(text) if _NOT_LINES.match(start) else _lines(text)
    try:
        for where, raw, value in _unwrapped(items, options):
            limits.check("the number of characters in a record", len(raw), limits.RECORD_CHARACTERS)
            yield _record(where, raw, value, options.encoding)
    except RecursionError:
        limits.check("its nesting", limits.NESTING + 1, limits.NESTING)


def _unwrapped(items: Iterator[tuple[str, str, Any]], options: ReadOptions) -> Iterator[tuple[str, str, Any]]:
    first = list(islice(items, _OBJECTS_SEARCHED))
    wrapper = Wrapper.find([value for _, _, value in first if isinstance(value, dict)], options)
    for where, raw, value in chain(first, items):
        if wrapper is None or not isinstance(value, dict):
            yield where, raw, value
            continue
        outer: list[Any] = [value]
        for key in wrapper.path:
            outer.append(outer[-1].get(key) if isinstance(outer[-1], dict) else None)
        if any(isinstance(each, _RepeatedKey) for each in outer):
            raise ValueError(f"{where} has a key that comes twice, so some of its reviews would be lost")
        for number, review in enumerate(wrapper.reviews(value), 1):
            yield f"{where}, review {number}", json.dumps(review, ensure_ascii=False), review


def _lines(text: IO[str]) -> Iterator[tuple[str, str, Any]]:
    for number, line in enumerate(lines_of(text.readline), 1):
        if not line.isspace():
            try:
                value = _decoder.decode(line.lstrip("\ufeff"))
            except ValueError as error:
                value = error
            yield f"line {number}", line, value


def _items(text: IO[str]) -> Iterator[tuple[str, str, Any]]:
    """One item at a time, so that an array of any length takes the memory of one record."""
    buffer = text.read(_CHUNK).lstrip("\ufeff \t\r\n")
    position = in_array = buffer.startswith("[")
    limit = limits.RECORD_CHARACTERS if in_array else limits.WRAPPED_JSON_CHARACTERS
    for number in count(1):
        while True:
            start = _BETWEEN_ITEMS.match(buffer, position).end()  # type: ignore[union-attr]
            if in_array and buffer[start : start + 1] == "]":
                if (buffer[start + 1 :] + text.read(_CHUNK)).strip():
                    raise ValueError("more follows its array. Save one array, or one object on each line")
                return
            try:
                value, end = _decoder.raw_decode(buffer, start)
                break
            except json.JSONDecodeError as error:
                problem = f"item {number} is not JSON ({error.msg}): {buffer[start : start + 80]!r}"
                if len(buffer) - position > limit:
                    raise ValueError(f"{problem}, or is past the limit of {limit:,} characters") from None
                if not (more := text.read(max(_CHUNK, len(buffer) - position))):
                    if start == len(buffer) and not in_array:
                        return
                    raise ValueError(f"{problem}. Is the file cut short?") from None
                buffer, position = buffer[position:] + more, 0  # type: ignore[assignment]
        position = end  # type: ignore[assignment]
        yield f"item {number}", buffer[start:end], value


def _record(where: str, raw: str, value: Any, encoding: str | None) -> dict[str, Any] | Broken:
    if undecoded(raw):
        return Broken(where, not_in(encoding), raw)
    if isinstance(value, ValueError):
        return Broken(where, f"not JSON ({value})", raw)
    if isinstance(value, _RepeatedKey):
        return Broken(where, "a key that comes twice", raw)
    if not isinstance(value, dict):
        return Broken(where, "JSON, but not an object", raw)
    if _SURROGATE_ESCAPE.search(raw) and undecoded(json.dumps(value, ensure_ascii=False)):
        return Broken(where, "half of a UTF-16 pair, which is no character", raw)
    if raw.count("[") + raw.count("{") > limits.NESTING:
        limits.check("its nesting", _depth(value), limits.NESTING)
    return value


def _depth(value: Any) -> int:
    if isinstance(value, dict | list):
        return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)
    return 0
