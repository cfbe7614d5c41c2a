"""A server's first SQLite database."""

import asyncio
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock
from prefect.server.database.configurations import AioSqliteConfiguration
from prefect.server.database.dependencies import provide_database_interface, temporary_database_config
from prefect.settings import PREFECT_API_DATABASE_CONNECTION_URL
from sqlalchemy import make_url

from .files import replacing


def build_if_missing() -> None:
    """Build it aside: Prefect builds it in place, where an interruption can leave one that never opens again."""
    url = make_url(PREFECT_API_DATABASE_CONNECTION_URL.value())
    if url.get_backend_name() != "sqlite":
        return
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
