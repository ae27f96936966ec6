import csv
import json
import random
import shutil
import string
from dataclasses import replace

import numpy as np
import pytest

import dtgrams as api
from dtgrams.document import Document
from dtgrams.evaluation.fits import Fit, fit_on_documents
from dtgrams.evaluation.trials import Entry, draw_trials
from dtgrams.methods.background.reference import BackgroundStatistics, shipped_statistics
from dtgrams.methods.background.selection import group_by_language
from dtgrams.methods.background.statistics import statistics_of
from dtgrams.methods.calibration.decision import DEFAULT_NAME_FROM, DEFAULT_PRIOR
from dtgrams.methods.catalog import METHOD_NAMES, method_named
from dtgrams.syntax.models import Models
from dtgrams.syntax.parsing import parse_documents
from support import AUTHORS, parsed, recipe, subtle_texts, texts, with_own_words, write_folders, write_table

KNOWN = texts("en", range(5), length=3_000)
OTHERS = [f"writer_{number:02}" for number in range(6, 11)]


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.fixture
def attribute(dtgrams, tmp_path, compact):
    def call(known, unknown, *options, models=compact):
        files = (
            *("--known", write_table(tmp_path / "known.jsonl", known)),
            *("--unknown", write_table(tmp_path / "unknown.jsonl", unknown, authors=False)),
            *("--out", tmp_path / "out.csv"),
        )
        result = dtgrams("attribute", *files, *models, *options)
        return result, None if result.status else rows_of(tmp_path / "out.csv")

    return call


@pytest.fixture
def other_models(tmp_path):
    """They parse as the compact ones do, but their files differ."""
    Models.named("compact").copy(["en", "de"], tmp_path / "models")
    for path in (tmp_path / "models").glob("*/pos/*.pt"):
        with path.open("ab") as file:
            file.write(b"\0")
    return "--models", tmp_path / "models"


def share_right(rows, column="author"):
    return np.mean([bool(row[column]) and row["id"].startswith(row[column]) for row in rows])


def test_in_one_language_no_parser_is_needed_and_order_is_nothing(attribute):
    unknown = texts("en", [7, 8], length=3_000)
    result, rows = attribute(KNOWN, unknown)
    columns = "id, author, closest, probability, caution, method, ranking, likelihood_ratio, likelihood_ratios"
    assert ", ".join(rows[0]) == columns
    assert ({row["method"] for row in rows}, share_right(rows, "closest")) == ({"blend"}, 1)
    assert share_right(rows) == np.mean([bool(row["author"]) for row in rows]) >= 0.5
    assert float(rows[0]["probability"]) < sum(json.loads(rows[0]["ranking"]).values()) < 1
    assert "parsing" not in result.err
    assert attribute(KNOWN[::-1], unknown[::-1])[1] == rows[::-1]


def test_nobody_is_named_for_another_kind_of_text_random_letters_or_a_few_words_unless_one_must_be(attribute):
    letters = Document("".join(random.Random(0).choices(string.ascii_lowercase + "     ", k=3_000)), id="letters")
    unknown = [*map(recipe, range(5)), letters, Document("The cat sees her.", id="words")]
    rows = attribute(KNOWN, unknown)[1]
    assert [row["author"] for row in rows] == [""] * 7
    assert all(row["closest"] in AUTHORS and float(row["probability"]) < 1 / len(AUTHORS) for row in rows)
    assert all("unlike the known texts" in row["caution"] for row in rows[:6])
    assert "short text" in rows[6]["caution"]
    closed = attribute(KNOWN, unknown, "--closed")[1]
    assert [row["author"] for row in closed] == [row["closest"] for row in rows]
    assert sum(json.loads(closed[0]["ranking"]).values()) == pytest.approx(1, abs=1e-3)


def test_strangers_of_the_same_kind_get_lower_probabilities_than_candidates(attribute):
    rows = attribute(KNOWN, texts("en", [7, 8], AUTHORS + OTHERS, 3_000))[1]
    own, strangers = ([float(row["probability"]) for row in side] for side in (rows[:12], rows[12:]))
    assert np.median(own) > np.quantile(strangers, 0.75)


