from collections import Counter
from dataclasses import replace

import pandas as pd
import pytest

import dtgrams as api
from dtgrams import Document
from dtgrams.errors import InputError, SettingsError
from dtgrams.evaluation import open_set
from dtgrams.evaluation.folds import choose_directions, make_splits
from dtgrams.evaluation.open_set import OpenAnswer, draw_candidates, rates_table
from dtgrams.evaluation.sampling import cut_into_samples
from dtgrams.report.study.open_set import open_set_figure, readable_rates
from dtgrams.syntax import parsing
from support import AUTHORS, texts, write_table


@pytest.fixture
def two_draws(monkeypatch):
    monkeypatch.setattr(open_set, "_MAX_DRAWS", 2)


def chapters(authors, works=3, language="en"):
    """Return two chapters of each work. They have no style, since the draws do not read them."""
    return [
        Document(f"{author} {language} {work} {chapter}", language, f"author{author}", work=f"{author} {work}")
        for author in authors
        for work in range(works)
        for chapter in range(2)
    ]


def draws_of(corpus, seed=0):
    samples = cut_into_samples(corpus, "work", 0, 0)
    splits = make_splits(samples.documents, samples.groups, choose_directions(corpus, None, None), 5, seed)
    return draw_candidates(samples, splits, seed)


@pytest.mark.parametrize(
    ("authors", "counts"),
    [(3, [2]), (5, [2, 3, 4]), (11, [2, 3, 5, 9]), (20, [2, 3, 5, 10, 16]), (90, [2, 3, 5, 10, 50])],
)
def test_every_draw_has_strangers_and_held_out_works(authors, counts):
    corpus = chapters(range(authors))
    draws = draws_of(corpus)
    assert sorted({len(draw.candidates) for draw in draws}) == counts
    assert len({(tuple(draw.known), draw.fold) for draw in draws}) == len(draws)
    for draw in draws:
        assert {corpus[index].author for index in draw.known} == set(draw.candidates)
        assert {corpus[index].author in draw.candidates for index in draw.questions} == {True, False}
        assert {corpus[index].work for index in draw.known}.isdisjoint(corpus[index].work for index in draw.questions)


def test_the_seed_decides_the_draws():
    corpus = chapters(range(6))
    assert draws_of(corpus) == draws_of(corpus) != draws_of(corpus, seed=1)


def test_everyone_takes_turns_as_a_stranger_whatever_their_number_of_works():
    corpus = chapters([0], works=100) + chapters([1, 2, 3, 4]) + chapters([5], works=1)
    pairs = [draw for draw in draws_of(corpus) if len(draw.candidates) == 2]
    asked = Counter(
        corpus[index].author
        for draw in pairs
        for index in draw.questions
        if corpus[index].author not in draw.candidates
    )
    assert len(asked) == 6
    assert max(asked.values()) < 2 * min(asked.values())


def test_across_languages_all_questions_are_in_the_other_language_and_none_translates_a_known_text():
    corpus = chapters(range(4)) + chapters(range(4), language="de")
    directions = set()
    for draw in draws_of(corpus):
        [known_language] = {corpus[index].language for index in draw.known}
        [asked_language] = {corpus[index].language for index in draw.questions}
        directions.add((known_language, asked_language))
        assert {corpus[index].work for index in draw.known}.isdisjoint(corpus[index].work for index in draw.questions)
    assert directions == {("en", "de"), ("de", "en")}


def answer(author, is_stranger, named, words=900):
    return OpenAnswer("blend", 2, 1, "", author, is_stranger, words, words != 100, named, "ann", 0.9)


def test_the_rates_are_shares_of_each_kind_of_text_and_a_missing_kind_has_none():
    rows = [answer("sam", True, named) for named in ("ann", None, None, None)]
    rows += [answer("ann", False, named) for named in ("ann", "ann", "ann", "bob", None)]
    rates = rates_table(pd.DataFrame([*rows, answer("sam", True, None, words=100)]))
    assert rates.words.tolist() == [100, 900]
    assert rates.loc[1, list(open_set.RATES)].tolist() == [0.25, 0.6, 0.2]
    assert (rates.stranger_questions[1], rates.candidate_questions[1]) == (4, 5)
    assert pd.isna(rates.named_rightly[0])
    assert readable_rates(rates)["named rightly"][0] == "-"
    assert len(open_set_figure(rates).axes) == 3


def test_an_interval_narrows_with_more_authors_and_not_with_more_of_their_texts():
    def upper_bound(authors, texts_each):
        rows = [answer(f"stranger {number}", True, None) for number in range(authors)] * texts_each
        return rates_table(pd.DataFrame(rows)).strangers_named_high[0]

    assert upper_bound(10, 1) == upper_bound(10, 30) == pytest.approx(0.28, abs=0.005)
    assert upper_bound(60, 1) == pytest.approx(0.06, abs=0.005)


def test_an_interval_is_wide_if_the_outcome_depends_on_the_draw():
    rows = [
        answer(f"stranger {number}", True, "ann" if draw < 2 else None)._replace(draw=draw)
        for number in range(100)
        for draw in range(4)
    ]
    rates = rates_table(pd.DataFrame(rows))
    assert rates.strangers_named_high[0] - rates.strangers_named_low[0] > 0.5


