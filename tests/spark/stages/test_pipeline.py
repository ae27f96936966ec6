"""The whole pipeline on the small corpus: its results, its report, and what can be exported from its lake."""

import csv
import json
import re
from collections import defaultdict

import numpy as np
import pyarrow.parquet as pq
import pytest

from dtgrams import DtgramsError, Lake, read_reference, readable_counts
from dtgrams.corpus.files.conllu import read_conllu
from dtgrams.evaluation.subject import misleading_comparisons, subject_scores
from dtgrams.features.grams import DocumentGrams
from dtgrams.hashing import digest
from dtgrams.lake.files.folder import Folder
from dtgrams.lake.files.name_hashes import NameHasher
from dtgrams.lake.queries.pairs import document_of, with_parses
from dtgrams.lake.tables import BY_NAME
from dtgrams.methods.background.statistics import statistics_of
from dtgrams.methods.classifiers.adapted import AdaptedClassifier
from dtgrams.methods.classifiers.graphs import similarities
from dtgrams.spark import graph_similarity
from dtgrams.syntax.parsing import parse_documents
from lakes import CONFIG, USUAL_STAGES, files_with
from support import AUTHORS, texts, write_problems, write_table


@pytest.fixture(scope="module")
def lake(spark, built):
    return Lake(spark, str(built / "lake"))


@pytest.fixture(scope="module")
def documents(lake):
    rows = with_parses(lake.store, lake.read("documents").where("author != 'monoglot'").select("id", "author"))
    return [document_of(row) for row in rows.orderBy("id").toArrow().to_pylist()]


def csv_rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def written_by(author, documents):
    return [document for document in documents if document.author == author]


def in_language(language, documents):
    return [document for document in documents if document.language == language]


def four_word_runs(text):
    words = re.findall(r"\w+", text)
    return {tuple(words[start : start + 4]) for start in range(len(words))}


def test_stages_run_one_by_one_and_both_languages_can_give_the_idf(spark, copy, dtgrams):
    result = dtgrams("evaluate", "--lake", copy, "--set", "weight.idf=both", spark=spark)
    assert (result.status, result.err) == (
        1,
        "dtgrams: weight has work left under these settings: run `dtgrams weight` first\n",
    )
    assert dtgrams("weight", "--lake", copy, "--set", "weight.idf=both", spark=spark).status == 0
    assert {row.train for row in Lake(spark, str(copy)).read("tfidf").select("train").distinct().collect()} == {"both"}
    assert "8 fits (svm 8); 4 are done" in dtgrams("evaluate", "--lake", copy, spark=spark).err
    revealing = ("--names", "--set=report.examples=true")
    assert dtgrams("report", "--lake", copy, *revealing, spark=spark).out.count("transductive") == 2
    assert sorted(files_with(copy / "report", AUTHORS[0])) == ["confusion.csv", "distinctive.csv", "index.html"]
    assert files_with(copy / "report", "<mark>") == ["index.html"]
    assert dtgrams("report", "--lake", copy, spark=spark).status == 0
    assert files_with(copy / "report", AUTHORS[0]) == files_with(copy / "report", "<mark>") == []


def test_planted_authors_are_found_by_syntax_and_not_by_characters(built):
    rows = csv_rows(built / "lake/report/scores.csv")
    assert ", ".join(rows[0]) == (
        "pair, train, test, feature, model, params, f1_macro, ci_low, ci_high, accuracy, trials, subject_f1, "
        "against_subject"
    )
    assert {(row["pair"], row["train"], row["test"], row["trials"]) for row in rows} == {
        ("en-de", "en", "de", "2"),
        ("en-de", "de", "en", "2"),
    }
    for row in rows:
        assert float(row["ci_low"]) <= float(row["f1_macro"]) <= float(row["ci_high"])
        assert (float(row["f1_macro"]) > 0.65) == (row["feature"] != "char-3")


