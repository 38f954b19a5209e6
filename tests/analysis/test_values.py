from datetime import date

import numpy as np
import polars as pl
import pytest
from scipy.stats import betabinom, nbinom

from rsbe.analysis import ratings
from rsbe.analysis.dates import read_date, without_time
from rsbe.analysis.tails import flag_surprise, negative_binomial_surprise, share_interval


def read_rating(text):
    return (ratings.read_rating(text) or [None])[0]


@pytest.mark.parametrize(
    "text",
    [
        *("2015-09-04", "2015/9/4", "20150904", "2015-09-04T23:30:00.123-07:00", "2015-09-04 08:15:00 UTC"),
        *("9/4/2015", "9/4/15 1:05 PM", "09 4, 2015", "4-Sep-15", "September 4th, 2015 at 10:30am", "4 Sept 2015"),
        *("Reviewed in the United States on September 4, 2015", "Fri Sep 04 10:00:00 +0000 2015", "2015年9月4日"),
        *("1441324800", "1441324800000", "1.4413248E9", "42251", "42251.5", "20150904120000"),
    ],
)
def test_dates_as_people_write_them(text):
    assert read_date(pl.select(without_time(pl.lit(text))).item(), False) == date(2015, 9, 4)


def test_the_day_comes_first_only_where_the_order_is_open():
    assert read_date("04.09.2015", True) == read_date("2015-09-04", True) == date(2015, 9, 4)


@pytest.mark.parametrize("text", ["2015", "5", "September 2015", "3 days ago", "n/a", "2015-02-30", "9" * 400, "0"])
def test_what_is_no_whole_date_is_missing(text):
    assert read_date(text, False) is None


def test_ratings_as_people_write_them():
    fours = ["4", "4.0", "4,0", "4/5", "4.0 out of 5 stars", "Rated 4 stars", "Four Stars", "★★★★☆", "⭐️" * 4, "****"]
    assert list(map(read_rating, fours)) == [4] * 10
    assert list(map(read_rating, ["5つ星のうち4.0", "별 5개 중 4.0", "5 üzerinden 4,0", "★★★★☆ (12)"])) == [4] * 4
    assert list(map(read_rating, ["4,5", "★★★★½", "none", "NaN"])) == [4.5, 4.5, None, None]
    assert list(map(read_rating, ["#DIV/0!", "Err:502", "2024-04-05 00:00:00", "5-Apr"])) == [None] * 4
    assert read_rating("4-Star") == 4


def test_suspicion_allows_for_size_and_for_the_false_alarm_rate():
    flags, reviews = np.array([8, 75, 2, 600, 1, 0]), np.array([10, 1_000, 2, 20_000, 1, 5])
    found = flag_surprise(flags, reviews, 0.02)
    assert found[0] > 5 > found[1] > found[2] > found[3] > found[4] == found[5] == 0
    assert found[2] == pytest.approx(1.699, abs=1e-3)
    assert flag_surprise(flags, reviews, 0.2)[0] < found[0]
    assert [end[0] for end in share_interval(flags / reviews, reviews)] == pytest.approx([0.4439, 0.9748], abs=1e-4)


def test_the_tails_are_scipy_s():
    flags, reviews = np.array([8, 75, 600]), np.array([10, 1_000, 20_000])
    assert flag_surprise(flags, reviews, 0.02) == pytest.approx(
        -np.log10(betabinom.sf(flags - 2, reviews - 1, 4, 196)), rel=1e-3
    )
    found = negative_binomial_surprise(np.array([20.0, 1e5]), np.array([3.0, 3.0]), np.array([8.0, 8.0]))
    assert found[0] == pytest.approx(-np.log10(nbinom.sf(19, 8, 8 / 11)))
    assert 1e4 < found[1] < np.inf
