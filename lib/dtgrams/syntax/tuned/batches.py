"""Group sequences of similar length into batches, and pad them into tensors.

This replaces the batching in Stanza's data loaders. The networks ignore padding, so the way in which sequences are
grouped changes only the speed and the use of memory.
"""

from collections.abc import Iterator, Sequence, Sized
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import torch
from stanza.models.common.vocab import PAD_ID


@dataclass(frozen=True)
class Hardware:
    """The device that the networks run on, with the limits on the size of a padded batch there.

    Attributes:
        device: PyTorch's name for it, such as `cpu` or `cuda:0`.
        max_chars: The limit on characters, for the tokenizer.
        max_words: The limit on words, for the tagger and the dependency parser.
        max_word_pairs: The limit on pairs of words within sentences, all of which the dependency parser scores.
    """

    device: str
    max_chars: int
    max_words: int
    max_word_pairs: int

    @classmethod
    def for_device(cls, device: str) -> "Hardware":
        if device == "cpu":
            return cls(device, max_chars=12_000, max_words=3_000, max_word_pairs=300_000)
        return cls(device, max_chars=200_000, max_words=10_000, max_word_pairs=1_500_000)


def batches_by_length(
    sequences: Sequence[Sized], max_elements: int, max_pairs: int | None = None
) -> Iterator[list[int]]:
    """Yield the indices of the sequences in batches, longest sequence first, which is the order that the LSTMs need.

    Once padded to `width`, a batch of `size` sequences has `size * width` elements and `size * width**2` pairs of
    elements. Both stay within their limits, except that a batch has at least one sequence.
    """
    order = sorted(range(len(sequences)), key=lambda index: -len(sequences[index]))
    start = 0
    while start < len(order):
        # Leave room for the artificial root word, which the dependency parser puts before each sentence.
        width = len(sequences[order[start]]) + 1
        size = max_elements // width
        if max_pairs is not None:
            size = min(size, max_pairs // width**2)
        size = max(1, size)
        yield order[start : start + size]
        start += size


def pad_ids(rows: Sequence[Sequence[Any]], device: str) -> torch.Tensor:
    """Return rows of ids as a tensor of shape [rows, longest row], filled up with Stanza's padding id, which is 0.

    If each element is itself a list of ids, as for a tag of several parts, the shape is [rows, longest row, parts].
    """
    lengths = np.array([len(row) for row in rows])
    all_ids = np.array(list(chain.from_iterable(rows)), dtype=np.int64)  # [elements] or [elements, parts]
    padded = np.full((len(rows), lengths.max(), *all_ids.shape[1:]), PAD_ID, dtype=np.int64)
    is_element = np.arange(lengths.max()) < lengths[:, None]  # [rows, longest row]
    padded[is_element] = all_ids
    return torch.from_numpy(padded).to(device)
