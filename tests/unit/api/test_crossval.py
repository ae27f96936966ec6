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
from dtgrams.errors import InputError, SettingsError
from dtgrams.evaluation.folds import make_splits
from dtgrams.evaluation.significance import paired_test, unit_interval
from support import AUTHORS, texts, write_files, write_table


def novels():
    """Return four works by each of six authors. Each work has its own hero, and no author has a style."""
    generator = random.Random(0)
    documents = []
    for author in range(6):
        for work in range(4):
            text = " ".join(generator.choices([*"abcdefgh", f"hero{author}{work}"], k=600))
            name = f"{author}-{work}"
            documents.append(Document(text, "en", f"author{author}", name, work=name))
    return documents


def test_the_command_writes_the_documented_files_with_pythons_answers(tutorial, tmp_path, dtgrams):
    result = dtgrams("crossval", tutorial / "known", "--max-samples=2", "--sample=500", "--out", tmp_path)
    scores = pd.read_csv(tmp_path / "scores.csv")
    predictions = pd.read_csv(tmp_path / "predictions.csv")
    assert list(scores)[:5] == ["method", "f1_macro", "ci_low", "ci_high", "accuracy"]
    assert {"blend", "delta"} < set(scores.method)
    assert "blend" in result.out
    assert {path.stem for path in tmp_path.glob("*.svg")} == {"scores", "lengths", "confusion"}
    for row in scores.itertuples():
        answers = predictions[predictions.method == row.method]
        assert len(answers) == answers.id.nunique() == 30
        assert row.ci_low < row.f1_macro <= row.ci_high
        assert row.f1_macro == pytest.approx(f1_score(answers.author, answers.predicted, average="macro"), abs=1e-5)
    assert scores.f1_macro[0] > 0.8

    # The order of the rows makes no difference.
    study = api.crossval(api.read_table(tutorial / "known")[::-1], max_samples=2, sample=500)
    pd.testing.assert_frame_equal(study.predictions, predictions)
    for name in ("scores", "lengths", "tests", "confusion"):
        pd.testing.assert_frame_equal(study.tables[name], pd.read_csv(tmp_path / f"{name}.csv"), rtol=1e-5)
    assert study.lengths.query("method == 'delta'").words.tolist() == [100, 250, 500]
    assert study.lengths.query("words == 100").accuracy.mean() < study.lengths.query("whole").accuracy.mean()


def test_folds_by_work_leave_a_memoriser_at_chance_and_random_folds_get_a_warning():
    by_work = api.crossval(novels(), by="work", sample=100, methods="svm:words")
    at_random = api.crossval(novels(), by="none", sample=100, methods="svm:words")
    assert by_work.scores.ci_low[0] < by_work.scores.chance[0] < by_work.scores.ci_high[0] < 0.5
    assert at_random.scores.f1_macro[0] > 0.9
    assert not by_work.remarks
    assert len(at_random.remarks) == 1


@given(st.lists(st.tuples(st.sampled_from("ABC"), st.integers(0, 5), st.sampled_from(["en", "de"]))), st.integers(2, 4))
def test_no_group_is_on_both_sides_and_no_text_is_tested_twice(rows, folds):
    corpus = [Document("", language, author) for author, _, language in rows]
    groups = [str(group) for _, group, _ in rows]
    for directions in ([("en", "en")], [("en", "de"), ("de", "en")]):
        splits = make_splits(corpus, groups, directions, folds, seed=0)
        tested = [index for split in splits for index in split.tested]
        assert len(tested) == len(set(tested))
        for split in splits:
            assert {groups[index] for index in split.known}.isdisjoint(groups[index] for index in split.tested)
            assert {corpus[index].author for index in split.tested} <= {corpus[index].author for index in split.known}
            assert len({corpus[index].language for index in split.known}) == 1


@pytest.mark.parametrize("seed", range(5))
def test_every_author_with_two_works_is_tested_and_one_with_a_single_work_stays_a_candidate(seed):
    two_works_each = [text for text in novels() if text.work.endswith(("-0", "-1"))]
    corpus = [text for text in two_works_each if text.work != "5-1"]
    study = api.crossval(corpus, methods="delta", seed=seed, folds=2)
    assert len(study.predictions) == 10
    assert "author5" in study.remarks[0]
    assert "6 authors" in study.note.text


