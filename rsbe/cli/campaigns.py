"""rsbe campaigns"""

from argparse import Namespace
from contextlib import ExitStack

from rsbe.analysis.campaigns import copies_in
from rsbe.cli.job import Job
from rsbe.columns import CAMPAIGN_COLUMNS, added_columns

_SENTENCES_SHOWN = 10


def run(arguments: Namespace, cleanup: ExitStack) -> str:
    job = Job(arguments, cleanup)
    outputs = job.outputs(campaigns=arguments.output, sentences=arguments.sentences)
    corpus = job.read()
    added_columns(corpus.columns, CAMPAIGN_COLUMNS, arguments.prefix)
    copies = copies_in(corpus, job.option("reviewer_column"), sentences=True)
    members, sentences = copies.members().staged(), copies.shared_sentences()

    sizes = members.tally("campaign_id")["rows"].to_list()
    counts = {"grouped": sum(sizes), "campaigns": len(sizes), "largest": max(sizes, default=0)}
    about = job.settled(corpus) | counts
    record = outputs["campaigns"].write(copies.added_to_corpus(members, arguments.prefix), lambda _: about)
    if arguments.sentences:
        outputs["sentences"].write(sentences, lambda _: {"input": job.source.address})

    lines = [
        f"Wrote {record['rows']:,} rows to {outputs['campaigns']}. {counts['grouped']:,} are in "
        f"{counts['campaigns']:,} campaigns, of which the largest has {counts['largest']:,}."
    ]
    if not copies.table.roles.reviewer:
        lines.append("Without --reviewer-column, one person's repeated review counts as a campaign.")
    shared = sentences.collect().slice(0, _SENTENCES_SHOWN).to_pylist()
    lines.append(
        "The long sentences that most otherwise different reviews share:" if shared else "No long sentence is shared."
    )
    return "\n".join([*lines, *(f"{row['reviews']:7,} {row['position']}: {row['sentence']!r:.160}" for row in shared)])
