"""Start the one training loop on Spark's executors, through Horovod or TorchDistributor."""

import logging
import os
import sys
import time
from contextlib import nullcontext
from importlib.util import find_spec

import torch
from pyspark.sql import SparkSession

from rsbe.console import showing_log
from rsbe.errors import JobFailed, RsbeError
from rsbe.spark.session import first_lines
from rsbe.spark.udf import gpu_device
from rsbe.training.train import Work
from rsbe.training.workers import WorkerGroup

log = logging.getLogger(__name__)

_SECONDS_FOR_EXECUTORS = 30
_LOOPBACK = "lo0" if sys.platform == "darwin" else "lo"
_GPU_AMOUNT = "spark.task.resource.gpu.amount"


def choose_launcher(name: str | None) -> str:
    installed = find_spec("horovod") is not None
    if name == "horovod" and not installed:
        raise RsbeError("Horovod is not installed. Build it with `make horovod`, or use --launcher torch.")
    return name or ("horovod" if installed else "torch")


def _gpus_per_task(spark: SparkSession) -> float:
    return float(spark.sparkContext.getConf().get(_GPU_AMOUNT, "0"))


def check_slots(spark: SparkSession, workers: int) -> None:
    """Refuse a session that cannot run all the workers at once. Spark would wait ten minutes before it said so."""
    if type(spark).__module__.startswith("pyspark.sql.connect"):
        raise RsbeError(
            "Training on workers needs classic Spark, and this session is Spark Connect, as on serverless and standard "
            "compute. Run `rsbe prepare` here and then `rsbe train` on its folder without --workers and --launcher, or "
            "use a dedicated cluster."
        )
    if (gpus := _gpus_per_task(spark)) not in (0, 1):
        raise RsbeError(f"Each worker trains on one whole GPU, but {_GPU_AMOUNT} is {gpus:g}. Set it to 1.")
    context = spark.sparkContext._jsc.sc()
    deadline = time.monotonic() + _SECONDS_FOR_EXECUTORS
    slots = 0
    while (now := context.maxNumConcurrentTasks(context.resourceProfileManager().resourceProfileFromId(0))) < workers:
        if now != slots:  # Executors join within moments of each other.
            slots, deadline = now, time.monotonic() + 5
        if context.isLocal() or time.monotonic() > deadline:
            raise RsbeError(
                f"Asked for {workers} workers, but Spark has {slots} slots (executor cores divided by "
                "spark.task.cpus). Lower --workers, or give the job more executors."
            )
        time.sleep(0.2)


def _join(work: Work, team: WorkerGroup, threads: int) -> None:
    torch.set_num_threads(threads)
    with showing_log() if team.rank == 0 else nullcontext():
        work(team)


def _horovod_worker(work: Work, threads: int, gpus: bool) -> None:
    import horovod.torch as hvd
    from horovod.spark.task import get_available_devices

    def add_in_place(tensor: torch.Tensor) -> None:
        # Horovod's own wait spins, which takes a core from its sending thread and from the slower worker.
        handle = hvd.allreduce_async_(tensor, op=hvd.Sum)
        while not hvd.poll(handle):
            time.sleep(0.0005)
        hvd.synchronize(handle)

    hvd.init()
    device = gpu_device(get_available_devices()[0]) if gpus else "cpu"
    if gpus:
        torch.cuda.set_device(device)
    _join(work, WorkerGroup(hvd.rank(), hvd.size(), add_in_place, device), threads)
    hvd.shutdown()


def _torch_worker(work: Work, threads: int, gpus: bool) -> None:
    """Unless CUDA_VISIBLE_DEVICES is set already, TorchDistributor shows each process only its task's GPU."""
    distributed = torch.distributed
    distributed.init_process_group("nccl" if gpus else "gloo")
    team = WorkerGroup(
        distributed.get_rank(), distributed.get_world_size(), distributed.all_reduce, "cuda" if gpus else "cpu"
    )
    _join(work, team, threads)
    distributed.destroy_process_group()


def launch(spark: SparkSession, launcher: str, workers: int, work: Work) -> None:
    conf = spark.sparkContext.getConf()
    threads = max(int(float(conf.get("spark.task.cpus", "1"))), 1)
    gpus = _gpus_per_task(spark) > 0
    log.info("Training on %d %s workers, with the %s launcher.", workers, "GPU" if gpus else "CPU", launcher)
    try:
        if launcher == "horovod":
            import horovod.spark

            on_loopback = conf.get("spark.driver.host", "").startswith(("127.", "localhost"))
            horovod.spark.run(
                _horovod_worker,
                (work, threads, gpus),
                num_proc=workers,
                use_gloo=True,
                nics={os.environ.get("GLOO_SOCKET_IFNAME", _LOOPBACK)} if on_loopback else None,
                stdout=sys.stdout,
                stderr=sys.stderr,
                verbose=0,
            )
        else:
            from pyspark.ml.torch.distributor import TorchDistributor

            TorchDistributor(workers, local_mode=False, use_gpu=gpus).run(_torch_worker, work, threads, gpus)
    except Exception as error:  # Horovod raises plain Exception.
        raise JobFailed(
            f"A worker failed: {first_lines(error)}\nRun the same command again to resume from the last checkpoint."
        ) from error
