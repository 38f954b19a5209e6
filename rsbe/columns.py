"""Find the user's columns by name, and name ours."""

import logging
import re
from collections.abc import Collection, Iterable, Sequence

from rsbe.errors import RsbeError

log = logging.getLogger(__name__)

SCORE_COLUMNS = ("fake_probability", "flagged", "status", "model_id")
CAMPAIGN_COLUMNS = ("campaign_id", "campaign_size")
RISK_COLUMNS = ("risk", "reasons", "case_id")
EVIDENCE = "evidence"
SCORED_TEXT = "scored_text"  # in a sample, where no usual name would find it
WEIGHT = "sampling_weight"
SAMPLE_ID = "sample_id"  # the same in every row of one draw, so that samples can be concatenated
LABEL_SOURCE = "label_source"  # holds `queue` in a file of moderators' decisions
OWN_PREFIX = "_rsbe_"  # of working columns, which reach no output
DATE_ORDERS = ("day-first", "month-first")
ROLE_OPTIONS = "product_column", "reviewer_column", "rating_column", "date_column", "date_order", "id_column"
# For each role, the first of these names that a table has wins.
USUAL_ROLES = {
    "product": (
        "productid asin parentasin businessid itemid listingid clothingid sku appid packagename placeid hotelid "
        "restaurantid gameid bookid movieid product hotel productname hotelname businessname restaurantname appname "
        "drugname restaurant business listing item"
    ).split(),
    "reviewer": (
        "reviewerid customerid userid authorid accountid memberid reviewer username reviewername authorname "
        "customername profilename author user"
    ).split(),
    "rating": (
        "rating starrating stars overall reviewrating reviewsrating reviewerscore reviewscore overallrating userrating "
        "ratings votedup score"
    ).split(),
    "date": (
        "date reviewdate unixreviewtime reviewtime createdat timestamp reviewsdate reviewsubmitdateandtime "
        "timestampcreated createtime datecreated publishedat datepublished submissiontime postedat datetime created "
        "time at"
    ).split(),
    "id": "reviewid recommendationid commentid id".split(),
}
# A column with one of these names takes its role only if its values fit.
VAGUE_NAMES = frozenset("score ratings time at created".split())
USUAL_TEXT = frozenset(
    "text review reviews reviewtext reviewbody reviewcontent verifiedreviews reviewstext body content comment "
    "comments commenttext".split()
)
USUAL_LABEL = frozenset("label labels class deceptive isdeceptive fake isfake spam isspam".split())


def simplified(name: str) -> str:
    """What `Review Text`, ` review_text` and `reviewText` share."""
    return re.sub(r"[\s_.\-]", "", name).casefold()


def find_column(columns: Sequence[str], wanted: str) -> str:
    found = [name for name in columns if name == wanted] or [
        name for name in columns if simplified(name) == simplified(wanted)
    ]
    if len(found) != 1:
        problem = "Several columns match" if found else "There is no column"
        raise RsbeError(f"{problem} {wanted!r}. The columns are: {listed(columns)}.")
    return found[0]


def usual_column(columns: Sequence[str], usual: Collection[str], role: str) -> str:
    found = [name for name in columns if simplified(name) in usual]
    if len(found) != 1:
        problem = f"Several columns could hold the {role} ({listed(found)})" if found else f"Found no {role} column"
        raise RsbeError(
            f"{problem}. Name it with --{role}-column ({role}_column= in Python). The columns are: {listed(columns)}."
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
    present = [name for name in remembered if has_field(columns, name)]
    if present and len(present) < len(remembered):
        raise RsbeError(
            f"The text was in {listed(remembered)} at an earlier step, and this input has only {listed(present)}. "
            f"Name its text with --text-column (text_column= in Python). The columns are: {listed(columns)}."
        )
    if present:
        log.info("The text is in %s, as at an earlier step.", listed(present))
        return [find_field(columns, name) for name in present]
    if optional and USUAL_TEXT.isdisjoint(map(simplified, columns)):
        return []
    return [usual_column(columns, USUAL_TEXT, "text")]


def has_field(columns: Sequence[str], field: str) -> bool:
    return not {simplified(field), simplified(field.partition(".")[0])}.isdisjoint(map(simplified, columns))


def refuse_own_names(columns: Iterable[str], holder: object) -> None:
    if ours := [name for name in columns if name.lower().startswith(OWN_PREFIX)]:
        raise RsbeError(f"{holder} has a column {ours[0]!r}, and rsbe keeps names that start so for itself. Rename it.")


def score_names(explain: bool) -> list[str]:
    return [*SCORE_COLUMNS, *[EVIDENCE] * explain]


def added_columns(columns: Sequence[str], names: Iterable[str], prefix: str) -> list[str]:
    """The names of the columns that a command adds. Spark takes `Status` and `status` for one name."""
    added = [prefix + name for name in names]
    if taken := [name for name in columns if name.lower() in map(str.lower, added)]:
        raise RsbeError(
            f"The input already has {listed(taken)}, which rsbe would add. "
            "Rename the new columns with --prefix, such as --prefix rsbe_ (prefix= in Python)."
        )
    return added


def prefixes_of(columns: Sequence[str], added: Sequence[str]) -> list[str]:
    """What stands before these names, in each whole set of them among the columns."""
    prefixes = (name.removesuffix(added[0]) for name in columns if name.endswith(added[0]))
    return [prefix for prefix in prefixes if all(prefix + name in columns for name in added)]


def score_prefixes(columns: Sequence[str]) -> list[str]:
    return prefixes_of(columns, SCORE_COLUMNS)


def listed(columns: Sequence[str]) -> str:
    """Names for a message."""
    shown = [name for name in columns if not name.startswith(OWN_PREFIX)]
    return ", ".join(map(repr, shown[:60])) + (", ..." if len(shown) > 60 else "")
