"""Reports of the demo's sample, and a real browser to read them in."""

import csv
import shutil
from contextlib import contextmanager

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from rsbe.cli import main
from rsbe.io.formulas import restored
from tests.processes import ROOT

DEMO = ROOT / "demo" / "reviews.csv"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


def demo_reviews():
    return pd.read_csv(DEMO, dtype=str, keep_default_na=False)


def write_report(folder, reviews, *options):
    """The page's path. The reviews and the summary lie beside it."""
    folder.mkdir(exist_ok=True)
    reviews.to_csv(folder / "reviews.csv", index=False)
    paths = "--input", folder / "reviews.csv", "--output", folder / "report.html", "--summary", folder / "summary.json"
    assert main([str(word) for word in ("report", *paths, *options)]) == 0
    return folder / "report.html"


@contextmanager
def chromium():
    if not CHROMIUM:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@contextmanager
def visiting(browser, path, before=None, **options):
    """A page with empty storage. It must raise no error, and load nothing."""
    context, faults = browser.new_context(offline=True, **options), []
    context.set_default_timeout(20_000)
    if before:
        context.add_init_script(before)
    page = context.new_page()
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))
    page.goto(path.as_uri())
    yield page
    context.close()
    assert faults == []


def case(page, kind):
    return page.locator(f".case[data-kind={kind}]").first


def opened(page, kind):
    card = case(page, kind)
    card.locator("> summary").click()
    card.locator(".verdicts").first.wait_for()
    return card


def decide(page, kind, verdict):
    card = opened(page, kind)
    card.locator(f"button[value={verdict}]").first.click()
    return card


def listed(page):
    return [card.get_attribute("data-kind") for card in page.locator(".case:visible").all()]


def download(page, path):
    with page.expect_download() as started:
        page.click("#download")
    started.value.save_as(path)
    return path


def cells(path, change=restored):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return pd.DataFrame(list(csv.DictReader(file))).apply(lambda column: column.map(change))
