import pytest

from dtgrams.errors import InputError
from dtgrams.spark_nlp.tokens import retokenized_sentences
from dtgrams.syntax.treebank import Treebank
from treebanks import MULTIWORD


def test_a_token_that_no_rule_can_split_is_one_word_for_spark_nlp(tmp_path):
    (tmp_path / "a.conllu").write_text(MULTIWORD)
    [words] = retokenized_sentences(Treebank.read(str(tmp_path / "a.conllu")))
    assert [(word.form, word.head) for word in words] == [("Er", 2), ("wohnt", 0), ("im", 4), ("Haus", 2), (".", 2)]
    assert words[2].upos == "ADP"


@pytest.mark.parametrize("span", ["3-9", "2-4", "4-3", "3-"])
def test_a_multiword_token_with_a_wrong_span_is_named(tmp_path, span):
    (tmp_path / "a.conllu").write_text(MULTIWORD + MULTIWORD.replace("3-4", span))
    with pytest.raises(InputError, match=f"sentence 2: the token {span} does not span"):
        Treebank.read(str(tmp_path / "a.conllu"))
