"""Join the Spark that is there, or start one in this process."""

import logging
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from weakref import WeakKeyDictionary

import pyspark
from py4j.protocol import Py4JError
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from rsbe.errors import JobFailed, RsbeError

log = logging.getLogger(__name__)

_QUIET = Path(__file__).with_name("log4j2.properties")
# G1's background work takes a tenth of a job's time where the tasks have every core.
_BATCH_COLLECTOR = "-XX:-UseG1GC -XX:-UseSerialGC -XX:+UseParallelGC"
_LOOPBACK = "127.0.0.1"
# For classic Spark alone: serverless compute forbids them, and nothing depends on them.
_CLASSIC_SETTINGS = {
    "spark.sql.caseSensitive": "true",  # A Parquet result may then have both `id` and `ID`.
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
}
_cores: "WeakKeyDictionary[SparkSession, int]" = WeakKeyDictionary()
_CONNECT = "sc://"


def is_connect(spark: SparkSession) -> bool:
    return ".connect." in type(spark).__module__


def cores(spark: SparkSession) -> int:
    """How many tasks run at once. A range has so many partitions, which a Connect session can see too."""
    if spark not in _cores:
        [(last,)] = spark.range(100_000).select(F.spark_partition_id().alias("id")).agg(F.max("id")).collect()
        _cores[spark] = int(last) + 1
    return _cores[spark]


def first_lines(error: Exception) -> str:
    """The cause, without the stack traces of Java and Python around it."""
    if missing := re.search(r"ModuleNotFoundError: No module named '(\w+)", str(error)):
        return (
            f"The executors' Python has no module {missing[1]!r}. Install rsbe and its dependencies on every node, or "
            "send a packed environment with --archives, and point PYSPARK_PYTHON at that Python."
        )
    noise = ("\t", " ", "An error occ", "Traceback", "JVM stacktrace", "Driver stacktrace")
    lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith(noise)]
    # What a Python worker raised stands under its traceback.
    raised = re.findall(r"(?m)^\s*(\w[\w.]*Error: .*)", str(error))
    return " ".join(dict.fromkeys([*lines[:2], *raised[:1]]))[:800]


def check_java() -> None:
    spark = tuple(map(int, pyspark.__version__.split(".")[:2]))
    supported = range(8, 18) if spark < (4, 0) else range(17, 22) if spark < (4, 2) else range(17, 26)
    home = os.environ.get("JAVA_HOME")
    java = shutil.which("java", path=str(Path(home, "bin")) if home else None)
    banner = subprocess.run([java, "-version"], capture_output=True, text=True, check=False).stderr if java else ""
    version = re.search(r'version "(?:1\.)?(\d+)', banner)
    if not version or int(version[1]) not in supported:
        found = (
            f"{java} is Java {version[1]}" if version else f"there is none {f'in {home}' if home else 'on the PATH'}"
        )
        raise RsbeError(
            f"Spark {pyspark.__version__} needs Java {supported[0]} to {supported[-1]}, and {found}. Install Java 17 "
            "(apt install openjdk-17-jre-headless, or brew install openjdk@17) and point JAVA_HOME at it."
        )


def _start(master: str | None, conf: Mapping[str, str]) -> SparkSession:
    if remote := master if (master or "").startswith(_CONNECT) else not master and os.environ.get("SPARK_REMOTE"):
        return SparkSession.builder.remote(remote).config(map=dict(conf)).getOrCreate()
    launch = SparkConf(loadDefaults=False).setAll(list(conf.items()))
    if master:
        launch.setMaster(master)
    if "PYSPARK_GATEWAY_PORT" not in os.environ:  # Not under spark-submit, so the JVM is ours to start.
        check_java()
        launch.setIfMissing("spark.ui.showConsoleProgress", "false")
        java_options = f"-Dlog4j2.configurationFile={_QUIET.as_uri()}"
        if (master or "local").startswith("local"):
            os.environ.setdefault("SPARK_LOCAL_IP", _LOOPBACK)
            java_options += f" {_BATCH_COLLECTOR}"
        launch.setIfMissing("spark.driver.extraJavaOptions", java_options)
    # The only way to see spark-submit's settings before a context exists.
    SparkContext._ensure_initialized(conf=launch)
    settings = SparkConf().setAll(launch.getAll()).setIfMissing("spark.master", "local[*]")
    defaults = {"spark.app.name": "rsbe", "spark.log.level": "ERROR"}
    if str(settings.get("spark.master")).startswith("local"):
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        defaults |= {"spark.driver.host": _LOOPBACK, "spark.driver.bindAddress": _LOOPBACK, "spark.ui.enabled": "false"}
        defaults["spark.sql.session.timeZone"] = "UTC"  # as in one process, so that both give a review the same day
        # Spark's 200 are for a cluster. On one machine each costs a file, for every task of every shuffle.
        defaults["spark.sql.shuffle.partitions"] = str(4 * (os.cpu_count() or 1))
    for key, value in defaults.items():
        settings.setIfMissing(key, value)
    return SparkSession.builder.config(conf=settings).getOrCreate()


@contextmanager
def sql_settings(spark: SparkSession, settings: Mapping[str, str]) -> Iterator[None]:
    earlier = {key: spark.conf.get(key, None) for key in settings}
    try:
        for key, value in settings.items():
            spark.conf.set(key, value)
        yield
    finally:
        for key, before in earlier.items():
            if before is None:
                spark.conf.unset(key)
            else:
                spark.conf.set(key, before)


def _running() -> SparkSession | None:
    """The caller's session, also one that another thread started."""
    if "DATABRICKS_RUNTIME_VERSION" in os.environ or SparkContext._active_spark_context:
        return SparkSession.getActiveSession() or SparkSession.builder.getOrCreate()
    try:
        return SparkSession.active()
    except PySparkException:
        return None


def _still_to_set(spark: SparkSession, master: str | None, conf: Mapping[str, str]) -> dict[str, str]:
    """What `--conf` asks of a session that is running already. What it can no longer take is refused."""
    if master and not is_connect(spark) and master != spark.conf.get("spark.master"):
        log.warning(
            "Spark is running already, on %s, so --master %s is not used.", spark.conf.get("spark.master"), master
        )
    changed = {key: value for key, value in conf.items() if spark.conf.get(key, None) != value}
    if fixed := [key for key in changed if not spark.conf.isModifiable(key)]:
        raise RsbeError(f"Spark is running already, and cannot change {fixed[0]}. Set it where the session starts.")
    return changed


@contextmanager
def spark_session(master: str | None = None, conf: Mapping[str, str] | None = None) -> Iterator[SparkSession]:
    """A session for one command. One that was already running is left running, with its settings as they were."""
    running, conf = _running(), conf or {}
    spark = running or _start(master, conf)
    try:
        ours = {} if is_connect(spark) else {key: value for key, value in _CLASSIC_SETTINGS.items() if key not in conf}
        with sql_settings(spark, ours | (_still_to_set(spark, master, conf) if running else {})):
            yield spark
    except (PySparkException, Py4JError) as error:
        raise JobFailed(f"Spark failed, and no earlier result was changed: {first_lines(error)}") from error
    finally:
        if not running:
            spark.stop()
