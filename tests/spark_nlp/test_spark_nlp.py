"""Training and parsing with the real Spark NLP jar. `make test-spark-nlp` runs these on Spark 3.5."""

import logging
import shutil

import pytest
from pyspark.ml import PipelineModel
from pyspark.sql import functions as F
from sparknlp import annotator
from sparknlp.base import DocumentAssembler

from dtgrams import Document, Lake
from dtgrams.cli import main
from dtgrams.corpus.files.conllu import read_conllu, write_conllu
from dtgrams.errors import InputError
from dtgrams.features.grams import DocumentGrams
from dtgrams.spark import GramExtractor
from dtgrams.spark_nlp.models import SavedModels
from dtgrams.spark_nlp.parser import SparkNlpParser, build_tokenizer
from dtgrams.spark_nlp.tokens import split_pattern
from dtgrams.syntax.agreement import agreement
from dtgrams.trees import MAX_PARSED_SENTENCE_WORDS, Parse
from lakes import CONFIG, write_months
from support import parsed
from treebanks import treebank


@pytest.fixture(scope="module")
def models(spark, tmp_path_factory):
    """Trained English and German models. Spark NLP cannot load from a path with a space, so tests copy them."""
    root = tmp_path_factory.mktemp("spark-nlp")
    for language in ("en", "de"):
        (root / "train.conllu").write_text(treebank(parsed(language)[3:15]))
        options = ["--train", str(root / "train.conllu"), "--to", str(root / "my models"), "--effort=0.6"]
        main(["models", "train", language, "--parser=spark-nlp", *options], spark)
    return root / "my models"


def load_parser(spark, folder, language):
    urls = {name: path.as_uri() for name, path in SavedModels(folder).annotators(language).items()}
    return SparkNlpParser.load(spark, urls, language)


def parse(spark, folder, language, texts):
    rows = spark.createDataFrame(list(enumerate(texts)), "key string, text string").coalesce(1)
    return [Parse.from_row(row) for row in load_parser(spark, folder, language).parse(rows).collect()]


def test_unseen_texts_are_parsed_well_and_odd_texts_get_whole_trees(spark, models, tmp_path):
    unseen = parsed("de")[:3]
    overlong = "wort " * 700
    with_contraction = "Er wohnt im Haus."
    odd = ["", "?!", "Wirklich!!) ... na gut.\n\n\n\n«Zwei» 😀 ∯", overlong, "x" * 9_000, with_contraction]
    texts = [document.text for document in unseen] + odd
    parses = parse(spark, shutil.copytree(models, tmp_path / "models"), "de", texts)

    assert agreement(parses[:3], [document.trees for document in unseen]) > 0.7
    parse_of = dict(zip(texts, parses, strict=True))
    for text, trees in parse_of.items():
        assert "".join(trees.words) == "".join(text.split())
        # The reader refuses a sentence that is not one tree.
        assert read_conllu("".join(write_conllu(trees, "id")), "parse").heads == trees.heads
    assert max(parse_of[overlong].sentence_lengths) <= MAX_PARSED_SENTENCE_WORDS
    assert parse_of[overlong].cut_sentences == 1
    assert parse_of[with_contraction].lemmas == ["er", "wohnen", "in", "Haus", "."]


def test_grams_come_from_the_annotations_of_a_users_spark_nlp_pipeline(spark, models, tmp_path):
    models = shutil.copytree(models, tmp_path / "models")
    parser = load_parser(spark, models, "en")
    texts = [document.text for document in parsed("en")[:2]]
    stages = [
        DocumentAssembler().setInputCol("text").setOutputCol("document"),
        annotator.SentenceDetector().setInputCols("document").setOutputCol("sentence"),
        parser.tokenizer.setInputCols("sentence").setOutputCol("token"),
        parser.tagger.setInputCols("sentence", "token").setOutputCol("pos"),
        parser.head_parser.setInputCols("sentence", "pos", "token").setOutputCol("arcs"),
        parser.relation_parser.setInputCols("token", "pos", "arcs").setOutputCol("relations"),
    ]
    rows = PipelineModel(stages).transform(spark.createDataFrame([(text,) for text in (*texts, "")], "text string"))
    documents = [Document("", parse=trees) for trees in parse(spark, models, "en", texts)]
    for column, feature in (("arcs", "pq-2-3-upos"), ("relations", "anc-2-both"), ("arcs", "word-1")):
        extracted = GramExtractor(column, "grams", feature).transform(rows)
        *results, empty = extracted.select("grams", "grams_error").collect()
        assert [row.grams for row in results] == [DocumentGrams(document).names(feature) for document in documents]
        assert tuple(empty) == ([], "the row has no trees")
    with pytest.raises(InputError, match="needs relations"):
        GramExtractor("arcs", feature="anc-2-dep").transform(rows.drop("relations"))


