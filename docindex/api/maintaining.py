"""Checking, compacting, rebuilding and copying an index."""

from collections.abc import Iterable

from docindex.engine.access import SharedAccess
from docindex.engine.opening import AnalyzerChoice
from docindex.results import Checkup, Progress
from docindex.store import tables
from docindex.store.location import Location
from docindex.store.paging import count_rows


class Maintaining:
    _access: SharedAccess

    def check(self, progress: Progress | None = None) -> Checkup:
        """Verify the postings against the stored text, and every count and assignment. Writers need not stop."""
        from docindex.engine.check import check

        with self._access.reading() as snapshot:
            return check(snapshot, progress)

    def optimize(self) -> None:
        """Merge all segments into one, which drops what is left of removed documents, and give free space back."""
        from docindex.engine.optimize import optimize

        optimize(self._access)

    def reindex(
        self,
        *,
        analyzer: str | None = None,
        language: str | None = None,
        stop_words: Iterable[str] | None = None,
        progress: Progress | None = None,
    ) -> None:
        """Rebuild the postings from the stored text, with any settings changed. Writers wait; readers do not."""
        from docindex.clusters.rebuilding import finish_clusterings, repair_assignments
        from docindex.engine.rebuild import invert_stored

        with self._access.writing() as transaction:
            chosen = AnalyzerChoice(analyzer, language, stop_words).resolve(transaction.analysis.settings)
            earlier = transaction.analysis.settings
            transaction.start_afresh(chosen)
            has_new_terms = transaction.analysis.settings != earlier
            done, total = 0, count_rows(transaction.session, tables.documents)
            for load in invert_stored(transaction.session, chosen):
                with transaction.step():
                    transaction.append_segment(load.segment, load.numbers, load.source_ids)
                    if not has_new_terms:
                        repair_assignments(transaction.session, load.numbers, load.source_ids, load.segment)
                done += len(load.numbers)
                if progress:
                    progress(done, total)
            with transaction.step():
                finish_clusterings(transaction.snapshot(), has_new_terms)

    def copy(self, destination: Location, progress: Progress | None = None) -> None:
        """Make a consistent copy in a new file or Postgres schema, whole or not at all. Writers need not stop."""
        from docindex.engine.copy import copy

        with self._access.reading() as snapshot:
            copy(snapshot.session, destination, progress)
