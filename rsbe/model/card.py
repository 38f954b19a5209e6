"""The model card."""

import re
from dataclasses import replace

from rsbe.model.folder import Model

_TITLE = "# Fake-review detector "
_WRITTEN_HERE = (_TITLE, "## Limits\n", "## Before adapting\n")
_LIMITS = """\
## Limits

A flag is a reason to look, not proof. These figures hold for reviews like the calibration reviews, and the interval
takes those to be independent. On a site with fewer fakes than the base rate, `fake_probability` overstates the chance
that a review is fake.
"""
_FROM_QUEUE = """
The labels are moderators' decisions on a queue of suspect reviews, and not a sample of the site. So the base rate is
assumed, and the false-alarm rate and fakes caught are those among queued reviews. Measure them on the whole site with
`rsbe sample` and `rsbe evaluate`.
"""


def with_card(model: Model) -> Model:
    """The model with a card that gives its present id and threshold. Sections that others added are kept."""
    added = [part for part in re.split(r"(?m)^(?=## )", model.card) if part and not part.startswith(_WRITTEN_HERE)]
    limits = _LIMITS + (_FROM_QUEUE if model.training.get("from_queue") else "")
    parts = _summary(model), _adaptation(model), _training(model), _calibration(model), limits, "".join(added)
    return replace(model, card="\n".join(filter(None, parts)))


def _summary(model: Model) -> str:
    return f"""\
{_TITLE}{model.id}

An `{model.network.architecture}` network with a vocabulary of {len(model.words):,} words.
`model.json` holds its settings.
"""


def _adaptation(model: Model) -> str:
    run = model.training
    if "unlabelled_rows" not in run:
        return ""
    return f"""\
Adapted to {run["unlabelled_rows"]:,} unlabelled reviews, allowing for {run["unlabelled_fake_share"]:.1%} of fakes.
The false-alarm rate below is an estimate for those reviews. No label checks it: `rsbe sample` and `rsbe evaluate` can.
"""


def _training(model: Model) -> str:
    rule, run = model.calibration, model.training
    rows = {"Trained on": run.get("training_rows")}
    rows[f"Held out for early stopping, which chose epoch {run.get('best_epoch')}"] = run.get("stopping_rows")
    rows["Held out for calibration and the threshold: genuine"] = rule.genuine_rows
    rows["Held out for calibration and the threshold: fake"] = rule.fake_rows
    return "| Reviews | Number |\n|---|---|\n" + "".join(f"| {name} | {n:,} |\n" for name, n in rows.items() if n)


def _calibration(model: Model) -> str:
    rule = model.calibration
    low, high = rule.false_alarm_interval
    return f"""\
| On the calibration reviews | |
|---|---|
| Threshold on `fake_probability` | {rule.threshold:.4f} |
| False-alarm rate | {rule.false_alarm_rate:.1%} (95% interval {low:.1%} to {high:.1%}) |
| Fakes caught | {rule.recall:.1%} |
| Base rate: the share of fakes that `fake_probability` assumes | {rule.base_rate:.1%} |

A review gets `unknown_language` when the model knows under {rule.least_known_share:.0%} of its words\
{" and no passage of it" if model.text_rules > 1 else ""}.
"""
