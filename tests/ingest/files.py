import io
import json
from pathlib import Path
from unittest.mock import patch


def write(files):
    """Each path with its text or bytes."""
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


def jsonl(texts):
    """A record for each id and text."""
    return "".join(json.dumps({"id": id_, "text": text}) + "\n" for id_, text in texts.items())


def piped(call, records, **options):
    """The report of `add_paths` or `sync` with these texts, by id, on standard input."""
    with patch("sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(jsonl(records).encode())))):
        return call("-", **options)


def rows(records):
    return [{"id": id_, "text": text} for id_, text in records.items()]


def numbered(word, count):
    return {str(number): f"{word} {number}" for number in range(count)}


def texts(index):
    return {f"{document.source}/{document.id}": document.text for document in index.list(full=True)}


def found(index, query):
    return [f"{hit.source}/{hit.id}" for hit in index.query(query, n=100)]


def counts(report):
    return report.added, report.updated, report.unchanged, report.removed
