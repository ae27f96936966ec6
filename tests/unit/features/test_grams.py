import json
from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer

from dtgrams.document import Document
from dtgrams.errors import InputError, SettingsError
from dtgrams.features.encoded import Batch, batches, encode
from dtgrams.features.forest import node_labels
from dtgrams.features.grams import Grams
from dtgrams.features.life import LIFE_NAMES, life
from dtgrams.features.names import DTGRAMS, expand_features, feature_named
from dtgrams.syntax.conllu import read_conllu, write_conllu
from dtgrams.syntax.trees import Parse
from support import DATA, parses, tree


def grams_of(*sentences):
    return Grams(Document("", parse=Parse.of(sentences)))


def plain_grams(sentence, feature):
    """The definitions in docs/methods.md, word by word."""
    label = dict(enumerate(node_labels(Parse.of([sentence]), feature.label), start=1))
    children = {head: [at for at, word in enumerate(sentence, start=1) if word.head == head] for head in (0, *label)}
    v, h = feature.vertical, feature.horizontal

    def chain(word, size):
        return (
            [] if not size else ["*"] * size if not word else [*chain(sentence[word - 1].head, size - 1), label[word]]
        )

    def windows(family):
        row = ["*"] * (h - 1) + [label[word] for word in family] + ["*"] * (h - 1)
        return [row[start : start + h] for start in range(len(row) - h + 1)]

    def paths(word, size):
        below = [path for child in children[word] for path in paths(child, size - 1)] if size > 1 else []
        return [[label[word], *path] for path in below or [["*"] * (size - 1)]]

    families = {head: family for head, family in children.items() if family}
    if feature.kind == "anc":
        slides = ((word, slide) for word in label for slide in range(1 if children[word] else v))
        return [chain(word, v - slide) + ["*"] * slide for word, slide in slides]
    if feature.kind == "sib":
        return [window for family in families.values() for window in windows(family)]
    if feature.kind == "pq":
        return [chain(head, v) + window for head, family in families.items() if head for window in windows(family)]
    return [
        w + path for family in families.values() for w in windows(family) for word in family for path in paths(word, v)
    ]


def test_all_120_features_equal_the_reference_counts(dtgrams):
    result = dtgrams("grams", DATA / "gram-vectors/trees.conllu", "--feature", "dtgrams")
    assert len(DTGRAMS) == 120
    assert json.loads(result.out) == json.loads((DATA / "gram-vectors/counts.json").read_text())


def test_the_papers_eleven_grams_come_in_its_order():
    mouse = tree("a/DET/2/det", "mouse/NOUN/0/dobj", "in/ADP/5/case", "the/DET/5/det", "field/NOUN/2/nmod")
    printed = (
        "X-X-dobj X-dobj-det dobj-det-X det-X-X X-dobj-nmod dobj-nmod-case nmod-case-X case-X-X "
        "dobj-nmod-det nmod-det-X det-X-X"
    )
    assert grams_of(mouse).names("anc-3-dep") == [gram.replace("X", "*").replace("-", " ") for gram in printed.split()]


@given(parses)
def test_any_forest_has_the_grams_of_the_plain_definition_and_one_id_for_each(parse):
    grams, ids = Grams(Document("", parse=parse)), {}
    for name in DTGRAMS:
        plain = Counter(" ".join(gram) for each in parse.sentences() for gram in plain_grams(each, feature_named(name)))
        assert grams.named_counts(name) == plain
        named = dict(zip(grams.ids(name).tolist(), grams.names(name), strict=True))
        counts = grams.counts(name)
        assert {named[gram]: count for gram, count in zip(*counts, strict=True)} == plain
        assert not ids.keys() & named.keys()
        ids |= named


def test_a_very_deep_tree_needs_no_recursion():
    assert grams_of(tree(*(f"w/X/{head}/dep" for head in range(2_000)))).named_counts("anc-2-upos")["X X"] == 1_999


def test_word_and_tag_ngrams_stay_within_a_sentence():
    grams = grams_of(tree("Cats/NOUN/2/nsubj", "Sleep/VERB/0/root"), tree("Dogs/NOUN/2/nsubj", "bark/VERB/0/root"))
    assert grams.names("word-2") == ["cats sleep", "dogs bark"]
    assert grams.named_counts("upos-2") == {"NOUN VERB": 2}
    assert grams.names("upos-3") == []


def test_character_ngrams_equal_scikit_learns():
    text = "Größe  matters,\n\nsagte sie. Größe!"
    expected = CountVectorizer(analyzer="char", ngram_range=(3, 3)).build_analyzer()(text)
    assert Grams(Document(text)).names("char-3") == expected


def test_life_counts_types_by_how_often_they_occur():
    values = dict(zip(LIFE_NAMES, life("a b b c c c c c d"), strict=True))
    assert [values[f"50 {count} mean"] for count in ("types", "once", "2-4", "5-10")] == [4, 2, 1, 1]
    sliding = dict(zip(LIFE_NAMES, life("a " * 50 + "b"), strict=True))
    assert (sliding["50 types mean"], sliding["50 types mean/sd"]) == (1.5, 3)


def test_patterns_expand_and_a_wrong_name_is_explained():
    assert expand_features(["sib-?-dep", "sib-1-dep"]) == [f"sib-{size}-dep" for size in (1, 2, 3, 4)]
    with pytest.raises(SettingsError, match="unknown feature 'pq-9-upos'"):
        expand_features(["pq-9-upos"])


@given(parses)
def test_conllu_is_read_as_it_was_written(parse):
    assert read_conllu("".join(write_conllu(parse, "id")), "file") == parse


@pytest.mark.parametrize("heads", [(2, 1), (0, 0), (0, 3)])
def test_heads_that_are_no_tree_are_refused(heads):
    lines = "".join(f"{at}\tw\tw\tX\t_\t_\t{head}\tdep\t_\t_\n" for at, head in enumerate(heads, start=1))
    with pytest.raises(InputError, match=r"f, line 1: .* one tree"):
        read_conllu(lines, "f")


@given(st.lists(st.tuples(parses, st.text("ab é\n𝒳")), min_size=1, max_size=4))
def test_grams_counted_from_encodings_of_many_documents_are_each_documents_own(drawn):
    documents, by_layer = [Document(text, parse=parse) for parse, text in drawn], defaultdict(list)
    for name in expand_features(["dtgrams", "char-*", "word*", "upos-*", "path-*"]):
        by_layer[feature_named(name).layer].append(name)
    own = list(map(Grams, documents))
    for layer, names in by_layer.items():
        batch = Batch([encode(each, layer) for each in documents])
        for name, grams in zip(names, batch.occurrences(names), strict=True):
            tallies, starts = grams.tallies()
            found = list(zip(*tallies, strict=True))
            expected = [list(zip(*each.counts(name), strict=True)) for each in own]
            assert [found[start:end] for start, end in pairwise(starts)] == expected, name


@pytest.mark.parametrize("distinct", [256, 257, 2**16 + 1])
def test_an_encoding_has_room_for_any_number_of_labels(distinct):
    documents = [Document(" ".join(f"w{number}" for number in range(size))) for size in (distinct, 3, distinct)]
    found = [
        grams.ids for batch in batches(encode(x, "words") for x in documents) for grams in batch.occurrences(["words"])
    ]
    assert np.concatenate(found).tolist() == [gram for each in documents for gram in Grams(each).ids("words")]
