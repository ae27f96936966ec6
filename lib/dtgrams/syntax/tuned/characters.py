"""Run the character language models of Stanza's large models. This replaces their `build_char_representation`.

The tagger and the dependency parser are both fed with the states of two such models, one reading forwards and one
backwards. Stanza runs each of them twice on every sentence: once for the tagger, and once for the parser, which puts an
artificial word before the sentence to stand for the root of its tree.

The backward model reads that root word last, so the states for the other words are the same with or without it, and
one run serves both networks. The forward model reads the root word first, which changes all of its states. It has to
read both forms of a sentence, and does so in one batch.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import accumulate
from typing import Any

import torch
from stanza.models.common.char_model import CHARLM_END, CHARLM_START
from torch.nn.utils.rnn import pack_sequence

from dtgrams.syntax.tuned.kernels import repeated_linear

# The word that Stanza's dependency parser shows to the character language models for the root.
_ROOT_WORD = "\n"

Words = tuple[str, ...]


def shared_character_models(tagger: Any, parser: Any) -> list[Any]:
    """Return the character language models that both networks use. Small networks have none."""
    names = ("charmodel_forward", "charmodel_backward")
    models = [getattr(tagger, name, None) for name in names]
    return [model for model, name in zip(models, names, strict=True) if model and model is getattr(parser, name, None)]


@contextmanager
def caching_states(models: Sequence[Any]) -> Iterator[None]:
    """Within the block, make each character language model read a sentence for both networks when it is first asked."""
    # An attribute of the instance hides the method of its class, until the attribute is deleted.
    for model in models:
        model.build_char_representation = partial(_cached_states, model, {})
    try:
        yield
    finally:
        for model in models:
            del model.build_char_representation


def word_states(model: Any, sentences: Sequence[Words]) -> list[torch.Tensor]:
    """Return the model's state after each word of each sentence, as tensors of shape [words, hidden].

    The result is that of Stanza's method. But no padding is read, no next character is predicted, and the product of
    the input weights and a character's embedding is computed once for each character of the alphabet.
    """
    lstm = model.charlstm.lstm
    if not isinstance(lstm, torch.nn.LSTM) or lstm.num_layers > 1 or not lstm.weight_hh_l0.is_cpu:
        return type(model).build_char_representation(model, sentences)

    readings = sentences if model.is_forward_lm else [[word[::-1] for word in words[::-1]] for words in sentences]
    word_counts = [len(words) for words in readings]
    first_rows = accumulate(word_counts, initial=0)
    inputs = [_characters_and_rows(model, words, row) for words, row in zip(readings, first_rows, strict=False)]
    # The data has step 0 of all sentences, then step 1 of those that have one, and so on, with the longest first.
    packed = pack_sequence(inputs, enforce_sorted=False)

    gates_of_character = torch.addmm(lstm.bias_ih_l0 + lstm.bias_hh_l0, model.char_emb.weight, lstm.weight_ih_l0.T)
    gates_of_hidden = repeated_linear(lstm.weight_hh_l0)
    hidden = model.charlstm_h_init[0].repeat(len(sentences), 1)  # [sentences, hidden]
    cell = model.charlstm_c_init[0].repeat(len(sentences), 1)  # [sentences, hidden]
    states = torch.empty(sum(word_counts), lstm.hidden_size)
    for step in packed.data.split(packed.batch_sizes.tolist()):
        characters, rows = step.T
        gates = gates_of_hidden(hidden[: len(step)]).add_(gates_of_character[characters])
        input_gate, forget_gate, candidate, output_gate = gates.chunk(4, dim=1)
        cell = forget_gate.sigmoid_() * cell[: len(step)] + input_gate.sigmoid_() * candidate.tanh_()
        hidden = output_gate.sigmoid_() * cell.tanh()
        ends_word = rows >= 0
        states[rows[ends_word]] = hidden[ends_word]

    by_sentence = states.split(word_counts)
    return list(by_sentence) if model.is_forward_lm else [sentence_states.flip(0) for sentence_states in by_sentence]


def _characters_and_rows(model: Any, words: Sequence[str], first_row: int) -> torch.Tensor:
    """Return [characters, 2]: each character's id, and the row of the word that it ends, or -1 if it ends none."""
    characters = [CHARLM_START]
    rows = [-1]
    for row, word in enumerate(words, start=first_row):
        characters += [*word, CHARLM_END]
        rows += [-1] * len(word) + [row]
    return torch.tensor([model.char_vocab().map(characters), rows]).T


def _cached_states(model: Any, cache: dict[Words, torch.Tensor], sentences: list[list[str]]) -> list[torch.Tensor]:
    """Return `word_states` of sentences with or without the root word. `cache` has those that were computed before."""
    if model.is_forward_lm:
        keys = [tuple(words) for words in sentences]
        needed = [*keys, *map(_with_root_word, keys)]
    else:
        keys = [_with_root_word(words) for words in sentences]
        needed = keys
    uncached = [key for key in dict.fromkeys(needed) if key not in cache]
    if uncached:
        cache.update(zip(uncached, word_states(model, uncached), strict=True))
    # Counting from the end leaves out the root's state for the tagger, whose sentences have no root word.
    return [cache[key][-len(words) :] for key, words in zip(keys, sentences, strict=True)]


def _with_root_word(words: Sequence[str]) -> Words:
    return tuple(words) if words[0] == _ROOT_WORD else (_ROOT_WORD, *words)
