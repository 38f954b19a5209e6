"""Join the Spark that is there, or start one in this process."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import pyspark
from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession

from rsbe.errors import RsbeError

_QUIET = Path(__file__).with_name("log4j2.properties")
_LOOPBACK = "127.0.0.1"
_SQL_SETTINGS = {
    "spark.sql.caseSensitive": "true",  # `id` and `ID` are two columns in a JSON file.
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    "spark.sql.execution.arrow.maxRecordsPerBatch": "5000",
}


def check_java() -> None:
    spark = tuple(map(int, pyspark.__version__.split(".")[:2]))
    supported = range(8, 18) if spark < (4, 0) else range(17, 22) if spark < (4, 2) else range(17, 26)
    home = os.environ.get("JAVA_HOME")
    java = shutil.which("java", path=str(Path(home, "bin")) if home else None)
    banner = subprocess.run([java, "-version"], capture_output=True, text=True, check=False).stderr if java else ""
    version = re.search(r'version "(?:1\.)?(\d+)', banner)
    if not version or int(version[1]) not in supported:
        found = f"{java} is Java {version[1]}" if version else f"there is none {f'in {home}' if home else 'on the PATH'}"
        raise RsbeError(
            f"Spark {pyspark.__version__} needs Java {supported[0]} to {supported[-1]}, and {found}. Install Java 17 "
            "(apt install openjdk-17-jre-headless, or brew install openjdk@17) and point JAVA_HOME at it."
        )


def _start(master: str | None, conf: Mapping[str, str]) -> SparkSession:
    launch = SparkConf(loadDefaults=False).setAll(list(conf.items()))
    if master:
        launch.setMaster(master)
    if "PYSPARK_GATEWAY_PORT" not in os.environ:  # Not under spark-submit, so the JVM is ours to start.
        check_java()
        launch.setIfMissing("spark.driver.extraJavaOptions", f"-Dlog4j2.configurationFile={_QUIET.as_uri()}")
        if (master or "local").startswith("local"):
            os.environ.setdefault("SPARK_LOCAL_IP", _LOOPBACK)
    # The only way to see spark-submit's settings before a context exists.
    SparkContext._ensure_initialized(conf=launch)
    settings = SparkConf().setAll(launch.getAll()).setIfMissing("spark.master", "local[*]")
    defaults = {"spark.app.name": "rsbe", "spark.log.level": "ERROR", "spark.ui.showConsoleProgress": "false"}
    if str(settings.get("spark.master")).startswith("local"):
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        defaults |= {"spark.driver.host": _LOOPBACK, "spark.driver.bindAddress": _LOOPBACK, "spark.ui.enabled": "false"}
    for key, value in defaults.items():
        settings.setIfMissing(key, value)
    return SparkSession.builder.config(conf=settings).getOrCreate()


@contextmanager
def spark_session(master: str | None = None, conf: Mapping[str, str] | None = None) -> Iterator[SparkSession]:
    """A session for one command. One that was already running is left running, with its settings as they were."""
    running = SparkSession.getActiveSession()
    spark = running or _start(master, conf or {})
    earlier = {key: spark.conf.get(key) for key in _SQL_SETTINGS}
    for key, value in _SQL_SETTINGS.items():
        spark.conf.set(key, (conf or {}).get(key, value))
    try:
        yield spark
    finally:
        if running:
            for key, was in earlier.items():
                spark.conf.set(key, str(was))
        else:
            spark.stop()
