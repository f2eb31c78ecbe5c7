import pytest
import Stemmer

from docindex.analysis.languages import make_analyzer, other_language
from docindex.errors import InputError

GERMAN = "Der Zug kommt heute nicht, weil auf der Strecke ein Baum liegt und die Feuerwehr ihn noch zersägen muss."
POLISH = "Pociąg dzisiaj nie przyjedzie, ponieważ na torach leży drzewo, a straż pożarna musi je jeszcze pociąć."
ENGLISH = "The train will not come today, because a tree is lying on the line and it has to be sawn up first."
KOREAN = "선로에 나무가 쓰러져 있어서 오늘은 기차가 오지 않습니다 소방대가 먼저 나무를 잘라야 합니다"
CODE = "def load(path): return [parse(line) for line in open(path).readlines() if line.strip()]"


@pytest.mark.parametrize("language", Stemmer.algorithms())
def test_every_snowball_language_makes_an_analyzer(language):
    assert len(make_analyzer(language=language).all_terms("zebra 42")) == 2


@pytest.mark.parametrize("name", ["german", "German", "de"])
def test_a_language_brings_its_stems_and_stop_words(name):
    analyzer = make_analyzer(language=name)
    assert analyzer.weighted_terms("für die Häuser") == analyzer.weighted_terms("Haus") == ["haus"]


def test_given_stop_words_replace_the_languages_own():
    assert make_analyzer(language="german", stop_words=["Haus"]).weighted_terms("die Haus") == ["die"]


def test_an_unknown_language_lists_the_known():
    with pytest.raises(InputError, match=r"klingon.*finnish, french"):
        make_analyzer(language="klingon")


@pytest.mark.parametrize(
    ("texts", "language"),
    [
        ([GERMAN], "german"),
        ([POLISH] * 3, "polish"),
        ([GERMAN, GERMAN, ENGLISH], "german"),
        ([GERMAN, ENGLISH, ENGLISH], None),
        ([KOREAN] * 3, None),
        ([CODE] * 5, None),
        (["die Katze"], None),
        ([], None),
    ],
)
def test_the_language_of_most_texts_is_told(texts, language):
    assert other_language(texts) == language


@pytest.mark.parametrize(
    ("languages", "text", "language"),
    [
        ("english,german", GERMAN, "german"),
        ("de, en", ENGLISH, "english"),
        ("english,german", "Kirchen", "english"),
        ("german,english", "churches", "german"),
        ("english,polish", POLISH, "polish"),
        ("polish,english", ENGLISH, "english"),
        ("english,german", f"{ENGLISH} " * 3 + f"{GERMAN} " * 100, "german"),
    ],
)
def test_each_text_gets_one_of_the_languages(languages, text, language):
    assert make_analyzer(language=languages).for_text(text).language == language


@pytest.mark.parametrize(
    ("languages", "message"),
    [("english,klingon", '"klingon"'), ("english,", 'for ""'), ("polish,czech", "told apart"), (["en"], "commas")],
)
def test_a_bad_list_of_languages_names_the_cause(languages, message):
    with pytest.raises(InputError, match=message):
        make_analyzer(language=languages)
