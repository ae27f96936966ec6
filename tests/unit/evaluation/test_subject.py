import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import dtgrams as api
from dtgrams import Document
from dtgrams.evaluation.subject import MisleadingComparisons, misleading_comparisons, subject_scores
from support import AUTHORS, texts, write_table

SUBJECTS = ["volcano magma crater", "violin sonata concert", "turbine voltage copper", "falcon feather nesting"]


def closest_by_subject(known, text):
    documents = [Document(words, author=author) for author, words in known.items()]
    [scores] = subject_scores(documents, [Document(text)])
    return sorted(known)[scores.argmax()] if scores.any() else None


def test_the_comparisons_of_a_case_worked_by_hand():
    by_subject = np.array([[0.1, 0.5, 0.3], [0.2, 0.9, 0.1], [0.4, 0.0, 0.0]])
    scores = np.array([[2.0, 1.0, 3.0], [9.0, 0.0, 9.0], [1.0, 5.0, 1.0]])
    comparisons = misleading_comparisons(scores, by_subject, true_columns=np.array([0, 1, 2]))
    assert comparisons.counts.tolist() == [2, 0, 1]
    assert comparisons.wins.tolist() == [1, 0, 0.5]
    assert comparisons.accuracy == 0.5


def test_a_few_comparisons_that_are_all_won_show_no_style():
    low, high = MisleadingComparisons(np.array([5, 0, 3]), np.array([5, 0, 3])).interval()
    assert low < 0.5 and high == 1
    none = MisleadingComparisons(np.zeros(3), np.zeros(3))
    assert (none.accuracy, none.interval()) == (None, (None, None))


@pytest.mark.parametrize(
    ("known", "text", "expected"),
    [
        ({"a": "Fishing quotas in Iceland", "b": "Nuclear energy for Ukraine"}, "Die Énergie der Kraftwerke", "b"),
        ({"a": "我们讨论火山爆发", "b": "他们演奏钢琴音乐"}, "钢琴很好", "b"),
        ({"a": "Perhaps they would never have tried", "b": "Volcanoes erupt"}, "Perhaps they would never", None),
        ({"a": "oh no", "b": "it is so"}, "oh no", None),
    ],
)
def test_the_baseline_sees_terms_in_any_language_and_no_function_words(known, text, expected):
    assert closest_by_subject(known, text) == expected


def with_subjects(documents):
    """Each author usually keeps to one subject, and takes up the next author's in every third text."""
    changed = []
    for index, document in enumerate(documents):
        subject = SUBJECTS[(AUTHORS.index(document.author) + (index % 3 == 0)) % len(SUBJECTS)]
        changed.append(replace(document, text=f"{document.text} {subject} {subject}."))
    return changed


def test_crossval_tells_writers_with_a_style_from_writers_with_only_a_subject(tmp_path, dtgrams):
    stylish = texts("en", range(18), AUTHORS[:4], 1_500)
    shuffled = random.Random(0).sample(stylish, len(stylish))
    styleless = [replace(document, text=other.text) for document, other in zip(stylish, shuffled, strict=True)]

    [with_style] = api.crossval(with_subjects(stylish), methods="blend").subject.itertuples()
    assert with_style.misleading > 0 and with_style.ci_low > 0.5

    corpus = write_table(tmp_path / "corpus.jsonl", with_subjects(styleless))
    result = dtgrams("crossval", corpus, "--methods=blend", "--out", tmp_path / "out")
    [without_style] = pd.read_csv(tmp_path / "out/subject.csv").itertuples()
    assert without_style.subject_f1 > 0.5 and without_style.ci_low < 0.5
    assert "against_subject" in result.out
    assert "not shown" in (tmp_path / "out/index.html").read_text()


def test_crossval_says_so_if_the_subject_never_misleads(tmp_path):
    corpus = [
        Document(f"{subject} {'and so on ' * number}, number {number}", "en", author)
        for author, subject in zip(AUTHORS, SUBJECTS[:2], strict=False)
        for number in range(10, 100, 10)
    ]
    study = api.crossval(corpus, methods="delta")
    assert study.subject.misleading[0] == 0 and study.subject.against_subject.isna().all()
    study.save(tmp_path)
    assert "cannot be tested" in (tmp_path / "index.html").read_text()