def test_an_answer_is_the_same_alone_and_among_others_in_any_language(attribute):
    for first in (texts("en", [7])[0], texts("de", [7])[0], Document("Oh!", id="too short to tell")):
        crowd = [first, *texts("de", [8], AUTHORS[:3]), recipe(0)]
        assert attribute(texts("en", range(3)), crowd)[1][0] == attribute(texts("en", range(3)), [first])[1][0]


def test_short_texts_by_one_writer_are_answered_together_and_more_surely(attribute):
    unknown = texts("en", range(10, 22), length=200)
    alone = attribute(KNOWN, unknown)[1]
    grouped = attribute(KNOWN, [replace(each, group=f"{each.author}'s") for each in unknown])[1]
    assert [row["id"] for row in grouped] == [f"{author}'s" for author in AUTHORS]
    assert share_right(grouped, "closest") == 1
    alone_mean, grouped_mean = (np.mean([float(row["probability"]) for row in rows]) for rows in (alone, grouped))
    assert alone_mean < grouped_mean
    assert attribute(KNOWN, unknown[:12][::-1], "--together")[1] == [grouped[0] | {"id": "together"}]


def test_a_group_may_have_texts_in_two_languages(attribute):
    unknown = texts("en", [7], AUTHORS[1:2]) + texts("de", [7], AUTHORS[1:2])
    [row] = attribute(texts("en", range(5)), unknown, "--together")[1]
    assert (row["closest"], row["method"]) == (AUTHORS[1], "adapted, blend")


def test_across_languages_one_text_needs_no_background_and_no_choice_of_models(attribute, tmp_path, compact):
    options = ("--explain", tmp_path / "why.html")
    result, rows = attribute(texts("en", range(5)), texts("de", range(3)), *options, models=compact[2:])
    assert {row["method"] for row in rows} == {"adapted"}
    assert share_right(rows, "closest") > 0.7
    assert "shipped statistics of de and en" in result.err
    assert "speaks for writer_00" in (tmp_path / "why.html").read_text()


@pytest.mark.usefixtures("any_cohort_across_languages")
def test_across_languages_a_background_moves_the_shipped_statistics(attribute, tmp_path):
    background = write_table(tmp_path / "others.jsonl", texts("en", range(5), OTHERS) + texts("de", range(5), OTHERS))
    like, shipped = (
        attribute(texts("en", range(5)), texts("de", range(3)), "--closed", *options)[1]
        for options in (("--background", background), ())
    )
    assert share_right(like) > 0.7 and share_right(shipped) > 0.7
    assert [row["likelihood_ratio"] for row in like] != [row["likelihood_ratio"] for row in shipped]


def test_if_nobody_is_named_the_summary_says_how_often_the_closest_candidate_is_right(dtgrams, tmp_path, compact):
    known = write_table(tmp_path / "known.jsonl", texts("en", range(5)))
    unknown = write_table(tmp_path / "unknown.jsonl", texts("de", range(3)))
    options = ("--name-from=1", "--out", tmp_path / "out.csv", *compact)
    result = dtgrams("attribute", "--known", known, "--unknown", unknown, *options)
    rows = rows_of(tmp_path / "out.csv")
    assert not any(row["author"] for row in rows)
    assert f"of the 18 texts by candidates ({share_right(rows, 'closest'):.0%})" in result.err


def test_across_languages_nobody_is_named_for_another_kind_of_text(attribute):
    [row] = attribute(texts("de", range(5)), list(map(recipe, range(6))), "--together")[1]
    assert (row["author"], row["method"]) == ("", "adapted")
    assert float(row["probability"]) < 1 / len(AUTHORS)


def test_other_models_are_told_what_to_pass_before_anything_is_parsed(attribute, other_models, tmp_path):
    known, unknown = texts("en", range(3)), texts("de", [0])
    few = ("--background", write_table(tmp_path / "few.jsonl", texts("en", range(4), OTHERS) + texts("de", range(5))))
    result, _ = attribute(known, unknown, *few, models=other_models)
    assert (result.status, result.err.count("\n")) == (1, 1)
    assert "only 0 texts in 'de'" in result.err
    assert "--models compact" in result.err and "export reference" in result.err


