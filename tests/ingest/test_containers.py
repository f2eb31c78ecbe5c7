"""Mailboxes and archives give a document for each message or member."""

import bz2
import gzip
import lzma
import os
import shutil
import zipfile

import pytest

from docindex import ConfirmationError
from docindex.formats import allowance, limits, mailboxes
from docindex.formats.limits import MAX_DEPTH
from docindex.ingest import extraction
from docindex.store.origins import read_origins
from docindex.store.sources import find_source
from tests.formats.mailing import mbox, message, tar
from tests.formats.samples import archive, mail
from tests.formats.test_secrets import KEY
from tests.ingest.files import counts, found, write

TREES = {"oak.txt": "oak", "deep/elm.txt": "elm"}
PNG = b"\x89PNG\r\n\x1a\n" + bytes(100)


@pytest.fixture
def extracted(monkeypatch):
    """The bytes of each file or member that is extracted."""
    seen, read_content = [], extraction.read_content
    monkeypatch.setattr(extraction, "read_content", lambda *a, **k: seen.append(a[1]) or read_content(*a, **k))
    return seen


def ids(index):
    return sorted(one.id for one in index.list())


def problems(listed):
    return {problem.path: problem.reason for problem in listed}


def maildir(folder, files):
    for name in "cur", "new", "tmp":
        os.makedirs(f"{folder}/{name}", exist_ok=True)
    write({f"{folder}/{name}": content for name, content in files.items()})


def test_each_kind_of_container_gives_its_members(index):
    box = mbox("ash")
    boxes = {"a.mbox": box, "Inbox": box, "b.txt.gz": gzip.compress(box), "c.mbox.xz": lzma.compress(box)}
    archives = {
        "a.zip": archive(TREES),
        "a.tar": tar(TREES),
        "a.tgz": tar(TREES, "gz"),
        "a.tbz2": bz2.compress(tar(TREES)),
    }
    others = {"Inbox.msf": "mork", "fix.patch": box, "n.zip": archive({"in/a.tgz": tar({"b.mbox": box}, "gz")})}
    write({f"d/{name}": data for name, data in (boxes | archives | others).items()})
    report = index.add_paths("d")
    expected = [f"{name}#ash@example.org" for name in [*boxes, "n.zip#in/a.tgz#b.mbox"]]
    expected += [f"{name}#{member}" for name in archives for member in TREES]
    assert (ids(index), report.skipped, report.failed) == (sorted([*expected, "fix.patch"]), [], [])
    assert counts(index.sync()) == (0, 0, 14, 0)
    elm = index.show("a.zip#deep/elm.txt")
    assert (elm.origin, elm.fields) == ("a.zip#deep/elm.txt", {"file.type": "txt", "file.folder": "a.zip/deep"})


def test_a_message_keeps_its_id_when_others_come_and_go(index, extracted):
    twin, nameless = message("oak", "A second one.\n"), message("fir", Message_ID=None)
    write({"d/box": mbox("oak", twin, nameless, "elm", "yew")})
    index.add_paths("d")
    before = {one.text: one.id for one in index.list(full=True)}
    extracted.clear()
    flagged, deleted = message("elm", Status="RO", X_Mozilla_Status="0001"), message("yew", X_Mozilla_Status="0009")
    write({"d/box": mbox("ash", flagged, deleted, nameless, twin)})
    assert (counts(index.sync()), extracted) == ((1, 0, 3, 2), [message("ash")])
    assert [one.id for one in index.list(full=True) if before.get(one.text) != one.id] == ["box#ash@example.org"]


def test_only_the_end_of_a_mailbox_that_has_grown_is_split(index, monkeypatch):
    write({"a.mbox": mbox("oak", "elm")})
    index.add_paths("a.mbox")
    named, name_of = [], mailboxes.message_name
    monkeypatch.setattr(mailboxes, "message_name", lambda data, *a: named.append(data) or name_of(data, *a))
    write({"a.mbox": mbox("oak", "elm", "oak")})
    assert [counts(index.sync()), counts(index.sync()), named] == [(1, 0, 2, 0), (0, 0, 3, 0), [message("oak")]]
    write({"a.mbox": mbox("oak", "elm", "oak") + b"and its end\n"})  # It was still being delivered.
    index.sync()
    assert (len(found(index, "end")), len(ids(index))) == (1, 3)


