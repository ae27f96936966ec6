import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import special

from dtgrams.corpus.synthetic import json_lines
from dtgrams.methods.calibration import fit_sharpness
from support import AUTHORS, texts, write_folders


@pytest.fixture
def attribute(dtgrams, tmp_path, compact):
    def call(known, unknown, *options):
        for name, documents in (("known", known), ("unknown", unknown)):
            rows = (
                {"id": each.id, "author": each.author if name == "known" else None, "text": each.text}
                for each in documents
            )
            (tmp_path / f"{name}.jsonl").write_bytes(json_lines(rows))
        files = (
            "--known",
            tmp_path / "known.jsonl",
            "--unknown",
            tmp_path / "unknown.jsonl",
            "--out",
            tmp_path / "out.csv",
        )
        result = dtgrams("attribute", *files, *compact, *options)
        return result, None if result.status else list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))

    return call


def share_right(rows):
    return np.mean([row["id"].startswith(row["author"]) for row in rows])


def test_in_one_language_no_parser_is_needed_and_order_is_nothing(attribute):
    known, unknown = texts("en", range(3), length=4_000), texts("en", [4], length=4_000)
    result, rows = attribute(known, unknown)
    assert list(rows[0])[:3] == ["id", "author", "probability"]
    assert ({row["method"] for row in rows}, share_right(rows)) == ({"blend"}, 1)
    assert sum(json.loads(rows[0]["ranking"]).values()) == pytest.approx(1, abs=1e-3)
    assert "parsed" not in result.err
    assert attribute(known[::-1], unknown[::-1])[1] == rows[::-1]


def test_across_languages_the_adapted_method_says_when_it_is_transductive(attribute, tmp_path):
    result, rows = attribute(texts("en", range(3)), texts("de", range(4)), "--explain", tmp_path / "why.html")
    assert {(row["method"], row["transductive"]) for row in rows} == {("adapted", "true")}
    assert share_right(rows) > 0.8
    assert "transductive" in result.err
    assert "speaks for writer_00" in (tmp_path / "why.html").read_text()


@pytest.mark.parametrize(
    "options", [("--method", "isg"), ("--method", "isg", "--by", "instance"), ("--method", "paper"), ()]
)
def test_one_known_text_an_author_is_enough(attribute, options):
    known = texts("en", [0])
    assert share_right(attribute(known, [replace(each, text=each.text[:500]) for each in known], *options)[1]) == 1


def test_thin_evidence_is_called_thin(attribute):
    twins = [replace(each, author=name) for name in ("ann", "bob") for each in texts("en", range(3), AUTHORS[:1])]
    [row] = attribute(twins, texts("en", [4], AUTHORS[:1], length=100))[1]
    assert (row["caution"], float(row["probability"])) == ("short text; no candidate stands out", 0.5)


def test_users_text_stays_text_in_the_table_and_the_page(attribute, tmp_path):
    known = [replace(each, author=f"=1+{each.author}<script>") for each in texts("en", range(3), AUTHORS[:2])]
    unknown = [replace(each, id="@id", text=each.text + "<img src=x>") for each in texts("en", [4], AUTHORS[:1], 200)]
    [row] = attribute(known, unknown, "--explain", tmp_path / "why.html")[1]
    assert (row["id"], row["author"]) == ("'@id", "'=1+writer_00<script>")
    page = (tmp_path / "why.html").read_text()
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert "<img" not in page


def test_a_single_candidate_is_refused_by_file_name(attribute):
    result, _ = attribute(texts("en", range(3), AUTHORS[:1]), texts("en", [4]))
    assert result.status == 1
    assert "known.jsonl: there is only one candidate" in result.err


def test_pan18s_and_c10s_layouts_are_read_and_measured(dtgrams, tmp_path):
    problem = write_folders(tmp_path / "pan/problem00001", texts("en", range(3)))
    unknown = texts("en", [0])
    write_folders(problem, [replace(each, author="unknown") for each in unknown])
    info = {"unknown-folder": "unknown", "candidate-authors": [{"author-name": name} for name in AUTHORS]}
    truth = [{"unknown-text": f"{each.id}.txt", "true-author": each.author} for each in unknown]
    (problem / "problem-info.json").write_text(json.dumps(info))
    (problem / "ground-truth.json").write_text(json.dumps({"ground_truth": truth}))
    write_folders(tmp_path / "c10/C10train", texts("en", range(3)))
    write_folders(tmp_path / "c10/C10test", unknown)
    for arguments in ([tmp_path / "pan"], [tmp_path / "c10"], ["--known", problem, "--unknown", problem / "unknown"]):
        result = dtgrams("attribute", *arguments, "--out", tmp_path / "out.csv")
        assert [row["author"] for row in csv.DictReader((tmp_path / "out.csv").read_text().splitlines())] == AUTHORS
        # A folder of unknown texts that is named by itself comes without its truth.
        assert result.out == "" if "--known" in arguments else json.loads(result.out)["accuracy"] == 1


def test_calibration_recovers_a_planted_sharpness():
    chance = np.random.default_rng(0)
    scores = chance.normal(size=(4_000, 5))
    labels = np.array([chance.choice(5, p=row) for row in special.softmax(2.5 * scores, axis=1)])
    assert fit_sharpness(scores, labels) == pytest.approx(2.5, rel=0.06)
