"""Integrated syntactic graphs: their edges, shortest paths, similarities and drawings."""

import math
from collections import Counter
from xml.etree import ElementTree

import networkx as nx
import pytest
from hypothesis import given

from dtgrams.document import Document
from dtgrams.features.grams import DocumentGrams
from dtgrams.features.graphs.graph import ROOT, Graph
from dtgrams.features.graphs.paths import FEATURE_SETS, build_graph
from dtgrams.features.graphs.synonyms import wordnet_synonyms
from dtgrams.methods.classifiers.graphs import similarities
from dtgrams.report.pages import graph_picture
from dtgrams.trees import Parse
from support import parses, tree

CATS = tree("Cats/NOUN/2/nsubj", "chase/VERB/0/root", "mice/NOUN/2/obj")
MICE = tree("mice/NOUN/2/nsubj", "run/VERB/0/root")
TEXT = Parse.from_sentences([CATS, CATS, MICE])
CAT = ("cats", "NOUN")
CHASE = ("chase", "VERB")
MOUSE = ("mice", "NOUN")
RUN = ("run", "VERB")


def similarity(first, second, feature_set):
    return similarities([Document("", parse=first)], [[Document("", parse=second)]], feature_set)[0, 0]


def paths_by_definition(parse, feature_set_name):
    """Return what is counted on the path to each node, as the paper describes it."""
    feature_set = FEATURE_SETS[feature_set_name]
    paths = {ROOT: Counter()}
    for (word, tag), step in build_graph([parse], feature_set_name).steps.items():
        attributes = [("tag", tag), ("relation", step.relation)]
        if feature_set.counts_words:
            attributes.append(("word", word))
        if feature_set.counts_spelling:
            vowels = [letter for letter in word if letter in "aeiouy"]
            attributes += [("vowels", *vowels), ("set", *sorted(set(vowels))), ("suffix", word[-3:])]
        paths[word, tag] = paths[step.head] + Counter(attributes)
    del paths[ROOT]
    return paths


def cosine(first, second):
    dot_product = sum(count * second[key] for key, count in first.items())
    return dot_product / math.hypot(*first.values()) / math.hypot(*second.values())


def test_a_graph_worked_by_hand():
    graph = Graph.of([TEXT])
    # A weight is the pair's count plus the relation's: root and nsubj occur three times, obj twice.
    assert graph.weights() == {
        (ROOT, CHASE, "root"): 2 + 3,
        (ROOT, RUN, "root"): 1 + 3,
        (CHASE, CAT, "nsubj"): 2 + 3,
        (CHASE, MOUSE, "obj"): 2 + 2,
        (RUN, MOUSE, "nsubj"): 1 + 3,
    }
    assert graph.steps[MOUSE] == (RUN, "nsubj", 8)
    assert DocumentGrams(Document("", parse=TEXT)).names("path-lemma") == ["run", "chase", "run mice", "chase cats"]
    # Without frequencies both paths to `mice` are equally short, and the head that sorts first wins.
    assert Graph.of([TEXT], weighted=False).steps[MOUSE] == (CHASE, "obj", 2)


def test_a_similarity_worked_by_hand():
    # `chase` and `cats` have equal paths. `mice` has VERB, root and NOUN in both, but obj against nsubj.
    assert similarity(Parse.from_sentences([CATS]), TEXT, "LemFreq") == pytest.approx(1 + 1 + 3 / 4)
    assert similarity(Parse.from_sentences([CATS]), TEXT, "LemFreqLexMor") == pytest.approx(1 + 1 + 4 / 6)


@given(parses)
def test_paths_are_as_short_as_networkx_finds_whatever_the_order_of_sentences(parse):
    graph = Graph.of([parse])
    reference = nx.MultiDiGraph()
    reference.add_node(ROOT)
    weights = graph.weights()
    reference.add_weighted_edges_from((head, node, weight) for (head, node, _), weight in weights.items())
    distances = nx.single_source_dijkstra_path_length(reference, ROOT)
    assert {ROOT: 0} | {node: step.distance for node, step in graph.steps.items()} == distances
    for node, step in graph.steps.items():
        assert distances[step.head] + weights[step.head, node, step.relation] == step.distance
    assert Graph.of([Parse.from_sentences(parse.sentences()[::-1])]).steps == graph.steps


@given(parses, parses)
def test_one_dot_product_equals_the_sum_of_path_cosines(first, second):
    for feature_set in FEATURE_SETS:
        first_paths = paths_by_definition(first, feature_set)
        second_paths = paths_by_definition(second, feature_set)
        shared_nodes = first_paths.keys() & second_paths.keys()
        expected = sum(cosine(first_paths[node], second_paths[node]) for node in shared_nodes)
        assert similarity(first, second, feature_set) == pytest.approx(expected)


def test_only_wordless_graphs_match_a_text_with_its_translation():
    german = tree("Katzen/NOUN/2/nsubj", "jagen/VERB/0/root", "Mäuse/NOUN/2/obj")
    assert similarity(Parse.from_sentences([CATS]), Parse.from_sentences([german]), "Wordless") == pytest.approx(2)
    assert similarity(Parse.from_sentences([CATS]), Parse.from_sentences([german]), "LemFreq") == 0


def test_a_synonym_inherits_its_words_edges(tmp_path):
    for part in ("noun", "adj", "adv"):
        (tmp_path / f"index.{part}").write_text("  1 a licence line\n")
    (tmp_path / "index.verb").write_text(
        "chase v 2 1 @ 2 0 01 02\nfollow v 1 0 1 0 02\ngo_after v 1 0 1 0 01\ntail v 1 0 1 0 01\n"
    )
    graph = Graph.of([Parse.from_sentences([CATS])], synonyms=wordnet_synonyms(str(tmp_path)))
    tail = ("tail", "VERB")
    assert graph.edges.keys() - Graph.of([Parse.from_sentences([CATS])]).edges.keys() == {
        (ROOT, tail, "root"),
        (tail, CAT, "nsubj"),
        (tail, MOUSE, "obj"),
    }


def test_a_drawing_marks_the_shortest_paths_and_keeps_words_as_text():
    picture = ElementTree.fromstring(graph_picture(Graph.of([TEXT, Parse.from_sentences([tree("<b>/X/0/root")])])))
    labels = set(picture.itertext())
    assert {"<b>_X", "mice_NOUN"} <= labels
    # This is the one edge that is on no shortest path. It is drawn in grey, without a label.
    assert "obj 4" not in labels
    assert Counter(path.get("stroke") for path in picture.findall("{*}path")) == {"#2563a8": 5, "#b8bfca": 1}
