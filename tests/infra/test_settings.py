import pytest

from hotleg import InputError
from hotleg.infra.cluster import WORKER_ENVIRONMENT
from hotleg.infra.dashboard import read_password
from hotleg.infra.job_queue import job_options
from hotleg.infra.settings import ClusterSettings, load_settings


@pytest.fixture
def settings_file(tmp_path, monkeypatch):
    monkeypatch.setenv("HOTLEG_SETTINGS", str(tmp_path / "settings.toml"))
    return tmp_path / "settings.toml"


def test_the_environment_overrides_one_key_of_the_file(settings_file, monkeypatch):
    settings_file.write_text('[cluster]\nkind = "slurm"\nqueue = "long"\n')
    monkeypatch.setenv("HOTLEG_CLUSTER__QUEUE", "debug")
    cluster = load_settings().cluster
    assert (cluster.kind, cluster.queue) == ("slurm", "debug")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[cluster]\nqeue = 1", "cluster.qeue: no such key"),
        ('[cluster]\nkind = "scheduler"', "address"),
        ("[cluster", "not a TOML file"),
        ('[server]\nurl = "example"', "server.url"),
    ],
)
def test_a_mistake_is_named(settings_file, text, message):
    settings_file.write_text(text)
    with pytest.raises(InputError, match=message):
        load_settings()


def test_a_password_that_others_can_read_is_refused(tmp_path):
    (file := tmp_path / "password").write_text("hotleg:secret\n")
    file.chmod(0o644)
    with pytest.raises(InputError, match="chmod 600"):
        read_password(file)
    file.chmod(0o600)
    assert read_password(file) == "hotleg:secret"


@pytest.mark.parametrize("kind", ["slurm", "pbs", "sge", "lsf", "oar", "moab"])
def test_each_queues_job_runs_private_single_threaded_workers(kind, tmp_path):
    from hotleg.infra.job_queue import _CLUSTERS

    settings = ClusterSettings(kind=kind, cores=4, queue="long", options={"job_script_prologue": ["module load gcc"]})
    options = job_options(settings, WORKER_ENVIRONMENT, tmp_path)
    for name in ("scheduler_options", "silence_logs"):
        del options[name]
    script = _CLUSTERS[kind].job_cls("tls://127.0.0.1:1", name="job", **options).job_script()
    for expected in ("long", "module load gcc", "--nthreads 1", "--nworkers 4", "--tls-key", "--host 127.0.0.1"):
        assert expected in script
    assert (tmp_path / "key").stat().st_mode & 0o077 == 0
