"""The plumbing under every flow, on a real server and cluster."""

import os
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from pathlib import Path

import cloudpickle
import pytest
from prefect import get_client
from prefect.client.schemas.filters import ArtifactFilter, FlowRunFilter
from prefect.settings import PREFECT_CLIENT_MAX_RETRIES, temporary_settings

from hotleg import InputError
from hotleg.errors import ServiceError
from hotleg.flows.steps import fan_out, on_cluster, publish
from hotleg.flows.workflow import workflow
from hotleg.infra.report import Report

cloudpickle.register_pickle_by_value(sys.modules[__name__])  # workers cannot import a test
pytestmark = pytest.mark.usefixtures("services")


def square(number, log):
    if number == 3 and Path(f"{log}.broken").exists():
        time.sleep(0.5)  # let the others finish
        raise InputError("three is out of order")
    with Path(log).open("a") as file:
        file.write(f"{number}\n")
    return number**2


@workflow("squares")
def squares(count: int, log: str, out: Path):
    total = sum(fan_out("Squaring", square, range(count), log))
    publish(Report(title="<b>Squares", conclusion="Summed.", figures={"Total": str(total)}), out)


def runs_named(name):
    with get_client(sync_client=True) as client:
        return client.read_flow_runs(flow_run_filter=FlowRunFilter(name={"any_": [name]}))


def test_a_failed_task_fails_its_flow_and_a_rerun_does_only_the_rest(tmp_path):
    log, out = tmp_path / "log", tmp_path / "resumed"
    (tmp_path / "log.broken").touch()
    with pytest.raises(InputError, match="three is out of order"):
        squares(4, str(log), out)
    assert not out.exists()
    assert [run.state_name for run in runs_named("squares → resumed")] == ["Failed"]

    (tmp_path / "log.broken").unlink()
    for _ in range(2):
        assert Report.load(squares(4, str(log), str(out))).figures == {"Total": "14"}
    assert sorted(log.read_text().split()) == ["0", "1", "2", "3"]
    assert sorted(run.state_name for run in runs_named("squares → resumed")) == ["Completed", "Failed"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["log", "resumed"]


def test_a_run_shows_its_progress_and_figures(tmp_path):
    squares(3, str(tmp_path / "log"), tmp_path / "shown")
    (run,) = runs_named("squares → shown")
    with get_client(sync_client=True) as client:
        artifacts = client.read_artifacts(artifact_filter=ArtifactFilter(flow_run_id={"any_": [run.id]}))
    shown = {artifact.type: artifact.data for artifact in artifacts}
    assert shown["progress"] == 100
    assert "| Total | 5 |" in shown["markdown"]
    assert r"\<b\>Squares" in shown["markdown"]


def test_the_embedded_server_refuses_no_writer_for_being_busy(tmp_path):
    squares(1, str(tmp_path / "log"), tmp_path / "busy")
    (run,) = runs_named("squares → busy")
    with temporary_settings({PREFECT_CLIENT_MAX_RETRIES: 0}), get_client(sync_client=True) as client:
        contexts = {str(number): copy_context() for number in range(24)}
        with ThreadPoolExecutor(6) as threads:
            label = partial(client.update_flow_run_labels, run.id)
            list(threads.map(lambda name: contexts[name].run(label, {name: 1}), contexts))
        assert contexts.keys() <= client.read_flow_run(run.id).labels.keys()


def threads_allowed():
    return [os.environ[f"{library}_NUM_THREADS"] for library in ("OMP", "OPENBLAS", "NUMBA")]


def test_workers_have_one_thread_and_talk_under_tls(tmp_path):
    from distributed import default_client

    @workflow("threads")
    def threads(out: Path):
        assert on_cluster("Asking", threads_allowed) == ["1", "1", "1"]

    threads(tmp_path / "out")
    assert default_client().scheduler.address.startswith("tls://127.0.0.1:")


@pytest.mark.slow
def test_a_task_that_always_kills_its_worker_ends_in_an_error_and_the_cluster_recovers(tmp_path):
    @workflow("lethal")
    def lethal(out: Path):
        on_cluster("Dying", lambda: os.kill(os.getpid(), signal.SIGKILL))

    with pytest.raises(ServiceError, match="killed its worker"):
        lethal(tmp_path / "dead")
    assert Report.load(squares(3, str(tmp_path / "log"), tmp_path / "alive")).figures == {"Total": "5"}
