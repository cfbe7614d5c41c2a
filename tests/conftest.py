import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

# Before anything imports Prefect: tests touch neither the user's history nor the user's cluster.
_HOME = tempfile.TemporaryDirectory(prefix="hotleg-tests-", ignore_cleanup_errors=True)
for name in [name for name in os.environ if name.startswith(("HOTLEG_", "PREFECT_"))]:
    del os.environ[name]
os.environ |= {
    "HOTLEG_HOME": f"{_HOME.name}/hotleg",
    "PREFECT_HOME": f"{_HOME.name}/prefect",
    "HOTLEG_CLUSTER__WORKERS": "2",
    "ORT_DISABLE_TELEMETRY": "1",  # onnxruntime, the oracle for exported models
}

import hotleg.flows  # noqa: E402, F401  (turns Prefect's telemetry off)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--kills", type=int, default=3, help="how often the fault tests kill each kind of job")


@pytest.fixture(scope="session")
def shared_data():
    """Real and independently simulated data, which are not part of the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(f"needs the reference data in {folder}")
    return folder


@pytest.fixture(scope="session")
def services():
    """One real Prefect server and one real Dask cluster, for every flow that the tests run."""
    from hotleg.infra.services import services

    with services():
        yield


@dataclass
class Outcome:
    exit_code: int
    stdout: str
    stderr: str


@pytest.fixture
def hotleg_cli(capsys):
    """Run the command line in this process."""
    from hotleg.cli import main

    def run(*args):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ending:
            main([str(arg) for arg in args])
        return Outcome(ending.value.code or 0, *capsys.readouterr())

    return run