def test_scores_follow_from_predictions_of_documents_in_the_test_language(lake):
    predictions = (
        lake.read("predictions")
        .join(lake.read("documents").select("id", "domain"), "id", "inner")
        .toArrow()
        .to_pandas()
    )
    assert (predictions.domain == predictions.test).all()
    assert (predictions.domain != predictions.train).all()
    accuracy = (predictions.author == predictions.predicted).groupby(predictions.key).mean().to_dict()
    assert accuracy == pytest.approx({row.key: row.accuracy for row in lake.read("scores").collect()})


def test_the_report_compares_the_methods_with_the_subject_baseline_on_the_same_trials(built, lake, documents):
    by_id = {document.id: document for document in documents}
    tested = defaultdict(list)
    for row in lake.read("predictions").where("model = 'adapted'").collect():
        tested[row.draw, row.test].append(by_id[row.id])
    counts = wins = 0
    # The documents that a draw tests in one direction are the known ones in the other.
    for (draw, language), unknown in tested.items():
        known = tested[draw, "de" if language == "en" else "en"]
        scores = AdaptedClassifier().fit(known, [document.author for document in known]).scores(unknown)
        candidates = sorted({document.author for document in known})
        true_columns = np.array([candidates.index(document.author) for document in unknown])
        comparisons = misleading_comparisons(scores, subject_scores(known, unknown), true_columns)
        counts += comparisons.counts.sum()
        wins += comparisons.wins.sum()

    rows = csv_rows(built / "lake/report/subject.csv")
    assert {int(row["misleading"]) for row in rows} == {counts} and len(rows) > 1
    assert rows[0]["method"] == "adapted method"
    assert float(rows[0]["against_subject"]) == pytest.approx(wins / counts)
    assert float(rows[0]["subject_f1"]) < 0.4 < 0.5 < float(rows[0]["ci_low"])
    assert "Is it style or subject?" in (built / "lake/report/index.html").read_text()


def test_the_curves_test_every_document_of_every_author_as_the_adapted_method_would(built, lake, documents):
    rows = csv_rows(built / "lake/report/curves.csv")
    assert [(row["candidates"], row["known"], row["authors"], row["texts"]) for row in rows] == [
        ("6", known, "6", "48") for known in "124"
    ]
    english = in_language("en", documents)
    german = in_language("de", documents)
    for amount, row in zip((1, 2, 4), rows, strict=True):
        hits = []
        for train, test in ((english, german), (german, english)):
            known = [document for author in AUTHORS for document in written_by(author, train)[:amount]]
            predicted = AdaptedClassifier().fit(known, [document.author for document in known]).predict(test)
            hits += [name == document.author for name, document in zip(predicted, test, strict=True)]
        assert float(row["accuracy"]) == pytest.approx(np.mean(hits), abs=1e-6)


def test_the_report_is_self_contained_names_its_basis_and_no_user(built):
    page = (built / "lake/report/index.html").read_text()
    assert not re.search(r"<script|src=|url\((?!#)", page)
    files = {path.name for path in (built / "lake/report").iterdir()}
    assert set(re.findall('<a href="(.*?)"', page)) == files - {
        "index.html",
        "scores.csv",
        "summary.txt",
    }
    assert all(
        part in page
        for part in ("compact models", "<code>parses</code> 0", "min_documents", "Table 5", "Figure 6b", "Lead ")
    )
    assert len(set(re.findall(r"author-[0-9a-f]{12}", page))) >= 5
    assert not files_with(built / "lake/report", "writer_0")


def test_the_report_counts_a_text_and_a_draw_once_however_often_they_were_drawn(built, lake):
    [draws] = csv_rows(built / "lake/report/draws.csv")
    cells = csv_rows(built / "lake/report/confusion.csv")
    ids_by_draw = {0: set(), 1: set()}
    for row in lake.read("predictions").collect():
        ids_by_draw[row.draw].add(row.id)
    assert int(draws["made"]) == 2
    assert int(draws["distinct"]) == len({frozenset(ids) for ids in ids_by_draw.values()})
    assert int(draws["texts"]) == len(ids_by_draw[0] | ids_by_draw[1])
    assert ids_by_draw[0] & ids_by_draw[1], "some text must be in both draws for this test to tell anything"
    # An author's number of texts would tell how many draws they were in.
    assert cells[0].keys() == {"pair", "author", "predicted", "percent"}
    for author in {row["author"] for row in cells}:
        assert sum(int(row["percent"]) for row in cells if row["author"] == author) == pytest.approx(100, abs=3)


