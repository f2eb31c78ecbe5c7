"""The public classes: `Reader` reads, `Writer` also changes, and `Index` also opens and maintains.

Each method checks its arguments, takes a snapshot or the write lock, and calls the package that does the work. Those
that a query has no use for are imported when they are needed, so that `docindex query` starts quickly.
"""

from __future__ import annotations

import builtins
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import closing, contextmanager
from functools import partial
from typing import IO, TYPE_CHECKING, Any, Self, Unpack, get_args

import numpy as np

from docindex.arrays import Mask
from docindex.documents import DEFAULT_SOURCE, Document, Report
from docindex.engine.access import Access, HeldAccess, SharedAccess
from docindex.engine.membership import clusterings_of, membership
from docindex.engine.names import Name, find_slots
from docindex.engine.opening import open_or_create
from docindex.engine.passages import read_part
from docindex.engine.settings import AnalyzerChoice
from docindex.engine.snapshot import Snapshot
from docindex.errors import InputError
from docindex.results import (
    Checkup,
    Contents,
    Copied,
    Counts,
    Embedded,
    Field,
    Hits,
    Matches,
    Parts,
    Progress,
    Source,
    Stats,
    StoredDocument,
    Term,
)
from docindex.search import facets as faceting
from docindex.search import search as searching
from docindex.search import vocabulary
from docindex.search.filters import bounds_of, count_facets, eligible, source_sizes
from docindex.search.hits import stored_documents
from docindex.search.request import (
    DEFAULT_CLUSTERING,
    ClusterFilterOptions,
    ClusterName,
    FilterOptions,
    Filters,
    Names,
    QueryRank,
    Rank,
    SearchOptions,
    SearchRequest,
    SimilarRank,
    check_count,
    check_jobs,
)
from docindex.store.database import OnWait
from docindex.store.location import Location, database_at
from docindex.store.sources import read_sources
from docindex.store.synonyms import read_rules, replace_rules

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

    from docindex.clusters.results import ClusterDetails, Clustering, ClusterMap, Clusters, Member, NearestCluster
    from docindex.clusters.stored import StoredClustering
    from docindex.embeddings.embedders import Embedder
    from docindex.ingest.adding import RunOptions
    from docindex.ingest.guards import Confirm
    from docindex.ingest.output import OutputFile
    from docindex.similarity.results import DuplicateGroup, Neighbours

DEFAULT_CACHE_BYTES = 1 << 30

Path = str | os.PathLike[str]


