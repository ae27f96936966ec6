"""Lemmas. Stanza spells one out for every word that its dictionary lacks; here only for those that need it."""

from collections.abc import Iterator
from itertools import compress
from typing import Any

import torch
from stanza.models.common.seq2seq_constant import EOS, SOS
from stanza.models.common.vocab import DeltaVocab

from dtgrams.syntax.tuned.batches import padded
from dtgrams.syntax.tuned.tags import Sentence, to_stanza

REMEMBERED_LEMMAS = 200_000
# A word and its tag.
Tagged = tuple[str, str]


def lemmatize(processor: Any, sentences: list[Sentence], known: dict[Tagged, str], device: str) -> None:
    """Unless the model looks at context, a word and tag have one lemma, which `known` keeps for later calls."""
    if not processor.use_identity and processor.trainer.has_contextual_lemmatizers():
        for sentence, done in zip(sentences, processor.process(to_stanza(sentences)).sentences, strict=True):
            sentence.lemmas = [word.lemma or "_" for word in done.words]
        return
    if len(known) > REMEMBERED_LEMMAS:
        known.clear()
    pairs = {pair for each in sentences for pair in zip(each.forms, each.upos, strict=True)}
    # The network spells all lemmas of a batch until its longest is done.
    if new := sorted(pairs - known.keys(), key=lambda pair: (-len(pair[0]), pair)):
        known.update(zip(new, (lemma or "_" for lemma in _lemmas(processor, new, device)), strict=True))
    for sentence in sentences:
        sentence.lemmas = [known[pair] for pair in zip(sentence.forms, sentence.upos, strict=True)]


def _lemmas(processor: Any, words: list[Tagged], device: str) -> list[str]:
    config, trainer = processor.config, processor.trainer
    is_usual = not processor.use_identity and config.get("ensemble_dict") and not config.get("dict_only")
    if not is_usual or not trainer.args.get("edit") or config.get("caseless"):
        listing = Sentence([form for form, _ in words], [upos for _, upos in words])
        return [word.lemma for word in processor.process(to_stanza([listing])).iter_words()]
    lacking = [word for word, is_listed in zip(words, trainer.skip_seq2seq(words), strict=True) if not is_listed]
    vocab = {"char": DeltaVocab([form for form, _ in words], trainer.vocab["char"]), "pos": trainer.vocab["pos"]}
    size, found = config["batch_size"], dict[Tagged, str]()
    for start in range(0, len(lacking), size):
        found |= _predicted(processor, lacking[start : start + size], vocab, device)
    return trainer.ensemble(words, list(map(found.get, words)))


def _predicted(processor: Any, words: list[Tagged], vocab: dict[str, Any], device: str) -> dict[Tagged, str]:
    """The encoder alone says whether a lemma is the word itself or its lower case, as most are."""
    trainer, forms = processor.trainer, [form for form, _ in words]
    letters = padded([vocab["char"].map([SOS, *form, EOS]) for form in forms], device)
    tags = torch.tensor(vocab["pos"].map([upos for _, upos in words]), device=device)
    inputs, _, lengths, _ = trainer.model.eval().embed(letters, letters == 0, tags, forms)
    edits = trainer.model.edit_clf(trainer.model.encode(inputs, lengths)[1][0]).argmax(dim=1)
    spelt: Iterator[str] = iter(())
    if rest := list(compress(forms, (is_spelt := edits == 0).tolist())):
        letters = letters[is_spelt, : len(rest[0]) + 2]
        batch = (letters, letters == 0, None, None, tags[is_spelt], None, range(len(rest)), rest)
        spelt = iter(trainer.predict(batch, processor.config["beam_size"], vocab)[0])
    guesses = ["" if edit else next(spelt) for edit in edits.tolist()]
    return dict(zip(words, trainer.postprocess(forms, guesses, edits.tolist()), strict=True))
