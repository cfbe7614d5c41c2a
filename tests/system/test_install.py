"""The demo, as a stranger meets it: from a wheel, outside the checkout, beside modules of their own."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]


def test_the_demo_runs_from_a_wheel_beside_a_users_own_modules(tmp_path, environment):
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "results", "__pycache__"))
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--target", "site", source]
    subprocess.run(install, cwd=tmp_path, check=True, capture_output=True)
    for name in ("tasks", "flows", "physics"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the user\\'s own module was imported')")
    assert not (tmp_path / "site/hotleg/tests").exists()

    def python(*words):
        variables = environment | {"PYTHONPATH": str(tmp_path / "site")}
        return subprocess.check_output([sys.executable, *words], cwd=tmp_path, env=variables, text=True)

    assert python("-c", "import hotleg; print(hotleg.__file__)").startswith(str(tmp_path / "site"))
    said = python("-m", "hotleg", "demo", "--out", "demo")
    assert "68 rods" in said
    assert python("-m", "hotleg", "demo", "--out", "demo") == said

    page = (tmp_path / "demo/report.html").read_text(encoding="utf-8")
    assert "simulated" in page
    assert len(re.findall('<img src="data:image/png', page)) >= 10
    assert not re.search('(src|href)="(?!data:|#)', page)
