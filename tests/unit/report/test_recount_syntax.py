"""A reader who has an explanation's words, the parsed texts and the lists of words must get the rates that it shows.

The reader here shares only the English names of tags, relations and marks with the product.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pytest

import dtgrams as api
from dtgrams.features.blocks import FeatureBlock, StyleBlock
from dtgrams.features.style.function_words import read_lexicons
from dtgrams.features.style.grams import TREE_BLOCKS, style_grams
from dtgrams.methods.verification.lambdag import GrammarBlock
from dtgrams.report.grams.glosses import gloss
from dtgrams.report.grams.label_names import mark_name, node_name, relation_name, tag_name
from dtgrams.syntax.parsing import parse_documents
from support import parsed

STORY = """\
Of course, the old ferry was delayed again; nobody (not even I) had been told why. "Who cares?" said Ann -- and she \
didn't wait... but the ferry came, since the wind had dropped: it cost 3 pounds & a well-known misunderstanding!

perhaps we should really try it. In fact they always do, although it is important that you never ask."""


@dataclass(eq=False)
class Node:
    form: str
    lemma: str
    tag: str
    feats: str
    relation: str
    position: int
    function_class: str | None
    head: "Node | None" = None
    children: list = field(default_factory=list)

    def name(self, label):
        return node_name({"upos": self.tag, "dep": self.relation, "both": f"{self.tag}#{self.relation}"}[label])

    @property
    def main_relation(self):
        return relation_name(self.relation.partition(":")[0])

    @property
    def tag_or_mark(self):
        return name_of_mark(self.form) if self.tag == "PUNCT" else tag_name(self.tag)

    @property
    def listed_or_not(self):
        if self.function_class:
            return word_for(self.function_class)
        return self.tag_or_mark if self.tag == "PUNCT" else re.sub("^an? ", "an unlisted ", tag_name(self.tag))


def word_for(word_class):
    return f"a word for “{'I' if word_class == 'i' else word_class.replace('_', ' ')}”"


def name_of_mark(typed):
    return mark_name({"...": "…", "--": "—"}.get(typed, typed)) or "an unusual mark"


@cache
def sentences_of(text):
    listed = read_lexicons("function_words")[text.language]
    sentences = []
    position = 0
    for words in text.trees.sentences():
        nodes = []
        for word in words:
            word_class = listed.get(f"{word.form.lower()}/{word.upos}") or listed.get(word.form.lower())
            nodes.append(Node(word.form, word.lemma, word.upos, word.feats, word.deprel, position, word_class))
            position += 1
        for node, word in zip(nodes, words, strict=True):
            if word.head:
                node.head = nodes[word.head - 1]
                node.head.children.append(node)
        sentences.append(nodes)
    return sentences


def count_run(run, sequence):
    return sum(sequence[start : start + len(run)] == run for start in range(len(sequence)))


def is_within(size, description):
    lowest, *highest = map(int, re.findall(r"\d+", description.replace(",", "")))
    return lowest <= size <= (highest[0] if highest else np.inf if "or more" in description else lowest)


def count_sisters(description, sisters, label):
    verb, listed = re.fullmatch("(are just|begin with|end with|include) (.*)", description).groups()
    run, names = listed.split(", then "), [sister.name(label) for sister in sisters]
    part = {"begin with": names[: len(run)], "end with": names[-len(run) :]}.get(verb, names)
    return int(names == run) if verb == "are just" else count_run(run, part)


def count_paths_down(names, nodes, label, to_a_leaf):
    matching = [node for node in nodes if node.name(label) == names[0]]
    if len(names) > 1:
        return sum(count_paths_down(names[1:], node.children, label, to_a_leaf) for node in matching)
    return sum(not (to_a_leaf and node.children) for node in matching)


def count_in_trees(description, nodes, label):
    if description.startswith("sisters that "):
        run, _, below = description.removeprefix("sisters that ").partition("; one of the sisters is ")
        path = below.removesuffix(", with nothing below").split(" above ")
        total = 0
        for family in [node.children for node in nodes] + [[node] for node in nodes if not node.head]:
            paths = count_paths_down(path, family, label, below.endswith("nothing below")) if below else 1
            total += count_sisters(run, family, label) * paths
        return total

    chain, _, dependents = description.partition(", whose dependents ")
    lowest, *above = chain.removesuffix(", at the top of the sentence").split(", under ")
    total = 0
    for node in nodes:
        line = [node]
        while line[-1].head:
            line.append(line[-1].head)
        names = [word.name(label) for word in line]
        names[0] += " without dependents" if not node.children and "without dependents" in lowest else ""
        if (names if chain.endswith("top of the sentence") else names[: 1 + len(above)]) == [lowest, *above]:
            total += count_sisters(dependents, node.children, label) if dependents else 1
    return total


def general_meanings(nodes, language):
    listed = read_lexicons("general_words")[language]
    while nodes:
        size = max(size for size in range(1, 5) if size == 1 or phrase_of(nodes[:size]) in listed)
        form, lemma, tag = phrase_of(nodes[:size]), nodes[0].lemma.lower(), nodes[0].tag
        entries = [entry for entry in (f"{form}/{tag}", form, f"{lemma}/{tag}", lemma) if entry in listed]
        yield word_for(listed[entries[0]]) if entries else "a word or mark that is not on the list"
        nodes = nodes[size:]


def phrase_of(nodes):
    return "_".join(node.form.lower() for node in nodes)


def count_repetitions(description, nodes):
    name, _, recency = description.partition(" whose lemma ")
    last_seen = {}
    total = 0
    for node in nodes:
        gap = node.position - last_seen.get(node.lemma.lower(), -np.inf)
        last_seen[node.lemma.lower()] = node.position
        matches = gap > 200 if recency.startswith("was not used in the last 200") else is_within(gap, recency)
        total += matches and tag_name(node.tag) == name
    return total


def count_openings(description, sentences):
    if description == "a sentence that opens in lower case":
        return sum(sentence[0].form[0].islower() for sentence in sentences)
    if description.startswith("a sentence that opens with "):
        return sum(description.endswith(f" with {sentence[0].listed_or_not}") for sentence in sentences)
    names = [node.listed_or_not for sentence in sentences for node in sentence]
    name = description.removesuffix(" after a comma, semicolon, colon or dash")
    return sum(count_run([pause, name], names) for pause in ("a comma", "a semicolon", "a colon", "a dash"))


def role_of(node):
    if not node.function_class:
        return "a word or mark that is not on the list"
    head = f" under {node.head.listed_or_not}" if node.head else ""
    return f"{word_for(node.function_class)} as {node.main_relation}{head}"


def recount(block, description, text):
    """Count in a parsed text what an English description names."""
    sentences = sentences_of(text)
    nodes = [node for sentence in sentences for node in sentence]
    run = description.split(", then ")
    feature = TREE_BLOCKS.get(block, block)
    if feature.startswith(("anc-", "sib-", "pq-", "inv-")):
        return count_in_trees(description, nodes, feature.rpartition("-")[2])
    if block.startswith("upos-"):
        return sum(count_run(run, [tag_name(node.tag) for node in sentence]) for sentence in sentences)
    if block == "grammar":
        content = ("NOUN", "PROPN", "VERB", "ADJ", "NUM", "SYM", "X")
        at_start = description.removesuffix(" at a sentence's start").split(", then ")
        total = 0
        for sentence in sentences:
            names = [tag_name(node.tag) if node.tag in content else f"“{node.form.lower()}”" for node in sentence]
            names.append("the sentence's end")
            total += count_run(run, names) if at_start == run else names[: len(at_start)] == at_start
        return total
    if block == "tags":
        return count_run(run, [node.tag_or_mark for node in nodes])
    if block == "function words" and description.endswith("not on the list"):
        return sum(not node.function_class for node in nodes)
    if block in ("function words", "function word pairs", "function word triples"):
        return count_run(run, [node.listed_or_not for node in nodes])
    if block == "function word roles":
        return [role_of(node) for node in nodes].count(description)
    if block == "function words in one sentence":
        both = set(re.findall("a word for “.*?”", description))
        return sum(both <= {node.listed_or_not for node in sentence} for sentence in sentences)
    if block == "general words":
        return list(general_meanings(nodes, text.language)).count(description)
    if block == "openings":
        return count_openings(description, sentences)
    if block == "repetition":
        return count_repetitions(description, nodes)
    if block == "punctuation":
        marks = re.findall(r"\.{2,}|-{2,}|[^\w\s']", text.text)
        return count_run(description.split(", and as the next mark "), [name_of_mark(mark) for mark in marks])
    if block == "morphology":
        return sum(
            f"{tag_name(node.tag)} with {feat}" == description for node in nodes for feat in node.feats.split("|")
        )
    if block == "word lengths":
        name, _, lengths = description.replace("one character", "1").partition(" of ")
        return sum(tag_name(node.tag) == name and is_within(len(node.form), lengths) for node in nodes)
    if block == "distances":
        name, _, distances = description.partition(" at a distance of ")
        attached = [node for node in nodes if node.head and node.main_relation == name]
        return sum(is_within(abs(node.position - node.head.position), distances) for node in attached)
    assert block == "relations"
    if description.startswith("a sentence of"):
        return sum(is_within(len(sentence), description) for sentence in sentences)
    if description.startswith("a paragraph of"):
        return sum(is_within(len(paragraph), description) for paragraph in text.text.split("\n\n"))
    return [f"{tag_name(node.tag)} as {node.main_relation}" for node in nodes].count(description)


@pytest.fixture(scope="module")
def story():
    # The last paragraph's length is at the edge of a bin.
    return parse_documents([api.Document(f"{STORY}\n\nIt was so late.", "en")], "compact")[0]


def test_every_gram_of_every_block_can_be_recounted_from_its_description(story):
    features = (
        "anc-1-dep",
        "anc-3-both",
        "sib-1-upos",
        "sib-3-dep",
        "pq-3-1-dep",
        "pq-2-3-upos",
        "inv-2-3-upos",
        "upos-3",
    )
    blocks = [*map(StyleBlock, style_grams(story)), *map(FeatureBlock, features), GrammarBlock()]
    for block in blocks:
        occurrences = block.occurrences(story, np.arange(len(block.ids(story))))
        for gram, count in Counter(occurrence.gram for occurrence in occurrences).items():
            description = gloss(block.name, gram)
            assert recount(block.name, description, story) == count, (block.name, description)


@pytest.mark.parametrize("method", ["adapted", "paper"])
def test_every_rate_across_languages_can_be_recounted(method):
    known, unknown = parsed("en"), parsed("de")[::10]
    result = api.attribute(known=known, unknown=unknown, method=method, explain=True)
    assert result.patterns.meaning.nunique() > 10
    for row in result.patterns.itertuples():
        counted = [text for text in known if text.author == row.writer]
        counted = counted or [text for text in unknown if text.id == row.id]
        occurrences = sum(recount(row.block, row.meaning, text) for text in counted)
        words = sum(len(re.findall(r"\w+", text.text)) for text in counted)
        assert row.rate == pytest.approx(1_000 * occurrences / words), (row.block, row.meaning)
    if method == "adapted":
        assert re.search(r"stands for [\w, /]+ in German; [\w, /]+ in English", result.explanation)
