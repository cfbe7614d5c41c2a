"""The default ensemble, trained by the command line on a 65,536-case scan, and asked about fresh random cases."""

import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import hotleg
from hotleg.physics.steam.closure import FIRM, SOFT, TRIPLES
from hotleg.physics.steam.quantities import NAMES

from .harness import Figure, measure
from .solver import table_2_cases


def run(scale: float = 1.0) -> Iterator[Figure]:
    with TemporaryDirectory() as folder:
        scan, model = Path(folder) / "scan.zarr", Path(folder) / "model"
        measure("sg", "scan", "--cases", int(65_536 * scale), "--out", scan)
        seconds, _ = measure("sg", "train", scan, "--out", model)
        yield Figure("Training ten members, the whole command", seconds / 60, "min", at_most=10)
        yield from accuracy(model, cases=max(500, int(4000 * scale)))


def accuracy(model: Path, cases: int) -> Iterator[Figure]:
    """Through the public call, with the eight knowns alone. A refusal gives NaN, and so misses the targets."""
    solved, networks = hotleg.solve(**table_2_cases(cases)), hotleg.load_ensemble(model)
    truth = {name: solved[name].values[solved.status.values == 0] for name in NAMES}
    errors, covered, flagged = {}, {}, []
    start = time.process_time()
    for triple in TRIPLES:
        answer = networks.predict(**{name: truth[name] for name in NAMES if name not in triple})
        misses = {name: np.abs(answer[name].values - truth[name]) for name in triple}
        errors[triple] = 100 * np.mean([misses[name] / truth[name] for name in triple])
        covered[triple] = 100 * np.mean([misses[name] <= 1.96 * answer[f"{name}_spread"].values for name in triple])
        flagged.append(answer["extrapolated"].values)
    seconds = time.process_time() - start

    yield Figure("Mean relative error, 70 firm triples", np.mean([errors[each] for each in FIRM]), "%", at_most=0.1)
    yield Figure("Mean relative error, 19 soft triples", np.mean([errors[each] for each in SOFT]), "%")
    yield Figure("Mean relative error, all 89", np.mean([*errors.values()]), "%", at_most=1)
    yield Figure("Truth within 1.96 spreads, firm", np.mean([covered[each] for each in FIRM]), "%", 90, 99)
    yield Figure("Truth within 1.96 spreads, soft", np.mean([covered[each] for each in SOFT]), "%")
    yield Figure("Flagged as extrapolated, though in range", 100 * np.mean(flagged), "%")
    yield Figure("Prediction, in CPU time", 1e6 * seconds / np.size(flagged), "µs/case")
