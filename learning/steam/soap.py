"""The SOAP optimiser (Vyas and others, 2024): Adam, run along the principal axes of each layer's gradients.

Fitting a smooth function to four digits is badly conditioned, and plain Adam crawls on it. PyTorch has no such method.
"""

from collections.abc import Iterable

import torch

_MOMENTUM, _MEMORY = 0.95, 0.99
_STEPS_BETWEEN_TURNS = 20


class Soap:
    """For parameters that are matrices. It is no `torch.optim.Optimizer`, as those take seconds to import."""

    def __init__(self, matrices: Iterable[torch.Tensor]) -> None:
        self.moments = {matrix: _Moments(matrix) for matrix in matrices}

    @torch.no_grad()
    def step(self, learning_rate: float, gradients: Iterable[torch.Tensor]) -> None:
        for (matrix, moments), gradient in zip(self.moments.items(), gradients, strict=True):
            matrix.sub_(moments.direction(gradient), alpha=learning_rate)


class _Moments:
    """One matrix's running averages. `mean` and `square` are held along the axes `left` and `right`."""

    def __init__(self, matrix: torch.Tensor) -> None:
        self.steps = 0
        self.mean, self.square = torch.zeros_like(matrix), torch.zeros_like(matrix)
        self.left, self.right = (torch.eye(size, device=matrix.device) for size in matrix.shape)
        self.left_gram, self.right_gram = torch.zeros_like(self.left), torch.zeros_like(self.right)

    def direction(self, gradient: torch.Tensor) -> torch.Tensor:
        self.steps += 1
        self.left_gram.addmm_(gradient, gradient.T, beta=_MEMORY, alpha=1 - _MEMORY)
        self.right_gram.addmm_(gradient.T, gradient, beta=_MEMORY, alpha=1 - _MEMORY)
        if self.steps % _STEPS_BETWEEN_TURNS == 0 or self.steps in (1, 2, 4, 8):  # the first axes are soon outdated
            self._turn()
        turned = self.left.T @ gradient @ self.right
        self.mean.lerp_(turned, 1 - _MOMENTUM)
        self.square.lerp_(turned * turned, 1 - _MEMORY)
        unbias: float = (1 - _MEMORY**self.steps) ** 0.5 / (1 - _MOMENTUM**self.steps)
        return self.left @ (unbias * self.mean / (self.square.sqrt() + 1e-12)) @ self.right.T

    def _turn(self) -> None:
        left, right = _principal_axes(self.left_gram), _principal_axes(self.right_gram)
        left_turn, right_turn = left.T @ self.left, self.right.T @ right
        self.mean = left_turn @ self.mean @ right_turn
        self.square = left_turn.square() @ self.square @ right_turn.square()
        self.left, self.right = left, right


def _principal_axes(gram: torch.Tensor) -> torch.Tensor:
    # The Gram matrices are often singular, and in single precision LAPACK may then fail to converge.
    axes: torch.Tensor = torch.linalg.eigh(gram.double()).eigenvectors
    return axes.float()
