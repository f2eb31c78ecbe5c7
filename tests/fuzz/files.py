"""Fuzzes the parsers of documents."""

from docindex.formats.files.rst import from_rst
from tests.fuzz.driver import Target, main

TARGETS = {"rst": Target(lambda data: from_rst(data.decode(errors="replace")), ["Tea\n===\n\n*hot* ``pot``\n"])}

if __name__ == "__main__":
    main(TARGETS)
