import math
from collections import Counter
from xml.etree import ElementTree

import networkx as nx
import pytest
from hypothesis import given

from dtgrams.document import Document
from dtgrams.features.grams import Grams
from dtgrams.features.graphs.graph import ROOT, Graph
from dtgrams.features.graphs.paths import FEATURE_SETS, graph_of
from dtgrams.features.graphs.synonyms import wordnet_synonyms
from dtgrams.methods.classifiers.graphs import similarities
from dtgrams.report.pages import graph_picture
from dtgrams.syntax.trees import Parse
from support import parses, tree

CATS = tree("Cats/NOUN/2/nsubj", "chase/VERB/0/root", "mice/NOUN/2/obj")
MICE = tree("mice/NOUN/2/nsubj", "run/VERB/0/root")
TEXT = Parse.of([CATS, CATS, MICE])
CAT, CHASE, MOUSE, RUN = ("cats", "NOUN"), ("chase", "VERB"), ("mice", "NOUN"), ("run", "VERB")


def similarity(first, second, feature_set):
    return similarities([Document("", parse=first)], [[Document("", parse=second)]], feature_set)[0, 0]


def plain_paths(parse, name):
    """Each end node's path as a Counter, as the paper describes it."""
    paths, chosen = {ROOT: Counter()}, FEATURE_SETS[name]
    for (word, tag), step in graph_of([parse], name).steps.items():
        vowels = [letter for letter in word if letter in "aeiouy"]
        own = [("tag", tag), ("relation", step.relation)] + [("word", word)] * chosen.words
        own += [("vowels", *vowels), ("set", *sorted(set(vowels))), ("suffix", word[-3:])] * chosen.spelling
        paths[word, tag] = paths[step.head] + Counter(own)
    del paths[ROOT]
    return paths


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
    assert Grams(Document("", parse=TEXT)).names("path-lemma") == ["run", "chase", "run mice", "chase cats"]
    # Without frequencies both ways to `mice` are as short, and the head that sorts first wins.
    assert Graph.of([TEXT], weighted=False).steps[MOUSE] == (CHASE, "obj", 2)


def test_a_similarity_worked_by_hand():
    # `chase` and `cats` have equal paths. `mice` has VERB, root and NOUN in both, but obj against nsubj.
    assert similarity(Parse.of([CATS]), TEXT, "LemFreq") == pytest.approx(1 + 1 + 3 / 4)
    assert similarity(Parse.of([CATS]), TEXT, "LemFreqLexMor") == pytest.approx(1 + 1 + 4 / 6)


@given(parses)
def test_paths_are_as_short_as_networkx_finds_and_no_order_changes_them(parse):
    graph, reference = Graph.of([parse]), nx.MultiDiGraph()
    reference.add_node(ROOT)
    weights = graph.weights()
    reference.add_weighted_edges_from((head, node, weight) for (head, node, _), weight in weights.items())
    distances = nx.single_source_dijkstra_path_length(reference, ROOT)
    assert {ROOT: 0} | {node: step.distance for node, step in graph.steps.items()} == distances
    assert all(
        distances[head] + weights[head, node, relation] == far for node, (head, relation, far) in graph.steps.items()
    )
    assert Graph.of([Parse.of(parse.sentences()[::-1])]).steps == graph.steps


@given(parses, parses)
def test_one_dot_product_equals_the_sum_of_path_cosines(first, second):
    for name in FEATURE_SETS:
        left, right = plain_paths(first, name), plain_paths(second, name)
        pairs = ((left[node], right[node]) for node in left.keys() & right.keys())
        cosines = (
            sum(a[key] * b[key] for key in a) / math.hypot(*a.values()) / math.hypot(*b.values()) for a, b in pairs
        )
        assert similarity(first, second, name) == pytest.approx(sum(cosines))


def test_the_wordless_form_sees_through_translation():
    german = tree("Katzen/NOUN/2/nsubj", "jagen/VERB/0/root", "Mäuse/NOUN/2/obj")
    assert similarity(Parse.of([CATS]), Parse.of([german]), "Wordless") == pytest.approx(2)
    assert similarity(Parse.of([CATS]), Parse.of([german]), "LemFreq") == 0


def test_a_synonym_inherits_its_words_edges(tmp_path):
    for part in ("noun", "adj", "adv"):
        (tmp_path / f"index.{part}").write_text("  1 a licence line\n")
    (tmp_path / "index.verb").write_text(
        "chase v 2 1 @ 2 0 01 02\nfollow v 1 0 1 0 02\ngo_after v 1 0 1 0 01\ntail v 1 0 1 0 01\n"
    )
    graph = Graph.of([Parse.of([CATS])], synonyms=wordnet_synonyms(str(tmp_path)))
    tail = ("tail", "VERB")
    assert graph.edges.keys() - Graph.of([Parse.of([CATS])]).edges.keys() == {
        (ROOT, tail, "root"),
        (tail, CAT, "nsubj"),
        (tail, MOUSE, "obj"),
    }


def test_a_drawing_marks_the_shortest_paths_and_keeps_words_as_text():
    picture = ElementTree.fromstring(graph_picture(Graph.of([TEXT, Parse.of([tree("<b>/X/0/root")])])))
    assert {"<b>_X", "mice_NOUN", "obj 4"} & set(picture.itertext()) == {"<b>_X", "mice_NOUN"}
    assert Counter(path.get("stroke") for path in picture.findall("{*}path")) == {"#2563a8": 5, "#b8bfca": 1}
