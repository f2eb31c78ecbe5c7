"""Which stored documents `sync` removes: those that their own origin no longer gives. When in doubt, one stays."""

import os
import posixpath
import stat
from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from itertools import islice

from docindex.documents import Origin, Report
from docindex.formats.mailboxes import split_maildir_path
from docindex.formats.problems import Log
from docindex.formats.values import escape, unescape
from docindex.ingest.folders import FolderInput
from docindex.ingest.guards import FEW
from docindex.ingest.holdings import Holdings
from docindex.ingest.inputs import RecordInput
from docindex.ingest.places import WHOLE, lineage
from docindex.ingest.walk import EXCLUDED_HERE, is_real_folder


@dataclass
class Gone:
    """What one source is to lose."""

    ids: set[str] = field(default_factory=set)
    unknown: set[str] = field(default_factory=set)
    """Documents of unknown origin, which the inputs may once have given. They go only on confirmation."""
    doubts: list[str] = field(default_factory=list)
    """Signs that removing `ids` is a mistake, as sentences."""


def find_gone(
    folders: Sequence[FolderInput], records: Sequence[RecordInput], holdings: Holdings, seen: Set[str], report: Report
) -> Gone:
    """For the inputs of one source. `seen` has the ids of the records that they gave."""
    present, gone = set(seen), Gone()
    for folder in folders:
        # Whether a member has gone from a file that is there shows only when that is read.
        present.update(folder.ids, *map(folder.ledger.members_of, folder.ids.intersection(folder.ledger.members)))
    missing = {id_: holdings.origin_names[id_] for id_ in sorted(holdings.origin_names.keys() - present)}
    missing = {id_: name for id_, name in missing.items() if name or not _may_be_member(id_, folders)}
    if folders and missing:
        _from_folders(folders, holdings, missing, gone, report)
    _from_records([one for one in records if one.job.is_named], holdings, missing, gone, report)
    return gone


def _may_be_member(id_: str, folders: Sequence[FolderInput]) -> bool:
    """For a document of unknown origin, as one restored from an export is."""
    return any(id_.partition("#")[0] in folder.ids for folder in folders)


def _from_records(
    inputs: Sequence[RecordInput], holdings: Holdings, missing: dict[str, str | None], gone: Gone, report: Report
) -> None:
    if broken := [one for one in inputs if not one.is_whole]:  # It may hold what another file no longer does.
        for one in broken:
            Log(one.job.label, report).note("nothing was removed, because it is empty or was not read whole")
        return
    for one in inputs:
        own = [id_ for id_, name in missing.items() if name == one.origin.name]
        gone.ids.update(own)
        gone.unknown.update(id_ for id_, name in missing.items() if name in one.unknown_origins)
        if one.stands_in_for and _looks_wrong(len(own), list(holdings.origin_names.values()).count(one.origin.name)):
            way_out = "to keep the records of both, use add"
            gone.doubts.append(f"They came from {one.stands_in_for}, not from {escape(one.job.label)}; {way_out}.")


def _from_folders(
    folders: Sequence[FolderInput], holdings: Holdings, missing: dict[str, str | None], gone: Gone, report: Report
) -> None:
    """A document must be gone from each of the source's folders that has a say about it."""
    files = {
        id_: Origin(id_, "unknown") if name is None else holdings.origins.get(name) for id_, name in missing.items()
    }
    in_folder = {id_: one for id_, one in files.items() if one and (one.is_in_folder or missing[id_] is None)}
    verdicts = [_verdicts(folder, in_folder, report) for folder in folders]
    for id_ in in_folder:
        if {verdict.get(id_) for verdict in verdicts} - {None} == {True}:
            (gone.unknown if missing[id_] is None else gone.ids).add(id_)
    for folder in folders:
        gone.doubts += _doubts(folder, [_lasting_path(in_folder[id_]) for id_ in gone.ids], holdings)


