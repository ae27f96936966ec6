"""Score Spark NLP's parser beside the compact Stanza models, on the test files of Universal Dependencies treebanks.

Both parsers start from raw text. The figures are the F1 scores of the official scorer, in percent.
"""

import argparse
import io
import tempfile
from collections.abc import Iterator
from pathlib import Path

from pyspark.sql import SparkSession
from udtools import udeval

from benchmarks.common import print_table
from dtgrams.cli.session import spark_session
from dtgrams.config import SparkSettings
from dtgrams.corpus.files.conllu import write_conllu
from dtgrams.spark_nlp.models import SavedModels
from dtgrams.spark_nlp.parser import SparkNlpParser
from dtgrams.syntax.models import Models
from dtgrams.syntax.stanza_parser import load_pipeline
from dtgrams.syntax.treebank import Treebank
from dtgrams.trees import Parse

MEASURES = ("Words", "Sentences", "UPOS", "Lemmas", "UAS", "LAS")


def score_parsers(treebanks: Path, models: SavedModels) -> Iterator[list[str]]:
    """Yield a table row for each parser and each language that `models` has."""
    with spark_session(None, SparkSettings(), parser="spark-nlp") as spark, tempfile.TemporaryDirectory() as scratch:
        for language in models.languages():
            Treebank.read(str(treebanks / language / "test.conllu.gz")).write(Path(scratch, "test"))
            text = Path(scratch, "test.txt").read_text(encoding="utf-8")
            gold = Path(scratch, "test.conllu").read_text(encoding="utf-8")
            spark_nlp_conllu = _parse_with_spark_nlp(spark, models, text, language)
            stanza_conllu = _parse_with_stanza(text, language)
            for name, conllu in (("Stanza", stanza_conllu), ("Spark NLP", spark_nlp_conllu)):
                gold_trees = udeval.load_conllu(io.StringIO(gold), name, {})
                predicted_trees = udeval.load_conllu(io.StringIO(conllu), name, {})
                scores = udeval.evaluate(gold_trees, predicted_trees)
                yield [language, name, *(f"{100 * scores[measure].f1:.1f}" for measure in MEASURES)]


def _parse_with_spark_nlp(spark: SparkSession, models: SavedModels, text: str, language: str) -> str:
    """Return the text's trees in the CoNLL-U format."""
    urls = {kind: path.as_uri() for kind, path in models.annotators(language).items()}
    document = spark.createDataFrame([("test", text)], "key string, text string").coalesce(1)
    [row] = SparkNlpParser.load(spark, urls, language).parse(document).collect()
    return "".join(write_conllu(Parse.from_row(row.asDict()), "test"))


def _parse_with_stanza(text: str, language: str) -> str:
    """Return the text's trees in the CoNLL-U format."""
    document = load_pipeline(Models.named("compact"), language, device="cpu")(text)
    # Stanza replaces a very long token, such as a link, and the scorer needs every character.
    for token in document.iter_tokens():
        if token.text == "<UNK>":
            token.text = text[token.start_char : token.end_char]
            token.words[0].text = token.text
    return f"{document:C}\n\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treebanks", type=Path, help="a folder with LANGUAGE/test.conllu.gz")
    parser.add_argument("models", help="a folder from `dtgrams models train --parser spark-nlp`")
    arguments = parser.parse_args()
    rows = score_parsers(arguments.treebanks, SavedModels.named(arguments.models))
    print_table(("language", "parser", *MEASURES), rows)


if __name__ == "__main__":
    main()
