"""Steam generator and core cooldown calculations for reactor thermal engineers.

Each public name loads its libraries on first use, so importing the package is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from .errors import HotlegError, InputError

if TYPE_CHECKING:
    from .infra.cameras import read_video
    from .infra.steam.calls import reconcile, solve
    from .infra.steam.models import load_ensemble
    from .learning.cooldown.reconstruction import reconstruct
    from .physics.cooldown.extraction import extract

__version__ = "0.1.0"
__all__ = [
    "HotlegError",
    "InputError",
    "extract",
    "load_ensemble",
    "read_video",
    "reconcile",
    "reconstruct",
    "solve",
]

_HOMES = {
    "extract": ".physics.cooldown.extraction",
    "load_ensemble": ".infra.steam.models",
    "read_video": ".infra.cameras",
    "reconcile": ".infra.steam.calls",
    "reconstruct": ".learning.cooldown.reconstruction",
    "solve": ".infra.steam.calls",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
