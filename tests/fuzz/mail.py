"""Fuzzes the readers of mailboxes, archives, mail and front matter."""

import gzip
import io
from contextlib import suppress
from functools import partial

import msgspec

from docindex.errors import InputError
from docindex.formats import mailboxes
from docindex.formats.allowance import Allowance
from docindex.formats.archives import Member, Unpacker, is_container
from docindex.formats.files.content import Content
from docindex.formats.files.front_matter import with_front_matter
from docindex.formats.files.mime import parse_mail
from docindex.formats.values import clean_fields
from tests.formats.mailing import mbox, message, tar
from tests.formats.samples import archive, mail
from tests.fuzz.driver import Target, main


def unpack(data):
    """Only the allowance may raise, and no id comes twice."""
    opener = partial(io.BytesIO, data)
    is_container("a.zip", data, opener)
    with suppress(InputError):
        members = Unpacker(1 << 20, Allowance(len(data), 1 << 20)).members(Member("a.zip", "", "a.zip"), opener)
        ids = [member.id for member in members if isinstance(member.content, bytes)]
        assert len(ids) == len(set(ids))


def split(data):
    """The messages do not depend on where the reads end."""
    found = []
    for mailboxes.BATCH_BYTES in 1 << 20, 7 + len(data) % 600:
        found.append(list(mailboxes.messages(io.BytesIO(data), 1 << 20)))
    assert found[0] == found[1]


def parse(data):
    with suppress(InputError):
        msgspec.json.encode(clean_fields(parse_mail(data, 0).fields))


def front_matter(data):
    content = with_front_matter(Content(None, ""), data.decode(errors="replace"))
    msgspec.json.encode(clean_fields(content.fields or {}))


FILES = {"a/b.txt": "oak", "m/cur/1:2,S": message("elm"), "é" * 60: mbox("ash", "ash")}
FORWARD = "Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\nU3ViamVjdDogYQoKYg=="
FORMS = "Content-Type: multipart/alternative; boundary=b\n\n--b\n\na\n--b\nContent-Type: text/html\n\n<p>a\n--b--"
NAMED = message("a", Subject="=?utf-8?b?w6k=?= é", Content_Type="text/plain; charset*=utf-8''x; name*0*=utf-8''%C3")
TARGETS = {
    "unpack": Target(unpack, [archive(FILES), tar(FILES)[:6000], tar(FILES, "xz"), gzip.compress(mbox("a", "b"))]),
    "split": Target(split, [mbox("a", message("b", "x\n>From y\n" * 80, Status="R", X_Mozilla_Status="0001"), "c")]),
    "parse": Target(parse, [mail({"é.txt": "oak", "b.bin": b"\0"}), FORWARD, FORMS, NAMED]),
    "front-matter": Target(
        front_matter,
        [
            "---\na: &x [1, 2.5, {b: true}]\nc: *x\nd: Jan 5, 2026\ne: 2026/1/5 10:00 +0100\n---\n",
            '+++\na = 2026-01-05\nb = [1, "x"]\nt = 10:00:00\n[c]\nd = 1.5\n+++\n',
        ],
    ),
}

if __name__ == "__main__":
    main(TARGETS)
