"""The network's shortcut for training gives the values and gradients of a plain convolution with max pooling."""

import pytest
import torch
from torch import nn

from dtgrams.methods.classifiers.cnn import _max_over_time


@pytest.mark.parametrize("length", [4, 5, 300])
def test_pooling_from_the_best_windows_has_the_gradients_of_pooling_over_the_whole_text(length):
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(length)
        convolution = nn.Conv1d(8, 20, 4).double()
        embedded = torch.randn(length, 8, dtype=torch.float64, requires_grad=True)
    inputs = [embedded, convolution.weight, convolution.bias]
    plain = convolution(embedded.T).max(dim=1).values
    quick = _max_over_time(convolution, embedded)
    torch.testing.assert_close(quick, plain)
    gradients = [torch.autograd.grad(pooled.square().sum(), inputs) for pooled in (quick, plain)]
    torch.testing.assert_close(*gradients)
