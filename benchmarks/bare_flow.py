"""The least that a command on Prefect and Dask can cost: two empty tasks, with one server shared by all."""

from hotleg.infra.prefect_defaults import apply_defaults


def main() -> None:
    apply_defaults()
    from prefect import flow, task
    from prefect.server.api.server import SubprocessASGIServer
    from prefect.settings import PREFECT_API_URL, temporary_settings
    from prefect_dask import DaskTaskRunner

    @task
    def nothing(_: int) -> None: ...

    @flow(task_runner=DaskTaskRunner(cluster_kwargs={"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}))
    def bare() -> None:
        nothing.map(range(2)).result()

    server = SubprocessASGIServer()
    server.start(timeout=120)
    with temporary_settings({PREFECT_API_URL: server.api_url}):
        bare()


if __name__ == "__main__":
    main()
