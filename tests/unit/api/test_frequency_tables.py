"""Tables of word frequencies as the input of `explore`, `crossval` and `attribute`."""

import csv
import gzip
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dtgrams as api
from dtgrams.corpus.frequency_corpora import has_frequency_table, read_as_frequencies
from dtgrams.errors import InputError, SettingsError
from support import AUTHORS, texts

NAMES = dict(zip(AUTHORS, ("Ann", "Bo", "Cy", "Di", "Ed", "Flo"), strict=True))
ALL_WORDS = 10_000


def named_texts(numbers):
    return [
        replace(text, author=NAMES[text.author], id=f"{NAMES[text.author]}_Book{text.id[-1]}")
        for text in texts("en", numbers, length=3_000)
    ]


KNOWN = named_texts(range(3))
UNKNOWN = named_texts([3])
TABLE = api.frequencies(KNOWN, words=ALL_WORDS)
COUNTS = (TABLE.T / TABLE.mask(TABLE == 0).min(axis=1)).T.round().astype(int)


def as_stylo(table):
    """Words in rows, percentages, spaces between the cells, and no corner."""
    return (100 * table.T).to_csv(sep=" ", index_label=False, quoting=csv.QUOTE_NONNUMERIC)


LAYOUTS = {
    "table_with_frequencies.txt": as_stylo(TABLE),
    "windows.txt": "\ufeff" + as_stylo(TABLE).replace("\n", " \r\n") + "\r\n",
    "older_stylo.txt": (100 * TABLE.T).to_csv(sep="\t"),
    "texts_in_rows.txt": as_stylo(TABLE.T / 100),
    "frequencies.csv": TABLE.to_csv(),
    "numbered_rows.csv": TABLE.reset_index().to_csv(),
    "european.csv": TABLE.to_csv(sep=";", decimal=","),
    "per_thousand.tsv": (1_000 * TABLE.T).to_csv(sep="\t", index_label="word"),
    "spreadsheet.csv": "Frequencies,\n,\n" + TABLE.to_csv().replace(",", ", ").replace("\n", ",\n"),
    "names_last.csv": TABLE.assign(text=TABLE.index).to_csv(index=False),
    "totals.tsv": pd.concat([COUNTS, COUNTS.sum().to_frame("Total").T])
    .assign(Sum=lambda rows: rows.sum(axis=1))
    .to_csv(sep="\t"),
    "counts_under_text.csv": COUNTS.to_csv(),
    "margins.csv": COUNTS.assign(All=COUNTS.sum(axis=1))
    .T.assign(Mean=COUNTS.mean())
    .fillna(0)
    .to_csv(index_label="word"),
    "years.csv": COUNTS.assign(year=1850).to_csv(),
    "labels.csv": (100 * TABLE).assign(chapter=range(len(TABLE)), label=[0, 1] * 9).to_csv(),
    "excel.tsv": TABLE.map("{:.8%}".format).to_csv(sep="\t").replace(".", ","),
    "counts.csv": COUNTS.to_csv(index_label="doc_id"),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_gives_the_same_frequencies(tmp_path, name):
    (tmp_path / f"{name}.gz").write_bytes(gzip.compress(LAYOUTS[name].encode()))
    read = api.frequencies(tmp_path / f"{name}.gz", words=ALL_WORDS)
    pd.testing.assert_frame_equal(read, TABLE, check_like=True)
    with pytest.raises(InputError, match="a table of numbers"):
        api.read_corpus(tmp_path / f"{name}.gz")


def test_counts_are_divided_by_the_lengths_if_the_table_has_them():
    with_lengths = COUNTS.iloc[:, :20].assign(Total=COUNTS.sum(axis=1))
    pd.testing.assert_frame_equal(api.frequencies(with_lengths), TABLE.iloc[:, :20])


def test_authors_and_works_may_be_the_only_labels(tmp_path):
    table = pd.concat([TABLE, 0.999 * TABLE]).rename(columns={TABLE.columns[-1]: "body"})
    table.insert(0, "author", ["Ann"] * 30 + ["Bo"] * 6)
    table.assign(work=[1, 2] * 18).to_csv(tmp_path / "a.csv", index=False)
    study = api.crossval(tmp_path / "a.csv", words=1_000)
    assert set(study.predictions.work) == {"1", "2"} and f"only {TABLE.shape[1]} words" in study.remarks[0]


def test_words_that_look_like_something_else_stay_words(tmp_path):
    words = ["text", "body", "author", "id", "null", "nan", "1", "-a", '"']
    table = TABLE.iloc[:, : len(words)].set_axis(words, axis="columns")
    api.explore(table, resamples=0).save(tmp_path)
    pd.testing.assert_frame_equal(api.frequencies(tmp_path / "frequencies.csv"), table, rtol=1e-5)


def test_texts_with_numbers_beside_them_stay_texts(tmp_path):
    scores = pd.DataFrame(np.random.default_rng(0).random((len(KNOWN), 20))).add_prefix("score ")
    scores.insert(0, "text", [text.text for text in KNOWN])
    scores.to_csv(tmp_path / "a.csv", index=False)
    assert len(api.read_corpus(scores)) == len(api.read_corpus(tmp_path / "a.csv")) == len(KNOWN)
    with pytest.raises(InputError, match="no 'text' column"):
        api.explore(scores.rename(columns={"text": "content"}))
    messages = scores.iloc[:, 1:4].assign(text=[f"See you at {hour}!" for hour in range(len(KNOWN))])
    assert api.read_corpus(messages)[0].text == "See you at 0!"
    contents = "".join(f"Chapter {number}\n" for number in range(1, 40))
    (tmp_path / "a.txt").write_text(f"Contents\n{contents}\n{KNOWN[0].text}")
    assert api.read_corpus(tmp_path / "a.txt")[0].text.endswith(KNOWN[0].text)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (TABLE.mask(TABLE.iloc[-1, 0] == TABLE).to_csv(na_rep="NA"), "row 'Flo_Book2' has 'NA' in column"),
        ((TABLE - TABLE.mean()).to_csv(index_label=""), "z-scores and distances will not do"),
        (as_stylo(TABLE)[:-60], "cells under 19 columns"),
        (TABLE.assign(printed=1850).to_csv(), "'printed' has whole numbers"),
        (TABLE.melt(ignore_index=False, var_name="word").to_csv(), "pivot it"),
        ((TABLE * 1e6).to_csv(index_label="id"), "add up to 1,000,000"),
        (as_stylo(TABLE.iloc[:, [0, 1, 2, 0]]), "has the word '.*' 2 times"),
        (TABLE.rename(index=lambda name: name[:-1].lower().replace("_", "")).to_csv(index_label=""), "not clear"),
        (TABLE.mul([0] + [1] * 17, axis="rows").to_csv(), "all frequencies of Ann_Book0 are 0"),
    ],
    ids=range(9),
)
def test_a_faulty_table_is_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "table.txt").write_text(content)
    with pytest.raises(InputError, match=cause):
        api.frequencies(tmp_path / "table.txt")


