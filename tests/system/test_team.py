"""A team's set-up from end to end: schedules, served against PostgreSQL, on Slurm, seen in a browser."""

import shutil
from urllib.parse import urlsplit

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright
from waiting import HOTLEG, addresses, family, running, survivors, wait_for

from hotleg import load_ensemble
from hotleg.infra.report import Report

pytestmark = pytest.mark.slow

SCHEDULES = """
[nightly]
flow = "sg retrain"
cron = "* * * * *"
timezone = "Europe/Paris"
out = "ensembles"
parameters = { study = { cases = 2000 }, recipe = "quick", steps = 60 }

[recordings]
flow = "cooldown run"
cron = "* * * * *"
timezone = "UTC"
inbox = "inbox"
settle_seconds = 1
out = "cooldowns"
"""


def asker(url, password):
    def ask(what, **filters):
        with httpx.Client(base_url=f"{url}/api", auth=tuple(password.split(":")), timeout=60) as api:
            token = api.get("/csrf-token", params={"client": "test"}).json()["token"]
            headers = {"Prefect-Csrf-Token": token, "Prefect-Csrf-Client": "test"}
            return api.post(f"/{what}/filter", json=filters, headers=headers).raise_for_status().json()

    return ask


def test_the_dashboard_is_closed_to_strangers_and_open_to_commands(tmp_path, dashboard, hotleg):
    with dashboard() as (server, url, password):
        assert addresses(family(server)) == {"127.0.0.1"}
        assert (tmp_path / "home/password").stat().st_mode & 0o777 == 0o600
        assert httpx.get(f"{url}/api/version").status_code == 401
        forged = httpx.post(f"{url}/api/flows/", json={"name": "forged"}, auth=tuple(password.split(":")))
        assert forged.status_code == 403
        foreign = {"Origin": "https://elsewhere.example", "Access-Control-Request-Method": "POST"}
        assert "access-control-allow-origin" not in httpx.options(f"{url}/api/flows/", headers=foreign).headers

        hotleg("sg", "scan", "--cases", 100, "--out", "scan.zarr").check_returncode()
        (run,) = asker(url, password)("flow_runs")
        assert (run["name"], run["state_name"]) == ("sg scan → scan.zarr", "Completed")

        (tmp_path / "wrong").touch(mode=0o600)
        (tmp_path / "wrong").write_text("hotleg:guess")
        refused = hotleg("sg", "scan", "--out", "other.zarr", HOTLEG_SERVER__PASSWORD_FILE="wrong")
        assert "refuses the password" in refused.stderr
    assert "No server answers" in hotleg("sg", "scan", "--out", "other.zarr", HOTLEG_SERVER__URL=url).stderr


