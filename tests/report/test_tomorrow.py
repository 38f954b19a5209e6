"""The next report, given what moderators decided in the last."""

import json

import pandas as pd
import polars as pl
import pytest

from rsbe.analysis.cases import Cases
from rsbe.analysis.decisions import DECISION_COLUMNS, REVIEW_DETAILS, Decisions, review_keys
from rsbe.report import carried
from tests.report.pages import case, cells, chromium, decide, demo_reviews, download, listed, visiting, write_report


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def today(browser, tmp_path_factory):
    """The ring is fake. The copies and the burst are cleared."""
    report = write_report(tmp_path_factory.mktemp("today"), demo_reviews())
    with visiting(browser, report) as page:
        for kind, verdict in {"ring": "fake", "copies": "genuine", "burst": "genuine"}.items():
            decide(page, kind, verdict)
        return download(page, report.with_name("decisions.csv"))


def grown_reviews():
    """Six more in the burst, and a new breach."""
    more = [(f"N{n}", "Electric kettle", f"new{n}", "1", "2026-04-05", "") for n in range(6)]
    more.append(("N9", "Dog bed", "new9", "5", "2026-09-26", "Got it free in exchange for an honest review."))
    return pd.concat([pd.DataFrame(more, columns=demo_reviews().columns), demo_reviews()])


@pytest.fixture(scope="module")
def tomorrow(today, tmp_path_factory):
    return write_report(tmp_path_factory.mktemp("tomorrow"), grown_reviews(), "--decisions", today)


def top_cases(report):
    return json.loads(report.with_name("summary.json").read_text(encoding="utf-8"))["top_cases"]


def test_new_and_grown_come_first_and_the_cleared_stay_away(today, tomorrow):
    states = [(each["kind"], each["state"], each["new_reviews"]) for each in top_cases(tomorrow)]
    assert states == [("burst", "grown", 6), *[("policy", "new", 1)] * 3, ("ring", "confirmed", 0)]
    kept = {each["id"] for each in top_cases(today) if each["kind"] != "copies"}
    assert kept < {each["id"] for each in top_cases(tomorrow)}


def test_an_earlier_mark_does_not_spread_to_new_reviews(browser, tomorrow):
    with visiting(browser, tomorrow) as page:
        assert page.inner_text("h1") == "4 cases to look at"
        assert "1 cleared and left out" in page.inner_text("#since")
        assert case(page, "burst").locator("output").inner_text() == "16 of 22 marked"
        assert case(page, "ring").locator("output").inner_text() == "Marked fake"


def test_this_browsers_marks_show_on_the_next_page(browser, today, tomorrow):
    with visiting(browser, today.with_name("report.html")) as page:
        marked = decide(page, "policy", "unsure").get_attribute("data-id")
        decide(page, "ring", "genuine")
        page.goto(tomorrow.as_uri())
        assert page.inner_text(f"[data-id={marked}] output") == "Marked unsure"
        # The file's decision came later.
        assert case(page, "ring").locator("output").inner_text() == "Marked fake"


def test_the_latest_download_holds_every_decision(browser, today, tomorrow, tmp_path):
    with visiting(browser, tomorrow) as page:
        untouched = cells(download(page, tmp_path / "same.csv"))
        assert untouched.drop(columns="corpus").equals(cells(today).drop(columns="corpus"))
        decide(page, "burst", "genuine")
        latest = download(page, tmp_path / "latest.csv")
    with visiting(browser, write_report(tmp_path / "third", grown_reviews(), "--decisions", latest)) as page:
        assert listed(page) == ["policy", "policy", "policy", "ring"]


def one_case(keys):
    members = pl.DataFrame({"case_id": "case-b", "key": pl.Series(keys, dtype=pl.Int64)}).with_row_index("row")
    return Cases(pl.DataFrame({"case_id": ["case-b"]}), members)


def decisions(*groups):
    """Each group is its reviews' keys, their label, the case's label and its size then."""
    rows = [
        (key, label, "case-a", case_label, size, *["some words"] * len(REVIEW_DETAILS))
        for keys, label, case_label, size in groups
        for key in review_keys(pl.Series(keys, dtype=pl.Int64))
    ]
    schema = dict.fromkeys((*DECISION_COLUMNS, *REVIEW_DETAILS), pl.String) | {"case_reviews": pl.Int64}
    return Decisions(pl.DataFrame(rows, schema, orient="row"))


CLEARED = range(20), "genuine", "genuine", 20


@pytest.mark.parametrize(
    ("keys", "groups", "state", "new_reviews"),
    [
        (range(22), [CLEARED], "cleared", 2),
        (range(23), [CLEARED], "grown", 3),
        (range(10, 30), [CLEARED], "grown", 10),
        (range(500), [(range(20), "genuine", "genuine", 500)], "cleared", 0),
        (range(30), [CLEARED, ([20], "genuine", None, 30)], "open", 9),
        (range(20), [([0], "genuine", None, 20)], "open", 19),
        (range(20), [(range(20), "unsure", "unsure", 20)], "open", 0),
    ],
    ids=["two more", "three more", "half replaced", "partly shown", "one newcomer seen", "one seen", "unsure"],
)
def test_a_cases_state_under_its_earlier_id(keys, groups, state, new_reviews):
    _, states = decisions(*groups).applied_to(one_case(keys))
    assert states.rows() == [("case-a", state, new_reviews)]


def test_without_room_the_decisions_on_todays_cases_are_carried_first(monkeypatch):
    monkeypatch.setattr(carried, "_DECISION_BYTES", 2_000)
    monkeypatch.setattr(carried, "_DETAIL_BYTES", 500)
    earlier = decisions((range(100), "genuine", "genuine", 100))
    kept, keys = carried.carried(earlier, one_case([0, 1])), earlier.rows["review_key"].to_list()
    assert 10 < len(kept) < 50
    assert [each.review_key for each in kept] == keys[:2] + keys[2 - len(kept) :]
    assert kept[0].scored_text and not kept[2].scored_text
