"""Grams in a linguist's words."""

import math
import re
import tomllib
from collections.abc import Callable, Sequence
from functools import cache
from importlib.resources import files

from dtgrams.features.names import DTGRAMS, Feature, feature_named
from dtgrams.features.style.grams import TREE_BLOCKS
from dtgrams.features.vectors.ids import PADDING

_UNLISTED = "a word that is on none of the method's lists"
_RECENCY = {
    "just used": "was used within the last 20 words",
    "used before": "was last used 20 to 200 words before",
    "new": "was not used in the last 200 words",
}


def tree_feature(block: str) -> str | None:
    """The kind of DT-gram that a block or a feature has, if any."""
    return block if block in DTGRAMS else TREE_BLOCKS.get(block)


def gloss(block: str, gram: str) -> str:
    """What a gram of a block or a feature is.

    Example:
        >>> gloss("pq-2-2-upos", "VERB NOUN * DET")
        'a noun, under a verb, whose dependents begin with a determiner'
    """
    if block in _BY_BLOCK:
        return _BY_BLOCK[block](gram)
    feature, labels = feature_named(TREE_BLOCKS.get(block, block)), gram.split(" ")
    if feature.kind == "char":
        return _characters(gram)
    if feature.kind in ("word", "words"):
        return _words(gram)
    if feature.kind == "path":
        return f"a path from the root through {_run(labels, _quoted if feature.label == 'lemma' else _node)}"
    return _run(labels, _node) if feature.kind == "upos" else _tree(feature, labels)


def _tree(feature: Feature, labels: list[str]) -> str:
    if feature.kind == "anc":
        lowest, *above = _chain(labels)
        return ", ".join([lowest + " without dependents" * (labels[-1] == PADDING), *above])
    if feature.kind == "pq":
        window = labels[feature.vertical :]
        return ", ".join([*_chain(labels[: feature.vertical]), f"whose dependents {_window(window)}"])
    sisters, path = f"sisters that {_window(labels[: feature.horizontal])}", labels[feature.horizontal :]
    if not path:
        return sisters
    return f"{sisters}; one of the sisters is {' above '.join(_node(each) for each in path if each != PADDING)}" + (
        ", with nothing below" * (path[-1] == PADDING)
    )


def _chain(labels: list[str]) -> list[str]:
    """From the lowest word up."""
    lowest, *above = [_node(label) for label in reversed(labels) if label != PADDING]
    return [lowest, *(f"under {each}" for each in above), *["at the top of the sentence"] * (labels[0] == PADDING)]


def _window(labels: list[str]) -> str:
    verbs = {
        (True, True): "are just",
        (True, False): "begin with",
        (False, True): "end with",
        (False, False): "include",
    }
    run = _run([label for label in labels if label != PADDING], _node)
    return f"{verbs[labels[0] == PADDING, labels[-1] == PADDING]} {run}"


def _run(labels: Sequence[str], name: Callable[[str], str]) -> str:
    return ", then ".join(map(name, labels))


def _node(label: str) -> str:
    tag, _, relation = label.partition("#")
    if relation:
        return f"{_node(tag)} as {_relation(relation)}"
    return _names()["tags"].get(label) or _relation(label)


def _relation(label: str) -> str:
    relations, (main, _, subtype) = _names()["relations"], label.partition(":")
    return relations.get(label) or (f"{relations[main]} ({subtype})" if main in relations else _quoted(label))


def _item(label: str) -> str:
    """A tag, a mark, or a class of function words."""
    found = _names()["tags"].get(label) or _names()["marks"].get(label)
    return found or (_UNLISTED if label == "another word" else f"a word for {_quoted('I' if label == 'i' else label)}")


def _items(gram: str) -> str:
    return _run(gram.split(" "), _item)


def _quoted(text: str) -> str:
    return "“" + text.replace("\n", "¶") + "”"


def _words(gram: str) -> str:
    if gram in _names()["marks"]:
        return _item(gram)
    kind = "the sequence" if " " in gram else "the word" if gram[0].isalnum() else "the mark"
    return f"{kind} {_quoted(gram)}"


def _characters(gram: str) -> str:
    if not gram.strip(" ").isalpha():
        return f"the characters {_quoted(gram.replace(' ', '␣'))}"
    kinds = {(True, True): "the word", (True, False): "a word that begins with", (False, True): "a word that ends in"}
    return f"{kinds.get((gram[0] == ' ', gram[-1] == ' '), 'the letters')} {_quoted(gram.strip())}"


def _masked(gram: str) -> str:
    return _characters(gram) + ", with * for each letter of a rarer word" * ("*" in gram)


def _token(label: str) -> str:
    return "the sentence's end" if label == "(end)" else _names()["tags"].get(label, _quoted(label))


def _size(gram: str, steps: int = 1) -> str:
    """The range that a size such as `8+` stands for."""
    low = int(re.findall(r"\d+", gram)[0])
    high = math.ceil(2 ** ((int(math.log2(low) * steps) + 1) / steps)) - 1
    return f"{low:,} to {high:,}" if high > low else str(low)


def _relations(gram: str) -> str:
    if gram.startswith("sentence"):
        return f"a sentence of {_size(gram, 2)} words and marks"
    return f"a paragraph of {_size(gram)} characters" if gram.startswith("paragraph") else _node(gram)


def _role(gram: str) -> str:
    if gram == "another":
        return _UNLISTED
    word, _, relation, _, head = gram.split(" ")
    return f"{_item(word)} as {_relation(relation)}" + f" under {_item(head)}" * (head != "nothing")


def _opening(gram: str) -> str:
    if gram == "lower case first":
        return "a sentence that opens in lower case"
    item = _item(gram.split(" ")[0])
    return f"a sentence that opens with {item}" if gram.endswith(" first") else f"{item} after a comma or other pause"


def _word_length(gram: str) -> str:
    tag, _, size, _ = gram.split(" ")
    low = int(size[:-1])
    return f"{_item(tag)} of " + {0: "one letter", 14: "14 letters or more"}.get(low, f"{low} or {low + 1} letters")


_BY_BLOCK: dict[str, Callable[[str], str]] = {
    "characters": _characters,
    "words and marks": _words,
    "masked text": _masked,
    "grammar": lambda gram: _run(gram.split(" "), _token) + " at a sentence's start" * (gram.count(" ") < 2),
    "tags": _items,
    "relations": _relations,
    "distances": lambda gram: f"{_relation(gram.split(' ')[0])} at a distance of {_size(gram)} from its head",
    "morphology": lambda gram: " with ".join([_item(gram.split(" ")[0]), gram.split(" ")[1]]),
    "function words": _item,
    "function word pairs": _items,
    "function word triples": _items,
    "function word roles": _role,
    "function words in one sentence": lambda gram: " and ".join(map(_item, gram.split(" & "))) + " in one sentence",
    "general words": _item,
    "openings": _opening,
    "punctuation": lambda gram: ", and as the next mark ".join(map(_item, gram.split(" "))),
    "word lengths": _word_length,
    "repetition": lambda gram: f"{_item(gram.split(' ')[0])} that {_RECENCY[gram.partition(' ')[2]]}",
}


@cache
def _names() -> dict[str, dict[str, str]]:
    return tomllib.loads((files("dtgrams.report.grams") / "glosses.toml").read_text(encoding="utf-8"))
