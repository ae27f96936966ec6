"""Neither a text's form (its typography and line wrapping) nor its file's format changes its features."""

import html
import random
import re
import textwrap
import unicodedata

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from hypothesis import given, settings
from hypothesis import strategies as st

import dtgrams as api
from dtgrams.corpus.synthetic.dump import synthetic_text
from dtgrams.corpus.text.cleaning import clean_text
from dtgrams.features import surface
from dtgrams.features.life import life_vector
from dtgrams.features.style.grams import style_grams
from support import AUTHORS, pdf_file, texts, word_file, write_files

# Sentences with the punctuation and letters that the synthetic texts lack.
ASIDES = [
    '"Who\'s there?" she asked.',
    "Well... it wasn't the first café in Zürich.",
    "He left--and nobody saw him - not even the well-known fishers.",
    "R&D cost < 5 in 1990-1995; 'so be it', said I.",
]


def story(seed, paragraphs=5):
    """Return synthetic paragraphs of random lengths, each of which ends in one of the `ASIDES`."""
    rng = random.Random(seed)
    written = []
    for number in range(paragraphs):
        prose = synthetic_text(AUTHORS[seed % 6], "en", seed + number, rng.randint(150, 600))
        written.append(f"{prose} {rng.choice(ASIDES)}")
    return "\n\n".join(written)


def curly(text):
    text = re.sub(r"(?<!\S)'", "‘", re.sub(r'(?<!\S)"', "“", text))
    return text.replace('"', "”").replace("'", "’")


def wrapped(text, width, **options):
    return "\n".join(textwrap.fill(line, width, **options) for line in text.split("\n"))


def tagged(text, tag="p"):
    return "\n".join(f"  <{tag}>{html.escape(paragraph, quote=False)}</{tag}>" for paragraph in text.split("\n\n"))


def as_tei(text):
    return (
        '<?xml version="1.0"?>\n<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><title>A title</title></teiHeader>'
        f"<text><front><p>The editor's preface.</p></front><body><div>{tagged(text)}</div></body></text></TEI>"
    )


def as_tei_with_line_breaks(text):
    # A placeholder marks the breaks within paragraphs, because `as_tei` would escape a tag.
    marked = re.sub("(?<=.)\n(?=.)", "¦", wrapped(text, 50))
    return as_tei(marked).replace("¦", "<lb/>\n")


def as_html(text):
    return (
        "<!DOCTYPE html><html><head><title>A title</title><style>p {}</style></head>"
        f"<body><nav>Home</nav>{tagged(text)}<!-- note --><script>go()</script><footer>Imprint</footer></body></html>"
    )


def as_gutenberg(text):
    return (
        "The Project Gutenberg eBook of Tales\n\nAnyone may copy it.\n\n"
        "*** START OF THIS PROJECT GUTENBERG EBOOK TALES, WITH A\nLONG TITLE ***\n\nProduced by volunteers\n\n\n"
        f"{text}\n\nEnd of Project Gutenberg's Tales\n\n*** END OF THIS PROJECT GUTENBERG EBOOK TALES ***\n\nTerms."
    )


# Changes of form. Any of them can be combined, if they are applied in this order.
CHANGES = {
    "curly quotes": curly,
    "German quotes": lambda text: text.replace("“", "„").replace("”", "“"),
    "French quotes": lambda text: text.replace("“Who", "«\u00a0Who").replace("?”", "?\u00a0»"),
    "dashes": lambda text: text.replace("--", "—").replace(" - ", " – ").replace("0-1", "0–1"),
    "ellipses": lambda text: text.replace("...", "…"),
    "ligatures": lambda text: text.replace("fi", "ﬁ"),
    "italics": lambda text: text.replace(" nobody ", " _nobody_ "),
    "two spaces": lambda text: text.replace(". ", ".  "),
    "no-break spaces": lambda text: text.replace(" the ", " the\u00a0"),
    "wrapping": lambda text: wrapped(text, 66),
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
    "invisible": lambda text: text.replace("ch", "c\u00adh").replace("ou", "o\u200b\u200d\u200e\x01u"),
    "blank lines": lambda text: text.replace("\n\n", " \n\t\n\n    "),
    "colours": lambda text: f"\x1b[1;32m{text}\x1b[0m",
    "Gutenberg": as_gutenberg,
    "CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n") + "\r\n\x1a",
}


