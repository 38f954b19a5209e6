"""Set a model's threshold and probabilities for another corpus, from unlabelled reviews that may hold fakes."""

import logging
from dataclasses import replace

import numpy as np
from msgspec import structs

from rsbe.arrays import Flags
from rsbe.calibration.mixture import fit_mixture
from rsbe.calibration.threshold import Sample, at_false_alarm_rate, held_out_of, logit, sigmoid
from rsbe.datasets.splits import text_numbers
from rsbe.errors import RsbeError
from rsbe.model.card import with_card
from rsbe.model.folder import HeldOut, Model
from rsbe.scoring.scorer import Scorer
from rsbe.text.boilerplate import is_notice
from rsbe.text.normalise import as_series
from rsbe.text.reviews import Reviews
from rsbe.text.vocabulary import word_counts

log = logging.getLogger(__name__)

_LEAST_REVIEWS = 100
_MOST_FAKES = 0.25  # Real sites see 6 to 9%.
_PHRASE_TOKENS = 5
# A phrase is stock when this share of the reviews have it, and a review templated when this share of it is stock.
_STOCK_SHARE, _LEAST_STOCK_REVIEWS, _TEMPLATED_SHARE = 0.004, 5, 0.4


def check_enough(reviews: int) -> None:
    if reviews < _LEAST_REVIEWS:
        raise RsbeError(
            f"Adapting needs {_LEAST_REVIEWS} distinct unlabelled reviews that the model can score, and there are "
            f"{reviews}. Give a few thousand, in the model's language."
        )


def templated(reviews: Reviews) -> Flags:
    """Reviews that are largely made of phrases which many others have. They show one writer's style, not a site's."""
    owners = np.repeat(np.arange(len(reviews)), reviews.lengths)
    starts = np.flatnonzero(owners[: 1 - _PHRASE_TOKENS] == owners[_PHRASE_TOKENS - 1 :])
    hashes = np.zeros(len(starts), np.int64)
    for step in range(_PHRASE_TOKENS):
        hashes = (hashes + reviews.ids[starts + step]) * 0x1E3779B97F4A7C15
    _, phrases, counts = np.unique(hashes, return_inverse=True, return_counts=True)
    is_stock = counts[phrases] >= max(_STOCK_SHARE * len(reviews), _LEAST_STOCK_REVIEWS)
    covered = np.zeros(len(owners), bool)
    covered[starts[is_stock, None] + np.arange(_PHRASE_TOKENS)] = True
    return reviews.count(covered) > _TEMPLATED_SHARE * reviews.lengths


def adapt(model: Model, texts: list[str]) -> Model:
    """The same network, for the site of these reviews. A file with too many fakes to tell is refused."""
    source, rule, scorer = held_out_of(model, "Adapting"), model.calibration, Scorer(model)
    corpus = scorer.reader.tokenise(texts).take(np.flatnonzero(~is_notice(as_series(texts))))
    corpus = corpus.take(np.unique(text_numbers(corpus.reviews), return_index=True)[1])
    scores, _ = scorer.raw(corpus)
    corpus, scores = corpus.take(np.flatnonzero(~np.isnan(scores))), scores[~np.isnan(scores)]
    independent = np.flatnonzero(~templated(corpus.reviews))
    if left_out := len(scores) - len(independent):
        log.info("Left out %d reviews that follow a template.", left_out)
    corpus, scores = corpus.take(independent), scores[independent]
    check_enough(len(scores))

    threshold = (logit(min(rule.threshold, 1 - 1e-12)) - rule.intercept) / rule.slope
    fit = fit_mixture(scores, Sample.of(source.genuine), Sample.of(source.fake), threshold)
    if fit.fake_share > _MOST_FAKES:
        raise RsbeError(
            f"The model flags {(scores > threshold).mean():.0%} of these reviews, and about {fit.fake_share:.0%} of "
            "them may be fake. Adapting to so many would teach it to pass them. Keep the model as it is, adapt to "
            "reviews from a quieter time, or label some with `rsbe sample` and train on those."
        )
    genuine, fake = (
        structs.replace(each, log_odds=[fit.shift + fit.stretch * score for score in each.log_odds])
        for each in (source.genuine, source.fake)
    )
    held_out = HeldOut(genuine, fake, [word_counts(scorer.reader.encode(corpus)).tolist()])
    slope = rule.slope / fit.stretch
    rule = structs.replace(rule, slope=slope, intercept=rule.intercept - slope * fit.shift)
    rule = at_false_alarm_rate(rule, held_out, rule.false_alarm_rate)
    flagged = (sigmoid(rule.slope * scores + rule.intercept) > rule.threshold).mean()
    log.info(
        "Adapted to %d unlabelled reviews, taking %.1f%% of them to be fake. The model flags %.1f%% of them.",
        *(len(scores), 100 * fit.fake_share, 100 * flagged),
    )
    record = model.training | {"unlabelled_rows": len(scores), "unlabelled_fake_share": fit.fake_share}
    return with_card(replace(model, calibration=rule, held_out=held_out, training=record))
