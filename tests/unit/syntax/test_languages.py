"""Languages and models other than the compact ones. Compact models under other names stand in for them."""

import json
import logging
import shutil
from unittest.mock import Mock

import pytest

from dtgrams.corpus.reddit.comments import Comment, CommentReader, Filters
from dtgrams.corpus.tables.row_type import Row
from dtgrams.language_codes import language_code
from dtgrams.syntax import stanza_parser
from dtgrams.syntax.models import Models
from dtgrams.syntax.parsing import parse_documents
from dtgrams.syntax.scripts import serbian_to_latin
from dtgrams.syntax.stanza_parser import LanguageParser, StanzaParser
from dtgrams.syntax.tuned import tags
from dtgrams.trees import MAX_PARSED_SENTENCE_WORDS
from support import other_weights, texts

COMPACT = Models.named("compact")
SERBIAN = (
    "Јуче сам после посла отишао до реке, где је увек лепо време. Деца су се играла на обали, а један човек је "
    "продавао кестење. Пре две године овде није било ничега, а сада цело место изгледа другачије. Мислим да ћемо "
    "следеће недеље поново доћи, јер нам је свима било пријатно и нико није хтео да иде кући."
)
SIMPLIFIED = (
    "昨天下班以后我去了河边，那里的天气总是很好。孩子们在岸上玩，还有一个人在卖栗子。两年以前这里什么都没有，"
    "现在整个地方看起来完全不一样了。我觉得我们下个星期还会再来，因为大家都很开心，谁也不想回家。"
)
TRADITIONAL = (
    "昨天下班以後我去了河邊，那裡的天氣總是很好。孩子們在岸上玩，還有一個人在賣栗子。兩年以前這裡什麼都沒有，"
    "現在整個地方看起來完全不一樣了。我覺得我們下個星期還會再來，因為大家都很開心，誰也不想回家。"
)
# Texts in languages that a language detector could take for a close relative.
WITH_RELATIVES = [
    (
        "hr",
        "Jučer sam poslije posla otišao do rijeke, gdje je uvijek lijepo vrijeme. Djeca su se igrala na obali, a jedan "
        "je čovjek prodavao kestene. Prije dvije godine ovdje nije bilo ničega, a sada cijelo mjesto izgleda drukčije. "
        "Mislim da ćemo sljedećeg tjedna ponovno doći, jer nam je svima bilo ugodno i nitko nije htio ići kući.",
    ),
    ("sr", SERBIAN),
    ("sr", serbian_to_latin(SERBIAN)),
    (
        "id",
        "Kemarin sepulang kerja saya pergi ke sungai, karena cuaca di sana selalu bagus. Anak-anak bermain di tepi "
        "sungai, dan seorang bapak berjualan kacang. Dua tahun yang lalu belum ada apa-apa di sini, tetapi sekarang "
        "seluruh tempat ini terlihat berbeda. Saya kira minggu depan kami bisa datang lagi, karena semuanya senang.",
    ),
    ("zh", SIMPLIFIED),
    ("zh", TRADITIONAL),
]


def models_as(folder, **sources):
    """Copy compact models to `folder` under other codes, as in `vi="en"`. Return the models and their listing."""
    compact = json.loads((COMPACT.folder / "resources.json").read_text())
    listing = {}
    for code, source in sources.items():
        shutil.copytree(COMPACT.folder / source, folder / code)
        listing[code] = compact[source]
    (folder / "resources.json").write_text(json.dumps(listing))
    return Models.named(str(folder)), listing


def choose_model(entry, processor, model):
    """Make `model` the default for a processor, in a language's entry of a listing."""
    entry["packages"]["default"][processor] = model
    entry["default_processors"][processor] = model


def dtgrams_warnings(caplog):
    return [
        message for logger, level, message in caplog.record_tuples if (logger, level) == ("dtgrams", logging.WARNING)
    ]


@pytest.mark.parametrize(("language", "text"), WITH_RELATIVES, ids=range(len(WITH_RELATIVES)))
def test_a_language_with_close_relatives_is_kept_under_its_own_name(language, text):
    [kept] = CommentReader(Filters(min_chars=100)).filter_rows([Row(author="someone", body=" ".join([text] * 2))])
    assert isinstance(kept, Comment), kept
    assert kept.language == language


def test_every_name_for_bokmal_becomes_the_code_that_the_detector_uses():
    assert {language_code(name) for name in ("nb", "no", "nb-NO", "Norwegian")} == {"no"}


