"""The demo's page, as a moderator works in it."""

import json

import pandas as pd
import pytest

from tests.report.pages import (
    case,
    cells,
    chromium,
    decide,
    demo_reviews,
    download,
    listed,
    opened,
    visiting,
    write_report,
)

EVERY_CASE = ["ring", "copies", "burst", "policy", "policy"]


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return write_report(tmp_path_factory.mktemp("demo"), demo_reviews())


@pytest.fixture
def page(browser, report):
    with visiting(browser, report) as page:
        yield page


def pressed(element):
    return [button.get_attribute("value") for button in element.locator("[aria-pressed=true]").all()]


def test_it_opens_with_the_answer(page):
    kettle = demo_reviews().query("product == 'Electric kettle'").rating.astype(int)
    assert page.inner_text("h1") == "5 cases to look at"
    assert f"from {kettle[kettle > 1].mean():.2f} to {kettle.mean():.2f}" in page.inner_text(".top")
    assert listed(page) == EVERY_CASE
    assert "strength" not in page.inner_text("body")
    page.click(".top a:has-text('Burst')")
    assert case(page, "burst").locator("svg").is_visible()


def test_a_burst_stands_in_its_band(page):
    chart = opened(page, "burst").locator("svg")
    band, low, high = (chart.locator(f"path.{name}").bounding_box() for name in ("band", "low", "high"))
    assert band["x"] <= low["x"] < low["x"] + low["width"] <= band["x"] + band["width"]
    assert band["width"] < high["width"] / 5
    assert low["height"] > band["height"] / 2


def test_a_ring_shows_accounts_against_products(page):
    ring = opened(page, "ring")
    assert ring.locator(".grid tr").count() == 1 + 7
    assert ring.locator(".grid tr").first.locator("th").count() == 5
    assert ring.locator(".grid td.high").count() == ring.locator("article").count() == 34


def test_copies_show_their_differences(page):
    first = opened(page, "copies").locator("article").first
    assert first.locator("ins").all_inner_texts() == ["mat", "sisters"]


def test_a_review_shows_its_details_and_evidence(page):
    [row] = demo_reviews().query("text.str.contains('gift card')").to_dict("records")
    page.fill("#search", "gift card")
    page.click(".case:visible > summary")
    review = page.locator(".case[open] article")
    details = review.locator("header > *").all_inner_texts()
    assert details == [row[name] for name in ("rating", "date", "product", "reviewer_id", "review_id")]
    assert review.locator("p").inner_text() == row["text"].replace("<br/>", "\n")
    assert any("gift card" in words for words in review.locator("mark").all_inner_texts())
    assert "reward" in review.locator("small").inner_text()


def test_filter_search_and_sort(page):
    page.select_option("#kind", "policy")
    assert listed(page) == ["policy", "policy"]
    page.click("#reset")
    page.fill("#search", "KETTLE scam")
    assert listed(page) == ["burst"]
    page.click("#reset")
    page.select_option("#order", "effect")
    assert listed(page)[:2] == ["burst", "ring"]
    page.select_option("#order", "size")
    assert listed(page)[:3] == ["ring", "burst", "copies"]
    decide(page, "copies", "fake")
    page.select_option("#progress", "none")
    assert listed(page) == ["ring", "burst", "policy", "policy"]


def test_a_product_leads_to_its_other_cases(page):
    ring = opened(page, "ring")
    assert set(ring.locator("a.product").all_inner_texts()) == {"Wireless earbuds"}
    ring.locator("a.product").first.click()
    assert listed(page) == ["ring", "policy"]
    assert "Wireless earbuds" in page.inner_text("#listed")