class Reader:
    """The methods that read. One from `Index.snapshot` sees the same index in every call."""

    def __init__(self, access: Access, embedder: Embedder | None = None) -> None:
        self._access, self._embedder = access, embedder

    @property
    def name(self) -> str:
        """The index's path or URL, without any password."""
        return self._access.database.name

    def __len__(self) -> int:
        with self._access.reading() as snapshot:
            return snapshot.layout.count

    def __bool__(self) -> bool:
        return True

    # Searching

    def query(self, text: str, n: int = 10, **options: Unpack[SearchOptions]) -> Hits:
        """The `n` best matches among the documents that pass the filters. The options are those of `SearchRequest`."""
        return self._access.read(searching.search, text, SearchRequest.of(n, options), self._embedder)

    def query_many(self, texts: Iterable[str], n: int = 10, **options: Unpack[SearchOptions]) -> builtins.list[Hits]:
        """What `query` gives for each text, all from one snapshot."""
        return self.search_many(texts, SearchRequest.of(n, options))

    def search(self, text: str, request: SearchRequest) -> Hits:
        """`query`, with its options as one value."""
        return self._access.read(searching.search, text, request, self._embedder)

    def search_many(self, texts: Iterable[str], request: SearchRequest) -> builtins.list[Hits]:
        """`query_many`, with its options as one value."""
        if isinstance(texts, str):
            raise InputError("query_many takes a list of queries. For one, use query.")
        with self._access.reading() as snapshot:
            return [*searching.search_many(snapshot, texts, request, self._embedder)]

    def highlight(self, query: str, texts: Iterable[str]) -> builtins.list[Parts]:
        """Each text in pieces, with whether the query matches the piece."""
        with self._access.reading() as snapshot:
            return searching.highlight(snapshot, query, texts)

    def complete(self, text: str, **filters: Unpack[FilterOptions]) -> str:
        """A query that is being typed, with `*` after a last word that is far rarer than those that start with it."""
        from docindex.search.completion import complete

        with self._access.reading() as snapshot:
            return complete(snapshot, text, _passing(snapshot, filters))

    def matches(self, query: str, id: Name, *, near: int = 0) -> Matches:
        """Where the query matches in the document's text. If there are very many, those `near` an offset."""
        from docindex.search.in_document import matches_in

        with self._access.reading() as snapshot:
            return matches_in(snapshot, find_slots(snapshot, [id]).item(), query, check_count("near", near))

    def rankings(self) -> builtins.list[QueryRank]:
        """What `rank` may be in this index."""
        with self._access.reading() as snapshot:
            has_vectors = any(model.is_finished for model in snapshot.models()[:1])
            return [*get_args(QueryRank if has_vectors else Rank)]

    # Comparing documents

    def similar(
        self,
        id: Name | None = None,
        n: int = 10,
        *,
        text: str | None = None,
        rank: SimilarRank = "tfidf",
        details: bool = False,
        full: bool = False,
        **filters: Unpack[FilterOptions],
    ) -> Hits:
        """The `n` documents nearest to the named one, itself left out, or to a `text` that need not be in the index."""
        request = SearchRequest.of(n, {"rank": rank, "details": details, "full": full, **filters})
        with self._access.reading() as snapshot:
            passing = searching.passing_slots(snapshot, request)
            if id is not None and text is None:
                slot = find_slots(snapshot, [id], passing, _bounds(snapshot, request.within)).item()
                return searching.like_document(snapshot, slot, rank, passing).hits(request)
            if text is not None and id is None:
                return searching.like_text(snapshot, text, rank, passing, self._embedder).hits(request)
        raise InputError("Give either a document's id or a text.")

    def similar_many(
        self, ids: Iterable[Name] | None = None, n: int = 10, *, rank: Rank = "tfidf", **filters: Unpack[FilterOptions]
    ) -> builtins.list[Neighbours]:
        """What `similar` finds for each named document, or else for each document that passes the filters."""
        from docindex.similarity.neighbours import neighbours_of

        if isinstance(ids, str | int):
            raise InputError("similar_many takes a list of ids, or none for all. For one, use similar.")
        with self._access.reading() as snapshot:
            chosen, bounds = eligible(snapshot, Filters.of(**filters)), _bounds(snapshot, filters.get("within"))
            asked = np.flatnonzero(chosen) if ids is None else find_slots(snapshot, ids, chosen, bounds)
            return neighbours_of(snapshot, asked, chosen, check_count("n", n), rank)

    def duplicates(self, threshold: float = 0.9, **filters: Unpack[FilterOptions]) -> builtins.list[DuplicateGroup]:
        """Groups of documents that are linked by `tfidf` cosines of `threshold` or more, largest first."""
        from docindex.similarity.duplicates import duplicates_among

        with self._access.reading() as snapshot:
            return duplicates_among(snapshot, eligible(snapshot, Filters.of(**filters)), threshold)

    def to_matrix(
        self,
        rank: Rank = "tfidf",
        *,
        ngrams: int = 1,
        min_df: int | float = 1,
        max_df: int | float = 1.0,
        **filters: Unpack[FilterOptions],
    ) -> tuple[csr_matrix, builtins.list[tuple[str, str]], builtins.list[str]]:
        """A matrix of the ranking's document weights, the source and id of each row, and the word of each column.

        `tfidf` gives what `TfidfVectorizer` would, and `counts` what `CountVectorizer` would. Filters choose rows,
        and the columns that those rows use.
        """
        from docindex.similarity.matrix import matrix_of

        with self._access.reading() as snapshot:
            return matrix_of(snapshot, eligible(snapshot, Filters.of(**filters)), rank, ngrams, min_df, max_df)

    # Looking inside

    def show(
        self,
        id: Name,
        *,
        passage: int | None = None,
        around: int = 0,
        page: int | None = None,
        within: FilterOptions | None = None,
    ) -> StoredDocument:
        """The document with that id, that path ending in `source/id`, or that pair of source and id.

        With `passage` or `page`, a `DocumentPart` that has only that text, and that of `around` passages on each side.
        """
        with self._access.reading() as snapshot:
            slots = find_slots(snapshot, [id], bounds=_bounds(snapshot, within))
            is_whole = passage is None and page is None and not around
            [document] = stored_documents(snapshot, snapshot.rows(slots, text=is_whole), full=is_whole)
            if is_whole:
                return document
            return read_part(snapshot, slots.item(), document, passage, check_count("around", around), page)

    def origins(self, ids: Iterable[Name], *, within: FilterOptions | None = None) -> builtins.list[str | None]:
        """The origin of each named document, as `show` gives it."""
        if isinstance(ids, str | int):
            raise InputError("origins takes a list of ids. Put one in a list of its own.")
        with self._access.reading() as snapshot:
            rows = snapshot.rows(find_slots(snapshot, ids, bounds=_bounds(snapshot, within)))
            return [document.origin for document in stored_documents(snapshot, rows, full=False)]

    def contents(self, id: Name) -> Contents:
        """Where the document's passages, pages and headings start."""
        from docindex.search.in_document import contents_of

        with self._access.reading() as snapshot:
            return contents_of(snapshot, find_slots(snapshot, [id]).item())

    def files_among(self, ids: Iterable[tuple[str, str]]) -> set[tuple[str, str]]:
        """Those of these pairs of source and id that are whole files, and not records."""
        from docindex.engine.origins import files_among

        with self._access.reading() as snapshot:
            return files_among(snapshot, set(ids))

    def list(
        self,
        n: int | None = None,
        *,
        offset: int = 0,
        full: bool = False,
        sort: str | None = None,
        **filters: Unpack[FilterOptions],
    ) -> builtins.list[StoredDocument]:
        """The documents that pass the filters, in the order they were added or of `sort`. `full` adds their text."""
        from docindex.search.sorting import sorted_slots

        with self._access.reading() as snapshot:
            slots = sorted_slots(snapshot, sort, Filters.of(**filters))[check_count("offset", offset) :]
            slots = slots if n is None else slots[: check_count("n", n)]
            return [
                one for rows in snapshot.row_batches(slots, text=full) for one in stored_documents(snapshot, rows, full)
            ]

    def count(self, *, facets: Names = None, **filters: Unpack[FilterOptions]) -> Counts:
        """How many documents pass the filters, in all and by their value of each field in `facets`."""
        chosen = Filters.of(**filters)
        with self._access.reading() as snapshot:
            passing = eligible(snapshot, chosen)
            counts = count_facets(snapshot, facets, passing, chosen)
            return Counts(int(np.count_nonzero(passing)), counts)

    def sources(self, **filters: Unpack[FilterOptions]) -> builtins.list[Source]:
        """Each source with its number of documents that pass the filters, its place and the options it remembers."""
        with self._access.reading() as snapshot:
            sizes, stored = source_sizes(snapshot, _passing(snapshot, filters)), read_sources(snapshot.session)
            return [Source(name, sizes[name], one.place, one.options) for name, one in stored.items() if name in sizes]

    def terms(self, n: int | None = None, *, prefix: str = "") -> builtins.list[Term]:
        """The terms that documents have, but for stop words, commonest first; or those that `prefix*` stands for."""
        with self._access.reading() as snapshot:
            return vocabulary.commonest_terms(snapshot, None if n is None else check_count("n", n), prefix)

    def synonyms(self) -> builtins.list[str]:
        """The lines of the index's synonyms, in Solr's format."""
        with self._access.reading() as snapshot:
            return read_rules(snapshot.session)

    def fields(self, **filters: Unpack[FilterOptions]) -> builtins.list[Field]:
        """The fields of the documents that pass the filters, named in lower case."""
        from docindex.search.choices import fields_passing

        with self._access.reading() as snapshot:
            return [*fields_passing(snapshot, Filters.of(**filters))]

    def in_other_case(self, comparison: str, **filters: Unpack[FilterOptions]) -> builtins.list[str]:
        """The values that `field=value` would match but for their letter case."""
        from docindex.search.choices import in_other_case

        with self._access.reading() as snapshot:
            return in_other_case(snapshot, comparison, Filters.of(**filters))

    def stats(self) -> Stats:
        """What the index holds, how large it is, and its settings."""
        from docindex.engine.vectors import unembedded

        with self._access.reading() as snapshot:
            layout, settings = snapshot.layout, snapshot.analysis.settings
            model = next(iter(snapshot.models()), None)
            return Stats(
                documents=layout.count,
                terms=vocabulary.count_terms(snapshot),
                sources=len(snapshot.source_names()),
                clusterings=len(clusterings_of(snapshot)),
                segments=len(layout.segments),
                removed=layout.slots - layout.count,
                bytes=snapshot.session.bytes_used(),
                analyzer=settings.analyzer,
                language=settings.language,
                fields=faceting.field_names(snapshot),
                model=model.name if model else None,
                unembedded=len(unembedded(snapshot, model)) if model else None,
            )

    def export(self, file: Path | IO[bytes], **filters: Unpack[FilterOptions]) -> int:
        """Write the documents as JSONL that `add_paths` restores, and return their number. A path may end in .gz."""
        from docindex.ingest.exporting import export

        with self._access.reading() as snapshot:
            snapshot.session.keep_snapshot()
            return export(snapshot, eligible(snapshot, Filters.of(**filters)), file)

    # Reading clusters

    def cluster_list(
        self,
        *,
        name: str = DEFAULT_CLUSTERING,
        terms: int = 10,
        by: str | None = None,
        mean: str | None = None,
        **filters: Unpack[FilterOptions],
    ) -> Clusters:
        """Each cluster's size, label and top terms, among the documents that pass. The result's `other` is Other.

        `by` is a field to count by, or a date field and `:month`. `mean` is a field of numbers to average.
        """
        from docindex.clusters.breakdown import list_clusters

        with self._clustering(name, filters) as clustering:
            return list_clusters(clustering, check_count("terms", terms), by, mean)

    def cluster_show(
        self,
        cluster: ClusterName,
        n: int = 5,
        *,
        name: str = DEFAULT_CLUSTERING,
        terms: int = 10,
        full: bool = False,
        **filters: Unpack[ClusterFilterOptions],
    ) -> ClusterDetails:
        """One cluster, named by its number or key, or "other", with its `n` most typical documents."""
        with self._clustering(name, filters) as clustering:
            return clustering.details(cluster, check_count("n", n), check_count("terms", terms), full)

    def cluster_documents(
        self,
        cluster: ClusterName,
        n: int = 10,
        *,
        offset: int = 0,
        name: str = DEFAULT_CLUSTERING,
        **filters: Unpack[ClusterFilterOptions],
    ) -> builtins.list[StoredDocument]:
        """A cluster's documents with their text, most typical first, for paging through."""
        with self._clustering(name, filters) as clustering:
            slots = clustering.by_typicality(cluster)[check_count("offset", offset) :][: check_count("n", n)]
            return stored_documents(clustering.snapshot, clustering.snapshot.rows(slots, text=True), full=True)

    def cluster_members(
        self,
        cluster: ClusterName | None = None,
        *,
        name: str = DEFAULT_CLUSTERING,
        full: bool = False,
        **filters: Unpack[ClusterFilterOptions],
    ) -> builtins.list[Member]:
        """Every document of the clustering, or of one cluster. One in Other has None for its cluster."""
        with self._clustering(name, filters) as clustering:
            return clustering.members(cluster, full)

    def cluster_labels(
        self, clusters: Iterable[ClusterName], *, name: str = DEFAULT_CLUSTERING, **filters: Unpack[FilterOptions]
    ) -> dict[ClusterName, str]:
        """These clusters' labels, in the words of the documents that pass the filters."""
        with self._clustering(name, filters) as clustering:
            return clustering.labels(clusters)

    def cluster_of(self, ids: Iterable[Name], clustering: str = DEFAULT_CLUSTERING) -> builtins.list[int | None]:
        """The cluster of each named document, or None if it is in Other or outside the clustering."""
        if isinstance(ids, str | int):
            raise InputError("cluster_of takes a list of ids. Put one in a list of its own.")
        with self._access.reading() as snapshot:
            clusters = membership(snapshot, clustering).clusters[find_slots(snapshot, ids)]
            return [cluster if cluster >= 0 else None for cluster in clusters.tolist()]

    def cluster_assign(self, text: str, *, name: str = DEFAULT_CLUSTERING) -> NearestCluster:
        """The cluster that a document with this text would join. Nothing is stored."""
        if not isinstance(text, str):
            raise InputError(f"The text must be a str, not {type(text).__name__}.")
        with self._clustering(name) as clustering:
            return clustering.assign(text)

    def cluster_runs(self) -> builtins.list[Clustering]:
        """The stored clusterings, oldest first."""
        from docindex.clusters.stored import StoredClustering

        with self._access.reading() as snapshot:
            return [StoredClustering(snapshot, name).summary() for name in clusterings_of(snapshot)]

    def cluster_map(self, *, name: str = DEFAULT_CLUSTERING, **filters: Unpack[FilterOptions]) -> ClusterMap:
        """Where to draw each cluster, and a sample of about 1,500 documents."""
        from docindex.clusters.plots.map import map_of

        with self._clustering(name, filters) as clustering:
            return map_of(clustering.snapshot, name, clustering.filters)

    def cluster_plot(
        self,
        path: Path,
        *,
        name: str = DEFAULT_CLUSTERING,
        by: str | None = None,
        mean: str | None = None,
        **filters: Unpack[FilterOptions],
    ) -> str:
        """Draw the map in a PNG, SVG or PDF file, or with `by` each cluster's share of each value.

        Returns the characters that came out as boxes, because no installed font has them.
        """
        from docindex.clusters.plots.plot import plot
        from docindex.ingest.output import OutputFile

        with self._clustering(name, filters) as clustering:
            output, picture = OutputFile(clustering.snapshot, path), plot(clustering, path, by, mean)
        with output.writing() as stream:
            stream.write(picture.data)
        return picture.missing

    @contextmanager
    def _clustering(self, name: str, filters: Mapping[str, Any] | None = None) -> Iterator[StoredClustering]:
        """The filter `cluster` refers to this clustering, unless the filters name another."""
        from docindex.clusters.stored import StoredClustering

        options: dict[str, Any] = {"clustering": name, **(filters or {})}
        with self._access.reading() as snapshot:
            yield StoredClustering(snapshot, name, Filters.of(**options))

    # Measuring

    def evaluate_ranking(
        self,
        queries: Path | Mapping[str, str],
        qrels: Path | Mapping[str, Mapping[str, int]],
        *,
        rank: QueryRank | None = None,
        expand: bool = False,
        fuzzy: bool = False,
        progress: Progress | None = None,
        on_note: Callable[[str], None] = lambda note: None,
    ) -> dict[str, float]:
        """The means of `ndcg@10`, `map`, `mrr` and `recall@100`, and how many judged `queries` they are over.

        Give BEIR or TREC files, or mappings by id: of texts, and of each judged document's grade. Queries are taken as
        plain words. `on_note` is told of judged queries and relevant documents that are missing.
        """
        from docindex.evaluation import files, ranking

        texts = queries if isinstance(queries, Mapping) else files.read_queries(queries)
        grades = qrels if isinstance(qrels, Mapping) else files.read_qrels(qrels)
        request = SearchRequest(n=ranking.DEPTH, rank=rank, expand=expand, fuzzy=fuzzy, plain=True)
        with self._access.reading() as snapshot:
            return ranking.evaluate(snapshot, texts, grades, request, progress, on_note, self._embedder)

    def evaluate_neighbours(
        self, n: int = 10, *, label: str | None = None, label_file: Path | None = None, rank: Rank = "tfidf"
    ) -> dict[str, float]:
        """The `accuracy`, or mean share of each document's `n` nearest that have its label, over so many `documents`.

        Labels are a field's values or the rows of a CSV file of ids and labels. Documents without one are left out.
        """
        from docindex.evaluation import agreement, labels

        with self._access.reading() as snapshot:
            classes = labels.classes_by_slot(snapshot, label, label_file)
            return agreement.neighbour_accuracy(snapshot, classes, check_count("n", n), rank)

    def evaluate_clusters(
        self, *, label: str | None = None, label_file: Path | None = None, name: str = DEFAULT_CLUSTERING
    ) -> dict[str, float]:
        """The clustering's `nmi`, `ari` and `purity` over so many labelled `documents`. See `evaluate_neighbours`."""
        from docindex.evaluation import agreement, labels

        with self._clustering(name) as clustering:
            classes = labels.classes_by_slot(clustering.snapshot, label, label_file)
            return agreement.cluster_agreement(clustering, classes)


