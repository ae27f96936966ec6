"""Train Spark NLP's annotators on a Universal Dependencies treebank.

An annotator is one step of Spark NLP, such as a tagger. All the trainers run on the Spark driver, on one core. Spark
NLP has two dependency parsers: one finds each word's head, and the other labels those arcs with relations. Release
5.5.3 cannot train them properly through its Python classes, so their Java classes are called directly.
"""

import shutil
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import product
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from sparknlp import annotator
from sparknlp.annotation import Annotation

from dtgrams.errors import DtgramsError
from dtgrams.lake.session import on_one_machine
from dtgrams.progress import log, progress
from dtgrams.spark_nlp.jvm import (
    PARSER_PACKAGE,
    call_private_constructor,
    java_class,
    private_field,
    require_spark_nlp,
    scala_object,
)
from dtgrams.spark_nlp.parser import as_annotations, build_tokenizer, with_empty_annotations
from dtgrams.spark_nlp.tokens import retokenized_sentences, split_pattern_for
from dtgrams.syntax.treebank import Treebank
from dtgrams.trees import Word

# The number of passes over the treebank, at an effort of 1.
_EPOCHS = 5
# The size of the hash table of weights for relations. Spark NLP's own size, 2**28, takes 2 GiB and is nearly empty.
_RELATION_WEIGHT_COUNT = 2**22
# Spark NLP's name for the CoNLL-U format.
_CONLLU_FORMAT = "U"

Sentences = list[list[Word]]


def train_models(spark: SparkSession, language: str, treebank: Treebank, folder: Path, effort: float = 1.0) -> None:
    """Train one language's annotators and add them to `folder`, which changes only once all trainers have succeeded.

    `effort` is a factor on the number of passes over the treebank.
    """
    require_spark_nlp(spark)
    if not on_one_machine(spark):
        raise DtgramsError("Spark NLP's trainers run only on the driver, and use its disk: train with a local master")
    # The annotators must learn from words as Spark NLP's tokenizer will split them, not as the treebank does.
    sentences = retokenized_sentences(treebank)
    epochs = max(1, round(effort * _EPOCHS))
    with tempfile.TemporaryDirectory() as scratch:
        conllu_file = Path(scratch, "train.conllu")
        conllu_file.write_text(_format_conllu(sentences), encoding="utf-8")
        trainers = {
            "tokenizer": lambda: build_tokenizer(spark, split_pattern_for(treebank)),
            "lemmatizer": lambda: _train_lemmatizer(spark, sentences, Path(scratch, "lemmas.txt")),
            "tagger": lambda: _train_tagger(spark, sentences, epochs),
            "heads": lambda: _train_head_parser(spark, conllu_file, epochs),
            "relations": lambda: _train_relation_parser(spark, conllu_file, epochs, len(sentences)),
        }
        trained_folder = Path(scratch, "models")
        for name, train in trainers.items():
            log.info(f"train {language}: {name}")
            train().write().save((trained_folder / name).as_uri())
        _install(trained_folder, trainers.keys(), folder, language)


def _install(trained_folder: Path, annotator_names: Iterable[str], folder: Path, language: str) -> None:
    """Move the trained annotators into `folder / language`, in place of any earlier ones with the same names."""
    folder.mkdir(parents=True, exist_ok=True)
    # Move them to a hidden folder on the same file system first, so that replacing each one takes only renames.
    with tempfile.TemporaryDirectory(prefix=".", dir=folder) as hidden_folder:
        moved_folder = Path(shutil.move(trained_folder, hidden_folder))
        for name in annotator_names:
            target = folder / language / name
            if target.exists():
                # The old annotator is deleted with the hidden folder.
                target.rename(Path(hidden_folder, name))
            target.parent.mkdir(exist_ok=True)
            (moved_folder / name).rename(target)


def _format_conllu(sentences: Sentences) -> str:
    """Return the training file for the two parsers.

    The parsers get no lemmas when they are used, so the lemma here is only the word in lower case. The universal tag is
    repeated in the XPOS column, from which they read tags.
    """
    lines = []
    for sentence in sentences:
        for number, word in enumerate(sentence, start=1):
            cells = (number, word.form, word.form.lower(), word.upos, word.upos, "_", word.head, word.deprel, "_", "_")
            lines.append("\t".join(str(cell) for cell in cells) + "\n")
        lines.append("\n")
    return "".join(lines)


def _train_lemmatizer(spark: SparkSession, sentences: Sentences, dictionary_file: Path) -> Any:
    """Return a lemmatiser that gives each form its most frequent lemma. `dictionary_file` is written for it to load."""
    lemma_counts_by_form: dict[str, Counter[str]] = defaultdict(Counter)
    for sentence in sentences:
        for word in sentence:
            lemma = word.form if word.lemma == "_" else word.lemma
            lemma_counts_by_form[word.form][lemma] += 1
    forms_by_lemma = defaultdict(list)
    for form, lemma_counts in lemma_counts_by_form.items():
        [(lemma, _)] = lemma_counts.most_common(1)
        forms_by_lemma[lemma].append(form)
    lines = [f"{lemma}\t{' '.join(forms)}\n" for lemma, forms in forms_by_lemma.items()]
    dictionary_file.write_text("".join(lines), encoding="utf-8")

    trainer = annotator.Lemmatizer().setInputCols("token").setOutputCol("lemma")
    return trainer.setDictionary(dictionary_file.as_uri(), "\t", " ").fit(with_empty_annotations(spark.range(0)))