def test_a_member_goes_at_sync_and_a_removed_one_returns(index):
    write({"d/a.zip": archive(TREES), "d/b.txt": "fir"})
    index.add_paths("d")
    assert "--exclude /a.zip/oak.txt" in index.remove("a.zip#oak.txt").notes[0]
    assert counts(index.sync()) == (1, 0, 2, 0)
    write({"d/a.zip": archive({"oak.txt": "oak tree"})})
    assert counts(index.add_paths("d")) == (0, 1, 1, 0)
    assert [counts(index.sync(dry_run=True)), counts(index.sync())] == [(0, 0, 2, 1)] * 2
    os.remove("d/a.zip")
    assert (index.sync().removed, ids(index)) == (1, ["b.txt"])


@pytest.mark.parametrize("left", [b"", mbox("w0")], ids=["all", "most"])
def test_losing_a_mailboxs_messages_needs_confirmation(index, left):
    count = 22 if b"w0" in left else 3
    write({"d/box": mbox(*(f"w{n}" for n in range(count)))})
    index.add_paths("d")
    before = ids(index)
    write({"d/box": left})
    with pytest.raises(ConfirmationError, match="would remove"):
        index.sync()
    assert ids(index) == before
    index.sync(confirm=True)
    assert len(ids(index)) == bool(left)


def test_the_daily_turnover_of_mail_needs_no_confirmation(index):
    write({"d/box": mbox("oak", "elm", "ash")})
    maildir("d/m", {"cur/0:2,S": message("fir"), **{f"new/{n}": message(f"w{n}") for n in (1, 2, 3)}})
    index.add_paths("d")
    write({"d/box": mbox("yew")})
    for n in 1, 2, 3:
        os.remove(f"d/m/new/{n}")
    assert counts(index.sync()) == (1, 0, 1, 6)


def test_the_text_of_attachments_counts_toward_a_containers_limit(index, monkeypatch):
    monkeypatch.setattr(limits, "SMALL_CONTENT", 50_000)
    packed = gzip.compress(b"oak " * 5000)
    write({"d/a.zip": archive({f"{n}.eml": mail({"a.gz": packed}) for n in range(4)})})
    for report in index.add_paths("d"), index.sync():
        assert (len(ids(index)), list(problems(report.skipped))) == (2, ["d/a.zip"])


def test_a_damaged_container_loses_nothing(index):
    whole = {"a.zip": archive(TREES), "a.tar": tar(TREES), "a.tgz": tar(TREES, "gz"), "b.tar": tar(TREES)}
    write({f"d/{name}": data for name, data in (whole | {"n.zip": archive({"a.zip": archive(TREES)})}).items()})
    index.add_paths("d")
    cut = {"a.zip": whole["a.zip"][:-30], "a.tar": whole["a.tar"][:1024], "a.tgz": whole["a.tgz"][:-30]}
    cut |= {"b.tar": whole["b.tar"].replace(b"deep", b"DEEP"), "n.zip": archive({"a.zip": cut["a.zip"]})}
    write({f"d/{name}": data for name, data in cut.items()})
    for report in index.sync(confirm=True), index.sync(confirm=True):
        assert (report.removed, len(ids(index))) == (0, 10)
        assert sorted(problems(report.failed)) == ["d/a.tar", "d/a.tgz", "d/a.zip", "d/b.tar", "d/n.zip#a.zip"]


