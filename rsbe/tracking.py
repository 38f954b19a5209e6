"""MLflow: log a training run, and fetch a logged model. Nothing is pickled."""

import logging
import os
import sys
import tempfile
from contextlib import nullcontext
from importlib.metadata import requires, version
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rsbe.errors import RsbeError
from rsbe.model.folder import Model

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)

_FOLDER = "rsbe-model"


def _has_a_store() -> bool:
    """Without one, MLflow would start a database in the working directory."""
    if "mlflow" in sys.modules:
        return bool(sys.modules["mlflow"].is_tracking_uri_set() or sys.modules["mlflow"].active_run())
    return any(name in os.environ for name in ("MLFLOW_TRACKING_URI", "DATABRICKS_RUNTIME_VERSION")) and bool(
        find_spec("mlflow")
    )


def log_run(model: Model) -> None:
    if not _has_a_store():
        return
    try:
        log.info("Logged the model to MLflow as %s", _log_run(model))
    except Exception as error:  # A tracking server that is down must not cost the trained model.
        log.warning("Could not log the run to MLflow: %s", error)


def _requirements() -> list[str]:
    """rsbe's dependencies, as installed. rsbe is on no package index, so its own name would fetch a stranger's."""
    from packaging.requirements import Requirement
    from packaging.version import Version

    needed = (each for each in map(Requirement, requires("rsbe") or ()) if not each.marker)
    return [f"{each.name}=={Version(version(each.name)).public}" for each in needed]


def _log_run(model: Model) -> str:
    import mlflow
    from mlflow.models import ModelSignature
    from mlflow.types import ColSpec, Schema

    rule = model.calibration
    outputs = {"fake_probability": "double", "flagged": "boolean", "status": "string", "model_id": "string"}
    signature = ModelSignature(
        Schema([ColSpec("string", "text")]), Schema([ColSpec(kind, name) for name, kind in outputs.items()])
    )
    if mlflow.__version__.startswith("2."):  # Databricks 15.4 and 16.4 have it.
        # It puts the folders inside `code_paths` on sys.path too, where ours would hide other packages.
        contents: dict[str, Any] = {"artifact_path": "model"}
    else:
        contents = {"name": "model", "code_paths": [str(Path(__file__).parent)]}
    with nullcontext() if mlflow.active_run() else mlflow.start_run(), tempfile.TemporaryDirectory() as folder:
        mlflow.log_params({**model.training["settings"], "model_id": model.id})
        for epoch, loss in enumerate(model.training.get("stopping_losses", []), 1):
            mlflow.log_metric("stopping_loss", loss, step=epoch)
        mlflow.log_metrics(
            {name: getattr(rule, name) for name in ("recall", "false_alarm_rate", "threshold", "base_rate")}
        )
        model.save(Path(folder, _FOLDER))
        logged = mlflow.pyfunc.log_model(
            **contents,
            loader_module=__name__,
            data_path=str(Path(folder, _FOLDER)),
            signature=signature,
            pip_requirements=_requirements(),
            metadata={"rsbe_version": version("rsbe")},
        )
    return str(logged.model_uri)


def open_model(address: str | os.PathLike[str] | None) -> Model:
    if not (isinstance(address, str) and address.startswith(("models:/", "runs:/"))):
        return Model.load(address)
    if not find_spec("mlflow"):
        raise RsbeError(f"Loading {address} needs MLflow. Install rsbe with the extra [mlflow].")
    import mlflow

    with tempfile.TemporaryDirectory() as folder:
        try:
            downloaded = mlflow.artifacts.download_artifacts(address, dst_path=folder)
        except (mlflow.MlflowException, OSError) as error:
            raise RsbeError(f"MLflow cannot find {address}: {error}") from None
        return Model.load(Path(downloaded, "data", _FOLDER))


class _Pyfunc:
    """A logged model, as `mlflow.pyfunc` calls it."""

    def __init__(self, folder: str) -> None:
        from rsbe.scoring.scorer import Scorer

        self._scorer = Scorer(Model.load(folder))

    def predict(self, table: "pd.DataFrame", params: Any = None) -> "pd.DataFrame":
        texts = table["text"]
        if len(texts) == 1 and isinstance(texts.iloc[0], list):  # MLflow makes one row of {"text": ["a", "b"]}.
            scores = self._scorer.score(texts.iloc[0])
        else:
            scores = self._scorer.score(texts.fillna("").tolist()).set_axis(table.index)
        return scores.fillna({"flagged": False})  # `spark_udf` fails on a boolean column with a null.


_load_pyfunc = _Pyfunc  # The name that mlflow.pyfunc.load_model looks for.
