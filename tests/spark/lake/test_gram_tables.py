"""`gram_counts`, `idf` and `tfidf` as other readers see them."""

import json
import re
import subprocess
import sys
from collections import Counter

import pandas as pd
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfTransformer

from dtgrams import DtgramsError, Lake, load_settings, readable_counts
from dtgrams.features.grams import DocumentGrams
from dtgrams.features.names import TREE_LAYER
from dtgrams.features.vectors.tfidf import EncodedCorpora
from dtgrams.lake.arrow import collect_rows
from dtgrams.lake.gram_tables import GRAM_TABLES
from dtgrams.lake.queries.corpora import member_of
from dtgrams.lake.queries.pairs import document_of, pair_members, with_parses
from lakes import CONFIG, contents, files_with, stages_with_work
from support import AUTHORS, ROOT, comments, write_dump

DEFAULT_FEATURES = sorted(load_settings().store.features)


@pytest.fixture(scope="module")
def lake(spark, built):
    return Lake(spark, str(built / "lake"))


def stored(lake, table):
    """Return a table as a pandas DataFrame, read without Spark."""
    return DeltaTable(lake / table).to_pyarrow_table().to_pandas()


def data_files(lake, table):
    return set(DeltaTable(lake / table).file_uris())


def assert_weights_equal_scikit_learns(lake):
    counts = stored(lake, "gram_counts")
    idf = stored(lake, "idf")
    weights = stored(lake, "tfidf")
    assert set(idf.feature) == set(weights.feature) == set(counts.feature)
    for (feature, train), stored_weights in weights.groupby(["feature", "train"]):
        vector_by_id = {}
        training_vectors = []
        for (document_id, language), rows in counts[counts.feature == feature].groupby(["id", "language"]):
            vector_by_id[document_id] = dict(zip(rows.gram, rows["count"], strict=True))
            if train in (language, "both"):
                training_vectors.append(vector_by_id[document_id])
        vectorizer = DictVectorizer()
        training_counts = vectorizer.fit_transform(training_vectors)
        reference = TfidfTransformer().fit(training_counts)
        grams = vectorizer.get_feature_names_out()

        stored_idf = idf[(idf.feature == feature) & (idf.train == train)].set_index("gram")
        assert dict(stored_idf.idf) == pytest.approx(dict(zip(grams, reference.idf_, strict=True)), abs=1e-12)
        assert dict(stored_idf.documents) == dict(zip(grams, training_counts.getnnz(axis=0), strict=True))

        ids = list(vector_by_id)
        matrix = reference.transform(vectorizer.transform(vector_by_id.values())).tocoo()
        expected = {}
        for row, column, weight in zip(matrix.row, matrix.col, matrix.data, strict=True):
            expected[ids[row], grams[column]] = weight
        assert len(stored_weights) == len(expected)
        assert dict(stored_weights.set_index(["id", "gram"]).weight) == pytest.approx(expected, abs=1e-12)


def test_the_default_grids_dtgrams_are_stored_and_weighted_as_scikit_learn_would(built, lake):
    columns = ["id", "author", "language", "feature", "gram", "count"]
    counts = stored(built / "lake", "gram_counts")[columns]
    assert sorted(set(counts.feature)) == DEFAULT_FEATURES
    computed = readable_counts(lake, DEFAULT_FEATURES).select(columns).collect()
    assert sorted(counts.itertuples(index=False)) == sorted(tuple(row) for row in computed)
    assert set(stored(built / "lake", "tfidf").train) == {"en", "de"}
    assert_weights_equal_scikit_learns(built / "lake")


@pytest.mark.parametrize("train", ["en", "de"])
def test_the_weights_that_the_evaluation_computes_equal_the_stored_ones(lake, train):
    feature = "pq-2-3-upos"
    documents = pair_members(lake.store)
    encodings = lake.read("encodings").where(f"layer = '{TREE_LAYER}'").join(documents, "id").orderBy("train", "id")
    members = (member_of(row) for row in collect_rows(encodings))
    weighting = EncodedCorpora(members, lambda name: True).weighting(feature)
    text_by_gram_id = {}
    for row in collect_rows(with_parses(lake.store, documents.drop("language"))):
        grams = DocumentGrams(document_of(row))
        text_by_gram_id.update(zip(grams.ids(feature).tolist(), grams.names(feature), strict=True))
    vectors = weighting.weigh(train).by_rows()
    computed = {}
    for index, document_id in enumerate(weighting.names):
        gram_ids, weights = vectors.vector(index)
        for gram_id, weight in zip(gram_ids, weights, strict=True):
            computed[document_id, text_by_gram_id[gram_id]] = weight
    rows = lake.read("tfidf", feature).where(f"train = '{train}'").collect()
    assert {(row.id, row.gram): row.weight for row in rows} == pytest.approx(computed, abs=1e-12)


def test_the_manuals_query_has_one_answer_in_spark_sql_and_without_spark_or_dtgrams(spark, built):
    pages = (ROOT / "README.md").read_text() + (ROOT / "docs/lake.md").read_text()
    pages = re.sub(r"(\$PWD/)?build/demo/lake", str(built / "lake"), pages)
    [query] = re.findall("```sql\n(.*?)```", pages, re.DOTALL)
    script = re.findall("```python\n(.*?)```", pages, re.DOTALL)[-1]
    script += "\nimport sys; assert not {'dtgrams', 'pyspark'} & sys.modules.keys(); print(top.reset_index().to_json())"
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    without_spark = json.loads(output.splitlines()[-1])
    with_spark = spark.sql(query).toPandas()
    assert list(with_spark.gram) == list(without_spark["gram"].values())
    # The SQL query rounds to one decimal place.
    assert list(with_spark.times_usual) == pytest.approx(list(without_spark["times_usual"].values()), abs=0.051)
    assert with_spark.times_usual[0] > 2


