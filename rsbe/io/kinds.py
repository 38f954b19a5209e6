"""The kinds of result that rsbe writes, and the columns by which each is known."""

from collections.abc import Sequence

from rsbe.columns import CAMPAIGN_COLUMNS, SCORE_COLUMNS, WEIGHT

OWN_COLUMNS = {
    "scores": SCORE_COLUMNS,
    "campaigns": CAMPAIGN_COLUMNS,
    "sentences": ("position", "sentence", "reviews"),
    "rollup": ("flagged_share", "suspicion"),
    "sample": (WEIGHT, "label", "model_id"),
    "investigated": ("risk", "reasons", "case_id"),
    "cases": ("strength", "case_id", "kind", "summary"),
}


def kind_by_columns(columns: Sequence[str]) -> str | None:
    """The kind of result that has these columns, under any prefix.

    One result may be made from another and keep its columns, so those that come last decide.
    """
    positions = {
        kind: position
        for position, name in enumerate(columns)
        for kind, (first, *others) in OWN_COLUMNS.items()
        if name.endswith(first) and all(name.removesuffix(first) + other in columns for other in others)
    }
    return max(positions, key=positions.__getitem__, default=None)
