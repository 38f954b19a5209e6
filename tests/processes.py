"""Start jobs as users do, and end them."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pyspark

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent


def start(*command, **options):
    environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", "SPARK_HOME": pyspark.__path__[0]}
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True} | options
    return psutil.Popen([str(word) for word in command], env=environment, **options)


def submit(master, job, *arguments):
    return start(BIN / "spark-submit", "--master", master, ROOT / "jobs" / f"{job}.py", *arguments)


def processes_of(parent, word):
    found = []
    for child in parent.children(recursive=True):
        with suppress(psutil.Error):
            found += [child] * (word in " ".join(child.cmdline()))
    return found


def kill_with_children(process):
    for each in [process, *process.children(recursive=True)]:
        with suppress(psutil.Error):
            each.kill()
