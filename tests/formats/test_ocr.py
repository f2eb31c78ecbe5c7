import io
import os

import pytest
from PIL import Image, ImageDraw, ImageFont

from docindex import Index
from docindex.formats import isolation
from docindex.formats.files import ocr, read_content
from docindex.formats.options import Options
from docindex.formats.problems import NoTextError
from tests.formats import samples
from tests.formats.test_outline import pages
from tests.programs import find_program


def picture(text, mode="L", paper="white"):
    image = Image.new(mode, (520, 50 + 30 * text.count("\n")), paper)
    ImageDraw.Draw(image).multiline_text((10, 10), text, "black", ImageFont.load_default(24))
    return image


def saved(form, first, *others, **options):
    first.save(file := io.BytesIO(), form, **options, **({"save_all": True, "append_images": others} if others else {}))
    return file.getvalue()


def read(name, data):
    return read_content(name, data, Options(ocr=True))


def mixed_pdf():
    """A page of text, a blank page and a scan."""
    import pypdfium2

    document = pypdfium2.PdfDocument(samples.pdf([[(10, "typed")], []]))
    document.import_pages(pypdfium2.PdfDocument(saved("PDF", picture("green kettle"), resolution=200)))
    document.save(file := io.BytesIO())
    return file.getvalue()


def test_only_scanned_pages_are_read_and_they_keep_their_numbers():
    assert pages(read("a.pdf", mixed_pdf())) == ["typed", "", "green kettle"]
    unread = read_content("a.pdf", mixed_pdf(), Options())
    assert (unread.text, unread.notes) == ("typed", ("page 3 is a picture; to read any text there, give --ocr",))


@pytest.mark.parametrize("form", ["PDF", "PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP"])
def test_the_reason_for_a_skip_names_the_option(form):
    with pytest.raises(NoTextError, match="--ocr"):
        read_content("scan", saved(form, picture("tea")), Options())


def test_pictures_are_read_upright_on_white_and_page_by_page():
    (turned := Image.Exif())[0x0112] = 3
    assert read("a.jpg", saved("JPEG", picture("green kettle").rotate(180), exif=turned)).text == "green kettle"
    assert read("a.png", saved("PNG", picture("green kettle", "RGBA", (0, 0, 0, 0)))).text == "green kettle"
    assert pages(read("a.tif", saved("TIFF", picture("green"), picture("kettle")))) == ["green", "kettle"]


def test_a_page_that_was_scanned_upside_down_is_read():
    text = "\n".join(["Steep the green leaves for a minute", "then pour the water into a warm cup"] * 2)
    assert read("a.png", saved("PNG", picture(text).rotate(180))).text.split() == text.split()


@pytest.mark.parametrize("size", [(14_400, 14_400), (100_000, 10)])
def test_a_huge_page_is_scaled_down(size):
    width, height = (side * ocr.bounded_scale(*size, 4) for side in size)
    assert round(width * height) <= ocr.MAX_PIXELS
    assert width < 2**15


def test_a_slow_page_does_not_use_up_the_files_time(tmp_path, monkeypatch, environment):
    (slow := tmp_path / "tesseract").write_text(
        f'#!/bin/sh\n[ "$1" = stdin ] && sleep 3\nexec {find_program("tesseract")} "$@"\n'
    )
    slow.chmod(0o755)
    environment("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    isolation.isolated(picture, "", size=0)  # The worker imports Pillow in its own time.
    monkeypatch.setattr(isolation, "seconds_for", lambda size: 2.5)
    assert read("a.png", saved("PNG", picture("green kettle"))).text == "green kettle"


@pytest.fixture
def environment(monkeypatch):
    """Sets a variable for the workers, which start anew."""

    def set_variable(name, value):
        isolation.stop_idle_workers()
        monkeypatch.setenv(name, value)

    yield set_variable
    isolation.stop_idle_workers()


def test_the_source_remembers_it_and_loses_nothing_without_tesseract(tmp_path, environment):
    (folder := tmp_path / "scans").mkdir()
    (folder / "a.bmp").write_bytes(saved("BMP", picture("green kettle" + "\n" * 5)))  # Longer than a file's start.
    with Index(tmp_path / "a.db", create=True) as index:
        assert "--ocr" in index.add_paths(folder).skipped[0].reason
        assert index.add_paths(folder, ocr=True).added == 1
        (folder / "a.bmp").write_bytes(saved("BMP", picture("black teapot")))
        (folder / "b.pdf").write_bytes(samples.pdf([[(10, "typed")], []]))
        path = os.environ["PATH"]
        environment("PATH", "")
        report = index.sync()
        assert (report.added, "apt install tesseract-ocr" in report.failed[0].reason) == (1, True)
        assert index.show("a.bmp").text == "green kettle"
        environment("PATH", path)
        assert (index.sync().updated, index.show("a.bmp").text) == (1, "black teapot")


def test_it_reads_in_the_indexs_languages(tmp_path, environment):
    (tmp_path / "eng.traineddata").touch()
    (tmp_path / "a.png").write_bytes(saved("PNG", picture("tea")))
    environment("TESSDATA_PREFIX", str(tmp_path))
    with Index(tmp_path / "a.db", create=True, language="english,finnish") as index:
        assert "`apt install tesseract-ocr-fin`" in index.add_paths(tmp_path / "a.png", ocr=True).failed[0].reason


def test_a_real_scan_is_read(data):
    import pypdfium2

    document = pypdfium2.PdfDocument(data / "formats" / "pdf-scanned.pdf")
    document.del_page(2), document.del_page(1), document.save(file := io.BytesIO())
    assert "Associated symptoms include occasional dizziness" in read("a.pdf", file.getvalue()).text
