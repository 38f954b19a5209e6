"""rsbe sample"""

from argparse import Namespace
from contextlib import ExitStack

from rsbe.analysis.hashing import stable_hash
from rsbe.analysis.reviews import review_table
from rsbe.analysis.roles import Roles
from rsbe.analysis.sample import LEAST_SIZE, MOST_SIZE, draw_sample
from rsbe.cli.job import Job, side_input
from rsbe.cli.searching import scores_of
from rsbe.columns import USUAL_LABEL, usual_column
from rsbe.engines.local import LocalEngine
from rsbe.engines.local_tables import LocalCorpus
from rsbe.errors import RsbeError


def run(arguments: Namespace, cleanup: ExitStack) -> str:
    if not LEAST_SIZE <= arguments.size <= MOST_SIZE:
        raise RsbeError(f"--size is the number of reviews to label: from {LEAST_SIZE} to {MOST_SIZE:,}.")
    if not arguments.output.lower().endswith(".csv"):
        raise RsbeError("A sample is a CSV file for a person to fill in, so --output must end in .csv.")
    job = Job(arguments, cleanup)
    output = job.output(arguments.output, "sample")
    labelled = {text_id for address in arguments.exclude for text_id in _labelled_texts(address)}
    corpus = job.read(job.model.text_columns)
    table = review_table(scores_of(job, corpus), Roles(product="", reviewer="", rating="", date="", id=""))
    sample = draw_sample(table, arguments.size, arguments.seed, labelled)
    about = job.settled(corpus) | {"text_columns": None, "model_id": table.scores.model_id}
    record = output.write(LocalCorpus.of(sample), lambda _: about)
    return (
        f"Wrote {record['rows']:,} reviews to {output}. Put fake, genuine or unsure in its label column, going by "
        "order and account records, and give it to `rsbe evaluate` with the model that made the scores. "
        f"It stands for the scored reviews{' that were not labelled before' if labelled else ''} only."
    )


def _labelled_texts(address: str) -> list[int]:
    """A hash of each text that a file gives a label other than `unsure`."""
    corpus = LocalEngine().read(side_input(address))
    rows = corpus.fields(True, label=usual_column(corpus.columns, USUAL_LABEL, "label")).collect()
    label = rows["label"].str.strip_chars().str.to_lowercase()
    return stable_hash(rows["text"].filter(~label.is_in(["", "unsure"]))).to_list()
