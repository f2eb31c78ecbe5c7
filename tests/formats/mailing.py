"""Mail, mailboxes and tar archives for tests."""

import io
import tarfile

SEPARATOR = b"From ann@example.org Mon Jan  5 10:00:00 2026\n"


def message(word, body=None, **headers):
    """A plain mail whose subject, body and Message-ID have the word. A header that is None is left out."""
    own = {
        "From": "Ann <Ann@example.org>",
        "To": "bob@example.org",
        "Date": "Mon, 05 Jan 2026 10:00:00 +0100",
        "Subject": f"About {word}",
        "Message-ID": f"<{word}@example.org>",
    } | {name.replace("_", "-"): value for name, value in headers.items()}
    lines = "".join(f"{name}: {value}\n" for name, value in own.items() if value is not None)
    body = f"The {word} grows.\n" if body is None else body
    return f"{lines}\n".encode() + (body.encode() if isinstance(body, str) else body)


def mbox(*messages):
    """Each is a message, or the word for one."""
    return b"".join(SEPARATOR + (message(one) if isinstance(one, str) else one) + b"\n" for one in messages)


def tar(members, method=""):
    """`members` has pairs of a name and its content."""
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode=f"w:{method}") as archive:
        for name, content in members.items() if isinstance(members, dict) else members:
            content = content.encode() if isinstance(content, str) else content
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return data.getvalue()
