"""tantivy, through its Python bindings."""

import os
from functools import cached_property
from pathlib import Path
from typing import Self

import tantivy

from benchmarks.engines.base import TOP, UpdatableEngine
from benchmarks.records import Record, read_records

HEAP_BYTES = 1_000_000_000
"""As much as docindex's `add` may use. A large heap leaves few segments, which is best for queries too."""

SNIPPET_CHARACTERS = 200


class Tantivy(UpdatableEngine):
    name = "tantivy"
    tokenizer, bytes_a_character = "en_stem", 1

    def load(self, corpus: str) -> None:
        schema = tantivy.SchemaBuilder()
        schema.add_text_field("id", stored=True, tokenizer_name="raw", index_option="basic")
        schema.add_text_field("source", stored=True, tokenizer_name="raw", index_option="basic")
        schema.add_text_field("text", stored=True, tokenizer_name=self.tokenizer, index_option="position")
        writer = self._set_up(tantivy.Index(schema.build(), str(self.place))).writer(HEAP_BYTES, os.cpu_count() or 1)
        for record in read_records(Path(corpus)):
            _replace(writer, record)
        writer.commit()
        writer.wait_merging_threads()

    def __enter__(self) -> Self:
        self.index = self._set_up(tantivy.Index.open(str(self.place)))
        self.index.config_reader("manual")
        self.searcher = self.index.searcher()
        return self

    def __exit__(self, *_: object) -> None:
        if writer := vars(self).pop("_writer", None):
            writer.wait_merging_threads()
        del self.searcher, self.index

    def count(self) -> int:
        self.index.reload()
        return self.index.searcher().num_docs

    def search(self, query: str) -> list[str]:
        return [self.searcher.doc(address)["id"][0] for _, address in self.search_without_ids(query)]

    def search_without_ids(self, query: str) -> list[tuple[float, tantivy.DocAddress]]:
        return self.searcher.search(self.index.parse_query(query, ["text"]), TOP, count=False).hits

    def snippets(self, query: str) -> list[str]:
        parsed = self._parse_for_snippets(query)
        generator = tantivy.SnippetGenerator.create(self.searcher, parsed, self.index.schema, "text")
        generator.set_max_num_chars(SNIPPET_CHARACTERS * self.bytes_a_character)
        hits = self.searcher.search(parsed, TOP, count=False).hits
        return [generator.snippet_from_doc(self.searcher.doc(address)).to_html() for _, address in hits]

    def search_fuzzily(self, query: str) -> list[str]:
        """Each term also matches those that are one slip away, a swap among them."""
        parsed = self.index.parse_query(query, ["text"], fuzzy_fields={"text": (False, 1, True)})
        return [
            self.searcher.doc(address)["id"][0] for _, address in self.searcher.search(parsed, TOP, count=False).hits
        ]

    def add(self, record: Record) -> None:
        _replace(self._writer, record)
        self._writer.commit()

    @cached_property
    def _writer(self) -> tantivy.IndexWriter:
        return self.index.writer(num_threads=1)

    def _set_up(self, index: tantivy.Index) -> tantivy.Index:
        return index

    def _parse_for_snippets(self, query: str) -> tantivy.Query:
        return self.index.parse_query(query, ["text"])


class TantivyOfPairs(Tantivy):
    """For scripts without spaces, where it indexes pairs of characters, as docindex does."""

    tokenizer, bytes_a_character = "pairs", 3

    def _set_up(self, index: tantivy.Index) -> tantivy.Index:
        pairs = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.ngram(2, 2)).filter(tantivy.Filter.lowercase())
        index.register_tokenizer(self.tokenizer, pairs.build())
        return index

    def _parse_for_snippets(self, query: str) -> tantivy.Query:
        """Each pair is a word of the query, since the parser would make a phrase of a longer word's pairs."""
        pairs = [word[at : at + 2] for word in query.split() for at in range(len(word) - 1)]
        return super()._parse_for_snippets(" ".join(pairs))


def _replace(writer: tantivy.IndexWriter, record: Record) -> None:
    document = tantivy.Document()
    for field, value in record.items():
        document.add_text(field, value)
    writer.delete_documents_by_term("id", record["id"])
    writer.add_document(document)