def test_a_maildir_message_keeps_its_id_when_it_is_flagged_or_moved(index, extracted):
    maildir("m", {"new/1": message("oak"), "cur/2:2,": message("elm"), "tmp/3": "ash", "dovecot-uidlist": "3 V1"})
    maildir("m/.Sent", {"cur/4:2,S": message("fir")})
    maildir("m/notes/.private", {"cur/5:2,S": message("yew")})
    index.add_paths("m")
    assert ids(index) == [".#1", ".#2", ".Sent#4"]
    extracted.clear()
    os.rename("m/new/1", "m/cur/1:2,FS")
    os.remove("m/cur/2:2,")
    assert (counts(index.sync()), extracted) == ((0, 0, 2, 1), [])
    assert (index.show(".#1").origin, index.show(".Sent#4").fields["file.folder"]) == ("cur/1:2,FS", ".Sent")


def test_a_maildirs_cur_can_be_added_by_itself(index):
    maildir("m", {"cur/1:2,S": message("oak")})
    index.add_paths("m/cur")
    assert [(one.id, one.title, one.origin) for one in index.list()] == [(".#1", "About oak", "1:2,S")]


def test_a_restored_mailbox_is_claimed_and_loses_nothing(index):
    write({"d/box": mbox("oak", "elm")})
    index.add_paths("d")
    index.export("saved.jsonl")
    index.remove(source="d")
    index.add_paths("saved.jsonl")
    report = index.sync("d", source="d", take_over=True, confirm=True)
    assert (counts(report), report.notes, index.list()[0].origin) == ((0, 0, 2, 0), [], "box#oak@example.org")


def test_a_maildir_is_known_in_an_archive_but_not_by_its_folders_names_alone(index):
    write({"d/new/a.txt": "oak", "d/cur/b.txt": "elm", "d/m.tar": tar({"./m/.Sent/cur/1:2,S": message("ash")})})
    index.add_paths("d")
    assert ids(index) == ["cur/b.txt", "m.tar#m/.Sent#1", "new/a.txt"]
    assert index.show("m.tar#m/.Sent#1").title == "About ash"


def test_a_members_name_is_only_text(index):
    names = "../../out.txt", "/etc/x.txt", "a.txt", "a.txt", ".git/config", "__MACOSX/a.txt", "caf\udce9.txt"
    write({"d/a.tar": tar([(name, "oak") for name in names])})
    index.add_paths("d")
    members = ["../../out.txt", "a.txt", "a.txt~2", "caf\ufffddce9.txt", "etc/x.txt"]
    assert (ids(index), os.listdir("d")) == ([f"a.tar#{name}" for name in members], ["a.tar"])
    assert counts(index.sync()) == (0, 0, 5, 0)


def test_a_container_past_a_limit_gives_nothing(index, extracted, monkeypatch):
    monkeypatch.setattr(allowance, "MAX_MEMBERS", 20)
    half, nested = {"a.txt": "oak", "zeros": bytes(17 << 20)}, archive({"a.txt": "oak"})
    for _ in range(MAX_DEPTH):
        nested = archive({"n.zip": nested})
    many = tar({f"{n}.txt": "oak" for n in range(21)}, "gz")
    write(
        {
            "d/big.zip": archive(dict.fromkeys(["1.tgz", "2.tgz"], tar(half, "gz"))),
            "d/many.tgz": many,
            "d/n.zip": nested,
        }
    )
    for report in index.add_paths("d"), index.sync():
        reasons = [reason.partition(";")[0] for reason in problems(report.skipped).values()]
        assert reasons == [
            "when expanded, larger than 32 MB",
            "it has more than 20 members",
            "nested more than 8 levels deep",
        ]
    assert extracted == []


def test_a_member_that_cannot_be_read_is_named_alone(index):
    with zipfile.ZipFile("a.zip", "w") as file:
        file.writestr("packed.txt", "elm", zipfile.ZIP_BZIP2)
        for name, text in {
            "oak.txt": "oak",
            "prod.env.xz": lzma.compress(b"TOKEN=x"),
            "id_rsa": KEY,
            "big.txt": "x " * 999,
        }.items():
            file.writestr(name, text)
    report = index.add_paths("a.zip", max_size=1000)
    assert (ids(index), list(problems(report.failed))) == (["a.zip#oak.txt"], ["a.zip#packed.txt"])
    assert sorted(problems(report.skipped)) == ["a.zip#big.txt", "a.zip#id_rsa", "a.zip#prod.env.xz"]


