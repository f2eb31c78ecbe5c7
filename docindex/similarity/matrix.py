"""The index as a sparse matrix of documents by terms, weighted as a ranking weighs it: `to_matrix`."""

import numpy as np
from scipy import sparse

from docindex.arrays import Mask
from docindex.engine.names import keys_of
from docindex.engine.snapshot import Snapshot
from docindex.engine.words import words_for
from docindex.search.weighting import weighting_of
from docindex.segments.postings import Postings, concatenate
from docindex.similarity.counts import Weights
from docindex.similarity.limits import FrequencyLimits
from docindex.similarity.phrases import check_ngrams, with_phrases
from docindex.similarity.sparse import Matrix, unit_rows


def matrix_of(
    snapshot: Snapshot, chosen: Mask, rank: str, ngrams: int, min_df: float, max_df: float
) -> tuple[sparse.csr_matrix, list[tuple[str, str]], list[str]]:
    ranking = weighting_of(rank)
    low, high = FrequencyLimits.of(min_df, max_df).checked_bounds(snapshot.layout.count)
    live, ngrams = snapshot.live(), check_ngrams(ngrams)
    postings = concatenate(list(snapshot.content_postings(live, ngrams > 1)) or [Postings.empty()])
    postings = with_phrases(postings, ngrams) if ngrams > 1 else postings
    kept = np.flatnonzero((low <= postings.document_frequencies) & (postings.document_frequencies <= high))
    matrix, terms = _counts(postings, snapshot.layout.count)[:, kept], [postings.terms[term] for term in kept.tolist()]
    if ranking.name != "counts":
        matrix = Weights(snapshot, ranking, postings.document_frequencies[kept]).as_documents(
            matrix, np.flatnonzero(live)
        )
    if ranking.name == "cosine":  # Its stored norms are of single words, whatever their frequency.
        matrix = unit_rows(matrix)
    if not (rows := chosen[live]).all():
        matrix = matrix[rows]
        used = np.flatnonzero(np.bincount(matrix.indices))
        matrix, terms = matrix[:, used], [terms[column] for column in used.tolist()]
    stems = list({stem for term in terms for stem in term.split(" ")})
    word_of = dict(zip(stems, words_for(snapshot, stems, None if rows.all() else chosen), strict=True))
    words = [" ".join([word_of[stem] for stem in term.split(" ")]) for term in terms]
    return sparse.csr_matrix(matrix), keys_of(snapshot, np.flatnonzero(chosen).tolist()), words


def _counts(postings: Postings, documents: int) -> Matrix:
    lists = postings.frequencies.astype(np.float32), postings.documents, postings.starts
    return sparse.csr_array(sparse.csc_matrix(lists, (documents, len(postings.terms))))  # It picks narrow indices.
