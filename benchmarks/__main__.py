"""python -m benchmarks [NAME ...]: each benchmark in a process of its own, on as many cores as it is meant for."""

import os
import subprocess
import sys

_CORES = dict.fromkeys(["scoring", "stacks", "training"], 1) | dict.fromkeys(
    [
        "start",
        "spark",
        "submit",
        "campaigns",
        "prepare",
        "distributed",
        "commands",
        "investigate",
        "scale",
        "files",
        "busy",
    ],
    2,
)
_WHOLE_PROCESSES = "commands", "investigate", "scale", "files", "busy"  # They run with the threads that a user gets.


def main(names: list[str]) -> int:
    if unknown := set(names) - set(_CORES):
        sys.exit(f"There is no benchmark {unknown.pop()!r}. Choose from: {', '.join(_CORES)}.")
    # These two hold OpenBLAS to an old kernel on some machines, which would slow the peers.
    environment = {
        key: value for key, value in os.environ.items() if key not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    }
    for name in names or _CORES:
        cores = _CORES[name]
        threads = dict.fromkeys(("OMP_NUM_THREADS", "POLARS_MAX_THREADS"), "1") if name not in _WHOLE_PROCESSES else {}
        pinned = (
            ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))]
            if sys.platform == "linux"
            else []
        )
        if failed := subprocess.call([*pinned, sys.executable, "-m", f"benchmarks.{name}"], env=environment | threads):
            return failed
    return 0


sys.exit(main(sys.argv[1:]))
