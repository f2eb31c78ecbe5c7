"""The rankings as the manual states them, one document at a time."""

import math
import re
from collections import Counter
from itertools import pairwise

import pytest

from docindex.analysis.analyzer import STOP_MARK
from docindex.analysis.languages import make_analyzer
from docindex.analysis.passages import contexts, cut, is_navigation
from docindex.documents import full_text

RANKS = ["cosine", "tfidf", "counts", "bm25"]


class Reference:
    def __init__(self, documents=(), analyzer=None):
        self.analyzer = analyzer or make_analyzer()
        self.documents = {}
        """By source and id, in the order in which their present versions were added."""
        self.add(documents)

    def add(self, documents):
        last = {}
        for document in documents:
            last.pop((document.source, document.id), None)
            last[document.source, document.id] = document
        for key, document in last.items():
            if self.documents.get(key) != document:
                self.documents.pop(key, None)
                self.documents[key] = document

    def remove(self, keys):
        for key in keys:
            del self.documents[key]

    def sort_value(self, key, sort):
        name, _, direction = sort.partition(":")
        value = self.documents[key].fields.get(name)
        return (max if direction == "desc" else min)(value) if isinstance(value, list) else value

    def sorted(self, keys, sort):
        """Ties stay in the order given."""
        having = [key for key in keys if self.sort_value(key, sort) is not None]
        having.sort(key=lambda key: self.sort_value(key, sort), reverse=sort.endswith(":desc"))
        return having + [key for key in keys if self.sort_value(key, sort) is None]

    def terms(self, document):
        analyse = self.analyzer_for(document).all_terms
        return analyse(document.title or "") + analyse(document.text)

    def analyzer_for(self, document):
        return self.analyzer.for_text(full_text(document.title, document.text))

    def passages(self, document):
        """For each passage: the terms of its text, those of its context, its aliases, and its weights' factor."""
        text, outline, analyzer = document.text, document.outline, self.analyzer_for(document)
        starts = cut(text, outline)
        bodies = [text[start:end] for start, end in pairwise([*starts, len(text)])]
        bodies[0] = f"{document.title or ''} {bodies[0]}"
        names = [" ".join(names) for names in contexts(document.title, text, outline, starts)]
        own, context = list(map(analyzer.all_terms, bodies)), list(map(analyzer.all_terms, names))
        aliases = [[term for *_, term in analyzer.aliases(" ".join(both))] for both in zip(bodies, names, strict=True)]
        factors = [0.25 if verdict else 1 for verdict in is_navigation(text, outline, starts)]
        return list(zip(own, context, aliases, factors, strict=True))

    def scores(self, terms, rank="cosine"):
        """The score of each document that has one, for a query's text or its ranking terms."""
        if rank in ("tfidf", "counts"):
            return self.whole_scores(terms, rank)
        best = {}
        for (key, _), score in self.passage_scores(terms, rank).items():
            best[key] = max(score, best.get(key, 0))
        return best

    def whole_scores(self, terms, rank):
        """As `similar` has them, under any ranking."""
        return self._scores({key: (self.terms(one), [], [], 1, 0) for key, one in self.documents.items()}, terms, rank)

    def passage_scores(self, terms, rank="cosine"):
        """By document and number."""
        units = {}
        for key, document in self.documents.items():
            passages = self.passages(document)
            units |= {(key, n): (*one, 40 * (len(passages) > 1)) for n, one in enumerate(passages, 1)}
        return self._scores(units, terms, rank)

    def _scores(self, units, terms, rank):
        query = Counter(self.analyzer.weighted_terms(terms) if isinstance(terms, str) else terms)
        everything = {key: Counter(own + context) for key, (own, context, *_) in units.items()}
        aliases = {key: Counter(unit[2]) for key, unit in units.items()}
        only_stop_words = all(term[0] == STOP_MARK for term in query)
        counts = {key: own if only_stop_words else _content(own) for key, own in everything.items()}
        frequency, total = Counter(term for own, _, more, *_ in units.values() for term in {*own, *more}), len(counts)
        query = {
            term: count
            for term, count in query.items()
            if frequency[term] or any(term in own for own in everything.values())
        }
        if not query:
            return {}
        mean_length = sum(max(sum(own.values()), units[key][4]) for key, own in counts.items()) / total

        def weights(own, is_query, more=(), factor=1, least=0):
            """`more` are aliases, which count in tf but in no norm or length."""
            if rank == "bm25" and is_query:
                return {
                    t: tf * math.log(1 + (total - frequency[t] + 0.5) / (frequency[t] + 0.5)) for t, tf in own.items()
                }
            if rank == "bm25":
                saturation = 1.2 * (0.25 + 0.75 * max(sum(own.values()), least) / mean_length)
                return {t: factor * tf * 2.2 / (tf + saturation) for t, tf in (Counter(own) + Counter(more)).items()}
            if rank == "cosine":
                idf = {t: math.log((total + 1) / (frequency[t] + 0.5)) if is_query else 1 for t in own}
                raw = {t: (1 + math.log(tf)) * idf[t] for t, tf in own.items()}
            elif rank == "tfidf":
                raw = {t: tf * (1 + math.log((total + 1) / (frequency[t] + 1))) for t, tf in own.items()}
            else:
                raw = own
            length = max(math.hypot(*raw.values()), math.sqrt(least))
            if more:
                raw = {t: 1 + math.log(tf) for t, tf in (Counter(own) + Counter(more)).items()}
            return {t: factor * weight / length for t, weight in raw.items()}

        asked = weights(query, is_query=True)
        matching = {
            key: weights(own, False, *units[key][2:])
            for key, own in counts.items()
            if {*own, *aliases[key]} & asked.keys()
        }

        def share(key, term):
            is_whole_name = re.search(r"_|[^\d]\.|\.[^\d]", term)
            return 0.5 if term in aliases[key] and term not in units[key][0] and not is_whole_name else 1

        return {
            key: sum(weight * own.get(t, 0) * share(key, t) for t, weight in asked.items())
            for key, own in matching.items()
        }


def assert_best(hits, scores, n=10, offset=0):
    """The hits are the true top n of `Reference.scores`, and equal scores come in the order of adding."""
    expected = sorted(scores.values(), reverse=True)[offset : offset + n]
    keys = [(hit.source, hit.id) for hit in hits]
    assert len(set(keys)) == len(keys)
    assert [hit.score for hit in hits] == pytest.approx(expected, rel=1e-5)
    assert [scores.get(key) for key in keys] == pytest.approx(expected, rel=1e-5)
    age = {key: place for place, key in enumerate(scores)}
    order = [(-hit.score, age[key]) for hit, key in zip(hits, keys, strict=True)]
    assert order == sorted(order)


def _content(counts):
    return {term: count for term, count in counts.items() if term[0] != STOP_MARK} or counts
