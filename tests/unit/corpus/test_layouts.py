"""Folder layouts, names and repeated texts: every file is read or reported, and every person counts once."""

import json
import unicodedata
from dataclasses import replace

import pytest

import dtgrams as api
from dtgrams.corpus.files.sources import find_sources
from dtgrams.corpus.reddit.comments import CommentReader, Filters
from dtgrams.corpus.reddit.row_counts import RowCounts
from dtgrams.corpus.synthetic.dump import json_lines
from dtgrams.corpus.text.names import author_name
from dtgrams.errors import InputError
from support import AUTHORS, comments, texts, word_file, write_dump, write_files, write_folders, write_table

KNOWN = texts("en", range(3), AUTHORS[:3], 1_500)
UNKNOWN = texts("en", [7], AUTHORS[:1], 1_500)


def read(root, names, **options):
    """Write files with these names, and return the author and work of each text that is read."""
    write_files(root, {name: f"The text of {name}." for name in names})
    return [(document.author, document.work) for document in api.read_corpus(root, **options)]


def is_warned_about(caplog, *names):
    """Return whether a single logged message has all these names."""
    return any(all(name in message for name in names) for message in caplog.messages)


def test_a_files_name_may_give_its_author_and_work(tmp_path):
    names = ["Ann_First_Tale.txt", "ann_Second.txt", "Bo_1.txt"]
    assert read(tmp_path, names, authors=True) == [("Ann", "First_Tale"), ("Bo", "1"), ("Ann", "Second")]


@pytest.mark.parametrize("names", [["letter_1.txt", "essay_2.txt"], ["Page_1.txt", "Page_2.txt"], ["a_b.txt", "c.txt"]])
def test_other_names_with_an_underscore_give_no_author(tmp_path, names):
    assert read(tmp_path, names) == [(None, None)] * 2


def test_a_table_beside_the_texts_and_a_name_like_a_dumps_change_nothing(tmp_path):
    assert read(tmp_path / "flat", ["ann_tale.txt", "bo_comments.txt", "metadata.csv"], authors=True) == [
        ("ann", "tale"),
        ("bo", "comments"),
    ]
    assert read(tmp_path / "nested", ["ann/my_comments.txt"], authors=True) == [("ann", None)]


def test_every_file_of_a_corpus_is_read_or_named(tmp_path, caplog):
    left_out = [
        "Ann/README.md",
        "Ann/LICENSE",
        "Ann/cover.jpg",
        "Ann/1.txt.bak",
        "Ann/draft",
        "my_notes.txt",
        "list.csv",
    ]
    (tmp_path / "Cy").mkdir()
    assert read(tmp_path, ["Ann/1.txt", "Bo_Tale.txt", *left_out], authors=True) == [("Ann", None), ("Bo", "Tale")]
    assert all(name in caplog.text for name in [*left_out, "Cy/"])


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["Ann/1.txt", "Bo/letter"], "Bo/letter: no suffix.*Bo has no text"),
        (["Ann/1.txt", "Bo/texts.xlsx"], "Bo/texts.xlsx: a workbook.*Bo has no text"),
        (["Ann/1.txt", "Ann/2.epub"], "Ann/2.epub: the file is a .epub document"),
        (["Ann_Tale.txt", "Bo.txt"], "Bo.txt: no author"),
    ],
)
def test_no_candidate_and_no_known_text_drops_out(tmp_path, names, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, names, authors=True)


def test_verify_does_not_pool_the_authors_of_one_folder(tmp_path, dtgrams):
    write_files(tmp_path, {"known/Ann_Tale.txt": "One.", "known/Bo_Tale.txt": "Two.", "unknown.txt": "Three."})
    files = ("--known", tmp_path / "known", "--unknown", tmp_path / "unknown.txt", "--out", tmp_path / "out.txt")
    assert "several authors" in dtgrams("verify", *files).err


def test_the_pipeline_reads_or_names_every_file(tmp_path, caplog):
    rows = json_lines(comments([0]))
    left_out = ["RC_2023-04.zst_blocks", "r_tea_comments.txt", "a.xlsx", "ann/README.txt"]
    write_files(tmp_path, dict.fromkeys(["RC_2020-06", *left_out], rows) | {"ann/1.docx": word_file([KNOWN[0].text])})
    folder, dump = find_sources([str(tmp_path)])
    assert dump.path.endswith("RC_2020-06")
    [comment] = CommentReader().read(folder, RowCounts())
    assert (comment.author, comment.text) == ("ann", KNOWN[0].text)
    assert all(name in caplog.text for name in left_out)


