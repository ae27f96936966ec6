"""The grams of every feature, from one document and from encodings of many."""

import json
import re
from collections import Counter, defaultdict
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer

from dtgrams.corpus.files.conllu import read_conllu, write_conllu
from dtgrams.corpus.text.words import WORD, WORD_OR_MARK, replace_words, words_and_marks
from dtgrams.document import Document
from dtgrams.errors import InputError, SettingsError
from dtgrams.features import surface
from dtgrams.features.encoded import EncodingBatch, batch_encodings, encode
from dtgrams.features.forest import node_labels
from dtgrams.features.grams import DocumentGrams
from dtgrams.features.life import LIFE_NAMES, life_vector
from dtgrams.features.names import DTGRAMS, expand_features, feature_named
from dtgrams.features.style.function_words import general_words
from dtgrams.features.vectors.ids import Vector, all_ngram_ids, hash_labels, look_up, ngram_ids
from dtgrams.trees import Parse
from support import DATA, parses, tree


def grams_of(*sentences):
    return DocumentGrams(Document("", parse=Parse.from_sentences(sentences)))


def grams_by_definition(sentence, feature):
    """Return a sentence's DT-grams as lists of labels, following the definitions in docs/methods.md word by word.

    As in CoNLL-U, words are numbered from 1, and the root's head is 0.
    """
    labels = dict(enumerate(node_labels(Parse.from_sentences([sentence]), feature.label), start=1))
    children = {number: [] for number in (0, *labels)}
    for number, word in enumerate(sentence, start=1):
        children[word.head].append(number)
    height = feature.vertical
    width = feature.horizontal

    def chain(word, size):
        if size == 0 or word == 0:
            return ["*"] * size
        return [*chain(sentence[word - 1].head, size - 1), labels[word]]

    def windows(family):
        padding = ["*"] * (width - 1)
        line = padding + [labels[word] for word in family] + padding
        return [line[start : start + width] for start in range(len(line) - width + 1)]

    def paths(word, size):
        if size == 1 or not children[word]:
            return [[labels[word]] + ["*"] * (size - 1)]
        return [[labels[word], *path] for child in children[word] for path in paths(child, size - 1)]

    grams = []
    if feature.kind == "anc":
        for word in labels:
            shifts = [0] if children[word] else range(height)
            grams += [chain(word, height - shift) + ["*"] * shift for shift in shifts]
        return grams
    for head, family in children.items():
        if not family:
            continue
        if feature.kind == "sib":
            grams += windows(family)
        elif feature.kind == "pq" and head != 0:
            grams += [chain(head, height) + window for window in windows(family)]
        elif feature.kind == "inv":
            for window, word in product(windows(family), family):
                grams += [window + path for path in paths(word, height)]
    return grams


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
def test_any_forest_has_the_grams_of_the_definition_and_one_id_for_each(parse):
    grams = DocumentGrams(Document("", parse=parse))
    ids_of_other_features = set()
    for feature in DTGRAMS:
        expected = Counter()
        for sentence in parse.sentences():
            expected.update(" ".join(gram) for gram in grams_by_definition(sentence, feature_named(feature)))
        assert grams.named_counts(feature) == expected

        name_by_id = dict(zip(grams.ids(feature).tolist(), grams.names(feature), strict=True))
        ids, counts = grams.counts(feature)
        assert {name_by_id[gram_id]: count for gram_id, count in zip(ids, counts, strict=True)} == expected
        assert ids_of_other_features.isdisjoint(name_by_id)
        ids_of_other_features.update(name_by_id)


def test_a_very_deep_tree_needs_no_recursion():
    one_long_chain = tree(*(f"w/X/{head}/dep" for head in range(2_000)))
    assert grams_of(one_long_chain).named_counts("anc-2-upos")["X X"] == 1_999


def test_word_and_tag_ngrams_stay_within_a_sentence():
    grams = grams_of(tree("Cats/NOUN/2/nsubj", "Sleep/VERB/0/root"), tree("Dogs/NOUN/2/nsubj", "bark/VERB/0/root"))
    assert grams.names("word-2") == ["cats sleep", "dogs bark"]
    assert grams.named_counts("upos-2") == {"NOUN VERB": 2}
    assert grams.names("upos-3") == []


def test_character_ngrams_equal_scikit_learns():
    text = "Größe  matters,\n\nsagte sie. Größe!"
    expected = CountVectorizer(analyzer="char", ngram_range=(3, 3)).build_analyzer()(text)
    assert DocumentGrams(Document(text)).names("char-3") == expected


def test_life_counts_types_by_how_often_they_occur():
    one_window = dict(zip(LIFE_NAMES, life_vector("a b b c c c c c d"), strict=True))
    assert [one_window[f"50 {band} mean"] for band in ("types", "once", "2-4", "5-10")] == [4, 2, 1, 1]
    # The first window of 50 words has one type, and the second has two.
    two_windows = dict(zip(LIFE_NAMES, life_vector("a " * 50 + "b"), strict=True))
    assert two_windows["50 types mean"] == 1.5
    assert two_windows["50 types mean/sd"] == 3


