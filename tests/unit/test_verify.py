import json
import shutil

import numpy as np
import pytest

from dtgrams.api import verification
from dtgrams.corpus.problems import Problem, read_answers
from dtgrams.errors import InputError
from dtgrams.methods.isg import similarities
from dtgrams.methods.verification.calibrated import WEIGHTS, answer_scores, fit_weights
from dtgrams.methods.verification.evidence import References
from dtgrams.methods.verification.lambdag import Tokens, probabilities
from support import AUTHORS, parsed, texts, write_folders, write_problems

OTHERS = [f"writer_{number:02}" for number in range(6, 11)]


@pytest.fixture
def verify(dtgrams, tmp_path, compact):
    write_problems(tmp_path / "test", AUTHORS[:4])
    write_problems(tmp_path / "train", OTHERS)
    return lambda *options: dtgrams("verify", tmp_path / "test", "--out", tmp_path / "answers.txt", *compact, *options)


@pytest.mark.parametrize(
    "options",
    [
        (),
        ("--method", "impostors"),
        ("--method", "lambdag"),
        ("--method", "isg", "--feature-set", "MorSyn"),
        ("--method", "isg", "--rule", "intrinsic", "--by", "instance"),
    ],
)
def test_every_method_ranks_planted_problems_above_chance(verify, tmp_path, options):
    result = verify("--train", tmp_path / "train", *options)
    assert json.loads(result.out)["auc"] > 0.65
    assert list(read_answers(str(tmp_path / "answers.txt"))) == [
        f"EN{place}{answer}" for place in range(4) for answer in "NY"
    ]


@pytest.mark.parametrize("method", ["combined", "isg"])
def test_the_api_gives_the_command_lines_answers_for_unseen_authors(verify, tmp_path, compact, method):
    printed = json.loads(verify("--train", tmp_path / "train", "--method", method).out)
    task = verification.prepare(
        str(tmp_path / "test"), train=str(tmp_path / "train"), method=method, models="compact", cache=str(compact[-1])
    )
    result = verification.verify(task)
    assert result.scores == read_answers(str(tmp_path / "answers.txt"))
    assert json.loads(json.dumps(result.measures)) == printed
    assert result.measures == verification.score(str(tmp_path / "answers.txt"), str(tmp_path / "test/truth.txt"))


def test_the_api_compares_graphs_with_the_function_it_is_given(tmp_path, compact):
    problems = str(write_problems(tmp_path, AUTHORS[:4]))
    task = verification.prepare(problems, method="isg", models="compact", cache=str(compact[-1]))
    usual = verification.verify(task)
    tied = verification.verify(task, compare=lambda *given: np.ones_like(similarities(*given)))
    assert set(map(usual.verdict, usual.scores)) == {"same author", "different authors"}
    assert set(map(tied.verdict, tied.scores)) == {"same author"}


def test_an_answer_depends_neither_on_the_truth_nor_on_the_other_problems(verify, tmp_path):
    verify("--train", tmp_path / "train")
    before = read_answers(str(tmp_path / "answers.txt"))
    shutil.rmtree(tmp_path / "test/EN0Y")
    (tmp_path / "test/truth.txt").write_text("\ufeffEN1Y N\r\n\r\nGR01 Y\r\n")
    result = verify("--train", tmp_path / "train")
    assert read_answers(str(tmp_path / "answers.txt")).items() < before.items()
    assert "1 problems (GR01), which are absent" in result.err
    assert json.loads(result.out)["problems"] == 1


def test_without_training_problems_it_says_where_its_references_come_from(verify):
    assert "transductive" in verify("--method", "impostors").err
    assert "--train" in verify("--method", "isg", "--rule", "intrinsic").err


def test_a_tie_between_problems_with_the_same_known_texts_is_a_yes(verify, tmp_path):
    shutil.copy(tmp_path / "test/EN0Y/known01.txt", tmp_path / "test/EN0Y/unknown.txt")
    verify("--method", "isg")
    assert read_answers(str(tmp_path / "answers.txt"))["EN0Y"] > 0.5


def test_a_problem_without_an_unknown_text_is_named(verify, tmp_path):
    (tmp_path / "test/EN2N/unknown.txt").unlink()
    result = verify()
    assert result.status == 1
    assert "EN2N: a problem needs one unknown.txt" in result.err
    assert not (tmp_path / "answers.txt").exists()


def test_one_pair_gets_a_likelihood_ratio_if_there_are_references(dtgrams, tmp_path, compact):
    write_folders(tmp_path, texts("en", range(2), AUTHORS[:1]))
    (tmp_path / "q.txt").write_text(texts("en", [2])[0].text)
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
    result = dtgrams(*pair, "--background", write_folders(tmp_path / "others", texts("en", range(3), OTHERS)))
    assert "same author: the likelihood ratio" in result.err
    assert read_answers(str(tmp_path / "a"))["q.txt"] > 0.5


def test_two_answer_files_are_tested_against_each_other(dtgrams, tmp_path):
    for name, value in (("truth", "Y"), ("right", 0.9), ("wrong", 0.1)):
        (tmp_path / name).write_text("".join(f"P{number} {value}\n" for number in range(6)))
    found = json.loads(dtgrams("score", tmp_path / "right", tmp_path / "wrong", "--truth", tmp_path / "truth").out)
    assert (found["first"]["accuracy"], found["second"]["accuracy"]) == (1, 0)
    assert found["p"] == pytest.approx(2 / 2**6, abs=0.005)


def test_an_author_is_never_their_own_impostor():
    own, others = parsed("en")[:5], parsed("en")[5:9]
    with pytest.raises(InputError, match="there are 4"):
        References(own + others, [own], "en").evidence(Problem("p", (own[0],), own[1]), ["impostors"])


def test_kneser_ney_on_a_case_worked_by_hand():
    # Bigrams of `a b` and `a`: <s> a twice, a b, b </s>, a </s>. `b` follows 1 of the 4 distinct bigrams' contexts.
    training = Tokens.join([Tokens.of("ab", order=2), Tokens.of("a", order=2)])
    unigram = (1 - 0.75) / 4 + 0.75 * 3 / 4 / 3
    assert probabilities(training, Tokens.of("ab", order=2), 3)[1] == pytest.approx(
        (1 - 0.75) / 2 + 0.75 * 2 / 2 * unigram
    )


@pytest.mark.parametrize("context", ["", "ab", "ccc", "abcabcabcab"])
def test_kneser_ney_probabilities_sum_to_one(context):
    training = Tokens.join([Tokens.of(each) for each in ("abcabcabcabc", "aab", "cb", "abc")])
    assert sum(
        probabilities(training, Tokens.of(context + token), 5)[len(context)] for token in ["a", "b", "c", "d", ""]
    ) == pytest.approx(1)


def test_calibration_follows_many_problems_and_keeps_its_weights_without_any():
    chance, prior = np.random.default_rng(0), WEIGHTS["impostors"]
    same = np.arange(20_000) % 4 == 0
    # For two unit normals at 0 and 2, the log-likelihood ratio is 2x - 2, however rare one of them is.
    evidence = np.column_stack([chance.normal(2 * same), np.ones(len(same))])
    assert fit_weights(evidence, same, prior) == pytest.approx([2, -2], abs=0.1)
    assert fit_weights(evidence[:0], same[:0], prior).tolist() == list(prior.values())
    assert answer_scores(np.array([3, 1.05, 1 / 3])).tolist() == [0.75, 0.5, 0.25]
