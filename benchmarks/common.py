"""What the accuracy benchmarks share."""

import argparse
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from dtgrams.corpus.reader import read_corpus
from dtgrams.document import Document
from dtgrams.evaluation.significance import wilson_interval
from dtgrams.syntax.parsing import parse_documents


def run_chosen(description: str, parts: Sequence[Callable[[argparse.Namespace], None]]) -> None:
    """The command line of a module whose functions each print one table."""
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("part", choices=by_name)
    add_data_options(parser)
    parser.add_argument("--models", default="compact")
    arguments = parser.parse_args()
    by_name[arguments.part](arguments)


def add_data_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="the folder that docs/results.md describes")
    parser.add_argument("--cache", default="build/parses", help="parses are kept here between runs")


def parsed_corpus(path: Path, arguments: argparse.Namespace, language: str | None = None) -> list[Document]:
    documents = [replace(each, language=language or each.language) for each in read_corpus(str(path))]
    return parse_documents(documents, arguments.models, arguments.cache)


def share(holds: np.ndarray) -> str:
    """In percent, with Wilson's interval."""
    low, high = wilson_interval(int(np.sum(holds)), len(holds))
    return f"{100 * np.mean(holds):.1f} ({100 * low:.0f}–{100 * high:.0f})"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, and a row at a time."""
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(f'{cell:.3f}' if isinstance(cell, float) else str(cell) for cell in row)} |", flush=True)
