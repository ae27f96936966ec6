"""Tags and lemmas."""

from dataclasses import dataclass, field
from typing import Any

import stanza

from dtgrams.syntax.tuned.batches import Hardware, as_the_networks_read, longest_first, word_inputs

REMEMBERED_LEMMAS = 200_000


@dataclass
class Sentence:
    """A sentence on its way through the processors, each of which fills in its columns."""

    forms: list[str]
    upos: list[str] = field(default_factory=list)
    xpos: list[str] = field(default_factory=list)
    feats: list[str] = field(default_factory=list)
    lemmas: list[str] = field(default_factory=list)
    heads: list[int] = field(default_factory=list)
    deprels: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.forms)


def tag(processor: Any, sentences: list[Sentence], hardware: Hardware) -> None:
    model = processor.trainer.model.eval()
    for places in longest_first(sentences, hardware.words):
        batch = [sentences[place] for place in places]
        inputs = word_inputs(processor, [as_the_networks_read(each.forms) for each in batch], [], hardware.device)
        found = dict(zip(model.tag_names, model(tags=None, **inputs)[1], strict=True))
        for column in ("upos", "xpos", "feats"):
            for sentence, ids in zip(batch, found[column].tolist(), strict=True):
                setattr(sentence, column, processor.vocab[column].unmap(ids[: len(sentence)]))


def lemmatize(processor: Any, sentences: list[Sentence], known: dict[tuple[str, str], str]) -> None:
    """Unless the model looks at context, a word and tag have one lemma, which `known` keeps for later calls."""
    if not processor.use_identity and processor.trainer.has_contextual_lemmatizers():
        for sentence, done in zip(sentences, processor.process(to_stanza(sentences)).sentences, strict=True):
            sentence.lemmas = [word.lemma or "_" for word in done.words]
        return
    if len(known) > REMEMBERED_LEMMAS:
        known.clear()
    new = sorted({pair for each in sentences for pair in zip(each.forms, each.upos, strict=True)} - known.keys())
    if new:
        listing = Sentence([form for form, _ in new], [upos for _, upos in new])
        done = processor.process(to_stanza([listing]))
        known.update(zip(new, (word.lemma or "_" for word in done.iter_words()), strict=True))
    for sentence in sentences:
        sentence.lemmas = [known[pair] for pair in zip(sentence.forms, sentence.upos, strict=True)]


def to_stanza(sentences: list[Sentence]) -> stanza.Document:
    """The columns filled so far, for a step that is left to Stanza."""

    def words(each: Sentence) -> list[dict[str, Any]]:
        columns = {"text": each.forms, "upos": each.upos, "xpos": each.xpos, "feats": each.feats, "lemma": each.lemmas}
        return [
            {"id": place + 1, **{name: values[place] for name, values in columns.items() if values}}
            for place in range(len(each))
        ]

    return stanza.Document([words(sentence) for sentence in sentences])
