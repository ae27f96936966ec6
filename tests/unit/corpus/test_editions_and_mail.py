"""Only the author's words are read from editions, mail, Word files and PDFs, and what is not prose is refused."""

import base64
import io
import zlib
from email.message import EmailMessage

import docx
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from docx.enum.style import WD_STYLE_TYPE
from fpdf import FPDF

import dtgrams
from dtgrams.corpus.files import limits, pdf, pdf_lines
from dtgrams.corpus.files.sources import find_sources
from dtgrams.corpus.languages import assign_languages
from dtgrams.corpus.reddit.comments import CommentReader, Filters
from dtgrams.corpus.reddit.row_counts import RowCounts
from dtgrams.corpus.tables import parquet
from dtgrams.corpus.text.cleaning import clean_text
from dtgrams.corpus.text.words import word_list
from dtgrams.errors import InputError
from support import AUTHORS, texts, write_files

OWN = "I shall come on Friday, if the ferry runs. Do not wait up for me."
OTHERS = texts("en", [0], AUTHORS[:1])[0].text


@pytest.fixture
def read(tmp_path):
    def call(name, content):
        write_files(tmp_path, {name: content})
        [document] = dtgrams.read_corpus(tmp_path / name)
        return document.text

    return call


def tei(body, author=""):
    header = f"<teiHeader><fileDesc><titleStmt><title>A title</title>{author}</titleStmt></fileDesc></teiHeader>"
    return f'<TEI xmlns="http://www.tei-c.org/ns/1.0">{header}<text><body>{body}</body></text></TEI>'


@pytest.mark.parametrize(
    "text",
    [
        "Fine <s>not</s>. Since a<b it holds, and b>c too.",
        "One line<br>and <i>another</i>.",
        "<p>Since a<b, this is no paragraph of HTML.</p>",
        ">>So<< sagte er, und 3 > 2.",
    ],
)
def test_tags_in_a_plain_file_or_a_cell_are_text(read, text):
    assert read("a.txt", text) == dtgrams.read_corpus(pd.DataFrame({"text": [text]}))[0].text == text


@pytest.mark.parametrize("text", ["<html>Good <i>day</i>.", "<!DOCTYPE html><p>Good day.", "<p>Good <b>day</b>.</p>\n"])
def test_a_text_that_says_that_it_is_html_is_read_as_such(read, text):
    assert read("a.txt", text) == clean_text(text) == "Good day."


def test_many_tags_in_plain_text_and_a_large_loss_are_warned_of(read, caplog):
    read("a.txt", OWN)
    read("a.xml", tei(f"<p>{OTHERS}<note>{OWN}</note></p>"))
    assert not caplog.text
    read("tags.txt", "One<br>two " * 5)
    read("notes.xml", tei(f"<p>{OWN}<note>{OTHERS}</note></p>"))
    dtgrams.read_corpus([f"{OWN}\n> {OTHERS}", OWN, f"> {OTHERS}\n\n{OWN}"])
    tags, notes, quotations = caplog.messages
    assert "tags.txt: HTML's tags in this plain text" in tags
    assert "notes.xml: more than half of the text is left out" in notes
    assert quotations.startswith("text 1 and 1 more: more than half")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        # A play, as DraCor has them.
        (
            "<castList><castItem>ANN, a pilot</castItem></castList><stage>A quay.</stage>"
            "<sp><speaker>ANN.</speaker><p>I go<stage>rising</stage>home<stage>pause</stage>, now.</p></sp>",
            "I go home, now.",
        ),
        # A dialogue, as Perseus has them.
        (
            "<p><said><label>SO.</label>Why so<milestone unit='section'/> early? "
            "<cit><quote>Night falls</quote><bibl>Il. 7.282</bibl></cit></said></p>",
            "Why so early? Night falls",
        ),
        # An early print, as EEBO has them.
        (
            "<p>The har<gap extent='1 letter'>\n <desc>•</desc>\n</gap>our<gap extent='2 words'/>lay "
            "be<g ref='char:EOLhyphen'/>yond the ri∣ver.</p>",
            "The harour lay beyond the river.",
        ),
        # Letters, with an editor's work in them.
        (
            "<epigraph><p>Not mine.</p></epigraph><p>Dear <expan>D<ex>octo</ex>r</expan><ref target='#n1'>1</ref> "
            "<ref target='#ann'>Ann</ref>, the gar-\n<lb break='no'/>den is yours.</p>",
            "Dear Dr Ann, the garden is yours.",
        ),
        ("<p><s>It rains.</s><s>We stay.</s></p>", "It rains. We stay."),
        # Tokens with `join`, as ELTeC has them.
        (
            "<p>\n<w join='right'>Well</w>\n<pc>,</pc>\n<pc join='right'>\"</pc>\n<w>do</w>\n<w join='both'>n't</w>\n"
            "<pc join='right'>\"</pc>\n</p>\n<p>\n<w>No</w>\n<pc join='left'>.</pc>\n</p>",
            'Well, "don\'t"\n\nNo.',
        ),
        # Tokens without any space between them, with a line each, and with the text's own spaces.
        ("<p><w>We</w><w>do</w><w>n't</w><pc>(</pc><w>go</w><pc>)</pc><pc>.</pc></p>", "We don't (go)."),
        ("<ab>\n<w>Yes</w>\n<pc>,</pc>\n<w>we</w>\n<w>go</w>\n<pc>.</pc>\n</ab>", "Yes, we go."),
        ("<p><w>Je</w> <w>vais</w> <w>à</w> <w>l'</w><w>eau</w> <pc>!</pc></p>", "Je vais à l'eau !"),
        ("<p><w>我们</w><w>走</w><pc>。</pc><w>好</w></p>", "我们走。好"),
    ],
)
def test_tei_as_it_is_published(read, body, expected):
    assert read("a.xml", tei(body)) == expected


