"""Run the LSTMs and linear layers of Stanza's networks with oneDNN's CPU kernels, in place of PyTorch's usual ones.

oneDNN (`mkldnn` in PyTorch) is a library of fast routines for neural networks. The weights and the formulas are the
same, so the results differ only by rounding.

Stanza gives its LSTMs packed sequences, which PyTorch steps through one operation at a time. PyTorch's fused oneDNN
kernel is three times as fast, but takes only padded sequences. Padding cannot affect the outputs that come before it.
So each direction of an LSTM is run separately, with the padding at the end of what it reads, and gives the same output.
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

# To limit padding, a sequence is run with a longer one only if it has at least this share of that one's length.
_MIN_LENGTH_SHARE = 0.6
# A linear layer with fewer outputs gains less time than it takes to convert its input for oneDNN.
_MIN_LINEAR_OUTPUTS = 64
# oneDNN lays a weight out for about this many rows of input, and the layout serves other numbers too.
_USUAL_ROWS = 128
_HAS_ONEDNN = torch.backends.mkldnn.is_available()

# oneDNN and PyTorch's wrapper for it each cache 1,024 kernels by the shape of their input. Batches seldom repeat a
# shape, and the cached kernels take memory, so both caches are made small.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "16")
os.environ.setdefault("LRU_CACHE_CAPACITY", "16")

# An LSTM's hidden state and cell state, each of shape [directions, sequences, hidden].
LstmStates = tuple[torch.Tensor, torch.Tensor]


@contextmanager
def using_fast_kernels(*networks: Any) -> Iterator[None]:
    """Within the block, run the networks' suitable layers with `fast_linear` and `fast_lstm`.

    This does nothing to a network on a GPU, or if PyTorch was built without oneDNN.
    """
    fast_forwards: dict[torch.nn.Module, Callable] = {}
    for network in networks:
        if not _HAS_ONEDNN or not next(network.parameters()).is_cpu:
            continue
        for lstm in _replaceable_lstms(network):
            fast_forwards[lstm] = partial(fast_lstm, lstm)
        for layer in network.modules():
            if type(layer) is torch.nn.Linear and layer.out_features >= _MIN_LINEAR_OUTPUTS:
                fast_forwards[layer] = partial(fast_linear, weight=layer.weight, bias=layer.bias)
    # An attribute of the instance hides the method of its class, until the attribute is deleted.
    for layer, forward in fast_forwards.items():
        layer.forward = forward
    try:
        yield
    finally:
        for layer in fast_forwards:
            del layer.forward


def fast_linear(inputs: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None) -> torch.Tensor:
    """Return `functional.linear`, computed by oneDNN. PyTorch's usual library takes twice as long on AMD's CPUs.

    The shapes are [..., in] for `inputs`, [out, in] for `weight`, [out] for `bias`, and [..., out] for the result.
    """
    if inputs.is_cpu and _HAS_ONEDNN:
        return functional.linear(inputs.to_mkldnn(), weight, bias).to_dense()
    return functional.linear(inputs, weight, bias)


def repeated_linear(weight: torch.Tensor) -> Callable[[torch.Tensor], torch.Tensor]:
    """Return `fast_linear` with this weight, for many calls on few rows. The weight is converted only once."""
    if not _HAS_ONEDNN:
        return partial(functional.linear, weight=weight)
    # These are the operators that `torch.compile` uses for a linear layer with constant weights.
    converted = torch.ops.mkldnn._reorder_linear_weight(weight, _USUAL_ROWS)
    return lambda inputs: torch.ops.mkldnn._linear_pointwise(inputs, converted, None, "none", [], "")


def fast_lstm(
    lstm: torch.nn.LSTM, packed: PackedSequence, initial_states: LstmStates | None = None
) -> tuple[PackedSequence, LstmStates]:
    """Return the outputs of a one-layer LSTM, as `lstm(packed, initial_states)` does, but computed on padded batches.

    The final states are not computed, and the initial states are returned in their place.

    `packed.data` has the shape [elements, input]. It holds step 0 of all sequences, then step 1 of those that have one,
    and so on, with the longest sequence first. The output's data has the shape [elements, directions * hidden].
    """
    sequences_at_step = packed.batch_sizes  # [steps]
    sequence_count = int(sequences_at_step[0])
    direction_count = len(lstm.all_weights)
    if initial_states is None:
        zeros = torch.zeros(direction_count, sequence_count, lstm.hidden_size)
        initial_states = (zeros, zeros)
    first_row_of_step = sequences_at_step.cumsum(0) - sequences_at_step  # [steps]
    lengths = (sequences_at_step > torch.arange(sequence_count)[:, None]).sum(dim=1)  # [sequences]

    # One spare row at the end takes the outputs at padding, and is then dropped.
    spare_row = len(packed.data)
    outputs = torch.empty(direction_count, spare_row + 1, lstm.hidden_size)
    for group in _group_by_length(lengths, sequences_at_step):
        group_lengths = lengths[group]  # [group]
        steps = torch.arange(int(group_lengths[0]))[:, None]  # [steps, 1]
        is_padding = (steps >= group_lengths).flatten()  # [steps * group]
        for direction, weights in enumerate(lstm.all_weights):
            positions = _positions_read(steps, group_lengths, backwards=direction == 1)
            rows = (first_row_of_step[positions] + group).flatten()  # [steps * group]
            inputs = packed.data.index_select(0, rows).view(len(steps), len(group), -1)
            states = [state[direction, group][None] for state in initial_states]  # each [1, group, hidden]
            group_outputs = _run_one_direction(inputs, states, weights, lstm.bias)  # [steps, group, hidden]
            outputs[direction].index_copy_(0, rows.masked_fill(is_padding, spare_row), group_outputs.flatten(0, 1))
    return packed._replace(data=torch.cat(list(outputs[:, :spare_row]), dim=1)), initial_states


def _replaceable_lstms(network: Any) -> list[torch.nn.LSTM]:
    """Return the LSTMs that `fast_lstm` can stand in for: those of one layer whose final states Stanza never reads."""
    candidates = []
    if isinstance(network, Tokenizer):
        candidates += [getattr(network, "rnn", None), getattr(network, "rnn2", None)]
    for module in network.modules():
        # A character model without attention uses its final states as the word's vector, so it is left out.
        if isinstance(module, HighwayLSTM) or (isinstance(module, CharacterModel) and module.attn):
            candidates += module.modules()
    return [module for module in candidates if isinstance(module, torch.nn.LSTM) and module.num_layers == 1]


def _group_by_length(lengths: torch.Tensor, sequences_at_step: torch.Tensor) -> Iterator[torch.Tensor]:
    """Yield the indices of runs of sequences with similar lengths. The sequences are sorted longest first."""
    start = 0
    while start < len(lengths):
        longest = int(lengths[start])
        # The group ends with the last sequence that is still running at this step.
        step = int(_MIN_LENGTH_SHARE * (longest - 1))
        end = int(sequences_at_step[step])
        yield torch.arange(start, end)
        start = end


def _positions_read(steps: torch.Tensor, lengths: torch.Tensor, backwards: bool) -> torch.Tensor:
    """Return the position that each sequence reads at each step, of shape [steps, sequences].

    A sequence that has ended is padded by repeating the element that it read last.
    """
    if backwards:
        return (lengths - 1 - steps).clamp(min=0)
    return steps.minimum(lengths - 1)


def _run_one_direction(
    inputs: torch.Tensor, states: list[torch.Tensor], weights: list[torch.Tensor], has_bias: bool
) -> torch.Tensor:
    """Run PyTorch's fused LSTM forwards over [steps, sequences, input], and return [steps, sequences, hidden]."""
    # The last five arguments are `num_layers`, `dropout`, `train`, `bidirectional` and `batch_first`.
    outputs, _, _ = torch.lstm(inputs, states, weights, has_bias, 1, 0.0, False, False, False)
    return outputs
