"""`--encoder` and `--with-subject` in the adapted method, `attribute`, `verify` and `crossval`."""

import gzip
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import dtgrams as api
from dtgrams.encoder import DEFAULT_ENCODER, network
from dtgrams.encoder.states import CONTENT_WORDS, FUNCTION_WORDS, EncoderStates
from dtgrams.errors import InputError, LanguageError, SettingsError
from dtgrams.methods.background.encoder_space import pool_space
from dtgrams.methods.background.encoder_statistics import encoder_statistics_of, standardised, without_single_texts
from dtgrams.methods.background.reference import BackgroundStatistics, shipped_encoder_statistics, shipped_statistics
from dtgrams.methods.calibration.model import built_in_calibrations
from support import AUTHORS, encoded, parsed, texts, tiny_encoder, write_table

KNOWN = texts("en", range(5), AUTHORS[:3])
UNKNOWN = texts("de", range(2), AUTHORS[:3])
BACKGROUND = texts("en", range(7), AUTHORS[3:]) + texts("de", range(7), AUTHORS[3:])
# Pairs of an English and a German sentence, which differ between the three writers only in their content words.
SUBJECTS = {
    "angler": ("The fish swims in the {} river.", "Der Fisch schwimmt in dem {} Fluss."),
    "banker": ("The money stays in the {} bank.", "Das Geld bleibt in der {} Bank."),
    "doctor": ("The patient dies in the {} hospital.", "Der Patient stirbt in dem {} Krankenhaus."),
}


@pytest.fixture(scope="module")
def cache(compact):
    return str(compact[-1])


def scores(known, unknown, **params):
    return api.AdaptedClassifier(**params).fit(known, [text.author for text in known]).scores(unknown)


def with_other_content(document):
    """Change the states of the content words alone."""
    states = document.states
    means = np.frombuffer(states.vector, "<f2").reshape(len(states.tokens), -1).copy()
    means[1::2] = means[1::2, ::-1]
    return replace(document, states=EncoderStates.of(states.encoder, np.array(states.tokens), means))


def test_the_encoder_alone_recognises_writers_in_another_language():
    space = pool_space(FUNCTION_WORDS, ["de", "en"], encoder_statistics_of(encoded("en") + encoded("de")), None)
    centroids = space.rows(encoded("en")).reshape(len(AUTHORS), 5, -1).mean(axis=1)
    predicted = (space.rows(encoded("de")) @ centroids.T).argmax(axis=1)
    assert np.mean(predicted == np.repeat(range(len(AUTHORS)), 5)) > 0.5


def test_content_words_count_only_with_the_subject():
    known, unknown = encoded("en"), encoded("de")
    changed = list(map(with_other_content, unknown))
    assert scores(known, unknown, encoder=True) != pytest.approx(scores(known, unknown))
    assert scores(known, unknown, encoder=True) == pytest.approx(scores(known, changed, encoder=True))
    assert scores(known, unknown, with_subject=True) != pytest.approx(scores(known, changed, with_subject=True))
    assert scores(known, unknown) == pytest.approx(scores(parsed("en"), parsed("de")))


def test_the_subject_is_recognised_without_any_shared_word():
    def write(side, language, adjectives):
        return [
            api.Document(" ".join(sentences[side].format(word) for word in adjectives), language, author)
            for author, sentences in SUBJECTS.items()
        ]

    known, unknown = write(0, "en", ("old", "big", "new")), write(1, "de", ("kleinen", "guten"))
    result = api.attribute(known=known, unknown=unknown, with_subject=True, closed=True)
    assert [answer.closest for answer in result.answers] == list(SUBJECTS)


def test_a_background_moves_the_shipped_means_as_far_as_its_authors_warrant():
    own = encoder_statistics_of(encoded("en") + encoded("de"))
    shipped = shipped_encoder_statistics()
    own_mean, shipped_mean = (np.array(each.pools[CONTENT_WORDS].means["de"]) for each in (own, shipped))
    assert pool_space(CONTENT_WORDS, ["de", "en"], own, shipped).means["de"] == pytest.approx(
        0.6 * own_mean + 0.4 * shipped_mean
    )


def test_a_language_without_shipped_means_takes_them_from_the_background():
    def as_italian(documents):
        return [replace(text, language="it") for text in documents]

    known, unknown = encoded("en")[:10], as_italian(encoded("de")[:10])
    background = encoded("en")[10:] + as_italian(encoded("de")[10:])
    assert (
        np.mean(scores(known, unknown, background=background, encoder=True).argmax(axis=1) == [0] * 5 + [1] * 5) > 0.7
    )