def test_a_reference_file_serves_the_models_that_made_it_and_no_others(attribute, other_models, tmp_path):
    known, unknown = texts("en", range(3), AUTHORS[:2]), texts("de", [0], AUTHORS[:2])
    others = group_by_language(parsed("en")[10:] + parsed("de")[10:])
    content = BackgroundStatistics({language: statistics_of(own) for language, own in others.items()}).to_json()
    (tmp_path / "usual.any").write_bytes(content)
    result, rows = attribute(known, unknown, "--background", tmp_path / "usual.any")
    assert "shipped" not in result.err
    assert share_right(rows, "closest") == 1
    assert rows != attribute(known, unknown)[1]
    result, _ = attribute(known, unknown, "--background", tmp_path / "usual.any", models=other_models)
    assert "was made with other models" in result.err
    for broken, message in (
        (content[:5_000], "not a whole file"),
        (content.replace(b'"style":"', b'"style":"x'), "again"),
    ):
        (tmp_path / "usual.any").write_bytes(broken)
        assert message in attribute(known, unknown, "--background", tmp_path / "usual.any")[0].err


def test_an_unusable_text_gets_a_row_that_says_why_and_the_rest_are_answered(dtgrams, tmp_path, compact):
    folder = write_folders(tmp_path, [replace(each, author="unknown") for each in texts("en", [7], AUTHORS[:1], 3_000)])
    (folder / "unknown/empty.txt").write_text(" \n")
    (folder / "unknown/letter.docx").write_bytes(b"PK")
    (folder / "unknown/latin1.txt").write_bytes("Café au lait".encode("latin-1"))
    (folder / "unknown/polish.txt").write_text("Wczoraj wieczorem poszliśmy z przyjaciółmi do małej księgarni. " * 5)
    call = ("attribute", "--known", write_table(tmp_path / "known.jsonl", KNOWN), "--unknown", folder / "unknown")
    result = dtgrams(*call, "--out", tmp_path / "out.csv", "--explain", tmp_path / "why.html", *compact)
    rows = {row["id"]: row for row in rows_of(tmp_path / "out.csv")}
    assert rows.pop("writer_00-en-7.txt")["author"] == AUTHORS[0]
    causes = {"empty.txt": "empty", "letter.docx": "not a whole Word file", "latin1.txt": "UTF-8", "polish.txt": "'pl'"}
    assert rows.keys() == causes.keys()
    for name, row in rows.items():
        assert (row["author"], row["closest"], row["probability"]) == ("", "", "")
        assert row["caution"].startswith("not answered: ") and causes[name] in row["caution"]
    assert result.err.rindex("will not be answered") < result.err.index("learning")
    assert (tmp_path / "why.html").read_text().count("not answered") == 4

    (folder / "unknown/writer_00-en-7.txt").unlink()
    assert dtgrams(*call, "--out", tmp_path / "none.csv", *compact).status == 1
    assert not (tmp_path / "none.csv").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--out", "."), "is a folder"),
        (("--feature", "char-3"), "has features of its own"),
        (("--method", "svm", "--feature", "char-9"), "unknown feature"),
        (("--method", "isg", "--wordnet", "absent"), "absent"),
        (("--background", "absent"), "no such file"),
        (("--feature-set", "MorSyn"), "--feature-set is for --method isg"),
        (("--method", "delta", "--by", "instance"), "--by is for --method isg"),
        (("--method", "svm", "--words", "50"), "--words is for Delta"),
        (("--against", "writer_00"), "--explain"),
        (("--prior", "0"), "--prior must be"),
        (("--name-from", "nan"), "--name-from must be"),
        (("--closed", "--prior", "0.9"), "--closed means"),
    ],
)
def test_a_wrong_call_is_refused_before_any_work(attribute, options, message):
    result, _ = attribute(texts("en", range(3)), texts("de", [9]), *options)
    assert (bool(result.status), result.err.count("\n")) == (True, 1)
    assert message in result.err


@pytest.mark.parametrize(
    "options", [("--method", "isg"), ("--method", "isg", "--by", "instance"), ("--method", "paper"), ()]
)
def test_one_known_text_an_author_is_enough(attribute, options):
    known, unknown = (with_own_words(texts("en", numbers, AUTHORS[:3], 3_000)) for numbers in ([0], range(1, 7)))
    assert share_right(attribute(known, unknown, *options)[1], "closest") >= 12 / 18


