import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

import dtgrams as api
from dtgrams import Verifier
from dtgrams.api.verification_task import prepare_verification
from dtgrams.api.verify import answer_problems, checked_graph_options
from dtgrams.corpus.pan.answers import read_answers
from dtgrams.corpus.pan.verification_problems import Problem
from dtgrams.errors import InputError, SettingsError
from dtgrams.evaluation.pan import cllr
from dtgrams.methods.classifiers.graphs import similarities
from dtgrams.methods.verification.lambdag import Tokens, count_ngrams, kneser_ney_probabilities
from support import AUTHORS, parsed, recipe, subtle_texts, texts, write_folders, write_problems, write_table

OTHERS = [f"writer_{number:02}" for number in range(6, 11)]


@pytest.fixture
def verify(dtgrams, tmp_path, compact):
    write_problems(tmp_path / "test", AUTHORS[:4], is_subtle=True)
    write_problems(tmp_path / "train", OTHERS, is_subtle=True)
    return lambda *options: dtgrams("verify", tmp_path / "test", "--out", tmp_path / "answers.txt", *compact, *options)


@pytest.mark.parametrize(
    "options",
    [
        (),
        ("--method", "impostors"),
        ("--method", "lambdag"),
        ("--method", "isg"),
        ("--method", "isg", "--rule", "extrinsic", "--feature-set", "MorSyn"),
        ("--method", "isg", "--rule", "intrinsic", "--by", "instance"),
    ],
)
def test_every_method_ranks_planted_problems_above_chance(dtgrams, tmp_path, compact, options):
    # The graphs are too weak a method for the subtle texts.
    is_subtle = "isg" not in options
    test = write_problems(tmp_path / "test", AUTHORS[:4], is_subtle=is_subtle)
    train = write_problems(tmp_path / "train", OTHERS, is_subtle=is_subtle)
    result = dtgrams("verify", test, "--train", train, "--out", tmp_path / "answers.txt", *compact, *options)
    assert json.loads(result.out)["auc"] > 0.65
    assert list(read_answers(str(tmp_path / "answers.txt"))) == [
        f"EN{place}{answer}" for place in range(4) for answer in "NY"
    ]


@pytest.mark.parametrize("method", ["combined", "isg"])
def test_the_api_gives_the_command_lines_answers_for_unseen_authors(verify, tmp_path, compact, method):
    printed = json.loads(verify("--train", tmp_path / "train", "--method", method).out)
    result = api.verify(tmp_path / "test", train=tmp_path / "train", method=method, cache=str(compact[-1]))
    assert result.scores == read_answers(str(tmp_path / "answers.txt"))
    assert json.loads(json.dumps(result.measures)) == printed
    assert result.measures == api.score(tmp_path / "answers.txt", tmp_path / "test/truth.txt")
    assert dict(zip(result.table.id, result.table.score, strict=True)) == result.scores


def test_training_problems_keep_distinctive_authors_from_being_taken_for_another_kind_of_text(tmp_path):
    test, train = write_problems(tmp_path / "test", AUTHORS[:4]), write_problems(tmp_path / "train", OTHERS)
    without_answers = api.verify(test, background=texts("en", range(4), OTHERS))
    trained = api.verify(test, train=train)
    same_author = [name for name in trained.scores if name.endswith("Y")]
    assert sum(bool(without_answers.evidence[name].abstention) for name in same_author) >= 2
    assert sum(trained.verdict(name) == "same author" for name in same_author) >= 3

    (test / "EN0Y/unknown.txt").write_text(recipe(0).text)
    (test / "EN0Y/known01.txt").write_text(recipe(1).text)
    (test / "EN0Y/known02.txt").write_text(recipe(2).text)
    assert api.verify(test, train=train).scores["EN0Y"] <= 0.5


def test_the_api_compares_graphs_with_the_function_it_is_given(tmp_path, compact):
    problems = str(write_problems(tmp_path, AUTHORS[:4]))
    task = prepare_verification(problems, method="isg", models="compact", cache=str(compact[-1]), is_calibrated=False)
    usual = answer_problems(task, checked_graph_options("isg"))
    tied = answer_problems(
        task, checked_graph_options("isg"), compare=lambda *given: np.ones_like(similarities(*given))
    )
    assert set(map(usual.verdict, usual.scores)) == {"same author", "different authors"}
    assert set(map(tied.verdict, tied.scores)) == {"same author"}


