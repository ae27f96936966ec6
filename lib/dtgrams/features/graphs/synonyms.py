"""English synonyms from a WordNet that the user has installed, such as Debian's `wordnet-base`."""

from collections import defaultdict
from functools import cache
from pathlib import Path

from dtgrams.errors import InputError
from dtgrams.features.graphs.graph import Node, Synonyms

_PARTS = {"NOUN": "noun", "VERB": "verb", "ADJ": "adj", "ADV": "adv"}


@cache
def wordnet_synonyms(folder: str) -> Synonyms:
    """The other single words of a word's most frequent sense. Only WordNet's four index files are read."""
    first_sense: dict[Node, tuple[str, str]] = {}
    members = defaultdict(list)
    for tag, part in _PARTS.items():
        path = Path(folder, f"index.{part}")
        if not path.is_file():
            raise InputError(f"{folder} is no WordNet database: it has no {path.name}. Debian's is /usr/share/wordnet")
        for line in path.read_text(encoding="utf-8").splitlines():
            # A line has the word, its part of speech, how many senses it has, and at its end those senses.
            cells = line.split()
            if line[:1].strip() and "_" not in cells[0]:
                senses = cells[-int(cells[2]) :]
                first_sense[cells[0], tag] = (tag, senses[0])
                for sense in senses:
                    members[tag, sense].append(cells[0])
    return lambda node: [word for word in members[first_sense[node]] if word != node[0]] if node in first_sense else []