def test_patterns_choose_among_members(index):
    write({"a.zip": archive(TREES | {"prod.env": "TOKEN=x", "b.md": "fir"})})
    for include, exclude, members in [
        ("*.md", [], ["b.md"]),
        ("a.zip", "deep/", ["b.md", "oak.txt"]),
        ("prod.env", [], ["prod.env"]),
    ]:
        index.sync("a.zip", source="s", include=include, exclude=exclude)
        assert ids(index) == [f"a.zip#{name}" for name in members]


def test_a_link_can_lead_to_the_container_or_the_message(index):
    write({"d/a.mbox": mbox("oak")})
    index.add_paths("d", link="https://files.example/{path}?id={mail.id}")
    assert index.list()[0].link == "https://files.example/a.mbox?id=oak%40example.org"


def test_a_bare_sync_keeps_the_messages_of_another_copy(index):
    write({"d/box": mbox("oak"), "copy/d/box": mbox("oak", "elm")})
    index.add_paths("d")
    index.add_paths("copy/d", source="d")
    assert [index.sync().removed, index.sync("d").removed] == [0, 1]


def test_a_skipped_file_is_extracted_again_only_after_a_change(index, extracted, monkeypatch):
    write({"d/a.png": PNG, "d/a.zip": archive({"b.png": PNG, "oak.txt": "oak"})})
    skipped = problems(index.add_paths("d").skipped)

    def cost(call, *paths, **options):
        extracted.clear()
        assert problems(call(*paths, **options).skipped) == skipped
        return len(extracted)

    assert (sorted(skipped), cost(index.sync), cost(index.add_paths, "d")) == (["d/a.png", "d/a.zip#b.png"], 0, 0)
    write({"d/a.png": PNG + b"\0", "d/a.zip": archive({"b.png": PNG, "oak.txt": "oak", "elm.txt": "elm"})})
    assert [cost(index.sync), cost(index.sync, max_size=5000), cost(index.sync)] == [2, 4, 0]
    monkeypatch.setattr(extraction, "_version", lambda package: "99")
    assert [cost(index.sync), cost(index.sync)] == [4, 0]


def test_nothing_is_remembered_of_files_that_have_gone(index):
    write({"d/old/a.png": PNG, "d/old/a.zip": archive({"b.png": PNG}), "d/a.zip": archive({"b.png": PNG, "c": "oak"})})
    index.add_paths("d")
    shutil.rmtree("d/old")
    write({"d/a.zip": archive({"c": "oak"})})
    index.sync()
    with index._access.reading() as snapshot:
        assert sorted(read_origins(snapshot.session, find_source(snapshot.session, "d"))) == ["a.zip", "a.zip#c"]


def test_files_have_fields_that_spoil_none_of_the_users(index):
    notes = {"a": "date: 2026-01-05\nowner: eve\nteam: x", "b": "date: 03/04/2026", "c": "date: soon"}
    write({f"d/notes/{name}.md": f"---\n{front}\n---\noak" for name, front in notes.items()})
    write({"d/box": mbox("oak", message("elm", From="bob@example.org", Date="never"))})
    index.add_paths("d", fields={"owner": "ann", "date": "2020-01-01", "Meta.Team": "y"})

    def where(comparison):
        return [one.id for one in index.list(where=comparison)]

    assert where("mail.from=ann@example.org") == where("mail.date=2026-01") == ["box#oak@example.org"]
    assert where("meta.date>=2026-01-01") == where("meta.owner=eve") == ["notes/a.md"]
    assert where("file.type=md") == where("file.folder=notes") == ["notes/a.md", "notes/b.md", "notes/c.md"]
    assert where("owner=eve") == where("date>2021") == where("meta.team=x") == []
    assert index.list(sort="meta.date:desc")[0].id == "notes/a.md"