def test_older_tei_is_read_without_the_files_that_it_calls(read, tmp_path):
    (tmp_path / "house.dtd").write_text('<!ENTITY secret "fetched">')
    doctype = '<!DOCTYPE TEI.2 SYSTEM "tei2.dtd" [<!ENTITY % house SYSTEM "house.dtd"> %house; <!ENTITY me "Ann">]>'

    def document(words):
        return f"{doctype}<TEI.2><teiHeader>&fund.NEH;</teiHeader><text><body><p>{words}</p></body></text></TEI.2>"

    assert read("a.xml", document("Yours&mdash;&me;")) == "Yours--Ann"
    with pytest.raises(InputError, match="Entity 'secret' not defined"):
        read("a.xml", document("&secret;"))
    assert read("a.xml", "<ETS><IDG>A1</IDG><TEXT><BODY><P>In capitals.</P></BODY></TEXT></ETS>") == "In capitals."


def test_the_header_names_the_author_where_the_file_s_name_does_not(tmp_path):
    authors = {
        "ENG1_Lee.xml": "<author>Lee, Ann (1801-1870)</author>",
        "ENG2_Lee.xml": "<author>Lee, Ann, 1801-1870.</author>",
        "ray-storm.xml": (
            "<author><persName><forename>Bo</forename><surname>Ray</surname></persName><idno>Q1</idno></author>"
        ),
        "Chosen_Title.xml": "<author>Someone Else</author>",
        "both.xml": "<author>Lee</author><author>Ray</author>",
    }
    write_files(tmp_path, {name: tei(f"<p>{OWN} {name}</p>", author) for name, author in authors.items()})
    assert {text.id: (text.author, text.work) for text in dtgrams.read_corpus(tmp_path, authors=True)} == {
        "ENG1_Lee.xml": ("Lee, Ann", None),
        "ENG2_Lee.xml": ("Lee, Ann", None),
        "ray-storm.xml": ("Bo Ray", None),
        "Chosen_Title.xml": ("Chosen", "Title"),
        "both.xml": ("Lee & Ray", None),
    }
    write_files(tmp_path, {"A99.xml": tei(f"<p>{OWN}</p>", "<author>Anon.</author>")})
    with pytest.raises(InputError, match=r"A99\.xml: a known text needs an author"):
        dtgrams.read_corpus(tmp_path, authors=True)


