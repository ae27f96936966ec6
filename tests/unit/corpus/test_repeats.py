"""Near-repeats and contained texts count once, stubs are left out, and texts that only share a passage are kept."""

import pickle
import random
import string
from dataclasses import replace

import pytest

from dtgrams.corpus.repeats import copies_of_known, split_off_copies, without_repeats
from dtgrams.corpus.shingles import ShingleIndex
from dtgrams.document import Document

SCRIPTS = {
    "Latin": (string.ascii_lowercase, 5, " "),
    "Cyrillic": ("абвгдежзиклмнопрстуфхцчшыэюя", 5, " "),
    "Thai": ("กขคงจฉชซญดตถทธนบปผพฟภมยรลวศสหอ", 5, ""),
    "Chinese": ([chr(code) for code in range(0x4E00, 0x5400)], 2, ""),
}


def words(seed, count, script="Latin"):
    letters, length, _ = SCRIPTS[script]
    generator = random.Random(seed)
    return ["".join(generator.choices(letters, k=length)) for _ in range(count)]


def edited(original, every=25, script="Latin"):
    """Return the words with one in `every` replaced."""
    changed = list(original)
    changed[::every] = words(f"edit {every}", len(changed[::every]), script)
    return changed


def text(name, text_words, author="ann", script="Latin"):
    return Document(SCRIPTS[script][2].join(text_words), author=author, id=name)


def kept_ids(known):
    return [document.id for document in without_repeats(known)]


def is_warned_about(caplog, *names):
    return any(all(name in message for name in names) for message in caplog.messages)


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_draft_and_a_chapter_give_way_to_the_longer_text(script, caplog):
    book, final = words("book", 3_000, script), words("final", 300, script)
    contents = {
        "chapter": book[1_000:1_300],
        "draft": edited(final, script=script)[:280],
        "book": book,
        "other": words("other", 300, script),
        "final": final,
    }
    known = [text(name, content, script=script) for name, content in contents.items()]
    assert kept_ids(known) == ["book", "other", "final"]
    assert len(caplog.messages) == 1
    assert is_warned_about(caplog, "ann", "chapter", "book", "draft", "final")


def test_capitals_and_punctuation_do_not_hide_a_repeat():
    original = words("post", 100)
    shouted = [f"{word.upper()}!" for word in edited(original)]
    assert kept_ids([text("post", original), text("shouted", shouted)]) == ["shouted"]


def test_a_template_counts_once_and_its_warning_is_short(caplog):
    known = [text(f"post-{number}", words("template", 80) + words(number, 10)) for number in range(500)]
    assert len(without_repeats(known)) == 1
    assert len(caplog.text) < 1_000


def test_a_shared_signature_or_quotation_is_no_repeat(caplog):
    signature, saying = words("signature", 40), words("saying", 50)
    known = [text(f"letter-{number}", words(number, 80) + signature) for number in range(50)]
    known += [text("saying", saying), text("essay", words("essay", 1_000) + saying)]
    assert without_repeats(known) == known
    unknown = [text("letter", words("new", 80) + signature), text("review", saying + words("review", 1_000))]
    assert copies_of_known(known, unknown) == []
    assert not caplog.messages


def test_a_chain_of_overlaps_keeps_its_distant_ends():
    story = words("story", 500)
    known = [text("first", story[:320]), text("middle", story[100:410]), text("last", story[200:])]
    assert kept_ids(known) == ["first", "last"]


def test_two_authors_versions_of_one_story_are_named_and_kept(caplog):
    story = words("story", 200)
    known = [text("wire", story + words(1, 100)), text("rewrite", story + words(2, 90), "bob")]
    known += [text("own", words(3, 200)), text("column", words(4, 200), "bob")]
    assert without_repeats(known) == known
    assert is_warned_about(caplog, "wire", "rewrite")


