"""Queries and relevance judgements, from files as BEIR and TREC have them."""

import csv
import os
import re
from collections.abc import Iterator
from pathlib import Path

import msgspec

from docindex.errors import InputError
from docindex.formats.containers import gunzip
from docindex.formats.decoding import read_lines
from docindex.formats.limits import DEFAULT_MAX_SIZE

File = str | os.PathLike[str]

_TOPIC_NUMBER = re.compile(r"<num>\s*(?:Number:\s*)?([^\s<]+)", re.IGNORECASE)
_TOPIC_TITLE = re.compile(r"<title>\s*(?:Topic:)?([^<]*)", re.IGNORECASE)
_ID_AND_TEXT = re.compile(r"([^\t]+)\t(.*)|([^\s,;:]+)[ ,;:](.*)")
_GRADE = re.compile(r"(-?\d{1,9})(?:[.,]0+)?")
_ID_KEYS = ("_id", "id", "query_id", "qid")
_TEXT_KEYS = ("text", "query", "title")


def read_queries(file: File) -> dict[str, str]:
    """The text of each query, by id. The file is JSONL, TREC topics, or has an id and a text on each line."""
    lines = numbered_lines(file)
    if lines[0][1].startswith("<"):
        pairs = list(_topics("\n".join(line for _, line in lines), file))
    else:
        read = _json_query if lines[0][1].startswith("{") else _plain_query
        pairs = [read(line, f"Line {number} of {file}") for number, line in lines]
    queries: dict[str, str] = {}
    for id_, text in pairs:
        if queries.setdefault(id_, text) != text:
            raise InputError(f'{file} has two queries with the id "{id_}". Each line needs an id of its own first.')
    return queries


def read_qrels(file: File) -> dict[str, dict[str, int]]:
    """For each query's id, the grade of each judged document's id. A first line without a grade is a header."""
    lines = numbered_lines(file)
    separator = _separator(lines[0][1])
    qrels: dict[str, dict[str, int]] = {}
    for number, line in lines:
        cells = cells_of(line, separator)
        if len(cells) in (3, 4) and (grade := _GRADE.fullmatch(cells[-1])):
            qrels.setdefault(cells[0], {})[cells[-2]] = int(grade[1])
        elif number != lines[0][0] or len(cells) not in (3, 4):
            raise InputError(
                f"Line {number} of {file} is not a judgement. "
                "Write `query document grade` or `query 0 document grade`, with a whole number as the grade."
            )
    return qrels


def numbered_lines(file: File) -> list[tuple[int, str]]:
    """The file's lines that are not blank, each with its number. A file without any is an error."""
    try:
        data = Path(file).read_bytes()
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from None
    data = gunzip(data, DEFAULT_MAX_SIZE) if os.fspath(file).endswith(".gz") else data
    lines = [(number, line.strip()) for number, line in enumerate(read_lines(data, str(file)), 1)]
    if not (filled := [(number, line) for number, line in lines if line.strip(",;")]):
        raise InputError(f"{file} is empty.")
    return filled


def _separator(line: str) -> str | None:
    return next((mark for mark in "\t,;" if len(cells_of(line, mark)) in (3, 4)), None)


def cells_of(line: str, separator: str | None) -> list[str]:
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator))] if separator else line.split()
    except csv.Error:
        return []


def _topics(text: str, file: File) -> Iterator[tuple[str, str]]:
    topics = re.split("<top>", text, flags=re.IGNORECASE)[1:]
    for topic in topics or [""]:
        number, title = _TOPIC_NUMBER.search(topic), _TOPIC_TITLE.search(topic)
        if not number or not title:
            raise InputError(f"Each topic in {file} must be a <top> with a <num> and a <title>.")
        yield number[1], " ".join(title[1].split())


def _json_query(line: str, line_name: str) -> tuple[str, str]:
    try:
        record = {key.lower(): value for key, value in msgspec.json.decode(line, type=dict[str, object]).items()}
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{line_name} is not a JSON object: {error}.") from None
    id_, text = (next((record[key] for key in keys if key in record), None) for keys in (_ID_KEYS, _TEXT_KEYS))
    if id_ is None or not isinstance(text, str):
        raise InputError(f'{line_name} needs an "_id" and a "text".')
    return str(id_), text


def _plain_query(line: str, line_name: str) -> tuple[str, str]:
    if not (match := _ID_AND_TEXT.fullmatch(line)):
        raise InputError(f"{line_name} needs an id and then the query's text.")
    return (match[1] or match[3]).strip('" '), (match[2] or match[4] or "").strip()
