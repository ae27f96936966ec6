"""Find the lemmas of tagged words. This replaces Stanza's `lemma` processor.

Stanza looks each word up in a dictionary. For the words that are missing there, a sequence-to-sequence network spells
out a lemma letter by letter. A classifier on that network's encoder then picks an "edit", which says whether to use the
spelt lemma, the word itself, or the word in lower case.

Two shortcuts give the same lemmas in less time. A lemma depends only on the word and its tag, so it is computed once
and cached. And the edit is picked first, so that the slow decoder runs only where its output will be used.
"""

from itertools import compress
from typing import Any

import torch
from stanza.models.common.seq2seq_constant import EOS, PAD_ID, SOS
from stanza.models.common.vocab import DeltaVocab
from stanza.models.lemma.edit import EDIT_TO_ID

from dtgrams.syntax.tuned.batches import pad_ids
from dtgrams.syntax.tuned.sentences import Sentence, to_stanza_document

_MAX_CACHED_LEMMAS = 200_000
# The edit which says that the lemma is neither the word nor its lower case, and so has to be spelt out.
_NEEDS_SPELLING = EDIT_TO_ID["none"]

# A word's form and its universal part-of-speech tag.
TaggedWord = tuple[str, str]


def lemmatize(processor: Any, sentences: list[Sentence], lemma_cache: dict[TaggedWord, str], device: str) -> None:
    """Fill in the `lemmas` of tagged sentences, with the models of Stanza's `lemma` processor.

    New lemmas are added to `lemma_cache`, which the caller keeps between calls.
    """
    if not processor.use_identity and processor.trainer.has_contextual_lemmatizers():
        # A contextual lemmatiser looks at the whole sentence, for example to tell whether `'s` is `be` or `have`. Its
        # lemmas cannot be cached, so Stanza does the work. (With `use_identity`, each word is its own lemma.)
        document = processor.process(to_stanza_document(sentences))
        for sentence, lemmatized in zip(sentences, document.sentences, strict=True):
            sentence.lemmas = [word.lemma or "_" for word in lemmatized.words]
        return

    if len(lemma_cache) > _MAX_CACHED_LEMMAS:
        lemma_cache.clear()
    distinct_words = {word for sentence in sentences for word in zip(sentence.forms, sentence.upos, strict=True)}
    # Longest first: the decoder works on all the words of a batch until the longest is finished.
    new_words = sorted(distinct_words - lemma_cache.keys(), key=lambda word: (-len(word[0]), word))
    if new_words:
        for word, lemma in zip(new_words, _find_lemmas(processor, new_words, device), strict=True):
            lemma_cache[word] = lemma or "_"
    for sentence in sentences:
        sentence.lemmas = [lemma_cache[word] for word in zip(sentence.forms, sentence.upos, strict=True)]


def _find_lemmas(processor: Any, words: list[TaggedWord], device: str) -> list[str]:
    """Return the lemmas of distinct words that are sorted longest first: from the dictionary, or else predicted."""
    forms = [form for form, _ in words]
    if not _has_dictionary_and_edits(processor):
        # Context does not matter, so Stanza can be given all the words as one sentence.
        word_list = Sentence(forms, upos=[upos for _, upos in words])
        return [word.lemma for word in processor.process(to_stanza_document([word_list])).iter_words()]

    trainer = processor.trainer
    in_dictionary = trainer.skip_seq2seq(words)
    unknown_words = [word for word, is_known in zip(words, in_dictionary, strict=True) if not is_known]
    # `DeltaVocab` adds ids for characters that the network has not seen, so that it can copy them into a lemma.
    vocab = {"char": DeltaVocab(forms, trainer.vocab["char"]), "pos": trainer.vocab["pos"]}
    batch_size = processor.config["batch_size"]
    predicted: dict[TaggedWord, str] = {}
    for start in range(0, len(unknown_words), batch_size):
        batch = unknown_words[start : start + batch_size]
        predicted.update(zip(batch, _predict_lemmas(processor, batch, vocab, device), strict=True))
    # `ensemble` takes the dictionary's lemma where there is one, and otherwise the prediction.
    return trainer.ensemble(words, [predicted.get(word) for word in words])


def _has_dictionary_and_edits(processor: Any) -> bool:
    """Return whether the lemmatiser is of the usual kind: a dictionary, then a case-sensitive network with edits."""
    config = processor.config
    if processor.use_identity or config.get("dict_only") or config.get("caseless"):
        return False
    return bool(config.get("ensemble_dict") and processor.trainer.args.get("edit"))


def _predict_lemmas(processor: Any, words: list[TaggedWord], vocab: dict[str, Any], device: str) -> list[str]:
    """Return the network's lemmas for one batch of words, which are sorted longest first."""
    network = processor.trainer.model.eval()
    forms = [form for form, _ in words]
    char_ids = pad_ids([vocab["char"].map([SOS, *form, EOS]) for form in forms], device)  # [words, characters + 2]
    tag_ids = torch.tensor(vocab["pos"].map([upos for _, upos in words]), device=device)  # [words]

    # The encoder alone says whether a lemma is the word itself or its lower case, as most lemmas are.
    embedded, _, lengths, _ = network.embed(char_ids, char_ids == PAD_ID, tag_ids, forms)
    _, (final_hidden, _) = network.encode(embedded, lengths)  # [words, hidden]
    edits = network.edit_clf(final_hidden).argmax(dim=1)  # [words]

    needs_spelling = edits == _NEEDS_SPELLING
    forms_to_spell = list(compress(forms, needs_spelling.tolist()))
    spelt_lemmas = iter(_spell(processor, forms_to_spell, char_ids[needs_spelling], tag_ids[needs_spelling], vocab))
    # `postprocess` applies the edits, and ignores the spelt lemma of a word that has another edit.
    spelt_or_empty = [next(spelt_lemmas) if edit == _NEEDS_SPELLING else "" for edit in edits.tolist()]
    return processor.trainer.postprocess(forms, spelt_or_empty, edits.tolist())


def _spell(
    processor: Any, forms: list[str], char_ids: torch.Tensor, tag_ids: torch.Tensor, vocab: dict[str, Any]
) -> list[str]:
    """Run the whole network, decoder included, to spell the lemmas of words that are sorted longest first."""
    if not forms:
        return []
    # The ids may have been padded for a longer word. Keep the longest form, with its start and end symbols.
    char_ids = char_ids[:, : len(forms[0]) + 2]
    # Stanza's batch: the source and its mask, two targets, the tags, the target edits, the order, and the words.
    batch = (char_ids, char_ids == PAD_ID, None, None, tag_ids, None, range(len(forms)), forms)
    lemmas, _ = processor.trainer.predict(batch, processor.config["beam_size"], vocab)
    return lemmas
