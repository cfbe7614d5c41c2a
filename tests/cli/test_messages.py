"""Every command, given the wrong file or the wrong --out, names it, fails, and destroys nothing."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
FILM, LOG, POSITIONS = "simulated-rods.csq", "cooldown_log.csv", "cooldown_positions.csv"

# Each command with good inputs. Any word that names an example is a file.
COMMANDS = [
    "sg solve steam_cases.csv",
    "sg monitor plant_log.csv --plant plant.toml",
    "sg scan study_uprate.toml",
    "sg sensitivity study_uprate.toml",
    f"cooldown ingest {FILM}",
    f"cooldown extract {FILM}",
    f"cooldown run {FILM}",
    f"cooldown predict {LOG} --positions {POSITIONS}",
    f"cooldown place {POSITIONS}",
]
SLOTS = [(command, word) for command in COMMANDS for word in command.split() if (EXAMPLES / word).is_file()]
SLOTS += [("sg train runs.csv", "runs.csv"), (f"cooldown calibrate with.seq {FILM}", "with.seq")]


def missing(path):
    path.unlink(missing_ok=True)


def empty(path):
    path.write_bytes(b"")


def swapped(path):
    shutil.copy(EXAMPLES / (FILM if path.suffix == ".csv" else LOG), path)


def oversized(path):
    with path.open("wb") as file:
        file.truncate(1 << 40)


@pytest.fixture
def folder(tmp_path, monkeypatch, services):
    monkeypatch.chdir(shutil.copytree(EXAMPLES, tmp_path / "work"))
    return Path.cwd()


def out_for(command):
    return "out.csv" if command.startswith("sg solve") else "out"


@pytest.mark.parametrize("spoil", [missing, empty, swapped, oversized])
@pytest.mark.parametrize(("command", "name"), SLOTS)
def test_a_wrong_file(folder, hotleg_cli, command, name, spoil):
    spoil(folder / name)
    before = sorted(folder.iterdir())
    outcome = hotleg_cli(*command.split(), "--out", out_for(command))
    assert outcome.exit_code == 2
    assert name in outcome.stderr
    assert len(outcome.stderr) < 600
    assert sorted(folder.iterdir()) == before


@pytest.mark.parametrize("command", [*COMMANDS, "demo", "reproduce", "cooldown simulate"])
def test_an_out_that_holds_something_else(folder, hotleg_cli, command):
    (mine := folder / out_for(command)).write_text("mine")
    outcome = hotleg_cli(*command.split(), "--out", mine)
    assert outcome.exit_code == 2
    assert "Choose another --out" in outcome.stderr
    assert mine.read_text() == "mine"


@pytest.mark.slow
@pytest.mark.parametrize("command", [*COMMANDS, "cooldown simulate 7-rods --interval 100"])
def test_a_full_disk_and_then_room(folder, hotleg_cli, command):
    (disk := folder / "disk").mkdir()
    if os.geteuid() or subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", disk]).returncode:
        pytest.skip("needs the right to mount a small disk")
    try:
        room = 0 if command.startswith("sg solve") else 12 << 10
        (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - room))
        words = [*command.split(), "--out", disk / out_for(command)]
        outcome = hotleg_cli(*words)
        assert outcome.exit_code
        assert "Free some space" in outcome.stderr
        assert not words[-1].exists()
        (disk / "filler").unlink()
        assert hotleg_cli(*words).exit_code == 0
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)