def test_almost_the_same_text_speaks_for_neither_author_unless_one_has_no_other(caplog):
    story = words("story", 300)
    known = [text("original", story), text("repost", edited(story, 100), "bob"), text("own", words(1, 300))]
    assert kept_ids(known) == ["repost", "own"]
    assert is_warned_about(caplog, "original", "repost")
    assert kept_ids([*known, text("column", words(2, 300), "bob")]) == ["own", "column"]


def test_an_unknown_text_that_repeats_contains_or_is_part_of_a_known_one_is_set_aside():
    book, letter = words("book", 3_000), words("letter", 300)
    known = [text("book", book), text("letter", letter), text("greeting", ["good", "morning"])]
    new = text("new", book[:60] + words("new", 200))
    sources = {
        text("repost", edited(letter)): "letter",
        text("anthology", words("before", 2_000) + letter): "letter",
        text("excerpt", book[500:800]): "book",
        text("same", ["Good", "morning!"]): "greeting",
    }
    remaining, copies = split_off_copies(known, [new, *sources])
    assert remaining == [new]
    assert [copy.text for copy in copies] == list(sources)
    assert all(sources[copy.text] in copy.reason for copy in copies)


def test_the_index_follows_the_known_texts_and_is_not_pickled():
    known = [text(f"text-{number}", words(number, 100)) for number in range(3)]
    pickled_size = len(pickle.dumps(known))
    repost = text("repost", edited(words(2, 100)))
    assert copies_of_known(known[:2], [repost]) == []
    assert len(copies_of_known(known, [repost])) == 1
    assert len(pickle.dumps(known)) == pickled_size


def test_later_batches_do_not_index_the_known_texts_again(monkeypatch):
    known = [text(f"text-{number}", words(number, 100)) for number in range(3)]
    copies_of_known(known, [])
    indexed = []
    build = ShingleIndex.of
    monkeypatch.setattr(ShingleIndex, "of", lambda texts: indexed.extend(texts) or build(texts))
    copies_of_known(list(known), [text("new", words("new", 100))])
    assert known[0].text not in indexed


def test_a_stub_is_left_out_unless_its_author_has_nothing_else(caplog):
    known = [text("essay", words(1, 300)), text("thanks", ["thank", "you"]), text("hello", ["hello", "all"], "bob")]
    assert kept_ids(known) == ["essay", "hello"]
    assert is_warned_about(caplog, "thanks")


@pytest.mark.parametrize("word_counts", [[1, 2, 5, 8, 20], [2, 35, 40, 45], [*range(1, 30), 200]])
def test_short_messages_are_not_stubs(word_counts, caplog):
    known = [text(f"message-{count}", words(count, count)) for count in word_counts]
    known += [text(f"essay-{number}", words(f"essay {number}", 500), "bob") for number in range(40)]
    assert without_repeats(known) == known
    assert not caplog.messages


@pytest.mark.parametrize("contents", [[], [""], ["?!", "..."], ["\ud800 😀", "İ" * 30, "a"]])
def test_texts_without_shingles_are_kept(contents):
    known = [Document(content, author="ann") for content in contents]
    assert without_repeats(known) == known
    assert copies_of_known(known, [Document("***")]) == []


@pytest.mark.parametrize("seed", range(5))
def test_each_planted_family_keeps_one_text_in_any_order(seed, caplog):
    generator = random.Random(seed)
    known = []
    for family in range(40):
        original = words(f"{seed} {family}", generator.randint(100, 600))
        variants = [original, original, edited(original, 30), original[: len(original) // 2], original[10:]]
        for number, variant in enumerate(generator.sample(variants, generator.randint(1, 5))):
            known.append(replace(text(f"{family}-{number}", variant, f"author-{family % 3}"), work=str(family)))
    kept = without_repeats(known)
    assert sorted(int(document.work) for document in kept) == list(range(40))
    assert without_repeats(kept) == kept

    warnings = list(caplog.messages)
    caplog.clear()
    generator.shuffle(known)
    assert set(without_repeats(known)) == set(kept)
    assert caplog.messages == warnings
