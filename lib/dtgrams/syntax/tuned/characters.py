"""Sharing a character language model's output between the tagger and the parser, to save parsing time.

The tagger and the parser read the same sentences with the same two models, but the parser puts a word for the root
before each. The backward model comes to that word last, so its states for the other words serve both. The forward
model starts with it, so all of its states differ, and it has to run twice.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

_ROOT_WORD = "\n"


def shared_backward_model(tagger: Any, parser: Any) -> Any:
    """The backward character model, if both networks use the same one."""
    model = getattr(tagger, "charmodel_backward", None)
    return model if model is getattr(parser, "charmodel_backward", None) else None


@contextmanager
def reading_once(model: Any) -> Iterator[None]:
    """For the length of a block, a backward character model keeps its states for each sentence."""
    if model is None:
        yield
        return
    original, states = model.build_char_representation, dict[tuple[str, ...], torch.Tensor]()

    def build(sentences: list[list[str]]) -> list[torch.Tensor]:
        rooted = [tuple(words) if words[0] == _ROOT_WORD else (_ROOT_WORD, *words) for words in sentences]
        if new := [words for words in dict.fromkeys(rooted) if words not in states]:
            states.update(zip(new, original(new), strict=True))
        return [states[key][-len(words) :] for key, words in zip(rooted, sentences, strict=True)]

    model.build_char_representation = build
    try:
        yield
    finally:
        del model.build_char_representation
