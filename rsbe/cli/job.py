"""What a command's arguments name: its input, engine, outputs and model."""

from argparse import Namespace
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from itertools import permutations
from typing import Any

from rsbe.calibration.threshold import adjusted
from rsbe.cli.engine import choose_engine
from rsbe.columns import RISK_COLUMNS, ROLE_OPTIONS, prefixes_of
from rsbe.engines.base import Corpus, Engine, Output
from rsbe.errors import RsbeError
from rsbe.io.address import Input
from rsbe.io.paths import StoragePath
from rsbe.io.records import ReadOptions
from rsbe.model.folder import Model
from rsbe.tracking import open_model

ADJUSTMENTS = "false_alarm_rate", "prevalence"


def input_of(arguments: Namespace, address: str | None = None) -> Input:
    """--input, or another address that is read in the same way."""
    named = (getattr(arguments, name, None) for name in (*ROLE_OPTIONS, "label_column"))
    options = ReadOptions(
        encoding=arguments.encoding,
        text_columns=tuple(arguments.text_column),
        guarded=True,
        sheet=arguments.sheet,
        header_hints=tuple(filter(None, named)),
    )
    return Input.find(address or arguments.input, options, arguments.format)


def side_input(address: str, remembered: Sequence[str] = ()) -> Input:
    """A file that rsbe wrote and a person may have filled in, to which none of the input's options apply."""
    return Input.find(address, ReadOptions(guarded=True, text_optional=True, remembered=tuple(remembered)))


def model_address(given: str | None) -> str | None:
    """As a record keeps it: so that it holds from another working directory too."""
    return given if not given or given.startswith(("models:/", "runs:/")) else str(StoragePath.of(given))


class Job:
    """One run of a command. Options that are not given are taken from the `record` of the step that made the input."""

    def __init__(
        self, arguments: Namespace, cleanup: ExitStack, source: Input | None = None, also_reads: Sequence[Input] = ()
    ) -> None:
        self.arguments, self.source = arguments, source or input_of(arguments)
        self.engine: Engine = choose_engine(arguments, [self.source, *also_reads], cleanup)

    @cached_property
    def record(self) -> dict[str, Any]:
        return self.engine.record_of(self.source.address)

    def option(self, name: str) -> Any:
        given = getattr(self.arguments, name, None)
        return self.record.get(name) if given is None else given

    @property
    def names_a_model(self) -> bool:
        return any(getattr(self.arguments, name, None) is not None for name in ("model", *ADJUSTMENTS))

    @property
    def evidence_options(self) -> list[str]:
        """The options given that change what an investigation finds."""
        names = (*(name for name in ROLE_OPTIONS if name != "id_column"), "rules")
        return [f"--{name.replace('_', '-')}" for name in names if getattr(self.arguments, name, None) is not None]

    def stored_risk(self, corpus: Corpus) -> str | None:
        """The prefix of the input's own risk columns, unless an option asks for another risk than they hold."""
        there, wanted = prefixes_of(corpus.columns, RISK_COLUMNS), getattr(self.arguments, "prefix", None)
        if not there or self.names_a_model or self.evidence_options:
            return None
        return wanted if wanted in there else there[0]

    @cached_property
    def model(self) -> Model:
        """--model, or the one that made the input, or the starter, with its threshold and base rate as they were."""
        try:
            return adjusted(open_model(self.option("model")), *map(self.option, ADJUSTMENTS))
        except RsbeError:
            if self.names_a_model or not self.record:
                raise
            return open_model(None)  # The remembered one has moved. Its scores can be used without it.

    def output(self, address: str, kind: str) -> Output:
        return self.engine.output(address, self.source, self.arguments.overwrite, kind)

    def outputs(self, **addresses: str | None) -> dict[str, Output]:
        """One for each kind of result that has an address."""
        given = {kind: address for kind, address in addresses.items() if address}
        check_apart(list(given.values()))
        return {kind: self.output(address, kind) for kind, address in given.items()}

    def read(self, remembered: Sequence[str] = (), text_optional: bool = False) -> Corpus:
        """The text is where the options, the input's record or `remembered` say, or else under a usual name."""
        remembered = self.record.get("text_columns") or remembered
        options = replace(self.source.options, remembered=tuple(remembered), text_optional=text_optional)
        return self.engine.read(replace(self.source, options=options))

    def settled(self, corpus: Corpus) -> dict[str, Any]:
        """What has been decided so far, for the record of this job's result."""
        options = {name: self.option(name) for name in (*ADJUSTMENTS, *ROLE_OPTIONS, "rules")}
        return options | {
            "input": self.source.address,
            "text_columns": corpus.text_columns,
            "model": model_address(self.option("model")),
            "model_id": self.record.get("model_id"),
            "rules": options["rules"] and str(StoragePath.of(options["rules"])),
        }


def check_apart(outputs: Sequence[str]) -> None:
    paths = list(map(StoragePath.of, outputs))
    if any(one.holds(other) for one, other in permutations(paths, 2)):
        raise RsbeError(f"{' and '.join(outputs)} must be separate places.")