def features(text):
    counts = (surface.characters(text), surface.words(text), surface.masked(text, frozenset({"the"})))
    return [list(count.labels) for count in counts], life_vector(text).tolist()


@settings(max_examples=300)
@given(st.integers(0, 999), st.sets(st.sampled_from(list(CHANGES))))
def test_any_changes_of_form_together_leave_the_text_as_it_was(seed, names):
    text = story(seed)
    changed = text
    for name, change in CHANGES.items():
        if name in names:
            changed = change(changed)
    assert clean_text(changed) == clean_text(text)


@settings(max_examples=200)
@given(st.integers(0, 999), st.integers(1, 4), st.integers(32, 120))
def test_wrapping_at_any_usual_width_leaves_the_features_as_they_were(seed, paragraphs, width):
    text = story(seed, paragraphs)
    assert features(clean_text(wrapped(text, width))) == features(clean_text(text))


@given(st.integers(0, 999))
def test_paragraphs_may_be_lines_or_be_indented(seed):
    text = story(seed)
    lines = text.replace("\n\n", "\n")
    assert clean_text(lines) == clean_text(wrapped(lines, 72, initial_indent="    ")) == clean_text(text)


def test_trees_and_style_are_the_same_after_all_changes():
    changed = story(1)
    for change in CHANGES.values():
        changed = change(changed)
    first, second = api.Parser("compact", "en").transform([story(1), changed])
    assert first.trees.heads == second.trees.heads
    assert style_grams(first) == style_grams(second)


@pytest.mark.parametrize(
    "text",
    [
        "Colour , not color;and no comma",
        "Quoi ? Non !",
        "x² is ½ of it -- or--so they say",
        "Kind regards\nAnn\n\nP.S. snake_case o_O <3 <b>",
        "می‌خواهم 👩‍🔬 你好，世界。",
    ],
)
def test_a_writers_own_habits_stay(text):
    assert clean_text(text) == text


@pytest.mark.parametrize("control", "\v\f\x1c\x85\u2028")
def test_a_control_character_that_ends_a_line_glues_no_words(control):
    assert clean_text(f"Yours{control}Bo") == "Yours\nBo"


def test_a_word_broken_at_a_lines_end_is_mended_and_a_compound_keeps_its_hyphen():
    text = (
        "The gardener was a well-known man in the village, and his gar-\nden was the finest of them all. He was well-\n"
        "known for his roses, which he sold in the vil-\nlage for both his short-\nand long-term needs, with a splen-\n"
        "did profit. It was a garden and a home."
    )
    assert clean_text(text) == (
        "The gardener was a well-known man in the village, and his garden was the finest of them all. He was "
        "well-known for his roses, which he sold in the village for both his short- and long-term needs, with a "
        "splendid profit. It was a garden and a home."
    )


def test_an_ending_that_is_a_conjunction_in_some_language_stays_with_its_word():
    text = (
        "The market was open on every day of the week, rain or shine, and the mark-\net was where the color of the "
        "roses, and the col-\nor of the apples, drew all the people who had been giv-\nen a free day by their masters."
    )
    assert clean_text(text) == text.replace("-\n", "")


def test_a_pile_of_marks_on_one_letter_is_cut_short():
    assert len(clean_text("x" + "\u0301\u0323" * 500_000)) == 31


def test_lines_without_spaces_are_joined_without_one():
    text = "今天早上我们去公园散步，看到很多人在那里锻炼身体。" * 6
    assert clean_text("\n".join(textwrap.wrap(text, 30))) == text


