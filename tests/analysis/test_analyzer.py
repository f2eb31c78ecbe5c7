import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docindex.analysis.analyzer import MAX_WORD_LENGTH, STOP_MARK
from docindex.analysis.languages import make_analyzer

STANDARD, PLAIN = make_analyzer(), make_analyzer("plain")
TEXTS = st.text(st.sampled_from([*"acSt13 .+#'’_-,\n", *"éİß黒猫ไท\u0301™ﬁ"]), max_size=20)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("C++, C# and C.", "c++ c# and c"),
        ("v3.1.4. 1,000 a.b", "v3.1.4 1,000 a b"),
        ("Don’t 'quote' the baker's", "don't quote the baker's"),
        ("max_retry-count", "max retry count"),
        ("ＵＳＢ Fußweg ﬁlter Acme™", "usb fussweg filter acme"),
        ("co\u00adoperate", "cooperate"),
        ("黒猫がUSB", "黒猫 猫が が usb"),
        ("हिन्दी भाषा", "हिन्दी भाषा"),
    ],
)
def test_standard_words(text, words):
    assert STANDARD.words(text) == words.split()


def test_plain_words_are_lowercased_pieces_with_no_stems_or_stop_words():
    assert PLAIN.weighted_terms("The Dodgers' left-hander -- won 4-2") == ["the", "dodgers", "lefthander", "won", "42"]


def test_accents_are_folded_but_not_letters():
    assert STANDARD.all_terms("Crème Łódź") == STANDARD.all_terms("creme lodz")
    assert STANDARD.all_terms("мой") != STANDARD.all_terms("мои")


@pytest.mark.parametrize(
    "spellings",
    [
        "12500 12,500 12'500 12’500 12\u202f500 １２５００ ١٢٥٠٠",
        "1250000.5 1,250,000.5 12,50,000.5 1.250.000,5 1\u00a0250\u00a0000,5",
        "0.125 0,125",
        "3.1.4 v3.1.4 V3.1.4",
        "👍 👍🏽 👍\ufe0f",
        "ספר סֵפֶר",
        "مدرسة مَدْرَسَة مدرسه مدرســـة",
        "احمد أحمد",
        "كتابي کتابی",
        "میخواهم می\u200cخواهم",
        "зеленый зелёный зеле\u0301ный ЗЕЛЁНЫЙ",
        "λογος λόγος ΛΟΓΟΣ",
        "जरूर ज़रूर",
        "ܫܠܡܐ ܫܠܳܡܳܐ",
    ],
)
@pytest.mark.parametrize("language", ["english", "russian", "arabic"])
def test_spellings_of_one_word_have_one_term(spellings, language):
    [terms] = {tuple(make_analyzer(language=language).all_terms(word)) for word in spellings.split(" ")}
    assert len(terms) == 1


@pytest.mark.parametrize("words", ["कल काल कुल", "か が", "ไม ไม่", "і ї", "г ѓ", "745 7,45 7,450", "🇩🇪 🇪🇸"])
def test_marks_that_are_spelling_keep_words_apart(words):
    assert len({tuple(STANDARD.all_terms(word)) for word in words.split()}) == len(words.split())


@pytest.mark.parametrize("text", ["1,2,3", "1995,1996", "12 500", "12，500", "10,20,30"])
def test_a_list_of_numbers_is_not_one_number(text):
    assert STANDARD.words(text) == re.findall(r"\d+", text)


def test_a_stop_word_is_one_with_or_without_its_optional_marks():
    assert make_analyzer(language="russian").all_terms("ещё еще") == [f"{STOP_MARK}еще"] * 2
    assert STANDARD.all_terms("thé") == ["the"]


@pytest.mark.parametrize(
    ("text", "aliases"),
    [
        ("MAX_WAL_SIZE", "max_wal_size"),
        ("getHTTPServer isOpen", "get http server open"),
        ("Vue.js", "vue.js vuej"),
        ("self.max_size", "self.max_size max_size"),
        ("os.path.join", "os.path.join os.path path.join ospathjoin"),
        ("python3.11", "python 3.11"),
        ("bat-\n  teries", "batteri"),
        ("well-known URLs, 3.1.4 and pages 12-\n15. Next __init__", ""),
    ],
)
def test_aliases(text, aliases):
    assert [term for _, _, term in STANDARD.aliases(text)] == aliases.split()
    assert PLAIN.aliases(text) == []


def test_stop_words_are_known_before_stemming_and_count_only_when_alone():
    assert STANDARD.all_terms("can canned") == [f"{STOP_MARK}can", "can"]
    assert STANDARD.weighted_terms("the system, a fire, my computer") == ["system", "fire", "comput"]
    assert STANDARD.weighted_terms("to be") == [f"{STOP_MARK}to", f"{STOP_MARK}be"]


def test_very_long_words_stay_distinct_in_short_terms():
    first, second = STANDARD.all_terms(f"{'x' * 10_000}b {'x' * 10_000}c")
    assert first != second
    assert len(first) < 2 * MAX_WORD_LENGTH


@pytest.mark.parametrize("analyzer", [STANDARD, PLAIN], ids=["standard", "plain"])
@settings(max_examples=200)
@given(left=TEXTS, right=TEXTS, data=st.data())
def test_text_may_be_cut_at_any_separator(analyzer, left, right, data):
    """Inversion relies on it to analyse each distinct piece once."""
    separator = chr(data.draw(st.sampled_from([byte for byte in analyzer.separators if byte])))
    assert analyzer.words(left + separator + right) == analyzer.words(left) + analyzer.words(right)
