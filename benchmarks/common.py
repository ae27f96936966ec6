"""The command line, corpus loading and table printing that the accuracy benchmarks share."""

import argparse
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from dtgrams.corpus.reader import read_corpus
from dtgrams.document import Document
from dtgrams.encoder import DEFAULT_ENCODER
from dtgrams.encoder.documents import encode_documents
from dtgrams.encoder.models import find_encoder
from dtgrams.evaluation.significance import wilson_interval
from dtgrams.syntax.parsing import parse_documents


def run_command(description: str, commands: Mapping[str, Callable[[argparse.Namespace], None]]) -> None:
    """Read `PART DATA [options]` from the command line, and call the function that `commands` has for PART."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=commands, help="what to measure or fit")
    add_data_options(parser)
    parser.add_argument("--models", default="compact", help="the parser's models; by default compact")
    arguments = parser.parse_args()
    commands[arguments.part](arguments)


def add_data_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="the folder of corpora that docs/results.md describes")
    parser.add_argument("--cache", default="build/parses", help="the folder that keeps parses between runs")


def read_and_parse(path: Path, arguments: argparse.Namespace, language: str | None = None) -> list[Document]:
    """Return a corpus's documents with their dependency trees. A given `language` overrides the documents' own."""
    documents = [replace(document, language=language or document.language) for document in read_corpus(str(path))]
    return parse_documents(documents, arguments.models, arguments.cache)


def encode(documents: Sequence[Document], cache: str) -> list[Document]:
    """Return parsed documents with the default encoder's states."""
    return encode_documents(documents, find_encoder(DEFAULT_ENCODER), cache)


def format_percentage(outcomes: np.ndarray) -> str:
    """Return the percentage of true values with its 95% Wilson interval, such as `77.4 (74–81)`."""
    low, high = wilson_interval(int(np.sum(outcomes)), len(outcomes))
    return f"{100 * np.mean(outcomes):.1f} ({100 * low:.0f}–{100 * high:.0f})"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table. Each row appears as soon as it is ready, since one can take minutes."""
    print(f"| {' | '.join(header)} |")
    print("|" + "---|" * len(header))
    for row in rows:
        cells = [f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row]
        print(f"| {' | '.join(cells)} |", flush=True)
