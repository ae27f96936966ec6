"""The same layers on the CPU, by oneDNN's kernels in place of those that PyTorch would choose.

PyTorch steps through packed sequences one operation at a time. Its fused kernel is three times as fast, but takes only
padded ones. It gives the same states for them if each direction has its padding at its end.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from stanza.models.common.char_model import CharacterModel
from stanza.models.common.hlstm import HighwayLSTM
from stanza.models.tokenization.model import Tokenizer
from torch.nn import functional
from torch.nn.utils.rnn import PackedSequence

# Sequences run together while they are at least this share of the longest one's length.
_ALIKE = 0.6
# Narrower layers gain less than it costs to hand them over.
_WIDE = 64
_HAS_ONEDNN = torch.backends.mkldnn.is_available()

# oneDNN and its wrapper each keep 1,024 kernels, by shape. Batches seldom repeat one, and they cost memory.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "16")
os.environ.setdefault("LRU_CACHE_CAPACITY", "16")

States = tuple[torch.Tensor, torch.Tensor]


@contextmanager
def fused(*networks: Any) -> Iterator[None]:
    """For the length of a block, they run by `linear`, and by `run_padded` where nobody reads an LSTM's last states."""
    forwards: dict[torch.nn.Module, Callable] = {}
    for network in (each for each in networks if next(each.parameters()).is_cpu and _HAS_ONEDNN):
        forwards |= {layer: partial(run_padded, layer) for layer in _layers(network)}
        wide = (each for each in network.modules() if type(each) is torch.nn.Linear and each.out_features >= _WIDE)
        forwards |= {layer: partial(linear, weight=layer.weight, bias=layer.bias) for layer in wide}
    for layer, forward in forwards.items():
        layer.forward = forward
    try:
        yield
    finally:
        for layer in forwards:
            del layer.forward


def linear(inputs: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None) -> torch.Tensor:
    """PyTorch's usual library for this takes twice as long on AMD's processors."""
    if inputs.is_cpu and _HAS_ONEDNN:
        return functional.linear(inputs.to_mkldnn(), weight, bias).to_dense()
    return functional.linear(inputs, weight, bias)


def _layers(network: Any) -> Iterator[torch.nn.LSTM]:
    parts = [getattr(network, name, None) for name in ("rnn", "rnn2")] if isinstance(network, Tokenizer) else []
    for module in network.modules():
        if isinstance(module, HighwayLSTM) or (isinstance(module, CharacterModel) and module.attn):
            parts += module.modules()
    for part in parts:
        if isinstance(part, torch.nn.LSTM) and part.num_layers == 1:
            yield part


def run_padded(
    lstm: torch.nn.LSTM, packed: PackedSequence, first: States | None = None
) -> tuple[PackedSequence, States]:
    """The outputs of an LSTM of one layer, and its first states in place of its last."""
    sizes, hidden, directions = packed.batch_sizes, lstm.hidden_size, lstm.all_weights
    first = first or (torch.zeros(len(directions), int(sizes[0]), hidden),) * 2
    starts, lengths = sizes.cumsum(0) - sizes, (sizes > torch.arange(int(sizes[0]))[:, None]).sum(dim=1)
    # The last row takes the outputs at padding.
    outputs = torch.empty(len(directions), len(packed.data) + 1, hidden)
    done = 0
    while done < len(lengths):
        longest = int(lengths[done])
        rows = torch.arange(done, done := int(sizes[int(_ALIKE * (longest - 1))]))
        steps = torch.arange(longest)[:, None]
        for direction, weights in enumerate(directions):
            times = (lengths[rows] - 1 - steps).clamp(min=0) if direction else steps.minimum(lengths[rows] - 1)
            places = (starts[times] + rows).flatten()
            inputs = packed.data.index_select(0, places).view(longest, len(rows), -1)
            states = [each[direction, rows][None] for each in first]
            found = torch.lstm(inputs, states, weights, lstm.bias, 1, 0.0, False, False, False)[0]
            places = places.masked_fill((steps >= lengths[rows]).flatten(), len(packed.data))
            outputs[direction].index_copy_(0, places, found.flatten(0, 1))
    return packed._replace(data=torch.cat(list(outputs[:, :-1]), dim=1)), first
