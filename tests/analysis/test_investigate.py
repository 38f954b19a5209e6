import numpy as np
import pandas as pd
import pytest

import rsbe
from baselines.attacks import Planter
from tests.site import COPIED, honest_site, honest_texts


def kinds_by_attack(found):
    rows = found.reviews.dropna(subset="attack").merge(found.cases[["case_id", "kind"]], how="left")
    return rows.groupby("attack").kind.agg(lambda kinds: kinds.fillna("none").value_counts(normalize=True).to_dict())


def with_rows(site, **columns):
    return pd.concat([site, pd.DataFrame(columns)], ignore_index=True)


def days(start, offsets):
    return pd.Timestamp(start) + pd.to_timedelta(list(offsets), "D")


def test_each_attack_is_one_case_of_its_kind(investigated):
    kinds = kinds_by_attack(investigated)
    expected = {"ring": "ring", "up": "burst", "down": "burst", "copies": "copies", "text": "text"}
    for attack, kind in (expected | {"reward": "policy", "spam": "policy"}).items():
        assert kinds[attack].get(kind, 0) >= 0.85, attack
    assert len(investigated.cases) == 7
    assert investigated.cases.strength.is_monotonic_decreasing
    assert investigated.lacking == []


def test_every_row_is_kept_and_has_a_risk(investigated, attacked):
    reviews = investigated.reviews
    assert reviews[list(attacked)].equals(attacked)
    assert list(reviews)[-3:] == ["risk", "reasons", "case_id"]
    assert reviews.risk.between(0, 1).all()
    assert reviews.nlargest(120, "risk").attack.notna().mean() > 0.9
    assert reviews.reasons[reviews.attack == "down"].str.contains("sudden rush of low ratings").all()
    bystanders = reviews[reviews.attack.isna() & reviews.case_id.notna()]
    assert len(bystanders) <= 4


def test_a_case_says_what_it_did_to_the_rating(investigated):
    reviews = investigated.reviews
    bombed = reviews[reviews.attack == "down"]
    [case] = investigated.cases[investigated.cases.case_id == bombed.case_id.iloc[0]].itertuples()
    product = reviews[reviews.product_id == bombed.product_id.iloc[0]]
    inside = product[product.case_id == case.case_id]
    assert list(case.product_ids) == [product.product_id.iloc[0]]
    assert sorted(case.reviewer_ids) == sorted(inside.reviewer_id)
    assert (case.reviews, case.first_date, case.last_date) == (
        len(inside),
        inside.date.min().date(),
        inside.date.max().date(),
    )
    assert case.rating_with == pytest.approx(product.rating.mean(), abs=1e-3)
    assert case.rating_without == pytest.approx(product.drop(inside.index).rating.mean(), abs=1e-3)
    assert f"got {len(inside)} low ratings" in case.summary


def test_the_order_of_the_input_changes_nothing(investigated, attacked, detector):
    again = detector.investigate(attacked[::-1])
    pd.testing.assert_frame_equal(again.cases, investigated.cases)
    pd.testing.assert_frame_equal(again.reviews.sort_index(), investigated.reviews, atol=1e-5)


def test_a_case_keeps_its_id_when_the_corpus_grows(investigated, attacked, detector):
    bombed = attacked[attacked.attack == "down"]
    more = bombed.assign(reviewer_id=bombed.reviewer_id + "b", date=bombed.date.max() + pd.Timedelta(days=1))
    later = honest_site(300, 5).assign(
        date=lambda rows: days("2025-01-01", rows.index % 50), reviewer_id="late" + pd.RangeIndex(300).astype(str)
    )
    grown = detector.investigate(pd.concat([attacked, more, later], ignore_index=True))
    assert set(grown.cases.case_id) == set(investigated.cases.case_id)


@pytest.mark.parametrize("seed", range(4))
def test_an_honest_site_has_no_case(detector, seed):
    found = detector.investigate(honest_site(seed=seed, texts=seed == 0))
    assert found.cases.empty
    assert found.reviews.case_id.isna().all()
    assert seed == 0 or found.reviews.risk.max() < 0.5


