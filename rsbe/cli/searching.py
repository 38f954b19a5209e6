"""From a job's input to its scores and the search for cases."""

import logging
from dataclasses import astuple

from rsbe.analysis.policy import read_rules
from rsbe.analysis.reviews import review_table
from rsbe.analysis.roles import Roles
from rsbe.analysis.scores import Scores, find_scores
from rsbe.analysis.search import Search, search
from rsbe.cli.job import Job
from rsbe.columns import ROLE_OPTIONS, listed
from rsbe.engines.base import Corpus

log = logging.getLogger(__name__)


def roles_of(job: Job) -> Roles:
    return Roles.of_options({name: job.option(name) for name in ROLE_OPTIONS})


def scores_of(job: Job, corpus: Corpus, new_prefix: str | None = None) -> Scores:
    """Text that has no scores yet is scored, under `new_prefix` if they will be written."""
    return find_scores(
        corpus,
        job.model,
        job.arguments.prefix,
        must_match=job.names_a_model,
        text_is_known=corpus.text_columns == job.record.get("text_columns"),
        new_prefix=new_prefix,
        last_id=job.record.get("model_id"),
    )


def search_of(job: Job, corpus: Corpus | None = None, new_prefix: str | None = None) -> Search:
    rules = read_rules(job.option("rules"))
    corpus = corpus or job.read(job.model.text_columns, text_optional=True)
    roles = roles_of(job).or_as_in(job.model, corpus.columns)
    table = review_table(scores_of(job, corpus, new_prefix), roles)
    if not corpus.text_columns and (others := [name for name in corpus.columns if name not in astuple(table.roles)]):
        log.info("Found no text column. If it is one of %s, name it with --text-column.", listed(others))
    return search(table, rules)
