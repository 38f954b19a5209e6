"""Find the user's columns by name, and name ours."""

import logging
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from rsbe.errors import RsbeError

log = logging.getLogger(__name__)

SCORE_COLUMNS = ("fake_probability", "flagged", "status", "model_id")
CAMPAIGN_COLUMNS = ("campaign_id", "campaign_size")
EVIDENCE = "evidence"
SCORED_TEXT = "scored_text"  # in a sample, where no usual name would find it
WEIGHT = "sampling_weight"
LABEL_SOURCE = "label_source"  # holds `queue` in a file of moderators' decisions
OWN_PREFIX = "_rsbe_"  # of working columns, which reach no output
DATE_ORDERS = ("day-first", "month-first")
USUAL_ROLES = {
    "product": "productid asin businessid itemid listingid clothingid sku product hotel".split(),
    "reviewer": "reviewerid customerid userid authorid reviewer".split(),
    "rating": "rating starrating stars overall reviewrating".split(),
    "date": "date reviewdate unixreviewtime reviewtime createdat timestamp".split(),
}
USUAL_TEXT = frozenset(
    "text review reviews reviewtext reviewbody reviewcontent verifiedreviews reviewstext body content comment "
    "comments commenttext".split()
)
USUAL_LABEL = frozenset("label labels class deceptive isdeceptive fake isfake spam isspam".split())


def simplified(name: str) -> str:
    """What `Review Text`, ` review_text` and `reviewText` share."""
    return re.sub(r"[\s_.\-]", "", name).casefold()


def _listed(columns: Sequence[str]) -> str:
    shown = [name for name in columns if not name.startswith(OWN_PREFIX)]
    return ", ".join(map(repr, shown[:60])) + (", ..." if len(shown) > 60 else "")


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


def find_field(columns: Sequence[str], wanted: str) -> str:
    """A column's name, or a dotted path such as `author.id` to a field inside a nested column."""
    column, dot, inside = wanted.partition(".")
    is_column = any(simplified(name) == simplified(wanted) for name in columns)
    if dot and inside and not is_column and any(simplified(name) == simplified(column) for name in columns):
        return f"{find_column(columns, column)}.{inside}"
    return find_column(columns, wanted)


def field_path(columns: Sequence[str], field: str) -> tuple[str, list[str]]:
    """The column that holds a field from `find_field`, and the keys that lead to it there."""
    if field in columns:
        return field, []
    column, *keys = field.split(".")
    return column, keys


def text_columns(
    columns: Sequence[str],
    wanted: str | Sequence[str] | None,
    remembered: Sequence[str] = (),
    optional: bool = False,
) -> list[str]:
    """The fields whose values, joined by a space, are a review's text.

    They are the `wanted` ones, else those that a model or an earlier step `remembered`, else the one with a usual
    name. Where text is `optional`, a table without any gives none.
    """
    if wanted:
        return [find_field(columns, name) for name in ([wanted] if isinstance(wanted, str) else wanted)]
    if SCORED_TEXT in columns and not {WEIGHT, LABEL_SOURCE}.isdisjoint(columns):
        return [SCORED_TEXT]
    present = [name for name in remembered if _has_field(columns, name)]
    if present and len(present) < len(remembered):
        raise RsbeError(
            f"The text was in {_listed(remembered)} at an earlier step, and this input has only {_listed(present)}. "
            f"Name its text with --text-column (text_column= in Python). The columns are: {_listed(columns)}."
        )
    if present:
        log.info("The text is in %s, as at an earlier step.", _listed(present))
        return [find_field(columns, name) for name in present]
    if optional and USUAL_TEXT.isdisjoint(map(simplified, columns)):
        return []
    return [usual_column(columns, USUAL_TEXT, "text")]


def _has_field(columns: Sequence[str], field: str) -> bool:
    return not {simplified(field), simplified(field.partition(".")[0])}.isdisjoint(map(simplified, columns))


def score_names(explain: bool) -> list[str]:
    return [*SCORE_COLUMNS, *[EVIDENCE] * explain]


def added_columns(columns: Sequence[str], names: Iterable[str], prefix: str) -> list[str]:
    """The names of the columns that a command adds. Spark takes `Status` and `status` for one name."""
    added = [prefix + name for name in names]
    if taken := [name for name in columns if name.lower() in map(str.lower, added)]:
        raise RsbeError(
            f"The input already has {_listed(taken)}, which rsbe would add. "
            "Rename the new columns with --prefix, such as --prefix rsbe_ (prefix= in Python)."
        )
    return added


def score_prefixes(columns: Sequence[str]) -> list[str]:
    prefixes = (name.removesuffix(SCORE_COLUMNS[0]) for name in columns)
    return [prefix for prefix in prefixes if all(prefix + name in columns for name in SCORE_COLUMNS)]


def score_prefix(columns: Sequence[str], wanted: str | None) -> str:
    """What stands before the names of the score columns in an earlier result."""
    found = [prefix for prefix in score_prefixes(columns) if wanted in (None, prefix)]
    if not found:
        raise RsbeError(f"The input has no scores: run `rsbe score` on it first. Its columns are: {_listed(columns)}.")
    if len(found) > 1:
        raise RsbeError(f"The input has several sets of scores. Choose one with --prefix: {_listed(found)}.")
    return found[0]


@dataclass(frozen=True)
class Roles:
    """The columns that say what a review is of, whose it is, its rating and its date."""

    product: str | None = None
    reviewer: str | None = None
    rating: str | None = None
    date: str | None = None
    date_order: str | None = None

    def found_in(self, columns: Sequence[str], roles: Iterable[str] = USUAL_ROLES) -> "Roles":
        """A role that is None takes the first of its usual names that is there, and '' takes no column."""
        if self.date_order not in (None, *DATE_ORDERS):
            raise RsbeError(f"The date order is {' or '.join(DATE_ORDERS)}, not {self.date_order!r}.")
        found: dict[str, str | None] = {}
        for role in roles:
            if (wanted := getattr(self, role)) is not None:
                found[role] = find_column(columns, wanted) if wanted else None
            elif usual := [name for each in USUAL_ROLES[role] for name in columns if simplified(name) == each]:
                log.info("The %s is in the column %r.", role, usual[0])
                found[role] = usual[0]
        return Roles(**found, date_order=self.date_order)
