"""rsbe rollup"""

from argparse import Namespace

from rsbe.cli.scores import model_of, opened, roles_of, scores_input
from rsbe.spark.rollup import roll_up
from rsbe.spark.write import check_early, open_output


def run(arguments: Namespace) -> str:
    source, by = scores_input(arguments), arguments.by
    model = model_of(arguments)
    check_early(arguments.output, source, arguments.overwrite)
    with opened(arguments, source, model) as scores:
        output = open_output(scores.frame.sparkSession, arguments.output, source, arguments.overwrite, kind="rollup")
        roles = roles_of(arguments, scores.frame.columns)
        table = roll_up(scores.facts(roles), by, roles, model.calibration.false_alarm_rate)
        counts = output.write_ranked(table, {"input": source.address, "model_id": model.id})
    return f"Wrote {counts['rows']:,} {by}s to {output}. Those with the highest suspicion are the ones to look at."