class Writer(Reader):
    """The methods that read and write. One from `Index.transaction` sees its own changes before others do."""

    def add(
        self, documents: Iterable[Document] | Document, *, jobs: int | None = None, executor: Executor | None = None
    ) -> Report:
        """Add the documents. One with the source and id of a stored document replaces it, unless it is the same.

        Many are committed in parts, and running it again finishes the job. For all or nothing, use `transaction`.
        """
        from docindex.ingest.pipeline import add_documents

        documents = [documents] if isinstance(documents, Document) else documents
        return self._adding({"jobs": jobs, "executor": executor}, add_documents, documents, jobs, executor)

    def add_records(
        self, records: Any, *, source: str = DEFAULT_SOURCE, confirm: Confirm = False, **options: Unpack[RunOptions]
    ) -> Report:
        """Add a document for each row of a pandas or polars frame or an Arrow table, or for each dict or text.

        Giving unrelated text to most of the stored documents whose ids it reuses needs `confirm`.
        """
        from docindex.ingest.adding import add_records

        return self._adding(options, partial(add_records, removes=False), records, source, confirm, options)

    def sync_records(
        self, records: Any, *, source: str, confirm: Confirm = False, **options: Unpack[RunOptions]
    ) -> Report:
        """`add_records`, then remove the source's documents that a program gave and that these records lack."""
        from docindex.ingest.adding import add_records

        return self._adding(options, partial(add_records, removes=True), records, source, confirm, options)

    def add_sql(
        self,
        sql: str,
        from_: Location,
        *,
        source: str,
        take_over: bool = False,
        confirm: Confirm = False,
        **options: Unpack[RunOptions],
    ) -> Report:
        """Add a document for each row of a query on a SQLite or Postgres database. `sync` runs it again."""
        from docindex.ingest.adding_queries import add_sql

        return self._adding(options, partial(add_sql, removes=False), sql, from_, source, take_over, confirm, options)

    def sync_sql(
        self,
        sql: str,
        from_: Location,
        *,
        source: str,
        take_over: bool = False,
        confirm: Confirm = False,
        **options: Unpack[RunOptions],
    ) -> Report:
        """`add_sql`, then remove the rows that have gone."""
        from docindex.ingest.adding_queries import add_sql

        return self._adding(options, partial(add_sql, removes=True), sql, from_, source, take_over, confirm, options)

    def add_paths(
        self,
        paths: Iterable[Path] | Path,
        *,
        source: str | None = None,
        take_over: bool = False,
        confirm: Confirm = False,
        **options: Unpack[RunOptions],
    ) -> Report:
        """Add and update from folders, files and record files. Nothing is removed.

        A source remembers its place: `source` updates one from anywhere for this call, and `take_over` moves it.
        A record file that gives unrelated text to most of the documents whose ids it reuses needs `confirm`.
        """
        from docindex.ingest.adding import add_paths

        return self._adding(options, partial(add_paths, removes=False), paths, source, take_over, confirm, options)

    def sync(
        self,
        paths: Iterable[Path] | Path | None = None,
        *,
        source: str | None = None,
        take_over: bool = False,
        confirm: Confirm = False,
        **options: Unpack[RunOptions],
    ) -> Report:
        """`add_paths` to known sources, then remove what has gone. With no paths, all sources on this machine.

        Removing more than 20 documents and more than half of a source needs `confirm`.
        """
        from docindex.ingest.adding import add_paths

        return self._adding(options, partial(add_paths, removes=True), paths, source, take_over, confirm, options)

    def _adding(self, options: RunOptions, add: Callable[..., Report], *arguments: Any) -> Report:
        """Every way of adding goes through here. Within a transaction, embedding waits for its end."""
        return add(self._access, *arguments)

    def remove(
        self,
        ids: Iterable[Name] | Name | None = None,
        *,
        source: str | None = None,
        missing_ok: bool = False,
        dry_run: bool = False,
        confirm: Confirm = False,
    ) -> Report:
        """Remove the named documents, or with no `ids` a whole source. Given both, the ids are those of that source.

        Removing more than 20 documents and more than half of a source needs `confirm`.
        `missing_ok` ignores names and sources that are already gone.
        """
        from docindex.ingest.removing import remove

        return remove(self._access, ids, source, dry_run, confirm, missing_ok)

    def set_synonyms(self, rules: str | Iterable[str]) -> None:
        """Replace the synonyms by a text in Solr's format, or its lines. Queries use them at once."""
        from docindex.search.synonyms import check_rules

        with self._access.reading() as snapshot:
            lines = check_rules(rules, snapshot.analyzer)
        with self._access.writing() as transaction:
            replace_rules(transaction.session, lines)

    def cluster_fit(
        self,
        k: int | str = "auto",
        *,
        name: str = DEFAULT_CLUSTERING,
        seed: int = 0,
        ngrams: int = 1,
        min_df: int | float | None = None,
        max_df: int | float = 1.0,
        ignore: Names = None,
        terms: int = 10,
        executor: Executor | None = None,
        progress: Progress | None = None,
        **filters: Unpack[FilterOptions],
    ) -> Clusters:
        """Cluster the documents that pass the filters, and store the result instead of any with that name.

        `min_df` and `max_df` are counts if int and shares if float. Passes over all documents run on `executor`.
        The words in `ignore` are left out. Without it, those of the clustering that is replaced are.
        Other writers go on meanwhile, and what they add is assigned when the clustering is stored.
        """
        from docindex.clusters.algorithm.options import FitOptions
        from docindex.clusters.fitting import fit_clustering

        options = FitOptions.of(k=k, seed=seed, ngrams=ngrams, min_df=min_df, max_df=max_df, ignore=ignore)
        terms = check_count("terms", terms)
        return fit_clustering(self._access, name, options, Filters.of(**filters), terms, executor, progress)

    def cluster_rename(self, cluster: ClusterName, label: str, *, name: str = DEFAULT_CLUSTERING) -> None:
        """Give a cluster a label of your own. After a refit, the cluster that continues this one inherits it."""
        from docindex.clusters.stored import StoredClustering

        with self._access.writing() as transaction:
            StoredClustering(transaction.snapshot(), name).rename(cluster, label)

    def cluster_merge(
        self, *clusters: ClusterName | Iterable[ClusterName], name: str = DEFAULT_CLUSTERING, terms: int = 10
    ) -> Clusters:
        """Merge clusters, given one by one or as a list, into the first. The others' numbers fall out of use."""
        from docindex.clusters.corrections import Correction

        with self._access.writing() as transaction:
            return Correction(transaction, name, check_count("terms", terms)).merge(clusters)

    def cluster_split(
        self, cluster: ClusterName, k: int | str = 2, *, name: str = DEFAULT_CLUSTERING, terms: int = 10
    ) -> Clusters:
        """Make `k` clusters of one, or of "other". The largest keeps the number, and the rest get new ones."""
        from docindex.clusters.corrections import Correction

        with self._access.writing() as transaction:
            return Correction(transaction, name, check_count("terms", terms)).split(cluster, k)

    def cluster_move(
        self, ids: Iterable[Name] | Name, to: ClusterName, *, name: str = DEFAULT_CLUSTERING, terms: int = 10
    ) -> Clusters:
        """Put the named documents in a cluster, or in "other", where they stay through any edits."""
        from docindex.clusters.corrections import Correction

        with self._access.writing() as transaction:
            return Correction(transaction, name, check_count("terms", terms)).move(ids, to)

    def cluster_drop(self, name: str = DEFAULT_CLUSTERING) -> None:
        """Remove a clustering. Its documents stay."""
        from docindex.clusters.stored import StoredClustering

        with self._access.writing() as transaction:
            StoredClustering(transaction.snapshot(), name).drop()


