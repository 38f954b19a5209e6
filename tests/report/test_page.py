"""What the page claims, and how it stands up to hostile and large corpora."""

import random

import pandas as pd
import pytest

from rsbe.io.formulas import inert
from rsbe.report import page as drawing
from rsbe.report import shown_reviews
from tests.report.pages import cells, chromium, decide, demo_reviews, download, visiting, write_report

MARKUP = """</script><script>document.title='ran'</script>"'><img src=x onerror="document.title='ran'"><!--<script>"""
HOSTILE = f'=HYPERLINK("x");@SUM(1) {MARKUP} {{{{ 7 * 7 }}}} '
REWARD = "I got it free in exchange for an honest review."


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def hostile_reviews():
    reviews = demo_reviews()
    for name in ("review_id", "product", "reviewer_id"):
        reviews[name] = HOSTILE + reviews[name]
    return reviews.assign(
        text=reviews.text.mask(reviews.text.str.contains("kettle ever|hesitate"), HOSTILE + reviews.text)
    )


@pytest.fixture(scope="module")
def hostile(hostile_reviews, tmp_path_factory):
    return write_report(tmp_path_factory.mktemp("hostile") / "<img src=x>'", hostile_reviews)


def assert_inert(page):
    assert page.title() == "Review queue: reviews.csv"
    assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)


def test_hostile_text_stays_text_in_the_page_and_the_download(browser, hostile, hostile_reviews, tmp_path):
    # Without the page's own policy, so that only escaping stands between a review and the browser.
    with visiting(browser, hostile, bypass_csp=True) as page:
        for kind in ("ring", "burst", "copies"):
            assert MARKUP in decide(page, kind, "genuine").inner_text()
        assert_inert(page)
        path = download(page, tmp_path / "decisions.csv")
    rows = cells(path)
    source = hostile_reviews.set_index("review_id").loc[rows.review_id]
    assert (
        rows[["product_id", "reviewer_id", "rating", "date", "scored_text"]].values.tolist() == source.values.tolist()
    )
    assert cells(path, str).equals(cells(path).apply(lambda column: column.map(inert)))
    assert cells(path, str).review_id.str.startswith("'=").all()

    with visiting(
        browser, write_report(tmp_path / "next", hostile_reviews, "--decisions", path), bypass_csp=True
    ) as page:
        assert_inert(page)
        again = cells(download(page, tmp_path / "again.csv"))
    assert again.drop(columns="corpus").equals(rows.drop(columns="corpus"))


def test_the_script_guards_cells_as_python_does(browser, hostile):
    rng, pieces = random.Random(0), [*"=+-@＝＋;\t\r\n '\"1٣.,e%(|aé_\x1c\x85\xa0\ufeff😀", "SUM("]
    texts = ["".join(rng.choices(pieces, k=rng.randrange(7))) for _ in range(20_000)]
    with visiting(browser, hostile) as page:
        assert page.evaluate("texts => texts.map(text => inert(text) + '.')", texts) == [
            inert(text) + "." for text in texts
        ]


def test_the_policy_allows_no_other_script(browser, hostile, tmp_path):
    tampered = tmp_path / "report.html"
    tampered.write_bytes(hostile.read_bytes().replace(b"</main>", b"</main><script>document.title = 'ran'</script>"))
    page = browser.new_page(offline=True)
    page.goto(tampered.as_uri())
    assert page.title() == "Review queue: reviews.csv"
    assert page.is_visible("#download")


def test_a_clean_site_is_told_so(browser, tmp_path):
    reviews = demo_reviews().query("text == ''").drop(columns="text")
    reviews = reviews.assign(date=reviews.date.sample(frac=1, random_state=0).values)
    with visiting(browser, write_report(tmp_path, reviews)) as page:
        assert page.inner_text("h1") == "Nothing stands out"
        assert "Without text" in page.inner_text("#limits")
        assert page.locator(".case").count() == 0


def test_a_file_that_cannot_be_judged_is_not_called_clean(tmp_path):
    reviews = pd.DataFrame({"text": [f"Очень хороший чайник, пользуюсь уже {n} дней и всем доволен" for n in range(9)]})
    page = write_report(tmp_path, reviews).read_text(encoding="utf-8")
    assert "<h1>Too little could be checked" in page
    assert "language that the model does not know" in page


def test_it_says_when_it_shows_only_some_cases(browser, tmp_path):
    reviews = pd.DataFrame({"text": REWARD, "product": range(230), "reviewer": range(230)})
    with visiting(browser, write_report(tmp_path, reviews)) as page:
        assert page.locator(".case").count() == 200
        assert "first 200 of 230 cases. rsbe investigate --cases" in page.inner_text("#more")


def test_a_page_that_would_be_too_large_shows_fewer_reviews(monkeypatch, hostile, hostile_reviews, tmp_path):
    monkeypatch.setattr(drawing, "MOST_BYTES", hostile.stat().st_size - 10_000)
    report = write_report(tmp_path, hostile_reviews)
    assert report.stat().st_size <= drawing.MOST_BYTES
    assert "of its 34 reviews. <code>rsbe investigate --cases" in report.read_text(encoding="utf-8")


def test_a_text_that_is_cut_keeps_its_evidence(browser, monkeypatch, tmp_path):
    monkeypatch.setattr(shown_reviews, "_LONGEST_TEXT", 200)
    reviews = pd.DataFrame({"text": ["The café&#39;s chairs &amp; tables are fine. " * 20 + REWARD]})
    with visiting(browser, write_report(tmp_path, reviews)) as page:
        text = page.text_content("article p.cut")
        assert len(text) < 210 and "café's chairs & tables" in text
        assert "in exchange for an honest review" in page.locator("article mark").all_text_contents()