def test_a_catalogue_number_that_is_taken_for_the_author_is_warned_of(tmp_path, caplog):
    write_files(tmp_path, {f"ENG{number}_Lee.txt": OWN for number in range(3)})
    dtgrams.read_corpus(tmp_path)
    assert "each file has come out as an author of its own" in caplog.text


def test_what_a_page_hides_or_adds_is_left_out(read):
    page = (
        "<p>The <ruby>港<rp>(</rp><rt>minato</rt><rp>)</rp></ruby> is<span hidden> not</span> shut"
        "<sup class='reference'>[note]</sup><a href='#fn2'>[2]</a> until <a href='/1900'>1900</a>.</p>"
        "<div style='DISPLAY: none'>Buy now</div>"
    )
    assert read("a.html", page) == "The 港 is shut until 1900."


def test_a_word_file_s_hidden_text_is_left_out(read):
    document = docx.Document()
    document.styles.add_style("Unseen", WD_STYLE_TYPE.PARAGRAPH).font.hidden = True
    document.styles.add_style("Hint", WD_STYLE_TYPE.PARAGRAPH).base_style = document.styles["Unseen"]
    document.add_paragraph("Write below. ", "Hint").add_run("Shown.").font.hidden = False
    paragraph = document.add_paragraph("It was ")
    paragraph.add_run("not ").font.hidden = True
    paragraph.add_run("warm.")
    file = io.BytesIO()
    document.save(file)
    assert read("a.docx", file.getvalue()) == "Shown.\n\nIt was warm."


def mail(body, sender="Ann <Ann@example.org>", **options):
    message = EmailMessage()
    message["From"], message["Subject"] = sender, "Re: the ferry"
    message.set_content(body, **options)
    message.add_attachment(OTHERS, filename="notes.txt")
    return message.as_bytes()


@pytest.mark.parametrize(
    ("body", "options"),
    [
        (f"{OWN}\n\nOn 3 March 2021, Bo <bo@example.org>\nwrote:\n> {OTHERS}\n>\n>> More", {"cte": "base64"}),
        (f"Am 3.3.2021 schrieb Bo:\n\n> {OTHERS}\n\n{OWN}\n-- \nAnn Lee, harbour pilot", {"cte": "quoted-printable"}),
        (f"{OWN}\n\n-----Original Message-----\nFrom: Bo\n\n{OTHERS}", {}),
        (f"{OWN}\n\nSent from my phone\n\nFrom: Bo\nSent: Monday\n\n{OTHERS}", {}),
        (f"{OWN}\n\nVon: Bo Müller\nGesendet: Montag\n\n{OTHERS}", {"charset": "latin-1"}),
        (OWN.replace("Friday, ", "Friday, \n"), {"params": {"format": "flowed"}}),
        (
            f"<div>{OWN}</div><div class='gmail_quote'>Bo said<blockquote>{OTHERS}</blockquote></div>",
            {"subtype": "html"},
        ),
    ],
)
def test_only_the_sender_s_own_words_are_read_from_mail(read, body, options):
    assert read("a.eml", mail(body, **options)) == OWN
    assert read("a.eml", mail(body, **options).replace(b"base64\n", b"base64 \n")) == OWN


