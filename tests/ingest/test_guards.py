"""Records that reuse ids for unrelated text stop a run before any change. Edited records do not."""

import json
import random

import pytest

from docindex import ConfirmationError, Document
from tests.ingest.files import jsonl, numbered, piped, rows, texts, write

WAYS = "another file", "the same name", "a pipe", "a frame"
TICKETS = numbered("The printer on the second floor jams, ticket", 40)


def give(index, way, records):
    if way == "a pipe":
        return piped(index.add_paths, records, source="r")
    if way == "a frame":
        return index.add_records(rows(records), source="r")
    write({(path := "w1.jsonl" if way == "the same name" else "w2.jsonl"): jsonl(records)})
    return index.add_paths(path, source="r")


@pytest.fixture
def tickets(index):
    give(index, "the same name", TICKETS)
    return texts(index)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("count", [3, 15])
def test_unrelated_texts_stop_before_any_change(index, tickets, way, count):
    with pytest.raises(ConfirmationError, match=f"overwrite {count} of the 40.*--id ''.*--source.*--yes"):
        give(index, way, {"new": "oak"} | numbered("A lovely quiet kettle, review", count))
    assert texts(index) == tickets


def test_two_files_in_one_call_stop_before_any_change(index):
    write({"w1.jsonl": jsonl(TICKETS), "w2.jsonl": jsonl(numbered("A lovely quiet kettle, review", 3))})
    with pytest.raises(ConfirmationError, match=r"w2\.jsonl"):
        index.add_paths(["w1.jsonl", "w2.jsonl"], source="r")
    assert index.sources() == []


@pytest.mark.parametrize("way", WAYS)
def test_edits_and_a_few_redactions_pass_unasked(index, tickets, way):
    edited = {id_: f"{text.replace('second', 'third')}. Fixed by a new roller." for id_, text in TICKETS.items()}
    assert give(index, way, edited).updated == 40
    assert give(index, way, edited | numbered("Withdrawn by its author", 5)).updated == 5
    assert give(index, way, dict.fromkeys(["10", "11", "12", "13"], "[removed]")).updated == 4


def test_one_text_for_many_records_is_no_redaction(index, tickets):
    with pytest.raises(ConfirmationError):
        give(index, "a frame", dict.fromkeys(TICKETS, ""))


def test_a_program_that_adds_documents_is_never_asked(index, tickets):
    assert index.add([Document(id_, f"kettle {id_}", source="r") for id_ in TICKETS]).updated == 40


@pytest.mark.parametrize("backend", ["sqlite"])
@pytest.mark.parametrize(
    "name",
    ["topics/bbc-news", "topics/stackoverflow", "topics/klue-ynat-dev", "ir/xquad-zh/queries", "ir/xquad-th/corpus"],
)
def test_real_texts_are_told_from_their_edits(index, data, name):
    lines = random.Random(0).sample((data / f"{name}.jsonl").read_text().splitlines(), 20)
    sample = [json.loads(line)["text"] for line in lines]
    first, second = dict(enumerate(sample[:10])), dict(enumerate(sample[10:]))
    index.add_records(rows(first))
    with pytest.raises(ConfirmationError):
        index.add_records(rows(second))
    edited = {id_: text[: len(text) * 3 // 4] + second[id_][: len(text) // 4] for id_, text in first.items()}
    assert index.add_records(rows(edited)).updated == 10
