"""Predict parts of speech and morphological features. This replaces Stanza's `pos` processor.

The tagger's network runs unchanged on the same inputs, so the tags are Stanza's. Time is saved outside the network: no
object is built for each word, and each distinct id in a batch is turned into its tag only once.
"""

from functools import cache
from typing import Any

import torch

from dtgrams.syntax.tuned.batches import Hardware, batches_by_length
from dtgrams.syntax.tuned.inputs import encoding_each_spelling_once, word_inputs
from dtgrams.syntax.tuned.sentences import Sentence


def tag(processor: Any, sentences: list[Sentence], hardware: Hardware) -> None:
    """Fill in the sentences' `upos`, `xpos` and `feats`, with the network of Stanza's `pos` processor."""
    network = processor.trainer.model.eval()
    for indices in batches_by_length(sentences, hardware.max_words):
        batch = [sentences[index] for index in indices]
        inputs = word_inputs(processor, batch, hardware.device, with_root=False)
        # Within the block, the network's character model reads each distinct word once, rather than at each occurrence.
        with encoding_each_spelling_once(network):
            # The network returns its loss and its predictions.
            predictions = network(tags=None, **inputs)[1]
        ids_by_column = dict(zip(network.tag_names, predictions, strict=True))
        for column in ("upos", "xpos", "feats"):
            tags_by_sentence = _ids_to_tags(ids_by_column[column], processor.vocab[column], batch)
            for sentence, tags in zip(batch, tags_by_sentence, strict=True):
                setattr(sentence, column, tags)


def _ids_to_tags(ids: torch.Tensor, vocab: Any, batch: list[Sentence]) -> list[list[str]]:
    """Return each sentence's tags, without padding.

    `ids` has the shape [sentences, words], or [sentences, words, parts] for tags of several parts, such as features.
    """
    tag_of = cache(vocab.id2unit)
    has_parts = ids.dim() != 2
    tags_by_sentence = []
    for sentence, padded_ids in zip(batch, ids.tolist(), strict=True):
        word_ids = padded_ids[: len(sentence)]
        if has_parts:
            tags_by_sentence.append([tag_of(tuple(part_ids)) for part_ids in word_ids])
        else:
            tags_by_sentence.append([tag_of(tag_id) for tag_id in word_ids])
    return tags_by_sentence
