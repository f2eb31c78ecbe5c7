"""Fuzzes the parsers of records, cells and dates. Any input gives documents that can be stored, or an `InputError`."""

import json
from contextlib import suppress
from datetime import datetime

import msgspec

from docindex.errors import InputError
from docindex.fields import field_terms
from docindex.formats.records.dates import DateColumn
from docindex.formats.records.markup import TextColumn
from tests.formats.reading import read
from tests.fuzz.driver import Target, main


def records(name, **options):
    def check(data):
        with suppress(InputError):
            for id_, title, text, fields in read(name, data, encoding="utf-8", **options)[0]:
                assert id_ and "\0" not in f"{id_}{title}{text}"
                assert json.loads(msgspec.json.encode([id_, title, text, fields]))[3] == fields
                field_terms([fields])

    return check


def cells(data):
    lines = data.replace(b'"', b"").split(b"\n")
    records("a.csv")(b"text;v\n" + b"".join(b'x;"%b"\n' % line for line in lines))


def dates(data):
    text, _, pattern = data.decode(errors="replace").partition("\n")
    with suppress(InputError):
        column = DateColumn("day", pattern or None)
        column.settle_order([text])
        datetime.fromisoformat(column.read(text))


def markup(data):
    cell = data.decode(errors="replace").replace("\0", "")
    assert b"\0" not in TextColumn([cell]).read([cell])[0].encode()


NESTED = '{"id": {"$oid": 1}, "a": [{"b": {"type": "doc", "content": [{"text": "x", "attrs": {}}]}}], "n": 1e5}'
TARGETS = {
    "csv": Target(
        records("a.csv"),
        [
            'Title\n\nid,text,n,n\n1,"a ""b""\nc",2,3\nTotal,,2\n',
            'id\ttext\tn\n1\t"Best\t2\n2\t27"\t3\n',
            'sep=;\nResponseId;text;\nResponse ID;Open-Ended Response;Is it so?\n{"ImportId":1};;\nR;x;1\n',
        ],
    ),
    "json": Target(
        records("a.json"),
        [
            '{"id": 1, "text": "a\\u0000\\ud800", "n": [1.5, NaN, {"a": null}]}\n{"id": "b", "title": 1}\n',
            '[{"text": "a"},\n{"text": ["b"]}]',
            '{"text": {"0": "a", "1": "b"}, "n": {"0": 1, "1": 2}}',
            '{"results": [{"body": "a"}]}',
            '{"docindex_export": 1, "source": "s", "id": "1", "text": "ab", "fields": {}, "outline": {"pages": [0]}}',
        ],
    ),
    "nested": Target(records("a.jsonl", text=["a.b"], link="/{id}/{n}"), [NESTED, f"{NESTED}\n{NESTED}"]),
    "cells": Target(cells, ["1,5\n1.234\nn/a", "$1,200.50\n(3)\n4-", "1.10\n1.1\n1.2.3", "true\n2026-01-02 10:30+01"]),
    "dates": Target(
        dates,
        [
            "Mon Jan 15 2024 10:00:00 GMT+0200 (EET)",
            "13/02/2026 1:05 pm EST",
            "46054.5",
            "1770000000000",
            "2026-01-02T10:30:00.5+01:00",
            "01-02-2026\n%d-%m-%Y",
        ],
    ),
    "markup": Target(markup, ["<p>Caf&eacute;</p><pre>a</pre>", "a<br/>`<b>` <a href='x'>y</a>&#x27;&#39;"]),
}

if __name__ == "__main__":
    main(TARGETS)
