"""A thermal network whose every coefficient is uncertain, integrated together with its derivatives.

Temperatures are over the hottest reading, and times over the cooldown's own time constant. Each node obeys

    capacity · uᵃ · du/dt = decay heat − Σ conductance · (f(u) − f(u of the link's other end)),

where f is u⁴ on a radiating link, and on a conducting one the Kirchhoff transform of a conductivity uᵇ.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from ...physics.arrays import Array, Integers, Mask

NEWTON_STEPS = 2
COLDEST = 1e-2  # a trial that strays below this is wrong anyway, and must only stay finite


@dataclass(frozen=True)
class Uncertain:
    """Values that are linear in the network's parameters, each of which is standard normal before any reading."""

    typical: Array
    slopes: csr_array

    @cached_property
    def dense_slopes(self) -> Array:
        return self.slopes.toarray()

    def __call__(self, parameters: Array) -> Array:
        return np.asarray(self.typical + self.slopes @ parameters)


@dataclass(frozen=True)
class Network:
    """Nodes are the bodies and then the wall's patches. A link whose second end is -1 leads to the surroundings."""

    bodies: int
    links: Integers
    radiates: Mask
    log_conductance: Uncertain
    log_capacity: Uncertain
    start: Uncertain
    lasting_heat: Uncertain
    fading_heat: Uncertain
    gain: Uncertain  # of each body's thermometer
    materials: Uncertain  # the exponents a and b, and the temperature of the surroundings
    families: Integers  # parameters of one family, such as all the contacts, share a spread; 0 is no family

    @cached_property
    def incidence(self) -> csr_array:
        """(node, link): 1 where the link's flow leaves the node, and -1 where it arrives."""
        count, nodes = len(self.links), len(self.start.typical)
        entries = np.tile([1.0, -1.0], count), (self.links.ravel() % (nodes + 1), np.repeat(np.arange(count), 2))
        return csr_array(entries, shape=(nodes + 1, count))[:nodes]

    def integrate(self, parameters: Array, time: Array) -> Array:
        """Temperatures (time, node), by the second-order backward difference formula, which stiffness cannot upset."""
        balance = _Balance(self, parameters)
        history = np.empty((len(time), len(self.start.typical)))
        history[0] = self.start(parameters).clip(min=COLDEST)
        for now in range(1, len(time)):
            step, last, earlier, ratio = _backward_weights(time, now)
            before = max(now - 2, 0)
            known = last * history[now - 1] + earlier * history[before]
            state = history[now - 1] * (history[now - 1] / history[before]) ** ratio
            for _ in range(NEWTON_STEPS):
                excess, slope = balance.linearise(state, (state - known) / step, time[now], step)
                state = (state - np.linalg.solve(slope, excess)).clip(COLDEST, 1 / COLDEST)
            history[now] = state
        return history

    def read(self, parameters: Array, history: Array) -> Array:
        """What the bodies' thermometers would show, as (time, body)."""
        return np.asarray(history[:, : self.bodies] * self.gain(parameters))

    def differentiate(self, parameters: Array, time: Array, history: Array) -> Array:
        """Derivatives (time, body, parameter) of what `read` gives."""
        balance = _Balance(self, parameters)
        derivatives = np.empty((*history.shape, len(parameters)))
        derivatives[0] = self.start.dense_slopes
        for now in range(1, len(time)):
            step, last, earlier, _ = _backward_weights(time, now)
            before, state = max(now - 2, 0), history[now]
            rate = (state - last * history[now - 1] - earlier * history[before]) / step
            _, slope = balance.linearise(state, rate, time[now], step)
            inertia = (balance.capacity(state) / step)[:, None]
            carried = inertia * (last * derivatives[now - 1] + earlier * derivatives[before])
            derivatives[now] = np.linalg.inv(slope) @ (carried - balance.by_parameters(state, rate, time[now]))
        by_gain = history[:, : self.bodies, None] * self.gain.dense_slopes
        return np.asarray(by_gain + derivatives[:, : self.bodies] * self.gain(parameters)[:, None])


class _Balance:
    """The heat that each node stores and passes on beyond what it makes, which a solution keeps at zero."""

    def __init__(self, network: Network, parameters: Array) -> None:
        self.network = network
        self.conductance = np.exp(network.log_conductance(parameters))
        self.base_capacity = np.exp(network.log_capacity(parameters))
        self.lasting_heat, self.fading_heat = network.lasting_heat(parameters), network.fading_heat(parameters)
        self.capacity_exponent, conduction_exponent, surroundings = network.materials(parameters)
        self.surroundings = max(surroundings, COLDEST)
        self.powers = np.where(network.radiates, 4.0, 1 + conduction_exponent)[:, None]
        size = len(self.base_capacity) + 1
        first, second = network.links.T % size
        self.cells = np.concatenate([row * size + column for row in (first, second) for column in (first, second)])

    def capacity(self, state: Array) -> Array:
        return np.asarray(self.base_capacity * state**self.capacity_exponent)

    def _ends(self, state: Array) -> tuple[Array, Array]:
        """Temperature at both ends of each link, and conductance times f there."""
        ends = np.append(state, self.surroundings)[self.network.links]
        return ends, self.conductance[:, None] * ends**self.powers

    def linearise(self, state: Array, rate: Array, time: float, step: float) -> tuple[Array, Array]:
        """The excess, and its derivative by the state, on which the rate depends as 1 / step."""
        ends, potentials = self._ends(state)
        capacity, size = self.capacity(state), len(state) + 1
        made = self.lasting_heat + self.fading_heat * _fading(time)
        excess = capacity * rate + self.network.incidence @ (potentials[:, 0] - potentials[:, 1]) - made
        first, second = (self.powers * potentials / ends).T
        slope = np.bincount(self.cells, np.concatenate([first, -second, -first, second]), size * size).astype(float)
        slope[: -1 : size + 1] += capacity * (1 / step + self.capacity_exponent * rate / state)
        return excess, slope.reshape(size, size)[:-1, :-1]

    def by_parameters(self, state: Array, rate: Array, time: float) -> Array:
        """The derivative of the excess by the parameters."""
        network, (ends, potentials) = self.network, self._ends(state)
        incidence, stored = network.incidence, self.capacity(state) * rate
        flows = incidence.copy()
        flows.data *= (potentials[:, 0] - potentials[:, 1])[incidence.indices]
        by_exponent = ~network.radiates * ((potentials * np.log(ends)) @ [1, -1])
        by_surroundings = (network.links[:, 1] < 0) * -(self.powers * potentials / ends)[:, 1]
        by_materials = np.column_stack([stored * np.log(state), incidence @ by_exponent, incidence @ by_surroundings])
        return np.asarray(
            (flows @ network.log_conductance.slopes).toarray()
            + stored[:, None] * network.log_capacity.dense_slopes
            - network.lasting_heat.dense_slopes
            - _fading(time) * network.fading_heat.dense_slopes
            + by_materials @ network.materials.dense_slopes
        )


def _fading(time: float) -> float:
    """The shape of the decay heat's early fall."""
    return float((1 + 30 * time) ** -0.5)


def _backward_weights(time: Array, now: int) -> tuple[float, float, float, float]:
    """Rate = (u − last · u₋₁ − earlier · u₋₂) / step; and this interval over the one before. The first is Euler's."""
    interval = time[now] - time[now - 1]
    ratio = interval / (time[now - 1] - time[now - 2]) if now > 1 else 0.0
    spread = 1 + 2 * ratio
    return interval * (1 + ratio) / spread, (1 + ratio) ** 2 / spread, -(ratio**2) / spread, ratio
