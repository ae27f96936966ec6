"""Padded tensors for batches of similar length."""

import re
from collections.abc import Iterator, Sequence, Sized
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import torch
from stanza.models.common.utils import simplify_punct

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
        return cls(device, 48_000, 2_000, 300_000) if device == "cpu" else cls(device, 200_000, 10_000, 1_500_000)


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
    """The arguments that tagger and parser share. The parser's sentences start with `root`."""
    vocab, args = processor.vocab, processor.trainer.model.args
    word = padded([root + vocab["word"].map(forms) for forms in sentences], device)
    inputs = dict.fromkeys(("wordchars", "wordchars_mask", "word_orig_idx", "wordlens", "pretrained"))
    if args["pretrain"]:
        lowered = ([form.lower() for form in forms] for forms in sentences)
        inputs["pretrained"] = padded([root + processor.pretrain.vocab.map(forms) for forms in lowered], device)
    if args["char"] and not args.get("charlm"):
        spelled = {form: vocab["char"].map(form) for form in set(chain.from_iterable(sentences))}
        letters = [ids for forms in sentences for ids in chain([root] if root else [], map(spelled.__getitem__, forms))]
        order = sorted(range(len(letters)), key=lambda place: -len(letters[place]))
        inputs["wordchars"] = padded([letters[place] for place in order], device)
        inputs["word_orig_idx"] = order
        inputs["wordlens"] = [len(letters[place]) for place in order]
    lengths = [len(root) + len(forms) for forms in sentences]
    return {**inputs, "word": word, "word_mask": word == 0, "sentlens": lengths, "text": sentences}
