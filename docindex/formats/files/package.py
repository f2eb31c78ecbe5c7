"""The XML parts of a document that is a ZIP archive, as those of Office, OpenDocument and EPUB are."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import unquote
from xml.etree.ElementTree import Element, fromstring


class Package:
    def __init__(self, data: bytes) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        self._members = {_normal(member.filename): member for member in self._archive.infolist()}

    def __contains__(self, name: str) -> bool:
        return _normal(name) in self._members

    def names(self, pattern: str) -> list[str]:
        """The parts whose names, in lower case, match the regular expression. Part 2 comes before part 10."""
        return sorted(filter(re.compile(pattern).fullmatch, self._members), key=lambda name: (len(name), name))

    def read(self, name: str) -> bytes:
        """No more than the size that the archive claims for the part, which is the size that was checked."""
        if name not in self:
            raise ValueError(f"its part {name} is missing")
        with self._archive.open(member := self._members[_normal(name)]) as stream:
            return stream.read(member.file_size)

    def tree(self, name: str) -> Element:
        return parse_xml(self.read(name))

    def title(self, name: str) -> str | None:
        """The title that the part of that name gives, if there is such a part."""
        return self.tree(name).findtext(".//title") if name in self else None

    def relations(self, name: str) -> dict[str, tuple[str, str]]:
        """For a part of an Office file, the kind and the name of each part that it refers to, by id."""
        folder, file = posixpath.split(name)
        listing = posixpath.join(folder, "_rels", f"{file}.rels")
        return {
            one.get("Id", ""): (one.get("Type", "").rpartition("/")[2], resolve(name, one.get("Target", "")))
            for one in (self.tree(listing) if listing in self else ())
            if one.get("TargetMode") != "External"
        }

    def related(self, name: str, kind: str) -> Iterator[str]:
        return (part for its_kind, part in self.relations(name).values() if its_kind == kind and part in self)


def parse_xml(markup: bytes | str) -> Element:
    """The tree, with no namespaces in its tags. They differ between the editions of a format, and the names do not."""
    root = fromstring(markup)
    for element in root.iter():
        element.tag = local_name(element.tag)
    return root


@lru_cache(4096)
def local_name(name: str) -> str:
    return name.rpartition("}")[2]


def attribute(element: Element | None, name: str, default: str = "") -> str:
    """The attribute of that name, in whichever namespace."""
    for key, value in () if element is None else element.items():
        if local_name(key) == name:
            return value
    return default


def number(text: str, default: int = 0) -> int:
    return int(text) if text.removeprefix("-").isdecimal() and len(text) < 20 else default


def resolve(name: str, reference: str) -> str:
    """The name of the part to which a reference in another part leads."""
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(name), reference.partition("#")[0])).lstrip("/")


def _normal(name: str) -> str:
    return unquote(name).replace("\\", "/").lower()
