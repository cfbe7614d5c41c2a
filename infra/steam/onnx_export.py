"""An ensemble as one ONNX graph, from physical values to physical values, for use without Python."""

import os
import warnings
from collections.abc import Mapping

import onnx

from ...learning.steam.ensemble import Ensemble

# ndonnx folds constants with ONNX Runtime where that is installed, and ONNX Runtime reports to its maker by default.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "onnxruntime is not installed")
    import ndonnx


def as_onnx(ensemble: Ensemble, metadata: Mapping[str, str]) -> bytes:
    """Trace `Ensemble.answer`. The graph has its inputs, and the fields of its `Answer` as outputs."""
    symbolic = Ensemble.from_arrays({name: ndonnx.asarray(array) for name, array in ensemble.arrays().items()})
    inputs = {
        "known": ndonnx.argument(shape=("case", len(ensemble.domain.low)), dtype=ndonnx.float64),
        "low_branch": ndonnx.argument(shape=("case",), dtype=ndonnx.bool),
    }
    model = ndonnx.build(inputs, symbolic.answer(**inputs)._asdict())
    onnx.helper.set_model_props(model, dict(metadata))
    return bytes(model.SerializeToString())
