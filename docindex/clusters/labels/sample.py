"""A few documents, read again for what postings do not tell: their own words, and which are markup or boilerplate."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from docindex.analysis.analyzer import BREAK, STOP_MARK, Analyzer
from docindex.analysis.scripts import is_unspaced
from docindex.arrays import Ints, Mask, starts_of
from docindex.clusters.labels.boilerplate import Tokens, find_boilerplate
from docindex.clusters.labels.markup import MarkupRemover
from docindex.clusters.labels.wording import readable_words, without_particles
from docindex.documents import full_text
from docindex.engine.snapshot import Snapshot
from docindex.segments.columns import Column
from docindex.similarity.sparse import Matrix
from docindex.store.documents import texts_of

_MIN_CHARACTERS = 2_000
_SCREENED_DOCUMENTS, _SCREENED_WORDS, _SCREENED_CHARACTERS = 5_000, 80_000, 600_000
"""The most that is read in order to find the terms of markup and boilerplate."""
_WORDS_OF_A_CUT_TEXT = 200
_NOISE_SHARE = 0.5
"""A term is left out of a fit if so many of its occurrences are in markup or boilerplate."""
_DOUBT = 3
"""Unless all documents are read, each term is taken to have so many more occurrences in plain text."""


def choose_sample(shuffled: Ints, clusters: Ints, lengths: Ints, words: int = 250_000, at_least: int = 20) -> Ints:
    """The first of the shuffled documents in each cluster, with about `words` words in all."""
    grouped = shuffled[np.argsort(clusters[shuffled], kind="stable")]
    sizes = np.bincount(clusters[shuffled])
    firsts = np.repeat(starts_of(sizes)[:-1], sizes)
    spent = starts_of(lengths[grouped])
    chosen: Ints = grouped[
        (spent[:-1] - spent[firsts] < words / len(sizes)) | (np.arange(len(grouped)) - firsts < at_least)
    ]
    return chosen


@dataclass(frozen=True, slots=True)
class Sample:
    """Texts as one stream of words. A break follows each text, and stands for markup, boilerplate and ignored words."""

    texts: list[str]
    clean_texts: list[str]
    """The texts without markup."""
    words: list[str]
    """The distinct words, as written but for letter case."""
    stream: Ints
    """For each position, its word's index in `words`."""
    documents: Ints
    """For each position, its text's index in `texts`."""
    stems: Ints
    """A number for each word, shared by its other forms."""
    is_stop: Mask
    """Whether each word is a stop word. A break is one."""
    left_out: Counter[str]
    """How often each word gave way to a break."""

    @classmethod
    def read(cls, snapshot: Snapshot, slots: Ints, characters: int, ignore: Sequence[str] = ()) -> Self:
        """The documents in these slots, with their titles. Long texts are cut, to about `characters` in all."""
        limit, analyzer = max(_MIN_CHARACTERS, characters // len(slots)), snapshot.analyzer
        texts, markup = _read_texts(snapshot, slots, limit), MarkupRemover(ignore)
        clean_texts = list(map(markup.clean, texts))
        runs = [[*readable_words(text, analyzer), BREAK] for text in clean_texts]
        numbers = {BREAK: 0}
        stream = np.array([numbers.setdefault(word, len(numbers)) for run in runs for word in run])
        words = without_particles(list(numbers))
        terms = [STOP_MARK, *analyzer.terms(words[1:])]
        stem_numbers: dict[str, int] = {}
        stems = np.array([stem_numbers.setdefault(term, len(stem_numbers)) for term in terms])
        documents = np.repeat(np.arange(len(runs)), list(map(len, runs)))
        is_stop, ignored = np.array([term[0] == STOP_MARK for term in terms]), _terms_of(ignore, analyzer)
        dropped = find_boilerplate(_tokens(words, stream, documents, stems, is_stop))
        dropped |= np.array([term in ignored for term in terms])[stream]
        left_out = _count_words(list(numbers), stream[dropped])
        left_out.update(analyzer.words(" ".join(markup.removed)))
        return cls(texts, clean_texts, words, np.where(dropped, 0, stream), documents, stems, is_stop, left_out)

    def count(self, positions: Ints, columns: Ints) -> Matrix:
        """How often each text has each column, given the column of each of these positions."""
        shape = len(self.texts), int(columns.max(initial=0)) + 1
        return sparse.csr_array((np.ones(len(positions), np.float32), (self.documents[positions], columns)), shape)


def ignored_terms(snapshot: Snapshot, slots: Ints, ignore: Sequence[str], shuffled: Ints) -> set[str]:
    """The terms to leave out of a fit: those of the ignored words, and those that are mostly markup or boilerplate.

    `shuffled` has indices into the slots, of which the first are read.
    """
    slots, analyzer = slots[shuffled[:_SCREENED_DOCUMENTS]], snapshot.analyzer
    costs = snapshot.column(Column.LENGTHS)[slots].astype(np.int64).clip(max=_WORDS_OF_A_CUT_TEXT)
    sample = Sample.read(snapshot, slots[starts_of(costs)[:-1] < _SCREENED_WORDS], _SCREENED_CHARACTERS, ignore)
    noise = _count_terms(sample.left_out, analyzer)
    clean = _count_terms(_count_words(sample.words, sample.stream), analyzer) if noise else noise
    doubt = _DOUBT * (len(sample.texts) < len(shuffled))
    mostly_noise = {term for term, count in noise.items() if count >= _NOISE_SHARE * (count + clean[term] + doubt)}
    return mostly_noise | _terms_of(ignore, analyzer)


def _read_texts(snapshot: Snapshot, slots: Ints, limit: int) -> list[str]:
    """It reads only columns that every format has, since an upgrade needs it before it alters the table."""
    numbers = snapshot.numbers()
    rows = (row for some in snapshot.batches(slots) for row in texts_of(snapshot.session, numbers[some].tolist()))
    texts = {number: full_text(title, _both_ends(text, limit)) for number, title, text in rows}
    return [texts[number] for number in numbers[slots].tolist()]


def _both_ends(text: str, limit: int) -> str:
    """About `limit` characters. Most are from the start, and some from the end, where signatures are."""
    return text if len(text) <= limit else f"{text[: limit - limit // 4]}\n\n{text[-(limit // 4) :]}"


def _tokens(words: list[str], stream: Ints, documents: Ints, stems: Ints, is_stop: Mask) -> Tokens:
    """All numbers count as one stop word, since they are what differs between the texts of a template."""
    is_number = np.array([word[0].isdigit() for word in words])
    return Tokens(np.where(is_number, len(stems), stems)[stream], documents, ~(is_stop | is_number)[stream])


def _terms_of(words: Sequence[str], analyzer: Analyzer) -> set[str]:
    """In each of the index's languages. The characters of an unspaced word are in other words too, and stay."""
    terms = {term for word in words for variant in analyzer.variants for term in variant.all_terms(word)}
    return {term for term in terms if len(term) > 1 or term in words or not is_unspaced(term)}


def _count_words(words: list[str], stream: Ints) -> Counter[str]:
    counts = np.bincount(stream[stream > 0])
    return Counter({words[word]: counts.item(word) for word in np.flatnonzero(counts).tolist()})


def _count_terms(words: Counter[str], analyzer: Analyzer) -> Counter[str]:
    """How often the words are indexed under each term, in any of the index's languages."""
    counts = Counter[str]()
    spaced = [word for word in words if not is_unspaced(word)]
    for variant in analyzer.variants:
        for word, term in zip(spaced, variant.terms(spaced), strict=True):
            counts[term] += words[word]
    for word in filter(is_unspaced, words):
        for term in analyzer.all_terms(word):
            counts[term] += words[word]
    return counts
