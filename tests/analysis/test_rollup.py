import pandas as pd
import pytest

import rsbe
from tests.analysis.conftest import PUSHED
from tests.site import COPIED, honest_site


def test_the_product_with_a_burst_ranks_first(scores, model_folder, command, tmp_path):
    command("rollup", "--input", scores, "--output", tmp_path / "products.csv", "--model", model_folder)
    table, rows = pd.read_csv(tmp_path / "products.csv"), pd.read_parquet(scores)
    top, own = table.iloc[0], rows[rows.product_id == PUSHED]
    assert (top["product"], top.reviews, top.flagged) == (PUSHED, 42, own.flagged.sum())
    assert top.share_low < top.flagged_share < top.share_high
    assert (top.rating, top.rating_without_flagged) == pytest.approx(((30 * 3 + 12 * 5) / 42, 3))
    assert "2024-05-30" <= top.burst_start <= "2024-06-01"
    assert top.burst_flagged >= 12
    assert table.suspicion.is_monotonic_decreasing
    assert table.reviews.sum() == len(rows)
    repeated = table.set_index("product").loc["repeated"]
    assert repeated.flagged == 15
    assert repeated.suspicion < top.suspicion / 10


def test_reviewers_as_a_dataframe(scores, model_folder, spark):
    detector, frame = rsbe.load(model_folder, prevalence=0.07), spark.read.parquet(str(scores))
    table = detector.roll_up(frame, "reviewer", date_column="", rating_column="").toPandas().set_index("reviewer")
    assert list(table) == [
        "reviews",
        "scored",
        "flagged",
        "flagged_share",
        "share_low",
        "share_high",
        "suspicion",
        "case_id",
    ]
    assert table.suspicion["fan"] == table.suspicion["paid0"]  # Fifteen times the same review count as one.


def test_a_busy_week_does_not_hide_a_burst_of_copies(detector):
    rows = [(f"text {n}", n < 6, "2024-01-02") for n in range(500)] + [("one text", True, "2024-06-03")] * 5
    table = pd.DataFrame(rows, columns=["text", "flagged", "date"])
    table = table.assign(asin="a", fake_probability=0.5, status="ok", model_id=detector.model_id)
    [row] = detector.roll_up(table).itertuples()
    assert (str(row.burst_start), row.burst_flagged, row.burst_reviews) == ("2024-06-03", 5, 5)
    assert row.suspicion > 5


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        (["03/04/2020", "05/06/2020"], "could have the day or the month first"),
        (["13/04/2020", "04/13/2020"], "have the day first .* and the month first"),
        (["soon", "later"], "are not dates"),
    ],
)
def test_dates_are_never_guessed(detector, dates, message):
    table = pd.DataFrame({"text": "the room was very small", "asin": "a", "date": dates})
    frame = table.join(detector.predict(table.text))
    with pytest.raises(rsbe.RsbeError, match=message):
        detector.roll_up(frame)


def test_the_worst_week_is_corrected_for_the_weeks_that_could_have_been_chosen(detector):
    def suspicion(other_days):
        days = ["2020-01-01"] * 5 + [
            str(pd.Timestamp("2021-01-01") + pd.Timedelta(days=n % other_days)) for n in range(1_000)
        ]
        table = pd.DataFrame({"asin": "a", "date": days, "flagged": pd.RangeIndex(1_005) < 5, "text": "t"})
        return detector.roll_up(table.assign(fake_probability=0.5, status="ok", model_id=detector.model_id)).suspicion[
            0
        ]

    assert suspicion(9) - suspicion(999) == pytest.approx(2, abs=1e-4)


def test_one_account_that_pastes_on_many_products_is_the_top_suspect(detector):
    pasted = pd.DataFrame(
        {"reviewer_id": "paster", "product_id": [f"p{n}" for n in range(20)], "text": COPIED.format("stay")}
    )
    table = pd.concat([honest_site(), pasted.assign(rating=5.0, date=pd.Timestamp("2024-01-01"))])
    ranked = detector.roll_up(table, "reviewer")
    assert ranked.reviewer[0] == "paster"
    assert ranked.suspicion[0] > 10 > 3 > ranked.suspicion[1]


def test_suspicion_counts_rings_and_bursts_and_any_column_rolls_up(attacked, investigated, detector):
    suspicion = detector.roll_up(investigated.reviews).set_index("product").suspicion
    hit = attacked.product_id[attacked.attack.isin(["ring", "up", "down"])].unique()
    assert suspicion[hit].min() > 3
    sellers = detector.roll_up(investigated.reviews, "seller").set_index("seller")
    assert sellers.reviews.to_dict() == attacked.seller.value_counts().to_dict()
