"""Several languages in one index. Each document is analysed in one of them, and a query in all."""

from functools import cached_property

from docindex.analysis.analyzer import ANALYZERS, STOP_MARK, Analyzer, StandardAnalyzer
from docindex.analysis.stop_words import stop_words_of

SAMPLE_LENGTH = 600
"""A text's language is told from so many characters at its start, in its middle and at its end."""

_UNLISTED_SHARE = 10
"""A language with no list of stop words is taken to have one in so many words, and one more beyond ASCII."""

_CLEAR_LEAD = 2
"""A query with so many more function words of one language than of any other is in that language."""


class MixedAnalyzer(StandardAnalyzer):
    """Its `language` has commas between the names. A stop word such as `german:die` holds for one language alone.

    A text's language is the one whose own function words it has most of, or the first of those that tie. Nothing but
    the text and the lists in this package decides that, so every machine decides alike.
    """

    @cached_property
    def variants(self) -> tuple[Analyzer, ...]:
        entries = [word.rpartition(":") for word in self.stop_words]
        return tuple(
            StandardAnalyzer(language, frozenset(word for only, _, word in entries if only in ("", language)))
            for language in self.language.split(",")
        )

    def language_of(self, text: str) -> int:
        if len(text) > 3 * SAMPLE_LENGTH:
            middle = (len(text) - SAMPLE_LENGTH) // 2
            text = f"{text[:SAMPLE_LENGTH]} {text[middle : middle + SAMPLE_LENGTH]} {text[-SAMPLE_LENGTH:]}"
        words = text.lower().split()
        unlisted = len(words) // _UNLISTED_SHARE + (not text.isascii())
        counts = [sum(map(own.__contains__, words)) if own else unlisted for own in self._function_words]
        return counts.index(max(counts))

    def idle_terms(self, query: str) -> set[str]:
        """In `Wann war der Krieg`, `war` is no English noun."""
        words = self.words(query)
        counts = [len(own.intersection(words)) for own in self._function_words]
        *_, second, best = sorted(counts)
        if best - second < _CLEAR_LEAD:
            return set()
        idle = list(self.variants[counts.index(best)].stop_words.intersection(words))
        return {term for variant in self.variants for term in variant.terms(idle)}

    def all_terms(self, text: str) -> list[str]:
        return self.for_text(text).all_terms(text)

    def terms(self, words: list[str]) -> list[str]:
        """For words of no known language: a stop word of any is one, and others are stemmed in the first."""
        forms = zip(*(variant.terms(words) for variant in self.variants), strict=True)
        return [next((term for term in own if term[0] == STOP_MARK), own[0]) for own in forms]

    def stems(self, words: list[str]) -> list[str]:
        return self.variants[0].stems(words)

    @cached_property
    def fingerprint(self) -> str:
        return ", ".join([variant.fingerprint for variant in self.variants])

    @cached_property
    def _function_words(self) -> list[frozenset[str]]:
        return [stop_words_of(variant.language) for variant in self.variants]


def analyzer_of(name: str, language: str, stop_words: frozenset[str]) -> Analyzer:
    """The analyser that an index's settings describe."""
    kind = MixedAnalyzer if name == MixedAnalyzer.name and "," in language else ANALYZERS[name]
    return kind(language, stop_words)