@pytest.mark.parametrize("options", [{}, {"distance": "burrows", "culling": 50}, {"delete_pronouns": True}], ids=str)
def test_the_pictures_of_a_table_are_those_of_its_texts(options):
    of_texts = api.explore(KNOWN, unknown=UNKNOWN[:1], words=30, **options)
    # The table has only the most frequent words, and the unknown text is counted to match it.
    of_table = api.explore(TABLE.iloc[:, :110], unknown=UNKNOWN[:1], words=30, **options)
    for name in ("distances", "pca", "dendrogram"):
        pd.testing.assert_frame_equal(of_table.tables[name], of_texts.tables[name])
    assert "zeta" not in of_table.tables and not of_table.remarks


labels = st.sampled_from(["", "text", "word", "A_b", "B_c", "the", "of", "Total", "year", "1", '"'])
cells = st.sampled_from(["0", "1", "2", "0.5", "0.25", "30", "0.5", "1", "", "-1", "x"])
grids = st.integers(1, 5).flatmap(
    lambda width: st.tuples(st.tuples(*[labels] * width), st.lists(st.tuples(labels, *[cells] * (width - 1))))
)


@settings(max_examples=300)
@given(grids)
def test_any_grid_is_read_or_refused_with_a_message(tmp_path_factory, grid):
    header, rows = grid
    path = tmp_path_factory.getbasetemp() / "grid.csv"
    path.write_text("".join(",".join(row) + "\n" for row in [header, *rows]))
    for corpus in (path, pd.DataFrame(rows, columns=header)):
        if has_frequency_table(corpus):
            with suppress(InputError):
                for text in read_as_frequencies(corpus, [], "en")[0]:
                    assert 0 < text.frequencies.shares.sum() <= 1.05


def test_a_table_of_many_texts_is_drawn_in_runs():
    rows = np.random.default_rng(0).dirichlet(np.ones(20), 240) / 2
    table = pd.DataFrame(rows, [f"{'AB'[number % 2]}_{number}" for number in range(240)], TABLE.columns[:20])
    drawn = api.explore(table, resamples=0).frequencies
    assert len(drawn) == 120
    np.testing.assert_allclose(drawn.loc["A (en) 1", table.columns], table.loc[["A_0", "A_2"]].mean())


def burrows_ranking(known, unknown_row, words):
    """Rank the authors by Burrows's Delta as the textbook has it."""
    frequent = known.mean().nlargest(words).index
    profiles = known.groupby(known.index.str.split("_").str[0]).mean()
    return list(((profiles - unknown_row).abs() / known.std())[frequent].mean(axis=1).sort_values().index)


