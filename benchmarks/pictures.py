"""Redraw the manual's pictures in docs/pictures."""

import argparse
import shutil
import tempfile
from pathlib import Path

import dtgrams
from dtgrams.corpus.synthetic.tutorial import write_corpus
from dtgrams.features.blocks import Occurrence
from dtgrams.report.grams.examples import example_of
from dtgrams.report.pages import template_environment
from dtgrams.trees import Parse, Word

PICTURES = Path(__file__).parent.parent / "docs/pictures"
# Each word is written as form/tag/number of its head/relation to its head.
SENTENCE = "The/DET/3/det old/ADJ/3/amod cat/NOUN/4/nsubj sees/VERB/0/root a/DET/6/det bird/NOUN/4/obj ./PUNCT/4/punct"
DT_GRAM_TEMPLATE = """{% import "patterns.html" as shown %}{% import "charts.html" as charts %}
<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 560 160" width="700" font-family="sans-serif" font-size="11">
<rect width="560" height="160" fill="#fff"/>
<g transform="translate(5 5)">{{ shown.sentence(example|sentence_layout) }}</g>
<g transform="translate(390 30)">{{ charts.tree("VERB NOUN * DET ADJ".split(), "pq-2-3-upos") }}</g>
<text x="165" y="152" text-anchor="middle" fill="#566074">a sentence's dependency tree</text>
<text x="468" y="152" text-anchor="middle" fill="#566074">one of its DT-grams</text>
</svg>
"""


def draw_dtgram() -> None:
    """Draw a sentence's dependency tree beside one of its DT-grams, which are small pieces of such trees."""
    words = []
    for annotated_word in SENTENCE.split():
        form, tag, head, relation = annotated_word.split("/")
        words.append(Word(form, form, tag, "_", int(head), relation))
    document = dtgrams.Document("The old cat sees a bird.", parse=Parse.from_sentences([words]))
    # The gram covers the first four words.
    example = example_of(document, [Occurrence("", range(4))])
    picture = template_environment().from_string(DT_GRAM_TEMPLATE).render(example=example)
    (PICTURES / "dtgram.svg").write_text(picture, encoding="utf-8")


def draw_tutorial_figures() -> None:
    """Run `crossval` and `explore` on the tutorial's corpus, and keep the figures that the manual shows."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_corpus(folder)
        dtgrams.crossval(folder / "known").save(folder / "accuracy")
        dtgrams.explore(folder / "known", unknown=folder / "unknown").save(folder / "pictures")
        for name in ("accuracy/lengths.svg", "pictures/consensus.svg", "pictures/rolling.svg"):
            shutil.copy(folder / name, PICTURES)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    PICTURES.mkdir(exist_ok=True)
    draw_dtgram()
    draw_tutorial_figures()


if __name__ == "__main__":
    main()
