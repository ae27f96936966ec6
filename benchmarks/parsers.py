"""Spark NLP beside the compact Stanza models on treebanks' test files, from raw text, by the UD scorer."""

import argparse
import io
import tempfile
from collections.abc import Iterator
from pathlib import Path

from udtools import udeval

from benchmarks.common import print_table
from dtgrams.cli.session import spark_session
from dtgrams.config import SparkSettings
from dtgrams.spark_nlp.models import SavedModels
from dtgrams.spark_nlp.parser import SparkNlpParser
from dtgrams.syntax.conllu import write_conllu
from dtgrams.syntax.models import Models
from dtgrams.syntax.stanza_parser import load_pipeline
from dtgrams.syntax.treebank import Treebank
from dtgrams.syntax.trees import Parse

MEASURES = ("Words", "Sentences", "UPOS", "Lemmas", "UAS", "LAS")


def rows(treebanks: Path, saved: SavedModels) -> Iterator[list[str]]:
    with spark_session(None, SparkSettings(), parser="spark-nlp") as spark, tempfile.TemporaryDirectory() as scratch:
        for language in saved.languages():
            Treebank.read(str(treebanks / language / "test.conllu.gz")).write(Path(scratch, "test"))
            text, gold = (Path(scratch, f"test.{suffix}").read_text(encoding="utf-8") for suffix in ("txt", "conllu"))
            urls = {kind: path.as_uri() for kind, path in saved.annotators(language).items()}
            document = spark.createDataFrame([("test", text)], "key string, text string").coalesce(1)
            [row] = SparkNlpParser.load(spark, urls, language).parse(document).collect()
            stanza = load_pipeline(Models.named("compact"), language, device="cpu")(text)
            # Stanza replaces a very long token, such as a link, and the scorer needs every character.
            for token in (token for token in stanza.iter_tokens() if token.text == "<UNK>"):
                token.text = token.words[0].text = text[token.start_char : token.end_char]
            parses = {"Stanza": f"{stanza:C}\n\n", "Spark NLP": "".join(write_conllu(Parse.from_row(row), "test"))}
            for name, conllu in parses.items():
                scores = udeval.evaluate(*(udeval.load_conllu(io.StringIO(each), name, {}) for each in (gold, conllu)))
                yield [language, name, *(f"{100 * scores[measure].f1:.1f}" for measure in MEASURES)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treebanks", type=Path, help="a folder with LANGUAGE/test.conllu.gz")
    parser.add_argument("models", help="a folder from `dtgrams models train --parser spark-nlp`")
    arguments = parser.parse_args()
    print_table(("language", "parser", *MEASURES), rows(arguments.treebanks, SavedModels.named(arguments.models)))
