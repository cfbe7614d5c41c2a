"""The cooldown paper's method: ε-support vector regression on the contact graph's diffusion kernel (Section 3)."""

from dataclasses import asdict, dataclass
from numbers import Real

import numpy as np
import xarray as xr
from scipy.interpolate import make_interp_spline
from threadpoolctl import threadpool_limits

from ...errors import InputError
from ...physics.arrays import Array, Integers, Mask
from ...physics.cooldown.contacts import complete_geometry
from .graph import diffusion_columns, graph_laplacian
from .markov_kernel import MarkovKernel, factor_size
from .svr_solver import solve_dual

MAX_SENSORS = 2_000
MAX_FACTOR_SIZE = 500_000_000  # about steps × sensors²: 4 GB


@dataclass(frozen=True)
class SVRParameters:
    """The paper's Table 2, by default for its 68 rods. The table has no units: these are the ones that reproduce it.

    Its θ₀ of 0.0095 is unexplained. A room's temperature gives the same fit on a hot rig, whose surroundings' samples
    all sit at their cap, and does not drag cool sensors toward absolute zero.
    """

    sigma: float = 2.1  # [-] how far the kernel diffuses along the graph
    tau: float = 2.1  # [s] how long it remembers
    C: float = 5e3  # [K] cap on each sample's coefficient
    epsilon: float = 1.1  # [K] errors smaller than this cost nothing
    l0: float = 0.625  # [-] weight of the edge from an outer body to the surroundings
    theta0: float = 296.0  # [K] the surroundings, where the series has none and no reading is colder
    step: float = 1.0  # [s] the sampling interval for which C is meant

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            may_be_zero = name in {"epsilon", "l0", "theta0"}
            if not (isinstance(value, Real) and 0 <= float(value) < np.inf and (value or may_be_zero)):
                limit = "of 0 or more" if may_be_zero else "above 0"
                raise InputError(f"The SVR's {name} is {value!r}. Give a number {limit}.")


SIXTY_EIGHT_RODS = SVRParameters()
SEVEN_RODS = SVRParameters(tau=0.1, C=2e3, epsilon=0.1)


def predict_svr(series: xr.Dataset, parameters: SVRParameters = SIXTY_EIGHT_RODS) -> Array:
    """Temperature [K] as (time, rod): as measured, and elsewhere from the SVR (Eq. 19)."""
    temperature = series["temperature"].values
    unmeasured = np.isnan(temperature)
    if not unmeasured.any():
        return temperature.astype(float)

    nodes, samples = training_set(series, parameters.theta0)
    laplacian = graph_laplacian(complete_geometry(series), parameters.l0)
    diffusion = diffusion_columns(laplacian, parameters.sigma, nodes)
    sources, bias = fit_svr(series["time"].values.astype(float), samples, diffusion[nodes], parameters)

    estimate = sources @ diffusion[:-1].T
    estimate += bias
    np.copyto(estimate, temperature, where=~unmeasured)
    return np.asarray(estimate)


def training_set(series: xr.Dataset, theta0: float) -> tuple[Integers, Array]:
    """The graph's nodes that have samples, the surroundings last, and those samples [K] (Eqs. 16 and 17)."""
    time, temperature = series["time"].values, series["temperature"].values
    sensors = np.flatnonzero(~np.isnan(temperature).all(axis=0))
    if len(sensors) > MAX_SENSORS:
        raise InputError(
            f"{len(sensors):,} bodies have readings, and the SVR takes at most {MAX_SENSORS:,}. "
            "Use the default method, or keep the readings of fewer bodies."
        )
    surroundings = np.fmin.reduce(temperature[:, sensors], axis=1, initial=theta0).astype(float)
    if "surroundings" in series.variables and (known := series["surroundings"].notnull().values).any():
        surroundings = np.interp(time, time[known], series["surroundings"].values[known])
    return np.append(sensors, series.sizes["rod"]), np.column_stack([temperature[:, sensors], surroundings])


def fit_svr(time: Array, samples: Array, spatial: Array, parameters: SVRParameters) -> tuple[Array, float]:
    """Fit `samples(time, node)` [K], given the diffusion kernel among those nodes.

    Returns `sources(time, node)` and the bias [K]. A body's estimate is the bias, plus the sources times its own
    entries of the diffusion kernel.
    """
    step_times, samples = _averaged_into_steps(time, samples, parameters.step)
    longest_lived = np.argsort(-_life_ends(samples), kind="stable")
    samples = samples[:, longest_lived]
    measured = ~np.isnan(samples)
    _check_memory(measured)

    kernel = MarkovKernel(spatial[np.ix_(longest_lived, longest_lived)], step_times, parameters.tau, measured)
    caps = np.repeat(parameters.C * sample_weights(step_times, parameters), measured.sum(axis=1))
    with threadpool_limits(1):  # the filter's products are too small for threads to pay
        coefficients, bias = solve_dual(kernel, samples[measured], caps, parameters.epsilon)

    sources = kernel.spread_in_time(coefficients)[:, np.argsort(longest_lived)]
    if len(step_times) < len(time):
        sources = make_interp_spline(step_times, sources, k=min(1, len(step_times) - 1))(time)
    return sources, bias


def sample_weights(time: Array, parameters: SVRParameters) -> Array:
    """What C is multiplied by at each time [-], so that the fit does not depend on the sampling.

    The kernel adds up the samples within about τ, so sparse ones must each pull harder. The weights are the row sums
    of the time kernel's inverse, relative to those at one sample a step.

    >>> sample_weights(np.array([0.0, 1.0, 2.0, 12.0, 22.0]), SIXTY_EIGHT_RODS).round(2)
    array([1.  , 1.  , 2.6 , 4.21, 2.6 ])
    """
    gaps = np.concatenate([[parameters.step], np.diff(time), [parameters.step]])
    shares = np.tanh(gaps / (2 * parameters.tau))
    return np.asarray((shares[:-1] + shares[1:]) / (2 * shares[0]))


def _life_ends(samples: Array) -> Integers:
    """For each node, the row after its last sample."""
    return np.asarray((~np.isnan(samples) * np.arange(1, len(samples) + 1)[:, None]).max(axis=0))


def _averaged_into_steps(time: Array, samples: Array, step: float) -> tuple[Array, Array]:
    """Frames that come faster than one a step, averaged into bins centred on whole steps."""
    bins = np.floor((time - time[0]) / step + 0.5 + 1e-6)
    _, firsts, frames = np.unique(bins, return_index=True, return_counts=True)
    if len(firsts) == len(time):
        return time, samples

    measured = ~np.isnan(samples)
    counts = np.add.reduceat(measured, firsts, dtype=np.int64)
    # A sensor that stops before a bin's middle frame would have missed that sample at the slower rate too.
    within_life = (firsts + frames // 2)[:, None] < _life_ends(samples)
    kept = (counts > 0) & (within_life | (counts == counts.sum(axis=0)))
    sums = np.add.reduceat(np.where(measured, samples, 0), firsts)
    return np.add.reduceat(time, firsts) / frames, np.where(kept, sums / np.maximum(counts, 1), np.nan)


def _check_memory(measured: Mask) -> None:
    steps, sensors = measured.shape[0], measured.shape[1] - 1
    if (size := factor_size(measured)) > MAX_FACTOR_SIZE:
        raise InputError(
            f"The SVR would need {size * 8e-9:.1f} GB for {steps:,} steps of {sensors:,} sensors, and its limit is "
            f"{MAX_FACTOR_SIZE * 8e-9:.0f} GB. Give it a longer `step` in seconds, or split the recording."
        )
