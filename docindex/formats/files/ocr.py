"""The text in pictures, which the program Tesseract reads. Its input is always a bitmap that was made here."""

import io
import math
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from csv import QUOTE_NONE, DictReader
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, NamedTuple

from docindex.errors import InputError
from docindex.formats.files.content import LINE, PARAGRAPH, Content, ContentBuilder
from docindex.formats.isolation import restart_clock

if TYPE_CHECKING:
    from PIL.Image import Image

DOTS_PER_INCH = 300
MAX_PIXELS = 36_000_000
"""A page of A2 at that resolution. A larger picture is scaled down."""
GIVE_OCR = "if it is a scan, give --ocr"

_FORMATS = "PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "JPEG2000", "PPM"
_SMALL_TYPE = 16
"""In pixels of a word's height. Smaller type, as on a screen, is read better if it is enlarged. Larger type is not."""
_PAGE_SECONDS = 600
_SURE, _DOUBTFUL = 70, 40
"""In percent. A page below the first may be turned or in another script. A line below the second is noise."""
_CODES = {
    "arabic": "ara", "armenian": "hye", "basque": "eus", "catalan": "cat", "czech": "ces", "danish": "dan",
    "dutch": "nld", "dutch_porter": "nld", "english": "eng", "esperanto": "epo", "estonian": "est", "finnish": "fin",
    "french": "fra", "german": "deu", "greek": "ell", "hindi": "hin", "hungarian": "hun", "indonesian": "ind",
    "irish": "gle", "italian": "ita", "lithuanian": "lit", "nepali": "nep", "norwegian": "nor", "persian": "fas",
    "polish": "pol", "portuguese": "por", "romanian": "ron", "russian": "rus", "serbian": "srp", "spanish": "spa",
    "swedish": "swe", "tamil": "tam", "turkish": "tur", "yiddish": "yid",
}  # fmt: skip
"""Tesseract's names for the languages that can be stemmed. Those that it lacks are read as English."""
_SCRIPTS = {"Korean": "kor", "Hangul": "kor", "Japanese": "jpn", "Katakana": "jpn", "Hiragana": "jpn"}
_SCRIPTS |= {"Han": "chi_sim", "Thai": "tha"}
"""Every index takes these without a setting, so the page must show them."""
_BROKEN_WORD = re.compile(r"-\n(?<=[^\W\d_]{2}..)(?=[a-zß-ÿа-я]{2})")
_UNSPACED = "\u0e00-\u0e7f\u3000-\u30ff\u4e00-\u9fff"
_FALSE_SPACE = re.compile(f"(?<=[{_UNSPACED}]) (?=[{_UNSPACED}])")


class _Line(NamedTuple):
    paragraph: tuple[str, ...]
    text: str
    height: float
    confidence: float
    """Both are averages over the line's words."""


def from_image(data: bytes, language: str) -> Content:
    builder = ContentBuilder()
    pages = [read_picture(picture, language) for picture in _pictures(data)]
    for number, text in enumerate(pages, 1):
        builder.turn_to_page(number if len(pages) > 1 else 0)
        builder.add(text)
    return builder.build(None)


def read_picture(picture: "Image", language: str) -> str:
    """`language` is the index's."""
    codes = list(dict.fromkeys(_CODES.get(name, "eng") for name in language.split(",")))
    lines = _recognise(picture, codes)
    is_small = 2 * sum(line.height < _SMALL_TYPE for line in lines) >= len(lines)
    if is_small and 8 * math.prod(picture.size) <= MAX_PIXELS:
        lines = _recognise(picture := _scaled(picture, 2), codes)
    if _confidence(lines) < _SURE:
        angle, script = _orientation(picture)
        if angle or script:
            again = _recognise(picture.rotate(-angle, expand=True), [script, *codes] if script else codes)
            lines = max(lines, again, key=_confidence)
    return _text(lines)


def _pictures(data: bytes) -> Iterator["Image"]:
    """Each page, upright and in grey on white. Of an animation, only the first frame is taken."""
    from PIL import Image, ImageOps, ImageSequence

    Image.MAX_IMAGE_PIXELS = None  # This process's memory is limited, and a large drawing is no attack.
    with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
        image.draft("L", _size(image, 1))  # JPEG can be decoded at a fraction of its size.
        for frame in ImageSequence.Iterator(image) if image.format == "TIFF" else [image]:
            picture = _in_grey(frame)
            picture.info["exif"] = frame.getexif().tobytes()
            yield ImageOps.exif_transpose(_scaled(picture, 1))


def _in_grey(image: "Image") -> "Image":
    from PIL import Image

    if image.mode.startswith("I"):  # Of 16 bits, which `convert` would clip.
        return image.convert("I").point(lambda value: value / 256).convert("L")
    if not image.has_transparency_data:
        return image.convert("L")
    grey, opacity = image.convert("RGBA").convert("LA").split()
    return Image.composite(grey, Image.new("L", image.size, "white"), opacity)