def test_published_statistics_keep_one_direction_for_twenty_texts():
    own = encoder_statistics_of(encoded("en") + encoded("de"))
    deviations, _ = standardised(own.pools[FUNCTION_WORDS].covariance_matrix())
    published = without_single_texts(own).pools[FUNCTION_WORDS].covariance_matrix()
    variances = np.linalg.eigvalsh(published / np.outer(deviations, deviations))
    assert own.residuals == 54
    assert np.sum(variances > 1.01 * variances[0]) == 2


def test_texts_without_states_or_with_another_encoder_s_are_refused(tmp_path):
    other = api.Encoder(tiny_encoder(tmp_path)).transform(parsed("en") + parsed("de"))
    for known, unknown, background, message in (
        (parsed("en"), encoded("de"), None, "put dtgrams.Encoder"),
        (encoded("en"), parsed("de"), None, "put dtgrams.Encoder"),
        (encoded("en"), other[30:], None, "another encoder"),
        (encoded("en")[:10], encoded("de"), other, "another encoder"),
        (encoded("en")[:10], encoded("de"), parsed("en") + parsed("de"), "those of the background too"),
    ):
        with pytest.raises(InputError, match=message):
            scores(known, unknown, background=background, encoder=True)


@pytest.mark.parametrize(
    ("option", "method", "calibration"),
    [
        ("--encoder", "adapted+encoder", "across+encoder"),
        ("--with-subject", "adapted+encoder+subject", "across+encoder+subject"),
    ],
)
def test_attribute_says_what_was_used_and_has_a_calibration_for_it(
    dtgrams, tmp_path, compact, monkeypatch, option, method, calibration
):
    for name in [name for name in built_in_calibrations() if name.startswith("across") and name != calibration]:
        monkeypatch.delitem(built_in_calibrations(), name)
    result = dtgrams(
        "attribute",
        *("--known", write_table(tmp_path / "known.jsonl", KNOWN)),
        *("--unknown", write_table(tmp_path / "unknown.jsonl", UNKNOWN + texts("en", [9], AUTHORS[:1]))),
        *("--out", tmp_path / "out.csv", "--explain", tmp_path / "why.html", *compact, option),
    )
    answers = pd.read_csv(tmp_path / "out.csv")
    assert answers.method.tolist() == [method] * len(UNKNOWN) + ["blend"]
    assert np.mean(answers.closest == answers.id.str[:9]) > 0.8
    page = (tmp_path / "why.html").read_text()
    assert DEFAULT_ENCODER in page and "the patterns that weigh most" in page
    for output in (result.err, page):
        assert ("as well as their style" in output) == (option == "--with-subject")


def test_an_option_that_has_no_effect_is_refused_or_warned_of(caplog):
    with pytest.raises(SettingsError, match="--encoder is for the adapted method"):
        api.attribute(known=KNOWN, unknown=UNKNOWN, method="delta", encoder=True)
    with pytest.raises(SettingsError, match="--with-subject is for --method combined"):
        api.verify(known=KNOWN[:5], unknown=UNKNOWN, background=BACKGROUND, method="lambdag", with_subject=True)
    for corpus, methods, message in (
        (KNOWN, None, "for texts in two languages"),
        (KNOWN + UNKNOWN, "delta", "for the adapted method"),
        (KNOWN + UNKNOWN, "adapted+encoder", "choose the method adapted"),
    ):
        with pytest.raises(SettingsError, match=message):
            api.crossval(corpus, methods=methods, encoder=True)

    english = texts("en", [9], AUTHORS[:1])
    [answer] = api.attribute(known=KNOWN, unknown=english, with_subject=True).answers
    verification = api.verify(known=KNOWN[:5], unknown=english, background=BACKGROUND, with_subject=True)
    assert answer.method == "blend" and "subject" not in verification.note.text
    assert caplog.text.count("--encoder and --with-subject are not used") == 2