def test_a_mailbox_is_a_table_whose_authors_are_the_senders(tmp_path, caplog):
    messages = [mail(f"{OWN}\n>From here on, too."), mail(f"> {OTHERS}"), mail(OTHERS, "bo@example.org")]
    write_files(tmp_path, {"a.mbox": b"".join(b"From x Mon Jan  4 10:00:00 2021\n" + each for each in messages)})
    first, second = dtgrams.read_corpus(tmp_path / "a.mbox", authors=True)
    assert (first.author, first.text.split()) == ("ann@example.org", f"{OWN} From here on, too.".split())
    assert (second.author, second.text) == ("bo@example.org", OTHERS)
    assert "row 2: left out" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", "28/03/2021, 09:00 - Ann: Coming?\n" * 5, "a chat export"),
        ("a.txt", "[3/28/21, 9:00:12 PM] Ann Lee: Coming?\nSoon, I hope.\n" * 5, "a chat export"),
        ("a.log", "[09:00] <ann> coming?\n" * 5, "a chat export"),
        ("a.txt", "# text = Go\n1\tGo\tgo\tVERB\t_\t_\t0\troot\t_\t_\n\n" * 5, "CoNLL-U"),
        ("a.txt", '"A_1" "B_1" "B_2"\n' + '"the" 4.34 2.9e-1 5\n' * 9, "a table of numbers"),
        ("a.txt", "1\n00:00:01,000 --> 00:00:02,000\nHello.\n\n" * 5, "subtitles"),
        ("a.txt", base64.encodebytes(OTHERS.encode()), "Base64"),
        ("a.txt", mail(OWN), "an e-mail with its headers"),
        ("a.eml", OWN, "not an e-mail"),
        ("a.eml", b"From: a@example.org\n\nGr\xfc\xdfe", "cannot be decoded"),
        ("a.mbox", OWN, "not a mailbox"),
    ],
)
def test_what_is_not_prose_is_refused_with_the_cause(read, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(name, content)


@pytest.mark.parametrize(
    "text",
    [
        "From: Ann\nTo: Bo\nDate: Monday\n\nA memo.",
        "3.5.1901 Rain all day.\n\n10:30 We left.\n\n4.5.1901 Sun.\n\n11:00 Lunch.\n\n5.5.1901 Wind.",
        "In 1901, 12 of 30 ships carried 4,500 tons. " * 9,
    ],
)
def test_a_memo_a_diary_and_prose_with_numbers_are_prose(read, text):
    assert read("a.txt", text) == text.strip()


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("كتــــاب", "كتاب"),
        ("בְּרֵאשִׁ֖ית", "בְּרֵאשִׁית"),
        ("доро́га", "дорога"),
        ("n̶o̶ a ≠ b", "no a ≠ b"),
        ("δ᾽ ἀλλ᾿ κατ̓ παῤ ἐμοί, πυῤῥός", "δ' ἀλλ' κατ' παρ' ἐμοί, πυῤῥός"),
        (
            "Der Ein¬\ndruck von Nord¬\nAmerika\nblieb be¬ haglich, A¬B",
            "Der Eindruck\nvon Nord-Amerika\nblieb behaglich, A¬B",
        ),
    ],
)
def test_marks_that_an_edition_or_a_scan_adds_are_removed(written, expected):
    assert clean_text(written) == clean_text(expected) == clean_text(clean_text(written))
    assert len(clean_text(written)) == len(expected)


def test_turkish_capitals_become_the_letters_that_they_stand_for():
    assert word_list("İki ılık Irmak, iki ışık") == ["iki", "ılık", "ırmak", "iki", "ışık"]
    assert word_list("I think I saw Aydın in İzmir") == ["i", "think", "i", "saw", "aydın", "in", "izmir"]


def test_short_texts_are_not_split_among_close_relatives():
    sayings = [
        "天下难事，必作于易。",
        "祸兮福之所倚，福兮祸之所伏。",
        "民为贵，社稷次之，君为轻。",
        "三人行，必有我师焉。",
    ]
    documents = [dtgrams.Document(text) for text in [*sayings, OTHERS]]
    *chinese, english = [text.language for text in assign_languages([*documents, dtgrams.Document("你好", "zh")])[:-1]]
    assert (set(chinese), english) == ({"zh"}, "en")
    assert len({text.language for text in assign_languages(documents[:-1])}) == 1


def test_rows_without_prose_or_account_stop_nothing(tmp_path, caplog):
    rows = [
        ("ann", OTHERS),
        ("bo", "![gif](giphy|1)"),
        ("ann", "&gt; quoted"),
        ("ann", ""),
        ("", OTHERS),
        ("None", OTHERS),
    ]
    pd.DataFrame(rows, columns=["author", "body"]).to_csv(tmp_path / "a.csv", index=False)
    assert [text.author for text in dtgrams.read_corpus(tmp_path / "a.csv", authors=True)] == ["ann"]
    assert "row 2 and 2 more: left out" in caplog.text and "row 5 and 1 more: left out" in caplog.text
    assert "no text is left by bo" in caplog.text
    with_missing_cells = pd.read_csv(tmp_path / "a.csv")
    assert [text.author for text in dtgrams.read_corpus(with_missing_cells, authors=True)] == ["ann"]

    def ingest(name):
        counts = RowCounts()
        [source] = find_sources([str(tmp_path / name)])
        return len(list(CommentReader(Filters(min_chars=100, min_distinct_words=5)).read(source, counts))), counts

    kept, counts = ingest("a.csv")
    assert (kept, counts.dropped["no_account"], counts.dropped["deleted"]) == (1, 1, 1)
    pd.DataFrame({"author": ["None", "None"], "body": OTHERS}).to_csv(tmp_path / "all_deleted.csv")
    assert ingest("all_deleted.csv")[1].dropped == {"deleted": 2}
    pd.DataFrame({"user": ["ann"], "body": [OTHERS]}).to_csv(tmp_path / "b.csv")
    with pytest.raises(InputError, match="no row has an author"):
        ingest("b.csv")