@pytest.mark.parametrize("prior", [None, 0.05, 1])
def test_the_probabilities_follow_from_the_printed_ratios_and_the_prior(attribute, prior):
    options = ("--prior", prior) if prior else ()
    rows = attribute(texts("en", range(3), AUTHORS[:3]), texts("en", [4], AUTHORS[2:4]), *options)[1]
    prior = prior or DEFAULT_PRIOR
    for row in rows:
        ratios, ranking = json.loads(row["likelihood_ratios"]), json.loads(row["ranking"])
        assert list(ratios) == list(ranking)
        assert float(row["likelihood_ratio"]) == ratios[row["closest"]]
        weights = prior / 3 * np.array(list(ratios.values()))
        assert list(ranking.values()) == pytest.approx(weights / (weights.sum() + 1 - prior), abs=1e-3)


def test_the_threshold_decides_on_the_name_and_the_page_states_the_rule(attribute, tmp_path):
    known, unknown = texts("en", range(3), AUTHORS[:3], 3_000), texts("en", [4], AUTHORS[:1], 3_000)
    options = ("--prior", 0.0123, "--name-from", 0.0001, "--explain", tmp_path / "why.html")
    [named] = attribute(known, unknown, *options)[1]
    [unnamed] = attribute(known, unknown, "--prior", 0.0123, "--name-from", 1)[1]
    assert named["author"] == AUTHORS[0]
    assert unnamed == named | {"author": ""}
    page = (tmp_path / "why.html").read_text()
    assert "was 0.0123" in page and "at least 0.0001" in page and "likelihood ratio" in page


@pytest.mark.parametrize("method", ["auto", "delta"])
def test_a_background_serves_within_a_language_and_nobody_in_it_is_named(method, caplog):
    unknown = subtle_texts("en", [4], [AUTHORS[0], OTHERS[0]])
    call = {"known": subtle_texts("en", range(3), AUTHORS[:2]), "unknown": unknown}
    result = api.attribute(**call, method=method, background=subtle_texts("en", range(4), OTHERS))
    assert "--background" not in caplog.text
    assert "20 texts by other people" in result.note.text
    assert all(answer.ratios.keys() == set(AUTHORS[:2]) for answer in result.answers)
    assert result.rows() != api.attribute(**call, method=method).rows()


def test_a_background_that_cannot_be_used_is_never_ignored_in_silence(attribute, tmp_path):
    known, unknown = texts("en", range(3), AUTHORS[:2]), texts("en", [4], AUTHORS[:1])
    (tmp_path / "usual.json").write_bytes(shipped_statistics().to_json())
    for background in (write_table(tmp_path / "german.jsonl", texts("de", [0], OTHERS)), tmp_path / "usual.json"):
        result, rows = attribute(known, unknown, "--background", background)
        assert rows and "--background is not used" in result.err


def test_a_background_is_suggested_once_and_only_where_it_would_help(attribute):
    few, unknown = texts("en", range(2), AUTHORS[:2]), texts("en", [4], AUTHORS[:2])
    many = texts("en", range(2), AUTHORS + OTHERS)
    assert attribute(few, unknown, "--name-from", 1)[0].err.count("--background") == 1
    assert "--background" not in attribute(few, unknown, "--closed")[0].err
    assert "--background" not in attribute(many, unknown, "--name-from", 1)[0].err


def test_the_spelling_of_a_language_changes_no_answer():
    known, unknown = texts("en", range(3), AUTHORS[:3]), texts("en", [4], AUTHORS[:1])
    expected = api.attribute(known=known, unknown=unknown).rows()
    shouted = (replace(text, language="EN") if text.id.endswith("0") else text for text in known)
    assert api.attribute(known=shouted, unknown=replace(unknown[0], language="English")).rows() == expected


def test_known_texts_in_another_language_are_named_when_they_are_left_out(attribute):
    known = texts("en", range(3), AUTHORS[:2])
    result, rows = attribute(known + texts("de", [0], AUTHORS[:1]), texts("en", [4], AUTHORS[:1]))
    assert "known.jsonl, row 7" in result.err
    assert rows == attribute(known, texts("en", [4], AUTHORS[:1]))[1]


