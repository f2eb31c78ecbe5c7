"""What the tools answer. They only call `Index`, so one database is enough."""

import re
from dataclasses import replace

import pytest

from docindex import Document, NotFoundError, Outline
from tests.search.test_bounds import OTHERS, OWN

pytestmark = pytest.mark.parametrize("backend", ["sqlite"])

LONG = "\n\n".join(f"Paragraph {n} on tea. " + "Some more words follow here. " * 25 for n in range(120))


def all_of(ask, tool, key, **arguments):
    """The entries of all answers, going on as each says."""
    answers = [ask(tool, **arguments)]
    while way_on := re.search(r"(\w+)=(\d+)", answers[-1].get("more", "")):
        answers.append(ask(tool, **arguments | {way_on[1]: int(way_on[2])}))
    assert "cut" in answers[0] and "cut" not in answers[-1]
    return [entry for answer in answers for entry in answer[key]]


def test_a_long_document_is_read_in_parts_or_around_a_passage(index, assistant_of):
    index.add(Document("7", LONG))
    ask = assistant_of(index)
    assert " ".join(one["text"] for one in all_of(ask, "read", "passages", id="7")).split() == LONG.split()
    assert [one["passage"] for one in ask("read", id=7, passage=50, around=1)["passages"]] == [49, 50, 51]
    hits = all_of(ask, "search", "hits", query="tea", n=1_000)
    assert sorted(hit["passage"] for hit in hits) == list(range(1, 121))


def test_long_lists_go_on_where_they_were_cut(index, assistant_of):
    fields = [{f"field{n}": "v" * 150, "all": f"{n:0150}"} for n in range(200)]
    index.add(Document(str(n), f"tea {n}", "t" * 900, own, f"source{n % 7}") for n, own in enumerate(fields))
    ask = assistant_of(index)
    assert [one["name"] for one in all_of(ask, "describe", "fields")] == [one.name for one in index.fields()]
    assert [one["value"] for one in all_of(ask, "describe", "values", field="all")] == [one["all"] for one in fields]
    assert len({one["id"] for one in all_of(ask, "similar", "documents", id="0", n=100)}) == 199


def test_no_document_makes_an_answer_too_large(index, assistant_of):
    fields = {f"f{n}": ["x" * 100] * n for n in range(50)}
    text = "tea " + "\x01" * 2_400 + " " * 100_000 + "." + "😀" * 50_000
    index.add(Document('"' * 2_000, text, "\x01" * 9_000, fields, link="https://example.org/" + "a" * 50_000))
    ask = assistant_of(index)
    hit = ask("search", query="tea")["hits"][0]
    assert "link" not in hit and len(hit["fields"]) + hit["fields_left_out"] == 50
    assert "😀[… 47,501 characters left out …]😀" in ask("read", id=hit["id"], start=2)["passages"][-1]["text"]
    assert len(ask("search", query="tea", where="x" * 100_000)) < 3_000


def test_search_finds_a_phrase_in_one_document_and_says_what_it_left_out(index, assistant_of):
    index.add(Document(id_, "fox, red. a red fox. ", outline=Outline(pages=[0, 10, 21])) for id_ in "ab")
    ask = assistant_of(index)
    assert [(hit["id"], hit["page"]) for hit in ask("search", query='"red fox"', document="default/b")["hits"]] == [
        ("b", 2)
    ]
    assert ask("search", query="fox -red")["documents_excluded_by_the_query"] == 2
    assert ask("search", query="foxx", fuzzy=False)["did_you_mean"] == "fox"
    assert len(ask("search", query="fox", where=[], any_of=[], source=None, sort="", document="")["hits"]) == 4
    assert ask("read", id="a", page=3)["passages"] == []