@pytest.mark.parametrize("table", GRAM_TABLES)
def test_tables_and_columns_have_comments(lake, table):
    assert lake.store.sql("DESCRIBE DETAIL {table}", table)[0].description
    assert all(field.metadata["comment"] for field in lake.read(table).schema)


def test_files_hold_one_feature_sorted_by_author_with_statistics_to_skip_by(built):
    for table in ("gram_counts", "tfidf"):
        for path in data_files(built / "lake", table):
            assert "/feature=" in path
            authors = pq.read_table(path, partitioning=None)["author"].to_pylist()
            assert authors == sorted(authors)
            column = pq.ParquetFile(path).schema_arrow.names.index("author")
            chunk = pq.read_metadata(path).row_group(0).column(column)
            assert (chunk.statistics.min, chunk.statistics.max) == (authors[0], authors[-1])
            assert chunk.has_column_index


def test_a_feature_that_is_not_stored_is_named_with_the_remedy(spark, built, lake, tmp_path, dtgrams):
    assert {row.feature for row in lake.read("idf", feature="anc-3-upos").collect()} == {"anc-3-upos"}
    remedy = f"store.features={','.join(DEFAULT_FEATURES)},char-3`"
    for table in GRAM_TABLES:
        with pytest.raises(DtgramsError, match=f"'char-3' is not stored in {table}.*{remedy}"):
            lake.read(table, feature=["anc-3-upos", "char-3"])
    result = dtgrams(
        "export", "tfidf", "--feature=char-3", "--lake", built / "lake", "--out", tmp_path / "a.csv", spark=spark
    )
    assert result.status == 1
    assert "'char-3' is not stored" in result.err
    assert not (tmp_path / "a.csv").exists()


def test_exported_weights_have_pseudonyms_and_keyed_ids(spark, built, lake, tmp_path, dtgrams):
    out = tmp_path / "weights.parquet"
    dtgrams("export", "tfidf", "--feature=anc-3-upos", "--lake", built / "lake", "--out", out, spark=spark)
    exported = pd.read_parquet(out)
    weights = lake.read("tfidf", "anc-3-upos").toPandas()
    assert list(exported.columns) == ["pair", "train", "feature", "id", "author", "language", "gram", "weight"]
    weights["author"] = weights.author.map(lake.folder.names().pseudonym)
    columns = ["train", "author", "gram", "weight"]
    assert Counter(exported[columns].itertuples(index=False)) == Counter(weights[columns].itertuples(index=False))
    assert not set(exported.id) & set(weights.id)
    assert not files_with(tmp_path, "writer_0")


def test_a_setting_chooses_the_stored_features_and_the_grid_does_not(spark, copy, dtgrams):
    command = ("run", "--lake", copy, "--until=weight")
    before = {table: data_files(copy, table) for table in GRAM_TABLES}
    assert dtgrams(*command, "--set=features=dtgrams", spark=spark).status == 0
    assert {table: data_files(copy, table) for table in GRAM_TABLES} == before

    result = dtgrams(*command, "--set=store.features=anc-3-upos,char-2,word-1", "--set=weight.idf=both", spark=spark)
    assert result.status == 0
    assert "parse" not in stages_with_work(dtgrams("status", "--lake", copy, "--json").out)
    assert set(stored(copy, "gram_counts").feature) == {"anc-3-upos", "char-2", "word-1"}
    assert {path for path in before["gram_counts"] if "anc-3-upos" in path} < data_files(copy, "gram_counts")
    assert set(stored(copy, "tfidf").train) == {"both"}
    assert_weights_equal_scikit_learns(copy)

    assert dtgrams(*command, "--set=store.features=", spark=spark).status == 0
    assert not any(data_files(copy, table) for table in GRAM_TABLES)


def test_a_night_redoes_only_what_changed_and_remove_takes_it_out(spark, built, copy, tmp_path, dtgrams, ledger):
    before = {table: data_files(copy, table) for table in GRAM_TABLES}
    ids = set(stored(copy, "gram_counts").id)
    night = write_dump(tmp_path / "night.zst", comments([5], AUTHORS[:1], ["de"]))
    assert dtgrams("run", night, "--lake", copy, "--until=weight", spark=spark).status == 0
    stages = ledger(copy)
    # Select looks again at that author's ten comments. Count encodes the new document's trees and its characters.
    assert [stages[name].read for name in ("ingest", "select", "parse", "count", "weight")] == [1, 10, 1, 2, 1]
    [new_id] = set(stored(copy, "gram_counts").id) - ids
    # The German idf has changed, and with it all weights under it. The English one has not.
    for table, old_files in before.items():
        new_files = data_files(copy, table)
        assert old_files & new_files == {path for path in old_files if "train=de" not in path}
        added_files = [path for path in new_files - old_files if "train=de" not in path]
        added_ids = set()
        for path in added_files:
            added_ids.update(pq.read_table(path)["id"].to_pylist())
        assert added_ids == ({new_id} if added_files else set())
    assert_weights_equal_scikit_learns(copy)

    assert dtgrams("remove", night, "--lake", copy, spark=spark).status == 0
    assert set(stored(copy, "gram_counts").id) == ids
    assert not data_files(copy, "idf") and not data_files(copy, "tfidf")
    assert dtgrams("run", "--lake", copy, "--config", CONFIG, "--until=weight", spark=spark).status == 0
    assert contents(Lake(spark, str(copy)), GRAM_TABLES) == contents(Lake(spark, str(built / "lake")), GRAM_TABLES)
