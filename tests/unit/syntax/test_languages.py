"""Languages beyond the six of the compact models, whose weights stand in for others here."""

import json
import shutil

import pytest

from dtgrams.corpus.reddit.comments import Comment, CommentReader, Filters
from dtgrams.corpus.tables.rows import Row
from dtgrams.corpus.text.language import language_code
from dtgrams.syntax import stanza_parser
from dtgrams.syntax.models import Models
from dtgrams.syntax.parsing import parse_documents
from dtgrams.syntax.scripts import in_latin
from dtgrams.syntax.stanza_parser import LanguageParser, StanzaParser
from dtgrams.syntax.trees import LONGEST_SENTENCE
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
WITH_RELATIVES = [
    (
        "hr",
        "Jučer sam poslije posla otišao do rijeke, gdje je uvijek lijepo vrijeme. Djeca su se igrala na obali, a jedan "
        "je čovjek prodavao kestene. Prije dvije godine ovdje nije bilo ničega, a sada cijelo mjesto izgleda drukčije. "
        "Mislim da ćemo sljedećeg tjedna ponovno doći, jer nam je svima bilo ugodno i nitko nije htio ići kući.",
    ),
    ("sr", SERBIAN),
    ("sr", in_latin(SERBIAN)),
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
    """A folder in which compact models go by other languages' codes."""
    listing, compact = {}, json.loads((COMPACT.folder / "resources.json").read_text())
    for code, source in sources.items():
        shutil.copytree(COMPACT.folder / source, folder / code)
        listing[code] = compact[source]
    (folder / "resources.json").write_text(json.dumps(listing))
    return Models.named(str(folder)), listing


@pytest.mark.parametrize(("language", "text"), WITH_RELATIVES, ids=range(len(WITH_RELATIVES)))
def test_a_language_with_close_relatives_is_kept_under_its_own_name(language, text):
    [kept] = CommentReader(Filters(min_chars=100)).judge([Row(author="someone", body=" ".join([text] * 2))])
    assert isinstance(kept, Comment), kept
    assert kept.language == language


def test_bokmal_has_the_detectors_name():
    assert {language_code(name) for name in ("nb", "no", "nb-NO", "Norwegian")} == {"no"}


@pytest.mark.parametrize("entry", [{}, {"lemma": {"identity": {}}}])
def test_a_language_that_lemmatises_by_identity_needs_no_file_for_it(tmp_path, entry):
    models, listing = models_as(tmp_path, vi="en")
    shutil.rmtree(tmp_path / "vi/lemma")
    del listing["vi"]["lemma"]
    listing["vi"] |= entry
    listing["vi"]["packages"]["default"]["lemma"] = listing["vi"]["default_processors"]["lemma"] = "identity"
    (tmp_path / "resources.json").write_text(json.dumps(listing))
    [parse] = StanzaParser(models.stage(["vi"]), "vi").parse(["Cats were sleeping."])
    assert parse.lemmas == parse.words == ["Cats", "were", "sleeping", "."]


def test_chinese_texts_go_to_the_models_of_their_script(tmp_path):
    models, listing = models_as(tmp_path, **{"zh-hans": "en", "zh-hant": "de"})
    (tmp_path / "resources.json").write_text(json.dumps(listing | {"zh": {"alias": "zh-hans"}}))
    given = [f"{text}\n\nEr wohnt im Haus." for text in (TRADITIONAL, SIMPLIFIED, TRADITIONAL)]
    # Only the German weights know that `im` is two words.
    assert ["dem" in each.words for each in LanguageParser(models, "zh").parse(given)] == [True, False, True]
    before = models.fingerprint("zh")
    shutil.copy(COMPACT.folder / "nl/lemma/compact.pt", tmp_path / "zh-hant/lemma")
    assert models.fingerprint("zh") != before


def test_cyrillic_serbian_is_read_in_latin_letters_by_models_that_know_no_others(tmp_path):
    models, listing = models_as(tmp_path, sr="nl")
    assert next(LanguageParser(models, "sr").parse(["Љубав и ђаци"])).words == ["Љубав", "и", "ђаци"]
    (tmp_path / "sr/tokenize/compact.pt").rename(tmp_path / "sr/tokenize/set.pt")
    listing["sr"]["tokenize"] = {"set": listing["sr"]["tokenize"]["compact"]}
    listing["sr"]["packages"]["default"]["tokenize"] = listing["sr"]["default_processors"]["tokenize"] = "set"
    (tmp_path / "resources.json").write_text(json.dumps(listing))
    assert next(LanguageParser(models, "sr").parse(["Љубав и ђаци"])).words == ["Ljubav", "i", "đaci"]


def all_nouns(processor, sentences, hardware):
    for sentence in sentences:
        sentence.upos, sentence.xpos, sentence.feats = ([label] * len(sentence) for label in ("NOUN", "_", "_"))


def failing(processor, sentences, hardware):
    raise KeyError("an architecture that we have not seen")


@pytest.mark.parametrize("fault", [all_nouns, failing])
def test_a_tuned_parser_that_disagrees_with_stanza_gives_way_to_it_and_says_so(tmp_path, monkeypatch, caplog, fault):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    given, models = texts("de", range(2)), other_weights(tmp_path / "models")
    right = list(StanzaParser(Models.named(models), "de").parse([each.text for each in given], tuned=False))
    monkeypatch.setattr(stanza_parser.tags, "tag", fault)
    assert [each.trees for each in parse_documents(given, models)] == right
    assert "so plain Stanza parses" in caplog.text


def test_new_models_are_checked_once(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    caplog.set_level("INFO", "dtgrams")
    models = other_weights(tmp_path / "models")
    for numbers in (range(2), range(2, 4)):
        parse_documents(texts("de", numbers) + texts("en", numbers), models)
    assert caplog.text.count("checking the tuned parser") == 1
    assert "so plain Stanza parses" not in caplog.text


def test_plain_stanza_gets_no_overlong_sentence_either():
    [parse] = StanzaParser(COMPACT, "en").parse(["It is here. " + "spam " * 700], tuned=False)
    assert "".join(parse.words).count("spam") == 700
    assert max(parse.sentence_lengths) <= LONGEST_SENTENCE
    assert parse.cut_sentences >= 1
