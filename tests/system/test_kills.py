"""SIGKILL at random points loses nothing. `--kills 18` makes over fifty in all."""

import os
import random
import signal
import sqlite3
import time
from contextlib import closing, suppress
from itertools import cycle, islice

import psutil
import pytest
from waiting import HOTLEG, addresses, family, running, survivors, wait_for

from hotleg.infra.provenance import Manifest

pytestmark = pytest.mark.slow

# For each job: its command, the step that is fanned out, how many units it has, and a file that each of them writes.
JOBS = {
    "scan": (["sg", "scan", "--cases", 12 * 2**18], "solving", 12, lambda unit: f"t_cold/c/{unit}"),
    "training": (
        ["sg", "train", "cases.zarr", "--recipe", "quick", "--steps", 60],
        "training-members",
        10,
        lambda unit: f"member-{unit}.safetensors",
    ),
    "ingest": (
        ["cooldown", "ingest", "rods.seq"],
        "converting-frames",
        12,
        lambda unit: f"temperature/c/{8 * unit}/0/0",
    ),
}
VICTIMS = {"worker": "multiprocessing.spawn", "flow": "-m hotleg ", "server": "server_process"}
KILLS_PER_RUN = 6


def find(victim, processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if VICTIMS[victim] in " ".join(process.cmdline()):
                return process
    return None


@pytest.fixture
def ctrl_c_is_heard():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it, and so would its children


class Job:
    """A command that is watched as it runs, and started again until it has finished."""

    def __init__(self, name, out, environment):
        words, self.step, self.units, self.product = JOBS[name]
        self.command, self.out, self.environment = [*HOTLEG, *words, "--out", out], out, environment
        self.log = out.with_suffix(".log")
        self.written, self.processes, self.addresses = {}, set(), set()
        self.next_census = 0

    def start(self):
        return running(self.command, self.log, self.environment, cwd=self.out.parent)

    def watch(self, process):
        """Check that no finished unit's file is ever written again."""
        if time.monotonic() > self.next_census:
            self.processes.update(members := family(process))
            self.addresses |= addresses(members)
            self.next_census = time.monotonic() + 0.5
        with suppress(FileNotFoundError, StopIteration):  # the draft is being renamed
            for receipt in self.out.parent.glob(f"{self.out.name}.partial/*/.scratch/receipts/{self.step}-1/[0-9]*"):
                file = next(receipt.parents[3].glob(f"*/{self.product(int(receipt.name))}"))
                assert self.written.setdefault(receipt.name, file.stat().st_mtime_ns) == file.stat().st_mtime_ns

    def watch_until(self, process, condition):
        """Or until the command ends. A quick machine does a whole step in a second, so no wait may go unwatched."""

        def is_over():
            self.watch(process)
            return process.poll() is not None or condition()

        wait_for(is_over, every=0.02)

    def kill(self, process, victim, units_first, pause):
        """Return whether there was anything left to kill."""
        self.watch_until(process, lambda: len(self.written) >= units_first)
        due = time.monotonic() + pause
        self.watch_until(process, lambda: time.monotonic() > due)
        while process.poll() is None:
            self.watch(process)
            self.processes.update(members := family(process))
            if member := find(victim, members):
                with suppress(psutil.NoSuchProcess):
                    member.kill()
                    return True
            time.sleep(0.05)
        return False

    def wait(self, process):
        self.watch_until(process, lambda: False)
        wait_for(lambda: not survivors(self.processes), seconds=30)


@pytest.mark.parametrize("name", JOBS)
def test_a_killed_job_resumes_to_the_same_result(name, tmp_path, environment, hotleg, recording, history, request):
    (tmp_path / "rods.seq").symlink_to(recording)
    if name == "training":
        hotleg("sg", "scan", "--cases", 2000, "--out", "cases.zarr").check_returncode()
    chance, wanted, kills = random.Random(name), request.config.getoption("--kills"), 0
    victims, results = cycle(VICTIMS), []

    while kills < wanted:
        job = Job(name, tmp_path / f"killed-{kills}", environment)
        moments = sorted(chance.randrange(job.units // 2) for _ in range(min(KILLS_PER_RUN, wanted - kills)))
        plan = list(zip(moments, islice(victims, len(moments)), strict=True))
        for _ in range(KILLS_PER_RUN + 1):
            with job.start() as process:
                while plan:
                    moment, victim = plan.pop(0)
                    pause = chance.uniform(0, 0.05 if moment > len(job.written) else 6)  # else it hits the start-up
                    kills += job.kill(process, victim, moment, pause)
                    if victim != "worker":  # the flow outlives a worker
                        break
                job.wait(process)
            if job.out.exists():
                break

        results.append(Manifest.read(job.out).checksums)
        assert len(job.written) >= job.units // 2
        assert job.addresses == {"127.0.0.1"}
        assert "Traceback" not in job.log.read_text()

    # Last, since it takes a later command to mark a run whose server died just as it finished.
    hotleg(*JOBS[name][0], "--out", "undisturbed").check_returncode()
    assert results == [Manifest.read(tmp_path / "undisturbed").checksums] * len(results)
    with closing(sqlite3.connect(history / "prefect.db")) as database:
        states = {state for (state,) in database.execute("select state_name from flow_run")}
    assert "Running" not in states
    print(f"{name}: {kills} kills; the runs ended as {states}")


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT], ids=lambda blow: blow.name)
def test_a_stopped_run_shows_as_crashed_at_once(tmp_path, environment, history, ctrl_c_is_heard, blow):
    command = [*HOTLEG, "sg", "scan", "--cases", 10**7, "--out", tmp_path / blow.name]
    with running(command, tmp_path / "log", environment, start_new_session=True) as process:
        wait_for(lambda: list(tmp_path.glob("*.partial/*/.scratch/receipts/solving-1/[0-9]*")), every=0.02)
        processes = family(process)
        (os.killpg if blow == signal.SIGINT else os.kill)(process.pid, blow)  # Ctrl-C reaches the workers too
        assert process.wait(60)
        wait_for(lambda: not survivors(processes), seconds=30)
    assert "Traceback" not in (tmp_path / "log").read_text()
    with closing(sqlite3.connect(history / "prefect.db")) as database:
        states = database.execute("select state_name from flow_run where name like ?", [f"% {blow.name}"]).fetchall()
    assert states == [("Crashed",)]


def test_ctrl_c_while_the_workers_start_is_quiet(tmp_path, environment, ctrl_c_is_heard):
    command = [*HOTLEG, "sg", "scan", "--cases", 10**7, "--out", tmp_path / "scan.zarr"]
    with running(command, tmp_path / "log", environment, start_new_session=True) as process:
        wait_for(lambda: find("worker", family(process)), every=0.02)
        processes = family(process)
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(60) == 128 + signal.SIGINT
        wait_for(lambda: not survivors(processes), seconds=30)
    assert "Traceback" not in (tmp_path / "log").read_text()


def test_a_server_that_is_killed_in_its_first_start_leaves_no_half_built_database(tmp_path, environment, hotleg):
    variables = {"PREFECT_HOME": str(tmp_path / "new"), "TMPDIR": str(tmp_path)}
    command = ["sg", "scan", "--cases", 100, "--out", tmp_path / "scan.zarr"]
    with running([*HOTLEG, *command], tmp_path / "log", environment | variables) as process:
        wait_for(lambda: list(tmp_path.glob("*/prefect.db")), every=0.02)
        for member in family(process):
            with suppress(psutil.NoSuchProcess):
                member.kill()
    assert not (tmp_path / "new/prefect.db").exists()
    hotleg(*command, **variables).check_returncode()
