"""How the time and memory of adding a mailbox grow with it, and what one new message costs."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from itertools import islice
from pathlib import Path
from quopri import encodestring

from benchmarks.bench import Bench
from benchmarks.engines.docindex import Docindex
from benchmarks.records import Record
from benchmarks.results import Bar, Result, compared, megabytes, require
from benchmarks.timing import seconds_and_peak

SMALL, LARGE = 20_000, 200_000
PEOPLE = 500
LINEAR = Bar(1.2 * LARGE / SMALL, at_most=True)


def mailbox(bench: Bench) -> Iterator[Result]:
    """`add` of an mbox of 200,000 short messages, beside one of 20,000; and `sync` after one new message."""
    (small, small_peak, _), (large, large_peak, again) = (_costs(bench, count) for count in (SMALL, LARGE))
    work, peer = f"`docindex add`, an mbox of {LARGE:,} messages", f"{SMALL:,} messages"
    yield compared(work, [large], peer, [small], LINEAR)
    yield compared("Its peak memory", [large_peak], peer, [small_peak], LINEAR, megabytes)
    yield compared("`docindex sync` after one new message", [again], "the first `add`", [large], Bar(0.1, at_most=True))


def _costs(bench: Bench, count: int) -> tuple[float, int, float]:
    """The time and peak memory of the `add`, and the time of the `sync`."""
    engine, path = Docindex(bench.scratch()), bench.scratch() / "inbox.mbox"
    append_messages(path, islice(bench.base, count), 0)
    added = seconds_and_peak(engine.cli("add", path))
    append_messages(path, islice(bench.base, 1), count)
    again, _ = seconds_and_peak(engine.cli("sync"))
    with engine:
        require(engine.count() == count + 1, f"the index holds all {count + 1:,} messages")
    return *added, again


def append_messages(path: Path, records: Iterable[Record], first: int) -> None:
    with path.open("ab") as file:
        file.writelines(_message(number, record["text"]) for number, record in enumerate(records, first))


def _message(number: int, text: str) -> bytes:
    sent = datetime(2020, 1, 1, tzinfo=UTC) + timedelta(minutes=13 * number)
    sender, receiver = number * 7 % PEOPLE, number * 11 % PEOPLE
    headers = (
        f"From user{sender}@example.org {sent.ctime()}\n"
        f"From: User {sender} <user{sender}@example.org>\nTo: user{receiver}@example.org\n"
        f"Subject: {' '.join(text.split()[:6])}\nDate: {format_datetime(sent)}\nMessage-ID: <{number}@example.org>\n"
        "Content-Type: text/plain; charset=utf-8\nContent-Transfer-Encoding: quoted-printable\n\n"
    )
    return headers.encode() + encodestring(text.encode()).replace(b"\nFrom ", b"\n>From ") + b"\n\n"
