"""The Spark ML stages and SQL functions of `dtgrams.spark`, and `attribute --spark`. These also run on Spark 3.5."""

import csv
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import pandas as pd
import pytest
from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.classification import LogisticRegression
from pyspark.ml.evaluation import Evaluator, MulticlassClassificationEvaluator
from pyspark.ml.feature import IDF, CountVectorizer, HashingTF, IndexToString, Normalizer, StringIndexer
from pyspark.ml.tuning import CrossValidator, ParamGridBuilder
from pyspark.sql import functions as F

import dtgrams
from dtgrams.corpus.files.sources import find_sources
from dtgrams.corpus.reddit.comments import CommentReader, Filters
from dtgrams.corpus.reddit.row_counts import RowCounts
from dtgrams.errors import InputError, LanguageError, SettingsError
from dtgrams.features.grams import DocumentGrams
from dtgrams.lake.arrow import local_frame
from dtgrams.lake.tables import PARSE_SCHEMA
from dtgrams.spark import (
    AuthorAttributor,
    AuthorAttributorModel,
    GramExtractor,
    StanzaParser,
    read_dumps,
    register_functions,
)
from dtgrams.trees import Parse
from support import AUTHORS, comments, parsed, recipe, texts, write_dump, write_folders, write_table


def row_without_text(**labels):
    """Stand in for a `Document` with a null text, which a DataFrame can hold and a real `Document` cannot."""
    return SimpleNamespace(**vars(dtgrams.Document("", **labels)) | {"text": None})


SCHEMA = "id string, author string, text string, group string"
KNOWN = texts("en", range(4), AUTHORS[:4], 1_200)
OTHERS = [f"writer_{number:02}" for number in range(6, 11)]
FINNISH = "Tämä on suomenkielinen teksti, jota mikään mukana tulevista malleista ei osaa jäsentää lainkaan."
LETTERS = [*texts("en", [8, 9], AUTHORS[:1]), *texts("de", [8], AUTHORS[:1])]
# Texts by candidates and by strangers, in two languages; a group of letters; and texts that get no answer.
UNKNOWN = [
    *texts("en", [7], length=1_200),
    *texts("de", [7], AUTHORS[:2], 1_200),
    *(replace(letter, group="letters") for letter in LETTERS),
    dtgrams.Document("Oh!", id="short"),
    dtgrams.Document("  ", id="blank", group="letters"),
    row_without_text(id="null"),
    dtgrams.Document(FINNISH, id="finnish"),
    replace(recipe(0), text=f"<p>{recipe(0).text} &amp; serve</p>"),
]


@pytest.fixture(scope="module")
def frame(spark):
    """Return a function that turns documents into a DataFrame."""
    return lambda documents: local_frame(spark, [vars(document) for document in documents], SCHEMA)


def rows_by_id(table):
    """Return the rows of a pandas DataFrame as dicts by their id, with None for every kind of null."""
    return table.astype(object).where(table.notna(), None).set_index("id").to_dict("index")


def test_read_dumps_gives_what_ingest_reads_from_files_and_from_tables(spark, tmp_path):
    rows = [*comments([0]), *comments([1], ["AutoModerator"]), *comments([2], ["brief"], length=50)]
    dump = write_dump(tmp_path / "RC_2020-01.zst", rows)
    [source] = find_sources([str(dump)])
    expected = sorted(CommentReader(Filters(min_chars=500)).read(source, RowCounts()))
    table = local_frame(spark, rows, "id string, author string, subreddit string, created_utc long, body string")
    for given in (tmp_path, table):
        assert sorted(tuple(row) for row in read_dumps(spark, given, min_chars=500).collect()) == expected
    assert Counter(comment.language for comment in expected) == {"en": 6, "de": 6}


def test_the_parser_gives_the_stages_trees_and_a_reason_where_it_has_none(spark, frame):
    documents = [*parsed("en")[:3], *parsed("de")[:3]]
    unparsable = {"empty": " \n", "markup": "<p></p>", "short": "Oh!", "finnish": FINNISH}
    others = [dtgrams.Document(text, id=name) for name, text in unparsable.items()]
    rows = frame([*documents, *others, row_without_text(id="null")])
    result = {row.id: row for row in StanzaParser(models="compact").transform(rows).collect()}
    for document in documents:
        row = result[document.id]
        assert Parse.from_row(row.trees) == document.trees
        assert row.trees.language == document.language
        assert row.trees_error is None
    reasons = {
        "null": "the text is null",
        "empty": "the text is empty",
        "markup": "the text is empty",
        "short": "the text is too short",
        "finnish": "no parser for the language 'fi'",
    }
    for name, reason in reasons.items():
        assert result[name].trees is None
        assert result[name].trees_error.startswith(reason)

    stated = spark.createDataFrame([("Oh!", "English"), ("Oh!", "elvish")], "t string, lang string")
    english, elvish = StanzaParser("t", "tree", languageCol="lang", models="compact").transform(stated).collect()
    assert english.tree.words == ["Oh", "!"]
    assert elvish.tree is None
    assert "not a language" in elvish.tree_error

    from_r = spark.createDataFrame([(parsed("de")[0].text, "NA")], "text string, lang string")
    assert StanzaParser(languageCol="lang").transform(from_r).first().trees.language == "de"


