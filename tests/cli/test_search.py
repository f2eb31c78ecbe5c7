import csv
import io
import math
from pathlib import Path

import pytest

from docindex import Document

LIFE = pytest.approx((3 + (1 + math.log(2)) ** 2) ** -0.5)
"""The weight of one of three words in a text with a one-word title, which counts twice."""

PASSAGE_HEADINGS = "passage.number,passage.start,passage.end,passage.text,passage.heading,passage.page"


def test_hits_as_text(filled):
    assert filled("query", "battery", "life") == (
        0,
        " 1  0.56  reviews  a.md  Laptop\n"
        "    https://example.org/a\n"
        "    The **battery life** is long.\n"
        " 2  0.25  reviews  b.md\n"
        "    An old **battery**, and a dim screen.\n",
        "",
    )


def test_hits_as_json_csv_and_ids(filled):
    hit = {"id": "a.md", "source": "reviews", "score": LIFE, "title": "Laptop", "link": "https://example.org/a"}
    hit |= {"snippet": "The battery **life** is long.", "fields": {"stars": 5}}
    hit["passage"] = {"number": 1, "start": 0, "end": 25, "text": "The battery life is long."}
    hit["passage"] |= {"heading": None, "page": None}
    assert filled("query", "life", "--json").json == [hit]
    assert filled("query", "life", "--json", "--full").json == [hit | {"text": "The battery life is long."}]
    header, row = filled("query", "life", "--csv").out.splitlines()
    cells = row.split(",")
    assert (header, float(cells.pop(2))) == (f"id,source,score,title,snippet,link,stars,{PASSAGE_HEADINGS}", LIFE)
    assert cells[:6] == ["a.md", "reviews", "Laptop", "The battery **life** is long.", "https://example.org/a", "5"]
    assert cells[6:] == ["1", "0", "25", "The battery life is long.", "", ""]
    assert filled("query", "battery", "--ids").out == "b.md\na.md\n"


def test_no_hits_is_not_a_failure_and_notices_stay_out_of_the_results(filled):
    assert filled("query", "batery") == (0, "", "No matches.\nDid you mean: battery\n")
    assert filled("query", "batery", "--json") == (0, "[]\n", "Did you mean: battery\n")
    assert filled("query", "zzz", "--csv").out == f"id,source,score,title,snippet,link,{PASSAGE_HEADINGS}\r\n"


def test_options_choose_the_hits(filled):
    expected = {
        "battery -old": "a.md",
        "-old battery -n1": "a.md",
        "battery -n 1 --offset 1": "a.md",
        "battery screen --all": "b.md",
        "battery --where stars<3": "b.md",
        "screen --source notes": "c.md",
        "life --expand --rank bm25": "a.md b.md",
    }
    assert {line: " ".join(filled("query", *line.split(), "--ids").out.split()) for line in expected} == expected


def test_facets_explanations_and_added_words_are_shown(filled):
    outcome = filled("query", "screen", "-n", 1, "--facet", "source")
    assert (outcome.out.splitlines()[-3:], outcome.err) == (
        ["source   documents", "notes            1", "reviews          1"],
        "2 documents matched.\n",
    )
    assert filled("query", "life", "--facet", "stars", "--json").json["facets"] == {"stars": [{"value": 5, "count": 1}]}
    assert filled("query", "life", "--facet", "stars", "-n", 0).err == "1 document matched.\n"
    assert filled("query", "life", "--facet", "stars", "--csv").out.split() == ["field,value,count", "stars,5,1"]
    assert filled("query", "life", "--explain").out.split()[-6:] == ["life", "1", "1", "1.0000", "0.4129", "0.4129"]
    assert filled("query", "room", "--expand").err == "Added: hôtel, quiet\n"


def test_a_batch_has_an_answer_for_each_line(filled, monkeypatch):
    Path("queries.txt").write_bytes("life\r\n\r\nhôtel\r\n".encode("utf-8-sig"))
    answers = filled("query", "--batch", "queries.txt", "--json", "--facet", "stars").json
    assert [(one["query"], len(one["hits"]), one["total"]) for one in answers] == [
        ("life", 1, 1),
        ("", 0, 0),
        ("hôtel", 1, 1),
    ]
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"battery\n")))
    rows = csv.DictReader(io.StringIO(filled("query", "--batch", "-", "--csv").out))
    assert [(row["query"], row["rank"], row["id"]) for row in rows] == [
        ("battery", "1", "b.md"),
        ("battery", "2", "a.md"),
    ]


def test_similar_takes_a_name_or_a_file(filled):
    assert filled("similar", "b.md", "--ids").out.split() == ["c.md", "a.md"]
    assert filled("similar", "b.md", "--ids", "--source", "reviews").out.split() == ["a.md"]
    Path("new.html").write_text("<title>Hôtel</title><p>A <b>quiet</b> room.</p>")
    [hit] = filled("similar", "--file", "new.html", "--json").json
    assert (hit["id"], hit["score"]) == ("c.md", pytest.approx(1))


def test_text_stays_text_on_a_terminal_and_in_csv(docindex, index, monkeypatch):
    text = "[bold]x[/bold] \x1b[2J <b>ink</b> \x9b\u202e"
    index.add(Document("=1+1", text, "\x1b]0;x\x07", {"@note": "-2+3", "n": -2}, link="x\x1b[1m"))
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("NO_COLOR", "1")
    for line in "query ink", "query ink --full", "query ink --json", "query ink --csv", "show =1+1", "list --full":
        out = docindex(*line.split()).out
        assert "[bold]x[/bold]" in out
        assert not set(out) & set("\x1b\x07\x9b\u202e")
    [row] = csv.DictReader(io.StringIO(docindex("query", "ink", "--csv").out))
    assert (row["id"], row["'@note"], row["n"]) == ("'=1+1", "'-2+3", "-2")
    assert docindex("show", "=1+1", "--json").json["text"] == text


def test_colour_is_only_for_a_terminal(filled, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("TERM", "xterm")
    assert "\x1b" not in filled("query", "life").out
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    assert "battery \x1b[33m\x1b[1mlife\x1b[0m is" in filled("query", "life").out


def test_a_file_is_written_in_the_format_of_its_name(filled):
    for name in "hits.csv", "hits.json", "hits.txt":
        assert filled("query", "room", "-o", name) == (0, "", f"Wrote 1 row to {name}\n")
    assert Path("hits.csv").read_bytes() == filled("query", "room", "--csv").out.encode("utf-8-sig")
    assert Path("hits.json").read_text() == filled("query", "room", "--json").out
    assert Path("hits.txt").read_text() == filled("query", "room").out


def test_a_cell_too_long_for_excel_is_cut_with_a_notice(docindex, index):
    index.add(Document("a", "🙂 ink " * 10_000))
    assert "Cut 1 cell" in docindex("list", "--full", "-o", "all.csv").err
    [row] = csv.DictReader(Path("all.csv").read_text("utf-8-sig").splitlines())
    assert 32_000 < len(row["text"].encode("utf-16-le")) // 2 <= 32_767


def test_evaluate_ranking(filled):
    Path("queries.tsv").write_text("1\tbattery\n")
    Path("qrels.txt").write_text("1 0 b.md 1\n")
    arguments = "evaluate", "ranking", "--queries", "queries.tsv", "--qrels", "qrels.txt"
    expected = {"ndcg@10": 1, "map": 1, "mrr": 1, "recall@100": 1, "queries": 1}
    assert filled(*arguments, "--json").json == expected
    assert filled(*arguments, "--rank", "bm25", "--expand").out.split()[-2:] == ["queries", "1"]
