"""Describe a gram in English, as a linguist would. Such a description is called its gloss.

A gram is a short pattern of characters, words or tags that a method counts. A kind of gram is called a feature if the
user can choose it, such as `char-3` (runs of three characters), and a block if it is built into a method, such as
`function words`. An argument called `block` may name either.

A DT-gram is a pattern of ancestors and siblings in a dependency tree, in which `*` is padding that stands for no word.
The feature `pq-2-3-upos` has DT-grams of the shape `pq`, with a chain of 2 ancestors (`vertical`) and 3 siblings
(`horizontal`), labelled with part-of-speech tags.
"""

from collections.abc import Callable, Iterable

from dtgrams.features.names import DTGRAMS, Feature, feature_named
from dtgrams.features.style.grams import TREE_BLOCKS
from dtgrams.features.vectors.ids import PADDING
from dtgrams.report.grams.label_names import mark_name, node_name, quoted, rule_named, tag_name
from dtgrams.report.grams.style_glosses import STYLE_GLOSSES

# The block `grammar` belongs to LambdaG, a method of authorship verification. Its grams have this many tokens, or fewer
# at the start of a sentence.
_GRAMMAR_GRAM_TOKENS = 3


def tree_feature(block: str) -> str | None:
    """Return the name of the DT-gram feature that a block or a feature counts, or None if it counts other grams."""
    return block if block in DTGRAMS else TREE_BLOCKS.get(block)


def counting_rule(block: str) -> str:
    """Return what a reader must know, beyond a gram's description, to count it. It may be an empty string."""
    if tree_feature(block):
        return rule_named("trees")
    if block.startswith(("upos-", "word-")):
        return rule_named("within sentences")
    return rule_named(block)


def gloss(block: str, gram: str) -> str:
    """Describe a gram in English, given the name of its block or feature and the gram's text.

    Examples:
        >>> gloss("pq-2-2-upos", "VERB NOUN * DET")
        'a noun, under a verb, whose dependents begin with a determiner'
    """
    if block in _GLOSSES_BY_BLOCK:
        return _GLOSSES_BY_BLOCK[block](gram)
    # `TREE_BLOCKS` maps each block of DT-grams to the feature that it counts.
    feature = feature_named(TREE_BLOCKS.get(block, block))
    labels = gram.split(" ")
    if feature.kind == "char":
        return _describe_characters(gram, "in any letter case")
    if feature.kind == "words" and " " in gram:
        return f"{_describe_words(gram)}, with or without punctuation between its words"
    if feature.kind in ("word", "words"):
        return _describe_words(gram)
    if feature.kind == "path":
        name_of = quoted if feature.label == "lemma" else node_name
        return f"a path from the root through {_join_in_order(name_of(label) for label in labels)}"
    if feature.kind == "upos":
        return _join_in_order(node_name(label) for label in labels)
    return _describe_dtgram(feature, labels)


def _describe_dtgram(feature: Feature, labels: list[str]) -> str:
    """Describe a DT-gram of any of the four shapes.

    `anc` is a chain of ancestors, and `pq` is such a chain followed by a run of the lowest word's children. `sib` is a
    run of siblings, and `inv` is such a run followed by a path that leads down from any child of the same head.
    """
    if feature.kind == "anc":
        phrases = _describe_chain(labels)
        if labels[-1] == PADDING:
            phrases[0] += " without dependents"
        return ", ".join(phrases)
    if feature.kind == "pq":
        phrases = _describe_chain(labels[: feature.vertical])
        phrases.append(f"whose dependents {_describe_siblings(labels[feature.vertical :])}")
        return ", ".join(phrases)

    description = f"sisters that {_describe_siblings(labels[: feature.horizontal])}"
    path = labels[feature.horizontal :]
    if path:
        description += f"; one of the sisters is {' above '.join(_word_names(path))}"
        if path[-1] == PADDING:
            description += ", with nothing below"
    return description


def _describe_chain(labels: list[str]) -> list[str]:
    """Return phrases such as `a noun` and `under a verb` for a chain of ancestors, from its last, lowest word up."""
    lowest, *ancestors = reversed(_word_names(labels))
    phrases = [lowest]
    phrases += [f"under {ancestor}" for ancestor in ancestors]
    if labels[0] == PADDING:
        phrases.append("at the top of the sentence")
    return phrases


def _describe_siblings(labels: list[str]) -> str:
    """Return a phrase such as `begin with a determiner`. Padding at an end means that no sibling lies beyond it."""
    has_first_sibling = labels[0] == PADDING
    has_last_sibling = labels[-1] == PADDING
    if has_first_sibling and has_last_sibling:
        verb = "are just"
    elif has_first_sibling:
        verb = "begin with"
    elif has_last_sibling:
        verb = "end with"
    else:
        verb = "include"
    return f"{verb} {_join_in_order(_word_names(labels))}"


def _word_names(labels: list[str]) -> list[str]:
    """Return the English name of each label that is not padding."""
    return [node_name(label) for label in labels if label != PADDING]


def _join_in_order(names: Iterable[str]) -> str:
    return ", then ".join(names)


def _describe_words(gram: str) -> str:
    """Describe a word, a punctuation mark, or several of them in a row."""
    if name := mark_name(gram):
        return name
    if " " in gram:
        return f"the sequence {quoted(gram)}"
    if gram[0].isalnum():
        return f"the word {quoted(gram)}"
    return f"the mark {quoted(gram)}"


def _describe_characters(gram: str, case_rule: str = "in exactly this letter case") -> str:
    """Describe a character n-gram.

    A space is named as a space, and not as the edge of a word, since a word after a bracket has no space before it.
    """
    letters = gram.strip(" ")
    if not letters.isalpha():
        description = f"the characters {quoted(_visible_spaces(gram))}"
    elif gram.startswith(" ") and gram.endswith(" "):
        description = f"{quoted(letters)} between spaces"
    elif gram.startswith(" "):
        description = f"{quoted(letters)} after a space"
    elif gram.endswith(" "):
        description = f"{quoted(letters)} before a space"
    else:
        description = f"the letters {quoted(letters)}"
    has_case = gram.lower() != gram.upper()
    return f"{description}, {case_rule}" if has_case else description


def _visible_spaces(gram: str) -> str:
    return gram.replace(" ", "␣").replace("\n", "↵")


def _describe_masked_characters(gram: str) -> str:
    """Describe a character n-gram of a text in which the letters of all but the most common words became `*`."""
    description = _describe_characters(gram)
    if "*" in gram or "0" in gram:
        return f"{description}, after masking: * is a letter of a rarer word, and 0 a digit of a rarer number"
    if any(character.isalnum() for character in gram):
        return f"{description}, after masking: only the commonest words count"
    return description


def _describe_grammar(gram: str) -> str:
    """Describe a gram of LambdaG. Each of its tokens is a part-of-speech tag, a word or mark as written, or `(end)`."""
    names = []
    for token in gram.split(" "):
        if token == "(end)":
            names.append("the sentence's end")
        else:
            names.append(tag_name(token) or quoted(token))
    description = _join_in_order(names)
    if len(names) < _GRAMMAR_GRAM_TOKENS:
        description += " at a sentence's start"
    return description


_GLOSSES_BY_BLOCK: dict[str, Callable[[str], str]] = {
    "characters": _describe_characters,
    "words and marks": _describe_words,
    "masked text": _describe_masked_characters,
    "grammar": _describe_grammar,
    **STYLE_GLOSSES,
}
