"""The search of a corpus for every kind of evidence that its columns allow."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from rsbe.analysis.behaviour import with_behaviour
from rsbe.analysis.bursts import find_bursts
from rsbe.analysis.campaigns import find_copies
from rsbe.analysis.cases import Cases, make_cases
from rsbe.analysis.copies import find_copied
from rsbe.analysis.flags import find_flagged_groups
from rsbe.analysis.policy import Rule, find_breaches
from rsbe.analysis.reviews import ReviewTable
from rsbe.analysis.rings import find_rings
from rsbe.analysis.site import LAUNCH_DAYS, Site, survey_site
from rsbe.engines.base import Rows

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Search:
    table: ReviewTable
    reviews: Rows  # with their behaviour
    site: Site
    cases: Cases
    lacking: list[str]  # a sentence for each kind of evidence that the columns do not allow


def search(table: ReviewTable, rules: Mapping[str, Rule]) -> Search:
    roles, reviews = table.roles, with_behaviour(table.rows)
    site = survey_site(reviews, table.scores.false_alarm_rate)
    found: list[Rows] = []
    if roles.product and roles.date:
        found.append(find_bursts(reviews, site))
    if roles.product and site.regulars:
        found.append(find_rings(reviews, site))
    if site.with_text:
        found.append(find_copied(reviews, find_copies(table), site))
    if site.flagged:
        found += [find_flagged_groups(reviews, by, site) for by in ("product", "reviewer") if getattr(roles, by)]
    breaches = find_breaches(reviews, table.texts, rules if site.with_text else {})
    lacking = _lacking(table, site)
    for sentence in lacking:
        log.info(sentence)
    return Search(table, reviews, site, make_cases(pl.concat([breaches, *(each.collect() for each in found)])), lacking)


def _lacking(table: ReviewTable, site: Site) -> list[str]:
    """A column that is blank throughout is as good as none."""
    can_burst, is_rated = site.products and site.days, any(table.values.ratings.values())
    needs = {
        "Without a product column, bursts, rings and suspect products cannot be found.": site.products,
        "Without a reviewer column, rings and suspect accounts cannot be found.": site.accounts,
        "Without a rating column, a burst can only be one of new accounts.": is_rated or not can_burst,
        "Without a date column, bursts and small rings cannot be found.": site.days,
        "With under two months of reviews, too little is known of what is normal, and bursts can be missed.": (
            site.days >= 2 * LAUNCH_DAYS or not can_burst
        ),
        "Without text, copies, policy breaches and fake-sounding reviews cannot be found.": site.with_text,
    }
    return [sentence for sentence, there in needs.items() if not there]
