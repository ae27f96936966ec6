"""Delta and its relatives, and the words and samples that they count."""

import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dtgrams as api
from dtgrams import Document, DtgramsError
from dtgrams.corpus.text.words import WORD, word_list, word_starts
from dtgrams.features.grams import DocumentGrams
from dtgrams.features.segments import middle_words, word_count, word_samples, work_of
from dtgrams.features.vectors.ids import hash_label, hash_labels
from dtgrams.methods.classifiers.distances import DISTANCES
from support import AUTHORS, DATA, parsed, texts

# From the `dist.*` functions of the R package stylo, on the 50 most frequent words as R counted them in the tutorial's
# works by A and B. The pairs are in the order of R's `dist`.
STYLO = json.loads((DATA / "stylo.json").read_text())


@pytest.fixture(scope="module")
def six_works(tutorial):
    return api.read_table(tutorial / "known").query("author in ['A', 'B']")


@pytest.mark.parametrize("distance", DISTANCES)
def test_distances_equal_stylos(six_works, distance):
    distances = api.distances(api.frequencies(six_works, words=50), distance)
    np.testing.assert_allclose(distances.to_numpy()[np.triu_indices(6, 1)], STYLO[distance], rtol=1e-7)
    explored = api.explore(six_works, words=50, distance=distance).distances
    pd.testing.assert_frame_equal(explored.loc[distances.index, distances.columns], distances)


@pytest.mark.parametrize("distance", ["burrows", "eder", "argamon", "simple", "minmax"])
def test_the_classifier_scores_by_stylos_distances(six_works, distance):
    """Each work is a candidate, so the profiles are the works themselves."""
    model = api.DeltaClassifier(50, distance, sample=0).fit(six_works.text, six_works.id)
    documents = [Document(text) for text in six_works.text]
    # These writers are more regular than chance, so the floor under a word's deviation is taken away.
    words = model.frequent_words_
    words.z_scores = words.z_scores._replace(deviation=words.frequencies(documents).std(axis=0))
    model.profiles_ = model._rows(documents)
    from_first_work = np.array([0, *STYLO[distance][:5]])
    expected = 1 - from_first_work / from_first_work.mean()
    np.testing.assert_allclose(model.scores(six_works.text[:1])[0], expected, atol=1e-6)


@pytest.mark.parametrize("distance", DISTANCES)
@pytest.mark.parametrize("feature", ["words", "char-3"])
def test_each_relative_knows_the_writer_of_a_work_that_it_has_not_seen(tutorial, distance, feature):
    corpus = api.read_table(tutorial / "known")
    known = corpus[corpus.work != "Third"]
    unseen = corpus[corpus.work == "Third"]
    model = api.DeltaClassifier(distance=distance, feature=feature, sample=2_000).fit(known.text, known.author)
    assert model.score(unseen.text, unseen.author) >= 0.8


def test_whoever_has_most_of_the_text_is_not_the_norm():
    known = texts("en", range(60), AUTHORS[:1]) + texts("en", range(4), AUTHORS[1:3])
    model = api.DeltaClassifier().fit(known, [text.author for text in known])
    lengths = np.linalg.norm(model.profiles_, axis=1)
    assert lengths[0] > lengths[1:].min() / 2
    assert set(model.predict(texts("en", range(60, 80), AUTHORS[:1]))) == {AUTHORS[0]}


def test_culling_and_the_number_of_words_choose_the_columns():
    corpus = ["a a a b b Emma Emma Emma Emma Emma", "a a b c", "a b b b b b b c"]
    assert list(api.frequencies(corpus, words=3)) == ["b", "a", "emma"]
    assert list(api.frequencies(corpus, culling=60)) == ["b", "a", "c"]
    assert api.frequencies(corpus, culling=100).to_numpy().tolist() == [[0.2, 0.3], [0.25, 0.5], [0.75, 0.125]]


def test_max_features_keeps_the_most_frequent_grams():
    known = texts("en", range(3))
    counts = Counter(word for text in known for word in word_list(text.text))
    vectorizer = api.GramVectorizer("words", max_features=4).fit(known)
    totals = np.ravel(vectorizer.transform(known).sum(axis=0))
    assert dict(zip(vectorizer.get_feature_names_out(), totals, strict=True)) == dict(counts.most_common(4))
    assert 0 < len(api.Doc2VecVectorizer("words", 4, epochs=1, max_features=9).fit(known).model_.wv) <= 9
    with pytest.raises(DtgramsError, match="max_features"):
        api.GramVectorizer("words", max_features=0).fit(known)


@given(st.text("aÉ²ª_ -.\nɏ\u0301中कि", max_size=30))
def test_the_quick_ways_to_words_and_hashes_equal_the_plain_ones(text):
    assert word_list(text) == WORD.findall(text.lower()) == DocumentGrams(Document(text)).names("words")
    assert word_starts(text).tolist() == [word.start() for word in WORD.finditer(text)]
    assert hash_labels(text).tolist() == [hash_label(character) for character in text]


def test_samples_have_exactly_their_words_and_stay_one_work():
    text = Document(" ".join(f"w{number}," for number in range(110)), id="book")
    samples = word_samples(text, 20)
    for sample, start in zip(samples, range(0, 100, 20), strict=True):
        assert word_list(sample.text) == [f"w{number}" for number in range(start, start + 20)]
    assert [sample.id for sample in word_samples(text, 20, max_samples=2)] == ["book#1", "book#3"]
    assert {sample.work for sample in samples} == {work_of(text)}
    assert word_samples(text, 60) == word_samples(text, 0) == [text]


def test_the_middle_of_a_parsed_text_has_the_trees_of_about_those_words():
    for text in parsed("en")[:5]:
        part = middle_words(text, 60)
        assert word_count(part) == 60
        assert 40 < sum(word.isalpha() for word in part.trees.words) < 80
        assert " ".join(word_list(part.text)[25:35]) in " ".join(word_list(" ".join(part.trees.words)))
