"""A mail as one document: its body, the mails that it forwards, and the text of its attachments."""

import io
from collections.abc import Callable
from functools import partial

from docindex.errors import InputError
from docindex.formats.allowance import Allowance, AllowanceError
from docindex.formats.archives import Member, Unpacker
from docindex.formats.files.content import Content, ContentBuilder
from docindex.formats.files.mail_parts import Attachment, Mail, Subject, Unread
from docindex.formats.isolation import in_process, isolated
from docindex.formats.limits import MAX_DEPTH, TOO_DEEP, too_large_expanded
from docindex.formats.options import Options
from docindex.formats.problems import NO_TEXT, NoTextError, TooLargeError
from docindex.formats.secrets import SecretError, left_out

ReadFile = Callable[[str, bytes], Content]
"""Gives the content of a file from its name and bytes."""

_SMALL_MAIL = 1 << 15
"""Sending a short plain mail to another process takes twice as long as parsing it."""


def from_mail(data: bytes, options: Options, read_file: ReadFile) -> Content:
    mail, reader = _parsed(data, 0), _MailReader(options, read_file, Allowance(len(data), options.max_size))
    reader.add_parts(mail, 0)
    content = reader.builder.build(mail.subject, tuple(dict.fromkeys(reader.notes)))
    return content._replace(text=content.text or mail.subject, fields=mail.fields)


def from_saved_page(data: bytes) -> Content:
    from docindex.formats.files.mime import from_mhtml

    return isolated(from_mhtml, data, size=len(data))


def _parsed(data: bytes, depth: int) -> Mail:
    from docindex.formats.files.mime import parse_mail  # With `email`, which a folder without mail can spare.

    is_simple = len(data) <= _SMALL_MAIL and b"text/html" not in data.lower()
    return (in_process if is_simple else isolated)(parse_mail, data, depth, size=len(data))


class _MailReader:
    """Each attachment is read as a file would be, under its name as a heading. One that cannot be read is named."""

    def __init__(self, options: Options, read_file: ReadFile, allowance: Allowance) -> None:
        self.builder, self.notes = ContentBuilder(), list[str]()
        self._options, self._read_file, self._allowance = options, read_file, allowance
        self._length = 0

    def add_parts(self, mail: Mail, depth: int) -> None:
        for part in mail.parts:
            if isinstance(part, Attachment):
                self._add_attachment(part, depth)
            elif isinstance(part, Unread):
                self._note_unread(*part)
            elif isinstance(part, Subject):
                self.builder.add_heading(part.text, 1)
            else:
                self._add_text(part)

    def _add_attachment(self, attachment: Attachment, depth: int) -> None:
        name, media_type, data, is_listed = attachment
        is_picture = media_type.startswith("image/") and name.lower().rpartition(".")[2] not in ("pdf", "svg")
        if is_listed or not is_picture:
            self.builder.add_heading(name, 1)
        if is_picture and not self._options.ocr:
            return
        name = name or f"unnamed.{media_type.partition('/')[2]}"
        file, unpacker = Member(name, "", name), Unpacker(self._options.max_size, self._allowance)
        try:
            for member in unpacker.members(file, partial(io.BytesIO, data), depth):
                self._try_member(member, member.id != name, depth)
        except AllowanceError as error:
            self._note_unread(name, str(error))

    def _try_member(self, member: Member, is_in_archive: bool, depth: int) -> None:
        try:
            if isinstance(member.content, InputError):
                raise member.content
            if is_in_archive and not member.is_message:
                self.builder.add_heading(member.id, 1)
            self._add_member(member, member.content, depth + is_in_archive)
        except SecretError:
            self.notes.append(left_out(f'the secret attachment "{member.id}"'))
        except InputError as error:
            if not (isinstance(error, NoTextError) and (str(error) == NO_TEXT or str(error).startswith("binary"))):
                self._note_unread(member.id, str(error))

    def _add_member(self, member: Member, data: bytes, depth: int) -> None:
        if member.is_message or member.name.lower().endswith((".eml", ".eml.gz")):
            if depth >= MAX_DEPTH:
                raise TooLargeError(TOO_DEEP)
            mail = _parsed(data, depth + 1)
            self.builder.add_heading(mail.subject, 1)
            return self.add_parts(mail, depth + 1)
        content = self._read_file(member.name, data)
        self._add_text(content.text)
        self.notes += [f'in the attachment "{member.id}", {note}' for note in content.notes]
        return None

    def _add_text(self, text: str) -> None:
        if self._length + len(text) > self._options.max_size:
            raise TooLargeError(too_large_expanded(self._options.max_size))
        self._length += len(text)
        self.builder.add(text)

    def _note_unread(self, name: str, reason: str) -> None:
        what = f'the attachment "{name}"' if name else "a part of it"
        self.notes.append(f"{what} could not be read ({reason:.200})")
