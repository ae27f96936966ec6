"""Read English synonyms from a WordNet database that the user has installed, such as Debian's `wordnet-base`."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from dtgrams.errors import InputError
from dtgrams.features.graphs.graph import Node, Synonyms

# WordNet has one index file for each of these part-of-speech tags. No other file is read.
_INDEX_FILES = {"NOUN": "index.noun", "VERB": "index.verb", "ADJ": "index.adj", "ADV": "index.adv"}


@cache
def wordnet_synonyms(folder: str) -> Synonyms:
    """Return a function from a (word, tag) pair to the other words that share the word's most frequent sense.

    Phrases are left out. Raise `InputError` if the folder has no WordNet database.
    """
    # WordNet's number for a sense is unique only within a part of speech, so a sense is a (tag, number) pair here.
    first_sense: dict[Node, tuple[str, str]] = {}
    words_by_sense = defaultdict(list)
    for tag, file_name in _INDEX_FILES.items():
        path = Path(folder, file_name)
        if not path.is_file():
            raise InputError(
                f"{folder} is not a WordNet database: it has no {file_name}. Debian's is in /usr/share/wordnet"
            )
        for word, senses in _read_index(path):
            first_sense[word, tag] = (tag, senses[0])
            for sense in senses:
                words_by_sense[tag, sense].append(word)

    def synonyms(node: Node) -> list[str]:
        if node not in first_sense:
            return []
        word, _ = node
        return [other for other in words_by_sense[first_sense[node]] if other != word]

    return synonyms


def _read_index(path: Path) -> Iterator[tuple[str, list[str]]]:
    """Yield each single word of an index file with its senses, the most frequent first."""
    for line in path.read_text(encoding="utf-8").splitlines():
        # The lines of the licence are indented.
        if not line or line[0].isspace():
            continue
        # A line starts with the word, its part of speech and its number of senses, and ends with those senses.
        cells = line.split()
        word = cells[0]
        is_phrase = "_" in word
        if not is_phrase:
            sense_count = int(cells[2])
            yield word, cells[-sense_count:]