FORMATS = {
    "a.xml": as_tei,
    "generic.xml": lambda text: f"<letter><from>Ann</from><text>{tagged(text, 'part')}</text></letter>",
    "a.html": as_html,
    "wrapped.htm": lambda text: as_html(wrapped(curly(text), 60, break_on_hyphens=False)),
    "a.xhtml": lambda text: f'<?xml version="1.0"?><html><head><script/></head><body>{tagged(text)}</body></html>',
    "lines.xml": as_tei_with_line_breaks,
    "gutenberg.html": lambda text: as_html(as_gutenberg(text)),
    "tei.txt": as_tei,
    "tags.txt": lambda text: (
        "<html>" + html.escape(text).replace("\n", "<br />").replace(" nobody ", " <i>nobody</i> ")
    ),
    "a.md": lambda text: (
        "---\ntitle: A title\n---\n" + wrapped(text, 70, break_on_hyphens=False).replace("nobody", "*nobody*")
    ),
    "a.docx": lambda text: word_file(curly(text).split("\n\n")),
    "spaced.pdf": lambda text: pdf_file(text.split("\n\n")),
    "indented.pdf": lambda text: pdf_file(text.split("\n\n"), align="J", gap=0, indent=6),
    "no suffix": str,
}


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("seed", range(3))
def test_every_format_gives_the_same_text(tmp_path, name, seed):
    text = story(seed, paragraphs=12)
    write_files(tmp_path, {name: FORMATS[name](text)})
    assert [document.text for document in api.read_corpus(tmp_path / name)] == [clean_text(text)]


def test_tei_gives_the_authors_words_and_not_the_editors(tmp_path):
    body = (
        "<head>One</head><p><choice><sic>Teh</sic><corr>The</corr></choice> <hi>o</hi>ld gar\n<lb break='no'/>den"
        "<note>Sold in 1900.</note> was<lb/>shut&mdash;<del>not</del><persName>Ann</persName> left.</p>"
        "<lg><l>A line,</l>\n<l>and one more.</l></lg>"
    )
    write_files(tmp_path, {"a.xml": f"<TEI><text><body>{body}</body></text></TEI>"})
    assert api.read_corpus(tmp_path)[0].text == "One\n\nTeh old garden was\nshut--Ann left.\n\nA line,\nand one more."


def test_a_word_files_tracked_changes_are_accepted(tmp_path):
    document = docx.Document()
    paragraph = document.add_paragraph("It\twas ")
    for tag, inner in (("del", "<w:delText>cold</w:delText>"), ("ins", "<w:t>warm</w:t><w:br/><w:t>then.</w:t>")):
        paragraph._p.append(parse_xml(f"<w:{tag} {nsdecls('w')}><w:r>{inner}</w:r></w:{tag}>"))
    document.add_table(1, 1).cell(0, 0).text = "A cell."
    document.sections[0].header.paragraphs[0].text = "A header"
    document.save(tmp_path / "a.docx")
    assert api.read_corpus(tmp_path)[0].text == "It was warm\nthen.\n\nA cell."


def test_a_form_that_one_candidate_shares_with_the_unknown_text_moves_no_answer(tmp_path, dtgrams):
    def answers(root, suffix, change):
        """Return the ranking and the printed n-grams, with the first candidate and the unknown text in one form."""
        files = {f"unknown.{suffix}": change(story(1))}
        for document in texts("en", range(3), AUTHORS[:3], 1_500):
            text = f"{document.text} {ASIDES[0]}"
            if document.author == AUTHORS[0]:
                files[f"known/{document.author}/{document.id}.{suffix}"] = change(text)
            else:
                files[f"known/{document.author}/{document.id}.txt"] = text
        write_files(root, files)
        [answer] = api.attribute(known=root / "known", unknown=root / f"unknown.{suffix}").answers
        return answer.ranking, dtgrams("grams", root / f"unknown.{suffix}", "--feature=char-3").out

    usual = answers(tmp_path / "plain", "txt", str)
    ranking, _ = usual
    best_candidate, _ = ranking[0]
    assert best_candidate == AUTHORS[1]
    assert answers(tmp_path / "book", "txt", lambda text: as_gutenberg(wrapped(curly(text), 70))) == usual
    assert answers(tmp_path / "tei", "xml", as_tei) == usual


def test_documents_and_strings_made_in_python_are_cleaned_too():
    known = [api.Document(story(seed), author=AUTHORS[seed % 6]) for seed in range(12)]
    first, second = api.attribute(known=known, unknown=[story(20), as_html(curly(story(20)))]).answers
    assert first.ranking == second.ranking
    model = api.BlendClassifier().fit([document.text for document in known], [document.author for document in known])
    assert model.scores([curly(story(20))]).tolist() == model.scores([story(20)]).tolist()
