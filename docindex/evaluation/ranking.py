"""`evaluate ranking`: the measures of each judged query's hits, as trec_eval defines them, and their means."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from statistics import fmean
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from docindex.documents import full_text
from docindex.engine.snapshot import Snapshot
from docindex.errors import InputError
from docindex.results import Hit, Progress
from docindex.search.request import SearchRequest
from docindex.search.search import search_many
from docindex.store import documents
from docindex.store.documents import DocumentRow

if TYPE_CHECKING:
    from docindex.embeddings.embedders import Embedder

Qrels = Mapping[str, Mapping[str, int]]


DEPTH = 1_000
"""How many hits of a query are judged, as at TREC."""

_SAMPLE = 1_000
"""So many queries are compared with the documents that have their ids."""

MEASURES = ("ndcg@10", "map", "mrr", "recall@100")


def evaluate(
    snapshot: Snapshot,
    queries: Mapping[str, str],
    qrels: Qrels,
    request: SearchRequest,
    progress: Progress | None,
    on_note: Callable[[str], None],
    embedder: Embedder | None,
) -> dict[str, float]:
    judged, measured = _judged_queries(queries, qrels, on_note), list[dict[str, float]]()
    _check_documents(snapshot, {id_: qrels[id_] for id_ in judged}, on_note)
    if are_documents := _are_documents(snapshot, judged, qrels):
        on_note("The queries are documents of the index, so a hit with its query's own id is left out, as in BEIR.")
        request = replace(request, n=request.n + 1)
    for id_, hits in zip(judged, search_many(snapshot, judged.values(), request, embedder), strict=True):
        if hits.note and not measured:
            on_note(hits.note)
        measured.append(measure([hit for hit in hits if hit.id != id_][:DEPTH] if are_documents else hits, qrels[id_]))
        if progress:
            progress(len(measured), len(judged))
    return {name: fmean(one[name] for one in measured) for name in MEASURES} | {"queries": len(measured)}


def _judged_queries(queries: Mapping[str, str], qrels: Qrels, on_note: Callable[[str], None]) -> dict[str, str]:
    """The queries that have judgements. TREC's topics write query 51 as 051, and its judgements do not."""
    by_id = {id_.lstrip("0"): text for id_, text in queries.items() if id_ not in qrels} | dict(queries)
    judged = {id_: by_id[id_] for id_ in qrels if id_ in by_id}
    if not judged:
        raise InputError(
            f"No query has judgements. The queries have ids such as {_some(queries)}; the judgements, {_some(qrels)}."
        )
    if len(judged) < len(qrels):
        on_note(f"{len(qrels) - len(judged):,} of the {len(qrels):,} judged queries have no text, and are left out.")
    return judged


def _are_documents(snapshot: Snapshot, queries: Mapping[str, str], qrels: Qrels) -> bool:
    """Whether queries and documents share their ids, as in ArguAna, where each query would find itself first.

    Most collections number both from 1, so an equal id shows nothing unless the text is the query's too. And where
    judgements call a query's own document relevant, finding it is the task.
    """
    if any(qrels[id_].get(id_, 0) > 0 for id_ in queries):
        return False
    rows = documents.in_sources(snapshot.session, list(snapshot.source_names()), list(queries)[:_SAMPLE])
    slots = snapshot.slots_of(np.array([row.number for row in rows], np.int64))[0]
    same = [_is_text_of(row, queries[row.id]) for some in snapshot.row_batches(slots, text=True) for row in some]
    return 2 * sum(same) > len(same)


def _is_text_of(row: DocumentRow, query: str) -> bool:
    return query.split() in (row.text.split(), full_text(row.title, row.text).split())


def _check_documents(snapshot: Snapshot, qrels: Qrels, on_note: Callable[[str], None]) -> None:
    """Judgements of some other collection would give a score that looks like that of a bad ranking."""
    relevant = sorted({id_ for grades in qrels.values() for id_, grade in grades.items() if grade > 0})
    stored = documents.in_sources(snapshot.session, list(snapshot.source_names()), relevant)
    missing = set(relevant).difference(row.id for row in stored)
    if len(missing) == len(relevant):
        raise InputError(
            f"The index has none of the relevant documents, whose ids are such as {_some(relevant)}. "
            "Compare them with `docindex list -n 3`."
        )
    if missing:
        on_note(f"{len(missing):,} of the {len(relevant):,} relevant documents are not in the index.")


def _some(ids: Iterable[str]) -> str:
    return ", ".join(f'"{id_}"' for id_, _ in zip(ids, range(3), strict=False)) or "none"


def measure(hits: Iterable[Hit], grades: Mapping[str, int]) -> dict[str, float]:
    """A document is relevant if its grade is above 0, and its grade is its gain."""
    gains = [max(grades.get(id_, 0), 0) for id_ in _in_trec_order(hits)]
    ranks = [rank for rank, gain in enumerate(gains, 1) if gain]
    if not ranks:
        return dict.fromkeys(MEASURES, 0.0)
    ideal = sorted((grade for grade in grades.values() if grade > 0), reverse=True)
    return {
        "ndcg@10": _discounted(gains[:10]) / _discounted(ideal[:10]),
        "map": sum(found / rank for found, rank in enumerate(ranks, 1)) / len(ideal),
        "mrr": 1 / ranks[0],
        "recall@100": sum(rank <= 100 for rank in ranks) / len(ideal),
    }


def _in_trec_order(hits: Iterable[Hit]) -> list[str]:
    """Ties go to the greater id, so that the order of adding earns nothing. An id in two sources counts once."""
    return list(dict.fromkeys(id_ for _, id_ in sorted([(hit.score, hit.id) for hit in hits], reverse=True)))


def _discounted(gains: list[int]) -> float:
    return sum(gain / math.log2(rank + 1) for rank, gain in enumerate(gains, 1))
