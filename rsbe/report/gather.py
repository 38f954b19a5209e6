"""From an investigation to findings. The engine aggregates, and only what the page shows reaches this process."""

from typing import Any

import msgspec
import polars as pl

from rsbe.analysis import likeness
from rsbe.analysis.cases import Cases, rating_effects
from rsbe.analysis.dates import iso_date
from rsbe.analysis.decisions import Decisions
from rsbe.analysis.investigation import Investigation
from rsbe.analysis.search import Search
from rsbe.io.paths import StoragePath
from rsbe.report.carried import carried
from rsbe.report.findings import Case, Counts, Drift, Findings, RatingEffect
from rsbe.report.shown_reviews import shown_reviews
from rsbe.report.timelines import timelines

_CASES_SHOWN = 200
_REVIEWS_SHOWN = 3_000  # in all cases
_LEAST_SHOWN, _MOST_SHOWN = 10, 300  # of one case's reviews
_EFFECTS_SHOWN = 12
_REVIEWS_COMPARED = 3_000
_STATE_ORDER = {"new": 0, "grown": 0, "open": 1, "confirmed": 2}


def gather(investigation: Investigation, decisions: Decisions, address: str) -> Findings:
    found = investigation.found
    cases, states = decisions.applied_to(found.cases)
    table = cases.table.join(states, "case_id")
    raised = table.filter(pl.col("state") != "cleared")
    order = pl.col("state").replace_strict(_STATE_ORDER, return_dtype=pl.Int64)
    listed = raised.sort(order, -pl.col("strength"), "case_id").head(_CASES_SHOWN)
    members = cases.members.join(listed, "case_id", how="semi")
    chosen = _chosen_members(members, listed)
    reviews, positions, riskiest = shown_reviews(investigation, members, chosen["row"], decisions)

    shown = dict(chosen.sort("day", "key", "row").group_by("case_id").agg("row").iter_rows())
    effects, charts = _effects(members), timelines(found, members)
    scores, counts = found.table.scores, _counts(found, cases, table)
    return Findings(
        input=address,
        title=StoragePath.of(address).name,
        columns={role: getattr(found.table.roles, role) for role in ("id", "product", "reviewer", "rating", "date")},
        rating_scale=(found.table.values.scale.bottom, found.table.values.scale.top),
        model_id=scores.model_id,
        false_alarm_rate=scores.model.calibration.false_alarm_rate if scores.model else None,
        risk_is_probability=investigation.learnt is not None,
        counts=counts,
        lacking=found.lacking,
        drift=_drift(found, counts),
        cases=[
            _case(row, effects.get(key, []), charts.get(key), [positions[number] for number in shown[key]])
            for row in listed.iter_rows(named=True)
            for key in [row["case_id"]]
        ],
        reviews=reviews,
        riskiest=riskiest,
        earlier_decisions=carried(decisions, cases),
    )


def _chosen_members(members: pl.DataFrame, listed: pl.DataFrame) -> pl.DataFrame:
    """The reviews to show of each case: all of them, or as many of the latest accounts' as the page has room for."""
    sizes, most = listed["reviews"], _MOST_SHOWN
    while most > _LEAST_SHOWN and sizes.clip(upper_bound=most).sum() > _REVIEWS_SHOWN:
        most -= 1
    # An account's reviews stay together, so that a ring's picture has whole rows.
    latest = pl.col("day").max().over("case_id", "reviewer")
    reviews = members.unique(["case_id", "row"]).sort(
        latest, "reviewer", "day", "key", "row", descending=True, nulls_last=True
    )
    return reviews.select("case_id", "row", "day", "key").group_by("case_id").head(most)


def _effects(members: pl.DataFrame) -> dict[str, list[RatingEffect]]:
    effects = rating_effects(members.unique(["case_id", "row"])).with_columns(pl.col("^rating_.*$").round(3))
    change = (pl.col("rating_with") - pl.col("rating_without")).abs()
    largest = effects.sort(change, "product", descending=True, nulls_last=True).group_by("case_id").head(_EFFECTS_SHOWN)
    return {
        str(case_id): msgspec.convert(rows.drop("case_id").to_dicts(), list[RatingEffect])
        for (case_id,), rows in largest.group_by("case_id")
    }


def _case(row: dict[str, Any], effects: list[RatingEffect], timeline: Any, shown: list[int]) -> Case:
    same = "kind", "strength", "summary", "state", "new_reviews", "reviews", "reviewers", "products"
    return Case(
        id=row["case_id"],
        **{name: row[name] for name in (*same, "rating_with", "rating_without")},
        **{name: row[name] and row[name].isoformat() for name in ("first_date", "last_date")},
        effects=effects,
        timeline=timeline,
        shown=shown,
    )


def _counts(found: Search, cases: Cases, table: pl.DataFrame) -> Counts:
    site, raised = found.site, table.filter(pl.col("state") != "cleared")
    days = (site.first_day, site.last_day) if site.days else ()
    first, last = [iso_date(day) for day in days] or (None, None)
    return Counts(
        reviews=site.reviews,
        products=site.products,
        reviewers=site.accounts,
        first_date=first,
        last_date=last,
        statuses=dict(found.table.rows.tally("status").drop_nulls().iter_rows()),
        scored=site.scored,
        flagged=site.flagged,
        other_models_rows=found.table.scores.other_rows,
        cases=len(raised),
        cases_by_kind=dict(raised.group_by("kind").len().sort("kind").iter_rows()),
        cases_by_state=dict(table.group_by("state").len().sort("state").iter_rows()),
        reviews_in_cases=cases.members.join(raised, "case_id", how="semi")["row"].n_unique(),
    )


def _drift(found: Search, counts: Counts) -> Drift | None:
    model, table = found.table.scores.model, found.table
    if not model:
        return None
    step = max(counts.scored // _REVIEWS_COMPARED, 1)
    scored = table.rows.select("row", "text_id", "flagged").not_null("flagged")
    some = scored.map(lambda batch: batch.filter(pl.col("text_id") % step == 0).unique("text_id")).collect()
    texts = table.texts.join(some.unique("text_id").select("row"), "row", "semi").collect()["text"].to_list()
    foreign = counts.statuses.get("unknown_language", 0)
    share = foreign / max(foreign + counts.scored, 1)
    bits, differences = likeness.compare(model, texts, share)
    return Drift(bits, round(share, 4), differences)