def _train_tagger(spark: SparkSession, sentences: Sentences, epochs: int) -> Any:
    """Return an averaged perceptron that predicts universal part-of-speech tags."""
    rows = []
    for sentence in sentences:
        # An annotation's fields are its type, begin, end, result, metadata and embedding.
        annotations: list[tuple] = [("pos", 0, 0, word.upos, {"word": word.form}, []) for word in sentence]
        rows.append((annotations,))
    tags = spark.createDataFrame(rows, f"tags {Annotation.arrayType().simpleString()}")
    examples = with_empty_annotations(tags).withColumn("tags", as_annotations(F.col("tags"), "tags", "pos"))
    # Seed Scala's global generator, so that training is repeatable.
    scala_object(spark, "scala.util.Random").setSeed(0)
    trainer = annotator.PerceptronApproach().setInputCols("sentence", "token").setOutputCol("pos")
    return trainer.setPosColumn("tags").setIterations(epochs).fit(examples)


def _train_head_parser(spark: SparkSession, conllu_file: Path, epochs: int) -> Any:
    """Return a transition-based parser that predicts heads.

    This follows Spark NLP's `DependencyParserApproach`, but first trains the tagger inside the parser, which that
    class leaves untrained.
    """
    reader = annotator.DependencyParserApproach().setConllU(conllu_file.as_uri())
    reader._transfer_params_to_java()
    sentences = reader._java_obj.getTrainingSentences()
    classes_and_dictionary = java_class(spark, f"{PARSER_PACKAGE}.dep.TagDictionary").classesAndTagDictionary(sentences)
    tagger = java_class(spark, f"{PARSER_PACKAGE}.dep.Tagger")(classes_and_dictionary._1(), classes_and_dictionary._2())
    parser = java_class(spark, f"{PARSER_PACKAGE}.dep.GreedyTransition.DependencyMaker")(tagger)
    # All of the tagger's epochs come before the parser's. An epoch's number is its random seed.
    rounds = list(product((tagger, parser), range(epochs)))
    for learner, epoch in progress(rounds, "heads", "round"):
        learner.train(sentences, epoch)
    model = annotator.DependencyParserModel().setInputCols("sentence", "pos", "token").setOutputCol("head")
    model._java_obj.setPerceptron(parser)
    return model


def _train_relation_parser(spark: SparkSession, conllu_file: Path, epochs: int, sentence_count: int) -> Any:
    """Return a parser that labels given arcs with their relations.

    This follows Spark NLP's `TypedDependencyParserApproach`, with two changes. The model is linear, without that
    class's low-rank tensors. And the weights are stored in the model, where that class throws them away.
    """
    options = _linear_model_options(spark, epochs)
    # The pipe reads the treebank, holds the vocabularies, and turns sentences into features.
    pipe = call_private_constructor(spark, f"{PARSER_PACKAGE}.typdep.DependencyPipe", options)
    feature_factory = private_field(pipe, "synFactory").get(pipe)
    private_field(feature_factory, "numberLabeledArcFeatures").setInt(feature_factory, _RELATION_WEIGHT_COUNT - 1)
    pipe.createAlphabets(str(conllu_file), _CONLLU_FORMAT)

    parser = java_class(spark, f"{PARSER_PACKAGE}.typdep.TypedDependencyParser")()
    parser.setOptions(options)
    private_field(parser, "dependencyPipe").set(parser, pipe)
    train_file = java_class(spark, f"{PARSER_PACKAGE}.typdep.TrainFile")(str(conllu_file), _CONLLU_FORMAT)
    training = java_class(spark, f"{PARSER_PACKAGE}.typdep.TrainDependencies")(train_file, pipe, parser, options)
    training.startTraining()

    weights = training.getParameters()
    weights.averageParameters(epochs * sentence_count, 1.0)
    # The low-rank tensors are unused, but they still have an empty row for each feature. They are dropped, since every
    # Spark task would take seconds to read them.
    for tensor in ("U", "V", "U2", "V2", "W2"):
        private_field(weights, tensor).set(weights, None)
    _allow_unseen_tag_pairs(spark, pipe)

    model = annotator.TypedDependencyParserModel().setInputCols("token", "pos", "head").setOutputCol("relation")
    model._set(conllFormat=_CONLLU_FORMAT)
    model._java_obj.setOptions(options).setDependencyPipe(pipe)
    model._java_obj.trainParameters().setValue(java_class(spark, "scala.Some")(weights))
    return model


def _linear_model_options(spark: SparkSession, epochs: int) -> Any:
    """Return options under which the parser for relations scores arcs by its linear model alone."""
    options = java_class(spark, f"{PARSER_PACKAGE}.typdep.Options")()
    options.setNumberOfTrainingIterations(epochs)
    # Gamma is the linear model's share of a score, and the tensors have the rest.
    private_field(options, "gammaLabel").setFloat(options, 1.0)
    for rank in ("rankFirstOrderTensor", "rankSecondOrderTensor"):
        private_field(options, rank).setInt(options, 0)
    return options


def _allow_unseen_tag_pairs(spark: SparkSession, pipe: Any) -> None:
    """Allow every relation between two tags that had no arc between them in training.

    The parser allows an arc only the relations that its head's and dependent's tags had in training. An arc that is
    allowed none would spoil the relations of all arcs above it.
    """
    arrays = java_class(spark, "java.util.Arrays")
    # `pruneLabel[head's tag][dependent's tag][relation]` says whether that relation is allowed.
    for allowed_by_dependent_tag in private_field(pipe, "pruneLabel").get(pipe):
        for is_allowed in allowed_by_dependent_tag:
            # One call for the whole array, where reading its elements would take a call to the JVM for each.
            if "true" not in arrays.toString(is_allowed):
                # Relation 0 is `<no-type>`, which stays forbidden.
                arrays.fill(is_allowed, 1, len(is_allowed), True)