def test_an_answer_depends_neither_on_the_truth_nor_on_the_other_problems(verify, tmp_path):
    verify("--train", tmp_path / "train")
    before = read_answers(str(tmp_path / "answers.txt"))
    shutil.rmtree(tmp_path / "test/EN0Y")
    (tmp_path / "test/truth.txt").write_text("\ufeffEN1Y N\r\n\r\nGR01 Y\r\n")
    result = verify("--train", tmp_path / "train")
    assert read_answers(str(tmp_path / "answers.txt")).items() < before.items()
    assert "1 problem (GR01), absent" in result.err
    assert json.loads(result.out)["problems"] == 1


def test_without_training_problems_it_says_where_its_references_come_from(verify):
    assert "transductive" in verify("--method", "impostors").err
    assert "--train" in verify("--method", "isg", "--rule", "intrinsic").err


def test_a_tie_between_two_authors_with_the_same_graph_is_a_yes():
    first, second = parsed("en")[:2]
    twin = replace(first, text=f"{first.text} Copied.", author="twin")
    verifier = api.GraphVerifier(background=[twin]).fit([])
    assert verifier.predict([Problem("tie", (first,), second)]).tolist() == [True]
    nearer = api.GraphVerifier(background=[replace(second, text="Copied.", author="twin")]).fit([])
    assert nearer.predict([Problem("lost", (first,), second)]).tolist() == [False]


@pytest.mark.parametrize("option", [("--rule", "intrinsic"), ("--by", "instance"), ("--spark",)])
def test_an_option_of_the_graphs_is_refused_for_another_method(verify, tmp_path, option):
    result = verify(*option)
    assert result.status == 2 and option[0] in result.err
    assert not (tmp_path / "answers.txt").exists()


def test_python_verifies_texts_in_memory_as_the_command_does_their_files(pairs):
    known = subtle_texts("en", range(3), AUTHORS[1:2])
    unknown = [text.text for text in subtle_texts("en", [7])]
    result = api.verify(known=iter(known), unknown=unknown, background=like("en"), method="impostors")
    assert list(result.scores.values()) == pairs(like("en"), "--method", "impostors")[1]


def test_a_problem_without_an_unknown_text_is_named(verify, tmp_path):
    (tmp_path / "test/EN2N/unknown.txt").unlink()
    result = verify()
    assert result.status == 1
    assert "EN2N: a problem needs one unknown.txt" in result.err
    assert not (tmp_path / "answers.txt").exists()


def test_one_pair_gets_a_likelihood_ratio_if_there_are_references(dtgrams, tmp_path, compact):
    write_folders(tmp_path, subtle_texts("en", range(4), AUTHORS[:1]))
    (tmp_path / "q.txt").write_text(subtle_texts("en", [7])[0].text)
    pair = (
        "verify",
        "--known",
        tmp_path / AUTHORS[0],
        "--unknown",
        tmp_path / "q.txt",
        "--out",
        tmp_path / "a",
        *compact,
    )
    assert "--background" in dtgrams(*pair).err
    result = dtgrams(*pair, "--background", write_folders(tmp_path / "others", subtle_texts("en", range(3), OTHERS)))
    assert "same author: the likelihood ratio" in result.err
    assert read_answers(str(tmp_path / "a"))["q.txt"] > 0.5


def test_two_answer_files_are_tested_against_each_other(dtgrams, tmp_path):
    for name, value in (("truth", "Y"), ("right", 0.9), ("wrong", 0.1)):
        (tmp_path / name).write_text("".join(f"P{number} {value}\n" for number in range(6)))
    found = json.loads(dtgrams("score", tmp_path / "right", tmp_path / "wrong", "--truth", tmp_path / "truth").out)
    assert (found["first"]["accuracy"], found["second"]["accuracy"]) == (1, 0)
    assert found["p"] == pytest.approx(2 / 2**6, abs=0.005)


def test_a_verifier_detects_its_backgrounds_language_and_says_which_known_texts_it_leaves_out(caplog):
    known = texts("en", range(2), AUTHORS[:1]) + texts("de", [0], AUTHORS[:1])
    problem = Problem.of("mixed", known, texts("en", [5])[0])
    stated = Verifier("impostors", like("en")).fit([], []).decision_function([problem])
    unstated = [replace(text, language=None) for text in like("en")]
    assert Verifier("impostors", unstated).fit([], []).decision_function([problem]) == stated
    assert any(record.levelname == "WARNING" and "mixed" in record.message for record in caplog.records)


