"""The columns that scoring adds: their types, and the statuses."""

import pyarrow as pa

from rsbe.columns import score_names

STATUSES = ("ok", "truncated", "empty", "too_short", "unknown_language", "malformed", "boilerplate")
_SENTENCE = pa.struct({"start": pa.int32(), "end": pa.int32(), "rise": pa.float64(), "text": pa.string()})


def score_schema(explain: bool) -> pa.Schema:
    types = pa.float64(), pa.bool_(), pa.string(), pa.string(), pa.list_(_SENTENCE)
    return pa.schema(zip(score_names(explain), types, strict=False))
