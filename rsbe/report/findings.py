"""What a report shows, as plain data that serialise to JSON. Dates are ISO text."""

from msgspec import Struct

from rsbe.analysis.decisions import State
from rsbe.analysis.wording import TOO_LITTLE_CHECKED, without_cases


class Review(Struct, frozen=True):
    key: str  # Identical reviews share it. It stays the same in tomorrow's export, until the review is edited.
    id: str | None  # the site's own
    product: str | None
    reviewer: str | None
    date: str | None
    rating: float | None
    text: str  # as it was scored, with any markup
    is_cut: bool  # whether `text` is only a part
    marks: list[tuple[int, int]]  # the evidence in `text`, as offsets in code points that do not overlap
    quote: str | None  # words that a policy rule matched
    risk: float
    reasons: str | None


class Decision(Struct, frozen=True, array_like=True):
    """A row of an earlier download. The page's script reads these fields by position."""

    review_key: str
    review_id: str | None
    product_id: str | None
    reviewer_id: str | None
    date: str | None
    rating: str | None
    scored_text: str | None
    label: str
    case_id: str | None
    case_label: str | None
    case_reviews: int | None


class RatingEffect(Struct, frozen=True):
    """A product's mean rating with a case's reviews, and without them."""

    product: str
    reviews: int  # of the case
    rating_with: float
    rating_without: float | None


class Period(Struct, frozen=True):
    """A product's reviews in some days."""

    start: str
    high: int
    middle: int  # or without a rating
    low: int


class Timeline(Struct, frozen=True):
    """The ratings around a case, on the product that has most of its reviews."""

    product: str
    period_days: int
    periods: list[Period]


class Case(Struct, frozen=True):
    id: str
    kind: str  # ring, copies, burst, text or policy
    strength: float  # -log10 of how many such cases chance would give on an honest site of this size
    summary: str
    state: State  # by earlier decisions. Without any, every case is new.
    new_reviews: int  # since those decisions
    reviews: int
    reviewers: int
    products: int
    first_date: str | None
    last_date: str | None
    rating_with: float | None  # the mean over its products
    rating_without: float | None
    effects: list[RatingEffect]  # the largest
    timeline: Timeline | None
    shown: list[int]  # positions in `Findings.reviews`, in order of date. There may be fewer than `reviews`.


class Drift(Struct, frozen=True):
    """How unlike the model's calibration reviews the corpus is."""

    divergence_bits: float | None
    unknown_language_share: float
    differences: list[str]  # a sentence for each limit that is passed


class Counts(Struct, frozen=True):
    reviews: int
    products: int
    reviewers: int
    first_date: str | None
    last_date: str | None
    statuses: dict[str, int]
    scored: int
    flagged: int
    other_models_rows: int
    cases: int  # without the cleared
    cases_by_kind: dict[str, int]
    cases_by_state: dict[str, int]  # with the cleared
    reviews_in_cases: int

    @property
    def too_little_checked(self) -> bool:
        return without_cases(self.scored, self.products) == TOO_LITTLE_CHECKED


class Findings(Struct, frozen=True):
    input: str  # its address, which `rsbe train --behaviour` opens again
    title: str
    columns: dict[str, str | None]  # for each role
    rating_scale: tuple[float, float]
    model_id: str | None
    false_alarm_rate: float | None  # as the model states it, for reviews like its own
    risk_is_probability: bool
    counts: Counts
    lacking: list[str]  # a sentence for each kind of evidence that the columns do not allow
    drift: Drift | None
    cases: list[Case]  # new and grown ones first, then by strength. There may be fewer than `counts.cases`.
    reviews: list[Review]
    riskiest: list[int]  # positions of the undecided reviews of highest risk that are flagged and in no case
    earlier_decisions: list[Decision]
