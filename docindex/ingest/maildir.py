"""Which of a folder's files are a Maildir's messages, and which are only a mail program's bookkeeping."""

import os
from collections.abc import Iterable
from functools import cache

from docindex.formats.archives import Member
from docindex.formats.mailboxes import is_named_by_delivery, split_maildir_path
from docindex.formats.values import escape

_SERVER_FILES = "dovecot", "courier", "maildir", "subscriptions"
_MAY_BE_BOOKKEEPING = "tmp", *_SERVER_FILES


def maildir_messages(root: str, paths: Iterable[str]) -> dict[str, Member]:
    """The messages among these files, by path. A message keeps its id when it is flagged or moved from new to cur."""
    above, own = os.path.split(os.path.dirname(root))
    if own in ("cur", "new"):  # The source is only that part of a Maildir.
        found = _messages(os.path.join(above, ""), [f"{own}/{path}" for path in paths])
        return {path.partition("/")[2]: message for path, message in found.items()}
    return _messages(root, paths)


def _messages(root: str, paths: Iterable[str]) -> dict[str, Member]:
    is_in_maildir, found = cache(lambda folder: _is_maildir(root + folder)), {}
    for path in [path for path in paths if "cur/" in path or "new/" in path]:
        if (split := split_maildir_path(path)) and (is_named_by_delivery(path) or is_in_maildir(split[0])):
            folder, name = split[0] or ".", split[1]
            found[path] = Member(escape(f"{folder}#{name}"), folder, name, is_message=True)
    return found


def is_mail_folder(path: str) -> bool:
    """Whether it is a Maildir directly in another. Such folders are named `.Sent` and so on, yet are not hidden."""
    return _is_maildir(path) and _is_maildir(os.path.dirname(path.rstrip("/")))


def is_bookkeeping(root: str, relative: str, name: str) -> bool:
    """Whether it is Thunderbird's index of a mailbox, a mail server's file, or a Maildir's unfinished deliveries."""
    if name.endswith(".msf"):
        return os.path.isfile(root + relative[:-4])
    if not name.startswith(_MAY_BE_BOOKKEEPING):
        return False
    is_own = name == "tmp" or (name.startswith(_SERVER_FILES) and not _is_maildir(root + relative))
    return is_own and _is_maildir(os.path.dirname(root + relative.rstrip("/")))


def _is_maildir(folder: str) -> bool:
    return all(os.path.isdir(os.path.join(folder, name)) for name in ("cur", "new", "tmp"))
