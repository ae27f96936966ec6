"""Share a character language model's output between the tagger and the dependency parser.

Stanza's large models feed both networks with the states of two character language models, one reading forwards and one
backwards. Stanza runs each of them twice on every sentence: once for the tagger, and once for the parser, which puts an
artificial word before the sentence to stand for the root of its tree.

The backward model reads that root word last, so the states for the other words are the same with or without it, and
one run serves both networks. The forward model reads the root word first, which changes all of its states, so that
model still runs twice.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

# The word that Stanza's dependency parser shows to the character language models for the root.
_ROOT_WORD = "\n"


def shared_backward_model(tagger: Any, parser: Any) -> Any:
    """Return the backward character language model if both networks use the same one, and otherwise None."""
    model = getattr(tagger, "charmodel_backward", None)
    return model if model is getattr(parser, "charmodel_backward", None) else None


@contextmanager
def caching_states(backward_model: Any) -> Iterator[None]:
    """Within the block, make a backward character language model read each sentence once. Do nothing for None."""
    if backward_model is None:
        yield
        return
    compute_states = backward_model.build_char_representation
    # The keys are sentences with the root word. The values have the shape [1 + words, hidden].
    states_by_sentence: dict[tuple[str, ...], torch.Tensor] = {}

    def cached_states(sentences: list[list[str]]) -> list[torch.Tensor]:
        keys = [_with_root_word(words) for words in sentences]
        uncached = [key for key in dict.fromkeys(keys) if key not in states_by_sentence]
        if uncached:
            states_by_sentence.update(zip(uncached, compute_states(uncached), strict=True))
        # Counting from the end leaves out the root's state for the tagger, whose sentences have no root word.
        return [states_by_sentence[key][-len(words) :] for key, words in zip(keys, sentences, strict=True)]

    # An attribute of the instance hides the method of its class, until the attribute is deleted.
    backward_model.build_char_representation = cached_states
    try:
        yield
    finally:
        del backward_model.build_char_representation


def _with_root_word(words: list[str]) -> tuple[str, ...]:
    return tuple(words) if words[0] == _ROOT_WORD else (_ROOT_WORD, *words)
