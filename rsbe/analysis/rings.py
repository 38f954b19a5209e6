"""Rings: accounts that rate the same products the same way at about the same time.

Two accounts meet when they do so once. Those that meet on three products more often than chance allows are linked,
and each connected group is then pared to its dense core and tested as a whole. A slot is a product, a side and a span
of days; an account with n of the site's N reviews lands in a slot of c reviews with a chance of about n c / N.
"""

import math
from functools import partial

import numpy as np
import polars as pl
from scipy.special import gammaln

from rsbe.analysis.behaviour import HIGH, LOW
from rsbe.analysis.evidence import REVIEW_COLUMNS, as_evidence
from rsbe.analysis.graphs import components
from rsbe.analysis.hashing import stable_hash
from rsbe.analysis.site import Site
from rsbe.analysis.timeline import Timeline
from rsbe.arrays import positions_of
from rsbe.engines.base import Rows

_DAYS = 14  # Reviews this near are at about the same time.
_AROUND_DAYS = 180
LEAST_PRODUCTS = 3
_LEAST_ACCOUNTS = 4  # Fewer are friends who eat out together,
_LEAST_REVIEWS = 15  # and so are two couples who have done so three times.
_LEAST_TURNOUT = 0.4  # of a ring's accounts are in each of its slots, and each account is in so many of them
# In a crowd each review meets only so many others, which bounds the work. A ring's accounts still chain together.
_MOST_MEETINGS = 30
_LEAST_MEETING_SURPRISE = 0.3
_SEASONS = 4  # Being active in the same season is some evidence too, so its favourites count this much less.
_ROUNDS = 6


def find_rings(reviews: Rows, site: Site) -> Rows:
    columns = *REVIEW_COLUMNS, "stars", "account_reviews", "account_age", "account_days", "is_original"
    known = reviews.select(*columns).not_null("product").not_null("reviewer")
    visits = known.by_key("product", partial(_visits, site=site)).staged()
    meetings = visits.select("product", "side", "day", "account", "account_reviews", "usual_crowd")
    links = meetings.by_key("product", partial(_meetings, site=site)).by_key("account", partial(_links, site=site))
    groups = components(links.collect()).filter(pl.len().over("group") >= _LEAST_ACCOUNTS).rename({"node": "account"})
    return visits.join(groups, "account").by_key("group", partial(_rings, site=site))


def _visits(reviews: pl.DataFrame, site: Site) -> pl.DataFrame:
    """Each regular account's first high or low rating of a product, and the `crowd` of such ratings around it."""
    side = pl.when(HIGH).then(1).when(LOW).then(-1).when(pl.col("stars").is_null()).then(0)
    sided = (
        reviews.filter("is_original").with_columns(side=side).drop_nulls("side").sort("product", "side", "day", "key")
    )
    sided = sided.filter(pl.struct("product", "reviewer").is_first_distinct())
    timeline = Timeline(sided, "product", "side")
    crowd, around = (timeline.window(-days, days).rows for days in (_DAYS, _AROUND_DAYS))
    # A ring swells its own crowds, so a meeting is judged by the product's usual one where that is much smaller.
    usual = 2 + 2 * (around - crowd) * _DAYS / (_AROUND_DAYS - _DAYS)
    sided = sided.with_columns(crowd=crowd, usual_crowd=np.minimum(crowd, usual) if site.days else crowd)
    regular = sided.filter(pl.col("account_reviews") >= LEAST_PRODUCTS, pl.col("crowd") > 1)
    first = (regular["day"] - regular["account_age"]).fill_null(site.first_day).to_numpy()
    last = first + regular["account_days"].fill_null(0).to_numpy()
    meanwhile = site.between("reviews", first - _DAYS, last + _DAYS)
    return regular.with_columns(
        account=stable_hash(regular["reviewer"]),
        site_reviews_meanwhile=pl.when(pl.col("day").is_null()).then(site.reviews).otherwise(pl.Series(meanwhile)),
    ).drop("stars", "is_original", "account_age", "account_days")


def _meetings(visits: pl.DataFrame, site: Site) -> pl.DataFrame:
    """Pairs of accounts that meet on a product, with -log10 of how often two such accounts would by chance."""
    visits = visits.sort("product", "side", "day", "account")
    following = np.arange(1, len(visits) + 1)
    counts = np.minimum(Timeline(visits, "product", "side").window(0, _DAYS).stops - following, _MOST_MEETINGS)
    one, other = np.repeat(following - 1, counts), positions_of(following, counts)
    accounts = visits["account"].to_numpy()
    activity, crowd = (np.log10(visits[name].to_numpy()) for name in ("account_reviews", "usual_crowd"))
    surprise = np.log10(max(site.reviews, 1)) - activity[one] - activity[other] - np.minimum(crowd[one], crowd[other])
    rare = surprise >= _LEAST_MEETING_SURPRISE
    one, other = accounts[one[rare]], accounts[other[rare]]
    hundredths = (100 * surprise[rare]).astype(np.int16)  # Whole numbers add up alike in any order.
    return pl.DataFrame({"account": np.minimum(one, other), "other": np.maximum(one, other), "surprise": hundredths})


