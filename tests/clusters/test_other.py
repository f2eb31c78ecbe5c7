"""Later documents that resemble no cluster."""

import json
import random
from dataclasses import replace

import pytest

from docindex import Document, InputError
from tests.clusters.topics import about, clusters_by_id, collection

one_backend = pytest.mark.parametrize("backend", ["sqlite"])


def test_other_is_listed_selected_and_counted(fitted):
    assert fitted.cluster_list().other is None
    fitted.add(about("chess", 4) + about("birds", 1, "new") + [Document("empty", "")])
    strays, found = [*(f"chess{n}" for n in range(4)), "empty"], fitted.cluster_list(by="source")
    assert [(one.cluster, one.size, one.by[0].share) for one in found.with_other()] == [
        (0, 13, 13 / 33),
        (1, 9, 9 / 33),
        (2, 6, 6 / 33),
        (None, 5, 5 / 33),
    ]
    assert "time control" in [one.term for one in found.other.terms]
    assert "Of those, 5 are in Other" in found.warnings[0]
    members = fitted.cluster_members("other")
    assert [(one.id, one.cluster, one.label, one.score) for one in members] == [(i, None, "Other", 0) for i in strays]
    assert [one.id for one in fitted.list(cluster="Other")] == strays
    counts = fitted.query("today", facets=["cluster"]).facets["cluster"]
    assert [(one.value, one.count) for one in counts] == [(0, 13), (1, 9), (2, 6), ("other", 4)]
    assert [hit.id[:5] for hit in fitted.cluster_show("other", n=4).documents] == ["chess"] * 4
    assert [(one.cluster, one.key, one.size) for one in fitted.cluster_map().islands][-1] == (None, "other", 5)
    assert fitted.cluster_assign(about("chess")[0].text).label == "Other"
    with pytest.raises(InputError, match="cannot be renamed"):
        fitted.cluster_rename("other", "Rest")


@one_backend
def test_the_commands_show_other(fitted, docindex, tmp_path):
    fitted.add(about("chess", 4))
    assert " -   4 documents  Other\n" in docindex("cluster", "list").out
    last = docindex("cluster", "list", "--json").json[-1]
    assert (last["cluster"], last["label"], last["size"], last["key"]) == (None, "Other", 4, "other")
    assert docindex("cluster", "list", "--ids").out.split() == ["0", "1", "2", "other"]
    assert ",Other,chess,4,1.0,other" in docindex("cluster", "list", "--by", "topic", "--csv").out.splitlines()
    assert len(docindex("query", "today", "--cluster", "other", "--json").json) == 4
    for by in [], ["--by", "topic"]:
        docindex("cluster", "plot", tmp_path / "plot.svg", *by)
        assert ">Other<" in (tmp_path / "plot.svg").read_text()


@one_backend
def test_other_shows_no_word_of_a_document_that_is_gone_or_filtered_out(fitted):
    fitted.add([Document("a", "zebra zebra", source="ann"), Document("b", "zebra", source="ann"), Document("c", "yak")])

    def terms(**filters):
        return {one.term for one in fitted.cluster_list(**filters).other.terms}

    assert (terms(), terms(source="default")) == ({"zebra", "yak"}, {"yak"})
    fitted.remove(source="ann")
    assert terms() == {"yak"}
    fitted.add(Document("c", "of the"))
    assert terms() == set()


@one_backend
def test_other_can_be_clustered_under_another_name(fitted):
    fitted.add(about("chess", 4))
    fitted.cluster_fit(k=1, name="rest", cluster="other")
    fitted.add(about("chess", 1, "new") + about("birds", 1, "new"))
    assert list(clusters_by_id(fitted, "rest"))[4:] == ["chessnew0"]


@one_backend
def test_a_text_that_is_clearly_on_a_theme_joins_it_however_alike_the_members_are(memory):
    memory.add(collection(10))
    memory.cluster_fit(k=3)
    assert [memory.cluster_assign(text).cluster for text in ("An owl's nest", "rook and pawn, today")] == [0, None]


@one_backend
def test_questions_about_excel_are_not_reviews(memory, data):
    files = sorted((data / "opinosis").iterdir())
    sentences = [line for file in files for line in file.read_text("cp1252").splitlines() if line.strip()]
    random.Random(0).shuffle(sentences)
    with (data / "topics/stackoverflow.jsonl").open() as lines:
        questions = [record["text"] for record in map(json.loads, lines) if record["label"] == "excel"][:200]
    reviews = [Document(str(n), text) for n, text in enumerate(sentences[:4_000])]
    memory.add(reviews[:3_000])
    memory.cluster_fit(k=3)
    memory.add(replace(one, source="later") for one in reviews[3_000:])
    memory.add(Document(str(n), text, source="excel") for n, text in enumerate(questions))
    assert memory.count(source="later", cluster="other").total <= 55
    assert memory.count(source="excel", cluster="other").total >= 160
    assert memory.cluster_list().other.terms[0].term == "excel"

    # The few that got in must not teach a corrected clustering to take the rest.
    memory.cluster_merge(1, 2)
    memory.add(Document(str(n), text, source="again") for n, text in enumerate(questions))
    assert memory.count(source="again", cluster="other").total >= 150

    # A document that was fitted keeps its cluster when it is read again, however little it resembles it.
    before = {one.id: one.cluster for one in memory.cluster_members(source="default")}
    memory.add(replace(one, fields={"seen": True}) for one in reviews[:3_000])
    assert {one.id: one.cluster for one in memory.cluster_members(source="default")} == before
