"""The model card."""

from rsbe.model.folder import Model


def write_card(model: Model) -> str:
    rule, run = model.calibration, model.training
    low, high = rule.false_alarm_interval
    return f"""\
# Fake-review detector {model.id}

An `{model.network.architecture}` network with a vocabulary of {len(model.words):,} words.
`model.json` holds its settings.

| Reviews | Number |
|---|---|
| Trained on | {run["training_rows"]:,} |
| Held out for early stopping, which chose epoch {run["best_epoch"]} | {run["stopping_rows"]:,} |
| Held out for calibration and the threshold: genuine | {rule.genuine_rows:,} |
| Held out for calibration and the threshold: fake | {rule.fake_rows:,} |

| On the calibration reviews | |
|---|---|
| Threshold on `fake_probability` | {rule.threshold:.4f} |
| False-alarm rate | {rule.false_alarm_rate:.1%} (95% interval {low:.1%} to {high:.1%}) |
| Fakes caught | {rule.recall:.1%} |
| Base rate: the share of fakes that `fake_probability` assumes | {rule.base_rate:.1%} |

A review gets `unknown_language` when the model knows under {rule.least_known_share:.0%} of its words.

## Limits

A flag is a reason to look, not proof. These figures hold for reviews like the training reviews, and the interval
takes the calibration reviews to be independent. On a site with fewer fakes than the base rate,
`fake_probability` overstates the chance that a review is fake.
"""


def with_adaptation(model: Model) -> str:
    rule, run = model.calibration, model.training
    return f"""\
# Fake-review detector {model.id}

Adapted to {run["unlabelled_rows"]:,} unlabelled reviews, allowing for {run["unlabelled_fake_share"]:.1%} of fakes.
The threshold on `fake_probability` is {rule.threshold:.4f}, for about {rule.false_alarm_rate:.1%} false alarms there.
No label checks that estimate: `rsbe sample` and `rsbe evaluate` can.

## Before adapting

{model.card.partition(chr(10))[2].lstrip()}"""
