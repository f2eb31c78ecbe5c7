import pytest

from docindex.errors import InputError
from tests.formats.reading import read, read_batches, reasons


def column(cells, separator=",", **options):
    documents, report = read("a.csv", f"text{separator}v\n" + "".join(f'x{separator}"{c}"\n' for c in cells), **options)
    return [fields.get("v") for *_, fields in documents], report


@pytest.mark.parametrize(
    ("header", "options"),
    [
        ("_id,TITLE,Body,n", {}),
        ("Review ID,review_title,reviewBody,n", {}),
        ("key,Head,Words,n", {"id": "KEY", "title": "head", "text": ["words"]}),
    ],
)
def test_columns_are_found_by_name(header, options):
    assert read("a.csv", f"{header}\n1,T,x,2\n", **options)[0] == [("1", "T", "x", {"n": 2})]


def test_text_columns_are_joined_in_the_order_given():
    assert read("a.csv", "id,pros,cons\n1,light,loud\n", text=["cons", "pros"])[0][0][2] == "loud\n\nlight"


@pytest.mark.parametrize("header", ["name,remark", "Review text,Reply text"])
def test_no_clear_text_column_lists_the_columns(header):
    with pytest.raises(InputError, match='--text.*"{}", "{}"'.format(*header.split(","))):
        read("a.csv", f"{header}\nann,nice body\n")


def test_an_id_like_column_that_repeats_is_a_field():
    documents, _ = read("a.csv", "Product ID,text\np1,good\np1,bad\n")
    assert len({id_ for id_, *_ in documents}) == 2
    assert documents[0][3] == {"Product ID": "p1"}


def test_a_hashed_id_depends_on_the_record_alone():
    first = read("a.csv", "text,n\nowl,4\nfig,5\n")[0]
    second = read("b.jsonl", '{"N": 5.0, "Text": "fig"}', fields={"team": "x"})[0]
    assert first[0][0] != first[1][0] == second[0][0]


@pytest.mark.parametrize(
    ("cells", "separator", "values"),
    [
        (["9", "10", "-3", "2.5", "1e-05"], ",", [9, 10, -3, 2.5, 1e-05]),
        (["007", "+4420", "1" * 20, "12e45", "1.2.3"], ",", ["007", "+4420", "1" * 20, "12e45", "1.2.3"]),
        (["1,234", "12"], ",", [1234, 12]),
        (["1,5", "1.234", "1 000"], ";", [1.5, 1234, 1000]),
        (["$1,200.50", "($3.00)", "4-", "５"], ",", [1200.5, -3, -4, 5]),
        (["$5", "€5"], ",", ["$5", "€5"]),
        (["3", "n/a"], ",", [3, None]),
        (["EU", "NA"], ",", ["EU", "NA"]),
        (["TRUE", "false"], ",", [True, False]),
        (["2026-01-02 10:30:00"], ",", ["2026-01-02T10:30:00"]),
    ],
)
def test_cells_are_typed(cells, separator, values):
    assert column(cells, separator)[0] == values


def test_another_column_settles_the_notation():
    assert read("a.csv", "text;price;votes\nx;2,5;1.200\n")[0][0][3] == {"price": 2.5, "votes": 1200}


def test_an_ambiguous_number_stays_text_and_is_pointed_out():
    values, report = column(["1.234", "7"], ";")
    assert values == ["1.234", 7]
    assert any('"1.234" in column "v"' in note for note in report.notes)


@pytest.mark.parametrize(
    ("cells", "pattern"),
    [
        (["01/02/2026", "13/02/2026"], None),
        (["2/1/2026", "2/13/26"], None),
        (["01.02.2026", "13.02.2026"], None),
        (["2026/02/01", "20260213"], None),
        (["1 Feb 2026", "February 13th, 2026"], None),
        (["46054", "46066"], None),
        (["01-02-2026", "2026-02-13"], "%d-%m-%Y"),
    ],
)
def test_dates_become_iso(cells, pattern):
    assert column(cells, dates={"V": pattern})[0] == ["2026-02-01", "2026-02-13"]


def test_times_keep_their_zone():
    values, _ = column(["1770000000", "1770000000000", "Mon, 2 Feb 2026 11:40:00 +0900"], dates={"v": None})
    assert values == ["2026-02-02T02:40:00+00:00"] * 2 + ["2026-02-02T11:40:00+09:00"]


@pytest.mark.parametrize("cells", [["01/02/2026"], ["13/02/2026", "02/13/2026"]])
def test_ambiguous_dates_are_refused_with_the_way_out(cells):
    with pytest.raises(InputError, match='--date "v=%d/%m/%Y" or --date "v=%m/%d/%Y"'):
        column(cells, dates={"v": None})


def test_part_of_a_date_is_not_filled_in():
    values, report = column(["2026-02-01", "March 3", "soon"], dates={"v": None})
    assert values == ["2026-02-01"]
    assert [reason[:6] for reason in reasons(report)] == ["line 3", "line 4"]


@pytest.mark.parametrize(
    ("template", "links"),
    [
        ("https://x.example/{Key}?t={team}", ["https://x.example/a%20%231?t=red"] * 2),
        ("{url}", ["http://y/?a=1", None]),
    ],
)
def test_links_are_filled_from_columns(template, links):
    content = "key,text,url\na #1,x,http://y/?a=1\na #1,y,\n"
    (batch,), _ = read_batches("a.csv", content, id="key", link=template, fields={"team": "red"})
    assert batch.links == links


def test_a_link_to_no_column_is_refused():
    with pytest.raises(InputError, match=r"no value for \{slug\}"):
        read("a.csv", "text\nx\n", link="/{slug}")


@pytest.mark.parametrize("cell", ["31/01/2026", "2026/01/31", "31 Jan 2026", "January 31, 2026", "46053"])
def test_dates_in_other_spellings_are_pointed_out(cell):
    content = f'text,Date\nx,"{cell}"\n'
    assert '--date "Date"' in read("a.csv", content)[1].notes[-1]
    assert read("a.csv", content, dates={"date": None})[0][0][3] == {"Date": "2026-01-31"}


def test_ids_that_were_saved_as_decimals_are_pointed_out():
    documents, report = read("a.csv", "id,text\n1.0,x\n2.0,y\n")
    assert (documents[0][0], '".0"' in report.notes[-1]) == ("1.0", True)


def test_a_code_fence_is_no_record():
    assert read("a.csv", "```csv\nid,text\n1,x\n```\n")[0] == [("1", None, "x", {})]


def test_a_title_that_only_late_records_have_is_a_title():
    content = f'{{"text": "{"x" * 2**20}"}}\n' * 2 + '{"text": "y", "title": "Late"}\n'.replace("y", "y" * 2**20)
    assert read("a.jsonl", content)[0][-1][1] == "Late"


@pytest.mark.parametrize("pattern", ["%d/%d/%Y", "%d/%M/%Y", "%d/%m"])
def test_a_format_that_would_give_wrong_dates_is_refused(pattern):
    with pytest.raises(InputError, match="lacks the year or the month, or has a part twice"):
        column(["13/02/2026"], dates={"v": pattern})
