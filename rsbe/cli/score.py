"""rsbe score"""

import os
import sys
from argparse import Namespace
from functools import partial

from rsbe.cli.common import input_of, spark_of
from rsbe.errors import RsbeError
from rsbe.io.address import may_name_a_table
from rsbe.io.results import Result
from rsbe.scoring import local
from rsbe.scoring.job import Job
from rsbe.tracking import open_model


def run(arguments: Namespace) -> str:
    if arguments.append != bool(arguments.id_column) or (arguments.append and arguments.overwrite):
        raise RsbeError("--append and --id-column go together, and neither goes with --overwrite.")
    source, model = input_of(arguments), open_model(arguments.model)
    job = Job(model, arguments.prefix, arguments.explain, arguments.false_alarm_rate, arguments.prevalence)
    if not _asks_for_spark(arguments):
        result = Result(arguments.output, source, arguments.overwrite)
        if small := local.SmallInput.open(source):
            return str(local.score(small, result, job))
    from rsbe.spark.score import score

    options = {"overwrite": arguments.overwrite, "append_by": arguments.id_column}
    return str(score(source, arguments.output, job, partial(spark_of, arguments), **options))


def _asks_for_spark(arguments: Namespace) -> bool:
    """By an option, or by running under spark-submit or beside a session."""
    if arguments.master or arguments.conf or arguments.append or may_name_a_table(arguments.output):
        return True
    return "pyspark" in sys.modules or bool({"PYSPARK_GATEWAY_PORT", "DATABRICKS_RUNTIME_VERSION"} & os.environ.keys())
