"""Training one member, with PyTorch."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise

import numpy as np
import torch
from torch.nn import functional

from ...physics.arrays import Array, Mask
from ...physics.steam.quantities import NAMES
from .encoding import Encoding
from .masking import Rows
from .network import forward, new_layers
from .recipes import Recipe
from .soap import Soap

Draw = Callable[[int, np.random.Generator], Rows]
Descent = Callable[[float, Sequence[torch.Tensor]], None]  # one step, from a learning rate and the gradients

_SOFT_OVERSAMPLING = 2
_ODDS_COST = 0.03  # of telling the branches apart, beside the corrections' errors
_STEPS_PER_DRAW = 8
_WORK_THAT_REPAYS_A_GPU = 1e11  # weights times rows: some 20 s on a core, well over the time to start CUDA


def train_member(recipe: Recipe, encoding: Encoding, masks: Mask, draw: Draw, seed: Sequence[int]) -> list[Array]:
    """One network's layers. On one kind of processor, the same arguments give the same weights."""
    rng = np.random.default_rng(seed)
    columns = masks.shape[1]
    ends = (columns, 3) if recipe.follows_paper else (columns + len(NAMES), 2 * len(NAMES) + 1)
    widths = (ends[0], *recipe.hidden, ends[1])
    device = best_device(sum(a * b for a, b in pairwise(widths)) * recipe.batch * recipe.steps)
    layers = [torch.tensor(layer, device=device, requires_grad=True) for layer in new_layers(widths, rng)]
    descend: Descent
    activation: Callable[[torch.Tensor], torch.Tensor]
    loss: Callable[[torch.Tensor, torch.Tensor], torch.Tensor]
    if recipe.follows_paper:
        descend, loss = adam(layers), functional.mse_loss
        activation = partial(_tanh_with_dropout, dropout=recipe.dropout, rng=rng)
    else:
        descend, loss, activation = Soap(layers).step, _branch_loss, functional.silu

    batches = _batches(recipe, encoding, masks, lambda count: draw(count, rng), device)
    for step, (features, targets) in enumerate(batches):
        gradients = torch.autograd.grad(loss(forward(layers, features, activation), targets), layers)
        descend(recipe.learning_rate * _warm_hold_and_decay(step, recipe.steps), gradients)
    return [layer.detach().cpu().numpy() for layer in layers]


def draw_masked(cases: Array, soft: Mask, count: int, rng: np.random.Generator) -> Rows:
    """Random cases, each with a random triple hidden. Soft triples, which are harder, come up more often."""
    odds = np.where(soft, _SOFT_OVERSAMPLING, 1)
    return Rows(cases[rng.integers(len(cases), size=count)], rng.choice(len(soft), count, p=odds / odds.sum()))


def draw_rows(rows: Rows, count: int, rng: np.random.Generator) -> Rows:
    return rows[rng.integers(len(rows), size=count)]


def best_device(work: float) -> torch.device:
    return torch.device("cuda" if work >= _WORK_THAT_REPAYS_A_GPU and torch.cuda.is_available() else "cpu")


def _batches(
    recipe: Recipe, encoding: Encoding, masks: Mask, draw: Callable[[int], Rows], device: torch.device
) -> Iterator[tuple[torch.Tensor, ...]]:
    for done in range(0, recipe.steps, _STEPS_PER_DRAW):
        rows = draw(min(_STEPS_PER_DRAW, recipe.steps - done) * recipe.batch)
        arrays = encoding.features(rows.masked(masks), rows.triple), encoding.targets(rows)
        tensors = [torch.tensor(array, dtype=torch.float32, device=device) for array in arrays]
        yield from zip(*(tensor.split(recipe.batch) for tensor in tensors), strict=True)


def adam(layers: list[torch.Tensor]) -> Descent:
    optimiser = torch.optim.Adam(layers, fused=True)

    def descend(learning_rate: float, gradients: Sequence[torch.Tensor]) -> None:
        optimiser.param_groups[0]["lr"] = learning_rate
        for layer, gradient in zip(layers, gradients, strict=True):
            layer.grad = gradient
        optimiser.step()

    return descend


def _warm_hold_and_decay(step: int, steps: int) -> float:
    return min((step + 1) / 20, 1, (1 - step / steps) / 0.8)


def _tanh_with_dropout(signal: torch.Tensor, dropout: float, rng: np.random.Generator) -> torch.Tensor:
    """Draws from the member's own generator, where PyTorch's dropout would share one with the whole process."""
    kept = rng.random(signal.shape, dtype=np.float32) >= dropout
    return signal.tanh() * torch.from_numpy(kept / np.float32(1 - dropout)).to(signal.device)


def _branch_loss(outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """A case teaches only the outputs of its own branch, so that two solutions are never averaged into none."""
    wanted, cost, is_low = targets.unbind(dim=1)
    high, low, odds = outputs.split(len(NAMES), dim=1)
    error = (cost * (torch.lerp(high, low, is_low) - wanted).abs()).sum(dim=1).mean()
    return error + _ODDS_COST * functional.binary_cross_entropy_with_logits(odds[:, 0], is_low[:, 0])
