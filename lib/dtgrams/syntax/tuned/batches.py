"""Padded tensors for batches of similar length."""

import re
from collections.abc import Iterator, Sequence, Sized
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import torch
from stanza.models.common.char_model import CharacterModel
from stanza.models.common.utils import simplify_punct
from torch.nn.utils.rnn import pack_padded_sequence

_RUN_OF_MARKS = re.compile(r"\W\W+")


@dataclass(frozen=True)
class Hardware:
    """Where the networks run, and how many characters, words and pairs of words a batch may have there."""

    device: str
    characters: int
    words: int
    word_pairs: int

    @classmethod
    def of(cls, device: str) -> "Hardware":
        return cls(device, 12_000, 3_000, 300_000) if device == "cpu" else cls(device, 200_000, 10_000, 1_500_000)


def longest_first(items: Sequence[Sized], cells: int, pairs: int | None = None) -> Iterator[list[int]]:
    """Positions of items, in batches that have at most `cells` elements and `pairs` pairs of them once padded."""
    order = sorted(range(len(items)), key=lambda place: -len(items[place]))
    start = 0
    while start < len(order):
        width = len(items[order[start]]) + 1
        size = max(1, min(cells // width, pairs // width**2 if pairs else cells))
        yield order[start : start + size]
        start += size


def padded(rows: Sequence[Sequence[Any]], device: str) -> torch.Tensor:
    """Rows of ids, or of lists of ids, filled up with Stanza's padding id 0."""
    lengths = np.array([len(row) for row in rows])
    flat = np.array(list(chain.from_iterable(rows)), dtype=np.int64)
    table = np.zeros((len(rows), lengths.max(), *flat.shape[1:]), dtype=np.int64)
    table[np.arange(lengths.max()) < lengths[:, None]] = flat
    return torch.from_numpy(table).to(device)


def as_the_networks_read(forms: Sequence[str]) -> list[str]:
    """Stanza shows `?!?` to its tagger and parser as `?`."""
    return [simplify_punct([[[form]]])[0][0][0] if _RUN_OF_MARKS.fullmatch(form) else form for form in forms]


def word_inputs(processor: Any, sentences: list[list[str]], root: list[int], device: str) -> dict[str, Any]:
    """The arguments that tagger and parser share, within `spelling_once`. The parser's sentences start with `root`."""
    vocab, args = processor.vocab, processor.trainer.model.args
    distinct = sorted(dict.fromkeys(chain.from_iterable(sentences)), key=len, reverse=True)
    known = dict(zip(distinct, vocab["word"].map(distinct), strict=True))
    word = padded([[*root, *map(known.get, forms)] for forms in sentences], device)
    inputs = dict.fromkeys(("wordchars", "wordchars_mask", "word_orig_idx", "wordlens", "pretrained"))
    if args["pretrain"]:
        lowered = ([form.lower() for form in forms] for forms in sentences)
        inputs["pretrained"] = padded([root + processor.pretrain.vocab.map(forms) for forms in lowered], device)
    if args["char"] and not args.get("charlm"):
        letters = [*map(vocab["char"].map, distinct), *[root] * len(root)]
        numbers = {form: number for number, form in enumerate(distinct)}
        spellings = [[*[len(distinct)] * len(root), *map(numbers.get, forms)] for forms in sentences]
        inputs["wordchars"], inputs["wordlens"] = padded(letters, device), list(map(len, letters))
        inputs["word_orig_idx"] = padded(spellings, device)
    lengths = [len(root) + len(forms) for forms in sentences]
    return {**inputs, "word": word, "word_mask": word == 0, "sentlens": lengths, "text": sentences}


@contextmanager
def spelling_once(model: Any) -> Iterator[None]:
    """For the length of a block, the network over characters reads each distinct word of a batch once."""
    speller = getattr(model, "charmodel", None)
    if not isinstance(speller, CharacterModel):
        yield
        return

    def forward(letters: torch.Tensor, _: None, spellings: torch.Tensor, lengths: list[int], widths: list[int]) -> Any:
        words = CharacterModel.forward(speller, letters, None, range(len(letters)), [len(letters)], widths).data
        numbers = pack_padded_sequence(spellings, lengths, batch_first=True)
        return numbers._replace(data=words[numbers.data])

    speller.forward = forward
    try:
        yield
    finally:
        del speller.forward