def test_a_table_without_text_is_investigated_and_says_what_it_lacks(attacked, detector):
    found = detector.investigate(attacked.drop(columns="text"))
    assert sorted(found.cases.kind) == ["burst", "burst", "ring"]
    assert "fake_probability" not in found.reviews
    assert [sentence[:12] for sentence in found.lacking] == ["Without text"]


def test_text_alone_gives_copies_and_breaches(attacked, detector):
    found = detector.investigate(attacked[["text"]])
    assert set(found.cases.kind) == {"copies", "policy"}
    assert len(found.lacking) == 3


def test_without_dates_a_large_ring_is_found_by_its_products(detector):
    rng = np.random.default_rng(0)
    site = pd.DataFrame(
        {"user_id": rng.integers(1_500, size=8_000), "asin": rng.integers(1_000, size=8_000), "stars": 5}
    )
    ring = pd.DataFrame(
        [(-account, product, 5) for account in range(2, 14) for product in range(6)], columns=list(site)
    )
    [case] = detector.investigate(pd.concat([site, ring])).cases.itertuples()
    assert (case.kind, sorted(map(int, case.reviewer_ids))) == ("ring", list(range(-13, -1)))


def test_two_friends_are_no_ring_and_five_accounts_are(detector):
    site = honest_site(texts=False)
    planter = Planter(site, 1)
    planter.ring("friends", 2, 12, days=1)
    planter.ring("five", 5, 4)
    [case] = detector.investigate(pd.concat([site, planter.planted()])).cases.itertuples()
    assert list(case.reviewer_ids) == [f"five/{number}" for number in range(5)]


def test_a_peak_of_the_whole_site_is_no_burst(detector):
    site = honest_site(texts=False)
    sale = honest_site(2_000, texts=False).assign(rating=5.0, date=lambda rows: days("2023-11-24", rows.index % 4))
    sale["reviewer_id"] = "sale" + sale.index.astype(str)
    assert detector.investigate(pd.concat([site, sale])).cases.empty
    one = sale[sale.product_id == sale.product_id.mode()[0]]
    assert list(detector.investigate(pd.concat([site, one])).cases.kind) == ["burst"]


def test_a_launch_is_no_burst(detector):
    rng = np.random.default_rng(0)
    launch = {
        "date": days("2024-01-01", rng.exponential(10, 90).astype(int)),
        "rating": rng.choice([3, 4, 5, 5, 5], 90),
    }
    site = with_rows(honest_site(texts=False), product_id="new", reviewer_id=[f"fan{n}" for n in range(90)], **launch)
    assert detector.investigate(site).cases.empty


def test_a_rush_of_new_accounts_is_a_burst_without_ratings(detector):
    site = honest_site(20_000, texts=False).drop(columns="rating")
    site["reviewer_id"] = "u" + (site.index % 1_500).astype(str)
    rush = with_rows(
        site, product_id="p1", reviewer_id=[f"new{n}" for n in range(25)], date=days("2024-06-01", np.arange(25) % 3)
    )
    [case] = detector.investigate(rush).cases.itertuples()
    assert "25 reviews from new accounts" in case.summary


def test_one_review_on_each_variant_accuses_nobody(detector):
    texts = [COPIED.format(n) if n == 0 else text for n, text in enumerate(honest_texts(8, 3))]
    rows = [(f"buyer{n}", f"colour{variant}", text) for n, text in enumerate(texts) for variant in range(12)]
    variants = pd.DataFrame(rows, columns=["reviewer_id", "product_id", "text"]).assign(
        rating=5.0, date=pd.Timestamp("2024-01-01")
    )
    assert detector.investigate(pd.concat([honest_site(), variants])).cases.empty


def test_a_site_that_the_model_flags_throughout_has_no_suspect(detector):
    site = honest_site()
    scores = detector.predict(site.text).assign(flagged=np.random.default_rng(0).random(len(site)) < 0.25)
    assert detector.investigate(site.join(scores)).cases.empty


