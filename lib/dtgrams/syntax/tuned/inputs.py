"""Build the input tensors that Stanza's tagger and dependency parser share. This replaces their data loaders.

The ids come from the same vocabularies, so they are the same. The difference lies in the character model, a small LSTM
that some networks have in order to turn a word's spelling into a vector. Stanza runs it on every occurrence of a word.
It sees no context, so here it runs once for each distinct word of a batch.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

import torch
from stanza.models.common.char_model import CharacterModel
from stanza.models.common.utils import simplify_punct
from stanza.models.common.vocab import PAD_ID, ROOT_ID
from torch.nn.utils.rnn import PackedSequence, pack_padded_sequence

from dtgrams.syntax.tuned.batches import pad_ids
from dtgrams.syntax.tuned.sentences import Sentence

# Stanza's `simplify_punct` can change only a run of punctuation, so it is not called for other words.
_PUNCTUATION_RUN = re.compile(r"\W\W+")


def word_inputs(processor: Any, batch: list[Sentence], device: str, *, with_root: bool) -> dict[str, Any]:
    """Return the keyword arguments that describe a batch's words to the tagger's or the dependency parser's network.

    The network must be called within `encoding_each_spelling_once`, which gives `wordchars`, `wordlens` and
    `word_orig_idx` the meanings below.

    Args:
        processor: Stanza's `pos` or `depparse` processor.
        batch: The sentences, longest first.
        device: Where to put the tensors.
        with_root: Whether to put the artificial root word before each sentence, as the dependency parser needs.

    Returns:
        These arguments, with None for those that the network does not use.

        - `word`: ids in the network's vocabulary, of shape [sentences, words].
        - `word_mask`: True at padding, of shape [sentences, words].
        - `pretrained`: ids in the vocabulary of the pretrained embeddings, of shape [sentences, words].
        - `wordchars`: the character ids of each distinct word, of shape [distinct words, characters].
        - `wordlens`: the length of each distinct word.
        - `word_orig_idx`: each word's row in `wordchars`, of shape [sentences, words].
        - `sentlens`: the length of each sentence, with its root.
        - `text`: each sentence's words as strings, for a character language model.
    """
    model_options = processor.trainer.model.args
    sentences = [_simplify_punctuation(sentence.forms) for sentence in batch]
    root_ids = [ROOT_ID] if with_root else []

    # The character model needs its words longest first.
    distinct_forms = sorted(dict.fromkeys(chain.from_iterable(sentences)), key=len, reverse=True)
    id_of_form = dict(zip(distinct_forms, processor.vocab["word"].map(distinct_forms), strict=True))
    word_ids = _look_up(sentences, id_of_form, root_ids, device)
    inputs = {
        "word": word_ids,
        "word_mask": word_ids == PAD_ID,
        "pretrained": None,
        "wordchars": None,
        "wordchars_mask": None,
        "wordlens": None,
        "word_orig_idx": None,
        "sentlens": [len(root_ids) + len(forms) for forms in sentences],
        "text": sentences,
    }

    if model_options["pretrain"]:
        pretrained_ids = []
        for forms in sentences:
            pretrained_ids.append(root_ids + processor.pretrain.vocab.map([form.lower() for form in forms]))
        inputs["pretrained"] = pad_ids(pretrained_ids, device)

    # A network that has a character language model (`charlm`) reads `text` instead.
    if model_options["char"] and not model_options.get("charlm"):
        char_vocab = processor.vocab["char"]
        spellings = [char_vocab.map(form) for form in distinct_forms]
        row_of_form = {form: row for row, form in enumerate(distinct_forms)}
        root_rows = []
        if with_root:
            # The root is spelt with a single character, so putting it last keeps the words longest first.
            root_rows.append(len(spellings))
            spellings.append([ROOT_ID])
        inputs["wordchars"] = pad_ids(spellings, device)
        inputs["wordlens"] = [len(spelling) for spelling in spellings]
        inputs["word_orig_idx"] = _look_up(sentences, row_of_form, root_rows, device)
    return inputs


@contextmanager
def encoding_each_spelling_once(network: Any) -> Iterator[None]:
    """Within the block, make a network's character model take the distinct words that `word_inputs` gives it.

    This does nothing if the network has no character model.
    """
    char_model = getattr(network, "charmodel", None)
    if not isinstance(char_model, CharacterModel):
        yield
        return

    def forward(
        spellings: torch.Tensor,
        _mask: None,
        spelling_rows: torch.Tensor,
        sentence_lengths: list[int],
        spelling_lengths: list[int],
    ) -> PackedSequence:
        # Stanza's method gets the distinct words as if they were a single sentence, already in the right order.
        count = len(spellings)
        encoded = CharacterModel.forward(char_model, spellings, None, range(count), [count], spelling_lengths)
        vectors = encoded.data  # [distinct words, hidden]
        packed_rows = pack_padded_sequence(spelling_rows, sentence_lengths, batch_first=True)
        return packed_rows._replace(data=vectors[packed_rows.data])  # data: [words of all sentences, hidden]

    # An attribute of the instance hides the method of its class, until the attribute is deleted.
    char_model.forward = forward
    try:
        yield
    finally:
        del char_model.forward


def _look_up(sentences: list[list[str]], id_of_form: dict[str, int], prefix: list[int], device: str) -> torch.Tensor:
    """Return each sentence's ids after `prefix`, as a padded tensor of shape [sentences, words]."""
    rows = []
    for forms in sentences:
        rows.append(prefix + [id_of_form[form] for form in forms])
    return pad_ids(rows, device)


def _simplify_punctuation(forms: list[str]) -> list[str]:
    """Return the words as Stanza shows them to its tagger and parser, where a run such as `?!?` becomes `?`."""
    # `simplify_punct` takes a list of sentences, each a list of words, each a list of columns.
    return [simplify_punct([[[form]]])[0][0][0] if _PUNCTUATION_RUN.fullmatch(form) else form for form in forms]
