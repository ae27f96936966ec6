"""The real jar. `make test-spark-nlp` runs these on Spark 3.5."""

import shutil

import pytest
from pyspark.ml import PipelineModel
from pyspark.sql import functions as F
from sparknlp import annotator
from sparknlp.base import DocumentAssembler

from dtgrams import Document, Lake
from dtgrams.cli import main
from dtgrams.errors import InputError
from dtgrams.features.grams import Grams
from dtgrams.spark import GramExtractor
from dtgrams.spark_nlp.models import SavedModels
from dtgrams.spark_nlp.parser import SparkNlpParser, tokenizer
from dtgrams.spark_nlp.tokens import split_pattern
from dtgrams.syntax.agreement import agreement
from dtgrams.syntax.conllu import read_conllu, write_conllu
from dtgrams.syntax.trees import LONGEST_SENTENCE, Parse, one_tree
from lakes import CONFIG, write_months
from support import parsed
from treebanks import treebank


@pytest.fixture(scope="module")
def models(spark, tmp_path_factory):
    root = tmp_path_factory.mktemp("spark-nlp")
    for language in ("en", "de"):
        (root / "train.conllu").write_text(treebank(parsed(language)[3:15]))
        options = ["--train", str(root / "train.conllu"), "--to", str(root / "my models"), "--effort=0.6"]
        main(["models", "train", language, "--parser=spark-nlp", *options], spark)
    return root / "my models"


def parse(spark, folder, language, given):
    saved = {kind: path.as_uri() for kind, path in SavedModels(folder).annotators(language).items()}
    rows = spark.createDataFrame(list(enumerate(given)), "key string, text string").coalesce(1)
    return [Parse.from_row(row) for row in SparkNlpParser.load(spark, saved, language).parse(rows).collect()]


def test_unseen_texts_get_tags_heads_and_relations_and_odd_ones_whole_trees(spark, models, tmp_path):
    unseen = parsed("de")[:3]
    odd = ["", "?!", "Wirklich!!) ... na gut.\n\n\n\n«Zwei» 😀 ∯", "wort " * 700, "x" * 9_000, "Er wohnt im Haus."]
    given = [each.text for each in unseen] + odd
    parses = parse(spark, shutil.copytree(models, tmp_path / "models"), "de", given)
    assert agreement(parses[:3], [each.trees for each in unseen]) > 0.7
    assert ["".join(each.words) for each in parses] == ["".join(text.split()) for text in given]
    for each in parses:
        # The reader refuses a sentence that is not one tree.
        assert read_conllu("".join(write_conllu(each, "id")), "parse").heads == each.heads
    assert max(parses[-3].sentence_lengths) <= LONGEST_SENTENCE
    assert parses[-3].cut_sentences == 1
    assert parses[-1].lemmas == ["er", "wohnen", "in", "Haus", "."]


def test_grams_come_from_the_annotations_of_ones_own_spark_nlp_pipeline(spark, models, tmp_path):
    models = shutil.copytree(models, tmp_path / "models")
    saved = {kind: path.as_uri() for kind, path in SavedModels(models).annotators("en").items()}
    ours, given = SparkNlpParser.load(spark, saved, "en"), [each.text for each in parsed("en")[:2]]
    stages = [
        DocumentAssembler().setInputCol("text").setOutputCol("document"),
        annotator.SentenceDetector().setInputCols("document").setOutputCol("sentence"),
        ours.tokenizer.setInputCols("sentence").setOutputCol("token"),
        ours.tagger.setInputCols("sentence", "token").setOutputCol("pos"),
        ours.heads.setInputCols("sentence", "pos", "token").setOutputCol("arcs"),
        ours.relations.setInputCols("token", "pos", "arcs").setOutputCol("relations"),
    ]
    rows = PipelineModel(stages).transform(spark.createDataFrame([(text,) for text in (*given, "")], "text string"))
    trees = parse(spark, models, "en", given)
    for column, feature in (("arcs", "pq-2-3-upos"), ("relations", "anc-2-both"), ("arcs", "word-1")):
        *result, empty = (
            GramExtractor(column, "grams", feature).transform(rows).select("grams", "grams_error").collect()
        )
        assert [row.grams for row in result] == [Grams(Document("", parse=each)).names(feature) for each in trees]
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
    assert "parse: nothing new" in dtgrams(*command, "--until=parse", spark=spark).err


def test_a_pipeline_that_spark_nlp_saved_parses_without_relations_and_says_so(spark, models, tmp_path, caplog):
    saved = SavedModels(shutil.copytree(models, tmp_path / "ours")).annotators("en")
    stages = [getattr(annotator, kind).load(str(saved[kind])) for kind in ("PerceptronModel", "DependencyParserModel")]
    PipelineModel([*stages, annotator.TypedDependencyParserModel()]).save(str(tmp_path / "theirs/en/pipeline"))
    [found] = parse(spark, tmp_path / "theirs", "en", [parsed("en")[0].text])
    assert set(found.deprels) == {"root", "dep"}
    assert "VERB" in found.upos
    assert "no weights for relations" in caplog.text


def test_words_are_split_as_in_the_treebanks(spark):
    def words(text, *rules):
        rows = spark.range(1).select(F.lit(text).alias("text"))
        rows = DocumentAssembler().setInputCol("text").setOutputCol("sentence").transform(rows)
        return " ".join(tokenizer(spark, split_pattern(*rules)).transform(rows).select("token.result").first()[0])

    assert words("(Don't pay Bob's 3,000.50...) well-known!", ["n't", "'s"], True) == (
        "( Do n't pay Bob 's 3,000.50 ... ) well - known !"
    )
    assert words("L'homme qu'aujourd'hui peut-être", ["l'", "qu'"]) == "L' homme qu' aujourd'hui peut-être"


def test_several_roots_become_one_tree():
    assert one_tree([0, 3, 0, 3], ["root", "nsubj", "root", "<no-type>"]) == (
        [3, 3, 0, 3],
        ["dep", "nsubj", "root", "dep"],
    )


@pytest.mark.parametrize(("models", "cause"), [("compact", "are Stanza's"), (".", "found no Spark NLP models")])
def test_other_models_are_refused_before_any_work(tmp_path, dtgrams, monkeypatch, models, cause):
    monkeypatch.chdir(tmp_path)
    result = dtgrams(
        "run", write_months(tmp_path / "dumps"), "--lake=lake", "--set=parser=spark-nlp", "--models", models
    )
    assert (result.status, cause in result.err) == (2, True)
    assert not (tmp_path / "lake").exists()