def test_the_report_quotes_nobody(built, documents):
    page_text = re.sub("<[^>]*>", "", (built / "lake/report/index.html").read_text())
    on_the_page = four_word_runs(page_text)
    for document in documents:
        assert not on_the_page & four_word_runs(document.text)


def test_an_unknown_table_gets_an_error_that_lists_the_tables(lake):
    with pytest.raises(DtgramsError, match=r"no table 'spare_parses'; it has authors, comments, .*tfidf"):
        lake.read("spare_parses")


def test_deltas_logs_hold_no_names_or_text(built):
    for needle in (AUTHORS[0], texts("en", [0])[0].text[:25]):
        files = files_with(built / "lake", needle)
        assert files
        assert not [name for name in files if "_delta_log" in name]


def test_a_second_run_does_no_work_and_status_says_so(spark, built, copy, dtgrams, lake_status):
    def table_versions():
        return [Lake(spark, str(copy)).store.version(table) for table in BY_NAME if table != "runs"]

    before = table_versions()
    command = ("run", built / "dumps", "--lake", copy, "--config", CONFIG)
    assert dtgrams(*command, "--dry-run", spark=spark).out.count("nothing to do") == len(USUAL_STAGES)
    result = dtgrams(*command, spark=spark)
    assert table_versions() == before
    assert "adapted method" in result.out
    status = lake_status(copy)
    assert {name: stage["status"] for name, stage in status["stages"].items()} == dict.fromkeys(USUAL_STAGES, "skipped")
    assert {stage["written"] for stage in status["stages"].values()} == {0}
    assert status["totals"]["ingest"] == {"read": 52, "written": 50, "dropped": {"too_short": 2}}
    assert status["totals"]["select"] == {"read": 50, "written": 49, "dropped": {"repeated_id": 1}}
    assert status["pairs"] == {"en-de": {"authors": 6, "documents": 48}}
    as_configured = {"pair": "en-de", "min_chars": 500, "join_short": False}
    assert as_configured | {"min_documents": 4, "authors": 6} in status["thresholds"]
    assert as_configured | {"min_documents": 5, "authors": 0} in status["thresholds"]


def test_readable_counts_computes_a_feature_that_is_not_stored(lake, documents):
    rows = readable_counts(lake, ["char-3"]).where(f"id = '{documents[0].id}'").select("gram", "count").collect()
    assert dict(rows) == DocumentGrams(documents[0]).named_counts("char-3")


def test_exports_have_pseudonyms_unless_names_are_asked_for(spark, built, tmp_path, dtgrams, documents):
    outputs = {"documents": "d.csv", "parses": "p.conllu", "counts": "c.parquet", "scores": "s.jsonl"}
    for what, name in outputs.items():
        assert dtgrams("export", what, "--lake", built / "lake", "--out", tmp_path / name, spark=spark).status == 0
    assert files_with(tmp_path, "author-") == sorted(outputs.values())
    assert not files_with(tmp_path, "writer_0")
    assert documents[0].trees.sentences()[0] in read_conllu((tmp_path / "p.conllu").read_text(), "").sentences()
    assert "the" in pq.read_table(tmp_path / "c.parquet")["gram"].to_pylist()
    dtgrams("export", "documents", "--lake", built / "lake", "--out", tmp_path / "d.jsonl", "--names", spark=spark)
    assert {json.loads(line)["author"] for line in (tmp_path / "d.jsonl").read_text().splitlines()} == {
        *AUTHORS,
        "monoglot",
    }