def test_another_encoder_needs_a_background_of_texts_or_its_own_statistics(tmp_path, cache):
    folder = tiny_encoder(tmp_path / "tiny")
    options = {"known": KNOWN, "unknown": UNKNOWN, "encoder": folder, "cache": cache}
    with pytest.raises(InputError, match=r"shipped only for the default encoder.* Give --background"):
        api.attribute(**options)
    others = api.Encoder(folder, cache).transform(api.Parser(cache=cache).transform(BACKGROUND))
    statistics = BackgroundStatistics(shipped_statistics().languages, encoder=encoder_statistics_of(others))
    (tmp_path / "reference.json").write_bytes(statistics.to_json())
    for background in (BACKGROUND, str(tmp_path / "reference.json")):
        result = api.attribute(**options, background=background)
        assert {answer.method for answer in result.answers} == {"adapted+encoder"}
        assert "the encoder tiny gave" in result.note.text

    content = json.loads(statistics.to_json())
    content["encoder"]["pools"][CONTENT_WORDS]["means"]["de"].pop()
    (tmp_path / "reference.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match="not a whole file"):
        api.read_reference(tmp_path / "reference.json")

    encode = api.Encoder(folder).transform
    with pytest.raises(LanguageError, match="with this encoder needs statistics"):
        scores(encode(parsed("en")), encode(parsed("de")), encoder=True)
    lenient = api.AdaptedClassifier(encoder=True, strict=False).fit(encode(parsed("en")), np.repeat(AUTHORS, 5))
    assert lenient.source(encode(parsed("de")[:1])[0]) == "training"


def test_a_saved_model_keeps_the_known_texts_states_and_no_others(tmp_path, cache, monkeypatch):
    model = str(tmp_path / "writers.model")
    direct = api.attribute(known=KNOWN, unknown=UNKNOWN, with_subject=True, cache=cache, save=model)
    assert len(json.loads(gzip.decompress((tmp_path / "writers.model").read_bytes()).splitlines()[1])["states"]) == 15
    api.attribute(known=KNOWN, with_subject=True, cache=cache, save=model)

    seen = []
    encode = network.Network.encode
    monkeypatch.setattr(
        network.Network, "encode", lambda self, text, parse: seen.append(text) or encode(self, text, parse)
    )
    assert api.attribute(model=model, unknown=UNKNOWN).rows() == direct.rows()
    assert len(seen) == len(UNKNOWN)


def test_a_saved_model_never_chooses_another_encoder_by_itself(tmp_path, cache):
    model, folder = str(tmp_path / "writers.model"), tiny_encoder(tmp_path / "tiny")
    direct = api.attribute(known=KNOWN, unknown=UNKNOWN, background=BACKGROUND, encoder=folder, cache=cache, save=model)
    with pytest.raises(SettingsError, match="give that encoder again"):
        api.attribute(model=model, unknown=UNKNOWN)
    with pytest.raises(SettingsError, match="--with-subject cannot go with this --model"):
        api.attribute(model=model, unknown=UNKNOWN, encoder=folder, with_subject=True)
    assert api.attribute(model=model, unknown=UNKNOWN, encoder=folder).rows() == direct.rows()


@pytest.mark.usefixtures("any_cohort_across_languages")
def test_verify_uses_the_encoder_and_says_when_it_used_the_subject(dtgrams, tmp_path, compact):
    files = (
        *("--known", write_table(tmp_path / "known.jsonl", KNOWN[:5])),
        *("--unknown", write_table(tmp_path / "unknown.jsonl", UNKNOWN, authors=False)),
        *("--background", write_table(tmp_path / "others.jsonl", BACKGROUND)),
        *("--out", tmp_path / "out.jsonl", "--explain", tmp_path / "why.html"),
    )
    all_values = set()
    for options in ((), ("--encoder",), ("--with-subject",)):
        result = dtgrams("verify", *files, *compact, *options)
        answers = pd.read_json(tmp_path / "out.jsonl", lines=True)
        assert answers.value[:2].mean() > answers.value[2:].mean()
        all_values.add(tuple(answers.value))
        page = (tmp_path / "why.html").read_text()
        said = ("with_subject" in answers, "subject was used" in result.err, "subject was used" in page)
        assert said == ("--with-subject" in options,) * 3
    assert len(all_values) == 3
    (tmp_path / "truth.txt").write_text("".join(f"{id} {'NY'[index < 2]}\n" for index, id in enumerate(answers.id)))
    assert api.score(str(tmp_path / "out.jsonl"), str(tmp_path / "truth.txt"))["auc"] > 0.5


def test_crossval_shows_what_each_option_adds(cache):
    corpus = texts("en", range(5), AUTHORS[:4]) + texts("de", range(5), AUTHORS[:4])
    study = api.crossval(corpus, with_subject=True, open=True, folds=2, cache=cache)
    assert study.scores.method.tolist()[:3] == ["adapted+encoder+subject", "adapted+encoder", "adapted"]
    assert study.scores.f1_macro[:3].min() > 0.7
    assert set(study.open_set.method) == {"adapted+encoder+subject"}
    assert "subject as well as style" in study.note.text and any("--with-subject" in line for line in study.remarks)
