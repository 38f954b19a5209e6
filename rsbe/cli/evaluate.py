"""rsbe evaluate"""

import logging
import re
from argparse import Namespace
from contextlib import ExitStack

from rsbe.calibration.threshold import adjusted
from rsbe.cli.job import Job
from rsbe.cli.labelled import settings_of, shown
from rsbe.columns import RISK_COLUMNS, prefixes_of
from rsbe.datasets.labels import Labelled
from rsbe.datasets.reading import read_labelled
from rsbe.errors import RsbeError
from rsbe.model.folder import Model
from rsbe.tracking import open_model

log = logging.getLogger(__name__)

_FOR_FOLDS = "folds", "config", "architecture", "vectors", "epochs", "seed", "group_column"
_FOR_SAVED_MODELS = "model", "prevalence", "compare", "behaviour", "labels"


def run(arguments: Namespace, cleanup: ExitStack) -> str:
    for_folds = [name for name in _FOR_FOLDS if getattr(arguments, name) is not None]
    for_saved = [name for name in _FOR_SAVED_MODELS if getattr(arguments, name)]
    if for_folds and for_saved:
        option = for_folds[0].replace("_", "-")
        raise RsbeError(
            f"--{option} is for cross-validation, which trains models of its own. Drop it, or --{for_saved[0]}."
        )
    job = Job(arguments, cleanup)
    if for_folds:
        return _cross_validated(job)
    models = [job.model]
    if arguments.compare:
        other = open_model(None if arguments.compare == "starter" else arguments.compare)
        models.append(adjusted(other, arguments.false_alarm_rate, arguments.prevalence))
    corpus = job.read(models[0].text_columns, text_optional=True)
    has_risk = any(model.risk for model in models) or prefixes_of(corpus.columns, RISK_COLUMNS)
    if arguments.behaviour or arguments.labels or has_risk or not corpus.text_columns:
        from rsbe.cli.evaluate_risk import evaluate_risk

        return evaluate_risk(arguments, cleanup, models)
    _refuse_evidence_options(job)
    data = read_labelled(corpus, arguments.label_column, arguments.fake_label)
    _check_drawn_by(arguments, data, models[0])

    from rsbe.evaluation.evaluate import compare_models, evaluate_model  # After the checks, as torch is slow to import.

    if not arguments.compare:
        return shown(f"Model {models[0].id}", data, evaluate_model(models[0], data))
    return shown(
        f"Model {models[0].id} against {models[1].id}, each at its own threshold,", data, compare_models(models, data)
    )


def _refuse_evidence_options(job: Job) -> None:
    if job.evidence_options:
        raise RsbeError(f"{job.evidence_options[0]} is for measuring risk, and not text. Add --behaviour, or drop it.")


def _cross_validated(job: Job) -> str:
    _refuse_evidence_options(job)
    arguments = job.arguments
    settings, count = settings_of(arguments), 5 if arguments.folds is None else arguments.folds
    data = read_labelled(job.read(), arguments.label_column, arguments.fake_label, arguments.group_column)
    from rsbe.evaluation.evaluate import cross_validate

    return shown(
        f"{count}-fold cross-validation of {settings.architecture}", data, cross_validate(data, settings, count)
    )


def _check_drawn_by(arguments: Namespace, data: Labelled, model: Model) -> None:
    # A spreadsheet rounds an id that is all digits, or reads one with an e as a number. Those say nothing.
    others = [each for each in data.sampled_by if re.fullmatch("[0-9a-f]{16}", each) and not each.isdigit()]
    if others and {model.id, open_model(arguments.model).id}.isdisjoint(others):
        mismatch = f"This sample was drawn by the scores of model {others[0]}, and this is model {model.id}."
        if not arguments.model:
            raise RsbeError(f"{mismatch} Give the --model, --false-alarm-rate and --prevalence of those scores.")
        log.warning("%s The estimates are for this one.", mismatch)
