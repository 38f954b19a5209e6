"""rsbe sample"""

from argparse import Namespace

from rsbe.cli.scores import model_of, opened, scores_input
from rsbe.errors import RsbeError
from rsbe.spark.sample import LEAST_SIZE, MOST_SIZE, draw
from rsbe.spark.write import open_output


def run(arguments: Namespace) -> str:
    if not LEAST_SIZE <= arguments.size <= MOST_SIZE:
        raise RsbeError(f"--size is the number of reviews to label: from {LEAST_SIZE} to {MOST_SIZE:,}.")
    if not arguments.output.lower().endswith(".csv"):
        raise RsbeError("A sample is a CSV file for a person to fill in, so --output must end in .csv.")
    chosen = arguments.model or arguments.false_alarm_rate or arguments.prevalence
    source = scores_input(arguments)
    output = open_output(None, arguments.output, source, arguments.overwrite)
    with opened(arguments, source, model_of(arguments), or_any_one=not chosen) as scores:
        counts = output.write(draw(scores, arguments.size, arguments.seed), {})
    return (
        f"Wrote {counts['rows']:,} reviews to {output}. Put fake or genuine in its label column, going by order and "
        "account records, and give it to `rsbe evaluate` with the model that made the scores. "
        "It stands for the scored reviews only."
    )