def test_one_huge_product_and_one_huge_account_finish(detector):
    rows = pd.RangeIndex(30_000)
    crowd = pd.DataFrame({"reviewer_id": "a" + (rows // 3).astype(str), "product_id": "hot" + (rows % 3).astype(str)})
    machine = pd.DataFrame({"reviewer_id": "bot7", "product_id": "q" + rows.astype(str)})
    table = pd.concat([crowd, machine]).assign(rating=5, date="2024-01-01")
    assert detector.investigate(table).reviews.risk.notna().sum() == 60_000


def test_the_command(attacked, investigated, model_folder, command, tmp_path):
    attacked.to_csv(tmp_path / "in.csv", index=False)
    paths = "--input", tmp_path / "in.csv", "--output", tmp_path / "out.csv", "--cases", tmp_path / "cases.jsonl"
    assert "Found 7 cases" in command("investigate", *paths, "--model", model_folder)
    assert list(pd.read_json(tmp_path / "cases.jsonl", lines=True).case_id) == list(investigated.cases.case_id)
    assert list(pd.read_csv(tmp_path / "out.csv").risk) == pytest.approx(list(investigated.reviews.risk), abs=1e-5)
    again = "--input", tmp_path / "out.csv", "--output", tmp_path / "again.csv"
    assert "--prefix" in command("investigate", *again, code=2)
    command("investigate", *again, "--prefix", "new_")
    assert pd.read_csv(tmp_path / "again.csv").eval("risk - new_risk").abs().max() < 1e-9


def test_an_unknown_option_is_named(detector, attacked):
    with pytest.raises(rsbe.RsbeError, match="no option 'seller_column'"):
        detector.investigate(attacked, seller_column="seller")


def test_rows_that_came_after_the_scoring_take_part(attacked, detector):
    before = attacked[attacked.attack != "up"]
    table = pd.concat([before.join(detector.predict(before.text)), attacked[attacked.attack == "up"]])
    assert detector.investigate(table).reviews.case_id[table.attack == "up"].notna().all()


def test_a_sample_shows_no_risk_under_any_prefix(attacked, detector, model_folder, command, tmp_path):
    detector.investigate(attacked[:200], prefix="x_").reviews.to_csv(tmp_path / "in.csv", index=False)
    command("sample", "--input", tmp_path / "in.csv", "--model", model_folder, "--output", tmp_path / "sample.csv")
    assert [name for name in pd.read_csv(tmp_path / "sample.csv") if name.startswith("x_")] == []


def test_pandas_own_types_are_read_as_their_values(detector):
    table = pd.DataFrame({"product_id": pd.Categorical([1.0, 1.0, 2.0]), "price": pd.cut([1, 2, 9], [0, 5, 10])})
    table["date"] = pd.period_range("2024-03-01", periods=3)
    products = detector.roll_up(table)
    assert list(products["product"]) == ["1", "2"]
    assert str(products.burst_start[1]) == "2024-03-03"
    assert list(detector.roll_up(table, "price").price) == ["(0, 5]", "(5, 10]"]


def test_a_frame_with_a_working_column_s_name_is_refused(detector, attacked):
    with pytest.raises(rsbe.RsbeError, match="_rsbe_note"):
        detector.investigate(attacked[:5].assign(_rsbe_note=1))


def test_blank_columns_and_a_few_weeks_are_named_as_lacking(detector):
    site = honest_site(200, texts=False)
    blank = detector.investigate(site.assign(reviewer_id="Anonymous", date=None)).lacking
    assert [sentence[:14] for sentence in blank] == ["Without a revi", "Without a date", "Without text, "]
    assert "bursts can be missed" in detector.investigate(site[site.date < "2023-01-15"]).lacking[0]


def test_a_file_that_could_not_be_checked_is_not_called_clean(command, tmp_path):
    (tmp_path / "in.csv").write_text("name,message\nAnn,The kettle broke after a week\nBo,It boils fast and quietly\n")
    printed = command("investigate", "--input", tmp_path / "in.csv", "--output", tmp_path / "out.csv")
    assert "Too little could be checked." in printed
    assert "'name', 'message', name it with --text-column" in printed


@pytest.mark.parametrize("product", ["p1", "first seen today"])
def test_a_burst_in_an_export_of_two_weeks(detector, product):
    site = honest_site(1_000, texts=False).assign(date=lambda rows: days("2024-01-01", rows.index % 14))
    assert detector.investigate(site).cases.empty
    bombed = with_rows(site, product_id=product, rating=1.0, date=days("2024-01-14", [0] * 40))
    assert list(detector.investigate(bombed).cases.product_ids.str[0]) == [product]
