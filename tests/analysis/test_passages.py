from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docindex.analysis.passages import LONGEST, SHORT, cut, is_navigation
from docindex.outline import Heading, Outline

SENTENCE = "The mill grinds rye in the morning. "


def passages_of(text, outline=None):
    return [text[start:end] for start, end in pairwise([*cut(text, outline), len(text)])]


def headed(*sections):
    text, headings = "", []
    for title, body in sections:
        headings.append(Heading(len(text), len(text) + len(title), 1, title))
        text += f"{title}\n\n{body}\n\n"
    return text, Outline(headings=headings)


@pytest.mark.parametrize("text", ["", " ", "x" * SHORT, "One.\n\nTwo.\n\nThree."])
def test_a_short_text_is_one_passage(text):
    assert passages_of(text) == [text]


def test_a_short_text_is_cut_at_its_pages_but_not_at_its_headings():
    text, outline = headed(("Rye", "Dark."), ("Oats", "Pale."), ("Spelt", "Old."))
    assert len(passages_of(text, outline)) == 1
    outline.pages = [0, text.index("Spelt"), text.index("Spelt")]
    assert passages_of(text, outline) == ["Rye\n\nDark.\n\nOats\n\nPale.\n\n", "Spelt\n\nOld.\n\n"]


def test_a_long_text_is_cut_at_each_heading_that_has_text_of_its_own():
    text, outline = headed(("Grains", ""), ("Rye", SENTENCE), ("Oats", SENTENCE * 100), ("Spelt", SENTENCE))
    starts = [passage.split()[0] for passage in passages_of(text, outline)]
    assert [start for start in starts if start != "The"] == ["Grains", "Oats", "Spelt"]


@pytest.mark.parametrize(
    ("unit", "ending"),
    [
        (SENTENCE * 12 + "\n\n", "\n\n"),
        ("The mill grinds\nrye at dawn. ", "dawn. "),
        ("mill grinds rye\n", "rye\n"),
        ("mill ", "mill "),
        ('{"mill":"rye"},', ("}", ",")),
        ("水車が麦を挽く、朝に。", "。"),
        ("โรงสีบดข้าว ตอนเช้า ", " "),
        ("水車が麦を挽く", tuple("水車が麦を挽く")),
        ("물레방아가 호밀을 빻는다. ", "다. "),
    ],
)
def test_a_text_in_any_script_is_cut_at_its_best_kind_of_break(unit, ending):
    passages = passages_of(unit * (20_000 // len(unit)))
    assert all(passage.endswith(ending) and 100 < len(passage) <= LONGEST for passage in passages[:-1])
    assert len(passages) > 10


@settings(max_examples=150)
@given(
    st.lists(st.sampled_from([SENTENCE * 20, "\n" * 900, " " * 2000, "x" * 3000, "猫" * 700, ". ", "\n\n"])), st.data()
)
def test_passages_tile_the_text_and_none_is_blank_or_crosses_a_page(parts, data):
    text = "".join(parts)
    pages = sorted([0, *data.draw(st.lists(st.integers(0, len(text)), max_size=3))])
    starts = cut(text, Outline(pages=pages))
    assert starts == sorted(set(starts)) and starts[0] == 0
    for start, end in pairwise([*starts, len(text)]):
        assert text[start:end].strip() or not text.strip()
        assert not any(text[start:page].strip() and text[page:end].strip() for page in pages if start < page < end)


@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        ("Grinding rye . . . . . . . . 12", True),
        ("Grinding rye..........12", True),
        ("2.1 Grinding rye 12", True),
        ("rye, grinding, 12, 40", True),
        ("rye 12 40 7", False),
        ("Rye, 12 sacks, ground", False),
    ],
)
def test_contents_and_indexes_are_told_from_tables_of_numbers(line, verdict):
    text = f"{line}\n" * 300
    assert set(is_navigation(text, None, cut(text, None))) == {verdict}
