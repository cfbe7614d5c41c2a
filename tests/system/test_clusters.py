"""The same command gives the same result wherever the settings send it."""

import os
import subprocess
import sys

import pytest
from waiting import HOTLEG, addresses, family, free_port, running, survivors, wait_for

from hotleg.infra.provenance import Manifest

pytestmark = pytest.mark.slow

SCAN = ["sg", "scan", "--cases", 30 * 2**18]


@pytest.fixture
def jobs(slurm_variables):
    def listed(states="pending,running"):
        command = ["squeue", "--noheader", "--format=%i", f"--states={states}"]
        return subprocess.check_output(command, env=os.environ | slurm_variables, text=True).split()

    return listed


def keys(tmp_path):
    return list((tmp_path / "home").glob("keys-*"))


def test_a_lost_slurm_job_is_replaced(tmp_path, environment, hotleg, slurm_variables, jobs):
    hotleg(*SCAN, "--out", "local.zarr").check_returncode()
    with running(
        [*HOTLEG, *SCAN, "--out", "slurm.zarr"], tmp_path / "log", environment | slurm_variables, cwd=tmp_path
    ) as scan:
        wait_for(lambda: list(tmp_path.glob("slurm.zarr.partial/*/.scratch/receipts/solving-1/0")) or scan.poll())
        assert addresses(family(scan)) == {"127.0.0.1"}
        assert keys(tmp_path)[0].stat().st_mode & 0o077 == 0
        lost = jobs()
        subprocess.run(["scancel", *lost], env=environment | slurm_variables, check=True)
        wait_for(lambda: set(jobs()) - set(lost))
        assert scan.wait(300) == 0
    assert Manifest.read(tmp_path / "slurm.zarr").checksums == Manifest.read(tmp_path / "local.zarr").checksums
    assert all("tls://127.0.0.1" in log.read_text() for log in (tmp_path / "home/logs").glob(f"*-{lost[0]}.err"))
    assert (jobs(), keys(tmp_path)) == ([], [])


def test_a_killed_flow_leaves_no_job_or_key(tmp_path, environment, slurm_variables, jobs):
    waiting = environment | slurm_variables | {"HOTLEG_CLUSTER__QUEUE": "closed"}
    with running([*HOTLEG, *SCAN, "--out", "scan.zarr"], tmp_path / "log", waiting, cwd=tmp_path) as scan:
        wait_for(lambda: list(tmp_path.glob("scan.zarr.partial/*/.scratch/receipts")))
        processes = family(scan)
        assert len(jobs("pending")) == len(keys(tmp_path)) == 1
        scan.kill()
    wait_for(lambda: not survivors(processes), seconds=30)
    assert (jobs(), keys(tmp_path)) == ([], [])


@pytest.mark.parametrize(("queue", "message"), [("closed", "no worker joined"), ("misspelt", "invalid partition")])
def test_a_queue_that_never_starts_ends_in_an_error(hotleg, slurm_variables, jobs, queue, message):
    variables = slurm_variables | {"HOTLEG_CLUSTER__QUEUE": queue, "HOTLEG_CLUSTER__WAIT_MINUTES": "0.05"}
    outcome = hotleg(*SCAN, "--out", "scan.zarr", **variables)
    assert outcome.returncode == 3
    assert message in outcome.stderr
    assert "Traceback" not in outcome.stderr
    assert jobs() == []


def test_an_existing_scheduler_is_used_and_left_running(tmp_path, environment, hotleg):
    port = free_port()
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-P", "-m", "dask"]
    private = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with (
        running([*dask, "scheduler", "--port", port, *private], tmp_path / "log", environment) as scheduler,
        running([*dask, "worker", address, "--nthreads", 1, *private], tmp_path / "log", environment),
    ):
        wait_for(lambda: "Registered to" in (tmp_path / "log").read_text())
        variables = {"HOTLEG_CLUSTER__KIND": "scheduler", "HOTLEG_CLUSTER__ADDRESS": address}
        hotleg("sg", "scan", "--cases", 1000, "--out", "scan.zarr", **variables).check_returncode()
        assert scheduler.poll() is None
    assert "Receive client connection" in (tmp_path / "log").read_text()
    assert Manifest.read(tmp_path / "scan.zarr").job.settings["study"]["cases"] == 1000
