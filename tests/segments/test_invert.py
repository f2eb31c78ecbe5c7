from collections import Counter, defaultdict
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docindex.analysis import passages
from docindex.analysis.languages import make_analyzer
from docindex.documents import Batch, Document, full_text
from docindex.fields import ALIAS_MARK, FIRST_WORD_TERM, LAST_TERM
from docindex.segments import blocks, lexicon, occurrences, pieces
from docindex.segments import invert as inverting
from docindex.segments.blocks import BLOCK_BYTES
from docindex.segments.invert import Inverter, invert
from tests.reference import Reference, assert_best

pytestmark = pytest.mark.usefixtures("either_way")

PARTS = [*"aB1 .,+#'’-_\n\t\x1f\x85\xa0éİßﬁ黒猫배ภา\u0301\u00ad", "the", "running", "eight888", "ninenine9", "x" * 200]
PARTS += ["12", ",500", "-\n", "\u2010\r\n ", "camelCase", "XMLHttp", "__", "v2.0", "٣", "🚀", "der", "Häuser"]
ANALYZERS = [make_analyzer(), make_analyzer("plain"), make_analyzer(language="english,german")]
texts = st.lists(st.sampled_from(PARTS) | st.characters(codec="utf-8", min_codepoint=1), max_size=14).map("".join)
SCRIPTS = st.sampled_from(
    ["黒猫が寝る" * 5, "ภาษาไทยน้ำ" * 3, "ﾊﾞｯﾃﾘｰ" * 4, "배터리가" * 4, "一。二！", "a,b;c)", "3.1. 4", "\n\n"]
)


def batch_of(texts, titles=None):
    nothing = [None] * len(texts)
    return Batch("s", list(map(str, range(len(texts)))), texts, titles or nothing, [{}] * len(texts), nothing, nothing)


def occurrences_in(segment):
    found = defaultdict(list)
    if segment.blocks:
        postings = segment.by_document().between(FIRST_WORD_TERM, LAST_TERM)
        terms = np.repeat(np.array(postings.terms, object), postings.document_frequencies)
        runs = np.split(postings.position_gaps, np.cumsum(postings.frequencies, dtype=np.int64)[:-1])
        for term, document, gaps in zip(terms, postings.documents, runs, strict=True):
            found[term] += [(document, position) for position in np.cumsum(gaps, dtype=np.int64)]
    return found


def word_by_word(documents, analyzer):
    found = defaultdict(list)
    for document, (title, text) in enumerate(documents):
        own = analyzer.for_text(full_text(title or None, text))
        words = [*analyzer.words(title), None] if title else []
        for position, word in enumerate(words + analyzer.words(text)):
            for term in own.terms([word, word[0]] if analyzer.is_pair(word) else [word]) if word else ():
                found[term].append((document, position))
    return found


def inverted_as_word_by_word(documents, analyzer):
    """The documents' segment, which must have the terms and positions that the plain way gives."""
    segment = invert(batch_of([text for _, text in documents], [title or None for title, _ in documents]), analyzer)
    expected = word_by_word(documents, analyzer)
    assert occurrences_in(segment) == expected
    assert segment.novel.as_lists()[0] == sorted(expected)
    return segment


@pytest.mark.parametrize("analyzer", ANALYZERS, ids=["standard", "plain", "mixed"])
@settings(max_examples=60)
@given(st.lists(st.tuples(st.just("") | texts, texts), min_size=1, max_size=5))
def test_a_batch_is_inverted_as_the_analyser_reads_each_of_its_texts(analyzer, documents):
    with (
        patch.multiple(occurrences, _WINDOW_SIZE=5, _PASS_SIZE=12),
        patch.object(pieces, "_CHUNK_CHARACTERS", 20),
        patch.multiple(lexicon, _BYTES_AT_ONCE=7, _WORDS_AT_ONCE=3),
        patch.object(blocks, "BLOCK_BYTES", 40),
    ):
        inverted_as_word_by_word(documents, analyzer)


