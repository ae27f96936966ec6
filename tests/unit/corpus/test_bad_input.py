"""Awkward and damaged input is either read as it was typed, or refused with a message that names the cause."""

import csv
import io
import json
import resource
import subprocess
import sys
import zipfile
from contextlib import suppress

import pytest
from fpdf import FPDF
from hypothesis import given, settings
from hypothesis import strategies as st

from dtgrams.corpus.files.limits import MAX_LINE_BYTES, MAX_MARKUP_BYTES, MAX_TEXT_CHARS
from dtgrams.corpus.files.opening import zstd
from dtgrams.corpus.files.sources import find_sources
from dtgrams.corpus.reader import read_corpus
from dtgrams.corpus.reddit.comments import CommentReader
from dtgrams.corpus.reddit.row_counts import RowCounts
from dtgrams.corpus.synthetic.dump import json_lines
from dtgrams.corpus.tables.rows import table_rows
from dtgrams.corpus.text.cleaning import clean_comment, clean_text
from dtgrams.errors import InputError
from support import pdf_file, word_file, write_files

ROWS = [{"author": "ann", "text": 'One, "two".'}, {"author": "bo", "text": "Three.\n\nFour."}]


def read_cells(folder, name, content):
    """Write a table, and return the author and text of each row as they are read back."""
    return [(row.author, row.text) for row in table_rows(str(write_files(folder, {name: content}) / name))]


def zipped(name, content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return file.getvalue()


def pdf_without_text():
    book = FPDF()
    book.add_page()
    return bytes(book.output())


@pytest.mark.parametrize(
    "texts",
    [
        ['"Go," she said.', "He went."],
        ['"It began at dawn.', "Nobody woke.", 'So it ended."', "Or not."],
        ['"Only speech."', 'A 5" nail.'],
        ["NA", "null", "None", "nan", "N/A", "007", "=1+1"],
    ],
)
def test_a_tsv_cell_is_what_was_typed_whether_the_file_quotes_or_not(tmp_path, texts):
    rows = list(zip(["NA", "null", "None", "nan", "007", "True", "1e3"], texts, strict=False))
    unquoted = "".join(f"{author}\t{text}\n" for author, text in [("author", "text"), *rows])
    assert read_cells(tmp_path, "a.tsv", unquoted) == rows
    for delimiter in ",\t":
        for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_ALL):
            file = io.StringIO()
            csv.writer(file, delimiter=delimiter, quoting=quoting).writerows([("author", "text"), *rows])
            assert read_cells(tmp_path, "a.csv", file.getvalue()) == rows


@settings(max_examples=200)
@given(
    st.lists(st.lists(st.sampled_from(['"', ", ", "; ", "\n", "\n\n", " ", "word"])), min_size=1),
    st.sampled_from(",;\t"),
)
def test_what_a_csv_writer_wrote_is_read_back(tmp_path_factory, fragments_by_row, delimiter):
    rows = [(f"writer{number}", f"A{''.join(fragments)}.") for number, fragments in enumerate(fragments_by_row)]
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([("author", "text"), *rows])
    assert read_cells(tmp_path_factory.getbasetemp(), "a.csv", file.getvalue()) == rows


