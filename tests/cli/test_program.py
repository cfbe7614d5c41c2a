import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import hotleg

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("statement", ["import hotleg", "from hotleg.cli import main; main(['--help'])"])
def test_importing_and_help_load_no_heavy_library(statement):
    report = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    loaded = subprocess.run(
        [sys.executable, "-Pc", f"{report}\n{statement}"], capture_output=True, text=True, check=True
    )
    assert not {"numpy", "xarray", "prefect", "dask", "torch", "numba"} & set(loaded.stderr.split())


def test_every_public_name_resolves():
    assert all(callable(getattr(hotleg, name)) for name in hotleg.__all__)


def test_every_package_is_installed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = [file.parent.relative_to(ROOT).parts for file in ROOT.glob("[a-z]*/**/__init__.py")]
    assert {".".join(("hotleg", *parts)) for parts in found if parts[0] != "build"} | {"hotleg"} == set(listed)
