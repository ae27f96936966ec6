"""Only what the evaluation needs is parsed."""

from collections import Counter
from itertools import product

from dtgrams import Lake, load_settings
from dtgrams.engine.run import Run
from dtgrams.evaluation.trials import Entry, draw_trials
from dtgrams.lake.queries import samples
from dtgrams.stages import translate
from lakes import CONFIG, contents
from support import AUTHORS


def test_a_sample_has_every_authors_first_documents_or_only_those_of_the_drawn_authors(spark):
    # An id starts with the document's number, so an author's first 30 documents are those with ids below "30".
    entries = [
        Entry(f"{number:02}{domain}{author}", f"a{author}", domain)
        for author, domain, number in product(range(60), ("en", "de"), range(35))
    ]
    documents = spark.createDataFrame(entries).selectExpr("*", "domain AS language", "array('en-de') AS pairs")

    def sampled(*settings):
        rows = samples.sampled(documents, load_settings(None, ["evaluate.draws=2", *settings]))
        return [Entry(*row) for row in rows.select(*Entry._fields).collect()]

    assert sorted(sampled("parse.all=true")) == sorted(sampled("evaluate.documents=40")) == sorted(entries)
    usual = sampled()
    without_curves = sampled("evaluate.candidates=")
    assert sorted(usual) == sorted(entry for entry in entries if entry.id < "30")
    trials = draw_trials(usual, draws=2, authors=10, documents=10)
    assert trials == draw_trials(without_curves, draws=2, authors=10, documents=10)
    drawn = {entry.author for trial in trials for entry in (*trial.train, *trial.background)}
    assert {entry.author for entry in without_curves} == drawn
    assert len(drawn) < 60


def test_documents_beyond_the_sample_wait_until_they_are_asked_for(
    spark, built, copy, tmp_path, dtgrams, ledger, monkeypatch
):
    monkeypatch.setattr(samples, "BACKGROUND_DOCUMENTS", 3)
    settings = ["--set=evaluate.documents=2", "--set=evaluate.known=1,3", "--set=evaluate.candidates=2,3"]
    assert dtgrams("run", "--lake", copy, *settings, "--until=evaluate", spark=spark).status == 0
    lake = Lake(spark, str(copy))
    assert Counter(row.author for row in lake.read("parses").collect()) == dict.fromkeys(AUTHORS, 6) | {"monoglot": 1}
    # Six authors make two blocks of three.
    curves = lake.read("curves").collect()
    authors_by_block = Counter(block for block, _ in {(row.key, row.author) for row in curves})
    assert sorted(authors_by_block.values()) == [3, 3]
    # Each author has a row for two directions, two numbers of candidates and two numbers of known documents.
    assert len(curves) == 6 * 2 * 2 * 2
    assert {row.documents for row in curves} == {3}
    result = dtgrams("export", "parses", "--lake", copy, "--out", tmp_path / "parses.jsonl", spark=spark)
    assert "12 documents are not parsed" in result.err
    to_english = load_settings(None, ["translate.directions=de-en", "evaluate.documents=2", "evaluate.known=3"])
    translated = {row.id for row in translate.wanted(Run(lake.store, to_english)).collect()}
    german_samples = lake.read("samples").where("domain = 'de'").collect()
    assert translated == {document_id for row in german_samples for document_id in row.ids}
    assert len(translated) == 6 * 3

    dtgrams("run", "--lake", copy, "--config", CONFIG, "--set=parse.all=true", "--until=evaluate", spark=spark)
    assert ledger(copy)["parse"].read == 0
    assert contents(lake) == contents(Lake(spark, str(built / "lake")))