def test_marks_survive_a_reload_and_download(page, report, tmp_path):
    burst = opened(page, "burst")
    burst.locator("article button[value=genuine]").first.click()
    burst.locator(".decide button[value=fake]").click()
    page.reload()
    assert case(page, "burst").locator("output").inner_text() == "Marked fake"
    assert pressed(opened(page, "burst")) == ["fake", "genuine", *["fake"] * 15]

    path = download(page, tmp_path / "decisions.csv")
    rows = cells(path)
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    assert rows.label.tolist() == ["genuine", *["fake"] * 15]
    same = rows[["case_id", "case_label", "case_reviews", "label_source", "corpus"]].drop_duplicates()
    assert same.values.tolist() == [
        [burst.get_attribute("data-id"), "fake", "16", "queue", str(report.with_name("reviews.csv"))]
    ]
    source = demo_reviews().set_index("review_id").loc[rows.review_id]
    assert (
        rows[["product_id", "reviewer_id", "rating", "date", "scored_text"]].values.tolist() == source.values.tolist()
    )


def test_the_same_mark_again_takes_it_off(page):
    burst = decide(page, "burst", "fake")
    unsure = burst.locator("article button[value=unsure]")
    for button in (unsure.nth(0), unsure.nth(1), unsure.nth(1)):
        button.click()
    assert pressed(burst)[:3] == ["fake", "unsure", "fake"]
    burst.locator(".decide button[value=fake]").click()
    assert pressed(burst) == ["unsure"]
    assert burst.locator("output").inner_text() == "1 of 16 marked"


def test_the_keyboard_alone_will_do(page):
    for key in ["j", "f", "j", "Enter"]:
        page.keyboard.press(key)
    case(page, "copies").locator(".verdicts").first.wait_for()
    for key in ["j", "j", "k", "u", "/", "g"]:
        page.keyboard.press(key)
    assert page.input_value("#search") == "g"
    assert page.locator("output").all_text_contents() == ["Marked fake", "1 of 6 marked", "", "", ""]
    assert pressed(case(page, "copies").locator("article").first) == ["unsure"]


def test_it_works_without_storage(browser, report, tmp_path):
    blocked = "Object.defineProperty(window, 'localStorage', {get() { throw new Error('blocked') }})"
    with visiting(browser, report, before=blocked) as page:
        decide(page, "copies", "fake")
        assert page.is_visible("#unsaved")
        assert len(cells(download(page, tmp_path / "decisions.csv"))) == 6


def test_it_reads_without_script(browser, report):
    with visiting(browser, report, java_script_enabled=False) as page:
        case(page, "burst").locator("> summary").click()
        assert page.is_visible("svg") and page.is_visible("text=worst kettle ever")
        assert page.locator("button:visible").count() == 0


def test_it_fits_a_phone(browser, report):
    with visiting(browser, report, viewport={"width": 360, "height": 740}) as page:
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_training_and_evaluation_take_the_download(browser, synthetic, command, small_recipe, tmp_path):
    rewarded = synthetic(90)[["text"]] + " Free in exchange for my review."
    rewarded = rewarded.assign(product=rewarded.index, reviewer_id=rewarded.index, rating=5, date="2026-01-05")
    with visiting(browser, write_report(tmp_path, pd.concat([demo_reviews(), rewarded]))) as page:
        for key in "u" + "fg" * 45:
            page.keyboard.type(f"j{key}")
        decisions = download(page, tmp_path / "decisions.csv")
    command("train", "--input", decisions, "--output", tmp_path / "text", "--config", small_recipe, "--epochs", 1)
    assert "queue" in (tmp_path / "text" / "README.md").read_text(encoding="utf-8")
    labels = cells(decisions).label
    said = command("train", "--behaviour", "--input", decisions, "--output", tmp_path / "risk")
    assert set(labels) == {"fake", "genuine", "unsure"}
    assert f"On {(labels != 'unsure').sum()} labelled reviews" in said
    assert "queue" in command("evaluate", "--input", decisions)


def test_the_summary_has_the_counts_and_top_cases(report):
    summary = json.loads(report.with_name("summary.json").read_text(encoding="utf-8"))
    counts = summary["counts"]
    assert (counts["reviews"], counts["cases"], counts["reviews_in_cases"]) == (len(demo_reviews()), 5, 58)
    assert summary["flag_rate"] == counts["flagged"] / counts["scored"]
    assert summary["drift"]["divergence_bits"] > 0
    assert [each["kind"] for each in summary["top_cases"]] == EVERY_CASE
    assert summary["top_cases"][0]["summary"].startswith("7 accounts")
