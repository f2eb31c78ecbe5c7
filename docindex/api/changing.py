"""Adding and removing documents."""

from collections.abc import Iterable
from concurrent.futures import Executor

from docindex.api.base import Area, check_jobs
from docindex.documents import Document, Report
from docindex.engine.names import Name
from docindex.errors import InputError
from docindex.formats.objects import batches_of
from docindex.ingest.guard import Confirm
from docindex.ingest.removing import remove_named, remove_source


class Changing(Area):
    def add(
        self, documents: Iterable[Document] | Document, *, jobs: int | None = None, executor: Executor | None = None
    ) -> Report:
        """Add the documents. One with the source and id of a stored document replaces it, unless it is the same.

        Many are committed in parts, and running it again finishes the job. For all or nothing, use `transaction`.
        """
        from docindex.ingest.pipeline import Pipeline

        batches = batches_of([documents] if isinstance(documents, Document) else documents)
        return Pipeline(self._access, executor=executor, jobs=check_jobs(jobs)).add(batches)

    def remove(
        self,
        ids: Iterable[Name] | str | None = None,
        *,
        source: str | None = None,
        dry_run: bool = False,
        confirm: Confirm = False,
    ) -> Report:
        """Remove the named documents, or with no `ids` a whole source. Given both, the ids are those of that source.

        Removing more than 20 documents and more than half of a source needs `confirm`.
        """
        if ids is None:
            if source is None:
                raise InputError("Name the documents or the source to remove.")
            return remove_source(self._access, source, dry_run, confirm)
        names: list[Name] = [ids] if isinstance(ids, str) else list(ids)
        if source is not None:
            if any(isinstance(name, tuple) for name in names):
                raise InputError("Give either pairs of source and id, or ids and a source.")
            names = [(source, str(name)) for name in names]
        return remove_named(self._access, names, dry_run, confirm)
