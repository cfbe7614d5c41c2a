import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from hotleg.learning.steam.ensemble import screened_mean
from hotleg.learning.steam.network import forward, silu
from hotleg.learning.steam.soap import Soap
from hotleg.learning.steam.training import adam, best_device


def test_the_forward_pass_is_pytorchs_own():
    torch.manual_seed(0)
    first, last = torch.nn.Linear(4, 8), torch.nn.Linear(8, 2)
    features = 30 * torch.randn(50, 4)
    layers = [torch.vstack([layer.weight.T, layer.bias]).detach().numpy() for layer in (first, last)]
    expected = last(torch.nn.functional.silu(first(features))).detach().numpy()
    assert forward(layers, features.numpy(), silu) == pytest.approx(expected, abs=1e-4)


@given(seed=st.integers(0, 2**32), members=st.integers(3, 10))
def test_screening_follows_the_papers_three_steps(seed, members):
    values = np.random.default_rng(seed).standard_cauchy((members, 5))
    expected = [np.delete(column, np.abs(column - column.mean()).argmax()).mean() for column in values.T]
    assert screened_mean(values, members) == pytest.approx(expected)


def test_soap_beats_adam_on_a_badly_conditioned_fit():
    torch.manual_seed(0)
    mixing = torch.linalg.qr(torch.randn(8, 8)).Q * torch.logspace(-2, 0, 8)[:, None]
    features = torch.randn(200, 8) @ mixing
    targets = features @ torch.randn(8, 3)

    def final_loss(descent_for):
        weights = torch.zeros(8, 3, requires_grad=True)
        descend = descent_for([weights])
        for _ in range(200):
            loss = (features @ weights - targets).square().mean()
            descend(0.05, torch.autograd.grad(loss, weights))
        return loss.item()

    assert final_loss(lambda layers: Soap(layers).step) < final_loss(adam) / 10


def test_a_gpu_is_chosen_only_for_work_that_repays_it(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert [best_device(work).type for work in (1e9, 1e12)] == ["cpu", "cuda"]
