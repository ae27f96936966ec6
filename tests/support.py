"""Small corpora, trees and servers that several test modules use."""

import http.server
import io
import json
import random
import shutil
import string
import threading
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import docx
import numpy as np
import psutil
from fpdf import FPDF
from hypothesis import strategies as st

from dtgrams.corpus.files.opening import zstd
from dtgrams.corpus.synthetic.dump import json_lines, synthetic_comment, synthetic_text
from dtgrams.document import Document
from dtgrams.features.encoded import GramOccurrences
from dtgrams.features.vectorizers import Encoder
from dtgrams.syntax.models import Models
from dtgrams.syntax.parsing import parse_documents
from dtgrams.trees import Parse, Word

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"
AUTHORS = [f"writer_{number:02}" for number in range(6)]


@st.composite
def sentences(draw, longest=9):
    """Any tree at all, with few labels so that grams and nodes repeat."""
    order = draw(st.permutations(range(draw(st.integers(1, longest)))))
    heads = {word: order[draw(st.integers(0, place - 1))] + 1 if place else 0 for place, word in enumerate(order)}
    forms, tags, relations = (st.sampled_from(each) for each in ("abcd", ["NOUN", "VERB", "X"], ["obj", "det:poss"]))
    return [Word(form := draw(forms), form, draw(tags), "_", heads[word], draw(relations)) for word in sorted(order)]


parses = st.lists(sentences(), max_size=4).map(Parse.from_sentences)


def occurrences(texts):
    """From each text's gram ids."""
    ids = np.array([gram for text in texts for gram in text], dtype=np.int64)
    return GramOccurrences(ids, np.cumsum([0, *map(len, texts)]))


def tree(*words):
    """A sentence from words such as `cat/NOUN/2/nsubj`."""
    cells = (word.split("/") for word in words)
    return [Word(form, form, tag, "_", int(head), relation) for form, tag, head, relation in cells]


def texts(language, numbers, authors=AUTHORS, length=700):
    return [
        Document(synthetic_text(author, language, number, length), language, author, f"{author}-{language}-{number}")
        for author in authors
        for number in numbers
    ]


