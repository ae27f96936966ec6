"""CoNLL-U files as a corpus, for users who have their own parser."""

import gzip

import pandas as pd
import pytest

import dtgrams as api
from dtgrams.corpus.files.conllu import write_conllu
from dtgrams.corpus.files.layout import layout_of
from dtgrams.errors import InputError, LanguageError
from dtgrams.syntax.parsing import parse_documents
from support import AUTHORS, texts, write_files

# "Il va au port, l’été." has a multiword token, an elision and an empty node.
WORDS = """\
1	Il	il	PRON	_	_	2	nsubj	_	_
2	va	aller	VERB	_	_	0	root	_	_
3-4	au	_	_	_	_	_	_	_	_
3	à	à	ADP	_	_	5	case	_	_
4	le	le	DET	_	_	5	det	_	_
5	port	port	NOUN	_	_	2	obl	_	SpaceAfter=No
5.1	va	aller	VERB	_	_	_	_	_	_
6	,	,	PUNCT	_	_	8	punct	_	_
7	l’	le	DET	_	_	8	det	_	SpaceAfter=No
8	été	été	NOUN	_	_	2	obl	_	SpaceAfter=No
9	.	.	PUNCT	_	_	2	punct	_	_

"""
SENTENCE = "Il va au port, l'été."


def as_conllu(documents, **labels):
    """Write parsed texts as one file. Keywords name the comments to write, and give their values if not None."""
    lines = []
    for text in documents:
        comments = {name: value or getattr(text, name) for name, value in labels.items()}
        lines += write_conllu(text.trees, text.id, **comments)
    return "".join(lines)


def parsed(language, numbers, authors=AUTHORS):
    return parse_documents(texts(language, numbers, authors), "compact")


@pytest.mark.parametrize(
    "content",
    [
        f"# text = Il va au port, l’été.\n{WORDS}",
        WORDS,
        WORDS.replace("SpaceAfter=No", "_"),
        "\ufeff" + WORDS.replace("\n", "\r\n").rstrip(),
        f"# generator = UDPipe\n\n# newdoc\n# newpar\n# sent_id = 1\n# text_en = He goes.\n{WORDS}\n\n",
    ],
)
def test_the_text_is_the_same_however_the_file_spells_it(tmp_path, content):
    (tmp_path / "a.conllu").write_bytes(content.encode())
    [text] = api.read_corpus(tmp_path / "a.conllu")
    assert (text.id, text.text) == ("a.conllu", SENTENCE)
    assert text.trees.words == ["Il", "va", "à", "le", "port", ",", "l'", "été", "."]


def test_comments_give_the_documents_their_labels_and_paragraphs(tmp_path):
    content = (
        f"# newdoc id = first\n# author = Ann\n# language = French\n# work = Ports\n{WORDS}{WORDS}# newpar\n{WORDS}"
        f"# newdoc id = second\n# meta::author = Bo\n{WORDS}# author = Bo\n{WORDS}# author = Cy\n{WORDS}"
    )
    (tmp_path / "all.conllu.gz").write_bytes(gzip.compress(content.encode()))
    corpus = api.read_corpus(tmp_path / "all.conllu.gz", authors=True)
    assert [(text.id, text.author, len(text.trees.sentence_lengths)) for text in corpus] == [
        ("first", "Ann", 3),
        ("second", "Bo", 2),
        ("all.conllu.gz (3)", "Cy", 1),
    ]
    assert (corpus[0].language, corpus[0].work) == ("fr", "Ports")
    assert corpus[0].text == f"{SENTENCE} {SENTENCE}\n\n{SENTENCE}"