def test_a_general_phrase_at_the_end_of_a_text_covers_only_words_that_exist():
    parse = Parse.from_sentences([tree("Cats/NOUN/0/root", "of/ADP/3/case", "course/NOUN/1/nmod")])
    assert list(general_words(parse, "en")) == [("another word", range(1)), ("of course", range(1, 3))]


def test_patterns_expand_and_a_wrong_name_is_explained():
    assert expand_features(["sib-?-dep", "sib-1-dep"]) == [f"sib-{size}-dep" for size in (1, 2, 3, 4)]
    with pytest.raises(SettingsError, match="unknown feature 'pq-9-upos'"):
        expand_features(["pq-9-upos"])


@given(parses)
def test_conllu_is_read_as_it_was_written(parse):
    assert read_conllu("".join(write_conllu(parse, "id")), "file") == parse


@pytest.mark.parametrize("heads", [(2, 1), (0, 0), (0, 3)], ids=["cycle", "two roots", "head out of range"])
def test_heads_that_are_no_tree_are_refused(heads):
    lines = "".join(f"{number}\tw\tw\tX\t_\t_\t{head}\tdep\t_\t_\n" for number, head in enumerate(heads, start=1))
    with pytest.raises(InputError, match=r"f, line 1: .* one tree"):
        read_conllu(lines, "f")


@given(st.lists(st.tuples(parses, st.text("ab é\n𝒳")), min_size=1, max_size=4))
def test_a_batch_of_encodings_has_the_same_counts_as_each_document_alone(parses_and_texts):
    documents = [Document(text, parse=parse) for parse, text in parses_and_texts]
    document_grams = [DocumentGrams(document) for document in documents]
    features_by_layer = defaultdict(list)
    for feature in expand_features(["dtgrams", "char-*", "word*", "upos-*", "path-*"]):
        features_by_layer[feature_named(feature).layer].append(feature)

    for layer, features in features_by_layer.items():
        batch = EncodingBatch([encode(document, layer) for document in documents])
        for feature, occurrences in zip(features, batch.occurrences(features), strict=True):
            counts, starts = occurrences.counts_by_document()
            for grams, (start, end) in zip(document_grams, pairwise(starts), strict=True):
                expected = grams.counts(feature)
                assert counts.ids[start:end].tolist() == expected.ids.tolist(), feature
                assert counts.values[start:end].tolist() == expected.values.tolist(), feature


@pytest.mark.parametrize("distinct_words", [256, 257, 2**16 + 1])
def test_an_encoding_has_room_for_any_number_of_labels(distinct_words):
    documents = []
    expected_ids = []
    for size in (distinct_words, 3, distinct_words):
        document = Document(" ".join(f"w{number}" for number in range(size)))
        documents.append(document)
        expected_ids += DocumentGrams(document).ids("words").tolist()

    ids = []
    for batch in batch_encodings(encode(document, "words") for document in documents):
        [occurrences] = batch.occurrences(["words"])
        ids += occurrences.ids.tolist()
    assert ids == expected_ids


@given(st.text("ab1²_ é\t\n\x1c\x85\u00a0'-]^\\ſ字\u0301"))
def test_the_quick_ways_to_split_and_mask_a_text_agree_with_the_plain_ones(text):
    for sample in (text, text.replace("字", "").replace("\u0301", "")):
        assert words_and_marks(sample) == WORD_OR_MARK.findall(sample)
        assert replace_words(sample, "<{}>".format) == WORD.sub(r"<\g<0>>", sample)
        joined = re.sub(r"(?<!\n)\n(?!\n)", " ", sample)
        assert surface.characters(sample).labels == re.sub(r"[^\S\n]+", " ", joined)


@given(st.text("abc", max_size=8))
def test_all_ngrams_have_the_ids_of_the_single_ones(text):
    hashes = hash_labels(list(text))
    expected = [ngram_ids(hashes, np.arange(len(text) - size + 1), size) for size in (3, 1, 5)]
    assert all_ngram_ids(hashes, (3, 1, 5)).tolist() == np.concatenate(expected).tolist()


@pytest.mark.parametrize("count", [10, 300_000])
@pytest.mark.parametrize("dtype", [bool, np.int32, float])
def test_few_and_many_ids_are_looked_up_alike(count, dtype):
    vector = Vector(np.array([-5, 2, 7]), np.array([3, 1, 2]).astype(dtype))
    ids = np.random.default_rng(0).integers(-6, 9, count)
    found = look_up(vector, ids)
    assert found.tolist() == [dict(zip(*vector, strict=True)).get(gram, 0) for gram in ids.tolist()]