def test_folds_can_go_by_any_column_of_any_table(tmp_path):
    rows = [
        (text.author, text.text, f"topic {index % 2}", 1800 + index) for index, text in enumerate(texts("en", range(4)))
    ]
    frame = pd.DataFrame(rows, columns=["author", "text", "Topic", "year"])
    frame.to_csv(tmp_path / "a.csv", index=False)
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    for corpus in (frame, *tmp_path.iterdir()):
        first = api.read_corpus(corpus)[0]
        assert (first.columns["topic"], first.label("year")) == ("topic 0", "1800")
        predictions = api.crossval(corpus, by="Topic", methods="delta").predictions
        # The ids are row numbers, and the topics alternate.
        topics = predictions.id.astype(int) % 2
        assert predictions.groupby(topics).fold.nunique().tolist() == [1, 1]
        assert predictions.fold.nunique() == 2


def test_a_works_name_in_another_form_is_the_same_work():
    titles = ("Emma", "EMMA ", "Éa", "E\u0301a")
    corpus = [replace(text, work=titles[index % 4]) for index, text in enumerate(texts("en", range(4)))]
    assert api.crossval(corpus, methods="delta").predictions.groupby("fold").work.nunique().tolist() == [1, 1]


def test_a_generator_of_documents_gives_the_same_results_as_a_list():
    from_generator = api.crossval((text for text in novels()), methods="delta")
    pd.testing.assert_frame_equal(from_generator.predictions, api.crossval(novels(), methods="delta").predictions)


def test_an_empty_corpus_is_refused():
    with pytest.raises(InputError, match="no texts"):
        api.crossval([])


def test_a_frames_blanks_and_index_are_read_as_a_files_would_be():
    frame = pd.DataFrame({"text": ["one", "two"], "work": [7, None], "author": ["ann", pd.NA]}, index=["x", "y"])
    labels = [(text.id, text.work, text.author) for text in api.read_corpus(frame)]
    assert labels == [("x", "7", "ann"), ("y", None, None)]
    with pytest.raises(api.DtgramsError, match="no 'text' column"):
        api.read_corpus(frame.drop(columns="text"))


def test_subfolders_of_an_author_are_works_unless_they_are_languages_or_shared_by_authors(tmp_path):
    def works(root, *names):
        folder = write_files(tmp_path / root, {f"{name}.txt": name for name in names})
        return [text.work for text in api.read_corpus(folder)]

    assert works("a", "ann/Emma/1", "ann/Emma/2", "ann/Susan/1", "bob/1") == ["ann/Emma", "ann/Emma", "ann/Susan", None]
    assert works("b", "ann/en/1", "ann/de/1") == [None, None]
    assert works("c", "ann/mail/1", "bob/mail/1") == [None, None]


def test_a_bilingual_corpus_is_tested_from_each_language_to_the_other(tmp_path, dtgrams, compact):
    corpus = write_table(tmp_path / "both.jsonl", texts("en", range(5)) + texts("de", range(3)))
    assert dtgrams("crossval", corpus, "--out", tmp_path / "out", *compact[2:]).status == 0
    scores = pd.read_csv(tmp_path / "out/scores.csv", index_col="method")
    assert scores.f1_macro.adapted > 0.7
    assert max(scores.f1_macro.blend, scores.f1_macro.delta) < 0.4
    assert set(scores.texts) == {48}
    one_way = api.crossval(corpus, methods="delta", train="en", test="German")
    assert set(one_way.predictions.language) == {"de"}


def test_every_text_that_is_left_out_for_its_language_is_named():
    german = texts("de", range(3))
    study = api.crossval(texts("en", range(5)) + german, methods="delta", train="en")
    assert set(study.predictions.language) == {"en"}
    remarks = " ".join(study.remarks)
    assert [text.id for text in german if text.id not in remarks] == []
    assert "-en-" not in remarks


