"""Time and memory of a whole `rsbe` process."""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil


def watch(*arguments: object, release: Path | None = None) -> dict[str, float]:
    """Memory is the largest sum, over the process and its children, of what each holds (shared pages split).

    `release` is a folder with another version of the package.
    """
    started, busy, peak = time.perf_counter(), sum(psutil.cpu_times()[:3]), 0
    command = [sys.executable, "-m", "rsbe", *map(str, arguments)]
    job = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, cwd=release)
    while job.poll() is None:
        with suppress(psutil.Error):
            process = psutil.Process(job.pid)
            peak = max(peak, sum(each.memory_full_info().pss for each in [process, *process.children(recursive=True)]))
        with suppress(subprocess.TimeoutExpired):
            job.wait(0.5)
    if job.returncode:
        raise SystemExit(f"rsbe {arguments} failed.")
    seconds = time.perf_counter() - started
    return {"seconds": seconds, "MB": peak / 1e6, "busy cores": (sum(psutil.cpu_times()[:3]) - busy) / seconds}
