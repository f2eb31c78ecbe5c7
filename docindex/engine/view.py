"""What is known about an index as of one commit. Threads share it, and it hands on to the next what still holds."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from docindex.analysis.analyzer import ANALYZERS, Analyzer
from docindex.arrays import Ints
from docindex.engine.cache import Cache
from docindex.errors import IncompatibleIndexError
from docindex.segments.layout import Layout
from docindex.store.state import Settings, State


@dataclass(frozen=True)
class Analysis:
    """An index's settings, and the analyser that they describe."""

    token: int
    settings: Settings

    @cached_property
    def analyzer(self) -> Analyzer:
        """Only what analyses text asks for this, so an index that refuses it can still be exported and reindexed."""
        name, language, stop_words, fingerprint = self.settings
        analyzer = ANALYZERS[name](language, frozenset(stop_words.split()))
        if analyzer.fingerprint != fingerprint:
            raise IncompatibleIndexError(
                f"The index was made by an analyser that behaves differently ({fingerprint}) from this installation's "
                f"({analyzer.fingerprint}), so searches would miss documents. Install the versions that made it, "
                "or run `docindex reindex` and have everyone who shares it install yours."
            )
        return analyzer


def settings_of(analyzer: Analyzer) -> Settings:
    return Settings(analyzer.name, analyzer.language, " ".join(sorted(analyzer.stop_words)), analyzer.fingerprint)


@dataclass(slots=True)
class TermList:
    """One term's live postings in all segments."""

    layout: Layout
    slots: Ints
    """Ascending."""
    frequencies: Ints
    positions: Ints | None
    """For each occurrence, `slot << 32 | position`, ascending. None if positions were not read."""
    weighted: dict[str, Any] = field(default_factory=dict)
    """What each ranking has made of the list."""

    @property
    def occurrences(self) -> Ints:
        """The positions of a list that was asked for with them."""
        assert self.positions is not None
        return self.positions


class View:
    def __init__(self, state: State, analysis: Analysis, terms: Cache[TermList]) -> None:
        self.commit_token = state.commit_token
        self.layout = Layout(state.segments)
        self.analysis = analysis
        self.terms = terms
        """Shared by successive views. A list that has another layout is brought up to date when it is needed."""
        self.by_segment: dict[tuple[int, Hashable], Any] = {}
        """What was worked out from one segment, by its token."""
        self.known: dict[Hashable, Any] = {}
        """What was worked out from the whole view, of which there can be only a few things."""
        self.masks: Cache[Any] = Cache(terms.limit // 4)
        """The same, for fields and filters, of which there can be any number."""

    def next(self, state: State, analysis: Analysis) -> Self:
        view = type(self)(state, analysis, self.terms)
        if state.segments == self.layout.segments:
            view.layout = self.layout
        else:
            self.terms.charge(self.layout.nbytes)  # The cached lists keep their layout alive.
        tokens = view.layout.continuing(self.layout)
        view.by_segment = {key: value for key, value in self.by_segment.copy().items() if key[0] in tokens}
        return view