def _scaled(picture: "Image", scale: float) -> "Image":
    from PIL.Image import Resampling

    return picture.resize(_size(picture, scale), Resampling.LANCZOS)


def _size(picture: "Image", scale: float) -> tuple[int, int]:
    scale = bounded_scale(picture.width, picture.height, scale)
    return max(1, round(picture.width * scale)), max(1, round(picture.height * scale))


def bounded_scale(width: float, height: float, scale: float) -> float:
    """That scale, or the largest at which the picture is within the limit and within Tesseract's 32,767 a side."""
    return min(scale, math.sqrt(MAX_PIXELS / max(1, width * height)), 32_000 / max(1, width, height))


def _recognise(picture: "Image", codes: list[str]) -> list[_Line]:
    _require(codes)
    done = _tesseract(picture, "-l", "+".join(codes), "-c", "tessedit_create_tsv=1", "-c", "tessedit_create_txt=1")
    if done.returncode:
        raise InputError(f"Tesseract failed ({' '.join(done.stderr.decode(errors='replace').split()):.200})")
    return list(_lines(done.stdout.decode(errors="replace").splitlines()))


def _lines(output: list[str]) -> Iterator[_Line]:
    """The output has a table of words, and then the text. Only the text has the spaces of Korean in their places."""
    spaced = {"".join(line.split()): line for line in output if "\t" not in line}
    table = DictReader((line for line in output if "\t" in line), delimiter="\t", quoting=QUOTE_NONE)
    rows = (row for row in table if row["text"].strip())
    for place, group in groupby(rows, itemgetter("block_num", "par_num", "line_num")):
        words = list(group)
        texts = [word["text"] for word in words]
        height, confidence = (sum(float(word[key]) for word in words) / len(words) for key in ("height", "conf"))
        yield _Line(place[:2], spaced.get("".join(texts)) or " ".join(texts), height, confidence)


def _orientation(picture: "Image") -> tuple[int, str | None]:
    """How far to turn the picture clockwise, and the language that its script needs. Few words show neither."""
    done = _tesseract(picture, "--psm", "0", "-l", "osd", "--dpi", str(DOTS_PER_INCH))
    found = dict(re.findall(r"(.+): (\S+)", done.stdout.decode()))
    is_clear = float(found.get("Orientation confidence", 0)) >= 5 and float(found.get("Script confidence", 0)) >= 0.5
    return int(found.get("Rotate", 0)), _SCRIPTS.get(found.get("Script", "")) if is_clear else None


def _tesseract(picture: "Image", *arguments: str) -> subprocess.CompletedProcess[bytes]:
    picture.save(bitmap := io.BytesIO(), "PPM")
    # Given no resolution, it goes by the size of the type. The resolution that a file states is often wrong.
    command = ["tesseract", "stdin", "stdout", *arguments]
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}  # Its threads only slow it while other files are read.
    restart_clock(_PAGE_SECONDS)
    try:
        return subprocess.run(
            command, input=bitmap.getvalue(), capture_output=True, env=environment, timeout=_PAGE_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise InputError(f"Tesseract did not finish a page within {_PAGE_SECONDS} seconds") from None
    finally:
        restart_clock()


def _require(codes: list[str]) -> None:
    if not shutil.which("tesseract"):
        raise InputError(
            "--ocr needs the program Tesseract on PATH; get it with `apt install tesseract-ocr`, "
            "`brew install tesseract` or `conda install -c conda-forge tesseract`"
        )
    if missing := [code for code in codes if code not in _installed_languages()]:
        packages = " ".join(f"tesseract-ocr-{code.replace('_', '-')}" for code in missing)
        raise InputError(
            f"--ocr needs Tesseract's data for {', '.join(missing)}; get it with `apt install {packages}` or "
            "`brew install tesseract-lang`, or from https://github.com/tesseract-ocr/tessdata_fast"
        )


@cache
def _installed_languages() -> list[str]:
    return subprocess.run(["tesseract", "--list-langs"], capture_output=True).stdout.decode(errors="replace").split()


def _confidence(lines: list[_Line]) -> float:
    return sum(line.confidence * len(line.text) for line in lines) / max(1, sum(len(line.text) for line in lines))


def _text(lines: list[_Line]) -> str:
    paragraphs = groupby((line for line in lines if line.confidence >= _DOUBTFUL), lambda line: line.paragraph)
    text = PARAGRAPH.join(LINE.join(line.text for line in own) for _, own in paragraphs)
    return _FALSE_SPACE.sub("", _BROKEN_WORD.sub("", text))
