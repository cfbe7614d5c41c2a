"""The feedforward network, written once: PyTorch trains it, NumPy runs it, and ndonnx traces it into ONNX."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from ...physics.arrays import Array

Tensor: TypeAlias = Any  # an array of any of the three libraries


def forward(layers: Sequence[Tensor], features: Tensor, activation: Callable[[Tensor], Tensor]) -> Tensor:
    """Outputs (row, output), or (member, row, output) from layers that are stacked by member.

    A layer is a matrix (input, output) whose last row is the bias.
    """
    signal = features
    for depth, layer in enumerate(layers):
        signal = (activation(signal) if depth else signal) @ layer[..., :-1, :] + layer[..., -1:, :]
    return signal


def new_layers(widths: Sequence[int], rng: np.random.Generator) -> list[Array]:
    """Random layers, but for a last one of zeros: an untrained network corrects nothing."""
    layers = [rng.uniform(-1, 1, (inputs + 1, outputs)) / np.sqrt(inputs) for inputs, outputs in pairwise(widths)]
    layers[-1][:] = 0
    return [layer.astype(np.float32) for layer in layers]


def tanh(signal: Tensor) -> Tensor:
    return signal.__array_namespace__().tanh(signal)


def silu(signal: Tensor) -> Tensor:
    """The signal times its logistic function, in a form that cannot overflow."""
    half = signal * 0.5
    return half * (tanh(half) + 1)