def test_a_filter_on_the_trees_does_not_parse_twice(frame):
    rows = StanzaParser(language="en", models="compact").transform(frame(KNOWN)).where("trees IS NOT NULL")
    assert rows._jdf.queryExecution().executedPlan().toString().count("ArrowEvalPython") == 1


def test_a_wrong_call_is_refused_before_any_job(frame):
    rows = frame(KNOWN)
    with pytest.raises(InputError, match="no column 'body'"):
        StanzaParser(inputCol="body").transform(rows)
    with pytest.raises(SettingsError, match="already has a column 'author'"):
        StanzaParser(outputCol="author").transform(rows)
    with pytest.raises(LanguageError, match="no parser for the language 'fi'"):
        StanzaParser(language="fi", models="compact").transform(rows)
    with pytest.raises(InputError, match="put StanzaParser first"):
        GramExtractor("text").transform(rows)
    with pytest.raises(SettingsError, match="unknown feature"):
        GramExtractor(feature="pq-9").transform(rows)
    with pytest.raises(SettingsError, match="no parameter 'metod'"):
        AuthorAttributor(metod="delta")


@pytest.mark.parametrize("feature", ["inv-2-3-both", "word-2", "path-dep", "char-3"])
def test_grams_come_from_a_struct_from_the_lakes_flat_columns_or_from_the_text(spark, feature):
    documents = parsed("en")[:2]
    flat_rows = [{"text": document.text, **vars(document.trees)} for document in documents]
    flat = local_frame(spark, flat_rows, f"text string, {PARSE_SCHEMA}")
    nested = flat.select(F.struct(*flat.columns[1:]).alias("trees"), "text")
    extractor = GramExtractor(inputCol="text" if feature == "char-3" else None, feature=feature)
    expected = [DocumentGrams(document).names(feature) for document in documents]
    for rows in (flat, nested):
        assert [row.grams for row in extractor.transform(rows).collect()] == expected


def test_broken_trees_get_a_reason_and_no_grams(spark):
    whole = {"upos": ["X", "X"], "heads": [0, 1], "deprels": ["root", "dep"], "sentence_lengths": [2]}
    faults = [{"heads": [2, 1]}, {"heads": [0, 9]}, {"heads": [0, None]}, {"upos": ["X"]}, {"heads": None}]
    rows = local_frame(spark, [whole, *(whole | fault for fault in faults)], PARSE_SCHEMA)
    extractor = GramExtractor(feature="anc-1-upos")
    valid, *broken = extractor.transform(rows).collect()
    assert valid.grams == ["X", "X"]
    assert valid.grams_error is None
    assert [row.grams for row in broken] == [[]] * len(faults)
    assert all(row.grams_error for row in broken)

    _, *broken = extractor.setHandleInvalid("null").transform(rows).collect()
    assert [row.grams for row in broken] == [None] * len(faults)
    assert extractor.setHandleInvalid("skip").transform(rows).count() == 1


def test_a_saved_pipeline_with_mllib_attributes_unseen_texts(frame, tmp_path):
    null_text = row_without_text(author=AUTHORS[0])
    stages = [
        StanzaParser(inputCol="text", outputCol="trees", language="en", models="compact"),
        GramExtractor(inputCol="trees", outputCol="grams", feature="pq-2-2-upos"),
        CountVectorizer(inputCol="grams", outputCol="counts"),
        IDF(inputCol="counts", outputCol="weights"),
        Normalizer(inputCol="weights", outputCol="features"),
        StringIndexer(inputCol="author", outputCol="label", stringOrderType="alphabetAsc"),
        LogisticRegression(regParam=0.01, standardization=False, maxIter=15),
        IndexToString(inputCol="prediction", outputCol="named", labels=AUTHORS[:4]),
    ]
    Pipeline(stages=stages).save(str(tmp_path / "unfitted"))
    Pipeline.load(str(tmp_path / "unfitted")).fit(frame([*KNOWN, null_text])).save(str(tmp_path / "fitted"))
    model = PipelineModel.load(str(tmp_path / "fitted"))
    assert model.stages[0].getModels() == "compact"
    assert model.stages[1].getFeature() == "pq-2-2-upos"

    unseen = frame([*texts("en", [7, 8], AUTHORS[:4], 1_200), dtgrams.Document("")])
    unseen = unseen.withColumnRenamed("author", "truth")
    *answers, empty = model.transform(unseen).select("truth", "named", "trees_error").collect()
    assert sum(row.truth == row.named for row in answers) >= 7
    assert empty.trees_error == "the text is empty"