def test_an_author_is_never_their_own_impostor():
    own, others = parsed("en")[:5], parsed("en")[5:9]
    with pytest.raises(InputError, match="there are 4"):
        Verifier("impostors", own + others).fit([], []).predict([Problem("p", (own[0],), own[1])])
    with pytest.raises(InputError, match="there are 4"):
        Verifier("impostors", own[2:] + others).fit([], []).predict(
            [Problem("p", (own[0],), replace(own[1], author=None))]
        )


@pytest.fixture
def pairs(dtgrams, tmp_path, compact):
    """The first author's English against texts by all six. Gives the result, and the scores in the authors' order."""

    def call(background, *options, language="en", numbers=(7,)):
        known = write_table(tmp_path / "known.jsonl", subtle_texts("en", range(3), AUTHORS[1:2]))
        unknown = write_table(tmp_path / "unknown.jsonl", subtle_texts(language, numbers), authors=False)
        given = ("--background", write_table(tmp_path / "others.jsonl", background))
        result = dtgrams(
            "verify", "--known", known, "--unknown", unknown, *given, "--out", tmp_path / "a", *compact, *options
        )
        return result, None if result.status else list(read_answers(str(tmp_path / "a")).values())

    return call


def like(language, authors=12):
    return subtle_texts(language, range(2), [f"other_{number}" for number in range(authors)])


@pytest.mark.parametrize("method", ["combined", "impostors", "lambdag", "isg"])
def test_with_a_background_of_another_kind_nobody_is_called_the_same(pairs, tmp_path, method):
    result, scores = pairs(list(map(recipe, range(25))), "--method", method, "--explain", tmp_path / "why.html")
    assert max(scores) <= 0.5
    assert "the references are unlike these texts" in result.err
    assert (tmp_path / "why.html").read_text().count("the references are unlike") == 6


def test_a_like_background_gives_an_answer_and_a_test_on_its_own_pairs(pairs, tmp_path):
    result, scores = pairs(like("en"), "--explain", tmp_path / "why.html")
    assert scores[1] == max(scores) > 0.7 and np.mean(scores[:1] + scores[2:]) < 0.5
    assert "references" not in result.err
    page = (tmp_path / "why.html").read_text()
    assert "speaks for one author" in page and "speaks for two" in page
    assert "Cllr" in result.err and "Tippett" in page

    result, fewer = pairs(like("en", authors=3), "--explain", tmp_path / "why.html")
    assert fewer[1] < scores[1]
    assert "there are few references" in result.err
    assert "Tippett" not in (tmp_path / "why.html").read_text()


@pytest.mark.parametrize("method", ["combined", "lambdag"])
def test_problems_that_several_processes_share_get_the_answers_of_one_process(tmp_path, compact, start_sharing, method):
    problems = write_problems(tmp_path / "test", AUTHORS, is_subtle=True)
    background = [text.text for text in like("en")]
    options = {"background": background, "method": method, "cache": str(compact[-1])}
    alone = api.verify(problems, **options)
    helper_counts = start_sharing()
    shared = api.verify(problems, **options)
    assert helper_counts == [1]
    assert shared.scores == pytest.approx(alone.scores)
    assert shared.explanation == alone.explanation


def test_only_a_background_with_authors_is_tested_or_counts_as_many_people():
    case = {"known": subtle_texts("en", range(3), AUTHORS[1:2]), "unknown": subtle_texts("en", [7], AUTHORS[1:2])}
    result = api.verify(**case, background=like("en"))
    [validation] = result.validations
    # Three folds of four authors, each with one held-out text.
    assert (len(validation.same_ratios), len(validation.different_ratios)) == (12, 36)
    assert validation.cllr < 1

    nameless = api.verify(**case, background=[text.text for text in like("en")])
    [name] = nameless.scores
    assert nameless.validations == []
    assert nameless.cautions(name) == ["the references are by few authors"]