def test_a_title_above_two_columns_leaves_their_paragraph_whole(read):
    title, body = "A Long Account of the Voyage, and of All That Followed It", texts("en", [0], length=5_000)[0].text
    book = FPDF()
    book.set_font("Times", size=16)
    book.add_page()
    book.cell(text=title)
    book.ln(15)
    book.set_font("Times", size=10)
    with book.text_columns(ncols=2, text_align="J", balance=True) as columns:
        columns.write(body.replace("\n\n", " "))
    assert read("a.pdf", bytes(book.output())) == title + "\n\n" + body.replace("\n\n", " ")


def test_paragraphs_run_from_right_to_left_and_wide_spacing_is_no_space(monkeypatch):
    def text_of(*lines):
        page = [pdf_lines.Line(text, left, right, 700 - 12 * row) for row, (text, left, right) in enumerate(lines)]
        monkeypatch.setattr(pdf, "read_pages", lambda content: [page])
        return pdf.pdf_text(b"")

    full = "אחת שתים שלוש ארבע חמש"
    assert text_of((full, 100, 300), ("סוף.", 260, 300), (full, 100, 300), (full, 100, 300)) == (
        f"{full} סוף.\n\n{full} {full}"
    )
    assert text_of(("天 下 难 事 ，", 100, 200), ("必 作 于 易 a b", 100, 200)) == "天下难事，必作于易 a b"


def raw_pdf(content, font=b"/Subtype/Type1/BaseFont/Helvetica"):
    stream = zlib.compress(b"BT /F 9 Tf 50 700 Td " + content + b" ET")
    return (
        b"%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R"
        b"/Resources<</Font<</F<</Type/Font" + font + b">>>>>>>>endobj\n"
        b"4 0 obj<</Length %d/Filter/FlateDecode>>stream\n" % len(stream) + stream + b"\nendstream endobj\n"
        b"trailer<</Root 1 0 R>>"
    )


def test_a_pdf_without_letters_or_with_too_many_is_refused(read):
    assert read("a.pdf", raw_pdf(b"(Good day.) Tj")) == "Good day."
    glyph_numbers = (
        b"/Subtype/Type0/BaseFont/X/Encoding/Identity-H/DescendantFonts[<</Subtype/CIDFontType2/BaseFont/X>>]"
    )
    with pytest.raises(InputError, match="do not say which letters"):
        read("a.pdf", raw_pdf(b"<" + b"002a005200520047" * 9 + b"> Tj", glyph_numbers))
    with pytest.raises(InputError, match="limit"):
        read("a.pdf", raw_pdf((b"(" + b"word " * 6_000 + b") Tj ") * 3_000))


def test_too_many_tags_and_huge_cells_are_refused_for_what_they_are(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_MARKUP_NODES", 100)
    for name in ("a.html", "a.xml", "a.md"):
        with pytest.raises(InputError, match="more than 100 tags and attributes"):
            read(name, f"<p>{'<i>a</i>' * 101}</p>")
    monkeypatch.setattr(parquet, "MAX_PARQUET_ROW_BYTES", 1_000)
    file = io.BytesIO()
    pq.write_table(pa.table({"text": ["a" * 5_000, "b" * 5_000]}), file)
    with pytest.raises(InputError, match="rows have more than 1,000 bytes each"):
        read("a.parquet", file.getvalue())