def test_scheduled_flows_run_on_slurm_and_show_their_plots(
    tmp_path, environment, dashboard, postgresql, slurm_variables, recording
):
    (tmp_path / "schedules.toml").write_text(SCHEDULES)
    (tmp_path / "inbox").mkdir()
    (tmp_path / "inbox/broken.seq").write_bytes(b"no frames here")
    shutil.copy(recording, tmp_path / "inbox")
    variables = environment | slurm_variables | {"HOTLEG_CLUSTER__WORKERS": "1"}

    with (
        dashboard(HOTLEG_SERVER__DATABASE=postgresql) as (_, url, password),
        running([*HOTLEG, "serve", tmp_path / "schedules.toml"], tmp_path / "serve.log", variables) as scheduler,
    ):
        ask = asker(url, password)

        def runs(prefix, *states):
            return [run for run in ask("flow_runs") if run["name"].startswith(prefix) and run["state_name"] in states]

        def ran_twice():
            assert scheduler.poll() is None, (tmp_path / "serve.log").read_text()
            assert not runs("nightly", "Failed", "Crashed")
            return all(len(runs(name, "Completed", "Failed")) >= 2 for name in ("nightly", "recordings"))

        wait_for(ran_twice, seconds=1200, every=3)

        # The second runs found nothing changed, and the broken file stopped nothing.
        assert len(runs("sg train", "Completed")) == len(runs("cooldown run", "Completed")) == 1
        assert "broken.seq" in runs("recordings", "Failed")[0]["state"]["message"]
        assert "7 rods" in Report.load(tmp_path / "cooldowns/rods.seq/latest").conclusion
        assert load_ensemble(tmp_path / "ensembles/current")
        assert len(list((tmp_path / "home/logs").glob("*.err"))) >= 2
        for name in ("nightly", "recordings"):
            spans = sorted((run["start_time"], run["end_time"]) for run in runs(name, "Completed", "Failed"))
            assert spans[0][1] <= spans[1][0]

        (training,) = runs("sg train", "Completed")
        artifacts = ask("artifacts", flow_runs={"id": {"any_": [training["id"]]}})
        plot = next(artifact for artifact in artifacts if artifact["type"] == "image")
        assert hosts_asked_while_viewing(url, password, training, plot, tmp_path) == {"127.0.0.1"}

        processes = wait_for(lambda: len(members := family(scheduler)) > 1 and members)  # a third run has begun
        scheduler.kill()
        wait_for(lambda: not survivors(processes), seconds=60)


def test_an_outage_leaves_no_running_corpse_and_no_stampede(tmp_path, environment, dashboard):
    schedule = '[often]\nflow = "sg scan"\ncron = "* * * * *"\ntimezone = "UTC"\nout = "scans"\n'
    (tmp_path / "schedules.toml").write_text(schedule + "parameters = { study = { cases = 100 } }")
    serve, log = [*HOTLEG, "serve", tmp_path / "schedules.toml"], tmp_path / "log"
    with dashboard() as (_, url, password):
        ask = asker(url, password)

        def states(**filters):
            return [run["state_name"] for run in ask("flow_runs", flow_runs=filters)]

        with running(serve, log, environment) as scheduler:
            wait_for(lambda: "Scheduled" in states(), every=1)
            scheduler.kill()
        with running([*HOTLEG, "sg", "scan", "--cases", 10**7, "--out", tmp_path / "doomed"], log, environment) as scan:
            wait_for(lambda: list(tmp_path.glob("doomed.partial/*/.scratch/receipts/solving-1/0")))
            scan.kill()

        # No command runs meanwhile, so it is the server that misses the heartbeats.
        wait_for(lambda: states(name={"like_": "doomed"}) == ["Crashed"], every=3)
        wait_for(lambda: states().count("Late") >= 2, every=3)
        missed = {"any_": [run["id"] for run in ask("flow_runs") if run["state_name"] == "Late"]}
        with running(serve, log, environment):
            wait_for(lambda: set(states(id=missed)) <= {"Completed", "Cancelled"}, every=1)
        assert states(id=missed).count("Completed") <= 1  # none, if a run that is on time got in first


def hosts_asked_while_viewing(url, password, run, plot, screenshots):
    hosts = set()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1300, "height": 1000})
        page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
        page.goto(url)
        page.locator("input[type=password]").fill(password)
        page.keyboard.press("Enter")
        expect(page.locator("input[type=password]")).to_be_hidden(timeout=60_000)

        page.goto(f"{url}/runs/flow-run/{run['id']}?tab=Artifacts")
        expect(page.get_by_text(run["name"]).first).to_be_visible(timeout=60_000)
        expect(page.get_by_text("sg-train-summary").first).to_be_visible(timeout=60_000)
        page.screenshot(path=screenshots / "run.png", full_page=True)

        page.goto(f"{url}/artifacts/artifact/{plot['id']}")
        picture = page.locator("img[src^='data:image/png']").last
        expect(picture).to_be_visible(timeout=60_000)
        assert picture.evaluate("image => image.naturalWidth") > 500
        page.screenshot(path=screenshots / "plot.png")
    return hosts - {None}
