import random

import pandas as pd
import pytest

import dtgrams as api
from dtgrams import Document
from dtgrams.errors import SettingsError


def authors_who_differ_in_rarer_words():
    """Return texts whose ten commonest words are alike for everyone, and whose next ones are each author's own."""
    generator = random.Random(0)
    common_words = [f"common{letter}" for letter in "abcdefghij"]
    documents = []
    for author in "wxyz":
        for work in range(6):
            words = generator.choices(common_words, k=540) + [f"own{author}a", f"own{author}b"] * 30
            generator.shuffle(words)
            documents.append(Document(" ".join(words), "en", author, f"{author}{work}"))
    return documents


def test_each_point_of_the_curve_is_the_score_of_a_run_with_that_size():
    corpus = authors_who_differ_in_rarer_words()
    study = api.crossval(corpus, methods="svm:words,delta,burrows", vocabulary_sizes=[18, 5, 5000])
    curve = study.vocabulary.set_index(["method", "words"])
    assert list(curve.index) == [(method, size) for method in ("delta", "burrows") for size in (5, 18, 5000)]
    assert curve.f1_macro["delta", 5] < 0.6
    assert curve.f1_macro["delta", 18] == curve.f1_macro["delta", 5000] > 0.9
    for size in (5, 18):
        alone = api.crossval(corpus, methods="delta,burrows", words=size).scores.set_index("method")
        pd.testing.assert_frame_equal(curve.xs(size, level="words"), alone[curve.columns])
    pd.testing.assert_frame_equal(study.scores, api.crossval(corpus, methods="svm:words,delta,burrows").scores)


def test_the_command_draws_the_curve_and_a_later_run_without_it_leaves_no_old_curve(tutorial, tmp_path, dtgrams):
    command = ["crossval", tutorial / "known", "--methods=delta", "--max-samples=1", "--out", tmp_path]
    result = dtgrams(*command, "--vocabulary-sizes=20:60:20")
    assert pd.read_csv(tmp_path / "vocabulary.csv").words.tolist() == [20, 40, 60]
    assert (tmp_path / "vocabulary.svg").exists()
    assert "size of the vocabulary" in (tmp_path / "index.html").read_text(encoding="utf-8")
    assert "Macro-F1 by the number of most frequent words" in result.out
    dtgrams(*command)
    assert not list(tmp_path.glob("vocabulary.*"))


@pytest.mark.parametrize(
    ("sizes", "cause"),
    [
        ("100:1000", "FROM:TO:STEP"),
        ("100:1000:0", "FROM:TO:STEP"),
        ("many", "FROM:TO:STEP"),
        ("1000:100:100", "two sizes or more"),
        (300, "two sizes or more"),
        ("0,100", "whole numbers from 2"),
        ([100, 2.5], "whole numbers from 2"),
        (range(2, 10**12), "at most 100 sizes"),
    ],
)
def test_bad_sizes_are_refused_before_the_corpus_is_read(sizes, cause):
    with pytest.raises(SettingsError, match=cause):
        api.crossval("no-such-folder", vocabulary_sizes=sizes)


def test_sizes_are_refused_if_no_method_has_a_vocabulary_size():
    with pytest.raises(SettingsError, match="--vocabulary-sizes is for Delta"):
        api.crossval(authors_who_differ_in_rarer_words(), methods="blend", vocabulary_sizes="10,20")
