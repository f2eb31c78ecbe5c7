"""Lists and plots of clusters under filters, and with the mean of a field."""

import pytest

from docindex import Document, InputError, NotFoundError
from tests.clusters.topics import about

pytestmark = pytest.mark.parametrize("backend", ["sqlite"])


@pytest.fixture
def rated(index):
    """Birds, baking and sailing are clusters 0, 1 and 2. Ann has one short document of each of the first two."""
    index.add(about("birds", 8, stars=5, week=1) + about("birds", 2, "b", stars="2", week=2, paid=True))
    index.add(about("baking", 6, stars="n/a", week=1) + about("baking", 1, "b", stars=[1, 2], week=2, paid=False))
    index.add(about("sailing", 5, week=1))
    index.add(Document(text, text, fields={"week": 3}, source="ann") for text in ("owl nest", "flour oven"))
    index.cluster_fit(k=3)
    index.add(about("chess", 2, stars=3, week=2))
    return index


def test_means_pass_over_documents_without_a_number(rated):
    found = rated.cluster_list(mean="Stars", by="week")
    assert [one.mean for one in found.with_other()] == [4.4, 1.5, None, 3]
    assert [(one.value, one.count, one.mean) for one in found[0].by] == [(1, 8, 5), (2, 2, 2), (3, 1, None)]
    assert [one.mean for one in rated.cluster_list(mean="paid")] == [1, 0, None]
    for field, message in ("topic", "are not numbers"), ("price", "No document has a field"):
        with pytest.raises(InputError, match=message):
            rated.cluster_list(mean=field)


def test_filters_choose_what_is_counted(rated):
    found = rated.cluster_list(where="week=2", mean="stars", by="source")
    listed = [(one.cluster, one.size, one.mean, one.by[0].share) for one in found.with_other()]
    assert listed == [(0, 2, 2, 0.4), (1, 1, 1.5, 0.2), (None, 2, 3, 0.4)]
    assert (rated.cluster_list(where="week=1").warnings, rated.cluster_list(where="week=9", by="week")) == ([], [])
    rated.cluster_fit(k=2, name="birds", cluster=0)
    assert [one.cluster for one in rated.cluster_list(name="birds", cluster=1)] == [1]
    assert [one.cluster for one in rated.cluster_list(cluster=1, clustering="birds")] == [0]


@pytest.mark.parametrize("filters", [{"source": "ann"}, {"within": {"where": "week=3"}}])
def test_a_filtered_call_shows_only_the_words_of_documents_that_pass(rated, tmp_path, filters):
    rated.cluster_rename(2, "Boats")
    found, allowed = rated.cluster_list(by="source", **filters), [{"owl", "nest"}, {"flour", "oven"}]
    assert [{one.term for one in cluster.terms} for cluster in found.with_other()] == allowed
    assert [set(one.label.split(", ")) for one in found] == allowed
    assert [set(one.label.split(", ")) for one in rated.cluster_map(**filters).islands] == allowed
    assert [one.value for one in found[0].by] == ["ann"]
    shown = rated.cluster_show(0, **filters)
    assert ([hit.id for hit in shown.documents], shown.terms) == (["owl nest"], found[0].terms)
    if "within" in filters:  # Outside its bounds, a call knows of no cluster.
        with pytest.raises(NotFoundError, match="no cluster"):
            rated.cluster_show(2, **filters)
    else:
        assert rated.cluster_show(2, **filters).documents == []
    for by in None, "week":
        rated.cluster_plot(path := tmp_path / "plot.svg", by=by, **filters)
        assert [word in path.read_text() for word in ("owl", "chorus", "Boats", "Other")] == [True, False, False, False]
    with pytest.raises(InputError, match=r"The fields are: week\.$"):
        rated.cluster_list(mean="price", **filters)


def test_the_commands(rated, docindex, tmp_path):
    listed = docindex("cluster", "list", "--where", "week=2", "--mean", "stars")
    assert listed.out.splitlines()[0].endswith("mean stars 2.00")
    assert [one["mean"] for one in docindex("cluster", "list", "--mean", "stars", "--json").json] == [4.4, 1.5, None, 3]
    assert docindex("cluster", "list", "--where", "week=9").err == "No document passes the filters.\n"
    assert "nothing to draw" in docindex("cluster", "plot", tmp_path / "plot.svg", "--where", "week=9").err
    for by in [], ["--by", "week"]:
        docindex("cluster", "plot", path := tmp_path / "plot.svg", "--where", "topic=birds", "--mean", "stars", *by)
        assert [text in path.read_text() for text in ("Only topic=birds.", "4.40")] == [True, True]
