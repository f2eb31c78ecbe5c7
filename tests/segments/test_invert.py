from collections import Counter, defaultdict
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docindex.analysis import passages
from docindex.analysis.languages import make_analyzer
from docindex.documents import Batch, full_text
from docindex.fields import ALIAS_MARK, FIRST_WORD_TERM, LAST_TERM
from docindex.segments import blocks, pieces, tokens
from docindex.segments import invert as inverting
from docindex.segments.blocks import BLOCK_BYTES
from docindex.segments.invert import invert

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
    assert segment.terms == sorted(expected)
    return segment


@pytest.mark.parametrize("analyzer", ANALYZERS, ids=["standard", "plain", "mixed"])
@settings(max_examples=120)
@given(st.lists(st.tuples(st.just("") | texts, texts), min_size=1, max_size=5))
def test_a_batch_is_inverted_as_the_analyser_reads_each_of_its_texts(analyzer, documents):
    with (
        patch.object(inverting, "_WINDOW_SIZE", 5),
        patch.object(pieces, "_CHUNK_CHARACTERS", 20),
        patch.object(tokens, "_PIECES_AT_ONCE", 7),
        patch.object(blocks, "BLOCK_BYTES", 40),
    ):
        inverted_as_word_by_word(documents, analyzer)


@settings(max_examples=160)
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
    assert dict(zip(segment.terms, segment.words, strict=True)) == {"batteri": "batteries"}


def test_a_rare_word_does_not_share_a_block_with_a_common_one():
    segment = invert(batch_of(["ant bee cow"] + ["bee"] * BLOCK_BYTES), make_analyzer())
    assert [block.terms.split() for block in segment.blocks] == [["ant"], ["bee"], ["cow"]]


@pytest.mark.parametrize("analyzer", ANALYZERS, ids=["standard", "plain", "mixed"])
@settings(max_examples=120)
@given(
    st.lists(st.tuples(st.just("") | texts, st.lists(texts | SCRIPTS, max_size=8).map("".join)), min_size=1, max_size=3)
)
def test_neither_passages_nor_parts_change_a_documents_terms_or_positions(analyzer, documents):
    with (
        patch.multiple(passages, SHORT=10, SHORTEST=5, LENGTH=10, LONGEST=20),
        patch.object(inverting, "PART_CHARACTERS", 25),
        patch.object(blocks, "WINDOW_SIZE", 10),
        patch.object(blocks, "BLOCK_BYTES", 40),
    ):
        inverted_as_word_by_word(documents, analyzer)
