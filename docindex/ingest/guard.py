"""Nothing is lost by surprise."""

from collections.abc import Callable

from docindex.errors import ConfirmationError

Confirm = bool | Callable[[str], bool]
"""Whether most of a source may be removed or overwritten, or a function that is asked the question."""

SMALL_LOSS = 20


def guard(confirm: Confirm, verb: str, losing: int, total: int, source: str, advice: str = "") -> None:
    """Stop unless the loss is small, or is confirmed. It may ask a person, so it is not called under the lock."""
    if losing > SMALL_LOSS and 2 * losing > total:
        loss = f'This would {verb} {losing:,} of the {total:,} documents in source "{source}". {advice}'.strip()
        if callable(confirm) and not confirm(loss):
            raise ConfirmationError("That was not confirmed, so nothing was changed.")
        if not confirm:
            raise ConfirmationError(f"{loss} To go ahead, give --yes (in Python, confirm=True).")