def _lasting_path(origin: Origin) -> str:
    """The file's path, without a Maildir's `new` or `cur`. That one of those is empty is no sign of a missing drive."""
    in_maildir = split_maildir_path(origin.path) if origin.path and not origin.is_member else None
    return posixpath.join(*in_maildir) if in_maildir else origin.file


def _verdicts(folder: FolderInput, missing: dict[str, Origin], report: Report) -> dict[str, bool]:
    """For each of these documents whose file is under a walked path, whether it is to go."""
    log = Log(folder.job.label, report)
    unread = folder.unread | set(map(escape, folder.listing.unreadable))
    if missing and WHOLE not in unread and _gives_nothing(folder):
        way_out = f'to do so, run: docindex remove --source "{folder.job.source}"'
        log.note(f"nothing was removed, because it is empty; {way_out}")
        unread.add(WHOLE)
    verdicts, kept = {}, 0
    for id_, origin in missing.items():
        walks = folder.walks(origin.file)
        if walks and not unread.isdisjoint(lineage(origin.file)):
            verdicts[id_] = False
        elif walks:
            was_here = origin.is_in_folder and not origin.from_elsewhere
            verdicts[id_] = any(walks) or (was_here and _has_left(folder, unescape(origin.file)))
            kept += not verdicts[id_]
    if kept:
        log.note(f"kept {kept:,} that it does not give now; to remove them, run: docindex sync {folder.job.label}")
    return verdicts


def _has_left(folder: FolderInput, path: str) -> bool:
    """Whether the file is deleted, or is one that its owner keeps private."""
    is_private = EXCLUDED_HERE in map(folder.listing.skipped.get, lineage(path))
    return is_private or _is_deleted(folder.place.join(path))


def _doubts(folder: FolderInput, files: list[str], holdings: Holdings) -> list[str]:
    """`files` has the file of each document that is to go."""
    doubts = empty_folders(folder, files)
    if files and folder.job.is_new_place:
        total = sum([name in holdings.origins for name in holdings.origin_names.values()])
        if _looks_wrong(len(files), total):
            doubts.append(f"{escape(folder.job.label)} is not where they came from, and may be the wrong folder.")
    return doubts


def empty_folders(folder: FolderInput, files: list[str]) -> list[str]:
    """A sentence for each of the first folders that had several of these files, and now hold nothing."""
    under = Counter(parent for file in files for parent in lineage(unescape(file))[:-1])
    emptied = (path for path, count in under.items() if count >= FEW and _holds_nothing(folder.place.join(path)))
    paths = [escape(os.path.normpath(os.path.join(folder.job.label, path))) for path in islice(emptied, FEW)]
    return [f"{path} is there but empty, as it would be if a drive were not mounted." for path in paths]


def emptied_containers(folder: FolderInput) -> list[str]:
    """A sentence for each of the first containers that have lost all of several members."""
    paths = (folder.ledger.log(path).path for path in islice(folder.emptied_containers(), FEW))
    return [f"{path} has none of the members that it had." for path in paths]


def _looks_wrong(losing: int, total: int) -> bool:
    """Whether a file or folder lacks too much to be a later copy of the one that gave `total` documents."""
    return 2 * losing > total and losing >= min(FEW, total)


def _gives_nothing(folder: FolderInput) -> bool:
    if WHOLE in folder.job.starts:
        return not folder.listing.files
    return _is_empty(folder.place.path) or not os.path.isdir(folder.place.path)


def _is_empty(folder: str) -> bool:
    try:
        return not os.listdir(folder)
    except OSError:
        return False


def _holds_nothing(folder: str) -> bool:
    """Whether the folder is there, with at most hidden files, files of no bytes, and folders that hold nothing."""
    try:
        visible = [entry for entry in os.scandir(folder) if not entry.name.startswith(".")]
        return all(
            _holds_nothing(entry.path) if is_real_folder(entry) else not entry.stat().st_size for entry in visible
        )
    except OSError:
        return False


def _is_deleted(path: str) -> bool:
    try:
        return not stat.S_ISREG(os.lstat(path).st_mode)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
