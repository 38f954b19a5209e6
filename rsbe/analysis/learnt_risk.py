"""Risk learnt from labels: gradient-boosted trees that correct the rule. `rsbe.training.boosting` fits them."""

import msgspec
import numpy as np
import polars as pl

from rsbe.analysis.behaviour import NEAR_DAYS
from rsbe.analysis.cases import KINDS
from rsbe.analysis.risk import as_risk, rule_log_odds, rule_reasons
from rsbe.analysis.roles import filled
from rsbe.analysis.timeline import Timeline
from rsbe.analysis.trees import explained
from rsbe.arrays import Floats
from rsbe.calibration.threshold import logit
from rsbe.errors import RsbeError
from rsbe.model.folder import Model

_LABEL_DAYS = (7, 45, 365, 100_000)  # on each side of a review
_LEAST_CONTRIBUTION = 0.15  # to the log-odds, for a reason
_MOST_REASONS = 3
_NEAR = "reviews", "single_share", "agreeing_single_share", "deviation"
# The features, under the reason that they give together.
FEATURES = {
    "How its text reads": ["probability"],
    "How many reviews the account has written, and when": [
        *("account_reviews", "account_days", "account_active_days", "account_age", "account_reviews_that_day"),
        *("days_since_previous", "days_to_next"),
    ],
    "Its rating, and the account's other ratings": [
        *("stars", "deviation", "account_mean_stars", "account_stars_spread", "account_extreme_share"),
        *("account_low_share", "account_deviation"),
    ],
    "The pattern of this product's reviews": [
        *("product_reviews", "product_mean_stars", "product_single_share", "product_single_high_share"),
        *("product_single_low_share", "product_single_lift"),
    ],
    "When it came, and the product's other reviews at that time": [
        *("day", "product_age"),
        *(f"near_{days}_{name}" for days in NEAR_DAYS for name in _NEAR),
    ],
    "The products that the account chooses to review": [
        *("account_product_reviews", "account_product_single_share", "account_near_single_share"),
        "account_near_agreeing_share",
    ],
    "Other reviews of this product were found to be fake": [
        f"labelled_{days}_{name}" for days in _LABEL_DAYS for name in ("excess", "agreeing_excess")
    ],
    "": ["rule", *(f"in_{kind}" for kind in KINDS)],  # These have reasons of their own.
}


class Precedents(msgspec.Struct, frozen=True):
    """As much of the labelled reviews as says how a product's others turned out. It holds no account."""

    products: list[str]
    product_numbers: list[int]
    days: list[int | None]
    sides: list[int]
    excess: list[float]  # 1 for a fake, less the chance that the rule gave it

    @staticmethod
    def of(labelled: pl.DataFrame) -> "Precedents":
        known = labelled.drop_nulls("product").with_columns(side=_side()).sort("product", "day", "side", "excess")
        columns = known["product"].rle_id(), known["day"], known["side"], known["excess"].round(2)
        return Precedents(known["product"].unique(maintain_order=True).to_list(), *(each.to_list() for each in columns))

    def features(self, reviews: pl.DataFrame) -> pl.DataFrame:
        """For each review, how much more often than expected its product's labelled reviews near in time were fake."""
        schema = {"product": pl.String, "day": pl.Int32, "side": pl.Int32, "excess": pl.Float64}
        products = pl.Series(self.products, dtype=pl.String).gather(self.product_numbers)
        known = pl.DataFrame({"product": products, "day": self.days, "side": self.sides, "excess": self.excess}, schema)
        asked = reviews.select("product", "day", side=_side()).with_row_index("position")
        both = pl.concat([asked, known.join(asked, "product", how="semi")], how="diagonal_relaxed")
        columns = {}
        for name, group in {"excess": ["product"], "agreeing_excess": ["product", "side"]}.items():
            rows = both.sort(*group, "day")
            order = rows["position"].arg_sort(nulls_last=True)[: len(asked)].to_numpy()
            for days in _LABEL_DAYS:
                window = Timeline(rows, *group).window(-days, days)
                # Ten imagined reviews that went as expected steady the mean of few.
                mean = window.sum(rows["excess"]) / (window.sum(rows["excess"].is_not_null()) + 10)
                columns[f"labelled_{days}_{name}"] = mean[order]
        return pl.DataFrame(columns)


def _side() -> pl.Expr:
    return (pl.col("stars") - 3).sign().fill_null(0).cast(pl.Int32)


class RiskModel(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The content of a model folder's risk.json: log-odds = slope x (rule_slope x rule + trees) + intercept."""

    roles: dict[str, str]  # those that it was trained with, and their columns
    own_features: dict[str, list[str] | None]  # the user's columns, with their categories unless they are numbers
    precedents: Precedents
    trees: str  # in LightGBM's text format. Empty where the labels were too few to improve on the rule.
    rule_slope: float
    slope: float
    intercept: float
    base_rate: float

    @staticmethod
    def of(model: Model) -> "RiskModel | None":
        try:
            return msgspec.json.decode(model.risk, type=RiskModel) if model.risk else None
        except msgspec.DecodeError as error:
            raise RsbeError(f"The model's risk.json is damaged, or from a newer rsbe: {error}.") from None

    def risk(self, reviews: pl.DataFrame) -> pl.DataFrame:
        """As `rule_risk`. The user's columns are in `own_0`, `own_1` and so on."""
        log_odds, reasons = self.rule_slope * rule_log_odds(), rule_reasons()
        if self.trees and len(reviews):
            matrix = feature_matrix(reviews.hstack(self.precedents.features(reviews)), self.own_features)
            sizes = *map(len, FEATURES.values()), *[1] * len(self.own_features)
            correction, contributions = explained(self.trees, matrix, np.repeat(np.arange(len(sizes)), sizes))
            log_odds += pl.Series(correction)
            # Only a review that is riskier than most has anything that raised it.
            raised = self.slope * log_odds + self.intercept > logit(self.base_rate)
            reasons = [pl.when(raised).then(each) for each in (*self._reasons(contributions), *reasons)]
        return as_risk(reviews, self.slope * log_odds + self.intercept, reasons)

    def _reasons(self, contributions: Floats) -> list[pl.Expr]:
        """The groups of features that contribute most."""
        words = pl.Series([*FEATURES, *(f"Its {name}" for name in self.own_features)])
        contributions = contributions * (words != "").to_numpy()
        best = np.argsort(-contributions, axis=1, kind="stable")[:, :_MOST_REASONS]
        notable = np.take_along_axis(contributions, best, axis=1) >= _LEAST_CONTRIBUTION
        return [
            pl.when(pl.Series(kept)).then(words.gather(groups)) for groups, kept in zip(best.T, notable.T, strict=True)
        ]


def own_value(number: int) -> pl.Expr:
    """One of the user's columns, with one spelling for `TRUE` and ` true`."""
    return filled(f"own_{number}").str.to_lowercase().replace({"true": "1", "false": "0"})


def feature_matrix(reviews: pl.DataFrame, own_features: dict[str, list[str] | None]) -> Floats:
    """[reviews, features], in the order of FEATURES and then of the user's columns. NaN is a missing value."""
    own = [
        own_value(number).cast(pl.Float64, strict=False)
        if categories is None
        else own_value(number).replace_strict(categories, range(len(categories)), default=None, return_dtype=pl.Float64)
        for number, categories in enumerate(own_features.values())
    ]
    columns = [name for names in FEATURES.values() for name in names]
    matrix: Floats = reviews.with_columns(rule=rule_log_odds()).select(*columns, *own).cast(pl.Float32).to_numpy()
    return matrix
