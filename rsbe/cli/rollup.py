"""rsbe rollup"""

from argparse import Namespace
from contextlib import ExitStack

from rsbe.analysis.rollup import roll_up
from rsbe.cli.job import Job
from rsbe.cli.searching import search_of


def run(arguments: Namespace, cleanup: ExitStack) -> str:
    job = Job(arguments, cleanup)
    output = job.output(arguments.output, "rollup")
    found = search_of(job)
    table, left_out = roll_up(found, arguments.by)
    about = {"input": job.source.address, "model_id": found.table.scores.model_id, "left_out": left_out}
    record = output.write(table, lambda _: about)
    return (
        f"Wrote {record['rows']:,} rows, one for each {arguments.by}, to {output}. "
        "Those with the highest suspicion are the ones to look at."
    )
