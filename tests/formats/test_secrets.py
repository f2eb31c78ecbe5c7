import base64
import gzip
import json
import random
import textwrap

import pytest

from docindex.formats.files import read_content
from docindex.formats.options import Options
from docindex.formats.secrets import SecretError
from tests.formats.samples import archive, docx, mail, pdf, word_paragraph

LINES = textwrap.wrap(base64.b64encode(random.Random(0).randbytes(400)).decode(), 64)


def block(label, headers=""):
    return f"-----BEGIN {label}-----\n{headers}" + "\n".join(LINES) + f"\n-----END {label}-----\n"


KEY = block("RSA PRIVATE KEY")
CERTIFICATE = block("CERTIFICATE").swapcase().replace("begin certificate", "BEGIN CERTIFICATE")
CERTIFICATE = CERTIFICATE.replace("end certificate", "END CERTIFICATE")
KEY_FILES = {
    "id_rsa": KEY,
    "pkcs8.txt": block("PRIVATE KEY").replace("\n", "\r\n"),
    "openssh": block("OPENSSH PRIVATE KEY"),
    "locked.key": block("EC PRIVATE KEY", "Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0123456789ABCDEF\n\n"),
    "secret.asc": block("PGP PRIVATE KEY BLOCK", "Version: GnuPG v2\n\n"),
    "server.pem": CERTIFICATE + KEY + CERTIFICATE,
    "cut-short.pem": KEY[: KEY.index("-----END")],
    "key.md": KEY,
    "a.ppk": "PuTTY-User-Key-File-3: ssh-rsa\nPrivate-Lines: 9\n" + "\n".join(LINES) + "\nPrivate-MAC: 0a1b\n",
    "account.json": json.dumps({"type": "service_account", "private_key": KEY, "client_id": "7"}, indent=2),
    "jwk.json": json.dumps({"kty": "EC", "d": LINES[0].replace("+", "-").replace("/", "_")}),
    "age.txt": "# created: 2026-01-01\n# public key: age1x\nAGE-SECRET-KEY-1" + "Q7" * 29,
}
PASTED = {
    "note.txt": f"The owl logs in with\n{KEY}and then sleeps.",
    "note.md": f"The owl logs in with\n\n```\n{KEY}```\n\nand then sleeps.",
    "note.rst": f"The owl logs in with::\n\n{textwrap.indent(KEY, '   ')}\nand then sleeps.",
    "note.html": f"<p>The owl logs in with<p>{KEY.replace(chr(10), '<br>')}<p>and then sleeps.",
    "one-line.txt": f"The owl logs in with {' '.join(KEY.split())} and then sleeps.",
    "code.py": f"owl = {KEY!r}\nsleeps()",
    "kubeconfig": f"user: owl\nclient-key-data: {base64.b64encode(KEY.encode()).decode()}\nmode: sleeps",
    "quoted.eml": mail({}, f"The owl wrote:\n{textwrap.indent(KEY, '> ')}and then sleeps."),
    "note.docx": docx("".join(map(word_paragraph, ["The owl", *KEY.splitlines(), "sleeps."]))),
    "note.pdf": pdf(
        [[(10, line) for line in part.splitlines()] for part in (f"owl\n{KEY[:227]}", f"{KEY[227:]}sleeps")]
    ),
}


def read(name, content, **arguments):
    return read_content(name, content.encode() if isinstance(content, str) else content, Options(), **arguments)


def has_key(text):
    return any(line[:20] in text for line in LINES) or base64.b64encode(KEY.encode()).decode()[60:100] in text


@pytest.mark.parametrize("name", KEY_FILES)
def test_a_key_is_known_by_its_content(name):
    for data in KEY_FILES[name], gzip.compress(KEY_FILES[name].encode()), KEY_FILES[name].encode("utf-16"):
        with pytest.raises(SecretError, match=r"a private key.*--include"):
            read(name, data)
        assert len(read(name, data, allow_secrets=True).text) > 60


@pytest.mark.parametrize("name", ["prod.env", ".env", ".env.eu", "env.production", "app.env.local", "PROD.ENV.gz"])
def test_an_environment_file_is_known_by_its_name(name):
    with pytest.raises(SecretError, match=r"an environment file.*--include"):
        read(name, "TOKEN=walrus")
    assert read(name, "TOKEN=walrus", allow_secrets=True).text == "TOKEN=walrus"


@pytest.mark.parametrize("name", ["env.py", "env.md", "env.txt", "os.env.html", "environment", "venv", "env.test.js"])
def test_a_file_about_environments_is_read(name):
    assert read(name, "walrus").text == "walrus"


@pytest.mark.parametrize(
    "text",
    [
        "A key starts with -----BEGIN RSA PRIVATE KEY----- and ends with -----END RSA PRIVATE KEY-----.",
        f"-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----\n{CERTIFICATE}",
        f"Look for BEGIN OPENSSH PRIVATE KEY, since commit {'0a1b' * 10}.",
        block("PUBLIC KEY"),
        base64.b64encode(CERTIFICATE.encode()).decode(),
    ],
    ids=range(5),
)
def test_what_only_resembles_a_key_is_kept_whole(text):
    content = read("a.txt", text)
    assert (content.text, content.notes) == (text, ())


@pytest.mark.parametrize("name", PASTED)
def test_a_pasted_key_goes_and_the_rest_stays(name):
    content = read(name, PASTED[name])
    assert ("owl" in content.text, "sleeps" in content.text) == (True, True)
    assert content.notes == ("a private key was left out; to add it, name this file with --include",)
    assert not has_key(content.text)
    assert has_key(read(name, PASTED[name], allow_secrets=True).text)


ATTACHED = {
    "id_rsa": KEY.encode(),
    "id_rsa.gz": gzip.compress(KEY.encode()),
    "account.json": KEY_FILES["account.json"],
    "prod.env": b"A=1\n  TOKEN=walrus  \r\n",
    "env.production": "TOKEN=walrus",
    "prod.env.gz": gzip.compress(b"TOKEN=walrus"),
    "keys.zip": archive({"ssh/id.txt": KEY}),
    "app.zip": archive({"app/prod.env": "TOKEN=walrus", "app/.env.local": "TOKEN=walrus"}),
}


@pytest.mark.parametrize("disposition", ["attachment", "inline"])
@pytest.mark.parametrize("name", ATTACHED)
def test_a_secret_attachment_is_dropped_and_named(name, disposition):
    data = mail({name: ATTACHED[name], "how.txt": "steep it"}, disposition=disposition)
    content = read("a.eml", data)
    assert ("See the owl." in content.text, "steep it" in content.text) == (True, True)
    assert not has_key(content.text) and "walrus" not in content.text
    assert name in content.notes[0]
    allowed = read("a.eml", data, allow_secrets=True).text
    assert has_key(allowed) or "walrus" in allowed


@pytest.mark.parametrize(
    "attachments",
    [
        {"outer.zip": archive({"inner.zip": archive({"prod.env": "TOKEN=walrus"})})},
        {"forwarded.eml": mail({"prod.env": "TOKEN=walrus"})},
    ],
)
def test_a_secret_deep_in_an_attachment_is_dropped_and_named(attachments):
    content = read("a.eml", mail(attachments))
    assert ("owl" in content.text, "walrus" in content.text, "prod.env" in content.notes[0]) == (True, False, True)
