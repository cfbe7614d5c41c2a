"""Where to compute and where to report: one TOML file, with overrides such as `HOTLEG_CLUSTER__KIND=slurm`."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    model_validator,
)
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict, SettingsError

from ..errors import InputError
from .files import read_toml, validating

LOOPBACK = "127.0.0.1"
PRIVATE_HTTP = f"{LOOPBACK}:0"  # Dask serves HTTP even with its dashboard off, and by default on every interface

JobQueue = Literal["slurm", "pbs", "sge", "lsf", "htcondor", "oar", "moab"]
Location = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


def home() -> Path:
    """The folder for the settings, the server's password and job logs."""
    return Path(os.environ.get("HOTLEG_HOME", "~/.hotleg")).expanduser().absolute()


class ClusterSettings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    kind: Literal["local", "scheduler"] | JobQueue = "local"
    workers: PositiveInt | None = None  # the most to use; by default this machine's cores, or 8 on a job queue
    wait_minutes: PositiveFloat = 60  # how long work may wait without any worker
    address: str | None = None  # of an existing scheduler

    # Job queues.
    interface: str | None = None  # the network between nodes, such as ib0; without it, loopback
    cores: PositiveInt = 1  # workers in each job
    memory: str = "4GB"  # of each job
    walltime: str = "01:00:00"
    queue: str | None = None
    account: str | None = None
    tls: bool = True
    options: dict[str, Any] = {}  # passed on to dask-jobqueue

    @model_validator(mode="after")
    def _address_goes_with_scheduler(self) -> Self:
        if (self.kind == "scheduler") != (self.address is not None):
            raise ValueError('kind = "scheduler" and an address go together; give both or neither')
        return self


class ServerSettings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    url: str | None = Field(None, pattern="^https?://")  # as commands and browsers reach it
    password_file: Location = Field(default_factory=lambda: home() / "password")

    # For `hotleg server` itself.
    host: str = LOOPBACK
    port: int = Field(4200, ge=1, le=65535)
    database: SecretStr | None = None  # a PostgreSQL URL; without it, SQLite


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HOTLEG_", env_nested_delimiter="__", extra="forbid")

    cluster: ClusterSettings = ClusterSettings()
    server: ServerSettings = Field(default_factory=lambda: ServerSettings.model_validate({}))

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings  # the environment wins over the file


def load_settings() -> Settings:
    """Read the file that `HOTLEG_SETTINGS` names, or else `settings.toml` in hotleg's home, if there is one."""
    named = os.environ.get("HOTLEG_SETTINGS")
    path = Path(named) if named else home() / "settings.toml"
    in_use = path.stat().st_size > 0 if path.is_file() else bool(named)
    with validating(f"{path} or a HOTLEG_ variable"):
        try:
            return Settings(**(read_toml(path) if in_use else {}))
        except SettingsError as error:
            raise InputError(f"A HOTLEG_ variable cannot be read: {error}") from None
