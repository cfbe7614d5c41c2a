"""The dual of ε-support vector regression (cooldown paper, Eqs. 10 and 11), by Mehrotra's interior-point method."""

from collections.abc import Callable

import numpy as np

from ...errors import InputError
from ...physics.arrays import Array
from .markov_kernel import MarkovKernel

TOLERANCE = 1e-6  # K, on the mean complementarity over C; predictions are then within about 0.002 K of the optimum
MAX_ITERATIONS = 100
_DAMPING = 1e-11  # keeps the Newton system definite where the kernel is singular to rounding
_SIGNS = np.array([[1.0], [-1.0]])


def solve_dual(kernel: MarkovKernel, targets: Array, caps: Array, epsilon: float) -> tuple[Array, float]:
    """The coefficients λ⁺ − λ⁻ and the bias [K] that fit `targets` [K], with each sample's own C in `caps`.

    `slacks` holds (λ⁺, λ⁻) and (C − λ⁺, C − λ⁻), and `prices` their multipliers: both are (2, 2, sample).
    """
    bias = float(targets.mean())
    slacks = np.tile(caps / 2, (2, 2, 1))
    pull = _SIGNS * (bias - targets) + epsilon
    prices = np.maximum(np.stack([pull, -pull]), 0) + 0.1 * targets.std() + 1e-3

    for _ in range(MAX_ITERATIONS):
        coefficients = slacks[0, 0] - slacks[0, 1]
        gap = np.vdot(slacks, prices) / slacks.size
        if gap < TOLERANCE * np.abs(coefficients).mean() or gap < TOLERANCE**2 * caps.mean():
            return coefficients, bias
        pull = _SIGNS * (kernel.times(coefficients) + bias - targets) + epsilon
        newton_step = _linearise(kernel, slacks, prices, pull)

        slack_step, price_step, _ = newton_step(np.zeros((2, 1, 1)))
        length = _step_length(slacks, slack_step, prices, price_step)
        gap_ahead = np.vdot(slacks + length * slack_step, prices + length * price_step) / slacks.size
        slack_step, price_step, bias_step = newton_step(gap * (gap_ahead / gap) ** 3 - slack_step * price_step)

        length = 0.995 * _step_length(slacks, slack_step, prices, price_step)
        slacks += length * slack_step
        prices += length * price_step
        bias += length * bias_step
    raise InputError(f"The SVR did not converge in {MAX_ITERATIONS} iterations. Lower C or sigma.")


def _linearise(
    kernel: MarkovKernel, slacks: Array, prices: Array, pull: Array
) -> Callable[[Array], tuple[Array, Array, float]]:
    """Factorise Newton's equations once, for steps toward any target for the products slack × price."""
    stiffness = prices / slacks
    compliance = 1 / (stiffness[0] + stiffness[1] + _DAMPING)
    diagonal = 1 / (compliance[0] + compliance[1])
    solve = kernel.solver(diagonal)
    per_bias = solve(np.ones(len(diagonal)))
    imbalance = (slacks[0, 0] - slacks[0, 1]).sum()

    def newton_step(products: Array) -> tuple[Array, Array, float]:
        barrier = products / slacks
        free_step = (barrier[0] - barrier[1] - pull) * compliance
        right_side = diagonal * (free_step[0] - free_step[1])
        unbalanced = solve(right_side)
        bias_step = (unbalanced.sum() + imbalance) / per_bias.sum()  # Eq. 11: the coefficients sum to zero
        fit_step = right_side - diagonal * (unbalanced - bias_step * per_bias)
        rise = free_step - _SIGNS * fit_step * compliance
        slack_step = np.stack([rise, -rise])
        return slack_step, barrier - prices - stiffness * slack_step, float(bias_step)

    return newton_step


def _step_length(slacks: Array, slack_step: Array, prices: Array, price_step: Array) -> float:
    """The longest step, up to a whole one, that leaves every slack and price non-negative."""
    return float(-1 / min((slack_step / slacks).min(), (price_step / prices).min(), -1.0))
