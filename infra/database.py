"""A server's SQLite database. On PostgreSQL, Prefect needs none of this."""

import asyncio
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from filelock import FileLock
from prefect.server.database.configurations import AioSqliteConfiguration
from prefect.server.database.dependencies import (
    provide_database_interface,
    set_database_config,
    temporary_database_config,
)
from prefect.settings import PREFECT_API_DATABASE_CONNECTION_URL
from sqlalchemy import URL, make_url

from .files import replacing


def prepare_sqlite(*, embedded: bool) -> None:
    url = make_url(PREFECT_API_DATABASE_CONNECTION_URL.value())
    if url.get_backend_name() == "sqlite":
        _build_if_missing(url)
        if embedded:  # its clients hardly retry, since once it is dead it stays so
            set_database_config(_TakingTurns(PREFECT_API_DATABASE_CONNECTION_URL.value()))


class _TakingTurns(AioSqliteConfiguration):
    """Writers wait for the lock before they read. Otherwise SQLite refuses about one request in a hundred."""

    def begin_transaction(self, session: Any, with_for_update: bool = False) -> Any:
        return super().begin_transaction(session, with_for_update=True)


def _build_if_missing(url: URL) -> None:
    """Build it aside: Prefect builds it in place, where an interruption can leave one that never opens again."""
    file = Path(str(url.database))
    with FileLock(file.with_suffix(".lock")):
        if file.exists():
            return
        with TemporaryDirectory() as folder, replacing(file) as whole:
            draft = Path(folder, file.name)
            with temporary_database_config(AioSqliteConfiguration(f"{url.drivername}:///{draft}")):
                asyncio.run(provide_database_interface().create_db())
            with closing(sqlite3.connect(draft)) as database:
                database.execute("vacuum into ?", [str(whole)])  # one file, with what is still in the write-ahead log
