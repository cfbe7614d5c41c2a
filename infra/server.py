"""The Prefect server that a flow reports to: the team's, or else one embedded for the length of the run."""

import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from subprocess import PIPE, Popen
from tempfile import TemporaryFile
from typing import IO, Any, ClassVar

import httpx

from ..errors import ServiceError
from .dashboard import read_password, running_dashboard, server_environment
from .prefect_defaults import apply_defaults
from .settings import LOOPBACK, ServerSettings

START_SECONDS = 600  # the first start builds a database, perhaps on a busy machine


@dataclass
class Server:
    api: str
    password: str | None = field(repr=False)
    retries: ClassVar[int] = 5  # with doubling pauses, they outlast a restart of about a minute

    def check(self) -> None:
        """Refuse a server that is absent, or that does not take this password."""
        try:
            answer = self._ask(timeout=30)
        except httpx.HTTPError as error:
            raise ServiceError(
                f"No server answers at {self.api} ({error}). Start `hotleg server`, or correct server.url."
            ) from None
        if answer.status_code == httpx.codes.UNAUTHORIZED:
            raise ServiceError(f"{self.api} refuses the password. Copy the server's to server.password_file.")

    @contextmanager
    def in_use(self) -> Iterator[None]:
        from prefect import settings
        from prefect.events.worker import EventsWorker
        from prefect.logging.handlers import APILogWorker

        self._wait()
        chosen: dict[Any, Any] = {
            settings.PREFECT_API_URL: self.api,
            settings.PREFECT_API_AUTH_STRING: self.password,
            settings.PREFECT_CLIENT_MAX_RETRIES: self.retries,
        }
        with settings.temporary_settings(chosen):
            try:
                yield
            except (httpx.TransportError, RuntimeError) as error:
                # Prefect reports an unreachable server as a RuntimeError that the transport's error caused.
                if not isinstance(error.__cause__ if isinstance(error, RuntimeError) else error, httpx.TransportError):
                    raise
                raise ServiceError(f"The server at {self.api} stopped answering. The same command resumes.") from None
            finally:
                # Logs and the states of steps travel in the background, and must arrive while the server is up.
                EventsWorker.drain_all(timeout=5)
                APILogWorker.drain_all(timeout=5)

    def _wait(self) -> None:
        self.check()

    def _ask(self, timeout: float) -> httpx.Response:
        user, _, secret = (self.password or "").partition(":")
        return httpx.get(f"{self.api}/version", auth=(user, secret) if self.password else None, timeout=timeout)


@dataclass
class _Embedded(Server):
    log: IO[bytes]
    has_answered: bool = False
    retries: ClassVar[int] = 1  # once dead, it does not come back

    def check(self) -> None:
        """It has only just been launched, so there is nothing to learn yet."""

    def _wait(self) -> None:
        try:
            self._ask(START_SECONDS).raise_for_status()  # its socket holds the request until it is ready
        except httpx.HTTPError:
            self.log.seek(0)
            last_words = self.log.read().decode(errors="replace").strip()[-500:]
            raise ServiceError(f"The embedded Prefect server did not start. It said: {last_words}") from None
        self.has_answered = True


def team_server(settings: ServerSettings) -> Server | None:
    """The one in the settings, else one named by `PREFECT_API_URL`, else this user's own `hotleg server`.

    A Prefect profile does not count: it may point at Prefect Cloud, and nothing is sent outside unasked.
    """
    if not settings.url and (api := os.environ.get("PREFECT_API_URL")):
        return Server(api.rstrip("/"), os.environ.get("PREFECT_API_AUTH_STRING"))
    if url := settings.url or running_dashboard():
        return Server(f"{url.rstrip('/').removesuffix('/api')}/api", read_password(settings.password_file))
    return None


@contextmanager
def embedded_server() -> Iterator[Server]:
    """Launch a private server, and yield at once so that other things can start meanwhile."""
    apply_defaults()
    password = f"hotleg:{secrets.token_urlsafe()}"
    environment = os.environ | server_environment(password, origin=f"http://{LOOPBACK}")
    environment |= {"PREFECT_SERVER_UI_ENABLED": "false", "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": "false"}
    command = [sys.executable, "-P", "-m", f"{__package__}.server_process", LOOPBACK]
    with (
        TemporaryFile() as log,
        # In its own session it misses a Ctrl-C, and can still record how the run ended.
        Popen(command, env=environment, stdin=PIPE, stdout=PIPE, stderr=log, start_new_session=True) as child,
    ):
        assert child.stdout
        server = _Embedded(f"http://{LOOPBACK}:{int(child.stdout.readline() or 0)}/api", password, log)
        try:
            yield server
        finally:
            if not server.has_answered:  # so it has nothing to record
                child.kill()
