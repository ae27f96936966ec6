"""Tags."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any

import stanza

from dtgrams.syntax.tuned.batches import Hardware, as_the_networks_read, longest_first, spelling_once, word_inputs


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
        with spelling_once(model):
            found = dict(zip(model.tag_names, model(tags=None, **inputs)[1], strict=True))
        for column in ("upos", "xpos", "feats"):
            # A tag of several parts has a list of ids.
            name, rows = cache(processor.vocab[column].id2unit), found[column].tolist()
            for sentence, ids in zip(batch, rows, strict=True):
                own = ids[: len(sentence)]
                setattr(sentence, column, list(map(name, own if found[column].dim() == 2 else map(tuple, own))))


def to_stanza(sentences: list[Sentence]) -> stanza.Document:
    """The columns filled so far, for a step that is left to Stanza."""

    def words(each: Sentence) -> list[dict[str, Any]]:
        columns = {"text": each.forms, "upos": each.upos, "xpos": each.xpos, "feats": each.feats, "lemma": each.lemmas}
        return [
            {"id": place + 1, **{name: values[place] for name, values in columns.items() if values}}
            for place in range(len(each))
        ]

    return stanza.Document([words(sentence) for sentence in sentences])