def test_only_a_true_blank_is_a_missing_value(tmp_path):
    content = b'{"author": NaN, "text": "a"}\n{"author": " ", "text": "b"}\n{"author": "NaN", "text": "null"}\n'
    assert read_cells(tmp_path, "a.jsonl", content) == [(None, "a"), (None, "b"), ("NaN", "null")]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", 'author,text\nann,"It began.\nbo,Nobody woke.\ncy,It ended."\n', "line 2.*a quote opens here"),
        ("a.csv", 'author,text\nann,"It began.\nbo,Nobody woke.\n', "line 2: not valid CSV"),
        ("a.csv", "author,words\n", "first line is 'author,words'"),
        ("a.json", json.dumps({"next": 2, "data": ROWS}, indent=1), 'rows are under "data"'),
        ("a.json", json.dumps({"result": {"items": ROWS}}), 'rows are under "result.items"'),
        ("a.json", "".join(json.dumps(row, indent=1) for row in ROWS), "run over several lines"),
        ("a.json", '[{"text": "Größe"}]'.encode("latin-1"), "not UTF-8"),
        ("a.jsonl", json_lines(ROWS).replace(b"\n", b"\r"), "CR alone"),
        ("a.jsonl", "<html><body>Not found</body></html>", "HTML"),
        ("a.jsonl", "Dear Ann, this is a letter.", "not JSON"),
        ("a.jsonl", zstd.compress(b"{}"), "add .zst"),
        ("a.txt", json_lines(ROWS), "this is JSON"),
        ("a.xlsx", zipped("xl/workbook.xml", ""), "a workbook; save its sheet as CSV"),
        ("a.csv", zipped("xl/workbook.xml", ""), "a zip archive"),
        ("a.tar.gz", b"", "an archive of files"),
        ("a.txt", pdf_file(["Words."]), "a PDF"),
        ("a.doc", b"\xd0\xcf\x11\xe0", "save it as .docx"),
        ("a.docx", word_file(["Words."])[:-40], "not a whole Word file"),
        ("a.docx", zipped("word/document.xml", b" " * (MAX_MARKUP_BYTES + 1)), "unpacks to more than the limit"),
        ("a.docx", zipped("[Content_Types].xml", "<a/>"), "not a whole Word file"),
        ("a.pdf", b"%PDF-1.4", "not a whole PDF"),
        ("a.pdf", pdf_without_text(), "run OCR"),
        ("a.xml", "<TEI><p>Open.</TEI>", "not well-formed.*line 1"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY b SYSTEM "a.xml">]><a>&b;</a>', "not well-formed"),
        ("a.xml", "<a>" * 300 + "</a>" * 300, "256 levels"),
        ("a.html", "<div>" * 3_000 + "Deep.", "cannot be read to its end"),
        ("a.html", "<p>Größe</p>".encode("latin-1"), "not UTF-8"),
        ("a.txt", "Words.".encode("utf-16"), "not UTF-8"),
        ("a.txt", b"a" * (MAX_TEXT_CHARS + 1), "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_a_refusal_names_the_file_and_the_real_cause(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read_corpus(write_files(tmp_path, {name: content}) / name)


def test_a_whole_long_novel_is_an_ordinary_text(tmp_path):
    novel = "\n\n".join(["It was a long letter, and she wrote another."] * 60_000)
    write_files(tmp_path, {"Ann_Letters.txt": novel, "a.jsonl": json_lines([{"author": "ann", "text": novel}])})
    assert [read_corpus(path)[0].text == novel for path in tmp_path.iterdir()] == [True, True]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"[" * 200_000 + b"]" * 200_000, "nests deeper"),
        (b'[{"text": "a", "more": ' + b'{"a":' * 200_000, "nests deeper"),
        (b'[{"text": "' + b"a" * 8 * MAX_LINE_BYTES + b'"}]', "longer than the limit"),
        (b"[[" + b"[]," * MAX_LINE_BYTES + b"[]]]", "longer than the limit"),
    ],
    ids=["arrays", "objects", "a value", "a list"],
)
def test_a_json_array_beyond_the_limits_is_refused_within_2_gb(tmp_path, content, cause):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9, 2 * 10**9))

    path = write_files(tmp_path, {"a.json.zst": zstd.compress(content)}) / "a.json.zst"
    code = "import dtgrams, sys; dtgrams.read_corpus(sys.argv[1])"
    result = subprocess.run([sys.executable, "-c", code, path], preexec_fn=limit_memory, capture_output=True, text=True)
    assert cause in result.stderr.splitlines()[-1]


json_values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["text", "body", "author", "id", "language", "_meta", "data"]), inner)
    ),
)


@settings(max_examples=200)
@given(st.lists(json_values, max_size=3))
def test_any_json_is_read_or_refused(tmp_path_factory, rows):
    folder = write_files(tmp_path_factory.getbasetemp(), {"a.json": json.dumps(rows), "a.jsonl": json_lines(rows)})
    for path in (folder / "a.json", folder / "a.jsonl"):
        assert_read_or_refused(path)


SAMPLES = {
    "a.json": json.dumps(ROWS).encode(),
    "a.jsonl.zst": zstd.compress(json_lines(ROWS)),
    "a.jsonl": json_lines(ROWS),
    "a.csv": b'author,text\nann,"One, ""two"".\nThree."\n',
    "a.tsv": b'author\ttext\nann\t"One," two.\n',
    "a.xml": b"<TEI><text><body><p>One &amp; <hi>two</hi>.<lb/></p></body></text></TEI>",
    "a.html": b"<html><body><p>One &amp; <i>two</i>.<br></body></html>",
    "a.md": b"# One\n\n*Two* <b>three</b>.",
    "a.txt": b"One <i>two</i> &amp; three.\nFour.",
    "a.docx": word_file(["One.", "Two."]),
    "a.pdf": pdf_file(["One.", "Two."]),
}


@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=100)
@given(changes=st.lists(st.tuples(st.floats(0, 1), st.integers(0, 3), st.binary(max_size=3)), min_size=1, max_size=3))
def test_any_damaged_file_is_read_or_refused(tmp_path_factory, name, changes):
    content = bytearray(SAMPLES[name])
    for relative_position, length, replacement in changes:
        start = int(relative_position * len(content))
        content[start : start + length] = replacement
    assert_read_or_refused(write_files(tmp_path_factory.getbasetemp(), {name: content}) / name)


def assert_read_or_refused(path):
    """Neither `read_corpus` nor the pipeline's reader may raise anything but `InputError`."""
    try:
        assert all(document.text.strip().encode() for document in read_corpus(path))
    except InputError as error:
        assert path.name in str(error)
    with suppress(InputError):
        list(CommentReader().read(find_sources([str(path)])[0], RowCounts()))


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*"<>/&;#-_.'\"«» \n\r\tap0…\0\ud83d", "<p>", "</p>", "<br>", "<text>", "</text>"])))
def test_cleaning_any_text_gives_utf8_without_controls_or_outer_space(parts):
    for clean in (clean_text, clean_comment):
        text = clean("".join(parts))
        assert text.encode().decode() == text.strip()
        for unwanted in ("\0", "\r", "\t", "\n\n\n", "  "):
            assert unwanted not in text
