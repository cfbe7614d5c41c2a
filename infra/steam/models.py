"""A trained ensemble's folder: weights without pickle, a card that describes them, and the ONNX export."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import xarray as xr
from pydantic import BaseModel

from ...errors import InputError
from ...learning.steam.ensemble import Ensemble
from ...learning.steam.recipes import Recipe
from ...learning.steam.scoring import Score
from ...learning.steam.surrogate import Scope, Surrogate
from ...physics.arrays import Array
from ...physics.steam.answers import Branch
from ...physics.steam.quantities import QUANTITIES
from ..files import checksum, load_versioned_json, replacing
from .calls import in_default_units, warn_of_slips

FORMAT_VERSION = 1
CARD, WEIGHTS, ONNX = "model.json", "weights.safetensors", "model.onnx"


class Origin(BaseModel):
    """Where the cases came from. The result's manifest adds their checksum and the libraries' versions."""

    source: str
    rows: int
    read: int  # fewer than `rows` where a large source was sampled
    discarded: dict[str, int]  # of the rows read, by reason
    notes: list[str]  # doubts about the columns


class Card(BaseModel):
    format_version: int = FORMAT_VERSION
    recipe_name: str
    recipe: Recipe
    members: int
    seed: int
    origin: Origin
    training_cases: int
    scope: Scope
    score: Score  # on held-out cases
    weights_checksum: str = ""


class LoadedEnsemble(Surrogate):
    def predict(self, *, branch: Branch = "high", boiling: str | None = None, **known: Any) -> xr.Dataset:
        """Like `hotleg.solve`, from the networks, for names in any spelling and values in any unit.

        It adds `<name>_spread` (one deviation) for each unknown, and the flags `extrapolated` and `soft`.
        """
        typed, values, _ = in_default_units(known, {})
        result = super().predict(branch=branch, boiling=boiling, **values)
        warn_of_slips(typed, values, result)
        return result


def load_ensemble(folder: str | PathLike[str]) -> LoadedEnsemble:
    """The networks that `hotleg sg train` left in `folder`. Their `predict` is called like `solve`."""
    card, weights = read_card(Path(folder)), Path(folder) / WEIGHTS
    if not weights.is_file() or checksum(weights) != card.weights_checksum:
        raise InputError(f"{weights} is missing or damaged. Copy the model's folder again, or retrain.")
    return LoadedEnsemble(Ensemble.from_arrays(read_arrays(weights)), card.scope)


def read_card(folder: Path) -> Card:
    file = folder / CARD
    if not file.is_file():
        raise InputError(f"{folder} holds no trained ensemble: it has no {CARD}. Give the --out of `hotleg sg train`.")
    return load_versioned_json(file, Card, FORMAT_VERSION)


def save_ensemble(folder: Path, ensemble: Ensemble, card: Card) -> None:
    from .onnx_export import as_onnx  # a second of imports that loading has no use for

    write_arrays(folder / WEIGHTS, ensemble.arrays())
    card = card.model_copy(update={"weights_checksum": checksum(folder / WEIGHTS)})
    units = {name: QUANTITIES[name].unit for name in card.scope.syllabus.columns}
    graph = as_onnx(ensemble, {"columns": json.dumps(units, ensure_ascii=False), "card": card.model_dump_json()})
    for name, content in {ONNX: graph, CARD: card.model_dump_json(indent=1).encode()}.items():
        with replacing(folder / name) as temporary:
            temporary.write_bytes(content)


def write_arrays(path: Path, arrays: dict[str, Array]) -> None:
    content = safetensors.numpy.save({name: np.ascontiguousarray(array) for name, array in arrays.items()})
    with replacing(path) as temporary:
        temporary.write_bytes(content)  # the library's own writer makes files that only their owner can read


def read_arrays(path: Path) -> dict[str, Array]:
    return safetensors.numpy.load_file(path)