def test_a_text_that_is_neither_known_nor_tested_is_named():
    corpus = texts("en", range(2), AUTHORS[:2]) + texts("de", range(2), AUTHORS[:3])
    study = api.crossval(corpus, methods="delta", train="en", test="de")
    remarks = " ".join(study.remarks)
    assert [text.id for text in corpus if text.id in remarks] == ["writer_02-de-0", "writer_02-de-1"]


def test_a_text_that_is_there_twice_is_not_tested_against_itself():
    corpus = [replace(text, work=None) for text in novels()]
    copies = [replace(text, id=f"copy of {text.id}") for text in corpus]
    scores = api.crossval(corpus + copies, methods="svm:words").scores
    assert scores.texts[0] == len(corpus)
    assert scores.accuracy[0] < 0.5


def accuracy_interval(work_is_correct, samples_per_work):
    """Return the interval of the accuracy if all samples of a work succeed or fail together."""
    is_correct = np.repeat(work_is_correct, samples_per_work)
    works = np.repeat(range(len(work_is_correct)), samples_per_work)
    return unit_interval(works, lambda weights: weights @ is_correct / weights.sum())


def test_intervals_go_by_works_and_not_by_their_samples():
    work_is_correct = np.array([1, 1, 1, 0, 1, 0, 1, 1])
    assert accuracy_interval(work_is_correct, 1) == pytest.approx(accuracy_interval(work_is_correct, 50))
    # With many works the bootstrap agrees with the normal approximation: 0.5 ± 1.96 * sqrt(0.25 / 400).
    assert accuracy_interval(np.arange(400) % 2, 3) == pytest.approx((0.451, 0.549), abs=0.006)


def test_a_perfect_score_on_few_works_has_wilsons_interval():
    assert accuracy_interval(np.ones(8), 50) == pytest.approx((0.676, 1), abs=0.001)
    assert accuracy_interval(np.ones(1), 50) == pytest.approx((0.207, 1), abs=0.001)
    assert unit_interval(np.arange(70), lambda weights: 1, effective_units=8)[0] == pytest.approx(0.676, abs=0.001)


def test_a_paired_test_of_very_many_works_follows_the_normal_distribution():
    assert paired_test(np.repeat([1.0, -1.0], [531, 469])) == pytest.approx(0.05, abs=0.002)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": "blend,svm:words", "words": 100}, "--words is for .*burrows"),
        ({"methods": "auto", "culling": 0}, "--culling is for .*burrows"),
        ({"methods": "delta", "background": ["some text"]}, "--background is for .*adapted"),
        ({"background": ["some text"]}, "--background is for .*adapted"),
        ({"sample": 0, "max_samples": 5}, "--max-samples is for"),
    ],
)
def test_an_option_that_would_have_no_effect_is_refused(options, message):
    with pytest.raises(SettingsError, match=message):
        api.crossval(novels(), **options)


def test_an_option_is_accepted_if_one_method_takes_it_and_options_on_parsing_always_are(tmp_path):
    parsing = {"models": "compact", "cache": str(tmp_path), "language": "en"}
    study = api.crossval(novels(), methods="svm:words,burrows", words=5, folds=2, **parsing)
    assert "the 5 most frequent words" in study.note.text


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--methods=delta,nearest"], 2, "unknown method 'nearest'"),
        (["--methods=blend:char-3"], 2, "features of its own"),
        (["--methods=delta:chars"], 2, "unknown feature 'chars'"),
        (["--methods=blend", "--words=100"], 2, "--words is for Delta"),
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
    assert result.status == status
    assert message in result.err
    assert not (tmp_path / "out").exists()


def test_folds_that_several_processes_share_give_the_predictions_of_one_process(start_sharing):
    alone = api.crossval(novels(), language="en", sample=200)
    helper_counts = start_sharing()
    shared = api.crossval(novels(), language="en", sample=200)
    assert helper_counts == [1]
    pd.testing.assert_frame_equal(shared.predictions, alone.predictions)
    pd.testing.assert_frame_equal(shared.lengths, alone.lengths)
