"""rsbe score"""

import logging
import time
from argparse import Namespace
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

import polars as pl

from rsbe.calibration.threshold import adjusted
from rsbe.cli.job import ADJUSTMENTS, Job, model_address
from rsbe.columns import added_columns, find_column, score_names
from rsbe.engines.base import Corpus, Earlier
from rsbe.errors import RsbeError
from rsbe.io.address import Input
from rsbe.io.paths import StoragePath
from rsbe.io.records import ReadOptions
from rsbe.model.folder import Model
from rsbe.scoring.job import STATUSES
from rsbe.tracking import open_model

log = logging.getLogger(__name__)


def run(arguments: Namespace, cleanup: ExitStack) -> str:
    if arguments.append != bool(arguments.id_column) or (arguments.append and arguments.overwrite):
        raise RsbeError("--append and --id-column go together, and neither goes with --overwrite.")
    target = StoragePath.of(arguments.output)
    has_earlier = arguments.append and target.exists() and (not target.is_folder() or target.names())
    job = Job(arguments, cleanup, also_reads=[_earlier_input(arguments.output)] if has_earlier else [])
    output = job.engine.output(arguments.output, job.source, arguments.overwrite, "scores", arguments.append)
    before = job.engine.record_of(arguments.output) if output.appending else {}
    options = _options(arguments, before)
    model = adjusted(open_model(options["model"]), *(options[name] for name in ADJUSTMENTS))
    prefix, explain = options["prefix"] or "", bool(options["explain"])

    corpus = job.read(before.get("text_columns") or model.text_columns)
    added_columns(corpus.columns, score_names(explain), prefix)
    started, earlier = time.perf_counter(), None
    if arguments.append:
        from rsbe.analysis.appending import check_ids

        check_ids(corpus := corpus.staged(), arguments.id_column)
    if output.appending:
        corpus, earlier = _changes(job, corpus, before, model, prefix)
    about = {"input": job.source.address, "text_columns": corpus.text_columns, "model_id": model.id, **options}
    tallied = prefix + "status", prefix + "flagged"
    record = output.write(corpus.scored(model, prefix, explain), lambda tally: about | _counts(tally), tallied, earlier)
    edited = earlier.replaced.count() if earlier else 0
    return _summary(
        record,
        f"{output}{f', {edited:,} of them edited reviews,' if edited else ''}",
        time.perf_counter() - started,
        model,
    )


def _options(arguments: Namespace, before: Mapping[str, Any]) -> dict[str, Any]:
    """An appending run goes on as the earlier one did, unless it is told otherwise."""
    given = {name: getattr(arguments, name) for name in (*ADJUSTMENTS, "prefix")}
    given |= {"model": model_address(arguments.model), "explain": arguments.explain or None}
    for name in (*ADJUSTMENTS, "prefix"):
        if name in before and given[name] is not None and given[name] != before[name] and (given[name] or before[name]):
            option = f"--{name.replace('_', '-')}"
            was = f"without {option}" if before[name] is None else f"with {option} {before[name]}"
            raise RsbeError(f"{arguments.output} was scored {was}. Append in the same way, or score into a new output.")
    return {name: before.get(name) if value is None else value for name, value in given.items()}


def _earlier_input(address: str, text_columns: tuple[str, ...] = ()) -> Input:
    return Input.find(address, ReadOptions(text_columns=text_columns, guarded=True))


def _changes(job: Job, corpus: Corpus, before: Mapping[str, Any], model: Model, prefix: str) -> tuple[Corpus, Earlier]:
    from rsbe.analysis.appending import changes

    address = job.arguments.output
    if before.get("text_columns", corpus.text_columns) != corpus.text_columns:
        raise RsbeError(
            f"{address} was scored from the text in {before['text_columns']}, and not {corpus.text_columns}. "
            "Append in the same way, or score into a new output."
        )
    earlier = job.engine.read(_earlier_input(address, tuple(corpus.text_columns))).staged()
    makers = (
        earlier.fields(model_id=find_column(earlier.columns, prefix + "model_id"))
        .tally("model_id")["model_id"]
        .to_list()
    )
    if makers and model.id not in makers:
        # With a record, the options are known to be the same, so the network itself is new.
        if not before:
            raise RsbeError(
                f"{address} holds scores by model {makers[0]}, and these options give model {model.id}. Give the "
                "--model, --false-alarm-rate and --prevalence of those scores, or score into a new output."
            )
        log.warning("Model %s is new to %s, so every review is scored again. The earlier rows stay.", model.id, address)
    return changes(corpus, earlier, job.arguments.id_column, model.id, prefix)


def _counts(tally: pl.DataFrame) -> dict[str, int]:
    counts = dict.fromkeys(("flagged", *STATUSES), 0)
    for status, flagged, rows in tally.iter_rows():
        counts[status] += rows
        counts["flagged"] += rows if flagged else 0
    return counts


def _summary(counts: Mapping[str, Any], where: str, seconds: float, model: Model) -> str:
    rows, scored = counts["rows"], counts["ok"] + counts["truncated"]
    lines = [
        f"Wrote {rows:,} rows to {where} in {seconds:.1f} s ({rows / seconds:,.0f} rows/s).",
        f"Flagged: {counts['flagged']:,} of {scored:,} scored ({counts['flagged'] / max(scored, 1):.1%}). "
        f"Model {model.id} flags {model.calibration.false_alarm_rate:.1%} of genuine reviews like those "
        "it was calibrated on, and may flag more of others.",
        "Status: " + (", ".join(f"{name} {counts[name]:,}" for name in STATUSES if counts[name]) or "no rows"),
    ]
    if counts["unknown_language"]:
        lines.append(
            "This model knows too few of the words in the unknown_language rows. For another language, train on "
            "labelled reviews in it: rsbe train --input FILE --output DIR --label-column NAME --fake-label VALUE"
        )
    return "\n".join(lines)
