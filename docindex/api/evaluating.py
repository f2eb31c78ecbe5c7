"""`evaluate ranking`."""

import os
from collections.abc import Callable, Mapping

from docindex.api.base import Area
from docindex.results import Progress
from docindex.search import feedback
from docindex.search.hits import bare_hits
from docindex.search.rankings import ranking_named
from docindex.search.searcher import Search
from docindex.search.syntax import parse


class Evaluating(Area):
    def evaluate_ranking(
        self,
        queries: str | os.PathLike[str] | Mapping[str, str],
        qrels: str | os.PathLike[str] | Mapping[str, Mapping[str, int]],
        *,
        rank: str = "cosine",
        expand: bool = False,
        progress: Progress | None = None,
        on_note: Callable[[str], None] = lambda note: None,
    ) -> dict[str, float]:
        """The means of `ndcg@10`, `map`, `mrr` and `recall@100`, and how many judged `queries` they are over.

        Give BEIR or TREC files, or mappings by id: of texts, and of each judged document's grade. Queries are taken as
        plain words. `on_note` is told of judged queries and relevant documents that are missing.
        """
        from docindex.evaluation import files, measures, ranking

        texts = queries if isinstance(queries, Mapping) else files.read_queries(queries)
        grades = qrels if isinstance(qrels, Mapping) else files.read_qrels(qrels)
        judged, measured = ranking.judged_queries(texts, grades, on_note), []
        with self._access.reading() as snapshot:
            ranking.check_documents(snapshot, {id_: grades[id_] for id_ in judged}, on_note)
            for id_, text in judged.items():
                query = parse(text, snapshot.view.analysis.analyzer, plain=True)
                search = Search(snapshot, query, ranking_named(rank), None)
                if expand:
                    feedback.expand(search)
                measured.append(measures.measure(bare_hits(snapshot, *search.best(measures.DEPTH)), grades[id_]))
                if progress:
                    progress(len(measured), len(judged))
        return ranking.means(measured)
