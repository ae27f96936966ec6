"""A word list, a stop list, pronoun deletion and the masking of content words, in every command that takes them."""

import json
from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dtgrams as api
from dtgrams.corpus.files.word_lists import read_word_list
from dtgrams.corpus.text.words import word_list
from dtgrams.document import Document
from dtgrams.errors import InputError, LanguageError, SettingsError
from dtgrams.features.word_filter import WordFilter
from dtgrams.syntax.parsing import parse_documents
from dtgrams.trees import Parse
from support import AUTHORS, texts, tree, write_table

ANIMALS = ["horse", "goat", "rabbit", "sheep", "tiger", "mouse"]


def about(animal, documents):
    """Add sentences on one subject, which a method takes for a habit of the author's."""
    return [replace(text, text=text.text.replace(". ", f". The {animal} saw the {animal}. ")) for text in documents]


def with_subjects(numbers, shift=0):
    """Each author writes about an animal. With a `shift`, it is another author's."""
    return [
        text
        for index, author in enumerate(AUTHORS)
        for text in about(ANIMALS[(index + shift) % len(ANIMALS)], texts("en", numbers, [author], length=1_500))
    ]


@pytest.mark.parametrize(
    "content",
    [
        "the\nof\ndon't\n",
        "\ufeff# from stylo, with 3 words\r\nThe\r\n\r\nOF\r\ndon’t",
        " | A Snowball list\nthe   | an article\nof\ndon't",
        '"the", "of", "don^t"',
    ],
)
def test_a_list_is_read_as_people_save_it(tmp_path, content):
    (tmp_path / "list.txt").write_bytes(content.encode())
    assert read_word_list(tmp_path / "list.txt", "") == ("don", "of", "t", "the")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"# nothing\n", "has no words"),
        (b"word,count\nthe,120\nof,80\n", "table of words and numbers"),
        ("the\nof".encode("utf-16"), "UTF-16"),
        ("f\xfcr".encode("latin-1"), "not UTF-8"),
    ],
)
def test_a_faulty_list_is_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "list.txt").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_word_list(tmp_path / "list.txt", "")


@pytest.mark.parametrize(
    ("options", "language", "text", "shown"),
    [
        ({"stop_list": ["Emma"]}, "en", "EMMA, said Emma's aunt.", "_, said _'s aunt."),
        ({"word_list": ["the", "of"]}, "en", "The end of it!", "The _ of _!"),
        ({"word_list": ["the", "of"], "stop_list": ["of"]}, "en", "The end of it", "The _ _ _"),
        ({"delete_pronouns": True}, "en", "I'm sure she saw my cat.", "_'m sure _ saw _ cat."),
        ({"delete_pronouns": True}, "fr", "J'ai vu le chat, et il m'a vu.", "_'ai vu le chat, et _ _'a vu."),
        ({"stop_list": ["我们"]}, "zh", "我们来了", " _  _ 来了"),
    ],
)
def test_hidden_words_become_one_mark(options, language, text, shown):
    assert WordFilter.of(**options).apply(Document(text, language)).text == shown


@given(st.text("abAİ é我们_1'-.\n\u0301"), st.sets(st.sampled_from(["a", "b", "ab", "我", "1"]), min_size=1))
def test_hiding_replaces_exactly_the_listed_words(text, listed):
    hidden = WordFilter(stop_list=frozenset(listed)).apply(Document(text))
    assert word_list(hidden.text) == ["_" if word in listed else word for word in word_list(text)]


def test_content_words_are_hidden_in_the_text_and_in_its_trees():
    words = tree(
        *(
            "Ann/PROPN/2/nsubj",
            "vient/VERB/0/root",
            "de/ADP/5/case",
            "le/DET/5/det",
            "port/NOUN/2/obl",
            "./PUNCT/2/punct",
        )
    )
    hidden = WordFilter(mask_content=True).apply(Document("Ann vient du port.", parse=Parse.from_sentences([words])))
    assert hidden.text == "_ _ du _."
    assert hidden.trees.words == hidden.trees.lemmas == ["_", "_", "de", "le", "_", "."]
    assert hidden.trees.upos == [word.upos for word in words]


