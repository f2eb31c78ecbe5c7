"""Which queries can be judged, and their mean measures."""

from collections.abc import Callable, Iterable, Mapping
from statistics import fmean

from docindex.engine.snapshot import Snapshot
from docindex.errors import InputError
from docindex.evaluation.measures import MEASURES
from docindex.store import documents

Qrels = Mapping[str, Mapping[str, int]]


def judged_queries(queries: Mapping[str, str], qrels: Qrels, on_note: Callable[[str], None]) -> dict[str, str]:
    """TREC's topics write query 51 as 051, and its judgements do not."""
    by_id = {id_.lstrip("0"): text for id_, text in queries.items() if id_ not in qrels} | dict(queries)
    judged = {id_: by_id[id_] for id_ in qrels if id_ in by_id}
    if not judged:
        raise InputError(
            f"No query has judgements. The queries have ids such as {_some(queries)}; the judgements, {_some(qrels)}."
        )
    if len(judged) < len(qrels):
        on_note(f"{len(qrels) - len(judged):,} of the {len(qrels):,} judged queries have no text, and are left out.")
    return judged


def check_documents(snapshot: Snapshot, qrels: Qrels, on_note: Callable[[str], None]) -> None:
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


def means(measured: list[dict[str, float]]) -> dict[str, float]:
    return {name: fmean(one[name] for one in measured) for name in MEASURES} | {"queries": len(measured)}


def _some(ids: Iterable[str]) -> str:
    return ", ".join(f'"{id_}"' for id_, _ in zip(ids, range(3), strict=False)) or "none"
