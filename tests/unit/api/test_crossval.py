import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

import dtgrams as api
from dtgrams import Document
from dtgrams.evaluation.folds import splits_of
from dtgrams.evaluation.significance import paired_test, unit_interval
from support import AUTHORS, texts, write_files, write_table


def novels():
    """Each work has its own names, and no author has a style."""
    chance = random.Random(0)
    return [
        Document(
            " ".join(chance.choices([*"abcdefgh", f"hero{a}{w}"], k=600)),
            "en",
            f"author{a}",
            f"{a}-{w}",
            work=f"{a}-{w}",
        )
        for a in range(6)
        for w in range(4)
    ]


def test_the_command_writes_the_contracts_files_with_pythons_answers(tutorial, tmp_path, dtgrams):
    result = dtgrams("crossval", tutorial / "known", "--max-samples=2", "--sample=500", "--out", tmp_path)
    scores, predictions = (pd.read_csv(tmp_path / name) for name in ("scores.csv", "predictions.csv"))
    assert list(scores)[:5] == ["method", "f1_macro", "ci_low", "ci_high", "accuracy"]
    assert {"blend", "delta"} < set(scores.method) and "blend" in result.out
    assert {each.stem for each in tmp_path.glob("*.svg")} == {"scores", "lengths", "confusion"}
    for row in scores.itertuples():
        own = predictions[predictions.method == row.method]
        assert len(own) == own.id.nunique() == 30
        assert row.ci_low < row.f1_macro <= row.ci_high
        assert row.f1_macro == pytest.approx(f1_score(own.author, own.predicted, average="macro"), abs=1e-5)
    assert scores.f1_macro[0] > 0.8
    # The order of the rows makes no difference.
    study = api.crossval(api.read_table(tutorial / "known")[::-1], max_samples=2, sample=500)
    pd.testing.assert_frame_equal(study.predictions, predictions)
    for name in ("scores", "lengths", "tests", "confusion"):
        pd.testing.assert_frame_equal(study.tables[name], pd.read_csv(tmp_path / f"{name}.csv"), rtol=1e-5)
    assert study.lengths.query("method == 'delta'").words.tolist() == [100, 250, 500]
    assert study.lengths.query("words == 100").accuracy.mean() < study.lengths.query("whole").accuracy.mean()


def test_folds_by_work_leave_a_memoriser_at_chance_and_random_folds_are_said_to_flatter():
    by_work, at_random = (api.crossval(novels(), by=by, sample=100, methods="svm:words") for by in ("work", "none"))
    assert by_work.scores.ci_low[0] < by_work.scores.chance[0] < by_work.scores.ci_high[0] < 0.5
    assert at_random.scores.f1_macro[0] > 0.9
    assert not by_work.remarks and "flatter" in at_random.remarks[0]


@given(st.lists(st.tuples(st.sampled_from("ABC"), st.integers(0, 5), st.sampled_from(["en", "de"]))), st.integers(2, 4))
def test_no_group_is_on_both_sides_and_no_text_is_tested_twice(rows, folds):
    corpus, groups = [Document("", language, author) for author, _, language in rows], [str(row[1]) for row in rows]
    for directions in ([("en", "en")], [("en", "de"), ("de", "en")]):
        splits = splits_of(corpus, groups, directions, folds, 0)
        tested = [at for split in splits for at in split.tested]
        assert len(tested) == len(set(tested))
        for split in splits:
            assert {groups[at] for at in split.known}.isdisjoint(groups[at] for at in split.tested)
            assert {corpus[at].author for at in split.tested} <= {corpus[at].author for at in split.known}
            assert len({corpus[at].language for at in split.known}) == 1


@pytest.mark.parametrize("seed", range(5))
def test_every_author_with_two_works_is_tested_and_one_with_a_single_work_stays_a_candidate(seed):
    corpus = [each for each in novels() if each.id[2] in "01" and each.id != "5-1"]
    study = api.crossval(corpus, methods="delta", seed=seed, folds=2)
    assert len(study.predictions) == 10
    assert "author5" in study.remarks[0] and "6 authors" in study.note.text


def test_folds_can_go_by_any_column_of_any_table(tmp_path):
    rows = [(x.author, x.text, f"topic {at % 2}", 1800 + at) for at, x in enumerate(texts("en", range(4)))]
    frame = pd.DataFrame(rows, columns=["author", "text", "Topic", "year"])
    frame.to_csv(tmp_path / "a.csv", index=False)
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    for corpus in (frame, *tmp_path.iterdir()):
        first = api.read_corpus(corpus)[0]
        assert (first.columns["topic"], first.label("year")) == ("topic 0", "1800")
        folds = api.crossval(corpus, by="Topic", methods="delta").predictions.astype({"id": int})
        assert folds.groupby(folds.id % 2).fold.nunique().tolist() == [1, 1] and folds.fold.nunique() == 2


