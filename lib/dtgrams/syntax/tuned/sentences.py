"""A sentence as the tuned parser, our faster way of running Stanza's networks, holds it.

It has a list for each column, in place of Stanza's object for each word.
"""

from dataclasses import dataclass, field

import stanza

from dtgrams.trees import Word


@dataclass
class Sentence:
    """A sentence that is being parsed. Each list has a value for each word, or is empty until a step fills it in.

    The tagger fills in `upos`, `xpos` and `feats`, the lemmatiser `lemmas`, and the parser `heads` and `deprels`.
    These are the columns of the CoNLL-U format.
    """

    forms: list[str]
    upos: list[str] = field(default_factory=list)
    xpos: list[str] = field(default_factory=list)
    feats: list[str] = field(default_factory=list)
    lemmas: list[str] = field(default_factory=list)
    heads: list[int] = field(default_factory=list)
    deprels: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.forms)

    def words(self) -> list[Word]:
        """Return the words of a sentence whose columns have all been filled in."""
        return list(map(Word, self.forms, self.lemmas, self.upos, self.feats, self.heads, self.deprels))


def to_stanza_document(sentences: list[Sentence]) -> stanza.Document:
    """Convert the words, tags and lemmas that are known so far, for a step that is left to Stanza's processor."""
    converted = []
    for sentence in sentences:
        columns = {
            "text": sentence.forms,
            "upos": sentence.upos,
            "xpos": sentence.xpos,
            "feats": sentence.feats,
            "lemma": sentence.lemmas,
        }
        words = []
        for index in range(len(sentence)):
            known_values = {name: column[index] for name, column in columns.items() if column}
            words.append({"id": index + 1, **known_values})
        converted.append(words)
    return stanza.Document(converted)