@pytest.mark.parametrize(("name", "cause"), [("a.xlsx", "a workbook"), ("a.docx", "one text, and has no author")])
def test_the_pipeline_refuses_a_file_without_rows_before_spark_starts(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        find_sources([str(write_files(tmp_path, {name: b"PK"}) / name)])


def test_a_name_is_the_same_in_every_form():
    forms = ["Zoë", " Zoë\u00a0", "u/Zoë", "/U/Zoë/", "https://www.reddit.com/user/Zoë", "Zoe\u0308", "\ufeffZoë\u200b"]
    assert {author_name(form) for form in forms} == {"Zoë"}
    assert {author_name(blank) for blank in ["", " ", "\u200b", "u/", None]} == {None}
    assert author_name("Hu/Li") == "Hu/Li"


def test_names_that_differ_in_form_are_one_candidate(tmp_path):
    forms = ["Zoë", " u/zoë", unicodedata.normalize("NFD", "ZOË")]
    known = [replace(document, author=name) for document, name in zip(KNOWN, forms, strict=False)] + KNOWN[3:]
    unknown = [replace(UNKNOWN[0], author="/u/zoë")]
    for given in (known, write_table(tmp_path / "known.jsonl", known)):
        result = api.attribute(known=given, unknown=unknown, closed=True)
        assert sorted(name for name, _ in result.answers[0].ranking) == ["ZOË", *AUTHORS[1:3]]
        assert [measures["accuracy"] for measures in result.measures.values()] == [1]


def test_deleted_accounts_and_takedowns_are_nobodys_texts(tmp_path, caplog):
    rows = [("ann", "Mine."), ("u/[deleted]", "Whose?"), ("ann", "[ Removed by Reddit ]"), ("u/AutoModerator", "Hi.")]
    path = write_dump(tmp_path / "a.jsonl", [{"author": author, "body": body} for author, body in rows])
    assert [document.text for document in api.read_corpus(path, authors=True)] == ["Mine.", "Hi."]
    assert is_warned_about(caplog, "a.jsonl, row 2")
    lenient = Filters(min_chars=1, min_words=1, min_distinct_words=1, min_language_probability=0)
    counts = RowCounts()
    assert len(list(CommentReader(lenient).read(find_sources([str(path)])[0], counts))) == 1
    assert counts.dropped == {"deleted": 2, "bot": 1}


def test_a_text_under_two_names_speaks_for_neither(tmp_path, caplog):
    without = api.attribute(known=write_folders(tmp_path / "clean", KNOWN[1:]), unknown=UNKNOWN).answers[0].ranking
    copies = {f"{AUTHORS[1]}/copy.txt": KNOWN[0].text.replace(".", "!"), f"{AUTHORS[2]}/z.txt": KNOWN[-1].text}
    known = write_files(write_folders(tmp_path / "known", KNOWN), copies)
    assert api.attribute(known=known, unknown=UNKNOWN).answers[0].ranking == without
    assert is_warned_about(caplog, f"{KNOWN[0].id}.txt", f"{AUTHORS[1]}/copy.txt")
    assert is_warned_about(caplog, f"{KNOWN[-1].id}.txt", f"{AUTHORS[2]}/z.txt")
    with pytest.raises(InputError, match="same text under different names, and twin has no other"):
        api.attribute(known=[*KNOWN, replace(KNOWN[0], author="twin")], unknown=UNKNOWN)


def test_a_known_text_among_the_unknown_is_not_answered(tmp_path, dtgrams):
    known = write_folders(tmp_path / "known", KNOWN)
    unknown = write_files(tmp_path / "unknown", {"new.txt": UNKNOWN[0].text, "old.txt": KNOWN[0].text})
    new, old = api.attribute(known=known, unknown=unknown).answers
    assert (new.closest, old.closest) == (AUTHORS[0], None)
    assert old.caution.endswith(f"the same text as the known {known}/{AUTHORS[0]}/{KNOWN[0].id}.txt")
    files = ("--known", known / AUTHORS[0], "--unknown", unknown / "old.txt", "--background", known)
    result = dtgrams("verify", *files, "--method=impostors", "--out", tmp_path / "out.txt")
    assert result.status == 1 and "old.txt: it is the same text as the known" in result.err


def test_pans_attribution_answers_are_written_and_scored(tmp_path, dtgrams):
    truth = {"u0.txt": AUTHORS[0], "u1.txt": AUTHORS[1], "u2.txt": "<UNK>"}
    unknown = [*(document.text for document in texts("en", [7], AUTHORS[:2], 1_500)), "Too short to tell."]
    for name in ("problem1", "problem2"):
        files = {f"unknown/{file}": text for file, text in zip(truth, unknown, strict=True)}
        files["problem-info.json"] = json.dumps(
            {"unknown-folder": "unknown", "candidate-authors": [{"author-name": author} for author in AUTHORS[:3]]}
        )
        listed = [{"unknown-text": file, "true-author": author} for file, author in truth.items()]
        files["ground-truth.json"] = json.dumps({"ground_truth": listed})
        write_files(write_folders(tmp_path / "pan" / name, KNOWN), files)
    measures = json.loads(dtgrams("attribute", tmp_path / "pan", "--out", tmp_path / "out").out)
    answers = json.loads((tmp_path / "out/answers-problem1.json").read_text())
    assert [answer["unknown-text"] for answer in answers] == list(truth)
    assert answers[2]["predicted-author"] == "<UNK>"

    # One candidate has precision 1/2 and recall 1, and the other is never named.
    guesses = [{"unknown-text": file, "predicted-author": AUTHORS[0]} for file in ("u0.txt", "u2.txt")]
    (tmp_path / "out/answers-problem2.json").write_text(json.dumps(guesses))
    scores = json.loads(dtgrams("score", tmp_path / "out", "--truth", tmp_path / "pan").out)
    assert [problem["f1_macro"] for problem in scores["problems"].values()] == [
        measures["problem1"]["f1_macro"],
        0.3333,
    ]
    assert scores["f1_macro"] == pytest.approx((measures["problem1"]["f1_macro"] + 1 / 3) / 2, abs=1e-3)
    score_one = (
        "score",
        tmp_path / "out/answers-problem2.json",
        "--truth",
        tmp_path / "pan/problem2/ground-truth.json",
    )
    assert json.loads(dtgrams(*score_one).out) == scores["problems"]["problem2"]


def test_pan20s_pairs_are_answered_in_its_format(tmp_path, dtgrams):
    first, second = (texts("en", [number], length=1_500) for number in (0, 1))
    pairs = {}
    for index, document in enumerate(first):
        pairs[f"{index}-same"] = (document, second[index])
        pairs[f"{index}-different"] = (document, second[index - 1])
    rows = [
        {"id": name, "fandoms": ["a", "b"], "pair": [left.text, right.text]} for name, (left, right) in pairs.items()
    ]
    truth = [{"id": name, "same": left.author == right.author} for name, (left, right) in pairs.items()]
    blank = {"id": "blank", "pair": ["Words.", ""]}
    write_files(tmp_path / "pan", {"pairs.jsonl": json_lines([*rows, blank]), "truth.jsonl": json_lines(truth)})
    background = write_table(tmp_path / "b.jsonl", texts("en", range(3), [f"other_{n}" for n in range(10)], 1_500))
    options = ("--method=impostors", "--background", background, "--out", tmp_path / "out")
    measures = json.loads(dtgrams("verify", tmp_path / "pan", *options).out)
    answers = [json.loads(line) for line in (tmp_path / "out/answers.jsonl").read_text().splitlines()]
    assert [answer["id"] for answer in answers] == [*pairs, "blank"]
    assert answers[-1]["value"] == 0.5
    assert measures["auc"] > 0.8
    assert json.loads(dtgrams("score", tmp_path / "out", "--truth", tmp_path / "pan/truth.jsonl").out) == measures


def test_pan20s_measures_count_a_missing_answer_as_dont_know(tmp_path, dtgrams):
    truth = json_lines({"id": name, "same": name in "abc", "authors": ["1", "2"]} for name in "abcdef")
    answers = json_lines(
        {"id": name, "value": value} for name, value in zip("abdef", [1, 0.2, 0.5, 0.7, 0], strict=True)
    )
    write_files(tmp_path, {"truth.jsonl": truth, "answers.jsonl": answers})
    measures = json.loads(dtgrams("score", tmp_path / "answers.jsonl", "--truth", tmp_path / "truth.jsonl").out)
    expected = {"auc": 5.5 / 9, "c@1": (2 + 2 * 2 / 6) / 6, "f1": 0.5, "f0.5u": 1.25 / 3, "f0.5u_2020": 2.5 / 4.75}
    expected["overall_2020"] = sum(expected[name] for name in ("auc", "c@1", "f1", "f0.5u_2020")) / 4
    assert {name: measures[name] for name in expected} == pytest.approx(expected)
