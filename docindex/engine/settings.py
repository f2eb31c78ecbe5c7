"""An index's settings, and the analyser that they describe."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from docindex.analysis.analyzer import Analyzer
from docindex.analysis.mixed import analyzer_of
from docindex.errors import IncompatibleIndexError, InputError
from docindex.store.state import Settings


@dataclass(frozen=True)
class Analysis:
    """The stored settings, with the token that changes when they do."""

    token: int
    settings: Settings

    @cached_property
    def analyzer(self) -> Analyzer:
        """Only what analyses text asks for this, so an index that refuses it can still be exported and reindexed."""
        name, language, stop_words, fingerprint = self.settings
        analyzer = analyzer_of(name, language, frozenset(stop_words.split()))
        if analyzer.fingerprint != fingerprint:
            raise IncompatibleIndexError(
                f"The index was made by an analyser that behaves differently ({fingerprint}) from this installation's "
                f"({analyzer.fingerprint}), so searches would miss documents. Install the versions that made it, "
                "or run `docindex reindex` and have everyone who shares it install yours."
            )
        return analyzer


def verify_analyzer(analyzer: Analyzer, fingerprint: str) -> None:
    """Run on a worker, which must give a text the same terms as the index's analyser does."""
    if (own := replace(analyzer).fingerprint) != fingerprint:  # The copy lacks the fingerprint that was sent along.
        raise IncompatibleIndexError(
            f"A worker's analyser behaves differently ({own}) from the index's ({fingerprint}), so searches would miss "
            "documents. Install the same versions on every worker."
        )


def settings_of(analyzer: Analyzer) -> Settings:
    return Settings(analyzer.name, analyzer.language, " ".join(sorted(analyzer.stop_words)), analyzer.fingerprint)


class AnalyzerChoice(NamedTuple):
    """What the user asked for. None leaves a setting as it is."""

    name: str | None = None
    language: str | None = None
    stop_words: Iterable[str] | None = None
    add_stop_words: Iterable[str] | None = None

    def resolve(self, current: Settings | None = None) -> Analyzer:
        """Another analyser or language brings its own stop words, unless some are given."""
        from docindex.analysis.languages import with_stop_words

        for name in "stop_words", "add_stop_words":
            if isinstance(getattr(self, name), str):
                raise InputError(f"{name} takes a list of words.")
        return with_stop_words(self._before_adding(current), self.add_stop_words or ())

    def _before_adding(self, current: Settings | None) -> Analyzer:
        from docindex.analysis.languages import make_analyzer

        if current is None:
            return make_analyzer(self.name or "standard", self.language or "english", self.stop_words)
        wanted = make_analyzer(self.name or current.analyzer, self.language or current.language, self.stop_words)
        if self.stop_words is None and (wanted.name, wanted.language) == (current.analyzer, current.language):
            return replace(wanted, stop_words=frozenset(current.stop_words.split()))
        return wanted