def test_the_default_method_needs_no_parser_and_so_works_in_any_language():
    to_greek = str.maketrans("abcdefghijklmnopqrstuvwxyz", "αβψδεφγηιξκλμνοπώρστθωςχυζ")

    def in_greek_letters(documents):
        return [replace(text, text=text.text.lower().translate(to_greek), language="el") for text in documents]

    result = api.verify(
        known=in_greek_letters(texts("en", range(3), AUTHORS[1:2], 2_000)),
        unknown=in_greek_letters(texts("en", [7], length=2_000)),
        background=in_greek_letters(texts("en", range(2), OTHERS, 2_000)),
        models="compact",
    )
    assert np.argmax(list(result.scores.values())) == 1
    assert result.task.models == ""


def test_the_graphs_rule_is_calibrated_by_default_only_where_it_can_be():
    assert checked_graph_options("isg", prefers_calibrated=True).rule == "calibrated"
    assert checked_graph_options("isg", prefers_calibrated=True, by="instance").rule == "extrinsic"
    assert checked_graph_options("isg").rule == "extrinsic"
    with pytest.raises(SettingsError, match="--by"):
        checked_graph_options("isg", rule="calibrated", by="instance")


@pytest.mark.parametrize("languages", [("en",), ("en", "de")])
@pytest.mark.usefixtures("any_cohort_across_languages")
def test_across_languages_the_author_gets_the_highest_scores(pairs, tmp_path, languages):
    background = [text for language in languages for text in like(language)]
    result, scores = pairs(background, "--explain", tmp_path / "why.html", language="de", numbers=(7, 8))
    assert ("shipped" in result.err) == (len(languages) == 1)
    assert min(scores[2:4]) > max(0.5, np.quantile(scores[:2] + scores[4:], 0.75))
    assert "style across languages" in (tmp_path / "why.html").read_text()


def test_what_cannot_be_verified_across_languages_is_refused_before_parsing(pairs):
    for background, options, message in (
        (like("en"), ("--method", "lambdag"), "only --method combined works across languages"),
        (like("en", authors=2), (), "it needs 5 in 'de' or 'en'"),
    ):
        result, _ = pairs(background, *options, language="de", numbers=(20,))
        assert (result.status, result.err.count("\n")) == (1, 1)
        assert message in result.err


def test_an_unusable_questioned_text_is_dont_know_and_the_rest_are_answered(verify, tmp_path):
    verify("--train", tmp_path / "train")
    before = read_answers(str(tmp_path / "answers.txt"))
    (tmp_path / "test/EN1Y/unknown.txt").write_text("")
    (tmp_path / "test/EN2Y/unknown.txt").write_text("Wczoraj wieczorem poszliśmy z przyjaciółmi do księgarni. " * 9)
    result = verify("--train", tmp_path / "train", "--explain", tmp_path / "why.html")
    assert read_answers(str(tmp_path / "answers.txt")) == before | {"EN1Y": 0.5, "EN2Y": 0.5}
    assert "unknown.txt: the text is empty" in result.err and "EN2Y: comparing texts in 'en' and 'pl'" in result.err
    assert (tmp_path / "why.html").read_text().count("not answered") == 2


def test_kneser_ney_on_a_case_worked_by_hand():
    # Bigrams of `a b` and `a`: <s> a twice, a b, b </s>, a </s>. `b` follows 1 of the 4 distinct bigrams' contexts.
    training = Tokens.join([Tokens.of("ab", order=2), Tokens.of("a", order=2)])
    unigram = (1 - 0.75) / 4 + 0.75 * 3 / 4 / 3
    assert kneser_ney_probabilities(count_ngrams(training), Tokens.of("ab", order=2), 3)[1] == pytest.approx(
        (1 - 0.75) / 2 + 0.75 * 2 / 2 * unigram
    )


@pytest.mark.parametrize("context", ["", "ab", "ccc", "abcabcabcab"])
def test_kneser_ney_probabilities_sum_to_one(context):
    training = Tokens.join([Tokens.of(each) for each in ("abcabcabcabc", "aab", "cb", "abc")])
    assert sum(
        kneser_ney_probabilities(count_ngrams(training), Tokens.of(context + token), 5)[len(context)]
        for token in ["a", "b", "c", "d", ""]
    ) == pytest.approx(1)


def test_cllr_on_cases_worked_by_hand():
    same = np.array([True, False, False])
    assert cllr(np.full(3, 0.5), same) == 1
    assert cllr(np.array([1, 0, 0]), same) == 0
    assert cllr(np.array([0.25, 0, 0.5]), same) == (2 + 0.5) / 2
