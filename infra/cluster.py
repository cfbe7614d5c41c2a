"""The Dask cluster that the settings ask for."""

import gc
import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from unittest.mock import patch

import dask
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster, default_client, fire_and_forget

from ..errors import ServiceError
from .interrupts import deaf_to_ctrl_c
from .provenance import code_checksum
from .settings import LOOPBACK, PRIVATE_HTTP, ClusterSettings

WORKER_ENVIRONMENT = {
    # A worker has one core. More threads than cores can be tens of times slower.
    **dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"], "1"),
    # Keep freed arrays for the next chunk. Dask's default hands them back, and faults each page in again.
    "MALLOC_TRIM_THRESHOLD_": str(256 << 20),
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
    "DASK_DISTRIBUTED__WORKER__HTTP__ROUTES": "[]",
}

_DASK_CONFIGURATION = {
    "distributed.scheduler.http.routes": [],  # they stay open under TLS, and show the logs
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
}


@contextmanager
def connected(settings: ClusterSettings) -> Iterator[Client]:
    """Yield the client that is open already, or else start one and stop it afterwards."""
    client = None
    with suppress(ValueError):
        client = default_client()
    with ExitStack() as stack:
        if client is None:
            stack.enter_context(_quiet())
            stack.enter_context(dask.config.set(_DASK_CONFIGURATION))
            client = _open(settings, stack)
            # Only flows send work to the cluster. A lazy array that is loaded here is computed here.
            stack.enter_context(dask.config.set(scheduler="threads"))
        yield client


@contextmanager
def preloading(client: Client, module: str) -> Iterator[None]:
    """Have the workers import a flow's libraries ahead of their first tasks.

    Two cores are left to the server and the flow until the block ends: a flow's first step needs only one worker.
    """

    def preload(workers: list[str]) -> None:
        for worker in workers:
            fire_and_forget(client.submit(_import, module, workers=[worker], allow_other_workers=True, pure=False))

    workers, spare_cores = list(client.nthreads()), max(1, CPU_COUNT - 2)
    preload(workers[:spare_cores])
    yield
    preload(workers[spare_cores:])


def _import(module: str) -> None:
    gc.disable()  # imports make many objects and no garbage
    try:
        with suppress(ImportError):  # a user's own flow may lie where workers cannot see it
            import_module(module)
    finally:
        gc.freeze()
        gc.set_threshold(100_000)  # at the default, sweeps take half of the time to read a table
        gc.enable()


def _open(settings: ClusterSettings, stack: ExitStack) -> Client:
    if settings.kind == "scheduler":
        return _join(str(settings.address), stack)
    if settings.kind == "local":
        cluster = _local(settings.workers or CPU_COUNT, stack)
    else:
        from .job_queue import queued_cluster

        cluster = stack.enter_context(queued_cluster(settings, WORKER_ENVIRONMENT))
    client: Client = stack.enter_context(Client(cluster, timeout=60))
    return client


def _local(workers: int, stack: ExitStack) -> LocalCluster:
    # Dask sets the workers' variables in this process too, so restore them afterwards. The filter quiets the
    # process that Python starts to tidy up after a killed run.
    filters = ",".join(filter(None, [os.getenv("PYTHONWARNINGS"), "ignore:resource_tracker"]))
    stack.enter_context(patch.dict(os.environ, PYTHONWARNINGS=filters))
    stack.enter_context(dask.config.set({"distributed.nanny.pre-spawn-environ": WORKER_ENVIRONMENT}))
    # Otherwise a worker that dies twice in a row is not started again.
    stack.enter_context(dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"}))

    def start() -> LocalCluster:
        cluster = LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            memory_limit=0,  # an equal share would kill the one large task of a flow
            host=LOOPBACK,
            security=True,  # a scheduler runs anyone's code, and loopback does not keep out a machine's other users
            dashboard_address=PRIVATE_HTTP,
            worker_dashboard_address=None,
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        )
        stack.enter_context(cluster)
        return cluster

    try:
        return deaf_to_ctrl_c(start)  # it reaches every process, and the flow's then stops the others
    except RuntimeError as error:
        raise ServiceError(
            f"The local workers did not start ({error.__cause__ or error}). Run again. In a script, call flows "
            'under `if __name__ == "__main__":`.'
        ) from None


def _join(address: str, stack: ExitStack) -> Client:
    try:
        client: Client = stack.enter_context(Client(address, timeout=10))
    except (OSError, ValueError, TypeError) as error:
        raise ServiceError(
            f"No Dask scheduler answers at {address} ({error}). Start it, or correct cluster.address in the settings."
        ) from None
    if any(theirs != code_checksum() for theirs in client.run(code_checksum, on_error="return").values()):
        raise ServiceError(
            f"Workers at {address} do not run this hotleg. Install the same one there, and restart them."
        )
    return client


@contextmanager
def _quiet() -> Iterator[None]:
    """Dask logs tracebacks for faults that it mends or raises anyway."""
    with ExitStack() as stack:
        for name in ("distributed", "distributed.client", "dask_jobqueue", "tornado.application"):
            logger = logging.getLogger(name)
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        yield
