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
        ("v3.1.4. 1,000 a.b", "v3.1.4 1 000 a b"),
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


def test_only_latin_accents_are_folded():
    assert STANDARD.all_terms("Crème Łódź") == STANDARD.all_terms("creme lodz")
    assert STANDARD.all_terms("мой") != STANDARD.all_terms("мои")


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
