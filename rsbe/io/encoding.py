"""The character encoding of a text file, as chardet detects it."""

import re
from typing import IO

import chardet

_CHUNK = 1 << 20
_SAMPLE_BYTES = 20_000
_PASSAGE_END = re.compile(rb'[\n"]')


def detect_encoding(stream: IO[bytes]) -> str:
    found = chardet.detect(
        _sample(stream), encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True, compat_names=False
    )
    return found["encoding"] or "utf-8"  # It names none for binary data, which the readers then refuse.


def _sample(stream: IO[bytes]) -> bytes:
    """The passages that tell encodings apart: those with other bytes than ASCII, however far into the file."""
    chunk = stream.read(_CHUNK)
    if b"\0" in chunk[:100]:  # Wide characters must not be cut apart.
        return chunk[:_SAMPLE_BYTES]
    sound: list[bytes] = []
    others: list[bytes] = []
    while chunk and sum(map(len, sound + others)) < _SAMPLE_BYTES:
        chunk += stream.readline(_CHUNK)
        for passage in () if chunk.isascii() else _PASSAGE_END.split(chunk):
            if not passage.isascii():
                (sound if passage.decode(errors="ignore").encode() == passage else others).append(passage)
        chunk = stream.read(_CHUNK)
    # chardet rules out UTF-8 at its first bad byte, so it is shown the majority. The rest are broken records.
    return b"\n".join(sound if len(sound) >= len(others) else others)[:_SAMPLE_BYTES]