def test_a_cross_validator_chooses_the_feature(frame):
    rows = StanzaParser(language="en", models="compact").transform(frame(KNOWN)).coalesce(1).localCheckpoint()
    rows = StringIndexer(inputCol="author", outputCol="label").fit(rows).transform(rows)
    rows = rows.withColumn("fold", F.substring("id", -1, 1).cast("int") % 2)
    grams = GramExtractor(inputCol="trees")
    stages = [grams, HashingTF(inputCol="grams", outputCol="features", numFeatures=512), LogisticRegression(maxIter=5)]
    # `word-5` must lose, because hardly any run of five words occurs twice.
    grid = ParamGridBuilder().addGrid(grams.feature, ["word-5", "pq-2-2-upos"]).build()
    search = CrossValidator(
        estimator=Pipeline(stages=stages),
        estimatorParamMaps=grid,
        evaluator=MulticlassClassificationEvaluator(),
        numFolds=2,
        foldCol="fold",
    )
    assert search.fit(rows).bestModel.stages[0].getFeature() == "pq-2-2-upos"


def test_the_sql_functions(spark):
    assert len(register_functions(spark, models="compact")) == 5
    document = parsed("de")[0]
    local_frame(spark, [{"text": document.text}, {"text": None}], "text string").createOrReplaceTempView("texts")
    row, nulls = spark.sql(
        """SELECT dtgrams_language(text) AS language, dtgrams_grams(dtgrams_parse(text), 'pq-2-3-upos') AS grams,
        dtgrams_grams(text, 'char-2') AS characters, dtgrams_parse(text, 'de').error AS error,
        dtgrams_clean(concat('<html><b>“', text, '”</b>')) AS clean,
        dtgrams_clean_comment('> theirs\n\n**mine**') AS comment
        FROM texts"""
    ).collect()
    grams = DocumentGrams(document)
    assert row.asDict() == {
        "language": "de",
        "grams": grams.names("pq-2-3-upos"),
        "characters": grams.names("char-2"),
        "error": None,
        "clean": f'"{document.text}"',
        "comment": "mine",
    }
    assert nulls.asDict() == {
        "language": None,
        "grams": None,
        "characters": None,
        "error": "the text is null",
        "clean": None,
        "comment": "mine",
    }


@pytest.mark.parametrize(
    "options", [{"prior": 0.9}, {"method": "burrows", "words": 30, "closed": True, "language": "en"}]
)
def test_the_attributor_equals_attribute_row_for_row_also_after_loading(frame, tmp_path, options):
    known = frame(KNOWN)
    unknown = frame([*UNKNOWN, replace(KNOWN[0], id="repeat")])
    if "method" in options:
        options = options | {"background": str(write_table(tmp_path / "others.jsonl", texts("en", range(4), OTHERS)))}
    expected = rows_by_id(dtgrams.attribute(known=known.toPandas(), unknown=unknown.toPandas(), **options).table)
    Pipeline(stages=[AuthorAttributor(**options)]).fit(known).save(str(tmp_path / "model"))
    rows = PipelineModel.load(str(tmp_path / "model")).transform(unknown.repartition(2)).toPandas()
    assert list(rows.columns[:4]) == ["id", "input_author", "text", "group"]
    answers = rows_by_id(rows.drop(columns=["input_author", "text", "group"]))
    # `attribute` has one row for the group, and Spark repeats its answer for each usable text of the group.
    group_by_id = {letter.id: "letters" for letter in LETTERS}
    assert answers == {text_id: expected[group_by_id.get(text_id, text_id)] for text_id in answers}
    assert len(answers) == len(UNKNOWN) + 1
    assert answers[f"{AUTHORS[1]}-en-7"]["closest"] == AUTHORS[1]
    assert all(answers[name]["caution"].startswith("not answered") for name in ("blank", "null", "repeat"))