def subtle_texts(language, numbers, authors=AUTHORS, length=3_000):
    """Texts of which only half is in the author's style, since the synthetic writers differ far more than people do."""

    def diluted(document):
        others = [synthetic_text(f"{document.id} {part}", language, 0, 1) for part in range(length // 200)]
        return replace(document, text=" ".join([document.text, *others]))

    return list(map(diluted, texts(language, numbers, authors, length // 2)))


def with_own_words(documents):
    """The synthetic writers share one small vocabulary, and the graphs compare words."""
    usual = ["city", "teacher", "cat", "company", "family", "school", "doctor", "group", "church", "bank"]
    animals = "horse goat fox wolf bear lion tiger mouse rabbit sheep duck goose swan eagle owl frog snake whale"
    things = "table chair lamp door window roof wall floor spoon knife plate bottle"
    own = (animals + " " + things).split()

    def changed(document):
        text, start = document.text, 10 * AUTHORS.index(document.author)
        for word, other in zip(usual, own[start:], strict=False):
            text = text.replace(word, other)
        return replace(document, text=text)

    return list(map(changed, documents))


def other_weights(folder):
    """The compact models for en and de, but with another lemmatizer for de."""
    compact = Models.named("compact")
    compact.copy(["en", "de"], folder)
    shutil.copy(compact.folder / "nl/lemma/compact.pt", folder / "de/lemma")
    return str(folder)


def recipe(number, length=1_500):
    """English of another kind than `texts`."""
    chance, lines = random.Random(number), []
    foods = ["flour", "butter", "sugar", "milk", "rice", "onions", "salt", "oil", "lentils", "cream"]
    steps = [
        "Add {} grams of {} and stir for {} minutes.",
        "Heat {} spoons of {} (no more than {}); then let it cool.",
        "Cut into {} pieces, sprinkle with {}, and bake at {}0 degrees.",
    ]
    while sum(map(len, lines)) < length:
        lines.append(chance.choice(steps).format(chance.randint(2, 90), chance.choice(foods), chance.randint(2, 20)))
    return Document(" ".join(lines), "en", f"cook_{number % 7}", f"recipe-{number}")


def word_file(paragraphs):
    document, file = docx.Document(), io.BytesIO()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    document.save(file)
    return file.getvalue()


def pdf_file(paragraphs, align="L", gap=4, indent=0):
    """Small pages, each with a running head and a number."""

    class Book(FPDF):
        def header(self):
            self.cell(text="THE COLLECTED WORKS")
            self.ln(12)

        def footer(self):
            self.set_y(-12)
            self.cell(0, text=str(self.page_no()), align="C")

    book = Book(format=(130, 110))
    book.set_font("Times", size=10)
    book.add_page()
    for paragraph in paragraphs:
        with book.text_columns(text_align=align, line_height=1.3) as columns:
            columns.paragraph(bottom_margin=gap, first_line_indent=indent).write(paragraph)
            columns.end_paragraph()
    return bytes(book.output())


def write_files(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def write_table(path, documents, authors=True):
    rows = ({"id": x.id, "author": x.author if authors else None, "text": x.text, "group": x.group} for x in documents)
    path.write_bytes(json_lines(rows))
    return path


@cache
def parsed(language):
    """Five texts by each author."""
    return parse_documents(texts(language, range(5)), "compact")


@cache
def encoded(language):
    """The same texts, with the default encoder's states."""
    return Encoder().transform(parsed(language))


def tiny_encoder(folder):
    """Save an encoder with three layers of random weights, whose tokens are single letters."""
    import torch
    import transformers

    pieces = [*string.ascii_lowercase, *(f"##{letter}" for letter in string.ascii_lowercase), *string.punctuation]
    vocabulary = {token: index for index, token in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *pieces])}
    sizes = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 32}
    torch.manual_seed(0)
    transformers.BertModel(transformers.BertConfig(vocab_size=len(vocabulary), **sizes)).save_pretrained(folder)
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    return str(folder)


def comments(numbers, authors=AUTHORS, languages=("en", "de"), length=600):
    return [synthetic_comment(a, language, n, length) for a in authors for language in languages for n in numbers]


def running_helpers():
    """The ids of ingest's helpers below this process. Another process that has ended must not hide them."""
    found = set()
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if "popen_loky" in " ".join(child.cmdline()):
                found.add(child.pid)
    return found


def write_dump(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(zstd.compress(json_lines(rows)) if path.suffix == ".zst" else json_lines(rows))
    return path


def write_folders(root, documents):
    for document in documents:
        (root / document.author).mkdir(parents=True, exist_ok=True)
        (root / document.author / f"{document.id}.txt").write_text(document.text, encoding="utf-8")
    return root


def write_problems(root, authors, first=0, is_subtle=False):
    """Two problems for each author: one with their own text in question, and one with the next author's."""

    def text_by(author, number):
        [text] = subtle_texts("en", [number], [author], 2_000) if is_subtle else texts("en", [number], [author])
        return text.text

    truth = []
    for place, author in enumerate(authors):
        for answer, writer, number in (("Y", author, first + 2), ("N", authors[place - 1], first + 3)):
            folder = root / f"EN{place}{answer}"
            folder.mkdir(parents=True)
            for known in (0, 1):
                (folder / f"known0{known + 1}.txt").write_text(text_by(author, first + known))
            (folder / "unknown.txt").write_text(text_by(writer, number))
            truth.append(f"{folder.name} {answer}\n")
    (root / "truth.txt").write_text("".join(truth))
    return root


@contextmanager
def serving(handler):
    """An HTTP server on loopback. Gives its address."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def deepl_server(seen):
    """Follows DeepL's documentation of POST /v2/translate, and answers with an English text of the same length."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(body := self.rfile.read(int(self.headers["Content-Length"])))
            if len(body) > 128 * 1024:
                return self.send_error(413)
            allowed = self.path == "/v2/translate" and self.headers["Authorization"] == "DeepL-Auth-Key dummy"
            seen.extend([request] * allowed)
            translations = [
                {
                    "detected_source_language": "DE",
                    "text": synthetic_text(text, "en", 0, len(text)),
                    "billed_characters": len(text),
                }
                for text in request["text"]
            ]
            self.send_response(200 if allowed else 403)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            return self.wfile.write(json.dumps({"translations": translations} if allowed else {}).encode())

        def log_message(self, *arguments):
            pass

    return serving(Handler)
