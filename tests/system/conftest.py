"""Whole commands in their own processes, against real services that these tests start on loopback."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from flir_files import FURNACE_RANGE, counts_of, sequence
from slurm_sandbox import slurm
from waiting import HOTLEG, free_port, running, wait_for


def require(*programs):
    """CI must prove these; a laptop may skip them."""
    if os.geteuid() != 0 or not all(map(shutil.which, programs)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs root and {', '.join(programs)}")


@pytest.fixture(scope="session")
def history(tmp_path_factory):
    """One database for all the embedded servers, as building it takes seconds."""
    return tmp_path_factory.mktemp("history")


@pytest.fixture
def environment(tmp_path, history):
    return os.environ | {"HOTLEG_HOME": str(tmp_path / "home"), "PREFECT_HOME": str(history)}


@pytest.fixture
def hotleg(tmp_path, environment):
    """Run a command to its end."""

    def run(*args, **variables):
        command = [*HOTLEG, *map(str, args)]
        return subprocess.run(
            command, cwd=tmp_path, env=environment | variables, capture_output=True, text=True, timeout=900
        )

    return run


@pytest.fixture(scope="session")
def recording(tmp_path_factory):
    """A simulated FLIR sequence of seven rods."""
    from hotleg.physics.cooldown.camera import Camera, film
    from hotleg.physics.cooldown.rigs import RIGS
    from hotleg.physics.cooldown.simulator import simulate

    stack = film(simulate(RIGS["7-rods"].but(duration=1500, interval=1), seed=1), Camera(width=160, height=120))
    counts = np.nan_to_num(counts_of(stack["temperature"].values)).round().astype(np.uint16)
    path = tmp_path_factory.mktemp("camera") / "rods.seq"
    path.write_bytes(sequence(counts, rate=1.0, camera=FURNACE_RANGE))
    return path


@pytest.fixture(scope="session")
def slurm_variables(tmp_path_factory):
    require("slurmctld", "slurmd", "sbatch", "munged")
    with slurm(tmp_path_factory.mktemp("slurm")) as variables:
        yield variables | {"HOTLEG_CLUSTER__KIND": "slurm"}


@pytest.fixture
def postgresql():
    require("pg_config", "chromium")
    programs = max(Path("/usr/lib/postgresql").glob("*/bin/initdb")).parent
    with tempfile.TemporaryDirectory() as name:
        folder, port = Path(name), free_port()
        shutil.chown(folder, "postgres")
        options = {"user": "postgres", "cwd": folder}
        subprocess.run([programs / "initdb", "--no-sync", "data"], check=True, capture_output=True, **options)
        server = [programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", "-F"]
        with running(server, folder / "log", **options):
            wait_for(lambda: "ready to accept" in (folder / "log").read_text())
            yield f"postgresql://postgres@127.0.0.1:{port}/postgres"


@pytest.fixture
def dashboard(tmp_path, environment):
    """Start `hotleg server`, and yield its process, its address and its password."""

    @contextmanager
    def start(**variables):
        port, log = free_port(), tmp_path / "server.log"
        log.unlink(missing_ok=True)
        own_history = {"PREFECT_HOME": str(tmp_path / "team")}
        with running([*HOTLEG, "server", "--port", port], log, environment | own_history | variables) as server:
            wait_for(lambda: "Dashboard" in log.read_text() or server.poll())
            assert server.poll() is None, log.read_text()
            yield server, f"http://127.0.0.1:{port}", (tmp_path / "home" / "password").read_text().strip()

    return start
