"""Roles, ratings, placeholders and boilerplate, as sites write them."""

import json

import pandas as pd
import pytest

import rsbe
from tests.site import COPIED, honest_site


@pytest.fixture
def rollup(command, model_folder, tmp_path):
    def run(name, content, *more, code=0):
        (tmp_path / name).write_text(content)
        paths = "--input", tmp_path / name, "--output", tmp_path / "out.csv", "--model", model_folder
        printed = command("rollup", *paths, *more, code=code)
        return printed if code else (pd.read_csv(tmp_path / "out.csv", dtype={"reviewer": str}), printed)

    return run


@pytest.mark.parametrize(
    "content",
    [
        "ProductId,UserId,Score,Time\nA,U,4,1709280000\n",
        "appId,userName,score,at\nA,U,4,2024-03-01 09:00:00\n",
        "Package Name,Author,Star Rating,Review Submit Date and Time\nA,U,4,2024-03-01T09:00:00Z\n",
    ],
)
def test_the_usual_exports_columns_are_found(rollup, content):
    table, printed = rollup("in.csv", content)
    assert table[["product", "rating", "burst_start"]].to_numpy().tolist() == [["A", 4, "2024-03-01"]]
    assert "Found no" not in printed


def test_a_missing_role_is_named_and_a_vague_name_must_fit(rollup):
    table, printed = rollup("in.csv", "asin,score,time\nA,2500,long ago\n")
    assert "rating" not in table
    assert all(f"name it with --{role}-column" in printed for role in ("reviewer", "rating", "date"))


@pytest.mark.parametrize("options", [(), ("--reviewer-column", "author.steamid")])
def test_a_nested_reviewer(rollup, options):
    lines = [{"review": "fine", "author": {"steamid": f"9{n % 2}", "hours": n}} for n in range(4)]
    table, _ = rollup("in.jsonl", "\n".join(map(json.dumps, lines)), "--by", "reviewer", *options)
    assert table[["reviewer", "reviews"]].to_numpy().tolist() == [["90", 2], ["91", 2]]


def test_a_nested_reviewer_without_a_usual_id_is_asked_for(rollup):
    printed = rollup(
        "in.jsonl", '{"review": "fine", "author": {"handle": "a", "hours": 1}}', "--by", "reviewer", code=2
    )
    assert "--reviewer-column author.handle" in printed
    assert "_rsbe" not in printed


@pytest.mark.parametrize(
    ("ratings", "mean"),
    [
        (["4", "4", "0", "4"], 4),
        (["4/5", "8/10", "80%", "4 out of 5"], 4),
        (["4", "8/10", "4"], 4),
        (["0", "1", "1", "1"], 0.75),
        (["0", "1", "10", "9"], 5),
        ([*["4"] * 99, "44"], 4),
    ],
)
def test_ratings_are_averaged_on_one_scale(detector, ratings, mean):
    assert detector.roll_up(pd.DataFrame({"asin": "a", "rating": ratings})).rating[0] == pytest.approx(mean)


def test_reviews_without_a_product_are_counted(rollup):
    table, printed = rollup("in.csv", "product_id,rating\n11,5\n11,4\n,1\n ,2\n")
    assert list(table.reviews) == [2]
    assert "2 reviews have no product" in printed


@pytest.mark.parametrize("name", ["A Google user", "Amazon Customer", "[deleted]", "Cliente Amazon", "Verified Buyer"])
def test_a_placeholder_by_name_is_several_people(name):
    table = pd.DataFrame(
        {"userName": name, "content": [COPIED.format(word) for word in ("stay", "bed", "night", "room")]}
    )
    assert list(rsbe.campaigns(table).campaign_size) == [4] * 4
    assert rsbe.campaigns(table.assign(userName="Sam Guest")).campaign_size.isna().all()


def test_a_placeholder_by_the_data_hides_no_copies_and_is_no_suspect(detector):
    site = honest_site()
    site.loc[:300, "reviewer_id"] = "Asiakas"
    site.loc[:11, "text"] = COPIED.format("stay")
    assert list(rsbe.campaigns(site).campaign_size[:12]) == [12] * 12
    assert "Asiakas" not in set(detector.roll_up(site, "reviewer").reviewer)


def test_a_site_s_notice_counts_against_nobody(detector):
    notices = [
        f"The host canceled this reservation {n} days before arrival. This is an automated posting." for n in range(30)
    ]
    table = pd.DataFrame({"listing_id": "L1", "reviewer_id": range(30), "comments": notices})
    assert set(detector.predict(notices).status) == {"boilerplate"}
    assert detector.predict([f"{COPIED} {notices[0]}"]).status[0] != "boilerplate"
    earlier = table.assign(fake_probability=0.99, flagged=True, status="ok", model_id=detector.model_id)
    assert detector.roll_up(earlier)[["flagged", "suspicion"]].to_numpy().tolist() == [[0, 0]]


def test_filler_in_an_empty_field_is_not_text(command, model_folder, tmp_path):
    (tmp_path / "in.csv").write_text("bad,good\nNo Negative,very small room\nNo Negative,No Positive\n")
    paths = "--input", tmp_path / "in.csv", "--output", tmp_path / "out.csv", "--model", model_folder
    command("score", *paths, "--text-column", "bad", "good")
    assert list(pd.read_csv(tmp_path / "out.csv").status) == ["too_short", "empty"]