@settings(max_examples=90)
@given(st.lists(texts, min_size=1, max_size=5), st.sampled_from(ANALYZERS))
def test_a_batch_has_the_aliases_that_the_analyser_finds_in_each_text(documents, analyzer):
    with patch.object(pieces, "_CHUNK_CHARACTERS", 40):
        postings = invert(batch_of(documents), analyzer).by_document()
    terms = np.repeat(np.array(postings.terms, object), postings.document_frequencies)
    found = zip(terms, postings.documents, postings.frequencies, strict=True)
    assert {(term[1:], row): count for term, row, count in found if term[0] == ALIAS_MARK} == Counter(
        (term, row) for row, text in enumerate(documents) for *_, term in analyzer.for_text(text).aliases(text)
    )


def test_a_term_is_shown_as_its_commonest_word():
    segment = invert(batch_of(["Batteries battery", "batteries"]), make_analyzer())
    assert dict(zip(*segment.novel.as_lists(), strict=True)) == {"batteri": "batteries"}


def test_a_character_is_shown_as_itself_and_a_long_word_as_its_start():
    segment = invert(batch_of(["黒猫 " + "é" * 200, "é" * 100]), make_analyzer())
    assert segment.novel.as_lists()[1] == ["é" * 100, "é" * 128, "猫", "黒", "黒猫"]


def test_a_rare_word_does_not_share_a_block_with_a_common_one():
    segment = invert(batch_of(["ant bee cow"] + ["bee"] * BLOCK_BYTES), make_analyzer())
    assert [block.terms.split() for block in segment.blocks] == [["ant"], ["bee"], ["cow"]]


@pytest.mark.parametrize("analyzer", ANALYZERS, ids=["standard", "plain", "mixed"])
@settings(max_examples=60)
@given(
    st.lists(st.tuples(st.just("") | texts, st.lists(texts | SCRIPTS, max_size=8).map("".join)), min_size=1, max_size=3)
)
def test_neither_passages_nor_passes_change_a_documents_terms_or_positions(analyzer, documents):
    with (
        patch.multiple(passages, SHORT=10, SHORTEST=5, LENGTH=10, LONGEST=20),
        patch.multiple(occurrences, _WINDOW_SIZE=10, _PASS_SIZE=25),
        patch.object(blocks, "BLOCK_BYTES", 40),
    ):
        inverted_as_word_by_word(documents, analyzer)


@pytest.mark.parametrize("piece_bytes", [300, 1 << 20], ids=["forgetting", "remembering"])
@settings(max_examples=30)
@given(st.lists(st.lists(texts, min_size=1, max_size=3), min_size=2, max_size=4), st.sampled_from(ANALYZERS))
def test_earlier_batches_and_later_drafts_do_not_change_a_segment(piece_bytes, batches, analyzer):
    batches, inverter = [batch_of(own, own[::-1]) for own in batches], Inverter(analyzer)
    with patch.object(inverting, "PIECE_BYTES", piece_bytes):
        drafts = list(map(inverter.draft, batches))
    for batch, draft in zip(batches, drafts, strict=True):
        segment, alone = draft.finish(), invert(batch, analyzer)
        assert (segment.blocks, segment.columns) == (alone.blocks, alone.columns)
        assert sorted(segment.novel.as_lists()[0] + segment.repeated.as_lists()[0]) == alone.novel.as_lists()[0]


@pytest.mark.parametrize(("piece_bytes", "times"), [(0, 3), (1 << 20, 1)])
def test_a_word_is_stemmed_once_in_a_run_unless_the_tables_outgrow_their_bound(piece_bytes, times, monkeypatch):
    analyzer, stemmed = make_analyzer(), []
    stems, inverter = analyzer.stems, Inverter(analyzer)
    monkeypatch.setattr(type(analyzer), "stems", lambda _, words: stemmed.extend(words) or stems(words))
    monkeypatch.setattr(inverting, "PIECE_BYTES", piece_bytes)
    for text in "Owls owls", "owls hoot", "OWLS":
        inverter.draft(batch_of([text])).finish()
    assert stemmed.count("owls") == times


@pytest.mark.parametrize("backend", ["sqlite"])
def test_documents_score_as_the_reference_has_it(index):
    long = "\n\n".join(f"The owl {number} hunts max_wal_size mice. " * (number + 9) for number in range(9))
    documents = [Document("long", long, "Owls of 黒猫"), Document("short", "owl and mice"), Document("stop", "the the")]
    index.add(documents)
    for query in "owl", "mice hunts 3", "the", "黒":
        for rank in "cosine", "bm25", "tfidf":
            assert_best(index.query(query, rank=rank), Reference(documents).scores(query, rank))
