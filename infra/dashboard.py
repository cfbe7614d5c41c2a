"""The team's dashboard: the real Prefect server, always behind a password."""

import os
import secrets
import socket
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

from ..errors import InputError, ServiceError
from .files import replacing
from .prefect_defaults import apply_defaults
from .processes import identity, is_dead
from .server_process import run_server
from .settings import LOOPBACK, ServerSettings, home


def history() -> Path:
    """The folder of a server's SQLite database. Prefect's own default may be in use by another version of it."""
    home().mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = Path(os.environ.get("PREFECT_HOME") or home() / "prefect").expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def server_environment(password: str, origin: str) -> dict[str, str]:
    """Prefect's settings for a server that only its own pages and the password's holders can use."""
    return {
        "PREFECT_HOME": str(history()),
        "PREFECT_SERVER_API_AUTH_STRING": password,
        "PREFECT_API_AUTH_STRING": password,  # its automations call its own API
        "PREFECT_SERVER_API_CSRF_PROTECTION_ENABLED": "true",
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": origin,
        "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",  # hotleg uses none, and they take seconds
        "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",  # or it imports them all the same
    }


def run_dashboard(settings: ServerSettings, announce: Callable[[str], None]) -> None:
    """Serve until stopped. Call it before anything imports Prefect, which reads its settings once."""
    local = f"http://{LOOPBACK if settings.host == '0.0.0.0' else settings.host}:{settings.port}"
    public = urlsplit(settings.url or local)
    try:
        listener = socket.create_server((settings.host, settings.port))
    except OSError as error:
        raise ServiceError(f"Cannot listen at {local}: {error.strerror}. Choose another --port or --host.") from None
    if not settings.password_file.exists():
        _create_password(settings.password_file)
    apply_defaults()
    os.environ |= server_environment(read_password(settings.password_file), f"{public.scheme}://{public.netloc}")
    os.environ |= {
        "PREFECT_API_URL": f"{local}/api",
        "PREFECT_SERVER_UI_API_URL": "/api",  # whatever port or proxy the browser came through
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home() / "ui"),  # the install may be read-only
        # Kept in memory, leases vanish in a restart, and that crashes the scheduled runs that hold them.
        "PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE": "prefect.server.concurrency.lease_storage.filesystem",
    }
    if settings.database:
        os.environ["PREFECT_SERVER_DATABASE_CONNECTION_URL"] = _checked_database(settings.database.get_secret_value())

    def open_for_business() -> None:
        from .runs import mark_dead_runs, watch_heartbeats

        watch_heartbeats()
        mark_dead_runs()
        with replacing(home() / "dashboard") as note:
            note.write_text(f"{local}\n{identity()}")
        announce(public.geturl())

    os.environ.setdefault("PREFECT_API_REQUEST_TIMEOUT", "600")  # the first request waits for the database
    run_server(listener, open_for_business, embedded=False)


def running_dashboard() -> str | None:
    """The address of this user's own `hotleg server` on this machine, while it runs."""
    note = home() / "dashboard"
    if not note.exists():
        return None
    url, who = note.read_text().splitlines()
    return url if who.split()[0] == socket.gethostname() and not is_dead(who) else None


def read_password(file: Path) -> str:
    if not file.is_file():
        raise InputError(f"{file} does not exist. Copy the server's password file there, or set server.password_file.")
    if os.name == "posix" and file.stat().st_mode & 0o077:
        raise InputError(f"Other users can read the password in {file}. Run: chmod 600 {file}")
    password = file.read_text(encoding="utf-8").strip()
    if not password.partition(":")[2]:
        raise InputError(f"{file} must hold one line, as NAME:PASSWORD. Delete it, and `hotleg server` makes one.")
    return password


def _create_password(file: Path) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with replacing(file) as temporary:
        temporary.touch(mode=0o600)
        temporary.write_text(f"hotleg:{secrets.token_urlsafe(24)}\n")


def _checked_database(url: str) -> str:
    """The URL as Prefect wants it, once it is seen to work: Prefect's own failure is pages of traceback."""
    import asyncio

    import asyncpg

    scheme, _, rest = url.partition("://")
    if not scheme.startswith("postgres"):
        raise InputError("server.database must be a URL such as postgresql://USER:PASSWORD@HOST/NAME.")

    async def knock() -> None:
        await (await asyncpg.connect(f"postgresql://{rest}", timeout=10)).close()

    try:
        asyncio.run(knock())
    except (OSError, ValueError, asyncpg.PostgresError) as error:
        raise ServiceError(f"Cannot open the database: {error}. Check server.database in the settings.") from None
    return f"postgresql+asyncpg://{rest}"