def _links(meetings: pl.DataFrame, site: Site) -> pl.DataFrame:
    """The pairs that meet so often that chance would give an account less than one such partner."""
    pairs = meetings.group_by("account", "other").agg(pl.len(), pl.col("surprise").sum() / 100)
    often = pairs.filter(pl.col("len") >= LEAST_PRODUCTS)
    surprise = often["surprise"].to_numpy() + _log10_factorial(often["len"].to_numpy())
    return often.filter(surprise >= np.log10(site.regulars + 1)).select("account", "other")


def _log10_factorial(count: np.ndarray | int) -> np.ndarray:
    return np.asarray(gammaln(count + 1) / np.log(10))


def _rings(visits: pl.DataFrame, site: Site) -> pl.DataFrame:
    """The reviews in the dense cores of linked groups. All groups are worked on at once."""
    for _ in range(_ROUNDS):
        hits = _in_slots(visits, site)
        # A chance link may have joined two rings, or a ring and a bystander. Only shared slots hold a group together.
        members = components(_sharing_slots(hits)).rename({"node": "account"})
        before = visits.select("account", "group").unique().sort("account")
        visits = visits.drop("group").join(members, "account")
        if before.equals(members.sort("account")):
            break
    hits = _in_slots(visits, site)
    rings = hits.group_by("group").agg(
        reviews=pl.len(),
        accounts=pl.col("account").n_unique(),
        products=pl.col("product").n_unique(),
        # Any accounts and any slots could have been the ones.
        surprise=(pl.col("account_surprise") - math.log10(site.regulars + 1))
        .filter(pl.col("account").is_first_distinct())
        .sum(),
        slot_choices=(site.reviews / pl.col("crowd")).log10().filter(pl.col("slot").is_first_distinct()).sum(),
        anchor=pl.col("product").sort_by("slot_day", "product").first(),
    )
    orders = _log10_factorial(rings["accounts"].to_numpy()) + _log10_factorial(rings["products"].to_numpy())
    rings = rings.with_columns(
        strength=pl.col("surprise") - pl.col("slot_choices") + pl.Series(orders, dtype=pl.Float64)
    )
    rings = rings.filter(pl.col("accounts") >= _LEAST_ACCOUNTS, pl.col("reviews") >= _LEAST_REVIEWS)
    found = hits.join(rings, "group")
    side = pl.col("side").mean().over("group")
    direction = pl.when(side > 0.8).then(pl.lit("high")).when(side < -0.8).then(pl.lit("low"))
    return as_evidence(found, "ring", name=pl.col("anchor"), piece=pl.col("group"), detail=direction)


def _in_slots(visits: pl.DataFrame, site: Site) -> pl.DataFrame:
    """The visits to their group's well-attended slots, by the accounts that chance would seldom put in so many."""
    place = "group", "product", "side"
    visits = visits.sort(*place, "day", "key")
    turnout = Timeline(visits, *place).window(-_DAYS, _DAYS).rows
    centres = (
        visits.with_columns(turnout=turnout)
        .sort("turnout", "crowd", "key", descending=[True, False, False])
        .unique(place, keep="first", maintain_order=True)
        .filter(pl.col("turnout") >= (_LEAST_TURNOUT * pl.col("turnout").max().over("group")).clip(3))
        .select(
            *place,
            crowd=pl.max_horizontal("usual_crowd", pl.col("crowd") - pl.col("turnout")),
            outsiders=pl.col("crowd") - pl.col("turnout"),
            slot_day="day",
        )
        .with_row_index("slot")
    )
    is_near = ((pl.col("day") - pl.col("slot_day")).abs() <= _DAYS) | pl.col("day").eq_missing(pl.col("slot_day"))
    hits = visits.drop("crowd", "usual_crowd").join(centres, place).filter(is_near).sort("group", "account", "slot")

    # An account that was active for one season chose among that season's favourites.
    in_season = pl.col("outsiders") / (_SEASONS * pl.col("site_reviews_meanwhile"))
    chance = (pl.col("account_reviews") * pl.max_horizontal(pl.col("crowd") / site.reviews, in_season)).clip(
        upper_bound=1
    )
    hits = hits.with_columns(
        slots=pl.col("slot").n_unique().over("group"),
        attended=pl.len().over("account"),
        account_surprise=-chance.log10().sum().over("account"),
    )
    slots, attended = (hits[name].to_numpy().astype(np.int64) for name in ("slots", "attended"))
    subsets = _log10_factorial(slots) - _log10_factorial(attended) - _log10_factorial(slots - attended)
    hits = hits.with_columns(pl.col("account_surprise") - pl.Series(subsets, dtype=pl.Float64))
    return hits.filter(
        pl.col("attended") >= (_LEAST_TURNOUT * pl.col("attended").max().over("group")).clip(LEAST_PRODUCTS),
        pl.col("account_surprise") >= math.log10(site.regulars + 1),
    )


def _sharing_slots(hits: pl.DataFrame) -> pl.DataFrame:
    """Links between the accounts that share two slots, among the best attended of each."""
    best = hits.with_columns(turnout=pl.len().over("slot")).sort("turnout", "slot", descending=True)
    best = best.select("account", "slot").group_by("account").head(2 * LEAST_PRODUCTS)
    pairs = best.join(best, "account").filter(pl.col("slot") < pl.col("slot_right"))
    return pairs.select("account", other=pl.col("account").min().over("slot", "slot_right")).unique()