def test_the_main_job_runs_through_the_lake_as_on_a_cluster_and_parses_nothing_twice(
    spark, models, tmp_path, dtgrams, monkeypatch
):
    monkeypatch.setattr("dtgrams.engine.run.on_one_machine", lambda spark: False)
    command = ("run", write_months(tmp_path / "dumps"), "--lake", tmp_path / "lake", "--config", CONFIG)
    command += ("--set=parser=spark-nlp", "--models", models)
    result = dtgrams(*command, spark=spark)
    assert "Parsed with Spark NLP 5.5.3, folder my models" in result.out, result.err
    assert len(list(tmp_path.glob("lake/models/*/PerceptronModel"))) == 2
    lake = Lake(spark, str(tmp_path / "lake"))
    assert lake.read("parses").where("array_contains(deprels, 'nsubj')").count() == 49
    assert lake.read("scores").where("feature = 'pq-2-3-upos'").count() == 4
    version = lake.store.version("parses")
    assert dtgrams(*command, "--until=parse", spark=spark).status == 0
    assert Lake(spark, str(tmp_path / "lake")).store.version("parses") == version


def test_a_pipeline_that_spark_nlp_saved_parses_without_relations_and_warns(spark, models, tmp_path, caplog):
    saved = SavedModels(shutil.copytree(models, tmp_path / "ours")).annotators("en")
    stages = [getattr(annotator, kind).load(str(saved[kind])) for kind in ("PerceptronModel", "DependencyParserModel")]
    PipelineModel([*stages, annotator.TypedDependencyParserModel()]).save(str(tmp_path / "theirs/en/pipeline"))
    [trees] = parse(spark, tmp_path / "theirs", "en", [parsed("en")[0].text])
    assert set(trees.deprels) == {"root", "dep"}
    assert "VERB" in trees.upos
    warnings = [message for _, level, message in caplog.record_tuples if level == logging.WARNING]
    assert any("relations" in message for message in warnings)


def test_words_are_split_as_in_the_treebanks(spark):
    def words(text, clitics, at_hyphens=False):
        rows = spark.range(1).select(F.lit(text).alias("text"))
        rows = DocumentAssembler().setInputCol("text").setOutputCol("sentence").transform(rows)
        tokenizer = build_tokenizer(spark, split_pattern(clitics, at_hyphens))
        return " ".join(tokenizer.transform(rows).select("token.result").first()[0])

    english = words("(Don't pay Bob's 3,000.50...) well-known!", ["n't", "'s"], at_hyphens=True)
    assert english == "( Do n't pay Bob 's 3,000.50 ... ) well - known !"
    french = words("L'homme qu'aujourd'hui peut-être", ["l'", "qu'"])
    assert french == "L' homme qu' aujourd'hui peut-être"


@pytest.mark.parametrize(("models", "cause"), [("compact", "are Stanza's"), (".", "found no Spark NLP models")])
def test_other_models_are_refused_before_any_work(tmp_path, dtgrams, monkeypatch, models, cause):
    monkeypatch.chdir(tmp_path)
    result = dtgrams(
        "run", write_months(tmp_path / "dumps"), "--lake=lake", "--set=parser=spark-nlp", "--models", models
    )
    assert result.status == 2
    assert cause in result.err
    assert not (tmp_path / "lake").exists()
