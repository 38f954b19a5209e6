"""rsbe evaluate"""

import logging
import re
from argparse import Namespace

from rsbe.calibration.threshold import adjusted
from rsbe.cli import reviews
from rsbe.cli.common import settings_of
from rsbe.errors import RsbeError
from rsbe.tracking import open_model

log = logging.getLogger(__name__)


def run(arguments: Namespace) -> str:
    options = ("folds", "config", "architecture", "vectors", "epochs", "seed", "group_column")
    for_folds = [name for name in options if getattr(arguments, name) is not None]
    if for_folds and (arguments.model or arguments.prevalence):
        option, other = for_folds[0].replace("_", "-"), "--model" if arguments.model else "--prevalence"
        raise RsbeError(f"--{option} is for cross-validation, which trains models of its own. Drop it, or {other}.")
    saved = None if for_folds else open_model(arguments.model)
    model = saved and adjusted(saved, arguments.false_alarm_rate, arguments.prevalence)
    settings, data = settings_of(arguments), reviews.labelled(arguments)
    # A spreadsheet rounds an id that is all digits, or reads one with an e as a number. Those say nothing.
    others = [each for each in data.sampled_by if re.fullmatch("[0-9a-f]{16}", each) and not each.isdigit()]
    if saved and model and others and {saved.id, model.id}.isdisjoint(others):
        mismatch = f"This sample was drawn by the scores of model {others[0]}, and this is model {model.id}."
        if not arguments.model:
            raise RsbeError(f"{mismatch} Give the --model, --false-alarm-rate and --prevalence of those scores.")
        log.warning("%s The estimates are for this one.", mismatch)
    from rsbe.evaluation.evaluate import cross_validate, evaluate_model

    count = 5 if arguments.folds is None else arguments.folds
    table = evaluate_model(model, data) if model else cross_validate(data, settings, count)
    what = f"Model {model.id}" if model else f"{count}-fold cross-validation of {settings.architecture}"
    weighted = "" if data.weights is None else f" Weighted to stand for {data.weights.sum():,.0f} reviews."
    heading = f"{what} on {len(data.texts):,} reviews, {data.fake.sum():,} of them fake.{weighted} Percent:"
    return f"{heading}\n{table.to_string(float_format='{:.1f}'.format, na_rep='')}"