def test_a_listed_contraction_is_hidden_however_the_parser_splits_it():
    words = tree("I/PRON/4/nsubj", "did/AUX/4/aux", "n't/PART/4/advmod", "go/VERB/0/root")
    text = Document("I didn't go", parse=Parse.from_sentences([words]))
    assert WordFilter.of(stop_list=["didn't"]).apply(text).trees.words == ["I", "_", "_", "go"]
    assert WordFilter.of(word_list=["didn't"]).apply(text).trees.words == ["_", "did", "n't", "_"]


def test_the_other_words_keep_their_frequencies():
    corpus = texts("en", range(2))
    everything = api.frequencies(corpus, words=10_000)
    listed = list(everything.columns[5:40])
    only_listed = api.frequencies(corpus, word_list=[*listed, "absent"])
    pd.testing.assert_frame_equal(only_listed, everything[listed])
    without = api.frequencies(corpus, words=10_000, stop_list=listed)
    pd.testing.assert_frame_equal(without, everything.drop(columns=listed))
    pronouns = set(everything) - set(api.frequencies(corpus, words=10_000, delete_pronouns=True))
    assert pronouns and pronouns <= {"i", "we", "you", "he", "she", "it", "they", "my", "our", "his", "her", "their"}


def test_a_long_word_list_is_used_whole():
    words = [f"w{number}" for number in range(400)]
    corpus = [Document(" ".join(words[start:] + words), "en") for start in range(3)]
    assert api.frequencies(corpus, word_list=words).shape == (3, 400)
    assert api.frequencies(corpus, word_list=words, words=50).shape == (3, 50)


@pytest.mark.parametrize("method", ["blend", "delta", "isg"])
@pytest.mark.parametrize("options", [{"stop_list": ANIMALS}, {"word_list": ["the", "of", "a"]}, {"mask_content": True}])
def test_a_hidden_word_has_no_effect_on_any_ratio(method, options):
    known = with_subjects(range(3))
    on_own_subject, on_another = with_subjects([3])[:1], with_subjects([3], shift=1)[:1]

    def ratios(unknown, **options):
        return api.attribute(known=known, unknown=unknown, method=method, **options).answers[0].ratios

    assert ratios(on_own_subject) != pytest.approx(ratios(on_another))
    assert ratios(on_own_subject, **options) == pytest.approx(ratios(on_another, **options))


def test_a_saved_model_keeps_the_words_of_its_list(tmp_path):
    known, unknown = with_subjects(range(3)), with_subjects([3], shift=1)
    stop_list, model = tmp_path / "stop.txt", str(tmp_path / "model")
    stop_list.write_text("\n".join(ANIMALS))
    direct = api.attribute(known=known, unknown=unknown, stop_list=stop_list, save=model)
    stop_list.unlink()
    assert api.attribute(model=model, unknown=unknown).rows() == direct.rows()
    with pytest.raises(SettingsError, match="was saved with a --stop-list of 6 words"):
        api.attribute(model=model, unknown=unknown, stop_list=["cat"])


def test_an_explanation_shows_no_hidden_word():
    result = api.attribute(known=with_subjects(range(3)), unknown=with_subjects([3]), stop_list=ANIMALS, explain=True)
    assert len(result.patterns) and not result.patterns.example.str.contains("|".join(ANIMALS)).any()
    assert "stop list of 6" in result.explanation and "stop list of 6" in result.note.text


@pytest.mark.parametrize("options", [{"stop_list": ANIMALS}, {"mask_content": True}])
def test_a_hidden_word_has_no_effect_on_verification(options):
    corpus = with_subjects(range(4))

    def ratio(unknown, **options):
        [ratio] = api.verify(known=corpus[:4], unknown=unknown[:1], background=corpus[4:], **options).ratios.values()
        return ratio

    on_own_subject, on_another = with_subjects([4]), with_subjects([4], shift=1)
    assert ratio(on_own_subject) != pytest.approx(ratio(on_another))
    assert ratio(on_own_subject, **options) == pytest.approx(ratio(on_another, **options))


