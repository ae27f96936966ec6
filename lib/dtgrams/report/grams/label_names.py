"""Look up English names for Universal Dependencies tags and relations, and for punctuation marks, in glosses.toml."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


def tag_name(label: str) -> str | None:
    """Return the name of a part-of-speech tag, such as `a noun` for `NOUN`, or None if the label is no tag."""
    return _names()["tags"].get(label)


def mark_name(label: str) -> str | None:
    """Return the name of a punctuation mark, such as `a comma`, or None if the label is no common mark."""
    return _names()["marks"].get(label)


def relation_name(label: str) -> str:
    """Return the name of a dependency relation, such as `an object` for `obj`.

    A subtype without a name follows in brackets, as in `an oblique (tmod)`. An unknown relation is only quoted.
    """
    relations = _names()["relations"]
    if label in relations:
        return relations[label]
    main_type, _, subtype = label.partition(":")
    if main_type in relations:
        return f"{relations[main_type]} ({subtype})"
    return quoted(label)


def node_name(label: str) -> str:
    """Return the name for the label of a word in a tree, which is a tag, a relation, or both, as in `NOUN#obj`."""
    tag, _, relation = label.partition("#")
    if relation:
        return f"{node_name(tag)} as {relation_name(relation)}"
    return tag_name(label) or relation_name(label)


def rule_named(name: str) -> str:
    """Return a rule of counting, by its own name or that of its block, or an empty string if there is none."""
    for rule in _names()["rules"].values():
        if name in rule["blocks"]:
            return rule["text"]
    return ""


def quoted(text: str) -> str:
    """Return a text in quotation marks, with ¶ for each line break."""
    return "“" + text.replace("\n", "¶") + "”"


@cache
def _names() -> dict[str, dict[str, Any]]:
    return tomllib.loads((files("dtgrams.report.grams") / "glosses.toml").read_text(encoding="utf-8"))