@pytest.mark.parametrize("name", sorted(set(METHOD_NAMES) - {"cnn"}))
def test_the_command_line_python_and_the_evaluate_stage_give_the_same_answers(attribute, name):
    if name in ("auto", "adapted", "paper"):
        first, second = parsed("en")[:15], parsed("de")[:15]
    else:
        # Across languages, a method that counts words gives every text to the same candidate.
        first, second = parsed("en")[:15:2], parsed("en")[1:15:2]
    documents = {document.id: document for document in first + second}
    entries = [Entry(text.id, text.author, "first" if text in first else "second") for text in documents.values()]
    trial = draw_trials(entries, draws=1, authors=3, documents=5)[0]
    known, unknown = ([documents[entry.id] for entry in sorted(side)] for side in (trial.train, trial.test))
    method = method_named(name, across_languages=True)
    printed = [row["closest"] for row in attribute(known, unknown, "--method", name)[1]]
    # Answers that were all alike would agree however they had been reached.
    assert len(set(printed)) > 1
    assert [
        each.closest for each in api.attribute(known=known, unknown=unknown, method=name, models="compact").answers
    ] == printed
    assert method.build().fit(known, [each.author for each in known]).predict(unknown).tolist() == printed
    # Doc2Vec's answers depend on the seed, which the stage draws for each trial.
    if name != "doc2vec":
        fit = Fit("", "", method.feature or method.name, method.name, json.dumps(method.params), trial)
        [score] = fit_on_documents([fit], documents, 0)
        assert [predicted for _, _, predicted in sorted(score["predictions"])] == printed


def test_long_texts_get_the_same_answer_from_the_estimator_as_from_the_command(attribute):
    known, unknown = texts("en", range(2), AUTHORS[:3], 13_000), texts("en", [5], AUTHORS[:3], 19_000)
    model = api.Calibrated(api.BlendClassifier()).fit(known, [each.author for each in known])
    printed = [float(row["probability"]) for row in attribute(known, unknown)[1]]
    assert model.predict_open_proba(unknown).max(axis=1) == pytest.approx(printed, abs=1e-4)


def test_twins_get_even_odds_and_no_name(attribute):
    own = texts("en", range(3), AUTHORS[:1])
    twins = [replace(each, author=name, text=f"{each.text} {name}") for name in ("xxx", "zzz") for each in own]
    [row] = attribute(twins, texts("en", [4], AUTHORS[:1]))[1]
    assert row["author"] == "" and "no candidate stands out" in row["caution"]
    assert np.ptp(list(json.loads(row["ranking"]).values())) < 0.02


def test_users_text_stays_text_in_the_table_and_the_page(attribute, tmp_path):
    known = [replace(each, author=f"=1+{each.author}<script>") for each in texts("en", range(3), AUTHORS[:2])]
    unknown = [
        replace(each, group="@id", text=each.text + "<img src=x>") for each in texts("en", [4], AUTHORS[:1], 200)
    ]
    [row] = attribute(known, unknown, "--explain", tmp_path / "why.html", "--closed")[1]
    assert (row["id"], row["author"], row["closest"]) == ("'@id", *["'=1+writer_00<script>"] * 2)
    page = (tmp_path / "why.html").read_text()
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert "<img" not in page


def test_a_single_candidate_is_refused_by_file_name(attribute):
    result, _ = attribute(texts("en", range(3), AUTHORS[:1]), texts("en", [4]))
    assert result.status == 1
    assert "known.jsonl: there is only one candidate" in result.err


def write_pan(problem, unknown):
    write_folders(problem, [*KNOWN, *(replace(each, author="unknown") for each in unknown)])
    info = {"unknown-folder": "unknown", "candidate-authors": [{"author-name": name} for name in AUTHORS]}
    truth = [{"unknown-text": f"{each.id}.txt", "true-author": each.author} for each in unknown]
    (problem / "problem-info.json").write_text(json.dumps(info))
    (problem / "ground-truth.json").write_text(json.dumps({"ground_truth": truth}))
    return problem