class Index(Writer):
    """A search index in a SQLite file or a Postgres database. Threads may share it."""

    _access: SharedAccess

    def __init__(
        self,
        location: Location,
        *,
        create: bool = False,
        exist_ok: bool = True,
        analyzer: str | None = None,
        language: str | None = None,
        stop_words: Iterable[str] | None = None,
        add_stop_words: Iterable[str] | None = None,
        cache_bytes: int = DEFAULT_CACHE_BYTES,
        on_wait: OnWait | None = None,
        embedder: Any = None,
    ) -> None:
        """Open the index at a path, a URL or ":memory:". With `create`, make it if there is none.

        `analyzer`, `language` and the stop words are for a new index; an existing one must agree with those given.
        `cache_bytes` bounds the postings and vectors kept in memory. `on_wait` is told when a change waits for another
        writer. `embedder` is the function that made the index's vectors, or is to make them: see `embed`.
        """
        embedder = _as_embedder(embedder)
        database = database_at(location)
        try:
            choice = AnalyzerChoice(analyzer, language, stop_words, add_stop_words)
            analysis = open_or_create(database, choice, create or database.is_temporary, exist_ok, on_wait)
        except BaseException:
            database.close()
            raise
        super().__init__(SharedAccess(database, analysis, cache_bytes, on_wait), embedder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Index({self.name!r})"

    def close(self) -> None:
        self._access.database.close()

    @contextmanager
    def snapshot(self) -> Iterator[Reader]:
        """One unchanging index, for the length of the block. Writers do not wait for it."""
        with self._access.reading() as snapshot, closing(HeldAccess(snapshot)) as access:
            snapshot.session.keep_snapshot()
            yield Reader(access, self._embedder)

    @contextmanager
    def transaction(self) -> Iterator[Writer]:
        """Changes that are committed together when the block ends, or not at all. Other writers wait meanwhile."""
        with self._access.writing() as transaction, closing(HeldAccess(transaction)) as access:
            first_number = transaction.state.next_number
            has_vectors = bool(transaction.snapshot().models())
            yield Writer(access, self._embedder)
        if has_vectors:
            self._embed_added(first_number, {})

    def embed(
        self,
        model: Path | None = None,
        *,
        embedder: Any = None,
        jobs: int | None = None,
        executor: Executor | None = None,
        progress: Progress | None = None,
        on_note: Callable[[str], None] = lambda note: None,
    ) -> Embedded:
        """Give every passage a vector, to search by meaning. Running it again finishes the job; later adds keep it up.

        `model` is an ONNX sentence encoder's folder or its name on the Hugging Face hub. `embedder` is instead a named
        function from a list of texts to their vectors, an object with such an `encode`, or a pair of a name and either.
        With neither, the index keeps its model or gets the default. `on_note` is told before anything is fetched.
        """
        from docindex.embeddings.run import Workers, embed

        if model is not None and embedder is not None:
            raise InputError("Give either a model or an embedder.")
        given = _as_embedder(embedder) or self._embedder
        done = embed(self._access, model, given, Workers(check_jobs(jobs), executor, progress), on_note)
        self._embedder = given if model is None else None
        return done

    def embed_drop(self) -> None:
        """Remove the vectors, so that queries go by words again."""
        from docindex.embeddings.run import drop

        drop(self._access)

    def _adding(self, options: RunOptions, add: Callable[..., Report], *arguments: Any) -> Report:
        first_number = self._access.read(
            lambda snapshot: snapshot.view.state.next_number if snapshot.models() else None
        )
        report = add(self._access, *arguments)
        if first_number is not None and (report.added or report.updated) and not options.get("dry_run"):
            report.notes += self._embed_added(first_number, options)
        return report

    def _embed_added(self, first_number: int, options: RunOptions) -> builtins.list[str]:
        from docindex.embeddings.run import Workers, embed_added

        workers = Workers(options.get("jobs"), options.get("executor"), options.get("progress"))
        return embed_added(self._access, first_number, self._embedder, workers)

    def check(self, progress: Progress | None = None) -> Checkup:
        """Verify the postings against the stored text, and every count and assignment. Writers need not stop."""
        from docindex.clusters import maintenance
        from docindex.engine.check import check

        with self._access.reading() as snapshot:
            snapshot.session.keep_snapshot()
            return check(snapshot, maintenance, progress)

    def optimize(self) -> None:
        """Merge all segments into one, which drops what is left of removed documents, and give free space back."""
        from docindex.clusters import maintenance
        from docindex.engine.erasure import optimize

        optimize(self._access, maintenance)

    def reindex(
        self,
        *,
        analyzer: str | None = None,
        language: str | None = None,
        stop_words: Iterable[str] | None = None,
        add_stop_words: Iterable[str] | None = None,
        progress: Progress | None = None,
    ) -> None:
        """Rebuild the postings from the stored text, with any settings changed. Writers wait; readers do not."""
        from docindex.clusters import maintenance
        from docindex.engine.rebuild import rebuild

        with self._access.writing() as transaction:
            chosen = AnalyzerChoice(analyzer, language, stop_words, add_stop_words).resolve(
                transaction.analysis.settings
            )
            rebuild(transaction, chosen, maintenance, progress)

    def copy(self, destination: Location, progress: Progress | None = None) -> None:
        """Make a consistent copy in a new file or Postgres schema, whole or not at all. Writers need not stop."""
        from docindex.clusters import maintenance
        from docindex.engine.copy import copy

        copy(self._access.database, destination, maintenance, progress)


def _passing(snapshot: Snapshot, filters: FilterOptions) -> Mask | None:
    return None if (chosen := Filters.of(**filters)).pass_all else eligible(snapshot, chosen)


def _bounds(snapshot: Snapshot, within: FilterOptions | None) -> Mask | None:
    return bounds_of(snapshot, Filters.of(within=within).within)


def _as_embedder(function: Any) -> Embedder | None:
    if function is None:
        return None
    from docindex.embeddings.embedders import of_function

    return of_function(function)


def upgrade(location: Location, *, progress: Progress | None = None, on_wait: OnWait | None = None) -> str:
    """Bring an index that an earlier release wrote to this one's format, whole or not at all, and say what was done."""
    from docindex.clusters import maintenance
    from docindex.engine.upgrade import upgrade

    with closing(database_at(location)) as database:
        return upgrade(database, maintenance, progress, on_wait)


def copy(location: Location, destination: Location, *, progress: Progress | None = None) -> Copied:
    """`Index.copy` for an index of any format up to this release's, which the copy keeps."""
    from docindex.clusters import maintenance
    from docindex.engine.copy import copy

    with closing(database_at(location)) as database:
        return copy(database, destination, maintenance, progress)


def output_file(reader: Reader, path: Path, inputs: Iterable[Path]) -> OutputFile:
    """For the command line: a file to write results to, checked as `export` checks its own."""
    from docindex.ingest.output import OutputFile

    with reader._access.reading() as snapshot:
        return OutputFile(snapshot, path, inputs)