@pytest.mark.parametrize("entry", [{}, {"lemma": {"identity": {}}}])
def test_a_language_that_lemmatises_by_identity_needs_no_file_for_it(tmp_path, entry):
    models, listing = models_as(tmp_path, vi="en")
    shutil.rmtree(tmp_path / "vi/lemma")
    del listing["vi"]["lemma"]
    listing["vi"] |= entry
    choose_model(listing["vi"], "lemma", "identity")
    (tmp_path / "resources.json").write_text(json.dumps(listing))
    [parse] = StanzaParser(models.ensure_available(["vi"]), "vi").parse(["Cats were sleeping."])
    assert parse.lemmas == parse.words == ["Cats", "were", "sleeping", "."]


def test_chinese_texts_go_to_the_models_of_their_script(tmp_path):
    models, listing = models_as(tmp_path, **{"zh-hans": "en", "zh-hant": "de"})
    (tmp_path / "resources.json").write_text(json.dumps(listing | {"zh": {"alias": "zh-hans"}}))
    sample = [f"{text}\n\nEr wohnt im Haus." for text in (TRADITIONAL, SIMPLIFIED, TRADITIONAL)]
    # Only the German weights know that `im` is two words.
    assert ["dem" in parse.words for parse in LanguageParser(models, "zh").parse(sample)] == [True, False, True]
    before = models.fingerprint("zh")
    shutil.copy(COMPACT.folder / "nl/lemma/compact.pt", tmp_path / "zh-hant/lemma")
    assert models.fingerprint("zh") != before


def test_cyrillic_serbian_is_read_in_latin_letters_by_models_that_know_no_others(tmp_path):
    models, listing = models_as(tmp_path, sr="nl")
    assert next(LanguageParser(models, "sr").parse(["Љубав и ђаци"])).words == ["Љубав", "и", "ђаци"]
    (tmp_path / "sr/tokenize/compact.pt").rename(tmp_path / "sr/tokenize/set.pt")
    listing["sr"]["tokenize"] = {"set": listing["sr"]["tokenize"]["compact"]}
    choose_model(listing["sr"], "tokenize", "set")
    (tmp_path / "resources.json").write_text(json.dumps(listing))
    assert next(LanguageParser(models, "sr").parse(["Љубав и ђаци"])).words == ["Ljubav", "i", "đaci"]


def tag_everything_as_a_noun(processor, sentences, hardware):
    for sentence in sentences:
        sentence.upos = ["NOUN"] * len(sentence)
        sentence.xpos = ["_"] * len(sentence)
        sentence.feats = ["_"] * len(sentence)


def fail_to_tag(processor, sentences, hardware):
    raise KeyError("an architecture that we have not seen")


@pytest.mark.parametrize("faulty_tagger", [tag_everything_as_a_noun, fail_to_tag])
def test_a_tuned_parser_that_disagrees_with_stanza_gives_way_to_it_with_a_warning(
    tmp_path, monkeypatch, caplog, faulty_tagger
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    documents = texts("de", range(2))
    models = other_weights(tmp_path / "models")
    parser = StanzaParser(Models.named(models), "de")
    expected = list(parser.parse([document.text for document in documents], tuned=False))
    monkeypatch.setattr(tags, "tag", faulty_tagger)
    assert [document.trees for document in parse_documents(documents, models)] == expected
    [warning] = dtgrams_warnings(caplog)
    assert "'de'" in warning


def test_only_new_models_are_checked_against_plain_stanza_and_only_once(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    plain_stanza = Mock(wraps=stanza_parser.parse_plainly)
    monkeypatch.setattr(stanza_parser, "parse_plainly", plain_stanza)
    # Only the German weights differ from the compact ones.
    models = other_weights(tmp_path / "models")

    parse_documents(texts("en", range(2)), models)
    plain_stanza.assert_not_called()

    parse_documents(texts("de", range(2)), models)
    plain_stanza.assert_called()

    plain_stanza.reset_mock()
    parse_documents(texts("de", range(2, 4)), models)
    plain_stanza.assert_not_called()
    assert dtgrams_warnings(caplog) == []


def test_overlong_sentences_are_cut_for_plain_stanza_too():
    [parse] = StanzaParser(COMPACT, "en").parse(["It is here. " + "spam " * 700], tuned=False)
    assert "".join(parse.words).count("spam") == 700
    assert max(parse.sentence_lengths) <= MAX_PARSED_SENTENCE_WORDS
    assert parse.cut_sentences >= 1
