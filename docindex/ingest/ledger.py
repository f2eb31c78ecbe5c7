"""What one run learns about a folder's files and their members, beside what the source remembers of them.

A file or member that is skipped gets an origin with the reason, so that it is not extracted again while it is the same.
"""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property

from docindex.documents import Origin, OriginKind, Report
from docindex.errors import InputError
from docindex.formats.problems import Log, NoTextError, TooLargeError
from docindex.formats.secrets import SecretError
from docindex.ingest.holdings import Holdings
from docindex.ingest.planning import Job
from docindex.ingest.walk import cannot_read


class Ledger:
    def __init__(
        self,
        job: Job,
    ) -> None:
        self.job, self.report = job, Report()
        self.holdings = Holdings({}, {})
        """Those of the source, or at least of the listed files."""
        self.textless: dict[str, Origin] = {}
        """By id, the files that are stored and that now give no text."""
        self.losing_text: list[str] = []
        """Those of them that are not secrets, and whose documents still have text."""
        self.skipped: dict[str, Origin] = {}
        """By id, the skips to remember."""
        self.unread: set[str] = set()
        """The ids of the files and members that failed or were skipped."""
        self.failed: set[str] = set()
        self.moved: list[Origin] = []
        """Of the unchanged messages whose files have new names."""

    def origin(self, id_: str, kind: OriginKind, digest: str | None = None, path: str | None = None) -> Origin:
        if self.job.is_own_place:
            return Origin(id_, kind, digest, None, path)
        stored = self.holdings.origins.get(id_)
        return Origin(id_, kind, digest, None, path, from_elsewhere=stored.from_elsewhere if stored else 1)

    def is_stored(self, id_: str) -> bool:
        """Whether the source has a document that this whole file or member gave."""
        return self.holdings.origin_names.get(id_) == id_

    def is_known(self, id_: str, digest: str) -> bool:
        """Whether it was stored or skipped just as it is now. If so, it is reported as that again."""
        stored = self.holdings.origins.get(id_)
        if not stored or stored.digest != digest or (stored.from_elsewhere and self.job.is_own_place):
            return False
        return self.report_again(stored)

    def report_again(self, stored: Origin) -> bool:
        """Returns False for a file whose document has been removed."""
        if stored.reason:
            self.refuse(stored, NoTextError(stored.reason))
        elif self.is_stored(stored.name):
            self.report.unchanged += 1
        else:
            return False
        return True

    def refuse(self, origin: Origin, error: InputError | OSError) -> None:
        """A file that has no text loses its stored text. One that cannot be read, or is too large, keeps it."""
        id_, log = origin.name, self.log(origin.name)
        self.unread.add(id_)
        if not isinstance(error, NoTextError):
            self.failed.add(id_)
            return log.fail(cannot_read(error) if isinstance(error, OSError) else str(error))
        log.skip(str(error))
        is_secret = isinstance(error, SecretError)  # Its hash would let a reader of the index test guesses.
        skip = origin._replace(reason=self.report.skipped[-1].reason, digest=None if is_secret else origin.digest)
        if self.is_stored(id_):
            if isinstance(error, TooLargeError):
                return None
            self.textless[id_] = skip
            if not (is_secret or self.holdings.origins[id_].reason):
                self.losing_text.append(id_)
        if origin.digest or origin.path:  # Without a digest, it was refused before any extraction.
            self.skipped[id_] = skip
        return None

    def log(self, id_: str) -> Log:
        return Log(self._prefix + id_ if id_ else os.path.normpath(self.job.label), self.report)

    @cached_property
    def _prefix(self) -> str:
        folder = os.path.normpath(self.job.label)
        return "" if folder == "." else os.path.join(folder, "")

    def members_of(self, container: str) -> Mapping[str, Origin]:
        """By id, those that were stored or skipped before this run."""
        return self.members.get(container, {})

    @cached_property
    def members(self) -> dict[str, dict[str, Origin]]:
        """By container and id."""
        found = defaultdict[str, dict[str, Origin]](dict)
        for id_, origin in self.holdings.origins.items():
            if origin.path and origin.is_member and (origin.reason or self.is_stored(id_)):
                found[origin.path][id_] = origin
        return found

    def without_documents(self) -> Iterator[Origin]:
        """The stored origins of containers and of skipped files."""
        for id_, origin in self.holdings.origins.items():
            if origin.kind == "container" or (origin.reason and not self.is_stored(id_)):
                yield origin