def test_attribution_ranks_as_the_textbook_does_and_names_nobody_unless_closed():
    everything = api.frequencies(KNOWN + UNKNOWN, words=ALL_WORDS)
    unknown = everything.iloc[len(KNOWN) :]
    result = api.attribute(known=TABLE, unknown=unknown, method="burrows", words=40)
    for answer in result.answers:
        assert [name for name, _ in answer.ranking] == burrows_ranking(TABLE, unknown.loc[answer.text.id], 40)
        assert answer.author is None and answer.likelihood_ratio == 1 and "no probabilities" in answer.caution

    from_texts = api.attribute(known=KNOWN, unknown=UNKNOWN, method="delta", words=40, sample=0).table.closest
    for known, questioned in ((TABLE, UNKNOWN), (KNOWN, unknown), (COUNTS.iloc[:, :60].rename_axis(""), UNKNOWN)):
        closed = api.attribute(known=known, unknown=questioned, closed=True, words=40)
        assert list(closed.table.author) == list(from_texts)


def test_unknown_texts_may_be_named_within_the_table(dtgrams, tmp_path):
    path = tmp_path / "table.txt"
    path.write_text(as_stylo(TABLE.rename(index={"Ed_Book0": "Anon_First", "Ed_Book1": "Anon_Second"})))
    dtgrams("attribute", "--known", path, "--unknown", "anon", "--together", "--out", tmp_path / "answers.csv")
    assert pd.read_csv(tmp_path / "answers.csv")[["id", "closest"]].to_numpy().tolist() == [["together", "Ed"]]
    dtgrams("explore", path, "--unknown", "Anon_First", "--out", tmp_path / "pictures")
    assert pd.read_csv(tmp_path / "pictures/pca.csv").query("group.isna()").text.tolist() == ["Anon_First"]


def test_what_cannot_be_compared_with_a_table_is_not_answered():
    [copy] = api.attribute(known=TABLE, unknown=KNOWN[:1]).answers
    assert copy.caution == "not answered: it has the same frequencies as the known Ann_Book0"
    with pytest.raises(InputError, match="is it in another language"):
        api.attribute(known=TABLE, unknown=texts("de", [0]))
    with pytest.raises(InputError, match="single words to be compared with texts"):
        api.attribute(known=api.frequencies(KNOWN, feature="words-2"), unknown=UNKNOWN)
    with pytest.raises(InputError, match="the same frequencies, but different authors"):
        api.crossval(pd.concat([TABLE, TABLE.iloc[:1].rename(index={"Ann_Book0": "Bo_Copy"})]))
    with pytest.raises(InputError, match="no text has an author"):
        api.crossval(TABLE.rename(index=lambda name: name.replace("_", " ")))


def test_cross_validation_keeps_the_samples_of_a_work_together(dtgrams, tmp_path):
    api.explore(KNOWN, sample=200, resamples=0).save(tmp_path / "pictures")
    samples = pd.read_csv(tmp_path / "pictures/frequencies.csv", index_col=0)
    (tmp_path / "stylo.txt").write_text(as_stylo(samples.rename(index=lambda name: name.replace("#", "_"))))
    for path in (tmp_path / "pictures/frequencies.csv", tmp_path / "stylo.txt"):
        assert dtgrams("crossval", path, "--out", tmp_path / "scores", "--vocabulary-sizes", "10,50").status == 0
        predictions = pd.read_csv(tmp_path / "scores/predictions.csv")
        assert len(samples) > predictions.work.nunique() == len(KNOWN)
        assert predictions.groupby("work").fold.nunique().max() == 1
        assert (predictions.author == predictions.predicted).mean() > 0.8
        assert "table of the frequencies" in (tmp_path / "scores/index.html").read_text()


def test_a_stop_list_removes_a_tables_columns():
    stop_list = list(TABLE.columns[:40])
    hidden = api.crossval(TABLE, stop_list=stop_list).predictions
    pd.testing.assert_frame_equal(hidden, api.crossval(TABLE.drop(columns=stop_list)).predictions)
    assert not hidden.equals(api.crossval(TABLE).predictions)


def test_columns_of_labels_take_the_place_of_the_names():
    labelled = TABLE.reset_index(drop=True).assign(author=[text.author for text in KNOWN], topic=["x", "y", "z"] * 6)
    labelled.insert(0, "id", [f"t{number}" for number in range(len(KNOWN))])
    predictions = api.crossval(labelled, methods="delta", by="topic").predictions
    assert set(predictions.author) == set(NAMES.values()) and predictions.fold.nunique() == 3


@pytest.mark.parametrize(
    "call",
    [
        lambda: api.attribute(known=TABLE, unknown=UNKNOWN, method="blend"),
        lambda: api.attribute(known=TABLE, unknown=UNKNOWN, explain=True),
        lambda: api.attribute(known=TABLE, unknown=UNKNOWN, mask_content=True),
        lambda: api.crossval(TABLE, methods="delta:char-3"),
        lambda: api.crossval(TABLE, open=True),
        lambda: api.crossval(TABLE, mask_content=True),
        lambda: api.explore(TABLE, sample=100),
        lambda: api.explore(TABLE, zeta=["Ann"]),
    ],
)
def test_options_that_need_the_texts_are_refused(call):
    with pytest.raises(SettingsError, match="table of frequencies"):
        call()