def test_errors_say_what_to_do_in_the_terms_of_the_tools(index, assistant_of):
    index.add([*OWN, replace(OWN[0], source="cy", fields={"sent": "3 May 1999"})])
    ask = assistant_of(index)
    for tool, arguments, message in [
        ("search", {"query": "tea", "filter": "n=1"}, 'no argument "filter". It takes: query, n,'),
        ("search", {"query": "tea", "where": {"n": 1}}, "where: .*a list of strings"),
        ("search", {}, "query: Field required"),
        ("search", {"query": "tea", "where": ["source=ann"]}, "use the argument.*The fields are: day, n, owner"),
        ("search", {"query": "tea", "source": "an"}, "The sources are: ann, cy, shared"),
        ("search", {"query": "tea", "where": "sent>2026"}, "Compare sent only with ="),
        ("search", {"query": "tea", "theme": 1}, "not been sorted into themes"),
        ("read", {"id": "1"}, "Choose one: ann/1, cy/1"),
        ("read", {"id": "zzz"}, "Use an id that search gave"),
        ("read", {"id": "ann"}, "give it to search as source"),
        ("read", {"id": "3", "start": 0}, "has 1 passage, counted from 1"),
        ("read", {"id": "3", "page": 1}, "has no pages"),
        ("read", {"id": "3", "page": 1, "passage": 1}, "only one of"),
        ("describe", {"field": "month"}, "as in date:month"),
    ]:
        error = ask(tool, **arguments)
        assert re.search(message, error) and not re.search("--|`|docindex", error), error


def test_a_bounded_server_answers_as_one_whose_index_has_nothing_else(open_index, assistant_of):
    shared, alone = open_index(), open_index()
    shared.add(OWN + OTHERS)
    alone.add(OWN)
    bounded, plain = assistant_of(shared, any_of=["owner=ann"]), assistant_of(alone)
    filters = [{}, {"any_of": "owner=bob"}, {"where": "owner!=ann"}, {"where": "secret=1"}, {"source": ["bob"]}]
    names = [{"id": "1"}, {"id": "secret"}, {"id": "secre"}, {"id": "1", "source": "bob"}, {"id": "bob"}]
    for tool, arguments in [
        *(("search", {"query": query, **own}) for query in ("green", "nightingal", "secr*") for own in filters),
        *(("describe", {"field": field, **own}) for field in (None, "owner", "source", "secret") for own in filters),
        *((tool, name) for tool in ("read", "similar") for name in names),
        *(("search", {"query": "tea", option: "secret"}) for option in ("sort", "document")),
    ]:
        answers = (re.sub(r"'score': [\d.]+", "", str(ask(tool, **arguments))) for ask in (bounded, plain))
        assert next(answers) == next(answers), arguments


def test_bounds_that_no_longer_fit_show_nothing(index, assistant_of, caplog):
    index.add(OWN + OTHERS)
    ask = assistant_of(index, source=["ann"])
    index.remove(source="ann")
    assert ask("describe").startswith("The index cannot be read just now.")
    assert 'There is no source "ann"' in caplog.text


def test_themes_are_counted_and_worded_by_the_documents_within_the_bounds(index, assistant_of):
    texts = {"ann": ["owl nest", "owl nest egg"] * 3, "bob": ["owl nest secret"] * 6 + ["car tyre"] * 8}
    index.add(Document(str(n), text, source=name) for name, own in texts.items() for n, text in enumerate(own))
    index.cluster_fit(k=2, name="secret")
    ask = assistant_of(index, source=["ann"])
    assert "secret" not in ask("themes") + ask("search", query="owl", theme=0)
    index.cluster_fit(k=2)
    index.add(Document("odd", "zebra", source="ann"))
    birds, cars = index.cluster_of(["ann/0", "bob/9"])
    assert "secret" in str(assistant_of(index)("themes"))

    own, other = ask("themes")["themes"]
    assert (own["theme"], own["documents"], other["theme"], other["documents"]) == (birds, 6, "other", 1)
    assert "owl" in own["label"] + str(own["words"]) and "secret" not in str(own)
    first, rest = (ask("themes", theme=birds, n=4, offset=offset) for offset in (0, 4))
    assert sorted((one["source"], one["id"]) for one in first["typical"] + rest["typical"]) == [
        ("ann", n) for n in "012345"
    ]
    assert "offset=4" in first["more"] and "more" not in rest
    assert [hit["id"] for hit in ask("search", query="zebra owl", theme="other")["hits"]] == ["odd"]
    for tool in "themes", "describe":
        assert ask(tool, theme=cars).replace(str(cars), "9") == ask(tool, theme=9)
    with pytest.raises(NotFoundError, match=f'no cluster "{cars}"'):
        index.cluster_show(cars, within={"source": "ann"})