def test_the_answers_are_those_of_attribute_with_the_same_options(two_draws):
    # Texts of one `group` would get one answer together if they were asked about as they are.
    corpus = [replace(text, group=text.author) for text in texts("en", range(4), AUTHORS[:3])]
    shared = {"background": texts("en", range(3), AUTHORS[3:]), "prior": 0.8, "name_from": 0.6, "words": 60}
    study = api.crossval(corpus, open=True, methods="burrows:char-3", folds=2, **shared)

    draw = study.open_draws.query("draw == 1")
    hidden = set(study.predictions.id[study.predictions.fold == draw.fold[0]])
    known = [text for text in corpus if text.author in set(draw.candidate) and text.id not in hidden]
    answers = study.open_answers.query("draw == 1 and whole")
    unknown = [Document(text.text, id=text.id) for text in corpus if text.id in set(answers.id)]
    expected = api.attribute(known=known, unknown=unknown, method="burrows", feature="char-3", **shared).answers
    assert answers.id.tolist() == [answer.text.id for answer in expected]
    assert answers.probability.tolist() == pytest.approx([answer.probability for answer in expected])
    assert answers.named.fillna("").tolist() == [answer.author or "" for answer in expected]


def test_the_command_adds_tables_a_figure_and_a_note_which_a_plain_run_removes(tmp_path, dtgrams, two_draws):
    corpus = write_table(tmp_path / "texts.jsonl", texts("en", range(2), AUTHORS[:3], length=1_500))
    out = tmp_path / "out"
    result = dtgrams("crossval", corpus, "--out", out, "--sample=100", "--open", "--prior=1")
    rates = pd.read_csv(out / "open_set.csv")
    assert rates.method.tolist() == ["blend", "blend"]
    # The samples of a text are asked about together.
    assert rates.words.tolist() == [100, 200]
    assert set(pd.read_csv(out / "open_answers.csv").id) <= {text.id for text in api.read_corpus(corpus)}
    # With a prior of 1, some candidate is always named.
    assert rates.strangers_named.tolist() == [1, 1]
    assert (rates.named_rightly + rates.named_wrongly).tolist() == pytest.approx([1, 1])
    cell = readable_rates(rates).named[0]
    assert cell in result.out
    assert cell in (out / "index.html").read_text()
    assert (out / "open_set.svg").exists()

    assert dtgrams("crossval", corpus, "--out", out, "--methods=delta").status == 0
    assert not list(out.glob("open*"))


def test_across_languages_the_adapted_method_answers_and_nothing_is_parsed_twice(two_draws, monkeypatch, compact):
    requested = []
    parse_with_cache = parsing._parse_with_cache

    def recording(new_texts, *arguments):
        requested.extend(new_texts)
        return parse_with_cache(new_texts, *arguments)

    monkeypatch.setattr(parsing, "_parse_with_cache", recording)
    corpus = texts("en", range(2), AUTHORS[:3]) + texts("de", range(2), AUTHORS[:3])
    study = api.crossval(corpus, open=True, methods="auto", models="compact", cache=str(compact[3]))
    assert set(study.open_set.method) == {"adapted"}
    assert study.open_answers.closest.notna().all()
    assert len(requested) == len(set(requested)) == len(corpus)


def test_a_background_is_parsed_once_for_all_draws():
    requested = []

    def parse(documents, models, encoder=None):
        requested.extend(documents)
        return [replace(document, parser=models) for document in documents]

    background = chapters([0])
    parse_once = open_set.parsing_once(parse)
    assert parse_once(background, "compact")[:2] == parse_once(background[:2], "compact")
    assert requested == background


def test_draws_that_several_processes_share_give_the_answers_and_remarks_of_one_process(two_draws, start_sharing):
    corpus = texts("en", range(2), AUTHORS[:4])
    options = {"open": True, "methods": "delta", "background": texts("en", [5], AUTHORS[:3])}
    alone = api.crossval(corpus, **options)
    helper_counts = start_sharing()
    shared = api.crossval(corpus, **options)
    # One pool is for the folds, and one for the draws.
    assert helper_counts == [1, 1]
    pd.testing.assert_frame_equal(shared.open_answers, alone.open_answers)
    assert shared.remarks == alone.remarks


def test_a_background_of_the_corpus_own_authors_is_not_used(two_draws):
    corpus = texts("en", range(2), AUTHORS[:3])
    study = api.crossval(corpus, open=True, methods="delta", background=texts("en", [5], AUTHORS[:3]))
    assert any("background" in remark for remark in study.remarks)
    assert "stranger" in study.note.text
    assert "given a background" not in study.note.text


@pytest.mark.parametrize(
    ("authors", "options", "error", "message"),
    [
        (2, {"open": True}, InputError, "three authors"),
        (3, {"open": True, "by": "text"}, SettingsError, "--by work"),
        (3, {"open": True, "prior": 0}, SettingsError, "--prior must be"),
        (3, {"prior": 0.5}, SettingsError, "--prior is for --open"),
        (3, {"name_from": 0}, SettingsError, "--name-from is for --open"),
    ],
)
def test_a_wrong_call_is_explained(authors, options, error, message):
    with pytest.raises(error, match=message):
        api.crossval(chapters(range(authors)), **options)
