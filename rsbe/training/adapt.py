"""Set a model's threshold and probabilities for another corpus, from unlabelled reviews that may hold fakes."""

import logging
from dataclasses import replace

import numpy as np
from msgspec import structs

from rsbe.calibration.mixture import fit_mixture
from rsbe.calibration.threshold import Sample, at_false_alarm_rate, held_out_of, sigmoid
from rsbe.datasets.splits import text_numbers
from rsbe.errors import RsbeError
from rsbe.model.card import with_adaptation
from rsbe.model.folder import HeldOut, Model
from rsbe.scoring.scorer import Scorer
from rsbe.text.tokenise import tokenise
from rsbe.text.vocabulary import Vocabulary, word_counts

log = logging.getLogger(__name__)

_LEAST_REVIEWS = 100


def check_enough(reviews: int) -> None:
    if reviews < _LEAST_REVIEWS:
        raise RsbeError(
            f"Adapting needs {_LEAST_REVIEWS} distinct unlabelled reviews that the model can score, and there are "
            f"{reviews}. Give a few thousand, in the model's language."
        )


def adapt(model: Model, texts: list[str]) -> Model:
    source, rule = held_out_of(model, "Adapting"), model.calibration
    corpus = tokenise(texts)
    corpus = corpus.take(np.unique(text_numbers(corpus.reviews), return_index=True)[1])
    scores, _ = Scorer(model).raw(corpus)
    scored = np.flatnonzero(~np.isnan(scores))
    check_enough(len(scored))
    honest = Sample.of(source.genuine)
    fit = fit_mixture(scores[scored], honest, Sample.of(source.fake), honest.quantile(1 - rule.false_alarm_rate))
    genuine, fake = (
        structs.replace(each, log_odds=[fit.shift + fit.stretch * score for score in each.log_odds])
        for each in (source.genuine, source.fake)
    )
    held_out = HeldOut(genuine, fake, [word_counts(Vocabulary(model.words).encode(corpus.take(scored))).tolist()])
    slope = rule.slope / fit.stretch
    rule = structs.replace(rule, slope=slope, intercept=rule.intercept - slope * fit.shift)
    rule = at_false_alarm_rate(rule, held_out, rule.false_alarm_rate)
    flagged = (sigmoid(rule.slope * scores[scored] + rule.intercept) > rule.threshold).mean()
    log.info(
        "Adapted to %d unlabelled reviews, taking %.1f%% of them to be fake. The model flags %.1f%% of them.",
        *(len(scored), 100 * fit.fake_share, 100 * flagged),
    )
    record = model.training | {"unlabelled_rows": len(scored), "unlabelled_fake_share": fit.fake_share}
    model = replace(model, calibration=rule, held_out=held_out, training=record)
    return replace(model, card=with_adaptation(model))
