"""Which stored documents `sync` removes. When in doubt, a document stays."""

import os
import stat
from collections.abc import Mapping, Sequence, Set

from docindex.documents import Report
from docindex.engine.transaction import Transaction
from docindex.formats.problems import Log
from docindex.formats.values import escape, unescape
from docindex.ingest import digests
from docindex.ingest.folders import FolderInput
from docindex.ingest.inputs import Records
from docindex.ingest.places import WHOLE, lineage
from docindex.store import documents, sources

Stored = Mapping[str, str | None]
"""The digest of each id in a source."""


def find_gone(
    folders: Sequence[FolderInput],
    files: Sequence[Records],
    stored: Mapping[str, Stored],
    seen: Mapping[str, Set[str]],
    report: Report,
) -> dict[str, set[str]]:
    """By source. `seen` has the ids of the records that were read."""
    gone = {}
    for source, own in stored.items():
        own_folders = [folder for folder in folders if folder.job.source == source]
        own_files = [file for file in files if file.job.source == source and not file.is_export]
        ids = _from_folders(own_folders, own, seen[source], report) + _from_files(own_files, own, seen[source], report)
        gone[source] = set(ids)
    return {source: ids for source, ids in gone.items() if ids}


def remove_gone(transaction: Transaction, gone: Mapping[str, Set[str]], stored: Mapping[str, Stored]) -> int:
    """But for those that a teammate has read from another file since `stored` was taken."""
    session, numbers = transaction.session, []
    for source, ids in gone.items():
        if (source_id := sources.find_source(session, source)) is not None:
            now = documents.digests_of(session, source_id, list(ids))
            numbers += documents.numbers_of(session, source_id, [id_ for id_ in now if now[id_] == stored[source][id_]])
    transaction.remove(numbers)
    return len(numbers)


def _from_folders(folders: Sequence[FolderInput], stored: Stored, seen: Set[str], report: Report) -> list[str]:
    """A document must be gone from all of a source's folders."""
    present = set(seen)
    for folder in folders:
        present.update(map(escape, set(folder.listing.files).difference(folder.record_files)))
    missing = {id_: digest for id_, digest in stored.items() if id_ not in present}
    verdicts = [_verdicts(folder, missing, report) for folder in folders if missing]
    return [id_ for id_ in missing if {verdict.get(id_) for verdict in verdicts} - {None} == {True}]


def _from_files(files: Sequence[Records], stored: Stored, seen: Set[str], report: Report) -> list[str]:
    """The records that the named files had, and have no longer."""
    named = [file for file in files if file.job.is_named]
    for file in named:
        if not file.is_whole:
            Log(file.job.label, report).note("nothing was removed, because it is empty or was not read whole")
    if not named or not all(file.is_whole for file in named):
        return []
    origins = {digest for digest in stored.values() if digest is None or digests.is_of_named_file(digest)}
    if len(origins) > 1:  # A source of one file follows the file it is synced with, whatever that is called.
        origins &= {file.digest for file in named}
    return [id_ for id_, digest in stored.items() if digest in origins and id_ not in seen]


def _verdicts(folder: FolderInput, missing: Stored, report: Report) -> dict[str, bool]:
    """For each of these documents that is under a walked path, whether it is to go."""
    log, starts = Log(folder.job.label, report), folder.job.starts
    unread = folder.unread | set(map(escape, folder.listing.unreadable))
    if WHOLE not in unread and _is_empty(folder):
        log.note(
            f'nothing was removed, because it is empty; to do so, run: docindex remove --source "{folder.job.source}"'
        )
        unread.add(WHOLE)
    verdicts, kept = {}, 0
    for id_, digest in missing.items():
        file_id = digests.file_id_of(id_, digest)
        named = [starts[path] for path in lineage(unescape(file_id)) if path in starts]
        if not named or digests.is_of_named_file(digest):
            continue
        if not unread.isdisjoint(lineage(file_id)):
            verdicts[id_] = False
        else:
            is_gone = not digests.is_from_elsewhere(digest) and _is_gone(folder.place.join(unescape(file_id)))
            verdicts[id_] = is_gone or any(named)
            kept += not verdicts[id_]
    if kept:
        log.note(f"kept {kept:,} that it does not give now; to remove them, run: docindex sync {folder.job.label}")
    return verdicts


def _is_empty(folder: FolderInput) -> bool:
    """As a drive that is not mounted would be."""
    if WHOLE in folder.job.starts:
        return not folder.listing.files
    try:
        return not os.listdir(folder.place.path)
    except OSError:
        return True


def _is_gone(path: str) -> bool:
    try:
        return not stat.S_ISREG(os.lstat(path).st_mode)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