def test_a_works_name_in_another_form_is_the_same_work():
    corpus = [
        replace(x, work=("Emma", "EMMA ", "Éa", "E\u0301a")[at % 4]) for at, x in enumerate(texts("en", range(4)))
    ]
    assert api.crossval(corpus, methods="delta").predictions.groupby("fold").work.nunique().tolist() == [1, 1]


def test_a_frames_blanks_and_index_are_read_as_a_files_would_be():
    frame = pd.DataFrame({"text": ["one", "two"], "work": [7, None], "author": ["ann", pd.NA]}, index=["x", "y"])
    assert [(x.id, x.work, x.author) for x in api.read_corpus(frame)] == [("x", "7", "ann"), ("y", None, None)]
    with pytest.raises(api.DtgramsError, match="no 'text' column"):
        api.read_corpus(frame.drop(columns="text"))


def test_folders_within_an_authors_are_works_unless_they_cannot_be(tmp_path):
    def works(root, *names):
        return [each.work for each in api.read_corpus(write_files(tmp_path / root, {f"{x}.txt": x for x in names}))]

    assert works("a", "ann/Emma/1", "ann/Emma/2", "ann/Susan/1", "bob/1") == ["ann/Emma", "ann/Emma", "ann/Susan", None]
    assert works("b", "ann/en/1", "ann/de/1") == works("c", "ann/mail/1", "bob/mail/1") == [None, None]


def test_a_bilingual_corpus_is_tested_from_each_language_to_the_other(tmp_path, dtgrams, compact):
    corpus = write_table(tmp_path / "both.jsonl", texts("en", range(5)) + texts("de", range(3)))
    assert dtgrams("crossval", corpus, "--out", tmp_path / "out", *compact[2:]).status == 0
    scores = pd.read_csv(tmp_path / "out/scores.csv", index_col="method")
    assert scores.f1_macro.adapted > 0.7 > 0.4 > max(scores.f1_macro.blend, scores.f1_macro.delta)
    assert set(scores.texts) == {48}
    one_way, within = (api.crossval(corpus, methods="delta", train="en", test=each) for each in ("German", "en"))
    assert set(one_way.predictions.language) == {"de"} and set(within.predictions.language) == {"en"}
    assert "18 texts in German were left out" in within.remarks[0]


def test_a_text_that_is_there_twice_is_not_tested_against_itself():
    corpus = [replace(each, work=None) for each in novels()]
    twice = corpus + [replace(each, id=f"copy of {each.id}") for each in corpus]
    assert api.crossval(twice, methods="svm:words").scores.query("texts == 24").accuracy[0] < 0.5


def test_intervals_and_tests_go_by_works_and_not_by_their_samples():
    right = np.array([1, 1, 1, 0, 1, 0, 1, 1])

    def interval(hits, times):
        own = np.repeat(hits, times)
        return unit_interval(np.repeat(range(len(hits)), times), lambda weights: weights @ own / weights.sum())

    assert interval(right, 1) == pytest.approx(interval(right, 50))
    assert interval(np.ones(8), 50) == pytest.approx((0.676, 1), abs=0.001)
    assert unit_interval(np.arange(70), lambda weights: 1, worth=8)[0] == pytest.approx(0.676, abs=0.001)
    assert paired_test(np.repeat([1.0, -1.0], [531, 469])) == pytest.approx(0.05, abs=0.002)


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--methods=delta,nearest"], 2, "unknown method 'nearest'"),
        (["--methods=blend:char-3"], 2, "features of its own"),
        (["--methods=delta:chars"], 2, "unknown feature 'chars'"),
        (["--by=genre"], 2, "no text has a value for 'genre'"),
        (["--folds=1"], 2, "--folds must be 2 or more"),
        (["--culling=120"], 2, "from 0 to 100"),
        (["--sample=5"], 2, "20 words or more"),
        (["--test=fr"], 1, "no text in 'fr', only in en"),
        (["--by=author"], 1, "nothing can be tested"),
    ],
)
def test_a_wrong_call_is_explained_and_writes_nothing(tmp_path, dtgrams, options, status, message):
    corpus = write_table(tmp_path / "texts.jsonl", texts("en", range(2), AUTHORS[:2]))
    result = dtgrams("crossval", corpus, "--out", tmp_path / "out", *options)
    assert (result.status, message in result.err, (tmp_path / "out").exists()) == (status, True, False), result.err
