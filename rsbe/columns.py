"""Find the user's columns by name, and name ours."""

import logging
import re
from collections.abc import Collection, Sequence

from rsbe.errors import RsbeError

log = logging.getLogger(__name__)

SCORE_COLUMNS = ("fake_probability", "flagged", "status", "model_id")
USUAL_TEXT = frozenset(
    "text review reviews reviewtext reviewbody reviewcontent verifiedreviews reviewstext body content comment "
    "comments commenttext".split()
)
USUAL_LABEL = frozenset("label labels class deceptive isdeceptive fake isfake spam isspam".split())


def simplified(name: str) -> str:
    """What `Review Text`, ` review_text` and `reviewText` share."""
    return re.sub(r"[\s_.\-]", "", name).casefold()


def _listed(columns: Sequence[str]) -> str:
    return ", ".join(map(repr, columns[:60])) + (", ..." if len(columns) > 60 else "")


def find_column(columns: Sequence[str], wanted: str) -> str:
    found = [name for name in columns if name == wanted] or [
        name for name in columns if simplified(name) == simplified(wanted)
    ]
    if len(found) != 1:
        problem = "Several columns match" if found else "There is no column"
        raise RsbeError(f"{problem} {wanted!r}. The columns are: {_listed(columns)}.")
    return found[0]


def usual_column(columns: Sequence[str], usual: Collection[str], role: str) -> str:
    found = [name for name in columns if simplified(name) in usual]
    if len(found) != 1:
        problem = f"Several columns could hold the {role} ({_listed(found)})" if found else f"Found no {role} column"
        raise RsbeError(
            f"{problem}. Name it with --{role}-column ({role}_column= in Python). The columns are: {_listed(columns)}."
        )
    log.info("The %s is in the column %r.", role, found[0])
    return found[0]


def text_columns(columns: Sequence[str], wanted: str | Sequence[str] | None) -> list[str]:
    if not wanted:
        return [usual_column(columns, USUAL_TEXT, "text")]
    return [find_column(columns, name) for name in ([wanted] if isinstance(wanted, str) else wanted)]


def score_columns(columns: Sequence[str], prefix: str) -> list[str]:
    """The names of the columns that scoring adds. Spark takes `Status` and `status` for one name."""
    added = [prefix + name for name in SCORE_COLUMNS]
    if taken := [name for name in columns if name.lower() in map(str.lower, added)]:
        raise RsbeError(
            f"The input already has {_listed(taken)}, which scoring would add. "
            "Rename the new columns with --prefix, such as --prefix rsbe_ (prefix= in Python)."
        )
    return added
