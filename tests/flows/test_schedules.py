import shutil
import sys
from pathlib import Path

import cloudpickle
import pytest

from hotleg import HotlegError, InputError
from hotleg.flows import catalogue, schedules
from hotleg.flows.steps import on_cluster
from hotleg.flows.workflow import workflow
from hotleg.infra.archive import point
from hotleg.infra.schedules import load_schedules

cloudpickle.register_pickle_by_value(sys.modules[__name__])

EXAMPLES = Path(__file__).parents[2] / "examples"
HEAD = '[job]\nflow = "sg scan"\ncron = "0 2 * * *"\ntimezone = "UTC"\nout = "out"\n'


def count_words(text):
    if not (words := text.read_text().split()):
        raise InputError("it has no words")
    return len(words)


@workflow("count")
def count(text: Path, out: Path, factor: int = 1):
    (out / "count").write_text(str(factor * on_cluster("Counting", count_words, text)))


@pytest.fixture
def run_schedule(tmp_path, monkeypatch, services):
    """Run a schedule of the flow above once, as the scheduler would."""
    for module in (catalogue, schedules):
        monkeypatch.setattr(module, "find_flow", lambda name: count)

    def run(text):
        (tmp_path / "schedules.toml").write_text(HEAD + text)
        schedules.scheduled(tmp_path / "schedules.toml", "job")

    return run


def test_every_flow_can_be_scheduled_under_its_commands_name():
    assert [catalogue.find_flow(name).kind for name in catalogue.FLOWS] == list(catalogue.FLOWS)


def test_the_examples_are_valid():
    file = EXAMPLES / "schedules.toml"
    arguments = {name: catalogue.scheduled_arguments(file, name, item) for name, item in load_schedules(file).items()}
    assert arguments["nightly-retraining"]["study"].cases == 4096
    assert arguments["daily-fouling"]["log"].is_file()
    assert arguments["new-recordings"]["calibration"].emissivity == 0.85


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# none yet", "no schedule"),
        (HEAD.replace("0 2", "0 25"), "job.cron"),
        (HEAD.replace("UTC", "Paris"), "not a time zone"),
        (HEAD.replace("sg scan", "scan"), "no flow 'scan'"),
        (HEAD + "parameters = { stdy = {} }", "stdy: no such key"),
        (HEAD + 'inbox = "in"', "reads no file"),
        (HEAD + HEAD.replace("job", "other"), "share an `out`"),
        (HEAD + "parameters = { study = {} }", "Start `hotleg server`"),
    ],
)
def test_a_mistake_shows_before_anything_is_served(tmp_path, hotleg_cli, text, message):
    (tmp_path / "schedules.toml").write_text(text)
    outcome = hotleg_cli("serve", tmp_path / "schedules.toml")
    assert outcome.exit_code
    assert message in outcome.stderr


def test_only_a_change_makes_a_new_result_and_the_earlier_ones_stay(tmp_path, run_schedule):
    def latest(words, factor):
        (tmp_path / "text").write_text(words)
        run_schedule(f'parameters = {{ text = "text", factor = {factor} }}')
        file = tmp_path / "out/latest/count"
        return file.read_text(), file.stat().st_ino

    first = latest("one two", 1)
    assert latest("one two", 1) == first
    assert (first[0], latest("o e two", 1)[0], latest("one two", 5)[0]) == ("2", "3", "10")
    assert latest("one two", 1) == first
    assert len(list((tmp_path / "out").glob("20*"))) == 3


def test_an_inbox_waits_for_copies_and_gets_past_a_bad_file(tmp_path, run_schedule):
    (inbox := tmp_path / "inbox").mkdir()
    for name, text in {"a-bad": "", "b-good": "one two", "c.part": "one", ".hidden": "one"}.items():
        (inbox / name).write_text(text)

    run_schedule('inbox = "inbox"')
    assert not (tmp_path / "out").exists()

    with pytest.raises(HotlegError, match="a-bad: it has no words"):
        run_schedule('inbox = "inbox"\nsettle_seconds = 0')
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["a-bad", "b-good"]
    assert (tmp_path / "out/b-good/latest/count").read_text() == "2"

    run_schedule('inbox = "inbox"\nsettle_seconds = 0')  # it is reported once
    (inbox / "a-bad").write_text("mended")
    run_schedule('inbox = "inbox"\nsettle_seconds = 0')
    assert (tmp_path / "out/a-bad/latest/count").read_text() == "1"


def test_a_users_folder_is_not_replaced_by_a_link(tmp_path):
    (tmp_path / "latest").mkdir()
    with pytest.raises(InputError, match="not hotleg's link"):
        point(tmp_path / "latest", tmp_path / "result")


@pytest.mark.slow
def test_a_retrained_ensemble_becomes_current_only_if_it_is_no_worse(tmp_path, services):
    shutil.copy(EXAMPLES / "study_uprate.toml", tmp_path)

    def current_after(steps):
        parameters = f'parameters = {{ study = "study_uprate.toml", recipe = "quick", steps = {steps} }}'
        (tmp_path / "schedules.toml").write_text(HEAD.replace("sg scan", "sg retrain") + parameters)
        schedules.scheduled(tmp_path / "schedules.toml", "job")
        return (tmp_path / "out/current").resolve()

    first = current_after(20)
    assert current_after(2) == first
    assert current_after(100) == (tmp_path / "out/latest/ensemble").resolve() != first
    assert (first / "model.json").exists()
