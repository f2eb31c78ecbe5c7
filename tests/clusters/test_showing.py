"""Typical documents, counts by a field, labels in other scripts, the map and the pictures."""

from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from docindex import Document, InputError
from docindex.clusters import breakdown
from tests.clusters.topics import about, collection

one_backend = pytest.mark.parametrize("backend", ["sqlite"])


@pytest.fixture
def dated(index):
    birds = about("birds", 3, "a", day="2025-12-31", stars=10) + about("birds", 2, "b", day="2026-01-05T23:30-05:00")
    index.add(birds + about("baking", 3, day="2026-01-01", stars=9, tags=["x", "y"]) + about("baking", 1, "b"))
    index.cluster_fit(k=2)
    return index


def counts(index, by):
    return [[(share.value, share.count) for share in cluster.by] for cluster in index.cluster_list(by=by)]


def test_show_gives_the_nearest_members_with_terms_marked_and_no_copies(fitted):
    best = sorted(fitted.cluster_members(1, full=True), key=lambda member: -member.score)[:3]
    fitted.add([Document(f"copy{n}", best[0].text) for n in range(3)])
    shown = fitted.cluster_show(1, n=3, full=True)
    assert (shown.size, [hit.text for hit in shown.documents]) == (12, [member.text for member in best])
    assert f"**{shown.terms[0].term}**" in shown.documents[0].snippet


def test_counts_by_period_and_by_value(dated):
    assert counts(dated, "day:month") == [
        [("2025-12", 3), ("2026-01", 2), (None, 0)],
        [("2025-12", 0), ("2026-01", 3), (None, 1)],
    ]
    assert counts(dated, "Day:week")[1] == [("2025-12-29", 3), ("2026-01-05", 0), (None, 1)]
    assert counts(dated, "day:quarter")[0][:2] == [("2025-Q4", 3), ("2026-Q1", 2)]
    assert counts(dated, "stars")[0] == [(9, 0), (10, 3), (None, 2)]
    assert counts(dated, "tags")[1] == [("x", 3), ("y", 3), (None, 1)]
    assert counts(dated, "source") == [[("default", 5)], [("default", 4)]]
    assert [share.share for share in dated.cluster_list(by="day:month")[0].by] == [1, 0.4, 0]


@one_backend
def test_what_cannot_be_counted_is_explained(dated, monkeypatch):
    monkeypatch.setattr(breakdown, "MAX_VALUES", 3)
    messages = {"colour": "The fields are", "day:decade": "Choose from", "stars:month": "ISO date", "day": "4 values"}
    for by, message in messages.items():
        with pytest.raises(InputError, match=message):
            dated.cluster_list(by=by)


@one_backend
@pytest.mark.parametrize(
    ("first", "second", "words"),
    [
        (["배터리가 오래", "배터리 교체", "배터리를 충전"], ["터미널 버스", "터미널에서 출발"], ["배터리", "터미널"]),
        (["新的图书馆", "图书馆开门", "去图书馆吧", "在图书馆里"], ["火车晚点", "坐火车去"], ["图书馆", "火车"]),
        (
            ["Batteries die", "Batteries leak", "battery"],
            ["University town", "university"],
            ["batteries", "university"],
        ),
    ],
)
def test_terms_are_whole_words_as_people_wrote_them(index, first, second, words):
    index.add(Document(str(n), text) for n, text in enumerate(first + second))
    assert [cluster.terms[0].term for cluster in index.cluster_fit(k=2)] == words


@one_backend
def test_the_map_samples_each_cluster_alike_onto_its_own_island(index, monkeypatch):
    monkeypatch.setattr("docindex.clusters.plots.map._DOTS", 54)
    index.add(collection(4))
    index.cluster_fit(k=3)
    drawn = index.cluster_map()
    places = np.array([(point.x, point.y) for point in drawn.points])
    assert np.bincount([point.cluster for point in drawn.points]).tolist() == [24, 18, 12]
    assert pdist(places).min() >= 2 * drawn.dot_radius
    assert (places >= 0).all() and (places <= [1, drawn.height]).all()
    for point in drawn.points:
        around = [one.cluster for one in drawn.islands if np.hypot(one.x - point.x, one.y - point.y) < one.radius]
        assert around == [point.cluster]


@one_backend
@pytest.mark.parametrize("by", [None, "day:week", "topic"])
def test_pictures_show_labels_as_text(dated, tmp_path, by):
    dated.cluster_rename(0, "$1 <b> $2")
    dated.cluster_plot(tmp_path / "picture.SVG", by=by)
    assert "$1 <b> $2" in "".join(ElementTree.parse(tmp_path / "picture.SVG").getroot().itertext())


@one_backend
def test_a_picture_needs_a_format_and_a_place(fitted, tmp_path):
    fitted.add(replace(about("birds")[0], id="new"))
    fitted.cluster_plot(tmp_path / "map.png")
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")
    for name, message in {"map.db": r"\.png, \.svg", "missing/map.svg": "Cannot write"}.items():
        with pytest.raises(InputError, match=message):
            fitted.cluster_plot(tmp_path / name)


def test_a_period_without_its_field_says_how_to_name_one(dated):
    with pytest.raises(InputError, match="--by date:week"):
        dated.cluster_list(by="week")
