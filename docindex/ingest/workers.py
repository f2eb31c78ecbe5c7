"""Workers on other machines, through Dask."""

import warnings
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from docindex.errors import InputError, UnavailableError

_PATIENCE_SECONDS = 15


@contextmanager
def dask_executor(address: str) -> Iterator[tuple[Executor, int]]:
    """The executor of a running scheduler, and how many tasks its workers can run at once."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError('--scheduler needs Dask. In a checkout of docindex, run: pip install ".[dask]"') from None
    try:
        client = Client(address, timeout=_PATIENCE_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise UnavailableError(f"Cannot reach a Dask scheduler at {address}: {error}.") from None
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # Each task carries its documents, by design.
        try:
            client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
        except TimeoutError:
            raise UnavailableError(f"The Dask scheduler at {address} has no workers. Start `dask worker`.") from None
        try:
            yield client.get_executor(pure=False), sum(client.nthreads().values())  # type: ignore[no-untyped-call]
        except KilledWorker:
            raise UnavailableError("Dask's workers keep dying. Give them more memory, and run it again.") from None
