"""Text that a site writes itself, and that is therefore nobody's review."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from rsbe.arrays import Flags

# What a site puts into a field that was left empty. It matches a whole cell, in Rust's and in Java's syntax.
FILLER = (
    r"(?i)^\W*(?:no (?:negatives?|positives?|pros|cons|comments?|text|review(?: text)?|title|content)"
    r"(?: (?:given|provided|available|left))?|n/a|not (?:applicable|provided|specified)|rating only|untitled"
    r"|there (?:are|is) no comments? available for this review"
    r"|(?:the|this) (?:user|guest|customer|reviewer) (?:didn.t|did not) (?:write|leave) a (?:review|comment)"
    r"(?:,? and has left just a rating)?)\W*$"
)
# A notice must be the whole text, or adding one to a fake would take the fake out of scoring.
_EVENT = r"[\w ']{0,40}\b(?:cancell?ed|withdrawn|declined|expired|removed|refunded)\b[\w '-]{0,60}[.!]"
_SAID_TO_BE_AUTOMATIC = r"[\w ]{0,25}\b(?:automated|automatic|automatically|auto-generated)\b[\w ]{0,20}\.?"
_NOTICE_WORDS = r"(?i-u)auto[m-]|^\s*this (?:review|comment) "
_NOTICE = (
    rf"(?i)^\s*(?:{_EVENT}\s*{_SAID_TO_BE_AUTOMATIC}"
    r"|this (?:review|comment) (?:has been|was) (?:removed|deleted|hidden)(?: by [\w ]{1,20})?\.?)\s*$"
)


def is_notice(texts: Sequence[str] | pl.Series) -> Flags:
    """Which texts are a site's automatic notices, such as that of a cancelled booking."""
    series = pl.Series(texts, dtype=pl.String)
    # The whole pattern is slow, and nearly every text lacks these words.
    rows = series.str.contains(_NOTICE_WORDS).arg_true().to_numpy()
    notices = np.zeros(len(series), bool)
    notices[rows] = series.gather(rows).str.contains(_NOTICE).to_numpy()
    return notices