def test_in_a_folder_a_file_is_one_text_and_gives_way_to_its_source(tmp_path, caplog):
    files = {"Ann/a.conllu": f"# newdoc\n{WORDS}# newdoc\n{WORDS}", "Bo/b.txt": "Oui.", "Bo/b.txt.conllu": WORDS}
    write_files(tmp_path, files)
    corpus = api.read_corpus(tmp_path, authors=True)
    assert [(text.id, text.author, bool(text.parse)) for text in corpus] == [
        ("Ann/a.conllu", "Ann", True),
        ("Bo/b.txt", "Bo", False),
    ]
    assert "not read: Bo/b.txt.conllu" in caplog.text
    # The pipeline leaves such files out, so an export among its inputs does no harm.
    assert [text.name for text in layout_of(files, authors=True).texts] == ["Bo/b.txt"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("# text = Oui\n", "has no sentences"),
        (WORDS.replace("\t", " "), "line 1: CoNLL-U has 10 tab-separated columns"),
        ("1\tGo\tgo\tVB\t_\t_\t0\troot\t_\t_\n", "needs universal tags such as NOUN, but has 'VB'"),
        ("1\tGo\tgo\tVERB\t_\t_\t_\t_\t_\t_\n", "with a number as its head"),
        (WORDS.replace("3-4", "3-2"), "does not span the words after it"),
        (f"# language = Klingonese\n{WORDS}", "document 1: 'Klingonese' is not a language"),
        (f"# author = Ann\n{WORDS}# author = Bo\n{WORDS}", "texts by several authors"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(tmp_path, content, cause):
    write_files(tmp_path, {"Ann/a.conllu": content})
    with pytest.raises(InputError, match=cause):
        api.read_corpus(tmp_path)


def test_the_commands_use_the_files_trees_in_a_language_that_has_no_parser(tmp_path):
    known, unknown = parsed("en", range(4)), parsed("en", [4])
    (tmp_path / "known.conllu").write_text(as_conllu(known, author=None, language="la"))
    (tmp_path / "unknown.conllu").write_text(as_conllu(unknown, language="la"))
    corpus = api.read_corpus(tmp_path / "known.conllu")
    options = {"models": "compact", "feature": "pq-2-2-upos"}

    pd.testing.assert_frame_equal(api.frequencies(corpus, **options), api.frequencies(known, **options))
    study = api.crossval(tmp_path / "known.conllu", methods="paper", models="compact")
    assert study.scores.accuracy[0] > 0.8 and "the parser that wrote the CoNLL-U files" in study.note.text

    files = {"known": tmp_path / "known.conllu", "unknown": tmp_path / "unknown.conllu"}
    result = api.attribute(**files, method="svm", save=str(tmp_path / "model"), **options)
    assert [answer.closest for answer in result.answers] == AUTHORS
    assert api.attribute(model=str(tmp_path / "model"), unknown=files["unknown"]).rows() == result.rows()

    verified = api.verify(
        known=corpus[:4], unknown=files["unknown"], background=corpus[4:], method="lambdag", models="compact"
    )
    assert max(verified.ratios, key=verified.ratios.get) == unknown[0].id


def test_two_parsers_trees_are_never_compared(tmp_path):
    (tmp_path / "known.conllu").write_text(as_conllu(parsed("en", range(4)), author=None))
    known, plain = api.read_corpus(tmp_path / "known.conllu"), texts("en", [4])
    for call in (
        lambda: api.attribute(known=known, unknown=plain, method="svm"),
        lambda: api.attribute(known=plain, unknown=known, mask_content=True),
        lambda: api.verify(known=known[:4], unknown=plain, background=known[4:], method="lambdag"),
        lambda: api.crossval(known + plain, methods="paper"),
        lambda: api.explore(known, unknown=plain, feature="upos-2"),
    ):
        with pytest.raises(InputError, match="Two parsers' habits"):
            call()
    # Without trees there is nothing to mix.
    as_plain_text = api.attribute(known=texts("en", range(4)), unknown=plain)
    assert [row[2] for row in api.attribute(known=known, unknown=plain).rows()] == list(as_plain_text.table.closest)


def test_across_languages_own_trees_need_a_background_from_the_same_parser(tmp_path):
    def file_of(name, documents):
        (tmp_path / name).write_text(as_conllu(documents, author=None, language=None))
        return tmp_path / name

    files = {"known": file_of("en.conllu", parsed("en", range(4))), "unknown": file_of("de.conllu", parsed("de", [0]))}
    with pytest.raises(LanguageError, match="give --background as CoNLL-U from that parser"):
        api.attribute(**files)
    others = [f"other {number}" for number in range(10)]
    background = [text for language in ("en", "de") for text in parsed(language, range(3), others)]
    result = api.attribute(**files, background=file_of("others.conllu", background))
    assert sum(answer.closest == answer.text.author for answer in result.answers) >= 4
