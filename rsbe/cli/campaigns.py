"""rsbe campaigns"""

from argparse import Namespace

from rsbe.cli.common import spark_of
from rsbe.cli.scores import scores_input
from rsbe.columns import CAMPAIGN_COLUMNS, Roles, added_columns
from rsbe.errors import RsbeError
from rsbe.io.paths import StoragePath
from rsbe.io.results import recorded_options
from rsbe.spark.campaigns import campaign_counts, find_campaigns
from rsbe.spark.read import open_early, read
from rsbe.spark.write import check_early, open_output

_SENTENCES_SHOWN = 10


def run(arguments: Namespace) -> str:
    source, overwrite = scores_input(arguments), arguments.overwrite
    addresses = {"campaigns": arguments.output} | ({"sentences": arguments.sentences} if arguments.sentences else {})
    for address in addresses.values():
        check_early(address, source, overwrite)
    if arguments.sentences:
        one, other = map(StoragePath.of, addresses.values())
        if one.holds(other) or other.holds(one):
            raise RsbeError("--sentences and --output must be two separate places.")
    table = open_early(source)
    with spark_of(arguments) as spark:
        outputs = {
            kind: open_output(spark, address, source, overwrite, kind=kind) for kind, address in addresses.items()
        }
        corpus = read(spark, source, table)
        _, size = added_columns(corpus.columns, CAMPAIGN_COLUMNS, arguments.prefix)
        reviewer = Roles(reviewer=arguments.reviewer_column).found_in(corpus.columns, ["reviewer"]).reviewer
        corpus = corpus.held()
        readable = corpus.frame.where(~corpus.malformed)
        with find_campaigns(readable, corpus.text_columns, reviewer, sentences=True) as campaigns:
            sentences = campaigns.shared_sentences()
        about = {**recorded_options(source.address), "input": source.address, "text_columns": corpus.text_columns}
        counts = outputs["campaigns"].write(
            campaigns.added_to(corpus.frame, arguments.prefix), about, **campaign_counts(size)
        )
        if arguments.sentences:
            outputs["sentences"].write_ranked(sentences, {"input": source.address})
        shared = [f"{row.reviews:7,} {row.position}: {row.sentence!r:.160}" for row in sentences.take(_SENTENCES_SHOWN)]
    lines = [
        f"Wrote {counts['rows']:,} rows to {outputs['campaigns']}. {counts['grouped']:,} are in "
        f"{counts['campaigns']:,} campaigns, of which the largest has {counts['largest']:,}.",
        *(["Without --reviewer-column, one person's repeated review counts as a campaign."] * (not reviewer)),
        "The long sentences that most otherwise different reviews share:" if shared else "No long sentence is shared.",
    ]
    return "\n".join([*lines, *shared])
