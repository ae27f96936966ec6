"""No output replaces an input or another output, and a problem's name cannot pass for an answer."""

import json

import pytest

from support import AUTHORS, texts, write_folders, write_problems


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_folders(tmp_path / "known", texts("en", range(3), AUTHORS[:3]))
    write_folders(tmp_path / "unknown", texts("en", [3], AUTHORS[:1]))
    return ("attribute", "--known=known", "--unknown=unknown", "--method=delta")


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "outputs",
    [
        ["--out=known/writer_00/writer_00-en-0.txt"],
        ["--out=a.csv", "--explain=unknown/writer_00/../writer_00/writer_00-en-3.txt"],
        ["--out=linked.txt"],
        ["--out=a.csv", "--explain=./a.csv"],
    ],
)
def test_attribute_refuses_to_write_over_a_text_or_its_other_output(corpus, tmp_path, dtgrams, outputs):
    (tmp_path / "known/writer_01/writer_01-en-0.txt").rename(tmp_path / "linked.txt")
    (tmp_path / "known/writer_01/link.txt").symlink_to(tmp_path / "linked.txt")
    before = files_in(tmp_path)
    result = dtgrams(*corpus, *outputs)
    assert (result.status, files_in(tmp_path)) == (2, before)
    assert "would be lost" in result.err


@pytest.mark.parametrize("name", ["truth.txt", "EN0Y/known01.txt"])
def test_verify_refuses_to_write_over_a_problems_file(tmp_path, dtgrams, name):
    problems = write_problems(tmp_path / "problems", AUTHORS[:3])
    before = files_in(tmp_path)
    assert dtgrams("verify", problems, "--out", problems / name).status == 2
    assert files_in(tmp_path) == before


def test_answers_may_lie_beside_the_problems_and_be_written_again(tmp_path, dtgrams):
    problems = write_problems(tmp_path / "problems", AUTHORS)
    (problems / "answers.txt").write_text("earlier answers")
    result = dtgrams("verify", problems, "--method=impostors", "--out", problems / "answers.txt")
    assert result.status == 0, result.err
    assert len((problems / "answers.txt").read_text().splitlines()) == 12


@pytest.mark.parametrize("name", ["a 1.0\nb", "a\rb", "a\u2028b", " a", '{"id": "a"}'])
def test_a_problems_name_never_becomes_another_line_of_answers(tmp_path, dtgrams, name):
    rows = [
        {"id": name if author == AUTHORS[0] else author, "pair": [text.text for text in texts("en", [0, 1], [author])]}
        for author in AUTHORS
    ]
    (tmp_path / "pairs.jsonl").write_text("\n".join(map(json.dumps, rows)))
    command = ("verify", tmp_path / "pairs.jsonl", "--method=impostors", "--out")
    result = dtgrams(*command, tmp_path / "answers.txt")
    assert (result.status, (tmp_path / "answers.txt").exists()) == (1, False)
    assert ".jsonl" in result.err
    assert dtgrams(*command, tmp_path / "answers.jsonl").status == 0
    answers = map(json.loads, (tmp_path / "answers.jsonl").read_text().splitlines())
    assert [answer["id"] for answer in answers] == [row["id"] for row in rows]