@pytest.mark.parametrize("is_parsed", [False, True])
def test_cross_validation_no_longer_sees_a_masked_subject_but_its_baseline_does(is_parsed):
    # All these texts are in one style, so the subject is all that tells the authors apart.
    same_style = texts("en", range(16), AUTHORS[:1], length=1_500)
    corpus = [
        replace(text, author=animal)
        for index, animal in enumerate(ANIMALS[:4])
        for text in about(animal, same_style[4 * index : 4 * index + 4])
    ]
    if is_parsed:
        corpus = parse_documents(corpus, "compact")
    plain = api.crossval(corpus, methods="svm:words", sample=150)
    masked = api.crossval(corpus, methods="svm:words", sample=150, mask_content=True)
    assert plain.scores.accuracy[0] == 1 and masked.scores.accuracy[0] < 0.6
    same_columns = ["id", "fold", "words", "by_subject"]
    pd.testing.assert_frame_equal(masked.predictions[same_columns], plain.predictions[same_columns])


def test_the_open_set_study_hides_words_in_the_background_too():
    def answers(animal):
        background = about(animal, texts("en", range(3), [f"other {number}" for number in range(4)]))
        corpus = with_subjects(range(2))[:6]
        return api.crossval(corpus, methods="delta", open=True, background=background, stop_list=ANIMALS).open_answers

    pd.testing.assert_frame_equal(answers("horse"), answers("tiger"))


def test_the_commands_take_the_options(dtgrams, tmp_path):
    known = write_table(tmp_path / "known.jsonl", with_subjects(range(3)))
    (tmp_path / "stop.txt").write_text(" ".join(ANIMALS))
    (tmp_path / "letter.txt").write_text("She fed the horse, and then she fed the goat.")
    hide = ("--stop-list", tmp_path / "stop.txt", "--delete-pronouns")

    counts = json.loads(dtgrams("grams", tmp_path / "letter.txt", "--feature", "words", *hide).out)
    assert counts["words"] == {"_": 4, "and": 1, "fed": 2, "the": 2, "then": 1}
    dtgrams("explore", known, "--out", tmp_path / "pictures", *hide)
    shown = {*pd.read_csv(tmp_path / "pictures/frequencies.csv"), *pd.read_csv(tmp_path / "pictures/zeta.csv").gram}
    assert "the" in shown and shown.isdisjoint([*ANIMALS, "_", "she"])
    dtgrams("crossval", known, "--out", tmp_path / "scores", "--methods", "delta", *hide)
    assert "stop list of 6" in (tmp_path / "scores/index.html").read_text()

    texts_to_compare = ("--known", known, "--unknown", tmp_path / "letter.txt")
    assert dtgrams("attribute", *texts_to_compare, "--out", tmp_path / "stop.txt", *hide).status
    assert (tmp_path / "stop.txt").read_text() == " ".join(ANIMALS)


def test_options_that_cannot_work_are_refused():
    english, german = texts("en", range(2)), texts("de", range(2))
    with pytest.raises(InputError, match="cannot be used to compare texts in de and en"):
        api.attribute(known=english, unknown=german, delete_pronouns=True)
    with pytest.raises(InputError, match="cannot be used to compare texts in de and en"):
        api.verify(known=english[:2], unknown=german[:1], background=english[2:], delete_pronouns=True)
    with pytest.raises(SettingsError, match="cannot go with the adapted method"):
        api.crossval(english, methods="adapted", mask_content=True)
    with pytest.raises(SettingsError, match="would have no effect"):
        api.crossval(english, methods="paper", stop_list=["the"])
    with pytest.raises(SettingsError, match="would have no effect"):
        api.explore(english, feature="upos-2", stop_list=["the"])
    with pytest.raises(LanguageError, match="not for 'fi'"):
        api.explore(english, language="fi", delete_pronouns=True)
    with pytest.raises(InputError, match="no word of the texts is left"):
        api.attribute(known=english, unknown=texts("en", [2]), word_list=["zwei", "drei"])
