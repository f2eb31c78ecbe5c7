"""Words that only removed, redacted or filtered-out documents had are neither shown nor copied."""

from dataclasses import replace
from pathlib import Path

import pytest

from docindex import Document, InputError, NotFoundError
from tests.clusters.topics import PHRASES, WORDS, about, collection
from tests.sql import execute
from tests.web.site import serving

one_backend = pytest.mark.parametrize("backend", ["sqlite"])
CHESS = ["pawn", "rook", "bishop", "gambit", "knight", "endgam", "castl", "control"]


def chess_words_in(value):
    return [word for word in CHESS if word in str(value)]


def terms_of(index, cluster):
    return [one.term for one in index.cluster_show(cluster, terms=50).terms]


def cluster_tables(location):
    tables = {"clusters": "label", "cluster_terms": "term", "cluster_centroids": "term"}
    return [execute(location, f"SELECT {column} FROM {table}") for table, column in tables.items()]


@pytest.fixture
def with_chess(index):
    """Cluster 3 is filled by the source "club"."""
    index.add(collection() + about("chess", 5, source="club"))
    index.cluster_fit(k=4)
    return index


def test_a_removal_takes_its_words_out_of_everything_shown(with_chess, open_index, location, tmp_path):
    def shown():
        teammate.cluster_plot(tmp_path / "shares.svg", by="source")
        answers = teammate.cluster_list(terms=50), teammate.cluster_show(3), teammate.cluster_map().islands
        return answers, teammate.cluster_assign(" ".join(WORDS["chess"])), (tmp_path / "shares.svg").read_text()

    teammate, others = open_index(location), with_chess.cluster_list()[:3]
    assert all(map(chess_words_in, shown()))
    with_chess.remove(source="club")
    assert chess_words_in(shown()) == []
    *kept, emptied = teammate.cluster_list()
    assert (kept, emptied.label, emptied.terms) == (others, "cluster 3", [])


@one_backend
def test_a_running_server_stops_showing_them(with_chess, location):
    label = with_chess.cluster_list()[3].label.split(", ")
    with serving(location) as site:
        assert [term for term in label if term in site.get("/themes").text] == label
        with_chess.remove(source="club")
        page = site.get("/themes").text
        assert ("cluster 3" in page, [term for term in label if term in page]) == (True, [])


def test_a_given_label_stays(with_chess, new_location, open_index):
    with_chess.cluster_rename(3, "Gambits")
    with_chess.remove(source="club")
    with_chess.optimize()
    with_chess.copy(copy := new_location())
    assert [one.cluster_list()[3].label for one in (with_chess, open_index(copy))] == ["Gambits"] * 2


@one_backend
def test_a_word_goes_with_the_last_member_that_has_it(with_chess):
    with_chess.remove(["chess0"])
    for number in range(1, 5):
        assert PHRASES["chess"] in terms_of(with_chess, 3)
        with_chess.remove([f"chess{number}"])
    assert terms_of(with_chess, 3) == []


@one_backend
@pytest.mark.parametrize(
    ("secret", "redacted"),
    [("dawn chorus", "chorus at dawn"), ("universe", "university"), ("图书馆", "图书 书馆"), ("배터리", "배터 터리")],
)
def test_a_redacted_phrase_or_spelling_goes_although_its_stems_stay(index, secret, redacted):
    birds = [Document(f"b{n}", f"{secret}. The owl's nest. 터미널에서, 터미널. 火车") for n in range(8)]
    index.add(birds + about("baking", 5))
    index.cluster_fit(k=2)
    before = terms_of(index, 0)
    index.remove(["baking0"])
    assert secret in terms_of(index, 0) == before
    index.add(replace(one, text=one.text.replace(secret, redacted)) for one in birds)
    assert terms_of(index, 0) == [term for term in before if term != secret]
    assert secret not in index.cluster_list()[0].label != "cluster 0"


@one_backend
def test_removed_words_do_not_return_with_another_analyser(with_chess, location):
    with_chess.remove(source="club")
    with_chess.reindex(analyzer="plain")
    assert chess_words_in([with_chess.cluster_list(), cluster_tables(location)]) == []


@pytest.mark.parametrize("ngrams", [1, 2])
def test_optimize_and_copy_erase_removed_words_and_change_no_answer(
    with_chess, location, new_location, open_index, ngrams
):
    def answers(index):
        return [(index.cluster_list(name=name, terms=50), index.cluster_members(name=name)) for name in names]

    names = "default", "land", "birds"
    with_chess.cluster_fit(k=3, name="land", ngrams=ngrams, where="topic!=sailing")
    with_chess.cluster_fit(k=2, name="birds", cluster=0)
    with_chess.remove(source="club")
    before = answers(with_chess)
    assert all(map(chess_words_in, cluster_tables(location)))
    with_chess.copy(copy := new_location())
    with_chess.optimize()
    for erased in location, copy:
        assert (chess_words_in(cluster_tables(erased)), answers(open_index(erased))) == ([], before)


def test_no_byte_of_a_removed_phrase_is_in_a_copy_or_an_optimized_file(index, location, backend, new_location):
    """Only the tables of clusterings hold phrases, and no text has these two words with one space between them."""
    index.add(collection() + [Document(str(n), f"Project-Zanzibar x{n}", source="plans") for n in range(5)])
    assert "project zanzibar" in index.cluster_fit(k=4, ngrams=2)[3].label
    index.copy(early := new_location("sqlite"))
    index.remove(source="plans")
    index.copy(late := new_location("sqlite"))
    index.optimize()
    index.close()
    files = [early, late, *([location] if backend == "sqlite" else [])]
    assert [file for file in files if b"project zanzibar" in Path(file).read_bytes()] == [early]


@one_backend
def test_filtered_calls_show_no_word_or_value_of_other_documents(index):
    index.add(Document(f"bob{n}", "merger layoffs owl", fields={"owner": "bob", "day": "secret"}) for n in range(5))
    index.add([Document("ann", "owl", fields={"owner": "ann"}), *about("baking", 4, owner="ann", day="2026-01-05")])
    everyones = index.cluster_fit(k=2)
    assert "layoffs" in everyones[0].label
    assert [one.label for one in index.cluster_members(where="owner=ann")] == ["owl"] + [everyones[1].label] * 4
    assert "layoffs" not in repr(index.cluster_fit(k=2, name="ann", where="owner=ann", terms=50))
    assert [share.value for share in index.cluster_list(name="ann", by="day:month")[0].by] == ["2026-01", None]
    with pytest.raises(InputError, match="not an ISO date"):
        index.cluster_list(by="day:month")


@one_backend
def test_a_filtered_page_labels_themes_in_the_words_of_its_own_documents(index, location):
    index.add(Document(f"bob{n}", "merger layoffs owl", fields={"owner": "bob"}) for n in range(5))
    index.add([Document("ann", "owl", fields={"owner": "ann"}), *about("baking", 4, owner="ann")])
    index.cluster_fit(k=2)
    with serving(location) as site:
        assert "layoffs" in site.get("/?q=owl").text
        for filters in "where=owner=ann", "any=owner=ann&q=owl", "where=owner=ann&cluster=0":
            assert "layoffs" not in site.get(f"/?{filters}").raise_for_status().text
        assert "layoffs" not in site.get("/?where=owner=ann&where=broken&cluster=0").text


def test_a_refused_drop_does_not_spoil_its_transaction(fitted):
    with fitted.transaction() as writer:
        writer.add(about("birds", 1, "new"))
        with pytest.raises(NotFoundError):
            writer.cluster_drop("nope")
    assert len(fitted) == 28
