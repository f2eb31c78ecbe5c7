"""How much an archive, a compressed mailbox or a mail's attachments may hold in all."""

from docindex.formats.limits import DEFAULT_MAX_SIZE, MAX_MEMBERS, expansion_limit, too_large_expanded
from docindex.formats.problems import TooLargeError


class AllowanceError(TooLargeError):
    """The container as a whole is past a limit, so none of it is read."""


class Allowance:
    """It is shared by the containers inside a file, so that nesting cannot multiply it."""

    def __init__(self, file_size: int, max_size: int) -> None:
        """A `--max-size` that the user gave can raise the limit, but not lower it: it is meant for one document."""
        given = 0 if max_size == DEFAULT_MAX_SIZE else max_size
        self._limit = max(expansion_limit(file_size, DEFAULT_MAX_SIZE), given)
        self._bytes = self._members = 0

    def take_bytes(self, count: int) -> None:
        self._bytes += count
        if self._bytes > self._limit:
            raise AllowanceError(too_large_expanded(self._limit))

    def take_members(self, count: int) -> None:
        self._members += count
        if self._members > MAX_MEMBERS:
            raise AllowanceError(f"it has more than {MAX_MEMBERS:,} members; unpack it to add them")