def test_a_pair_without_spare_authors_gets_the_shipped_statistics_and_its_own_can_be_exported(
    spark, built, lake, tmp_path, dtgrams
):
    assert {row.statistics for row in lake.read("scores").where("model = 'adapted'").collect()} == {"shipped"}
    out = tmp_path / "reference.json"
    assert "de (24 texts)" in dtgrams("export", "reference", "--lake", built / "lake", "--out", out, spark=spark).err
    assert not re.search("writer|teacher|Lehrerin", out.read_text())
    assert read_reference(out).variation.texts == 48
    exported = read_reference(out).languages["de"]
    assert exported == statistics_of(
        sorted(parse_documents(texts("de", range(4), length=600), "compact"), key=lambda document: document.id)
    )

    others = ["writer_07", "writer_08"]
    known, unknown = (write_table(tmp_path / f"{code}.jsonl", texts(code, range(4), others)) for code in ("en", "de"))
    result = dtgrams(
        "attribute", "--known", known, "--unknown", unknown, "--background", out, "--out", tmp_path / "a.csv"
    )
    assert "shipped" not in result.err
    assert json.loads(result.out)["closest_accuracy"] > 0.8


def test_exported_ids_and_orders_are_keyed_to_the_lake(spark, built, copy, tmp_path, dtgrams, documents):
    """A stored id is a plain hash of a name and a text, so whoever has one can test guesses of the name."""

    def exported(lake, *command):
        dtgrams(*command, "--lake", lake, "--out", tmp_path / "out.jsonl", spark=spark)
        content = (tmp_path / "out.jsonl").read_text()
        assert not [document.id for document in documents if document.id[:12] in content]
        return [json.loads(line) for line in content.splitlines()]

    assert documents[0].id == digest(documents[0].author, documents[0].language, documents[0].text)
    ids = {
        what: [row["id"] for row in exported(built / "lake", "export", what, "--feature=anc-1-upos")]
        for what in ("documents", "parses", "counts")
    }
    ids["compare"] = [row["text"] for row in exported(built / "lake", "compare", "en-de", "--feature-set=Wordless")]
    assert all(exported_ids == sorted(exported_ids) for exported_ids in ids.values())
    assert set() < set(ids["compare"]) < set(ids["counts"]) < set(ids["parses"]) == set(ids["documents"])
    stored = Lake(spark, str(copy)).read("scores").collect()
    scores = exported(copy, "export", "scores")
    assert all(row["authors"] == sorted(row["authors"]) for row in scores)
    assert sorted(sorted(row["author_f1"]) for row in scores) == sorted(sorted(row.author_f1) for row in stored)
    # The same rows, in a lake with another key.
    other = NameHasher(b"another lake's key", frozenset())
    Folder(str(copy)).update(key_fingerprint=other.key_fingerprint)
    (copy / "key").write_bytes(other.key)
    assert not {row["id"] for row in exported(copy, "export", "documents")} & set(ids["documents"])


def test_spark_compares_every_text_with_every_profile_as_one_machine_does(
    spark, built, tmp_path, dtgrams, documents, monkeypatch
):
    monkeypatch.setattr(graph_similarity, "BLOCK_WORDS", 1_000)
    out = tmp_path / "a.parquet"
    dtgrams(
        "compare", "de-en", "--lake", built / "lake", "--out", out, "--feature-set=Wordless", "--names", spark=spark
    )
    on_spark = pq.read_table(out).to_pandas().pivot(index="text", columns="profile", values="similarity")
    profiles = [written_by(author, in_language("de", documents)) for author in AUTHORS]
    np.testing.assert_allclose(on_spark, similarities(in_language("en", documents), profiles, "Wordless"))


def test_verification_gives_the_same_answers_on_spark(spark, tmp_path, dtgrams):
    problems = write_problems(tmp_path / "problems", AUTHORS[:3])
    command = ("verify", problems, "--method", "isg", "--models", "compact", "--out")
    dtgrams(*command, tmp_path / "here")
    dtgrams(*command, tmp_path / "there", "--spark", spark=spark)
    assert (tmp_path / "here").read_text() == (tmp_path / "there").read_text()