def test_the_attributor_hides_words_as_attribute_does_and_saves_its_list(frame, tmp_path):
    known, unknown = frame(KNOWN), frame(texts("en", [7], AUTHORS[:2], 1_200))
    stop_list = tmp_path / "stop.txt"
    stop_list.write_text("the\nof\n")
    hidden = {"stop_list": stop_list, "delete_pronouns": True, "mask_content": True}
    expected = dtgrams.attribute(known=known.toPandas(), unknown=unknown.toPandas(), **hidden).table
    attributor = AuthorAttributor(stopList=str(stop_list), deletePronouns=True, maskContent=True)
    attributor.fit(known).save(str(tmp_path / "model"))
    stop_list.unlink()
    rows = AuthorAttributorModel.load(str(tmp_path / "model")).transform(unknown).toPandas()
    assert rows_by_id(rows[expected.columns]) == rows_by_id(expected)


def test_another_rule_needs_no_new_fit(spark):
    model = AuthorAttributorModel(KNOWN).setParams(method="delta")
    first = model.learn_candidates()
    second = model.setPrior(1).setNameFrom(0.6).learn_candidates()
    assert second.task is first.task
    assert (second.rule.prior, second.rule.name_from) == (1, 0.6)
    with pytest.raises(SettingsError, match="closed"):
        model.setClosed(False).learn_candidates()


def test_the_attributor_works_in_a_cross_validator_with_other_column_names(frame):
    class Accuracy(Evaluator):
        def _evaluate(self, dataset):
            return dataset.select(F.avg((F.col("closest") == F.col("writer")).cast("int"))).first()[0]

    rows = frame([*KNOWN, row_without_text(author=AUTHORS[0], id="0")])
    rows = rows.selectExpr("text AS content", "author AS writer", "int(right(id, 1)) % 2 AS fold")
    attributor = AuthorAttributor(inputCol="content", labelCol="writer", language="en", method="delta")
    grid = ParamGridBuilder().addGrid(attributor.words, [2, 100]).build()
    search = CrossValidator(
        estimator=attributor, estimatorParamMaps=grid, evaluator=Accuracy(), numFolds=2, foldCol="fold"
    )
    assert search.fit(rows).bestModel.getWords() == 100


def test_the_job_writes_attributes_answers_to_a_file_or_a_table_and_replaces_nothing_else(
    spark, frame, tmp_path, dtgrams
):
    def sorted_csv_rows(name):
        with open(tmp_path / name, encoding="utf-8", newline="") as file:
            return sorted(csv.reader(file))

    english = [document for document in UNKNOWN if document.language != "de" and document.id != "finnish"]
    known = write_folders(tmp_path / "known", KNOWN)
    unknown = write_table(tmp_path / "unknown.jsonl", english)
    rule = ("--prior=0.7", "--name-from=0.2")
    dtgrams("attribute", "--known", known, "--unknown", unknown, *rule, "--out", tmp_path / "plain.csv")
    job = ("attribute", "--spark", "--known", known, *rule)
    assert dtgrams(*job, "--unknown", unknown, "--out", tmp_path / "spark.csv", spark=spark).status == 0
    assert sorted_csv_rows("spark.csv") == sorted_csv_rows("plain.csv")

    frame(english).withColumnRenamed("id", "number").write.save(str(tmp_path / "table"), "delta")
    table_job = (*job, "--unknown", tmp_path / "table")
    assert "has no ids" in dtgrams(*table_job, "--out", tmp_path / "answers", spark=spark).err
    # The first run replaces the answers of version 0.3.0, which had fewer columns, and the second those of the first.
    old_columns = "id string, author string, closest string, probability double, caution string, method string"
    local_frame(spark, [{"id": "old"}], f"{old_columns}, ranking string").write.save(str(tmp_path / "answers"), "delta")
    for _ in range(2):
        assert dtgrams(*table_job, "--out", tmp_path / "answers", "--columns=id=number", spark=spark).status == 0
    stored = rows_by_id(spark.read.load(str(tmp_path / "answers"), "delta").toPandas())
    plain = rows_by_id(pd.read_csv(tmp_path / "plain.csv", keep_default_na=False, na_values={"probability": [""]}))
    assert {name: (row["author"] or "", row["probability"]) for name, row in stored.items()} == {
        name: (row["author"], row["probability"]) for name, row in plain.items()
    }
    assert all(row["likelihood_ratio"] is not None for row in stored.values() if row["closest"])
    for occupied in (tmp_path / "table", known):
        assert "would be lost" in dtgrams(*table_job, "--out", occupied, "--columns=id=number", spark=spark).err
