"""The tools. Each calls a snapshot of the index within the server's bounds. A model reads their docstrings."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from docindex.clusters.results import Cluster
from docindex.engine.names import Name
from docindex.errors import InputError, NotFoundError, Step
from docindex.index import Index, Reader
from docindex.mcp import parameters as given
from docindex.mcp.answers import Answer, Entry, citation, clip, passage_entry, present
from docindex.results import DocumentPart, Field, Hit, Hits, Source, ValueCount
from docindex.search.request import DEFAULT_CLUSTERING, ClusterFilterOptions, FilterOptions, SearchRequest

_SEARCH = SearchRequest(passages=True, only_phrases=True, count=True, suggest=True)
_PASSAGES_OF_A_PART = 60
_COMMONEST_VALUES = 5
_SNIPPET_LENGTH = 400


class Tools:
    def __init__(self, index: Index, bounds: FilterOptions) -> None:
        self._index, self._bounds = index, bounds
        self._clustering = bounds.get("clustering", DEFAULT_CLUSTERING)

    def search(
        self,
        query: given.Query,
        n: given.Count = 10,
        offset: given.Offset = 0,
        document: given.Document = None,
        where: given.Where = (),
        any_of: given.AnyOf = (),
        source: given.Sources = (),
        theme: given.Theme = None,
        sort: given.Sort = None,
        fuzzy: given.Fuzzy = True,
    ) -> str:
        """Find the passages that best match a query, best first. Start here for any question about the documents.

        Each hit has the passage's text, and what to cite: source, id, title, page, heading, link and origin (the file
        it came from). One document may give several hits. If the hits miss, try the words that the document itself
        would use. If a passage stops short of the answer, give its source, id and passage to read.
        """
        n, filters = min(n, given.MAX_HITS), self._filters(where, any_of, source, theme)
        request = replace(
            _SEARCH, n=n + 1, offset=offset, document=document or None, sort=sort or None, fuzzy=fuzzy, **filters
        )
        with self._index.snapshot() as reader:
            hits = reader.search(query, request)
            entries = [
                cited | passage_entry(hit.passage) for hit, cited in self._cited(reader, hits[:n]) if hit.passage
            ]
        answer = Answer(documents_with_the_words=hits.total, **_remarks(hits, offset))
        answer.fill("hits", entries)
        return answer.paged(offset, len(hits) > n)

    def read(
        self,
        id: given.Id,
        source: given.Source = None,
        passage: given.Passage = None,
        around: given.Around = 2,
        page: given.Page = None,
        start: given.Start = None,
    ) -> str:
        """Read a document: a passage with its neighbours, or one page, or else the whole from its beginning.

        A long document comes in parts, and each says which start gives the next. To find something in one, search
        instead of reading it through. Each passage has its page and heading to cite.
        """
        if sum(place is not None for place in (passage, page, start)) > 1:
            raise InputError("Give only one of passage, page and start.")
        part, first = self._part(_name(source, id), passage, around, page, start)
        passages = [one for one in part.passages if one.number >= first]
        answer = Answer(
            **citation(part, part.origin), passage_count=part.passage_count, page_count=part.page_count or None
        )
        answer.fill("passages", map(passage_entry, passages))
        if not passages:
            return answer.text("This page has no text.")
        following = passages[answer.taken - 1].number + 1
        return answer.text(
            f"To read on, give start={following} beside source and id." if following <= part.passage_count else None
        )

    def similar(
        self,
        id: given.Id,
        source: given.Source = None,
        n: given.Count = 10,
        offset: given.Offset = 0,
        where: given.Where = (),
        any_of: given.AnyOf = (),
        sources: given.Sources = (),
        theme: given.Theme = None,
    ) -> str:
        """Find the whole documents that are most like a given one in their words: related reports, copies, revisions.

        The score runs from 0 to 1, and above 0.9 is a near copy. The filters apply to the documents that are found.
        """
        end, filters = offset + min(n, given.MAX_HITS), self._filters(where, any_of, sources, theme)
        with self._index.snapshot() as reader:
            hits = reader.similar(_name(source, id), end + 1, details=True, **filters)
            answer = Answer()
            answer.fill("documents", self._previews(reader, hits[offset:end]))
        return answer.paged(offset, len(hits) > end)

    def themes(
        self,
        theme: given.Theme = None,
        n: given.Count = 5,
        offset: given.Offset = 0,
        where: given.Where = (),
        any_of: given.AnyOf = (),
        source: given.Sources = (),
    ) -> str:
        """List the themes that the documents have been sorted into, each with its label, size and telling words.

        Use it for an overview, or with a filter on a date to compare periods. "other" has the documents that fit no
        theme. With theme, it gives that one and its n most typical documents.
        """
        own, name = self._without_theme(where, any_of, source), self._clustering
        with self._index.snapshot() as reader:
            if name not in [one.name for one in reader.cluster_runs()]:
                raise NotFoundError("There are no themes.", Step.FIT)
            found = list(map(_theme_entry, reader.cluster_list(name=name, cluster=theme or None, **own).with_other()))
            if not (theme and found):
                answer = Answer()
                answer.fill("themes", found[offset:])
                return answer.paged(offset)
            end, answer = offset + min(n, given.MAX_HITS), Answer(**found[0])
            shown = reader.cluster_show(theme, end, name=name, terms=0, **own)
            answer.fill("typical", self._previews(reader, shown.documents[offset:]))
        return answer.paged(offset, shown.size > end)

    def describe(
        self,
        field: given.FieldName = None,
        offset: given.Offset = 0,
        where: given.Where = (),
        any_of: given.AnyOf = (),
        source: given.Sources = (),
        theme: given.Theme = None,
    ) -> str:
        """Count the documents, and list their sources and their fields with the commonest values.

        Call it to learn what is here and what the filters of the other tools can name. A document's origin is
        relative to its source's path. With field, it counts the documents by each value, which answers "how many"
        exactly, where search gives only the best few.
        """
        filters = self._filters(where, any_of, source, theme)
        with self._index.snapshot() as reader:
            counts = reader.count(facets=field or None, **filters)
            answer = Answer(documents=counts.total)
            if field:
                answer.fill("values", map(_value_entry, counts.facets[field][offset:]))
            else:
                sources = list(map(_source_entry, reader.sources(**filters)))
                fields = reader.fields(**filters)[max(offset - len(sources), 0) :]
                answer.fill("sources", sources[offset:])
                answer.fill("fields", (_field_entry(reader, one, filters) for one in fields))
        return answer.paged(offset)

    def _filters(
        self, where: Sequence[str], any_of: Sequence[str], sources: Sequence[str], theme: str | None
    ) -> FilterOptions:
        return {**self._without_theme(where, any_of, sources), "cluster": theme or None, "clustering": self._clustering}

    def _without_theme(
        self, where: Sequence[str], any_of: Sequence[str], sources: Sequence[str]
    ) -> ClusterFilterOptions:
        """A model gives an empty list for a filter that it does not want."""
        return {"where": where, "any_of": any_of or None, "source": sources, "within": self._bounds}

    def _part(
        self, name: Name, passage: int | None, around: int, page: int | None, start: int | None
    ) -> tuple[DocumentPart, int]:
        """The part to read, and the number of the first of its passages that is wanted."""
        first = 1 if start is None else start
        if passage is None:
            passage, around = (first, _PASSAGES_OF_A_PART) if page is None else (None, 0)
        part = self._index.show(name, passage=passage, around=around, page=page, within=self._bounds)
        assert isinstance(part, DocumentPart)
        return part, first

    def _cited(self, reader: Reader, hits: list[Hit]) -> Iterator[tuple[Hit, Entry]]:
        names = list({(hit.source, hit.id) for hit in hits})
        origins = dict(zip(names, reader.origins(names, within=self._bounds), strict=True))
        return ((hit, citation(hit, origins[hit.source, hit.id])) for hit in hits)

    def _previews(self, reader: Reader, hits: list[Hit]) -> Iterator[Entry]:
        for hit, cited in self._cited(reader, hits):
            snippet = "".join(text for text, _ in hit.snippet_parts())
            place = present(passage=hit.passage.number, page=hit.passage.page) if hit.passage else {}
            yield cited | {"score": round(hit.score, 2), **place, "snippet": clip(snippet, _SNIPPET_LENGTH)}


def _name(source: str | None, id_: str) -> Name:
    return (source, id_) if source else id_


def _remarks(hits: Hits, offset: int) -> Entry:
    """What a model must know to judge the hits, or to ask better."""
    nothing = "No passage matches. Try other words, fewer operators or fewer filters."
    return {
        "also_searched": dict(hits.corrections) or None,
        "did_you_mean": None if hits.corrections else clip(hits.suggestion),
        "documents_excluded_by_the_query": hits.excluded or None,
        "note": None if hits or offset else nothing,
    }


def _theme_entry(cluster: Cluster) -> Entry:
    theme, words = cluster.key if cluster.cluster is None else cluster.cluster, [one.term for one in cluster.terms]
    return {"theme": theme, "label": cluster.label, "documents": cluster.size, "words": list(map(clip, words))}


def _source_entry(source: Source) -> Entry:
    """The path of a query's rows is a database's address, which is left out."""
    path = source.place["path"] if source.place and "query" not in source.place else None
    return present(name=source.name, documents=source.documents, path=path)


def _field_entry(reader: Reader, field: Field, filters: FilterOptions) -> Entry:
    commonest = reader.count(facets=field.name, **filters).facets[field.name][:_COMMONEST_VALUES]
    return present(name=clip(field.name), distinct_values=field.values, commonest=list(map(_value_entry, commonest)))


def _value_entry(count: ValueCount) -> Entry:
    return {"value": count.value, "documents": count.count}
