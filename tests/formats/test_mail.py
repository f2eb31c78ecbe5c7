import base64
import io
import random
from email import message_from_bytes, policy
from email.message import EmailMessage
from pathlib import Path

import pytest

from docindex.formats import mailboxes
from docindex.formats.files import read_content
from docindex.formats.limits import MAX_DEPTH
from docindex.formats.options import Options
from tests.formats.mailing import SEPARATOR, mbox, message
from tests.formats.samples import archive, mail, pdf

PEOPLE = "From: Ann <Ann@example.org>\nTo: bob@example.org"


def read(data, name="a.eml", **options):
    return read_content(name, data, Options(**options))


def multipart(kind, *parts):
    body = "".join(f"--b{kind}\n{part}\n" for part in parts)
    return f"Content-Type: multipart/{kind}; boundary=b{kind}\n\n{body}--b{kind}--\n"


@pytest.mark.parametrize(
    ("charset", "encoding", "body", "text"),
    [
        ("utf-8", "base64 ", base64.encodebytes("grün\r\nTee".encode()), "grün\nTee"),
        ("iso-8859-1", "Quoted-Printable", b"gr=FC=\nn =9Cuf\nTee", "grün œuf\nTee"),
        ("ks_c_5601-1987", "8bit", "똠방각하".encode("cp949"), "똠방각하"),
        ("iso-2022-jp", "7bit", "緑茶".encode("iso-2022-jp"), "緑茶"),
        ("us-ascii", "8bit", "grün".encode(), "grün"),
        ("unknown-8bit", "8bit", "grün".encode(), "grün"),
        ("hex", "8bit", b"tea", "tea"),
        ("utf-8; format=flowed; delsp=yes", "8bit", "緑 \n茶  \nhot\ncup".encode(), "緑茶 hot\ncup"),
        ("utf-8", "7bit", b"one\n  two\n\n> three", "one\n  two\n\n> three"),
    ],
)
def test_a_body_is_decoded_and_keeps_its_lines(charset, encoding, body, text):
    data = message("tea", body, Content_Type=f"text/plain; charset={charset}", Content_Transfer_Encoding=encoding)
    assert read(data).text == f"{text}\n\n{PEOPLE}"


@pytest.mark.parametrize(("subject", "charset"), [("Grüße", "iso-8859-1"), ("Чай", "koi8-r")])
def test_a_raw_header_is_in_utf8_or_in_the_charset_of_the_body(subject, charset):
    data = f"Subject: {subject}\n" + multipart("mixed", f"Content-Type: text/plain; charset={charset}\n\ntea")
    assert [read(data.encode(one)).title for one in (charset, "utf-8")] == [subject, subject]


def test_apple_mails_file_gives_only_its_message():
    data = message("tea")
    assert read(b"%d    \n%b<plist>X</plist>" % (len(data), data), "1.emlx") == read(data)


def test_headers_become_the_title_and_fields():
    people = {
        "From": "=?utf-8?q?M=C3=BCller=2C_A?= <A@Example.org>",
        "To": 'team: "B, b" <b@x.example>,\n c@x.example;',
    }
    content = read(
        message("tea", Subject="Grüner =?iso-8859-1?b?VGVl?=\n =?utf-8?q?topf?=", Cc="d@x.example", **people)
    )
    assert (content.title, "Müller, A" in content.text) == ("Grüner Teetopf", True)
    assert content.fields == {
        "mail.from": "a@example.org",
        "mail.to": ["b@x.example", "c@x.example"],
        "mail.date": "2026-01-05T10:00:00+01:00",
        "mail.cc": ["d@x.example"],
        "mail.id": "tea@example.org",
    }


@pytest.mark.parametrize("date", [None, "soon", "Mon, 32 Jan 2026 10:00:00 +0000", "5 Jan 2026 10:00 +9999"])
def test_an_unreadable_date_is_left_out(date):
    assert "mail.date" not in read(message("tea", Date=date)).fields


@pytest.mark.parametrize(("html", "text"), [("<style>p{}</style><p>rich", "rich"), ("<img src=x>", "plain")])
def test_one_alternative_is_read(html, text):
    forms = "\nplain", f"Content-Type: text/html\n\n{html}", "Content-Type: text/calendar\n\nBEGIN:VCALENDAR"
    assert read(multipart("alternative", *forms).encode()).text == text


@pytest.mark.parametrize("way", ["message", "file", "base64"])
def test_a_forwarded_mail_gives_its_subject_body_and_attachments(way):
    inner, outer = mail({"report.pdf": pdf([[(10, "heron")]])}), EmailMessage()
    outer.set_content("Forwarding this.")
    if way == "message":
        outer.add_attachment(message_from_bytes(inner, policy=policy.default))
    else:
        outer.add_attachment(inner, maintype="application", subtype="octet-stream", filename="old.eml")
    data = bytes(outer).replace(b"application/octet-stream", b"message/rfc822") if way == "base64" else bytes(outer)
    content = read(data)
    assert content.text.replace("old.eml\n\n", "") == "Forwarding this.\n\nBirds\n\nSee the owl.\n\nreport.pdf\n\nheron"
    assert [heading.title for heading in content.outline.headings][-2:] == ["Birds", "report.pdf"]


def test_what_cannot_be_read_is_named_and_pictures_are_not():
    parts = (
        "\nowl",
        "Content-Type: application/pdf; name=cut.pdf\nContent-Transfer-Encoding: base64\n\nJVBER",
        "Content-Type: application/zip; name=bad.zip\n\nPK\x03\x04",
        "Content-Type: image/png; name=logo.png\n\nPNG",
        "Content-Type: application/pgp-signature; name=signature.asc\n\nSIGNED",
        multipart("encrypted", "Content-Type: application/octet-stream\n\nCIPHER"),
    )
    content = read(multipart("mixed", *parts).encode())
    assert content.text == "owl\n\nbad.zip"
    assert [note.partition(" could")[0] for note in content.notes] == [
        'the attachment "cut.pdf"',
        'the attachment "bad.zip"',
        "a part of it",
    ]


