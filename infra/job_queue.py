"""Dask workers as jobs on Slurm, PBS and the like."""

import math
import shlex
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import mkdtemp
from typing import IO, Any

import dask_jobqueue
from dask_jobqueue import JobQueueCluster
from distributed import Security, Status

from ..errors import InputError, ServiceError
from . import janitor as janitor_program
from .settings import LOOPBACK, PRIVATE_HTTP, ClusterSettings, home

DEFAULT_WORKERS = 8
ROLL_CALL_SECONDS = 15

_CLUSTERS = {
    "slurm": dask_jobqueue.SLURMCluster,
    "pbs": dask_jobqueue.PBSCluster,
    "sge": dask_jobqueue.SGECluster,
    "lsf": dask_jobqueue.LSFCluster,
    "htcondor": dask_jobqueue.HTCondorCluster,
    "oar": dask_jobqueue.OARCluster,
    "moab": dask_jobqueue.MoabCluster,
}


@contextmanager
def queued_cluster(settings: ClusterSettings, environment: Mapping[str, str]) -> Iterator[JobQueueCluster]:
    """A cluster that grows with the work, replaces lost jobs, and leaves no job or key behind."""
    cluster_class = _CLUSTERS[settings.kind]
    most_jobs = math.ceil((settings.workers or DEFAULT_WORKERS) / settings.cores)
    home().mkdir(mode=0o700, parents=True, exist_ok=True)
    with ExitStack() as stack:
        keys = Path(mkdtemp(prefix="keys-", dir=home()))  # private, and on a disk that the nodes share
        janitor = stack.enter_context(_janitor(keys, cluster_class.job_cls.cancel_command))
        options = job_options(settings, environment, keys)
        try:
            cluster = stack.enter_context(cluster_class(job_cls=_watched(cluster_class.job_cls, janitor), **options))
        except (ValueError, TypeError, RuntimeError) as error:
            raise InputError(
                f"The cluster settings do not suit {settings.kind}: {str(error).splitlines()[0]}"
            ) from None
        _submit_first_job(cluster, settings.kind)
        # Ask for a worker for each waiting task, and keep idle ones for a minute: the next step is seldom far off.
        cluster.adapt(minimum_jobs=1, maximum_jobs=most_jobs, target_duration="100ms", interval="1s", wait_count=60)
        if settings.kind == "slurm":
            stack.callback((stop := threading.Event()).set)
            threading.Thread(target=_replace_vanished, args=(cluster, 3 * most_jobs, stop), daemon=True).start()
        yield cluster


def job_options(settings: ClusterSettings, environment: Mapping[str, str], keys: Path) -> dict[str, Any]:
    """The arguments for dask-jobqueue."""
    named = {"queue": settings.queue, "account": settings.account, "interface": settings.interface}
    options: dict[str, Any] = {
        "job_name": "hotleg",
        "cores": settings.cores,
        "processes": settings.cores,  # one thread each: seeded training in threads is not repeatable
        "memory": settings.memory,
        "walltime": settings.walltime,
        "log_directory": str(home() / "logs"),
        "security": _new_security(keys) if settings.tls else None,
        "silence_logs": "critical",
        **{name: value for name, value in named.items() if value},
        **settings.options,
    }
    host = {} if settings.interface else {"host": LOOPBACK}
    private = {"dashboard": False, "dashboard_address": PRIVATE_HTTP, **host}
    listening = ["--no-dashboard", "--dashboard-address", PRIVATE_HTTP, *(["--host", LOOPBACK] if host else [])]
    exports = [f"export {name}={shlex.quote(value)}" for name, value in environment.items()]
    return options | {
        "scheduler_options": private | options.get("scheduler_options", {}),
        "worker_extra_args": [*listening, *options.get("worker_extra_args", [])],
        "job_script_prologue": [*options.get("job_script_prologue", []), *exports],
    }


def _new_security(folder: Path) -> Security:
    """One throwaway certificate that every end holds and trusts, in files that the nodes can read."""
    pair = Security.temporary().get_tls_config_for_role("worker")
    for part in ("cert", "key"):
        (folder / part).touch(mode=0o600)
        (folder / part).write_text(pair[part])
    roles = ("client", "scheduler", "worker")
    files = {f"tls_{role}_{part}": str(folder / part) for role in roles for part in ("cert", "key")}
    return Security(require_encryption=True, tls_ca_file=str(folder / "cert"), **files)


@contextmanager
def _janitor(keys: Path, cancel_command: str) -> Iterator[IO[str]]:
    command = [sys.executable, "-I", janitor_program.__file__, str(keys), *shlex.split(cancel_command)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, text=True, start_new_session=True) as process:
        assert process.stdin
        yield process.stdin


def _watched(job_class: Any, janitor: IO[str]) -> type:
    class WatchedJob(job_class):  # type: ignore[misc]
        refusal: Exception | None = None

        async def start(self) -> None:
            try:
                await super().start()
                print(f"+{self.job_id}", file=janitor, flush=True)
            except (OSError, RuntimeError) as error:  # raised from here, it would keep the cluster from closing
                self.refusal, self.status = error, Status.running

        async def close(self) -> None:
            await super().close()
            self.status = Status.closed
            print(f"-{self.job_id}", file=janitor, flush=True)

    return WatchedJob


def _submit_first_job(cluster: JobQueueCluster, kind: str) -> None:
    """So that a refusal is reported at once, and not as a queue that never starts."""

    async def submit() -> None:
        cluster.scale(jobs=1)
        await cluster

    cluster.sync(submit)
    (job,) = cluster.workers.values()
    if isinstance(job.refusal, OSError):
        raise ServiceError(f"Cannot run {job.submit_command}: {job.refusal.strerror}. Run on a {kind} login node.")
    if job.refusal:
        answer = " ".join(str(job.refusal).rpartition("stderr:")[2].split())
        raise ServiceError(f"{kind} refused the job ({answer}). Correct the cluster settings.")


def _replace_vanished(cluster: JobQueueCluster, most: int, stop: threading.Event) -> None:
    """Dask notices a lost job only if its worker had connected. Forgetting the others makes it ask for new ones."""
    while most > 0 and not stop.wait(ROLL_CALL_SECONDS):  # `most` keeps a job that cannot start from flooding the queue
        submitted = {name: job.job_id for name, job in cluster.workers.copy().items() if job.job_id or job.refusal}
        listing = subprocess.run(["squeue", "--me", "--noheader", "--format=%i"], capture_output=True, text=True)
        for name, job in submitted.items():
            if listing.returncode == 0 and job not in listing.stdout.split():
                cluster.loop.add_callback(cluster.scale_down, [name])
                most -= not cluster.scheduler.workers