def test_pan18s_and_c10s_layouts_are_closed_sets_and_are_measured(dtgrams, tmp_path):
    unknown = [*texts("en", [7], length=3_000), replace(recipe(0), author=AUTHORS[-1], id="x")]
    problem = write_pan(tmp_path / "pan/problem00001", unknown)
    write_folders(tmp_path / "c10/C10train", KNOWN)
    write_folders(tmp_path / "c10/C10test", unknown)
    for arguments in ([tmp_path / "pan"], [tmp_path / "c10"], ["--known", problem, "--unknown", problem / "unknown"]):
        result = dtgrams("attribute", *arguments, "--out", tmp_path / "out.csv")
        *named, odd = [row["author"] for row in rows_of(tmp_path / "out.csv")]
        assert named == AUTHORS and odd in AUTHORS
        # A folder of unknown texts that is named by itself comes without its truth.
        assert result.out == "" if "--known" in arguments else json.loads(result.out)["accuracy"] >= 0.85
    shutil.copytree(problem / "unknown", tmp_path / "mine")
    for arguments in ([tmp_path / "c10", "--no-closed"], ["--known", problem, "--unknown", tmp_path / "mine"]):
        dtgrams("attribute", *arguments, "--out", tmp_path / "out.csv")
        assert rows_of(tmp_path / "out.csv")[-1]["author"] == ""


def test_a_users_text_keeps_its_language_beside_the_known_texts_of_a_pan_problem(tmp_path, compact):
    problem = write_pan(tmp_path / "problem", texts("en", [7], AUTHORS[:1]))
    [answer] = api.attribute(known=problem, unknown=texts("de", [0], AUTHORS[:1]), cache=str(compact[-1])).answers
    assert (answer.text.language, answer.method) == ("de", "adapted")


def test_pan19s_layout_is_an_open_set_and_nobody_is_left_out_of_macro_f1(dtgrams, tmp_path):
    unknown = [
        *texts("en", [7], AUTHORS[::3], 3_000),
        replace(recipe(0), author="<UNK>"),
        replace(recipe(1), author=AUTHORS[0]),
    ]
    problem = write_pan(tmp_path / "problem", unknown)
    measures = json.loads(dtgrams("attribute", problem, "--out", tmp_path / "out.csv").out)
    # The first author has one of two texts found, and the second their only one.
    assert (measures["f1_macro"], measures["accuracy"], measures["strangers_named"]) == (
        round((2 / 3 + 1) / 2, 4),
        0.75,
        0,
    )
    (problem / "ground-truth.json").rename(problem / "fandom-info.json")
    assert dtgrams("attribute", problem, "--out", tmp_path / "out.csv").out == ""
    assert [row["author"] for row in rows_of(tmp_path / "out.csv")] == ["", "", *AUTHORS[::3]]


def test_only_pan19s_own_texts_are_named_from_one_half(tmp_path):
    problem = str(write_pan(tmp_path / "problem", [replace(recipe(0), author="<UNK>")]))
    assert "at least 0.5." in api.attribute(problem, method="delta").note.text
    assert "at least 0.9." in api.attribute(problem, method="delta", name_from=0.9).note.text
    others = api.attribute(known=problem, unknown=recipe(1), method="delta")
    assert f"at least {DEFAULT_NAME_FROM}." in others.note.text


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_works_and_groups_are_read_from_any_table(tmp_path, suffix):
    import pandas as pd

    table, path = (
        pd.DataFrame({"text": ["a", "b"], "work": [" Emma ", None], "group": [None, "7"]}),
        tmp_path / f"t.{suffix}",
    )
    writers = {
        "csv": table.to_csv,
        "jsonl": lambda to: table.to_json(to, orient="records", lines=True),
        "parquet": table.to_parquet,
    }
    writers[suffix](path)
    assert [(each.work, each.group) for each in api.read_corpus(path)] == [("Emma", None), (None, "7")]


def test_parsing_uses_one_thread_unless_told_otherwise_and_leaves_pytorch_as_it_was(monkeypatch):
    import torch

    from dtgrams.syntax.stanza_parser import StanzaParser

    seen, parse, before = [], StanzaParser._parse_batch, torch.get_num_threads()
    monkeypatch.setattr(
        StanzaParser, "_parse_batch", lambda *given: seen.append(torch.get_num_threads()) or parse(*given)
    )
    torch.set_num_threads(3)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    parse_documents(texts("en", [0], AUTHORS[:1]), "compact")
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    parse_documents(texts("en", [0], AUTHORS[:1]), "compact")
    torch.set_num_threads(before)
    assert seen == [1, 3]
