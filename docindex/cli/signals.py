"""SIGTERM and SIGHUP stop a command as Ctrl-C does: by a `KeyboardInterrupt`, which closes everything on its way up."""

import logging
import os
import signal
import sys
import threading
import time
from contextlib import suppress

_REPEAT_SECONDS = 1
"""A closing terminal and `timeout` each send their signal twice, and the second must not cut the cleaning up short."""

_FINALISER_SECONDS = 0.01


class Stop:
    """Handles the signals from now on, but for any that the process was told to ignore, as by `nohup`."""

    def __init__(self) -> None:
        self.status: int | None = None
        """The exit status for the first signal that came."""
        self._last = -float("inf")
        known = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
        self._numbers = [number for number in known if signal.getsignal(number) != signal.SIG_IGN]
        for number in self._numbers:
            signal.signal(number, self._interrupt)
        sys.unraisablehook = self._repeat_if_lost

    def release(self) -> None:
        """Once nothing is left to close, a signal may end the process at once."""
        for number in self._numbers:
            signal.signal(number, signal.SIG_DFL)

    def _interrupt(self, number: int, frame: object) -> None:
        if time.monotonic() - self._last > _REPEAT_SECONDS:
            self._last, self.status = time.monotonic(), self.status or 128 + number
            logging.disable()  # SQLAlchemy's pool would print a traceback if it is closing a connection just now.
            _terminate_children()
            raise KeyboardInterrupt

    def _repeat_if_lost(self, lost: "sys.UnraisableHookArgs") -> None:
        """Python drops an exception that is raised in a finaliser, so the signal is sent again once that has ended."""
        if self.status and lost.exc_type is KeyboardInterrupt:
            self._last = -float("inf")
            threading.Timer(_FINALISER_SECONDS, os.kill, (os.getpid(), self.status - 128)).start()
        else:
            sys.__unraisablehook__(lost)


def _terminate_children() -> None:
    """A terminal signals them too, and `kill` does not. Threads that wait for an extractor would hold up the exit."""
    import psutil

    for child in psutil.Process().children():
        with suppress(psutil.Error):
            child.terminate()
