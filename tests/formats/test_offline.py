"""No format makes its parser connect anywhere. The files' addresses and every proxy lead to the test's own listener."""

import json
import socket
import threading
from urllib.request import urlopen

import pytest

from docindex.errors import InputError
from docindex.formats.files import read_content
from docindex.formats.isolation import isolated, stop_idle_workers
from docindex.formats.options import Options
from tests.formats import samples
from tests.formats.reading import read, workbook


@pytest.fixture
def listener(monkeypatch, tmp_path):
    """Its address, and the connections that it got. Workers start anew, with empty caches."""
    server, connections = socket.create_server(("127.0.0.1", 0)), []
    address = f"http://127.0.0.1:{server.getsockname()[1]}"

    def serve():
        while True:
            with server.accept()[0] as connection:
                if (request := connection.recv(200)) == b"stop":
                    return
                connections.append(request)

    for name in "http_proxy", "https_proxy", "all_proxy", "no_proxy":
        for spelling in name, name.upper():
            monkeypatch.setenv(spelling, "" if name == "no_proxy" else address)
    for name in "HOME", "XDG_CACHE_HOME":
        monkeypatch.setenv(name, str(tmp_path))
    thread = threading.Thread(target=serve)
    thread.start()
    stop_idle_workers()
    yield address, connections
    stop_idle_workers()
    with server, socket.create_connection(server.getsockname()) as connection:
        connection.sendall(b"stop")
        thread.join()


def files_that_point_to(url):
    doctype = f'<!DOCTYPE a SYSTEM "{url}/a.dtd" [<!ENTITY far SYSTEM "{url}/entity">]>'
    html = f'<link rel="stylesheet" href="{url}/a.css"/><p>owl</p><img src="{url}/a.png"/><iframe src="{url}"></iframe>'
    picture = f'<draw:frame><draw:image xlink:href="{url}/a.png"/></draw:frame>'
    slide = (
        f"<draw:page>{picture}<draw:frame><draw:text-box><text:p>owl</text:p></draw:text-box></draw:frame></draw:page>"
    )
    cell = '<table:table-cell office:value-type="string"><text:p>owl</text:p></table:table-cell>'
    targets = [("image", f"{url}/a.png"), ("attachedTemplate", f"{url}/a.dotx")]
    cells = [
        {"cell_type": "markdown", "metadata": {}, "source": f"![a]({url}/a.png)"},
        {"cell_type": "code", "metadata": {}, "outputs": [], "source": "#!/bin/sh\necho owl"},
    ]
    return {
        "run": "#!/bin/sh\necho owl\n",
        "a.py": "#!/usr/bin/python\nprint('owl')\n",
        "a.html": html,
        "a.xml": f"{doctype}<a>owl &far;</a>",
        "a.svg": f'{doctype}<svg xmlns="http://www.w3.org/2000/svg"><image href="{url}/a.png"/><text>owl</text></svg>',
        "a.md": f"owl ![a]({url}/a.png)\n\n```python\nimport os\n```",
        "a.rst": f"owl\n\n.. raw:: html\n   :url: {url}\n\n.. image:: {url}/a.png",
        "a.rtf": rf'{{\rtf1 owl {{\field{{\*\fldinst INCLUDEPICTURE "{url}/a.png"}}}}}}',
        "a.ipynb": json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells}),
        "a.pdf": samples.pdf([[(10, "owl")]], catalog=f"/OpenAction<</S/URI/URI({url})>>"),
        "a.docx": samples.docx(samples.word_paragraph("owl"), targets=targets),
        "a.pptx": samples.pptx(("owl", "owl"), targets=targets),
        "a.xlsx": workbook(a=[["text", "far"], ["owl", f'=WEBSERVICE("{url}")']]),
        "a.odt": samples.open_document("text", f"<text:p>owl{picture}</text:p>"),
        "a.odp": samples.open_document("presentation", slide),
        "a.ods": samples.open_document(
            "spreadsheet", f'<table:table table:name="a"><table:table-row>{cell}</table:table-row></table:table>'
        ),
        "a.epub": samples.epub(html, f'<!DOCTYPE html SYSTEM "{url}/a.dtd">'),
    }


def test_a_workers_connection_is_noticed(listener):
    address, connections = listener
    with pytest.raises(InputError):
        isolated(urlopen, address, size=0)
    assert len(connections) == 1


def test_no_format_connects_by_itself_or_as_an_attachment(listener):
    address, connections = listener
    files = {
        name: data.encode() if isinstance(data, str) else data for name, data in files_that_point_to(address).items()
    }
    mails = {f"{name}.eml": samples.mail({name: data}, "Attached.") for name, data in files.items()}
    mails["zip.eml"] = samples.mail({"a.zip": samples.archive(files)}, "Attached.")
    texts = {name: read_content(name, data, Options()).text for name, data in (files | mails).items()}
    texts["rows"] = read("a.xlsx", files["a.xlsx"])[0][0][2]
    assert connections == []
    assert [name for name, text in texts.items() if "owl" not in text] == []
