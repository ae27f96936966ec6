from hypothesis import given
from hypothesis import strategies as st

from dtgrams.syntax.agreement import agreement
from dtgrams.trees import MAX_PARSED_SENTENCE_WORDS, Parse, cut_long_sentence, force_single_root
from support import tree


def test_several_roots_become_one_tree():
    heads, relations = force_single_root([0, 3, 0, 3], ["root", "nsubj", "root", "<no-type>"])
    assert heads == [3, 3, 0, 3]
    assert relations == ["dep", "nsubj", "root", "dep"]


@given(st.integers(1, 2_000))
def test_a_sentence_is_cut_only_if_it_is_too_long_and_loses_no_word(length):
    words = list(range(length))
    parts = cut_long_sentence(words)
    assert [word for part in parts for word in part] == words
    assert max(len(part) for part in parts) <= MAX_PARSED_SENTENCE_WORDS
    assert (len(parts) == 1) == (length <= MAX_PARSED_SENTENCE_WORDS)


def test_agreement_is_the_share_of_the_references_words_with_the_same_head():
    sentence = tree("a/X/0/root", "b/X/1/dep", "c/X/1/dep", "d/X/1/dep")
    reference = [Parse.from_sentences([sentence])]

    one_other_head = Parse.from_sentences([tree("a/X/0/root", "b/X/1/dep", "c/X/2/dep", "d/X/1/dep")])
    assert agreement([one_other_head], reference) == 0.75

    one_more_sentence = Parse.from_sentences([tree("x/X/0/root"), sentence])
    assert agreement([one_more_sentence], reference) == 1

    root_tokenised_differently = Parse.from_sentences([tree("ab/X/0/root", "c/X/1/dep", "d/X/1/dep")])
    assert agreement([root_tokenised_differently], reference) == 0