def test_an_attached_zip_that_has_lost_its_middle_is_named():
    data = archive({"a.txt": "oak " * 99, "b.txt": "elm"})
    assert "it is damaged" in read(mail({"a.zip": data[:20] + data[50:]})).notes[0]


def test_forwarding_has_a_limit():
    data = "Content-Type: message/rfc822\n\n" * (MAX_DEPTH + 1) + "\nheron"
    content = read(f"Subject: owl\n{data}".encode())
    assert (content.text, "levels deep" in content.notes[0]) == ("owl", True)


def test_a_mails_attachments_share_one_limit():
    bomb = archive({"a.bin": bytes(20 << 20)})
    content = read(mail({"one.zip": bomb, "two.zip": bomb}), max_size=1 << 20)
    assert 'the attachment "two.zip" could not be read (when expanded, larger than 32 MB' in content.notes[-1]


def test_outlooks_mail_gives_the_same_parts_and_no_secret():
    content = read(Path(__file__).with_name("outlook.msg.gz").read_bytes(), "a.msg")
    assert (content.title, content.text[:14], content.text[-17:]) == ("Kettle", "It leaks\nagain", "<bob@example.org>")
    assert ("descale" in content.text, "walrus" in content.text, "prod.env" in content.notes[0]) == (True, False, True)
    assert (content.fields["mail.from"], content.fields["mail.to"]) == ("ann@example.org", ["bob@example.org"])
    assert content.fields["mail.date"] == "2026-01-04T11:33:20+00:00"


def test_a_saved_page_gives_its_text_and_not_its_styles():
    page = "<title>Tea</title><h1 id=3D'top'>Caf=C3=A9</h1><p>st=\neep"
    parts = f"Content-Type: text/html\nContent-Transfer-Encoding: quoted-printable\n\n{page}"
    content = read(multipart("related", parts, "Content-Type: text/css\n\np {color: red}").encode(), "a.mhtml")
    assert (content.title, content.text, content.fields) == ("Tea", "Café\n\nsteep", None)


def test_only_a_separator_starts_a_message():
    body = "Hello\n\nFrom here on\nNote: it grows\n\nFrom 10:00 to 11:00\nAgenda: oak\n>From me\n>>From you\n"
    found = [one.data for one in mailboxes.messages(io.BytesIO(mbox(message("oak", body), "elm")), 1000)]
    assert found == [message("oak", body.replace("\n>", "\n")), message("elm")]


@pytest.mark.parametrize("seed", range(10))
def test_messages_are_the_same_however_the_file_is_read(seed, monkeypatch):
    rng = random.Random(seed)
    ending = rng.choice([b"\n", b"\r\n"])
    separators = SEPARATOR, b"From - Mon Jan 05 10:00:00 2026\n", b"From \n", b"From nobody\n", b"From a@b 2026\n"
    own = [message(f"w{n}", "x\n" * rng.choice([1, 50, 400])).replace(b"\n", ending) for n in range(20)]
    data = b"".join(rng.choice(separators).replace(b"\n", ending) + one + ending * rng.randrange(3) for one in own)
    monkeypatch.setattr(mailboxes, "BATCH_BYTES", rng.randrange(1, 2000))
    found = [None if large else data.rstrip() for data, large in mailboxes.messages(io.BytesIO(data), 600)]
    assert found == [None if len(one) > 600 else one.rstrip() for one in own]


@pytest.mark.parametrize(
    ("front", "fields"),
    [
        ("---\ntags: [a, 2]\nversion: 1.10\nstars: 4.5\n---", {"tags": ["a", 2], "version": "1.10", "stars": 4.5}),
        ("---\nby:\n  name: no\ndraft: true\nnone:\n---", {"by.name": "no", "draft": True}),
        ("---\na: 2026-01-05 10:00:00 +0100\n---", {"a": "2026-01-05T10:00:00+01:00"}),
        (
            "---\na: Jan 5, 2026\nb: 2026/1/5\nc: 03/04/2026\n---",
            {"a": "2026-01-05", "b": "2026-01-05", "c": "03/04/2026"},
        ),
        ("---\na: 2026-01-05 10:00 GMT+2\nb: 2026-13-45\n---", {"a": "2026-01-05 10:00 GMT+2", "b": "2026-13-45"}),
        ('+++\nday = 2026-01-05\ntags = ["a"]\n+++', {"day": "2026-01-05", "tags": ["a"]}),
        ("---\na: 5 January 2026\nb: 2026-01-05 10:00 S\n---", {"a": "2026-01-05", "b": "2026-01-05 10:00 S"}),
        ("---\nA rule, and no front matter\n---", {}),
    ],
)
def test_front_matter_gives_fields(front, fields):
    content = read(f"{front}\nTea".encode(), "a.md")
    assert ((content.fields or {}), content.notes) == ({f"meta.{name}": value for name, value in fields.items()}, ())


def test_bad_front_matter_loses_only_its_fields():
    content = read(b"---\ntitle: a: b\n---\nTea", "a.md")
    assert (content.fields, "Tea" in content.text, "not valid YAML" in content.notes[0]) == (None, True, True)
    aliases = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))
    assert len(str(read(f"---\na0: &a0 [x]\n{aliases}---\nTea".encode(), "a.md").fields)) < 10_000
